//! What surrounds each request: its id, its count and its line in the log.
//!
//! The path is never logged, since it can hold a token, and no id is taken over from the client.

use std::sync::Arc;
use std::time::Instant;

use axum::http::{HeaderValue, Method, Request, StatusCode};
use axum::response::{IntoResponse, Response};
use hyper::body::{Body, Incoming};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use tracing::Instrument;
use uuid::Uuid;

use super::Server;
use super::body::{Account, Breach, Metered};
use super::crowd::Idleness;
use crate::api::problem::{Code, Problem};

pub async fn answer(
    server: &Server,
    idleness: &Arc<Idleness>,
    request: Request<Incoming>,
) -> Response {
    idleness.end();
    let (id, began, account) = (
        Uuid::now_v7().to_string(),
        Instant::now(),
        Arc::<Account>::default(),
    );
    let (door, method) = (door_of(request.uri().path()), name_of(request.method()));
    let span = tracing::error_span!("request", request.id = id.as_str());

    let request =
        request.map(|body| Metered::new(body, &server.room_for_bodies, idleness, &account));
    let routed = TowerToHyperService::new(server.router.borrow().clone()).call(request);
    let Ok(response) = routed.instrument(span.clone()).await;
    let mut response = match account.breach.get() {
        None => response,
        Some(Breach::NoRoom) => Problem::unavailable().into_response(),
        Some(Breach::TooSlow) => Problem::new(
            StatusCode::REQUEST_TIMEOUT,
            "too_slow",
            "The body did not arrive in time. Send it again.",
        )
        .into_response(),
    };

    let (status, took) = (response.status(), began.elapsed());
    server.node.metrics.answered(door, status.as_str(), took);
    let (code, duration_ms) = (
        response.extensions().get().map(|&Code(code)| code),
        took.as_micros() as f64 / 1000.0,
    );
    if status.is_client_error() || status.is_server_error() {
        tracing::info!(parent: &span, door, method, status = status.as_u16(), code, duration_ms, "Refused a request.");
    } else {
        tracing::debug!(parent: &span, door, method, status = status.as_u16(), duration_ms, "Answered a request.");
    }
    response.headers_mut().insert(
        "x-request-id",
        HeaderValue::try_from(id).expect("an id is ASCII"),
    );
    // A download is still being made.
    if response.body().size_hint().exact().is_some() {
        idleness.begin();
    }
    response
}

fn door_of(path: &str) -> &'static str {
    match path.split('/').nth(1).unwrap_or_default() {
        "v1" | "openapi.json" => "native",
        "slack" => "slack",
        "wordpress" => "wordpress",
        "mcp" => "mcp",
        "livez" | "readyz" | "metrics" => "monitoring",
        _ => "pages",
    }
}

/// A client can make up a method of any text.
fn name_of(method: &Method) -> &'static str {
    let known = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
    known
        .into_iter()
        .find(|name| method == name)
        .unwrap_or("other")
}
