//! The rules for one tool call.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::Value;

use super::paths::{Place, Use, resolved};
use super::{Check, Refusal, commands, deny};
use crate::config::Host;
use crate::draft::fields::leaves;
use crate::draft::step::{Objection, Rules};
use crate::guard::checkers;
use crate::scan::code;

const OWN_TOOLS: &str = "mcp__pubgate__";
const USE_PUBGATE: &str = "Publish through pubgate, with its MCP tools or `pubgate submit`.";
const CHECKERS_TIME: Duration = Duration::from_secs(25);
const PATH_FIELDS: [&str; 8] = [
    "file_path",
    "notebook_path",
    "path",
    "paths",
    "file",
    "filename",
    "source",
    "destination",
];

pub fn check(tool: &str, input: &Value, rules: &Rules, place: &Place) -> Check {
    let name = tool.to_lowercase();
    if tool.starts_with(OWN_TOOLS) {
        return Ok(());
    } else if rules
        .allow
        .tools
        .as_ref()
        .is_some_and(|tools| !tools.iter().any(|pattern| pattern.fits(tool)))
    {
        return deny(format!(
            "{tool} is not among the tools that this agent may use."
        ));
    } else if name.starts_with("mcp__") && (name.contains("slack") || name.contains("wordpress")) {
        return deny(format!(
            "This tool reaches a destination directly. {USE_PUBGATE}"
        ));
    }
    let usage = match tool {
        "Glob" | "LS" => Use::Look,
        "Read" | "Grep" | "NotebookRead" => Use::Read,
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => Use::Write,
        _ => Use::Any,
    };
    for (pointer, value) in leaves(input) {
        let (Some(text), field) = (
            value.as_str(),
            pointer.split('/').nth(1).unwrap_or_default(),
        ) else {
            continue;
        };
        match field {
            "command" => commands::check(text, rules, place)?,
            "glob" if code::is_env_file(text.trim_end_matches('*')) => {
                place.check(&place.absolute(".env"), usage, &rules.allow)?
            }
            "pattern" if tool == "Glob" => {
                place.check(&place.absolute(text), usage, &rules.allow)?
            }
            _ if PATH_FIELDS.contains(&field) && !text.contains("://") => {
                place.check(&place.absolute(text), usage, &rules.allow)?
            }
            "url" | "uri" | "endpoint" => check_addresses(text, rules)?,
            _ => {}
        }
    }
    match (
        input["command"].as_str(),
        input["file_path"]
            .as_str()
            .or(input["notebook_path"].as_str()),
    ) {
        (Some(command), _) => review_command(command, rules),
        (_, Some(path)) if usage == Use::Write => {
            let path = resolved(&place.absolute(path));
            let before = std::fs::read_to_string(&path).unwrap_or_default();
            let name = if tool == "NotebookEdit" {
                path.with_extension("py")
            } else {
                path
            };
            review_file(
                name.strip_prefix(resolved(&place.project)).unwrap_or(&name),
                &before,
                &edited(&before, input),
                rules,
            )
        }
        (None, None) if ["Bash", "Read", "Write", "Edit"].contains(&tool) => {
            deny(format!("This call of {tool} names no command or file."))
        }
        _ => Ok(()),
    }
}

pub(super) fn check_addresses(text: &str, rules: &Rules) -> Check {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)(?<scheme>https?://(?:[\w:%-]*@)?)?(?<host>[\w.-]+(?::\d+)?|\[[0-9a-f:]+\](?::\d+)?)(?<path>/[\w/.-]*)?").expect("a valid pattern")
    });
    for address in ADDRESS
        .captures_iter(text)
        .filter(|address| address["host"].contains(['.', ':']) || address.name("scheme").is_some())
    {
        let Some(host) = format!("https://{}", &address["host"])
            .parse()
            .ok()
            .as_ref()
            .and_then(Host::of)
        else {
            continue;
        };
        let (path, is_slack) = (
            address.name("path").map_or("", |path| path.as_str()),
            host.name == "slack.com" || host.name.ends_with(".slack.com"),
        );
        // Slack's manuals are on hosts below its own.
        let is_destination = match is_slack {
            true => {
                path.starts_with("/api")
                    || ["hooks.slack.com", "files.slack.com"].contains(&host.name.as_str())
            }
            false => {
                path.starts_with("/wp-json")
                    || rules.hosts.iter().any(|destination| {
                        destination.covers(&host) && destination.name == host.name
                    })
            }
        };
        if is_destination {
            return deny(format!(
                "{} is a destination, which no agent calls directly. {USE_PUBGATE}",
                host.name
            ));
        }
    }
    Ok(())
}

/// The file as the call would leave it. An edit that does not fit is taken as added at the end.
fn edited(before: &str, input: &Value) -> String {
    if let Some(whole) = input["content"].as_str().or(input["new_source"].as_str()) {
        return whole.to_owned();
    }
    let edits = input["edits"]
        .as_array()
        .map_or(std::slice::from_ref(input), Vec::as_slice);
    edits
        .iter()
        .fold(before.replace("\r\n", "\n"), |text, edit| {
            let [old, new] =
                ["old_string", "new_string"].map(|name| edit[name].as_str().unwrap_or_default());
            match !old.is_empty() && text.contains(old) {
                true => text.replacen(
                    old,
                    new,
                    if edit["replace_all"] == true {
                        usize::MAX
                    } else {
                        1
                    },
                ),
                false => format!("{text}\n{new}"),
            }
        })
}

/// The command itself, and the files that it writes from here-documents.
fn review_command(text: &str, rules: &Rules) -> Check {
    review_file(Path::new("command.sh"), "", text, &Rules::default())?;
    for command in code::shell::read(text).commands {
        for (file, content) in command.written().zip(&command.input) {
            review_file(Path::new(file), "", content, rules)?;
        }
    }
    Ok(())
}

/// Only what the file did not have before needs review.
fn review_file(path: &Path, before: &str, after: &str, rules: &Rules) -> Check {
    let name = path.to_string_lossy();
    let words = |text: &str, span: Range<usize>| text[span].split_whitespace().collect::<String>();
    let mut known: Vec<_> = code::sinks(&name, before)
        .into_iter()
        .map(|sink| (words(before, sink.span()), sink.kind))
        .collect();
    let mut reasons = Vec::new();
    for sink in code::sinks(&name, after) {
        match known
            .iter()
            .position(|(text, kind)| *kind == sink.kind && *text == words(after, sink.span()))
        {
            Some(index) => drop(known.swap_remove(index)),
            None if reasons.len() < 10 => reasons.push(format!(
                "line {}: {}",
                1 + after[..sink.start].matches('\n').count(),
                code::describe(&sink.kind)
            )),
            None => break,
        }
    }
    reasons.extend(
        checkers::run(&rules.checkers, &[(path, after)], CHECKERS_TIME)
            .into_iter()
            .map(|failure| format!("{}: {}", failure.checker, failure.output)),
    );
    match reasons.is_empty() {
        true => Ok(()),
        false => Err(Refusal(
            Objection::Ask,
            format!("This code needs review.\n{}", reasons.join("\n")),
        )),
    }
}
