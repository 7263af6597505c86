//! `/v1/steps` and `/v1/rules`, for the hook and other frameworks.

use axum::extract::State;
use axum::response::Response;

use super::caller::CallingAgent;
use super::extract::Body;
use super::{Problem, Shared};
use crate::draft::Invalid;
use crate::draft::fields::{self, Field, Shape};

pub const STEP: &[Field] = &[
    ("session_id", Shape::Text),
    (
        "kind",
        Shape::OneOf(&["prompt", "tool_call", "tool_result", "cost"]),
    ),
    ("id", Shape::Text),
    ("at", Shape::Time),
    ("tool", Shape::Text),
    ("data", Shape::Any),
    ("decision", Shape::OneOf(&["ask", "deny"])),
    ("reason", Shape::Text),
    ("cost", Shape::Any),
    ("already_shown", Shape::Flag),
    ("categories", Shape::Object),
];

pub async fn report(
    State(gateway): Shared,
    CallingAgent(agent): CallingAgent,
    Body(mut body): Body,
) -> Result<Response, Problem> {
    fields::check(&body, "", STEP)?;
    body.as_object_mut()
        .into_iter()
        .for_each(|fields| fields.retain(|_, value| !value.is_null()));
    // serde's own message would repeat the input.
    let step = serde_json::from_value(body).map_err(|_| Invalid::new("invalid_value", "A step needs `session_id` and `kind`. `id` is a UUID, `at` an RFC 3339 time, `cost` a number, and `categories` has counts."))?;
    Ok(super::json(&gateway.report_step(&agent, step).await?))
}

pub async fn rules(State(gateway): Shared, CallingAgent(agent): CallingAgent) -> Response {
    super::json(&gateway.rules_for(&agent))
}
