//! `/v1/drafts`.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use serde_json::Value;

use super::Problem;
use super::draft_json::render;
use super::extract::{Body, Caller, CallingAgent, CallingPerson, Id, IdempotencyKey, Wait};
use crate::draft::fields::{self, Field, Shape};
use crate::draft::{DraftId, Invalid, Submission};
use crate::operations::{Choice, Gateway, Submitted, Until};
use crate::store::Person;

type Shared = State<Arc<Gateway>>;

const DECISION: &[Field] = &[
    ("action_hash", Shape::Text),
    ("comment", Shape::Text),
    ("totp", Shape::Text),
];

pub async fn submit(
    State(gateway): Shared,
    CallingAgent(agent): CallingAgent,
    IdempotencyKey(key): IdempotencyKey,
    Wait(wait): Wait,
    Body(body): Body,
) -> Result<Response, Problem> {
    let Submitted { draft, joined } = gateway
        .submit(&agent, Submission::from_json(body)?, key, wait)
        .await?;
    let status = if joined {
        StatusCode::OK
    } else {
        StatusCode::ACCEPTED
    };
    Ok((
        status,
        [(LOCATION, format!("/v1/drafts/{}", draft.id))],
        render(&gateway, &draft, Some(joined)),
    )
        .into_response())
}

pub async fn read(
    State(gateway): Shared,
    Caller(caller): Caller,
    Id(id): Id,
    Wait(wait): Wait,
) -> Result<Response, Problem> {
    let draft = gateway
        .wait_for((&caller).into(), id, Until::Settled, wait)
        .await?;
    Ok(render(&gateway, &draft, None))
}

pub async fn approve(
    State(gateway): Shared,
    CallingPerson(person): CallingPerson,
    Id(id): Id,
    Body(body): Body,
) -> Result<Response, Problem> {
    decide(&gateway, &person, id, &body, true).await
}

pub async fn reject(
    State(gateway): Shared,
    CallingPerson(person): CallingPerson,
    Id(id): Id,
    Body(body): Body,
) -> Result<Response, Problem> {
    decide(&gateway, &person, id, &body, false).await
}

async fn decide(
    gateway: &Gateway,
    person: &Person,
    id: DraftId,
    body: &Value,
    approves: bool,
) -> Result<Response, Problem> {
    fields::check(body, "", DECISION)?;
    let action_hash = body["action_hash"]
        .as_str()
        .ok_or_else(|| Invalid::missing("action_hash"))?;
    let choice = Choice {
        approves,
        action_hash,
        comment: body["comment"].as_str(),
        totp: body["totp"].as_str(),
    };
    Ok(render(
        gateway,
        &gateway.decide(person, id, choice).await?,
        None,
    ))
}
