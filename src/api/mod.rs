//! The native HTTP API. A handler parses, calls one operation and renders.

mod draft_json;
mod drafts;
mod extract;
mod problem;
pub mod server;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::{any, get, post};

use crate::operations::Gateway;
use problem::Problem;

pub fn router() -> Router<Arc<Gateway>> {
    Router::new()
        .route("/v1/drafts", post(drafts::submit))
        .route("/v1/drafts/{id}", get(drafts::read))
        .route("/v1/drafts/{id}/approve", post(drafts::approve))
        .route("/v1/drafts/{id}/reject", post(drafts::reject))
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

/// Served by every node, whichever parts it runs.
pub fn health() -> Router<Arc<Gateway>> {
    Router::new().route("/readyz", get(ready))
}

async fn ready(State(gateway): State<Arc<Gateway>>) -> Result<&'static str, Problem> {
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
