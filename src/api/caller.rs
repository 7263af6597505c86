//! Who is calling. A handler names the caller it needs as an argument.

use std::sync::Arc;

use axum::extract::{FromRequestParts, Request, State};
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method};
use axum::middleware::Next;
use axum::response::Response;

use super::problem::{Denial, Problem};
use crate::operations::{Error, Gateway};
use crate::store::{Agent, Person, Principal, Purpose};

/// Around every route: it takes a valid token, and each denial becomes an audit event.
pub async fn authenticate(
    State(gateway): State<Arc<Gateway>>,
    mut request: Request,
    next: Next,
) -> Result<Response, Problem> {
    let token = bearer(request.headers()).ok_or(Error::BadToken)?.into();
    let submits = request.method() == Method::POST && request.uri().path() == "/v1/drafts";
    let regular = submits.then(|| gateway.recognise(&token)).flatten();
    let is_checked = regular.is_none();
    let caller = match regular {
        Some(agent) => Principal::Agent(agent),
        None => gateway.authenticate(&token, Purpose::Api).await?,
    };
    request.extensions_mut().insert(caller.clone());
    let response = next.run(request).await;
    // Storing a draft checks the token. A refusal may come before that, and must tell a revoked one nothing.
    if !is_checked && response.status().is_client_error() {
        gateway.authenticate(&token, Purpose::Api).await?;
    }
    if let Some(&Denial(code)) = response.extensions().get() {
        gateway.record_denial(&caller, code).await;
    }
    Ok(response)
}

pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// For doors whose clients send the token elsewhere.
pub async fn agent_with(gateway: &Gateway, token: Option<&str>) -> Result<Agent, Error> {
    match gateway
        .authenticate(&token.ok_or(Error::BadToken)?.into(), Purpose::Api)
        .await?
    {
        Principal::Agent(agent) => Ok(agent),
        Principal::Person(_) => Err(Error::AgentsOnly),
    }
}

/// Anyone with a valid token.
pub struct Caller(pub Principal);

impl<S: Sync> FromRequestParts<S> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        Ok(Self(parts.extensions.remove().ok_or(Error::BadToken)?))
    }
}

pub struct CallingAgent(pub Agent);

impl<S: Sync> FromRequestParts<S> for CallingAgent {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        match Caller::from_request_parts(parts, state).await?.0 {
            Principal::Agent(agent) => Ok(Self(agent)),
            Principal::Person(_) => Err(Error::AgentsOnly.into()),
        }
    }
}

pub struct CallingPerson(pub Person);

impl<S: Sync> FromRequestParts<S> for CallingPerson {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        match Caller::from_request_parts(parts, state).await?.0 {
            Principal::Person(person) => Ok(Self(person)),
            Principal::Agent(_) => Err(Error::ReviewersOnly.into()),
        }
    }
}

pub struct CallingAdmin(pub Person);

impl<S: Sync> FromRequestParts<S> for CallingAdmin {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        match Caller::from_request_parts(parts, state).await?.0 {
            Principal::Person(person) if !person.admin_of.is_empty() => Ok(Self(person)),
            Principal::Person(_) | Principal::Agent(_) => Err(Error::AdminsOnly.into()),
        }
    }
}
