//! A draft or a refusal, as WordPress's clients understand it.

use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::Call;
use super::provisional::{placeholder, real_id};
use crate::api::{Problem, json, undelivered};
use crate::config::Operation;
use crate::draft::State;
use crate::operations::Error;
use crate::store::Draft;

/// `id` is the post's, if it exists already.
pub async fn of_draft(call: &Call<'_>, draft: &Draft, id: Option<u64>) -> Result<Response, Error> {
    let mut about = undelivered::facts(call.gateway, draft);
    let (code, message) = (
        undelivered::code(draft),
        undelivered::message(call.gateway, draft),
    );
    let status = match draft.state {
        State::Verified | State::Accepted => return Ok(delivered(call, draft, id)),
        State::Received
        | State::Held
        | State::Cleared
        | State::Sending
        | State::Unknown
        | State::Shadowed => {
            let id = match id {
                Some(id) => id,
                None => call
                    .gateway
                    .store
                    .provisional_id(draft.id)
                    .await?
                    .unsigned_abs()
                    .into(),
            };
            (
                about["id"],
                about["status"],
                about["code"],
                about["message"],
            ) = (json!(id), json!("pending"), json!(code), json!(message));
            if call.route.collection == "media" {
                about["source_url"] = placeholder(id).into();
            }
            return Ok((StatusCode::ACCEPTED, json(&about)).into_response());
        }
        State::Blocked | State::Rejected => StatusCode::FORBIDDEN,
        State::Expired | State::Cancelled | State::Retracted => StatusCode::GONE,
        State::Failed | State::Mismatch => StatusCode::UNPROCESSABLE_ENTITY,
    };
    Ok(error(status, code, &message, about))
}

fn delivered(call: &Call<'_>, draft: &Draft, id: Option<u64>) -> Response {
    let id = id.or_else(|| real_id(draft));
    let mut post = call
        .gateway
        .destinations_answer(call.agent, draft)
        .filter(Value::is_object)
        .unwrap_or_else(|| json!({"id": id}));
    post["draft_id"] = json!(draft.id);
    match draft.operation {
        Operation::Retract if call.route.is_forced() => {
            json(&json!({"deleted": true, "previous": post}))
        }
        Operation::Retract => {
            post["status"] = json!("trash");
            json(&post)
        }
        Operation::Draft | Operation::Publish if call.route.id.is_none() => (
            StatusCode::CREATED,
            [(
                LOCATION,
                format!(
                    "{}/{}/{}",
                    call.base_url,
                    call.route.collection,
                    id.unwrap_or_default()
                ),
            )],
            json(&post),
        )
            .into_response(),
        _ => json(&post),
    }
}

pub fn refusal(problem: &Problem) -> Response {
    let (status, code) = match problem.code {
        "rest_no_route" => (StatusCode::NOT_FOUND, problem.code),
        "unknown_post" => (problem.status, "rest_post_invalid_id"),
        "bad_token" => (problem.status, "incorrect_password"),
        "invalid_json" => (problem.status, "rest_invalid_json"),
        "missing_field" | "unknown_field" | "wrong_type" | "invalid_value" | "invalid_query" => {
            (problem.status, "rest_invalid_param")
        }
        code => (problem.status, code),
    };
    (
        problem.retry_header().map(|header| [header]),
        error(status, code, &problem.detail, json!({})),
    )
        .into_response()
}

fn error(status: StatusCode, code: &str, message: &str, mut data: Value) -> Response {
    data["status"] = status.as_u16().into();
    (
        status,
        json(&json!({"code": code, "message": message, "data": data})),
    )
        .into_response()
}
