//! Submitting for an agent that wrote its draft through SQL.

use std::time::Duration;

use super::submit::Terms;
use super::{Error, Gateway};
use crate::draft::Submission;
use crate::store::{Letter, Principal, Purpose, StoreError};

impl Gateway {
    /// The caller has committed and gone, so a letter that is over budget waits, and any other refusal is kept for it to read.
    pub async fn take_letter(&self, letter: Letter) -> Result<(), StoreError> {
        let caller = self
            .store
            .principals(vec![(letter.token_hash, Purpose::Database)])
            .await?
            .pop()
            .flatten();
        let submitted = async {
            let Some(Principal::Agent(agent)) = &caller else {
                return Err(Error::Revoked);
            };
            let submission = Submission::from_json(
                serde_json::from_str(&letter.request).map_err(|_| Submission::too_deep())?,
            )?;
            let terms = Terms {
                idempotency_key: letter.idempotency_key,
                letter: Some(letter.id),
                ..Terms::waiting(Duration::ZERO)
            };
            self.take_in(agent, submission, terms).await
        };
        let Err(error) = submitted.await else {
            return Ok(());
        };
        if let Some(caller) = caller.as_ref().filter(|_| error.is_denial()) {
            self.record_denial(caller, error.code()).await;
        }
        match error {
            Error::Store(error @ (StoreError::Database(_) | StoreError::Overloaded)) => Err(error),
            Error::OverBudget(overdrawn) => {
                self.store
                    .defer_letters(
                        letter.agent_id,
                        overdrawn.retry_after.min(Duration::from_secs(60)),
                    )
                    .await
            }
            refusal => {
                self.store
                    .refuse_letter(letter.id, &format!("{}: {refusal}", refusal.code()))
                    .await
            }
        }
    }
}
