//! Carrying out one attempt that the queue has granted, and recording how it ended.
//!
//! If this process dies on the way, the lease runs out and the draft becomes `unknown`.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::sleep;

use crate::destinations::Adapter;
use crate::destinations::delivery::{self, Delivery, Progress};
use crate::draft::{Outcome, Receipt, Trouble};
use crate::operations::Gateway;
use crate::store::{
    AlertKind, Attempt, Batcher, Ending, LEASE, Opened, Pace, PolicyId, PostKey, Store, StoreError,
};

const MAX_BACKOFF: Duration = Duration::from_secs(60);
/// The ids in a checkpoint mean something only at the target that gave them.
const TARGET: &str = "target";

pub struct Courier {
    pub gateway: Arc<Gateway>,
    pub policy: PolicyId,
    endings: Batcher<Ending, ()>,
}

impl Courier {
    pub fn new(gateway: Arc<Gateway>, policy: PolicyId) -> Self {
        let endings = gateway
            .store
            .batcher(Pace::Thrifty, |_, connection, endings| {
                Box::pin(Store::end_attempts(connection, endings))
            });
        Self {
            gateway,
            policy,
            endings,
        }
    }

    /// Returns whether the destination was available. `in_flight` is dropped once that has answered.
    pub async fn deliver(&self, mut attempt: Attempt, in_flight: Arc<()>) -> bool {
        let (draft, number) = (attempt.draft, attempt.number);
        let began = Instant::now();
        let keep_lease = async {
            loop {
                sleep(LEASE / 4).await;
                // Without the database the lease runs out, which is safe.
                let _ = self.gateway.store.renew_lease(draft, number).await;
            }
        };
        let outcome = tokio::select! {
            biased;
            outcome = self.send(&mut attempt) => outcome,
            never = keep_lease => match never as Infallible {},
        };
        drop(in_flight);
        self.gateway
            .metrics
            .attempted(&attempt.destination, outcome.state(), began.elapsed());
        if !matches!(outcome, Outcome::Verified(_)) {
            self.note_strays(&attempt).await;
        }
        let available = !matches!(outcome, Outcome::Unavailable(..));
        self.record(&attempt, outcome).await;
        available
    }

    pub async fn reconcile(&self, attempt: Attempt) {
        self.note_strays(&attempt).await;
        if let Some((adapter, delivery)) = self.revisit(&attempt)
            && let Some(outcome) = delivery::find(adapter, &delivery).await
        {
            self.record(&attempt, outcome).await;
        }
    }

    /// `kept` is `None` if nobody knows which post the draft became. Then none can be told for a stray.
    pub async fn sweep(&self, attempt: Attempt, mut kept: Option<Receipt>) {
        let Some((adapter, delivery)) = self.revisit(&attempt) else {
            return;
        };
        // A request can land after its draft was cancelled or settled. Once recorded, it can be taken back.
        if kept.as_ref().is_none_or(|kept| kept.remote_id.is_none())
            && let Some(outcome @ Outcome::Verified(_)) = delivery::find(adapter, &delivery).await
        {
            kept = outcome.receipt().cloned();
            self.record(&attempt, outcome).await;
        }
        if let Some(kept) = kept {
            adapter.sweep(&delivery, &kept).await;
        }
    }

    async fn send(&self, attempt: &mut Attempt) -> Outcome {
        // Once the lease has run out, another node may find nothing at the destination, and send it.
        if attempt.seated_at.is_some_and(|at| at.elapsed() > LEASE / 2) {
            return delivery::halted();
        }
        let unreadable = || {
            Outcome::Failed(Trouble::new(
                "unreadable",
                "The stored draft cannot be decrypted.",
            ))
        };
        let (Ok(opened), Some(adapter)) = (
            &mut attempt.opened,
            self.gateway.adapter(&attempt.destination),
        ) else {
            return unreadable();
        };
        if opened.action.reply_to.is_some() && opened.parent.is_none() {
            return Outcome::Failed(Trouble::new(
                "no_thread",
                "The destination never said which message the draft that this replies to became.",
            ));
        }
        match self
            .gateway
            .store
            .load_files(attempt.draft, &mut opened.action.files)
            .await
        {
            Ok(()) => {}
            Err(StoreError::Unreadable) => return unreadable(),
            Err(_) => return delivery::halted(),
        }
        opened
            .checkpoint
            .take_if(|checkpoint| checkpoint[TARGET] != adapter.target());
        let checkpoint = Mutex::new(opened.checkpoint.clone().unwrap_or_default());
        match self.revisit(attempt) {
            Some((_, delivery)) => {
                delivery::send(
                    adapter,
                    &delivery,
                    &Lease {
                        courier: self,
                        attempt,
                        target: adapter.target(),
                        checkpoint,
                    },
                )
                .await
            }
            None => unreadable(),
        }
    }

    /// `None` if the attempt went to another target, which only a person can look at now.
    fn revisit<'a>(&'a self, attempt: &'a Attempt) -> Option<(&'a dyn Adapter, Delivery<'a>)> {
        let (
            Opened {
                action,
                checkpoint,
                parent,
            },
            adapter,
        ) = (
            attempt.opened.as_ref().ok()?,
            self.gateway.adapter(&attempt.destination)?,
        );
        let delivery = Delivery {
            draft: attempt.draft,
            attempt: attempt.number,
            age: attempt.age,
            content: &action.content,
            files: &action.files,
            change: action.change.as_ref(),
            parent: parent.as_deref(),
            adds_nothing: action.adds_nothing,
            checkpoint: checkpoint.as_ref().unwrap_or(&Value::Null),
        };
        checkpoint
            .as_ref()
            .is_none_or(|checkpoint| checkpoint[TARGET] == adapter.target())
            .then_some((adapter, delivery))
    }

    /// If this fails, the worst case is a stray that stays.
    async fn note_strays(&self, attempt: &Attempt) {
        if self
            .gateway
            .adapter(&attempt.destination)
            .is_some_and(|adapter| adapter.leaves_strays())
        {
            let _ = self.gateway.store.note_strays(attempt.draft).await;
        }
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
        if let Some(trouble) = outcome.trouble_mut() {
            let tenant = self
                .gateway
                .config
                .destinations
                .get(&attempt.destination)
                .map_or("", |settings| &settings.tenant);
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
    target: &'a str,
    checkpoint: Mutex<Value>,
}

#[async_trait]
impl Progress for Lease<'_> {
    async fn save(&self, key: &'static str, value: Value) -> Result<(), Outcome> {
        let mut checkpoint = self.checkpoint.lock().await;
        (checkpoint[TARGET], checkpoint[key]) = (self.target.into(), value);
        let Courier {
            gateway, policy, ..
        } = self.courier;
        match gateway
            .store
            .save_checkpoint(
                *policy,
                self.attempt.draft,
                self.attempt.number,
                &checkpoint,
            )
            .await
        {
            Ok(true) => Ok(()),
            Ok(false) | Err(_) => Err(delivery::halted()),
        }
    }
}
