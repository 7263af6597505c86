//! The native HTTP API. A handler parses, calls one operation and renders.

mod caller;
mod control;
mod draft_json;
mod drafts;
mod extract;
mod identity;
pub mod mcp;
mod posts;
mod problem;
pub mod server;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, delete, get, post};

use crate::operations::Gateway;
use problem::Problem;

type Shared = State<Arc<Gateway>>;

pub fn router(gateway: &Arc<Gateway>) -> Router<Arc<Gateway>> {
    Router::new()
        .route("/v1/drafts", post(drafts::submit))
        .route("/v1/drafts/{id}", get(drafts::read))
        .route("/v1/drafts/{id}/approve", post(drafts::approve))
        .route("/v1/drafts/{id}/reject", post(drafts::reject))
        .route("/v1/drafts/{id}/revise", post(drafts::revise))
        .route("/v1/drafts/{id}/reopen", post(drafts::reopen))
        .route("/v1/drafts/{id}/cancel", post(drafts::cancel))
        .route("/v1/drafts/{id}/retract", post(drafts::retract))
        .route("/v1/drafts/{id}/settle", post(drafts::settle))
        .route("/v1/dry-runs", post(drafts::dry_run))
        .route(
            "/v1/destinations/{name}/posts/{remote_id}",
            get(posts::read),
        )
        .route("/v1/me", get(identity::me))
        .route("/v1/tokens", post(identity::delegate))
        .route("/v1/tokens/{id}", delete(identity::revoke_token))
        .route("/v1/stops", get(control::stops))
        .route("/v1/stop", post(control::stop))
        .route("/v1/resume", post(control::resume))
        .route("/v1/cancel", post(control::cancel))
        .route("/v1/retractions", post(control::recall))
        .route("/v1/revoke", post(control::revoke))
        .route_layer(from_fn_with_state(
            Arc::clone(gateway),
            caller::authenticate,
        ))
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

/// Served by every node, whichever parts it runs.
pub fn health() -> Router<Arc<Gateway>> {
    Router::new().route("/readyz", get(ready))
}

async fn ready(State(gateway): Shared) -> Result<&'static str, Problem> {
    if gateway.is_ready().await {
        return Ok("ready\n");
    }
    let detail =
        "The database is unreachable, or another node has put a different config in force.";
    Err(Problem::new(
        StatusCode::SERVICE_UNAVAILABLE,
        "not_ready",
        detail,
    ))
}
