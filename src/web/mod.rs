//! The review pages. They are rendered on the server, run no script and load nothing from elsewhere.
//!
//! Drafts are hostile text: they only ever appear escaped, as their source.

mod content;
mod control;
mod decide;
mod draft;
mod files;
mod forms;
mod layout;
mod oidc;
mod queue;
mod reasons;
mod session;
mod sign_in;
mod words;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
    X_FRAME_OPTIONS,
};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};

use crate::operations::Gateway;
use crate::operations::oidc::CALLBACK_PATH;
use layout::{Denial, Failure};
use words::Language;

const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'";

pub fn router(gateway: &Arc<Gateway>) -> Router<Arc<Gateway>> {
    Router::new()
        .route("/", get(queue::waiting))
        .route("/trouble", get(queue::in_trouble))
        .route("/drafts", get(queue::all))
        .route("/drafts/{id}", get(draft::show))
        .route("/drafts/{id}/decide", post(decide::decide))
        .route("/drafts/{id}/settle", post(decide::settle))
        .route("/drafts/{id}/{step}", post(decide::step))
        .route(
            "/drafts/{id}/files/{revision}/{index}",
            get(files::download),
        )
        .route("/control", get(control::show).post(control::act))
        .route("/sign-in", get(sign_in::form).post(sign_in::with_password))
        // A link checker's HEAD must not use the link up.
        .route(
            "/sign-in/{link}",
            get(sign_in::open_link)
                .post(sign_in::with_link)
                .head(async || ()),
        )
        .route(oidc::START_PATH, get(oidc::start))
        .route(CALLBACK_PATH, get(oidc::callback))
        .route("/sign-out", post(sign_in::sign_out))
        .route(
            "/style.css",
            get(async || {
                (
                    [(CONTENT_TYPE, "text/css; charset=utf-8")],
                    include_str!("style.css"),
                )
            }),
        )
        .route(
            "/icon.svg",
            get(async || ([(CONTENT_TYPE, "image/svg+xml")], include_str!("icon.svg"))),
        )
        .fallback(async |language: Language| Failure::not_found(language))
        .layer(from_fn_with_state(Arc::clone(gateway), protect))
}

async fn protect(State(gateway): State<Arc<Gateway>>, request: Request, next: Next) -> Response {
    // Covers the sign-in form, which has no session yet to bind a token to.
    let from_elsewhere = request
        .headers()
        .get("sec-fetch-site")
        .is_some_and(|site| site != "same-origin" && site != "none");
    let mut response = if from_elsewhere && request.method() == Method::POST {
        StatusCode::FORBIDDEN.into_response()
    } else {
        next.run(request).await
    };
    if let Some(Denial(caller, code)) = response.extensions_mut().remove() {
        gateway.record_denial(&caller, code).await;
    }
    for (name, value) in [
        (CONTENT_SECURITY_POLICY, POLICY),
        (CACHE_CONTROL, "no-store"),
        (REFERRER_POLICY, "no-referrer"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (X_FRAME_OPTIONS, "DENY"),
    ] {
        response
            .headers_mut()
            .insert(name, HeaderValue::from_static(value));
    }
    response
}
