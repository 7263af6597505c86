//! WordPress's REST API, for clients that know nothing of pubgate.
//!
//! WordPress reads a request in many ways, and none of them reaches it: routes, parameters and
//! fields are taken by list, and the adapter builds a new request from what was scanned.

mod answer;
mod body;
mod provisional;
mod reads;
mod route;
mod writes;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, Method};
use axum::response::Response;
use axum::routing::any;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::caller::{agent_with, bearer};
use super::extract::IdempotencyKey;
use super::{Problem, Shared};
use crate::draft::Invalid;
use crate::operations::{Error, Gateway};
use crate::store::Agent;
use route::Route;

pub fn router() -> Router<Arc<Gateway>> {
    Router::new().route("/wordpress/{*rest}", any(handle))
}

struct Call<'a> {
    gateway: &'a Gateway,
    agent: &'a Agent,
    route: Route,
    idempotency_key: Option<String>,
    /// Where the client reaches `/wp/v2`.
    base_url: String,
}

async fn handle(
    State(gateway): Shared,
    IdempotencyKey(idempotency_key): IdempotencyKey,
    request: Request,
) -> Response {
    let (parts, body) = request.into_parts();
    let answered = async {
        let agent = authenticate(&gateway, &parts.headers).await?;
        let route = Route::of(&parts.uri, &parts.headers)?;
        let base_url = format!(
            "{}/wordpress/{}/wp-json/wp/v2",
            super::origin(&gateway, &parts.headers),
            route.destination
        );
        let call = Call {
            gateway: &gateway,
            agent: &agent,
            route,
            idempotency_key,
            base_url,
        };
        if gateway
            .noting_denial(&agent, gateway.kind_of(&agent, &call.route.destination))
            .await?
            != "wordpress"
        {
            return Err(Invalid::new(
                "not_offered",
                "This address is for destinations of the kind wordpress.",
            )
            .into());
        }
        let result = match parts.method {
            Method::GET | Method::HEAD => reads::read(&call).await,
            Method::POST | Method::PUT | Method::PATCH => {
                writes::write(&call, body::read(&call.route, &parts.headers, body).await?).await
            }
            Method::DELETE => writes::delete(&call).await,
            _ => return Err(route::unknown().into()),
        };
        Ok::<_, Problem>(gateway.noting_denial(&agent, result).await?)
    };
    answered
        .await
        .unwrap_or_else(|problem| answer::refusal(&problem))
}

/// Basic, with the agent's name and its token as the application password.
async fn authenticate(gateway: &Gateway, headers: &HeaderMap) -> Result<Agent, Error> {
    let basic = || {
        let (_, encoded) = headers
            .get(AUTHORIZATION)?
            .to_str()
            .ok()?
            .split_once(' ')
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("basic"))?;
        let decoded = String::from_utf8(BASE64_STANDARD.decode(encoded.trim()).ok()?).ok()?;
        decoded
            .split_once(':')
            .map(|(name, token)| (name.to_owned(), token.to_owned()))
    };
    match basic() {
        Some((name, token)) => Some(agent_with(gateway, Some(&token)).await?)
            .filter(|agent| agent.name.eq_ignore_ascii_case(&name))
            .ok_or(Error::BadToken),
        None => agent_with(gateway, bearer(headers)).await,
    }
}
