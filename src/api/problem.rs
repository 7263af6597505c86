//! Errors as RFC 9457 problem documents. This is the one place that maps them to HTTP.

use std::time::Duration;

use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::draft::Invalid;
use crate::operations::Error;
use crate::store::StoreError;

pub struct Problem {
    status: StatusCode,
    code: &'static str,
    detail: String,
    retry_after: Option<Duration>,
}

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, detail: impl Into<String>) -> Self {
        Self {
            status,
            code,
            detail: detail.into(),
            retry_after: None,
        }
    }

    fn internal(error: &StoreError) -> Self {
        tracing::error!(%error, "A request failed.");
        match error {
            StoreError::Unreadable => Self::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                "unreadable",
                "The stored draft is damaged. Tell the gateway's operator.",
            ),
            StoreError::Database(_) | StoreError::Overloaded => Self {
                retry_after: Some(Duration::from_secs(1)),
                ..Self::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "unavailable",
                    "The gateway cannot take this right now. Send the same request again.",
                )
            },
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
        let (status, code) = match &error {
            Error::Store(error) => return Self::internal(error),
            Error::Invalid(invalid) if invalid.code == Invalid::TOO_LARGE => {
                (StatusCode::PAYLOAD_TOO_LARGE, invalid.code)
            }
            Error::Invalid(invalid) => (StatusCode::BAD_REQUEST, invalid.code),
            Error::BadToken => (StatusCode::UNAUTHORIZED, "bad_token"),
            Error::AgentsOnly => (StatusCode::FORBIDDEN, "agents_only"),
            Error::ReviewersOnly => (StatusCode::FORBIDDEN, "reviewers_only"),
            Error::TotpRequired => (StatusCode::FORBIDDEN, "totp_required"),
            Error::TotpWrong => (StatusCode::FORBIDDEN, "totp_wrong"),
            Error::UnknownDestination { .. } => (StatusCode::NOT_FOUND, "unknown_destination"),
            Error::UnknownDraft => (StatusCode::NOT_FOUND, "unknown_draft"),
            Error::KeyReused => (StatusCode::CONFLICT, "idempotency_key_reused"),
            Error::NotWaiting(_) => (StatusCode::CONFLICT, "not_held"),
            Error::StaleHash => (StatusCode::CONFLICT, "stale_hash"),
            Error::AlreadyApproved => (StatusCode::CONFLICT, "already_approved"),
            Error::OverBudget { .. } => (StatusCode::TOO_MANY_REQUESTS, "over_budget"),
            Error::TotpThrottled => (StatusCode::TOO_MANY_REQUESTS, "totp_throttled"),
        };
        let retry_after = if let Error::OverBudget { retry_after } = error {
            Some(retry_after)
        } else {
            None
        };
        Self {
            status,
            code,
            detail: error.to_string(),
            retry_after,
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let Self {
            status,
            code,
            detail,
            retry_after,
        } = self;
        let document = json!({"type": "about:blank", "title": status.canonical_reason(), "status": status.as_u16(), "code": code, "detail": detail});
        let mut response = (
            status,
            [(CONTENT_TYPE, "application/problem+json")],
            format!("{document}\n"),
        )
            .into_response();
        if let Some(wait) = retry_after {
            response
                .headers_mut()
                .insert(RETRY_AFTER, wait.as_secs().into());
        }
        if status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
