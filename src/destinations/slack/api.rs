//! Calls to the Web API, and what its errors say about a write.

use reqwest::{Client, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::destinations::http;
use crate::draft::{Outcome, Trouble};

/// Errors after which the message is certainly not there. Any error not listed in this file,
/// `internal_error` and `fatal_error` among them, may have followed a write.
const REFUSALS: &[&str] = &[
    "cannot_reply_to_message",
    "cant_delete_file",
    "cant_delete_message",
    "cant_update_message",
    "channel_not_found",
    "compliance_exports_prevent_deletion",
    "edit_window_closed",
    "ekm_access_denied",
    "file_deleted",
    "file_not_found",
    "file_type_not_allowed",
    "file_upload_size_restricted",
    "file_uploads_disabled",
    "invalid_arg_name",
    "invalid_arguments",
    "invalid_attachments",
    "invalid_blocks",
    "invalid_blocks_format",
    "invalid_metadata_format",
    "invalid_metadata_schema",
    "invalid_thread_ts",
    "is_archived",
    "markdown_text_conflict",
    "message_not_found",
    "messages_tab_disabled",
    "metadata_too_large",
    "msg_blocks_too_long",
    "msg_too_long",
    "no_permission",
    "no_text",
    "not_in_channel",
    "thread_not_found",
    "too_many_attachments",
];
const BAD_CREDENTIAL: &[&str] = &[
    "account_inactive",
    "invalid_auth",
    "missing_scope",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
];
const TRY_LATER: &[&str] = &["rate_limited", "ratelimited", "request_timeout"];

/// Whether Slack refused a call because the app may not make it, which waiting does not mend.
pub fn lacks_scope(outcome: &Outcome) -> bool {
    outcome.detail() == "missing_scope"
}

pub struct Api {
    pub client: Client,
    pub url: String,
    pub token: SecretString,
}

impl Api {
    pub async fn write(&self, method: &str, body: &Value) -> Result<Value, Outcome> {
        let request = self
            .request(method)
            .header("content-type", "application/json; charset=utf-8")
            .json(body);
        // These take a scope of their own, without which the channel's other messages can still leave.
        let is_customised = ["username", "icon_emoji", "icon_url"]
            .iter()
            .any(|field| !body[field].is_null());
        match call(request).await {
            Err(outcome) if is_customised && lacks_scope(&outcome) => {
                Err(Outcome::Failed(Trouble::new("refused", "missing_scope")))
            }
            answer => answer,
        }
    }

    /// Slack's reading methods take forms only.
    pub async fn read(&self, method: &str, arguments: &[(&str, &str)]) -> Result<Value, Outcome> {
        call(self.request(method).form(arguments)).await
    }

    pub fn request(&self, method: &str) -> RequestBuilder {
        self.client
            .post(format!("{}/{method}", self.url))
            .bearer_auth(self.token.expose_secret())
    }
}

async fn call(request: RequestBuilder) -> Result<Value, Outcome> {
    read_answer(&http::exchange_within(request, http::MAX_POSTS_BYTES).await?)
}

pub fn read_answer(answer: &http::Answer) -> Result<Value, Outcome> {
    if !answer.status.is_success() {
        return Err(answer.failure());
    }
    let body: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
    if body["ok"] == true {
        return Ok(body);
    }
    Err(match body["error"].as_str().unwrap_or_default() {
        error if REFUSALS.contains(&error) || error.starts_with("restricted_action") => {
            Outcome::Failed(Trouble::new("refused", error))
        }
        error if BAD_CREDENTIAL.contains(&error) => {
            Outcome::Unavailable(Trouble::new("credential_refused", error), None)
        }
        error if TRY_LATER.contains(&error) => {
            Outcome::Unavailable(Trouble::new("rate_limited", error), answer.retry_after)
        }
        _ => Outcome::Unknown(answer.trouble("unclear_answer")),
    })
}
