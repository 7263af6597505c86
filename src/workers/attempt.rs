//! Carrying out one attempt that the queue has granted, and recording how it ended.
//!
//! If this process dies on the way, the lease runs out and the draft becomes `unknown`.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use tokio::time::sleep;

use crate::destinations::{Adapter, Delivery, Progress};
use crate::draft::{Outcome, Trouble};
use crate::operations::Gateway;
use crate::store::{Attempt, Batcher, Ending, LEASE, PolicyId};

const MAX_BACKOFF: Duration = Duration::from_secs(60);

pub struct Courier {
    pub gateway: Arc<Gateway>,
    pub policy: PolicyId,
    endings: Batcher<Ending, ()>,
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

    pub fn adapter(&self, destination: &str) -> Option<&dyn Adapter> {
        Some(
            self.gateway
                .engine
                .as_ref()?
                .adapters
                .get(destination)?
                .as_ref(),
        )
    }

    /// Returns whether the destination was available.
    pub async fn deliver(&self, attempt: Attempt) -> bool {
        let lease = Lease {
            courier: self,
            attempt: &attempt,
        };
        let outcome = match self.prepare(&attempt) {
            Some((adapter, delivery)) => tokio::select! {
                biased;
                outcome = adapter.send(&delivery, &lease) => outcome,
                never = lease.keep() => match never {},
            },
            None => Outcome::Failed(Trouble::new(
                "unreadable",
                "The stored draft cannot be decrypted.",
            )),
        };
        let available = !matches!(outcome, Outcome::Unavailable(..));
        self.record(&attempt, outcome).await;
        available
    }

    pub async fn reconcile(&self, attempt: Attempt) {
        if let Some((adapter, delivery)) = self.prepare(&attempt)
            && let Some(outcome) = adapter.find(&delivery).await
        {
            self.record(&attempt, outcome).await;
        }
    }

    fn prepare<'a>(&self, attempt: &'a Attempt) -> Option<(&dyn Adapter, Delivery<'a>)> {
        let (action, checkpoint) = attempt.opened.as_ref().ok()?;
        let delivery = Delivery {
            draft: attempt.draft,
            attempt: attempt.number,
            age: attempt.age,
            content: &action.content,
            checkpoint: checkpoint.as_ref(),
        };
        Some((self.adapter(&attempt.destination)?, delivery))
    }

    /// Outlasts a database outage, because only this task knows the outcome.
    async fn record(&self, attempt: &Attempt, mut outcome: Outcome) {
        let state = outcome.state();
        if let Some(trouble) = outcome.trouble_mut() {
            // The agent reads this, and an error page may repeat the credential that it was sent.
            trouble.detail = self.gateway.without_secrets(&trouble.detail);
            tracing::warn!(
                draft.id = %attempt.draft,
                draft.state = %state,
                destination = attempt.destination,
                code = trouble.code,
                "An attempt to deliver met trouble."
            );
        }
        let delay = match outcome {
            Outcome::Unavailable(_, Some(asked)) => asked,
            _ => backoff(attempt.number),
        };
        let ending = self
            .gateway
            .store
            .seal_ending(attempt.draft, attempt.number, &outcome, delay);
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
