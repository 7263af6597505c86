//! A draft as the API shows it: what was decided and found, and none of its text.

use axum::response::Response;
use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::Serialize;

use crate::config::Operation;
use crate::draft::{ActionHash, DraftId, Receipt, State, Tier, Verdict};
use crate::operations::Gateway;
use crate::policy::{Judgement, Reason};
use crate::scan::FieldFinding;
use crate::store::{Draft, Problem, Strength};

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Draft")]
pub struct DraftJson<'a> {
    id: DraftId,
    state: State,
    message: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    joined: Option<bool>,
    destination: &'a str,
    operation: Operation,
    #[serde(skip_serializing_if = "Option::is_none")]
    retracts: Option<DraftId>,
    revision: i32,
    shadow: bool,
    verdict: Option<Verdict>,
    tier: Option<Tier>,
    action_hash: Option<ActionHash>,
    reasons: &'a [Reason],
    #[schemars(with = "Vec<FindingSchema>")]
    findings: &'a [FieldFinding],
    findings_total: usize,
    approvals_needed: i16,
    decisions: Vec<DecisionJson<'a>>,
    /// Only if a person has edited it.
    #[serde(skip_serializing_if = "Option::is_none")]
    edited_content: Option<&'a serde_json::Value>,
    attempt: i32,
    result: Option<ResultJson<'a>>,
    problem: Option<&'a Problem>,
    review_url: String,
    created_at: DateTime<Utc>,
    expires_at: Option<DateTime<Utc>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Decision")]
struct DecisionJson<'a> {
    decision: &'static str,
    by: &'a str,
    comment: Option<&'a str>,
    strength: Strength,
    at: DateTime<Utc>,
    expires_at: Option<DateTime<Utc>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Result")]
struct ResultJson<'a> {
    remote_id: &'a Option<String>,
    url: &'a Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: &'a Option<String>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    parts: &'a [String],
}

/// The fields that every finding has. The scanner is a library, and knows nothing of schemas.
#[derive(JsonSchema)]
#[schemars(rename = "Finding")]
#[expect(dead_code, reason = "only its schema is used")]
struct FindingSchema {
    /// A JSON Pointer into `content`, or with `in_files` into `files`.
    field: String,
    class: String,
    kind: String,
    level: String,
    /// In UTF-8 bytes.
    start: usize,
    end: usize,
}

/// One line of a list.
#[derive(Serialize, JsonSchema)]
pub struct Summary<'a> {
    id: DraftId,
    state: State,
    agent: &'a str,
    destination: &'a str,
    channel: Option<&'a str>,
    operation: Operation,
    verdict: Option<Verdict>,
    tier: Option<Tier>,
    action_hash: Option<ActionHash>,
    reasons: &'a [Reason],
    created_at: DateTime<Utc>,
}

#[derive(Serialize, JsonSchema)]
pub struct DraftList<'a> {
    pub drafts: Vec<Summary<'a>>,
    /// For `after`, if there are more.
    pub next: Option<DraftId>,
}

pub fn summary(draft: &Draft) -> Summary<'_> {
    let Draft {
        id,
        state,
        operation,
        tier,
        action_hash,
        created_at,
        ..
    } = *draft;
    Summary {
        id,
        state,
        agent: &draft.agent,
        destination: &draft.destination,
        channel: draft.channel.as_deref(),
        operation,
        verdict: draft.verdict(),
        tier,
        action_hash,
        reasons: &draft.reasons,
        created_at,
    }
}

/// What a dry run answers.
pub fn forecast(judgement: &Judgement, stopped: bool, most_findings: usize) -> serde_json::Value {
    serde_json::json!({
        "verdict": judgement.tier.verdict(),
        "tier": judgement.tier,
        "reasons": judgement.reasons,
        "findings": judgement.findings[..judgement.findings.len().min(most_findings)],
        "findings_total": judgement.findings.len(),
        "approvals_needed": judgement.approvals_needed,
        "shadow": judgement.shadow,
        "stopped": stopped,
    })
}

pub fn render(gateway: &Gateway, draft: &Draft, joined: Option<bool>) -> Response {
    super::json(&view(gateway, draft, joined))
}

pub fn view<'a>(gateway: &Gateway, draft: &'a Draft, joined: Option<bool>) -> DraftJson<'a> {
    let decisions = draft.decisions.iter().map(|decision| DecisionJson {
        decision: if decision.approves {
            "approved"
        } else {
            "rejected"
        },
        by: &decision.name,
        comment: decision.comment.as_deref(),
        strength: decision.strength,
        at: decision.at,
        expires_at: decision.expires_at,
    });
    DraftJson {
        id: draft.id,
        state: draft.state,
        message: message(draft),
        joined,
        destination: &draft.destination,
        operation: draft.operation,
        retracts: draft.undoes,
        revision: draft.revision,
        shadow: draft.shadow,
        approvals_needed: draft.approvals_needed,
        verdict: draft.verdict(),
        tier: draft.tier,
        action_hash: draft.action_hash,
        reasons: &draft.reasons,
        findings: draft.first_findings(),
        findings_total: draft.findings_total,
        decisions: decisions.collect(),
        edited_content: draft.edited_content.as_ref(),
        attempt: draft.attempts,
        result: draft.report.receipt.as_ref().map(
            |Receipt {
                 remote_id,
                 url,
                 version,
                 parts,
                 ..
             }| ResultJson {
                remote_id,
                url,
                version,
                parts,
            },
        ),
        problem: draft.report.problem.as_ref(),
        review_url: gateway.review_url(draft.id),
        created_at: draft.created_at,
        expires_at: draft.expires_at,
    }
}

/// What the agent should do next.
pub fn message(draft: &Draft) -> &'static str {
    match draft.state {
        State::Received => {
            "Stored, and not judged yet. Do not submit it again; read it with ?wait=."
        }
        State::Held => {
            "A person must approve this. Do not submit it again; read it with ?wait= to learn the decision."
        }
        State::Cleared if draft.shadow => "Judged in shadow mode, so nothing is sent.",
        State::Cleared if draft.report.problem.is_some() => {
            "This cannot leave right now, and waits; see `problem`. Do not submit it again."
        }
        State::Cleared | State::Sending => {
            "This will be delivered. Do not submit it again; read it with ?wait= for the result."
        }
        State::Unknown => {
            "This may or may not be published. Do not submit it again; the gateway or a person will settle it."
        }
        State::Shadowed => "Judged in shadow mode, so nothing was sent.",
        State::Retracted => "Delivered, and then taken back.",
        State::Verified if draft.operation == Operation::Retract => {
            "Taken back, as the destination confirms."
        }
        State::Verified => "Delivered, and read back from the destination.",
        State::Accepted => "Delivered. It was not read back from the destination.",
        State::Mismatch => {
            "The destination holds something other than what was sent; see `problem`. Do not submit it again."
        }
        State::Failed => "Not published; see `problem`. Fix that, then submit a new draft.",
        State::Rejected => {
            "A person rejected this; see `decisions` for their comment. POST a better text to this draft's /revise, which a person will review too."
        }
        State::Expired => "Its time ran out, so it was not sent. A person can reopen it.",
        State::Cancelled => "Cancelled, and not sent.",
        State::Blocked => match draft.reasons.first() {
            Some(Reason::Secret) => {
                "Not sent: it contains a secret. Remove what `findings` points to, and have that secret rotated."
            }
            Some(Reason::ChannelNotAllowed) => {
                "Not sent: this agent may not post to that channel. Use one that is listed for the destination; a Slack webhook takes none."
            }
            Some(Reason::DestinationNotAllowed | Reason::OperationNotAllowed) => {
                "Not sent: it is outside this token's scopes. GET /v1/me lists what it may do."
            }
            Some(Reason::NotOwnPost) => {
                "Not sent: this agent may change only the posts that it made."
            }
            Some(Reason::PostNotFound) => {
                "Not sent: the destination has no such post, or does not show it."
            }
            Some(Reason::PostChanged) => {
                "Not sent: the post has changed since that version. Read it again."
            }
            Some(Reason::FileTypeNotAllowed) => {
                "Not sent: a file's type cannot be scanned. Send text, CSV or JSON, or a PNG, JPEG or WebP image."
            }
            Some(Reason::UnreadableFile) => {
                "Not sent: a file is not what its name says. Save text as UTF-8, or as UTF-16 with a byte-order mark, and give an image its own ending."
            }
            Some(Reason::BlockListed) => {
                "Not sent: it contains a confidential term. Remove what `findings` points to."
            }
            Some(Reason::ForbiddenByPolicy | Reason::ForbiddenInCountry) => {
                "Not sent: the policy forbids something in it. Remove the `findings` that name a `rule`."
            }
            Some(Reason::DecodingBudget) => {
                "Not sent: part of it cannot be scanned. Send plain text without layers of encoding."
            }
            _ => "Not sent, and nobody can approve it; see `reasons`.",
        },
    }
}
