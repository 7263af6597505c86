//! The HTTP doors: the native API, and those that speak another service's language. A handler parses, calls one operation and renders.

mod caller;
mod control;
mod draft_json;
mod drafts;
mod extract;
mod identity;
pub mod mcp;
pub mod monitoring;
mod openapi;
mod posts;
mod problem;
mod routes;
mod runs;
pub mod server;
mod slack;
mod undelivered;
mod wordpress;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, HOST};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};

use crate::operations::Gateway;
use problem::Problem;

type Shared = State<Arc<Gateway>>;

pub fn router(gateway: &Arc<Gateway>) -> Router<Arc<Gateway>> {
    routes::all()
        .into_iter()
        .fold(Router::new(), |router, route| {
            router.route(route.path, route.handler)
        })
        .route_layer(from_fn_with_state(
            Arc::clone(gateway),
            caller::authenticate,
        ))
        .route("/openapi.json", get(async || json(&openapi::document())))
        .route(
            "/v1/{*rest}",
            any(async || {
                Problem::new(
                    StatusCode::NOT_FOUND,
                    "unknown_route",
                    "There is no such route. Drafts go to POST /v1/drafts.",
                )
            }),
        )
        .method_not_allowed_fallback(async || {
            Problem::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "wrong_method",
                "This route takes another method; see the Allow header.",
            )
        })
        .merge(slack::router())
        .merge(wordpress::router())
}

fn json(value: &impl serde::Serialize) -> Response {
    let mut body = Vec::with_capacity(1024);
    serde_json::to_writer(&mut body, value).expect("answers serialise");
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

/// Where this client reaches the gateway. Agents often take another way to it than people do.
fn origin(gateway: &Gateway, headers: &HeaderMap) -> String {
    let host = headers
        .get(HOST)
        .and_then(|host| host.to_str().ok()?.parse::<Authority>().ok());
    let is_behind_proxy = ["forwarded", "x-forwarded-for", "x-forwarded-proto"]
        .iter()
        .any(|name| headers.contains_key(*name));
    match host
        .filter(|host| !is_behind_proxy && !gateway.public_url.ends_with(&format!("//{host}")))
    {
        Some(host) => format!("http://{host}"),
        None => gateway.public_url.clone(),
    }
}
