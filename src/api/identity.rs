//! `/v1/me` and `/v1/tokens`.

use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::caller::{Caller, CallingAgent};
use super::extract::{Body, Id};
use super::{Problem, Shared};
use crate::config::DEFAULT_TENANT;
use crate::draft::fields::{self, Field, Shape};
use crate::draft::{Invalid, TokenId};
use crate::operations::Narrowing;
use crate::operations::control::{Admin, Subject};
use crate::store::Principal;

pub const NARROWING: &[Field] = &[
    ("expires_in", Shape::Count),
    ("scopes", Shape::Objects),
    ("budget", Shape::Object),
];

pub async fn me(State(gateway): Shared, Caller(caller): Caller) -> Result<Response, Problem> {
    let me = match caller {
        Principal::Person(person) => json!({
            "id": person.id,
            "name": person.name,
            "role": if !person.admin_of.is_empty() { "admin" } else if !person.reviews_for.is_empty() { "reviewer" } else { "compliance" },
            "token": {"id": person.token, "strength": person.strength},
            "decides": person.decides,
        }),
        Principal::Agent(agent) => {
            let (settings, may) = (
                &gateway.config.agents[&agent.name],
                gateway.eligibility(&agent).await?,
            );
            let mut me = json!({
                "id": agent.id,
                "name": agent.name,
                "role": "agent",
                "owner": settings.owner,
                "version": settings.version,
                "token": {"id": agent.token, "strength": agent.strength, "expires_at": agent.expires_at, "chain": agent.chain},
                "budget_left": may.budget_left,
                "destinations": may.destinations,
            });
            if agent.tenant != DEFAULT_TENANT {
                me["tenant"] = json!(agent.tenant);
            }
            me
        }
    };
    Ok(super::json(&me))
}

pub async fn delegate(
    State(gateway): Shared,
    CallingAgent(agent): CallingAgent,
    Body(body): Body,
) -> Result<Response, Problem> {
    fields::check(&body, "", NARROWING)?;
    let narrowing = Narrowing {
        lifetime: body["expires_in"].as_u64().map(Duration::from_secs),
        scopes: parsed(
            &body["scopes"],
            "A scope takes `destination`, and may have `channels`, `operations` (read, draft, publish, update, retract) and `others_posts`.",
        )?,
        budget: parsed(
            &body["budget"],
            "`budget` takes whole numbers for `drafts`, `bytes` and `held`.",
        )?
        .unwrap_or_default(),
    };
    let (id, token, expires_at) = gateway.delegate(&agent, narrowing).await?;
    Ok((
        StatusCode::CREATED,
        super::json(&json!({"id": id, "token": token.expose(), "expires_at": expires_at})),
    )
        .into_response())
}

pub async fn revoke_token(
    State(gateway): Shared,
    Caller(caller): Caller,
    Id(id): Id<TokenId>,
) -> Result<Response, Problem> {
    let revoked = match &caller {
        Principal::Agent(agent) => gateway.revoke_delegated(agent, id).await?,
        Principal::Person(person) => {
            Admin::new(&gateway.store, person)?
                .revoke(Subject::Token(id))
                .await?
        }
    };
    Ok(super::json(&revoked))
}

/// serde's own message would repeat the input.
fn parsed<T: DeserializeOwned>(value: &Value, help: &str) -> Result<Option<T>, Invalid> {
    serde_json::from_value(value.clone()).map_err(|_| Invalid::new("invalid_value", help))
}
