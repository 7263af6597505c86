//! Errors as RFC 9457 problem documents. This is the one place that maps them to HTTP.

use std::time::Duration;

use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::draft::Invalid;
use crate::operations::Error;
use crate::store::StoreError;

pub struct Problem {
    pub status: StatusCode,
    pub code: &'static str,
    pub detail: String,
    retry_after: Option<Duration>,
    is_denial: bool,
}

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, detail: impl Into<String>) -> Self {
        Self {
            status,
            code,
            detail: detail.into(),
            retry_after: None,
            is_denial: false,
        }
    }

    /// Set if the same request is worth sending again.
    pub fn retry_header(&self) -> Option<(HeaderName, HeaderValue)> {
        self.retry_after
            .map(|wait| (RETRY_AFTER, wait.as_secs().into()))
    }

    fn internal(error: &StoreError) -> Self {
        tracing::error!(%error, "A request failed.");
        match error {
            StoreError::Unreadable => Self::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                "unreadable",
                "The stored draft is damaged. Tell the gateway's operator.",
            ),
            StoreError::Database(_) | StoreError::Overloaded | StoreError::Silent => {
                Self::unavailable()
            }
        }
    }

    pub fn unavailable() -> Self {
        let detail = "The gateway cannot take this right now. Send the same request again.";
        Self {
            retry_after: Some(Duration::from_secs(1)),
            ..Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", detail)
        }
    }
}

impl From<Invalid> for Problem {
    fn from(invalid: Invalid) -> Self {
        Error::Invalid(invalid).into()
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        use Error::*;
        let status = match &error {
            Store(error) => return Self::internal(error),
            Invalid(invalid) if invalid.code == crate::draft::Invalid::TOO_LARGE => {
                StatusCode::PAYLOAD_TOO_LARGE
            }
            Invalid(_) => StatusCode::BAD_REQUEST,
            BadToken => StatusCode::UNAUTHORIZED,
            AgentsOnly | ReviewersOnly | AdminsOnly | OtherReviewers | OutOfScope
            | QueryBlocked(_) | SharedAccount | ComplianceOnly | WouldBeBlocked(_) | Stopped
            | TotpRequired | TotpWrong => StatusCode::FORBIDDEN,
            UnknownDestination { .. }
            | UnknownDraft
            | UnknownName(_)
            | UnknownToken
            | UnknownPost => StatusCode::NOT_FOUND,
            KeyReused | NotWaiting(_) | NotDelivered(_) | Revoked | StaleHash | AlreadyApproved => {
                StatusCode::CONFLICT
            }
            OverBudget(_) | TotpThrottled => StatusCode::TOO_MANY_REQUESTS,
            NoCredential | DestinationUnavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        let retry_after = if let OverBudget(overdrawn) = error {
            Some(overdrawn.retry_after)
        } else {
            None
        };
        Self {
            retry_after,
            is_denial: error.is_denial(),
            ..Self::new(status, error.code(), error.to_string())
        }
    }
}

/// Marks the answer to a request that asked for more than its caller may.
#[derive(Clone, Copy)]
pub struct Denial(pub &'static str);

/// For the log.
#[derive(Clone, Copy)]
pub struct Code(pub &'static str);

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let retry_header = self.retry_header();
        let Self {
            status,
            code,
            detail,
            is_denial,
            ..
        } = self;
        let document = json!({"type": "about:blank", "title": status.canonical_reason(), "status": status.as_u16(), "code": code, "detail": detail});
        let mut response = (
            status,
            [(CONTENT_TYPE, "application/problem+json")],
            format!("{document}\n"),
        )
            .into_response();
        response.headers_mut().extend(retry_header);
        response.extensions_mut().insert(Code(code));
        if is_denial {
            response.extensions_mut().insert(Denial(code));
        }
        if status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
