//! Submitting for an agent that wrote its draft through SQL.

use std::time::Duration;

use futures_util::future::{join_all, try_join_all};

use super::admission::Terms;
use super::{Error, Gateway};
use crate::draft::Submission;
use crate::store::{Letter, Principal, Purpose, StoreError};

#[derive(PartialEq)]
enum Taken {
    Settled,
    /// With all of its agent's.
    Deferred,
}

impl Gateway {
    /// Keeps their order. Those that need no look at the database first reach the intake in one go, and share a commit.
    pub async fn take_letters(&self, letters: Vec<Letter>) -> Result<(), StoreError> {
        let callers = try_join_all(
            letters
                .iter()
                .map(|letter| self.auth.holder_of(letter.token_hash, Purpose::Database)),
        )
        .await?;
        let letters = Vec::from_iter(letters.iter().zip(&callers));
        let is_direct = |(letter, caller): &(&Letter, &Option<Principal>)| {
            letter.stands_alone
                && matches!(caller, Some(Principal::Agent(agent)) if !agent.has_rejections)
        };
        let groups =
            Vec::from_iter(letters.chunk_by(|one, next| is_direct(one) && is_direct(next)));
        for group in groups {
            let taken = join_all(
                group
                    .iter()
                    .map(|(letter, caller)| self.take_letter(letter, caller)),
            )
            .await;
            if taken
                .into_iter()
                .collect::<Result<Vec<_>, _>>()?
                .contains(&Taken::Deferred)
            {
                break;
            }
        }
        Ok(())
    }

    /// The caller has committed and gone, so a letter that is over budget waits, and any other refusal is kept for it to read.
    async fn take_letter(
        &self,
        letter: &Letter,
        caller: &Option<Principal>,
    ) -> Result<Taken, StoreError> {
        let submitted = async {
            let Some(Principal::Agent(agent)) = caller else {
                return Err(Error::Revoked);
            };
            let submission = Submission::from_json(
                serde_json::from_str(&letter.request).map_err(|_| Submission::too_deep())?,
            )?;
            let terms = Terms {
                idempotency_key: letter.idempotency_key.clone(),
                is_restored: letter.restored,
                letter: Some(letter.id),
                ..Terms::waiting(Duration::ZERO)
            };
            self.take_in(agent, submission, terms).await
        };
        let Err(error) = submitted.await else {
            return Ok(Taken::Settled);
        };
        if let Some(caller) = caller.as_ref().filter(|_| error.is_denial()) {
            self.record_denial(caller, error.code()).await;
        }
        match error {
            Error::Store(
                error @ (StoreError::Database(_) | StoreError::Overloaded | StoreError::Silent),
            ) => Err(error),
            Error::OverBudget(overdrawn) => {
                let delay = overdrawn.retry_after.min(Duration::from_secs(60));
                self.store
                    .defer_letters(letter.agent_id, delay)
                    .await
                    .map(|()| Taken::Deferred)
            }
            refusal => {
                let problem = format!("{}: {refusal}", refusal.code());
                self.store
                    .refuse_letter(letter.id, &problem)
                    .await
                    .map(|()| Taken::Settled)
            }
        }
    }
}
