//! The parts of a request.

use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, FromRequestParts, Multipart, Path, Request};
use axum::http::HeaderMap;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Problem;
use crate::draft::{DraftId, Invalid, MAX_REQUEST_BYTES, Submission};
use crate::operations::{Error, heavy_if};

const MAX_WAIT_SECONDS: f64 = 60.0;
pub const MAX_KEY_BYTES: usize = 255;
/// From here on, a body is worth counting its values first, and parsing away from other requests.
const LARGE_BYTES: usize = 256 << 10;
/// Twice a draft's own limit, which has the exact message.
const MOST_VALUES: usize = 200_000;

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
        Ok(Self(json_of(
            &bytes_of(request.into_body(), MAX_REQUEST_BYTES).await?,
        )?))
    }
}

pub async fn bytes_of(body: axum::body::Body, limit: usize) -> Result<Bytes, Problem> {
    let too_large = || {
        Invalid::new(
            Invalid::TOO_LARGE,
            format!(
                "The request is larger than {limit} bytes. A draft takes up to 2 MB of text, and 25 MB of files."
            ),
        )
    };
    if axum::body::HttpBody::size_hint(&body).lower() > limit as u64 {
        return Err(too_large().into());
    }
    Ok(axum::body::to_bytes(body, limit)
        .await
        .map_err(|_| too_large())?)
}

/// Read under our limit of size, in place of the extractor's own.
pub async fn multipart_of(
    headers: &HeaderMap,
    body: axum::body::Body,
    limit: usize,
) -> Result<Multipart, Problem> {
    let mut request = Request::new(bytes_of(body, limit).await?.into());
    request.headers_mut().clone_from(headers);
    DefaultBodyLimit::disable().apply(&mut request);
    Ok(Multipart::from_request(request, &())
        .await
        .map_err(multipart_error)?)
}

/// The parser's own message could repeat the input.
pub fn multipart_error<Error>(_: Error) -> Invalid {
    Invalid::new("invalid_value", "The body is not a valid multipart form.")
}

/// These errors give a position, and never the text there.
pub fn json_of(bytes: &[u8]) -> Result<Value, Invalid> {
    let is_large = bytes.len() > LARGE_BYTES;
    heavy_if(is_large, || {
        // Two bytes of JSON can take a hundred as a value.
        if is_large && separators_in(bytes) > MOST_VALUES {
            return Err(Invalid::new(
                Invalid::TOO_LARGE,
                "The request has too many values. Shorten or split it.",
            ));
        }
        parse(bytes)
    })
}

/// The commas and opening brackets outside strings. Each value but the outermost follows one.
fn separators_in(json: &[u8]) -> usize {
    let (mut at, mut count) = (0, 0);
    while let Some(&byte) = json.get(at) {
        at += 1;
        count += usize::from(matches!(byte, b',' | b'[' | b'{'));
        while byte == b'"'
            && let Some(length) = json
                .get(at..)
                .and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
        {
            at += length + 1;
            if json[at - 1] == b'"' {
                break;
            }
            at += 1;
        }
    }
    count
}

fn parse(bytes: &[u8]) -> Result<Value, Invalid> {
    // PowerShell and Notepad put a byte-order mark in front.
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)).map_err(
        |error| match error.to_string() {
            cause if cause.starts_with("recursion limit") => Submission::too_deep(),
            cause => Invalid::new(
                "invalid_json",
                format!("The body is not valid JSON in UTF-8: {cause}."),
            ),
        },
    )
}

pub fn form_of(encoded: &[u8]) -> Result<Vec<(String, String)>, Invalid> {
    // The parser would put a replacement character for each byte that it cannot read.
    percent_encoding::percent_decode(encoded)
        .decode_utf8()
        .map_err(|_| Invalid::new("invalid_value", "The form or query is not in UTF-8."))?;
    Ok(url::form_urlencoded::parse(encoded).into_owned().collect())
}
