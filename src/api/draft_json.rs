//! A draft as the API shows it: what was decided and found, and none of its text.

use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use chrono::{DateTime, Utc};
use serde::Serialize;

use crate::draft::{ActionHash, DraftId, Receipt, State, Tier, Verdict};
use crate::operations::Gateway;
use crate::policy::Reason;
use crate::scan::FieldFinding;
use crate::store::{Draft, Problem};

#[derive(Serialize)]
struct DraftJson<'a> {
    id: DraftId,
    state: State,
    message: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    joined: Option<bool>,
    destination: &'a str,
    verdict: Option<Verdict>,
    tier: Option<Tier>,
    action_hash: Option<ActionHash>,
    reasons: &'a [Reason],
    findings: &'a [FieldFinding],
    findings_total: usize,
    decisions: Vec<DecisionJson<'a>>,
    result: Option<&'a Receipt>,
    problem: Option<&'a Problem>,
    review_url: String,
    created_at: DateTime<Utc>,
    expires_at: Option<DateTime<Utc>>,
}

#[derive(Serialize)]
struct DecisionJson<'a> {
    decision: &'static str,
    by: &'a str,
    comment: Option<&'a str>,
    at: DateTime<Utc>,
}

pub fn render(gateway: &Gateway, draft: &Draft, joined: Option<bool>) -> Response {
    let decisions = draft.decisions.iter().map(|decision| DecisionJson {
        decision: if decision.approves {
            "approved"
        } else {
            "rejected"
        },
        by: &decision.name,
        comment: decision.comment.as_deref(),
        at: decision.at,
    });
    let json = DraftJson {
        id: draft.id,
        state: draft.state,
        message: message(draft),
        joined,
        destination: &draft.destination,
        verdict: draft.verdict(),
        tier: draft.tier,
        action_hash: draft.action_hash,
        reasons: &draft.reasons,
        findings: draft.first_findings(),
        findings_total: draft.findings.len(),
        decisions: decisions.collect(),
        result: draft.report.receipt.as_ref(),
        problem: draft.report.problem.as_ref(),
        review_url: gateway.review_url(draft.id),
        created_at: draft.created_at,
        expires_at: draft.expires_at,
    };
    let mut body = Vec::with_capacity(1024);
    serde_json::to_writer(&mut body, &json).expect("a draft serialises");
    body.push(b'\n');
    (
        [
            (CONTENT_TYPE, "application/json"),
            (CACHE_CONTROL, "no-store"),
        ],
        body,
    )
        .into_response()
}

/// What the agent should do next.
fn message(draft: &Draft) -> &'static str {
    match draft.state {
        State::Received => {
            "Stored, and not judged yet. Do not submit it again; read it with ?wait=."
        }
        State::Held => {
            "A person must approve this. Do not submit it again; read it with ?wait= to learn the decision."
        }
        State::Cleared if draft.report.problem.is_some() => {
            "This cannot leave right now, and waits; see `problem`. Do not submit it again."
        }
        State::Cleared | State::Sending => {
            "This will be delivered. Do not submit it again; read it with ?wait= for the result."
        }
        State::Unknown => {
            "This may or may not be published. Do not submit it again; the gateway or a person will settle it."
        }
        State::Verified => "Delivered, and read back from the destination.",
        State::Accepted => "Delivered. It was not read back from the destination.",
        State::Mismatch => {
            "The destination holds something other than what was sent; see `problem`. Do not submit it again."
        }
        State::Failed => "Not published; see `problem`. Fix that, then submit a new draft.",
        State::Rejected => {
            "A person rejected this; see `decisions` for their comment. Do not submit it unchanged."
        }
        State::Expired => "Nobody decided in time, so it was not sent.",
        State::Cancelled => "Cancelled, and not sent.",
        State::Blocked => match draft.reasons.first() {
            Some(Reason::Secret) => {
                "Not sent: it contains a secret. Remove what `findings` points to, and have that secret rotated."
            }
            Some(Reason::ChannelNotAllowed) => {
                "Not sent: this agent may not post to that channel. Use one that is listed for the destination; a Slack webhook takes none."
            }
            Some(Reason::BlockListed) => {
                "Not sent: it contains a confidential term. Remove what `findings` points to."
            }
            Some(Reason::ForbiddenByPolicy) => {
                "Not sent: the policy forbids something in it. Remove the `findings` that name a `rule`."
            }
            Some(Reason::DecodingBudget) => {
                "Not sent: part of it cannot be scanned. Send plain text without layers of encoding."
            }
            _ => "Not sent, and nobody can approve it; see `reasons`.",
        },
    }
}
