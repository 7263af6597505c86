//! What the Slack and WordPress doors say of a draft that is not delivered.

use serde_json::{Value, json};

use super::draft_json;
use crate::draft::State;
use crate::operations::Gateway;
use crate::store::Draft;

const MOST_FINDINGS: usize = 50;

/// Stable, for programs.
pub fn code(draft: &Draft) -> &'static str {
    match draft.state {
        State::Held => "pubgate_held",
        State::Blocked => "pubgate_blocked",
        State::Received | State::Cleared | State::Sending => "pubgate_pending",
        State::Unknown => "pubgate_unknown",
        State::Rejected => "pubgate_rejected",
        State::Mismatch => "pubgate_mismatch",
        State::Shadowed => "pubgate_shadowed",
        State::Verified
        | State::Accepted
        | State::Failed
        | State::Expired
        | State::Cancelled
        | State::Retracted => "pubgate_not_sent",
    }
}

pub fn facts(gateway: &Gateway, draft: &Draft) -> Value {
    json!({
        "draft_id": draft.id,
        "state": draft.state,
        "reasons": draft.reasons,
        "findings": draft.findings[..draft.findings.len().min(MOST_FINDINGS)],
        "problem": draft.report.problem,
        "review_url": gateway.review_url(draft.id),
    })
}

/// Often all that a client shows of the answer, so it has the cause and the link, and names no route of the native API.
pub fn message(gateway: &Gateway, draft: &Draft) -> String {
    let verdict = match draft.state {
        State::Held => "A person must approve this. Do not send it again.",
        State::Received | State::Cleared | State::Sending if !draft.shadow => {
            "This is stored, and not delivered yet. Do not send it again."
        }
        State::Rejected => "A person rejected this.",
        State::Failed => "Not published.",
        State::Mismatch => {
            "The destination holds something other than what was sent. Do not send it again."
        }
        _ => draft_json::message(draft),
    };
    let comments: String = draft
        .decisions
        .iter()
        .filter_map(|decision| {
            Some(format!(
                " {} commented: {}",
                decision.name,
                json!(decision.comment.as_ref()?)
            ))
        })
        .collect();
    let cause = draft
        .report
        .problem
        .as_ref()
        .map(|problem| format!(" Cause: {}", problem.detail));
    format!(
        "{verdict}{comments}{} See {}",
        cause.unwrap_or_default(),
        gateway.review_url(draft.id)
    )
}
