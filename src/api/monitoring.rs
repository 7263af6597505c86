//! Liveness, readiness and metrics. Every node serves these, whichever parts it runs.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use prometheus::{TEXT_FORMAT, TextEncoder};

use super::caller::bearer;
use super::{Problem, Shared};
use crate::operations::{Error, Gateway};

pub fn router() -> Router<Arc<Gateway>> {
    Router::new()
        .route("/livez", get(async || "alive\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
}

async fn ready(State(gateway): Shared) -> Result<&'static str, Problem> {
    let refusal = |cause| {
        Err(Problem::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "not_ready",
            cause,
        ))
    };
    gateway.unreadiness().await.map_or(Ok("ready\n"), refusal)
}

async fn metrics(State(gateway): Shared, headers: HeaderMap) -> Result<Response, Problem> {
    let families = gateway
        .figures(&bearer(&headers).ok_or(Error::BadToken)?.into())
        .await?;
    let text = TextEncoder
        .encode_to_string(&families)
        .expect("each family has a name and a sample");
    Ok(([(CONTENT_TYPE, TEXT_FORMAT)], text).into_response())
}
