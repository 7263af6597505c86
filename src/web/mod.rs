//! The pages. They are rendered on the server, work without their one script, and load nothing from elsewhere.
//!
//! Drafts are hostile text. They appear only escaped, and a preview is drawn from pubgate's own tags, in a sandboxed frame.

mod account;
mod admin;
mod assets;
mod compliance;
mod draft;
mod failure;
mod layout;
mod parts;
mod queue;
mod session;
mod view;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, ORIGIN, REFERRER_POLICY,
    STRICT_TRANSPORT_SECURITY, X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS,
};
use axum::http::{HeaderMap, HeaderValue};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};

use crate::operations::Gateway;
pub use compliance::printable;
use failure::Failure;

type Routes = Router<Arc<Gateway>>;
type Answer = Result<Response, Failure>;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; \
                      form-action 'self'; frame-ancestors 'none'; base-uri 'none'";

pub fn router(gateway: &Arc<Gateway>) -> Routes {
    queue::routes()
        .merge(draft::routes())
        .merge(admin::routes())
        .merge(compliance::routes())
        .merge(account::routes())
        .merge(assets::routes())
        .fallback(async || Failure::NOT_FOUND)
        .layer(from_fn_with_state(Arc::clone(gateway), protect))
}

async fn protect(State(gateway): State<Arc<Gateway>>, request: Request, next: Next) -> Response {
    let headers = request.headers().clone();
    let response = if !request.method().is_safe() && is_from_elsewhere(&gateway, &headers) {
        Failure::STALE_FORM.into_response()
    } else {
        next.run(request).await
    };
    let mut response = failure::explain(&gateway, &headers, response).await;
    let set = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (CACHE_CONTROL, "no-store"),
        (REFERRER_POLICY, "same-origin"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (X_FRAME_OPTIONS, "DENY"),
    ];
    let over_tls =
        session::is_over_tls(&gateway).then_some((STRICT_TRANSPORT_SECURITY, "max-age=31536000"));
    for (name, value) in set.into_iter().chain(over_tls) {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Covers the forms that have no session yet to bind a token to. Over plain HTTP, browsers send only the origin.
fn is_from_elsewhere(gateway: &Gateway, headers: &HeaderMap) -> bool {
    let header = |name: &str| {
        headers
            .get(name)
            .map(|value| value.to_str().unwrap_or_default())
    };
    match (header("sec-fetch-site"), header(ORIGIN.as_str())) {
        (Some(site), _) => site != "same-origin" && site != "none",
        (None, Some(origin)) => {
            origin != gateway.public_url && origin.strip_prefix("http://") != header(HOST.as_str())
        }
        (None, None) => false,
    }
}
