//! What a tool answers. Each answer's `message` says what to do next in terms of the tools. It is
//! in the text and in the structured content, since a client may show its model only one of them.

use rmcp::model::{CallToolResult, ContentBlock};
use serde::Serialize;
use serde_json::{Value, json};

use crate::api::draft_json;
use crate::draft::{State, Verdict};
use crate::operations::{Error, Gateway, Submitted};
use crate::policy::{Judgement, Reason};
use crate::store::{Draft, StoreError};

/// More would crowd a model's context, and `findings_total` still counts them all.
const MOST_FINDINGS: usize = 50;
const OUT_OF_SCOPE: &str =
    "This is outside the token's scopes. Call list_destinations to see what it may do.";

pub fn destinations(grants: &impl Serialize, budget_left: &impl Serialize) -> CallToolResult {
    let message = "You may use these destinations and channels, for the operations listed.";
    let facts = json!({"destinations": grants, "budget_left": budget_left});
    answer(message, facts, false)
}

pub fn dry_run(judgement: &Judgement, stopped: bool) -> CallToolResult {
    let verdict = judgement.tier.verdict();
    let forecast = match verdict {
        Verdict::Block => "It would be blocked. Fix what `reasons` and `findings` point to.",
        Verdict::Allow | Verdict::Review if judgement.shadow => {
            "Shadow mode is on, so submit_draft would send nothing."
        }
        Verdict::Review => {
            "With submit_draft it would be held for a person; see `reasons` and `findings`."
        }
        Verdict::Allow if stopped => {
            "With submit_draft it would wait, as an admin has stopped this."
        }
        Verdict::Allow => "It would be delivered. Call submit_draft to send it.",
    };
    let facts = draft_json::forecast(judgement, stopped, MOST_FINDINGS);
    answer(
        &format!("Nothing was stored or sent. {forecast}"),
        facts,
        false,
    )
}

/// A draft that will not leave is an error, so that no model takes it for published.
pub fn submitted(gateway: &Gateway, Submitted { draft, joined }: &Submitted) -> CallToolResult {
    let is_refused = matches!(
        draft.state,
        State::Blocked | State::Rejected | State::Failed | State::Expired | State::Cancelled
    );
    about(gateway, draft, Some(*joined), is_refused)
}

pub fn status(gateway: &Gateway, draft: &Draft) -> CallToolResult {
    about(gateway, draft, None, false)
}

pub fn refusal(error: &Error) -> CallToolResult {
    let mut facts = json!({"code": error.code()});
    if let Error::OverBudget(overdrawn) = error {
        facts["retry_after_seconds"] = overdrawn.retry_after.as_secs().into();
    }
    answer(&advice(error), facts, true)
}

/// The error's own words, unless they name a part of HTTP or something internal.
pub fn advice(error: &Error) -> String {
    match error {
        Error::Store(error) => {
            tracing::error!(%error, "A request failed.");
            match error {
                StoreError::Unreadable => {
                    "The stored draft is damaged. Tell the gateway's operator."
                }
                StoreError::Database(_) | StoreError::Overloaded | StoreError::Silent => {
                    "The gateway cannot take this right now. Make the same call again."
                }
            }
            .into()
        }
        Error::OutOfScope => OUT_OF_SCOPE.into(),
        Error::KeyReused => {
            "This `idempotency_key` was used for a different draft. Use a new key for new content."
                .into()
        }
        Error::NotWaiting(state) => format!(
            "The draft is {state}, so this cannot be done to it. Call get_draft to learn what to do next."
        ),
        error => error.to_string(),
    }
}

fn about(gateway: &Gateway, draft: &Draft, joined: Option<bool>, is_error: bool) -> CallToolResult {
    let mut sentences = vec![format!("Draft {} is {}.", draft.id, draft.state)];
    if joined == Some(true) {
        sentences.push("This call repeated an earlier one, and made no new draft.".into());
    }
    sentences.push(next_step(draft).into());
    if draft.edited_content.is_some() {
        sentences.push(
            "A person edited it, and `edited_content` has replaced your text. Do not submit your original again, and base any revision on theirs."
                .into(),
        );
    }
    // Quoted as JSON, so that it is plain where a person's words end.
    let comments = draft.decisions.iter().filter_map(|decision| {
        let comment = decision.comment.as_deref()?;
        Some(format!("{} commented: {}", decision.name, json!(comment)))
    });
    sentences.extend(comments);

    let mut facts = json!(draft_json::view(gateway, draft, joined));
    if let Some(findings) = facts["findings"].as_array_mut() {
        findings.truncate(MOST_FINDINGS);
    }
    answer(&sentences.join(" "), facts, is_error)
}

/// The native API's message, except where that names a route.
fn next_step(draft: &Draft) -> &'static str {
    let is_on_its_way = !draft.shadow && draft.report.problem.is_none();
    match (draft.state, draft.reasons.first()) {
        (State::Received, _) => {
            "It is stored, and not judged yet. Do not submit it again; call get_draft with `wait_seconds`."
        }
        (State::Held, _) => {
            "It is not published: a person must approve it at `review_url`, which can take days. Do not submit it again. Tell your user, and call get_draft later to learn the decision."
        }
        (State::Cleared, _) if !is_on_its_way => draft_json::message(draft),
        (State::Cleared | State::Sending, _) => {
            "It will be delivered. Do not submit it again; call get_draft with `wait_seconds` for the result."
        }
        (State::Rejected, _) => {
            "It was not sent. Do not submit it again. If a better text can meet the objection, pass that to revise_draft, and a person will review it too."
        }
        (State::Blocked, Some(Reason::DestinationNotAllowed | Reason::OperationNotAllowed)) => {
            OUT_OF_SCOPE
        }
        _ => draft_json::message(draft),
    }
}

fn answer(message: &str, mut facts: Value, is_error: bool) -> CallToolResult {
    facts["message"] = message.into();
    let mut result = if is_error {
        CallToolResult::structured_error(facts)
    } else {
        CallToolResult::structured(facts)
    };
    result.content.insert(0, ContentBlock::text(message));
    result
}
