//! `/v1/drafts` and `/v1/dry-runs`.

use axum::extract::{RawQuery, State};
use axum::http::StatusCode;
use axum::http::header::LOCATION;
use axum::response::{IntoResponse, Response};
use serde_json::Value;

use super::caller::{Caller, CallingAgent, CallingPerson};
use super::draft_json::{DraftList, render, summary};
use super::extract::{Body, Id, IdempotencyKey, Wait, form_of};
use super::{Problem, Shared};
use crate::draft::fields::{self, Field, Shape};
use crate::draft::{DraftId, Invalid, Submission};
use crate::operations::{Choice, Gateway, Submitted, Until};
use crate::store::{Filter, Person};

pub const DECISION: &[Field] = &[
    ("action_hash", Shape::Text),
    ("comment", Shape::Text),
    ("totp", Shape::Text),
    ("expires_at", Shape::Time),
];
pub const SETTLEMENT: &[Field] = &[("attempt", Shape::Count), ("arrived", Shape::Flag)];

pub const FILTER: &[Field] = &[
    ("state", Shape::Text),
    ("destination", Shape::Text),
    ("agent", Shape::Text),
    ("since", Shape::Time),
    ("until", Shape::Time),
    ("after", Shape::Text),
    ("limit", Shape::Text),
];
const LONGEST_PAGE: u16 = 200;

pub async fn list(
    State(gateway): Shared,
    Caller(caller): Caller,
    RawQuery(query): RawQuery,
) -> Result<Response, Problem> {
    let query: Value = form_of(query.unwrap_or_default().as_bytes())?
        .into_iter()
        .collect();
    fields::check(&query, "", FILTER)?;
    let (text, invalid) = (
        |name: &str| query[name].as_str(),
        |message: String| Invalid::new("invalid_query", message),
    );
    let states = text("state")
        .into_iter()
        .flat_map(|states| states.split(','))
        .map(str::parse)
        .collect::<Result<_, _>>();
    let filter = Filter {
        states: states.map_err(|_| {
            invalid(format!(
                "`state` takes, with commas between them: {}.",
                <crate::draft::State as strum::VariantNames>::VARIANTS.join(", ")
            ))
        })?,
        destination: text("destination").map(str::to_owned),
        agent: text("agent").map(str::to_owned),
        since: fields::time(&query, "since")?,
        until: fields::time(&query, "until")?,
        after: text("after")
            .map(|id| id.parse().map(DraftId))
            .transpose()
            .map_err(|_| invalid("`after` is the `next` of the page before.".into()))?,
    };
    let limit = text("limit")
        .map_or(Some(50), |limit| limit.parse().ok())
        .filter(|limit| (1..=LONGEST_PAGE).contains(limit));
    let (drafts, has_more) = gateway
        .drafts(
            (&caller).into(),
            &filter,
            limit.ok_or_else(|| invalid(format!("`limit` takes 1 to {LONGEST_PAGE}.")))?,
        )
        .await?;
    Ok(super::json(&DraftList {
        drafts: drafts.iter().map(summary).collect(),
        next: drafts.last().filter(|_| has_more).map(|last| last.id),
    }))
}

pub async fn submit(
    State(gateway): Shared,
    CallingAgent(agent): CallingAgent,
    IdempotencyKey(key): IdempotencyKey,
    Wait(wait): Wait,
    Body(body): Body,
) -> Result<Response, Problem> {
    let submitted = gateway
        .submit(&agent, Submission::from_json(body)?, key, wait)
        .await?;
    Ok(acknowledge(&gateway, submitted))
}

pub async fn dry_run(
    State(gateway): Shared,
    CallingAgent(agent): CallingAgent,
    Body(body): Body,
) -> Result<Response, Problem> {
    let (judgement, stopped) = gateway
        .dry_run(&agent, Submission::from_json(body)?)
        .await?;
    let shown = crate::store::Draft::MOST_FINDINGS_SHOWN;
    Ok(super::json(&super::draft_json::forecast(
        &judgement, stopped, shown,
    )))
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

pub async fn revise(
    State(gateway): Shared,
    Caller(caller): Caller,
    Id(id): Id,
    Wait(wait): Wait,
    Body(mut body): Body,
) -> Result<Response, Problem> {
    let seen = body
        .as_object_mut()
        .and_then(|fields| fields.shift_remove("action_hash"))
        .filter(|hash| !hash.is_null());
    let seen = seen.as_ref().map(|hash| hash.as_str().unwrap_or_default());
    Ok(acknowledge(
        &gateway,
        gateway.revise(&caller, id, body, seen, wait).await?,
    ))
}

pub async fn retract(
    State(gateway): Shared,
    Caller(caller): Caller,
    Id(id): Id,
    Wait(wait): Wait,
) -> Result<Response, Problem> {
    Ok(acknowledge(
        &gateway,
        gateway.retract(&caller, id, wait).await?,
    ))
}

pub async fn cancel(
    State(gateway): Shared,
    Caller(caller): Caller,
    Id(id): Id,
) -> Result<Response, Problem> {
    Ok(render(&gateway, &gateway.cancel(&caller, id).await?, None))
}

pub async fn reopen(
    State(gateway): Shared,
    CallingPerson(person): CallingPerson,
    Id(id): Id,
) -> Result<Response, Problem> {
    Ok(render(&gateway, &gateway.reopen(&person, id).await?, None))
}

pub async fn settle(
    State(gateway): Shared,
    CallingPerson(person): CallingPerson,
    Id(id): Id,
    Body(body): Body,
) -> Result<Response, Problem> {
    fields::check(&body, "", SETTLEMENT)?;
    let attempt = body["attempt"]
        .as_i64()
        .and_then(|number| number.try_into().ok())
        .ok_or_else(|| Invalid::missing("attempt"))?;
    let arrived = body["arrived"]
        .as_bool()
        .ok_or_else(|| Invalid::missing("arrived"))?;
    Ok(render(
        &gateway,
        &gateway.settle(&person, id, attempt, arrived).await?,
        None,
    ))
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
    let choice = Choice {
        approves,
        action_hash: body["action_hash"]
            .as_str()
            .ok_or_else(|| Invalid::missing("action_hash"))?,
        comment: body["comment"].as_str(),
        totp: body["totp"].as_str(),
        expires_at: fields::time(body, "expires_at")?,
    };
    Ok(render(
        gateway,
        &gateway.decide(person, id, choice).await?,
        None,
    ))
}

fn acknowledge(gateway: &Gateway, Submitted { draft, joined }: Submitted) -> Response {
    let status = if joined {
        StatusCode::OK
    } else {
        StatusCode::ACCEPTED
    };
    (
        status,
        [(LOCATION, format!("/v1/drafts/{}", draft.id))],
        render(gateway, &draft, Some(joined)),
    )
        .into_response()
}
