//! `pubgate hook`: one of Claude Code's events in, and a decision out.

mod commands;
mod paths;
mod reporter;
#[cfg(test)]
mod tests;
mod tools;

use std::borrow::Cow;
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use regex::bytes::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::draft::step::{Objection, Step, StepKind};
use paths::Place;
use reporter::Reporter;

/// Below the timeout in the settings, after which Claude Code would let the call through.
const PATIENCE: Duration = Duration::from_secs(45);
const MOST_BYTES: u64 = 24 << 20;
const DENIED: i32 = 2;

#[derive(Deserialize)]
struct Input {
    session_id: String,
    cwd: PathBuf,
    hook_event_name: String,
    #[serde(default)]
    tool_name: String,
    #[serde(default)]
    tool_input: Value,
    #[serde(default, alias = "error", alias = "prompt")]
    tool_response: Value,
}

/// Why a call is not simply let through.
#[derive(Debug)]
struct Refusal(Objection, String);

type Check = Result<(), Refusal>;

fn deny(reason: impl Into<String>) -> Check {
    Err(Refusal(Objection::Deny, reason.into()))
}

/// What to print, if anything. An error is a denial, and so is a panic or a long wait.
pub fn answer() -> anyhow::Result<Option<Value>> {
    std::panic::set_hook(Box::new(|_| {
        eprintln!("pubgate: the hook has failed, so the call is denied");
        std::process::exit(DENIED);
    }));
    std::thread::spawn(|| {
        std::thread::sleep(PATIENCE);
        eprintln!("pubgate: the hook took too long, so the call is denied");
        std::process::exit(DENIED);
    });
    let mut bytes = Vec::new();
    ensure!(
        std::io::stdin()
            .take(MOST_BYTES + 1)
            .read_to_end(&mut bytes)? as u64
            <= MOST_BYTES,
        "the hook takes up to {} MB",
        MOST_BYTES >> 20
    );
    let bytes = without_half_characters(&bytes);
    // serde's own message could quote a secret.
    let input = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)).ok().context("the hook takes a JSON object with session_id, cwd and hook_event_name on standard input")?;
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(decide(input))
}

/// JavaScript cuts long output in the middle of an emoji. To refuse that would leave the output unmasked.
fn without_half_characters(json: &[u8]) -> Cow<'_, [u8]> {
    let escape =
        Regex::new(r"(?i-u)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..").expect("a valid pattern");
    escape.replace_all(json, "$1".as_bytes())
}

async fn decide(input: Input) -> anyhow::Result<Option<Value>> {
    let event = input.hook_event_name.as_str();
    let kind = match event {
        "PreToolUse" if input.tool_name.is_empty() || !input.tool_input.is_object() => {
            bail!("PreToolUse needs tool_name and tool_input")
        }
        "PreToolUse" => StepKind::ToolCall,
        "PostToolUse" | "PostToolUseFailure" => StepKind::ToolResult,
        "UserPromptSubmit" => StepKind::Prompt,
        _ => bail!(
            "the hook is for PreToolUse, PostToolUse, PostToolUseFailure and UserPromptSubmit"
        ),
    };
    let mut reporter = Reporter::from_environment()?;
    let mut step = Step {
        tool: input.tool_name,
        data: input.tool_response,
        ..Step::new(kind, input.session_id)
    };
    if kind == StepKind::ToolCall {
        if let Err(Refusal(objection, reason)) = tools::check(
            &step.tool,
            &input.tool_input,
            &reporter.rules().await,
            &Place::new(input.cwd),
        ) {
            (step.decision, step.reason) = (Some(objection), reason);
        }
        step.data = input.tool_input;
    }
    step.already_shown = event == "PostToolUseFailure";
    let outcome = reporter.report(step).await;
    let reason = format!("pubgate: {}", outcome.reason);
    let mut output = match (kind, outcome.decision, outcome.masked) {
        (StepKind::ToolCall, Some(objection), _) => {
            json!({"hookSpecificOutput": {"hookEventName": event, "permissionDecision": objection, "permissionDecisionReason": reason}})
        }
        (_, _, Some(masked)) => {
            json!({"hookSpecificOutput": {"hookEventName": event, "updatedToolOutput": masked}})
        }
        _ => json!({}),
    };
    if kind != StepKind::ToolCall && outcome.decision.is_some() {
        (output["decision"], output["reason"]) = (json!("block"), json!(reason));
    }
    if outcome.has_ended && outcome.decision.is_some() {
        (output["continue"], output["stopReason"]) = (json!(false), json!(reason));
    }
    Ok((output != json!({})).then_some(output))
}
