//! A draft or a refusal, as Slack's clients understand it.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::api::{Problem, undelivered};
use crate::draft::State;
use crate::operations::Gateway;
use crate::store::Draft;

pub fn is_done(draft: &Draft) -> bool {
    matches!(draft.state, State::Verified | State::Accepted)
}

/// Slack's own error where it gave one, so that a client's handling of it still works.
pub fn not_done(gateway: &Gateway, draft: &Draft) -> Value {
    let is_code = |detail: &&String| {
        detail
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte == b'_')
    };
    let slacks = draft
        .report
        .problem
        .as_ref()
        .map(|problem| &problem.detail)
        .filter(|_| draft.state == State::Failed)
        .filter(is_code);
    let mut answer = undelivered::facts(gateway, draft);
    answer["ok"] = false.into();
    answer["error"] = slacks
        .map_or(undelivered::code(draft), String::as_str)
        .into();
    answer["detail"] = undelivered::message(gateway, draft).into();
    answer
}

pub fn status_for_webhook(draft: &Draft) -> StatusCode {
    match draft.state {
        State::Verified | State::Accepted => StatusCode::OK,
        State::Received
        | State::Held
        | State::Cleared
        | State::Sending
        | State::Unknown
        | State::Shadowed => StatusCode::ACCEPTED,
        State::Blocked | State::Rejected => StatusCode::FORBIDDEN,
        State::Failed | State::Mismatch | State::Retracted | State::Expired | State::Cancelled => {
            StatusCode::UNPROCESSABLE_ENTITY
        }
    }
}

/// Only what is worth sending again keeps its status.
pub fn refusal(problem: &Problem) -> Response {
    let error = match problem.code {
        "bad_token" => "invalid_auth",
        "agents_only" => "not_allowed_token_type",
        "over_budget" => "ratelimited",
        "unavailable" => "service_unavailable",
        "too_long_for_destination" => "msg_too_long",
        "unknown_post" => "message_not_found",
        "missing_field" | "unknown_field" | "wrong_type" | "invalid_value" => "invalid_arguments",
        code => code,
    };
    let body = crate::api::json(&json!({"ok": false, "error": error, "detail": problem.detail}));
    match problem.retry_header() {
        Some(header) => (problem.status, [header], body).into_response(),
        None => body,
    }
}
