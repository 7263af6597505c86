//! A Slack incoming webhook. It cannot be read back, so its best outcome is `accepted`.

use anyhow::{Context, anyhow};
use async_trait::async_trait;
use reqwest::Client;
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::http::{self, Address};
use super::slack::{PerSecond, message, preview};
use super::{Adapter, Check, Delivery, Kind, Place, Preview, Progress, Surroundings};
use crate::config::Credential;
use crate::draft::{File, Invalid, Outcome, Receipt};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Whoever has this URL can post.
    url: Credential,
    #[serde(default)]
    per_second: PerSecond,
    #[serde(default)]
    allow_http: bool,
}

impl Kind for Settings {
    fn place(&self, content: &Value, _: &[File]) -> Result<Place<'_>, Invalid> {
        message::check(content, false)?;
        if content["split"] == true {
            return Err(Invalid::new(
                "not_offered",
                "A webhook cannot tell how far it got with a split message. Send several drafts.",
            ));
        }
        // Older webhooks obey a `channel`, which would lead past the audience in the config.
        Ok(if content["channel"].is_null() {
            Place::Open
        } else {
            Place::UnlistedChannel
        })
    }

    fn disclose(&self, content: &mut Value, line: &str) {
        message::disclose(content, line);
    }

    fn preview(&self, content: &Value) -> Preview {
        preview::of(content)
    }

    fn connect(&self, surroundings: &Surroundings) -> anyhow::Result<Box<dyn Adapter>> {
        let url = self.url.read(&surroundings.folder).context("url")?;
        let url = Address::try_from(url.expose_secret().to_owned())
            .map_err(|cause| anyhow!("url: {cause}"))?;
        Ok(Box::new(SlackWebhook {
            url: url.checked(self.allow_http)?,
            per_second: self.per_second.0,
            client: http::client(surroundings.timeout())?,
        }))
    }
}

struct SlackWebhook {
    client: Client,
    url: Url,
    per_second: f64,
}

#[async_trait]
impl Adapter for SlackWebhook {
    fn target(&self) -> &str {
        self.url.as_str()
    }

    fn credential(&self) -> Option<&str> {
        Some(self.url.as_str())
    }

    fn pace(&self) -> Option<f64> {
        Some(self.per_second)
    }

    async fn check(&self) -> Vec<Check> {
        vec![http::knock(&self.url).await]
    }

    async fn send(&self, delivery: &Delivery<'_>, _: &dyn Progress) -> Outcome {
        let answer = match http::exchange(
            self.client
                .post(self.url.clone())
                .json(&message::body(delivery.content)),
        )
        .await
        {
            Ok(answer) => answer,
            Err(outcome) => return outcome,
        };
        match (answer.status.is_success(), answer.body.trim_ascii()) {
            (true, b"ok") => Outcome::Accepted(Receipt::default(), None),
            (true, _) => Outcome::Unknown(answer.trouble("unclear_answer")),
            (
                false,
                b"invalid_token" | b"no_service" | b"no_active_hooks" | b"no_team"
                | b"team_disabled",
            ) if answer.status.is_client_error() => {
                Outcome::Unavailable(answer.trouble("credential_refused"), None)
            }
            (false, _) => answer.failure(),
        }
    }
}
