//! The parts of a request.

use std::time::Duration;

use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Problem;
use crate::draft::{DraftId, Invalid, MAX_REQUEST_BYTES, Submission};
use crate::operations::Error;

const MAX_WAIT_SECONDS: f64 = 60.0;
const MAX_KEY_BYTES: usize = 255;
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// The draft or token that the path names.
pub struct Id<T = DraftId>(pub T);

impl<S: Send + Sync, T: DeserializeOwned + Send> FromRequestParts<S> for Id<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let unknown = if parts.uri.path().starts_with("/v1/tokens") {
            Error::UnknownToken
        } else {
            Error::UnknownDraft
        };
        let Path(id) = Path::from_request_parts(parts, state)
            .await
            .map_err(|_| unknown)?;
        Ok(Self(id))
    }
}

/// `?wait=SECONDS`, the only query parameter there is.
pub struct Wait(pub Duration);

impl<S: Sync> FromRequestParts<S> for Wait {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let seconds = match parts.uri.query().unwrap_or_default() {
            "" => Some(0.0),
            query => query
                .strip_prefix("wait=")
                .and_then(|seconds| seconds.parse::<f64>().ok()),
        };
        let invalid = || {
            Invalid::new(
                "invalid_query",
                "The only query parameter is `wait`, a number of seconds up to 60.",
            )
        };
        let seconds = seconds
            .filter(|seconds| *seconds >= 0.0)
            .ok_or_else(invalid)?;
        Ok(Self(Duration::from_secs_f64(seconds.min(MAX_WAIT_SECONDS))))
    }
}

pub struct IdempotencyKey(pub Option<String>);

impl<S: Sync> FromRequestParts<S> for IdempotencyKey {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let Some(header) = parts.headers.get("idempotency-key") else {
            return Ok(Self(None));
        };
        let key = str::from_utf8(header.as_bytes())
            .ok()
            .filter(|key| (1..=MAX_KEY_BYTES).contains(&key.len()));
        let invalid = || {
            Invalid::new(
                "invalid_idempotency_key",
                format!("Idempotency-Key takes 1 to {MAX_KEY_BYTES} bytes of text."),
            )
        };
        Ok(Self(Some(key.ok_or_else(invalid)?.to_owned())))
    }
}

/// The body as JSON, whatever content type it claims, since `curl -d` claims a form.
pub struct Body(pub Value);

impl<S: Sync> FromRequest<S> for Body {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        let too_large = || {
            Invalid::new(
                Invalid::TOO_LARGE,
                "The request is too large. A draft takes up to 2 MB of text, and 25 MB of files.",
            )
        };
        if axum::body::HttpBody::size_hint(request.body()).lower() > MAX_REQUEST_BYTES as u64 {
            return Err(too_large().into());
        }
        let bytes = tokio::time::timeout(
            BODY_TIMEOUT,
            axum::body::to_bytes(request.into_body(), MAX_REQUEST_BYTES),
        )
        .await
        .map_err(|_| {
            Problem::new(
                StatusCode::REQUEST_TIMEOUT,
                "too_slow",
                "The body did not arrive in time. Send it again.",
            )
        })?
        .map_err(|_| too_large())?;
        // PowerShell and Notepad put a byte-order mark in front.
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        // These errors give a position, and never the text there.
        serde_json::from_slice(json)
            .map(Self)
            .map_err(|error| match error.to_string() {
                cause if cause.starts_with("recursion limit") => Submission::too_deep().into(),
                cause => Invalid::new(
                    "invalid_json",
                    format!("The body is not valid JSON in UTF-8: {cause}."),
                )
                .into(),
            })
    }
}
