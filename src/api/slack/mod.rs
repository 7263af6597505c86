//! Slack's Web API and incoming webhooks, for clients that know nothing of pubgate.
//!
//! Node's client sends again after any status but 200, so the Web API's refusals are 200 with `ok: false`.

mod answer;
mod arguments;
mod files;
mod methods;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, post};
use serde_json::json;

use super::caller::{agent_with, bearer};
use super::extract::{IdempotencyKey, bytes_of};
use super::{Problem, Shared};
use crate::draft::{Invalid, Submission};
use crate::operations::{Error, Gateway};
use crate::store::Agent;
use arguments::Arguments;

/// A request that has a token in its body cannot be authenticated before that is read.
const MAX_CALL_BYTES: usize = 1 << 20;

pub fn router() -> Router<Arc<Gateway>> {
    Router::new()
        .route("/slack/{destination}/api/{*method}", any(web_api))
        .route("/slack/{destination}/webhook/{token}", post(webhook))
        .route("/slack/{destination}/upload/{ticket}", post(files::receive))
}

struct Call<'a> {
    gateway: &'a Gateway,
    agent: &'a Agent,
    destination: &'a str,
    idempotency_key: Option<String>,
    /// Where the client reaches this door.
    base_url: String,
}

async fn web_api(
    State(gateway): Shared,
    Path((destination, method)): Path<(String, String)>,
    IdempotencyKey(idempotency_key): IdempotencyKey,
    request: Request,
) -> Response {
    let (parts, body) = request.into_parts();
    let call = async {
        let mut arguments = Arguments::parse(&parts, &bytes_of(body, MAX_CALL_BYTES).await?)?;
        let in_body = arguments.take_text("token");
        let agent = agent_with(&gateway, bearer(&parts.headers).or(in_body.as_deref())).await?;
        let base_url = format!(
            "{}/slack/{destination}",
            super::origin(&gateway, &parts.headers)
        );
        let call = Call {
            gateway: &gateway,
            agent: &agent,
            destination: &destination,
            idempotency_key,
            base_url,
        };
        let answered = async {
            methods::answer(
                call.of_kind(&["slack"])?,
                method.trim_start_matches('/'),
                arguments,
            )
            .await
        }
        .await;
        Ok::<_, Problem>(super::json(&gateway.noting_denial(&agent, answered).await?))
    };
    call.await
        .unwrap_or_else(|problem| answer::refusal(&problem))
}

async fn webhook(
    State(gateway): Shared,
    Path((destination, token)): Path<(String, String)>,
    IdempotencyKey(idempotency_key): IdempotencyKey,
    request: Request,
) -> Result<Response, Problem> {
    let agent = agent_with(&gateway, Some(&token)).await?;
    let mut arguments =
        Arguments::of_webhook(&bytes_of(request.into_body(), MAX_CALL_BYTES).await?)?;
    let call = Call {
        gateway: &gateway,
        agent: &agent,
        destination: &destination,
        idempotency_key,
        base_url: String::new(),
    };
    let relayed = async {
        let call = call.of_kind(&["slack", "slack-webhook"])?;
        // A webhook's address stands for a channel.
        if let [Some(only)] = gateway.channels_of(&agent, &destination)[..] {
            arguments.or_insert("channel", only);
        }
        let submission = Submission::from_json(
            json!({"destination": destination, "content": arguments.into_content()?}),
        )?;
        gateway
            .relay(&agent, submission, call.idempotency_key)
            .await
    };
    let draft = gateway.noting_denial(&agent, relayed.await).await?;
    Ok(match answer::status_for_webhook(&draft) {
        StatusCode::OK => "ok".into_response(),
        status => (status, super::json(&answer::not_done(&gateway, &draft))).into_response(),
    })
}

impl Call<'_> {
    fn of_kind(self, kinds: &[&str]) -> Result<Self, Error> {
        if kinds.contains(&self.gateway.kind_of(self.agent, self.destination)?) {
            Ok(self)
        } else {
            Err(Invalid::new(
                "not_offered",
                format!(
                    "This address is for destinations of the kind {}.",
                    kinds.join(" or ")
                ),
            )
            .into())
        }
    }
}
