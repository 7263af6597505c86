//! Any HTTP receiver. The content is posted as JSON and signed as Standard Webhooks describes.

use anyhow::Context;
use async_trait::async_trait;
use reqwest::Client;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::http::{self, Address};
use super::signing::Signer;
use super::{Adapter, Check, Delivery, Kind, Place, Progress, Surroundings};
use crate::config::Credential;
use crate::draft::{File, Invalid, Outcome, Receipt, Trouble};

/// After this many, a person is asked even if the receiver deduplicates.
const MAX_ATTEMPTS: i32 = 50;
const REFUSED: &str = "refused";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    url: Address,
    secret: Credential,
    /// Whether the receiver acts only once on each `webhook-id`.
    #[serde(default)]
    deduplicates: bool,
    #[serde(default)]
    allow_http: bool,
}

impl Kind for Settings {
    fn place(&self, _: &Value, _: &[File]) -> Result<Place<'_>, Invalid> {
        Ok(Place::Open)
    }

    fn connect(&self, surroundings: &Surroundings) -> anyhow::Result<Box<dyn Adapter>> {
        Ok(Box::new(Webhook {
            signer: Signer::new(self.secret.read(&surroundings.folder).context("secret")?)?,
            url: self.url.checked(self.allow_http)?,
            client: http::client(surroundings.timeout())?,
            deduplicates: self.deduplicates,
        }))
    }
}

struct Webhook {
    client: Client,
    url: Url,
    signer: Signer,
    deduplicates: bool,
}

#[async_trait]
impl Adapter for Webhook {
    fn target(&self) -> &str {
        self.url.as_str()
    }

    fn credential(&self) -> Option<&str> {
        Some(self.signer.secret())
    }

    async fn check(&self) -> Vec<Check> {
        vec![http::knock(&self.url).await]
    }

    async fn send(&self, delivery: &Delivery<'_>, progress: &dyn Progress) -> Outcome {
        let id = delivery.draft.to_string();
        let outcome = match http::exchange(self.signer.sign(
            self.client.post(self.url.clone()),
            &id,
            delivery.content,
        ))
        .await
        {
            Ok(answer) if answer.status.is_success() => Outcome::Accepted(
                Receipt {
                    remote_id: Some(id),
                    ..Receipt::default()
                },
                None,
            ),
            Ok(answer) => answer.failure(),
            Err(outcome) => outcome,
        };
        match outcome {
            // It may be refusing the repeat of an attempt that worked.
            Outcome::Failed(cause) if self.deduplicates && delivery.attempt > 1 => {
                let _ = progress.save(REFUSED, Value::Bool(true)).await;
                Outcome::Unknown(cause)
            }
            outcome => outcome,
        }
    }

    async fn find(&self, delivery: &Delivery<'_>) -> Option<Outcome> {
        let may_repeat = self.deduplicates
            && delivery.attempt < MAX_ATTEMPTS
            && delivery.checkpoint.get(REFUSED).is_none();
        may_repeat.then(|| {
            Outcome::Retry(Trouble::new(
                "resending",
                "An attempt may have arrived. The receiver ignores repeats, so it is sent again.",
            ))
        })
    }
}
