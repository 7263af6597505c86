//! Carrying out one attempt that the queue has granted, and recording how it ended.
//!
//! If this process dies on the way, the lease runs out and the draft becomes `unknown`.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use tokio::time::sleep;

use crate::destinations::{Adapter, Delivery, Editor, Progress, editing};
use crate::draft::{Change, Outcome, Trouble};
use crate::operations::Gateway;
use crate::store::{AlertKind, Attempt, Batcher, Ending, LEASE, PolicyId, PostKey};

const MAX_BACKOFF: Duration = Duration::from_secs(60);

pub struct Courier {
    pub gateway: Arc<Gateway>,
    pub policy: PolicyId,
    endings: Batcher<Ending, ()>,
}

enum Task<'a> {
    Create(&'a dyn Adapter),
    Change(&'a dyn Editor, &'a Change),
}

impl Courier {
    pub fn new(gateway: Arc<Gateway>, policy: PolicyId) -> Self {
        let endings = gateway
            .store
            .batcher(|store, endings| async move { store.end_attempts(endings).await });
        Self {
            gateway,
            policy,
            endings,
        }
    }

    /// Returns whether the destination was available.
    pub async fn deliver(&self, attempt: Attempt) -> bool {
        let lease = Lease {
            courier: self,
            attempt: &attempt,
        };
        let send = async {
            match self.prepare(&attempt) {
                Some((Task::Create(adapter), delivery)) => adapter.send(&delivery, &lease).await,
                Some((Task::Change(editor, change), delivery)) => {
                    editing::apply(editor, change, &delivery, &lease).await
                }
                None => Outcome::Failed(Trouble::new(
                    "unreadable",
                    "The stored draft cannot be decrypted.",
                )),
            }
        };
        let outcome = tokio::select! {
            biased;
            outcome = send => outcome,
            never = lease.keep() => match never {},
        };
        let available = !matches!(outcome, Outcome::Unavailable(..));
        self.record(&attempt, outcome).await;
        available
    }

    pub async fn reconcile(&self, attempt: Attempt) {
        let found = match self.prepare(&attempt) {
            Some((Task::Create(adapter), delivery)) => adapter.find(&delivery).await,
            Some((Task::Change(editor, change), delivery)) => {
                editing::find(editor, change, &delivery).await
            }
            None => None,
        };
        if let Some(outcome) = found {
            self.record(&attempt, outcome).await;
        }
    }

    fn prepare<'a>(&'a self, attempt: &'a Attempt) -> Option<(Task<'a>, Delivery<'a>)> {
        let (action, checkpoint) = attempt.opened.as_ref().ok()?;
        let adapter = self.gateway.adapter(&attempt.destination)?;
        let task = match &action.change {
            None => Task::Create(adapter),
            Some(change) => Task::Change(adapter.editor()?, change),
        };
        let delivery = Delivery {
            draft: attempt.draft,
            attempt: attempt.number,
            age: attempt.age,
            content: &action.content,
            checkpoint: checkpoint.as_ref(),
        };
        Some((task, delivery))
    }

    /// Of the post that the attempt made, if it can be changed later.
    fn post_key(&self, attempt: &Attempt, outcome: &Outcome) -> Option<PostKey> {
        let adapter = self
            .gateway
            .adapter(&attempt.destination)
            .filter(|adapter| adapter.editor().is_some())?;
        Some(self.gateway.store.post_key(
            adapter.target(),
            attempt.channel.as_deref(),
            outcome.receipt()?.remote_id.as_ref()?,
        ))
    }

    /// Outlasts a database outage, because only this task knows the outcome.
    async fn record(&self, attempt: &Attempt, mut outcome: Outcome) {
        let state = outcome.state();
        let tenant = self
            .gateway
            .config
            .destinations
            .get(&attempt.destination)
            .map_or("", |settings| &settings.tenant);
        if let Some(trouble) = outcome.trouble_mut() {
            // The agent reads this, and an error page may repeat the credential that it was sent.
            trouble.detail = self.gateway.without_secrets(tenant, &trouble.detail);
            tracing::warn!(
                draft.id = %attempt.draft,
                draft.state = %state,
                destination = attempt.destination,
                code = trouble.code,
                "An attempt to deliver met trouble."
            );
            if trouble.code == "credential_refused" {
                // The next refusal raises it again.
                let _ = self
                    .gateway
                    .store
                    .raise_alert(tenant, AlertKind::CredentialRefused, &attempt.destination)
                    .await;
            }
        }
        let delay = match outcome {
            Outcome::Unavailable(_, Some(asked)) => asked,
            _ => backoff(attempt.number),
        };
        let ending = self.gateway.store.seal_ending(
            attempt,
            &outcome,
            self.post_key(attempt, &outcome),
            delay,
        );
        let mut pause = Duration::from_millis(100);
        while let Err(error) = self.endings.call(ending.clone()).await {
            tracing::error!(draft.id = %attempt.draft, %error, "Cannot record an outcome. Until it is, the draft counts as unknown.");
            if self.gateway.shutdown.is_cancelled() {
                return;
            }
            sleep(pause).await;
            pause = (pause * 2).min(Duration::from_secs(5));
        }
        self.gateway.signals.changed(attempt.draft);
    }
}

/// Doubles from half a second, with jitter so that nodes do not retry in step.
fn backoff(attempt: i32) -> Duration {
    let ceiling = Duration::from_millis(250) * 2u32.pow(attempt.unsigned_abs().min(16));
    ceiling
        .min(MAX_BACKOFF)
        .mul_f64(rand::random_range(0.5..=1.0))
}

struct Lease<'a> {
    courier: &'a Courier,
    attempt: &'a Attempt,
}

impl Lease<'_> {
    async fn keep(&self) -> Infallible {
        loop {
            sleep(LEASE / 4).await;
            // Without the database the lease runs out, which is safe.
            let _ = self
                .courier
                .gateway
                .store
                .renew_lease(self.attempt.draft, self.attempt.number)
                .await;
        }
    }
}

#[async_trait]
impl Progress for Lease<'_> {
    async fn save(&self, checkpoint: Value) -> bool {
        let store = &self.courier.gateway.store;
        store
            .save_checkpoint(
                self.courier.policy,
                self.attempt.draft,
                self.attempt.number,
                &checkpoint,
            )
            .await
            .unwrap_or(false)
    }
}
