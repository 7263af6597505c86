//! Any HTTP receiver. The content is posted as JSON and signed as Standard Webhooks describes.

use anyhow::Context;
use async_trait::async_trait;
use aws_lc_rs::hmac;
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Client;
use reqwest::header::CONTENT_TYPE;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::http::{self, Address};
use super::{Adapter, Delivery, Kind, Place, Progress, Surroundings};
use crate::config::Credential;
use crate::draft::{Invalid, Outcome, Receipt};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    url: Address,
    secret: Credential,
    #[serde(default)]
    allow_http: bool,
}

impl Kind for Settings {
    fn place(&self, _: &Value) -> Result<Place<'_>, Invalid> {
        Ok(Place::Open)
    }

    fn connect(&self, surroundings: &Surroundings) -> anyhow::Result<Box<dyn Adapter>> {
        let secret = self.secret.read(&surroundings.folder).context("secret")?;
        let key = secret
            .expose_secret()
            .strip_prefix("whsec_")
            .and_then(|key| BASE64_STANDARD.decode(key).ok());
        let key = key.filter(|key| !key.is_empty()).context(
            "secret must be `whsec_` and then base64; make one with `echo whsec_$(openssl rand -base64 32)`",
        )?;
        Ok(Box::new(Webhook {
            url: self.url.checked(self.allow_http)?,
            key: hmac::Key::new(hmac::HMAC_SHA256, &key),
            client: http::client(surroundings.timeout())?,
            secret,
        }))
    }
}

struct Webhook {
    client: Client,
    url: Url,
    key: hmac::Key,
    secret: SecretString,
}

#[async_trait]
impl Adapter for Webhook {
    fn target(&self) -> &str {
        self.url.as_str()
    }

    fn credential(&self) -> Option<&str> {
        Some(self.secret.expose_secret())
    }

    async fn send(&self, delivery: &Delivery<'_>, _: &dyn Progress) -> Outcome {
        let (id, timestamp) = (delivery.draft.to_string(), chrono::Utc::now().timestamp());
        let body = serde_json::to_vec(delivery.content).expect("JSON values serialise");
        let mut signature = hmac::Context::with_key(&self.key);
        signature.update(format!("{id}.{timestamp}.").as_bytes());
        signature.update(&body);
        let request = self
            .client
            .post(self.url.clone())
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", &id)
            .header("webhook-timestamp", timestamp)
            .header(
                "webhook-signature",
                format!("v1,{}", BASE64_STANDARD.encode(signature.sign())),
            )
            .body(body);
        match http::exchange(request).await {
            Ok(answer) if answer.status.is_success() => Outcome::Accepted(
                Receipt {
                    remote_id: Some(id),
                    ..Receipt::default()
                },
                None,
            ),
            Ok(answer) => answer.failure(),
            Err(outcome) => outcome,
        }
    }
}
