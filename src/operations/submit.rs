//! Taking a draft in. It is acknowledged only once it is committed.

use std::time::Duration;

use super::judge::Origin;
use super::{Error, Gateway, Route, Until};
use crate::draft::{Action, DraftId, State, Submission, hash_canonical};
use crate::store::{Admission, Agent, Draft, NewDraft, StoreError};

/// Up to this weight a draft is judged before its first write, which saves a commit and keeps a
/// secret out of the database altogether. Heavier ones would stall others, and go to the policy worker.
const LIGHT_WEIGHT: usize = 32 << 10;
const VERDICT_WAIT: Duration = Duration::from_secs(2);

pub struct Submitted {
    pub draft: Draft,
    /// Whether the request repeated an earlier one, whose draft this is.
    pub joined: bool,
}

impl Gateway {
    /// Answers once the verdict is in or, within `wait`, once nothing more happens without a person.
    pub async fn submit(
        &self,
        agent: &Agent,
        submission: Submission,
        idempotency_key: Option<String>,
        wait: Duration,
    ) -> Result<Submitted, Error> {
        let Submitted { mut draft, joined } =
            self.admit(agent, submission, idempotency_key).await?;
        // The draft is stored by now. If the database fails here, an error would deny that.
        for (until, limit) in [(Until::Judged, VERDICT_WAIT), (Until::SettledOrHeld, wait)] {
            if !until.is_reached(draft.state) && !limit.is_zero() {
                draft = self
                    .wait_for(agent.into(), draft.id, until, limit)
                    .await
                    .unwrap_or(draft);
            }
        }
        Ok(Submitted { draft, joined })
    }

    async fn admit(
        &self,
        agent: &Agent,
        submission: Submission,
        idempotency_key: Option<String>,
    ) -> Result<Submitted, Error> {
        let Submission {
            destination,
            content,
            labels,
            publish_at,
            weight,
        } = submission;
        let settings = self.config.agents.get(&agent.name).ok_or(Error::BadToken)?;
        if !settings.destinations.contains(&destination) {
            return Err(Error::UnknownDestination {
                granted: settings.destinations.clone(),
            });
        }
        let channel = self.destinations[&destination]
            .place(&content)?
            .channel
            .map(str::to_owned);
        let request = hash_canonical(&content, (&destination, &labels, publish_at));
        let action = Action {
            content,
            labels,
            publish_at,
            hash_key: rand::random(),
        };

        let origin = Origin {
            tenant: &agent.tenant,
            agent_id: agent.id,
            route: Route {
                agent: &agent.name,
                destination: &destination,
                channel: channel.as_deref(),
            },
        };
        let is_light = weight <= LIGHT_WEIGHT;
        let engine = self
            .engine
            .as_ref()
            .filter(|_| self.parts.policy && is_light);
        let (mut judgement, redacted) = engine
            .map(|engine| self.judge(&engine.rulebook(), &origin, &action, None))
            .unzip();

        let id = DraftId::generate();
        let drafts_per_hour = settings.budget.drafts_per_hour;
        let new = NewDraft {
            id,
            agent: agent.clone(),
            drafts_per_hour,
            destination: destination.clone(),
            channel: channel.clone(),
            idempotency_key,
            request,
        };
        let sealed = self.store.seal_draft(
            new.clone(),
            redacted.flatten().as_ref().unwrap_or(&action),
            judgement.as_ref(),
        );
        let mut admission = if is_light {
            self.intake.call(sealed).await?
        } else {
            self.store.admit(vec![sealed]).await?[0]
        };
        if admission == Admission::Outdated {
            // The rules have just changed, so the policy worker judges it under the new ones.
            judgement = None;
            admission = self
                .intake
                .call(self.store.seal_draft(new, &action, None))
                .await?;
        }

        match admission {
            Admission::Stored { at, may_wait } => {
                let mut draft = Draft::just_stored(id, agent, destination, channel, at, judgement);
                self.signals.moved(id, &draft.lane(), draft.state);
                self.count_if_blocked(agent.id, &agent.name, draft.state)
                    .await;
                if may_wait && draft.state == State::Cleared {
                    draft = self.draft(agent.into(), id).await.unwrap_or(draft);
                }
                Ok(Submitted {
                    draft,
                    joined: false,
                })
            }
            Admission::Joined(earlier) => Ok(Submitted {
                draft: self.draft(agent.into(), earlier).await?,
                joined: true,
            }),
            Admission::KeyReused => Err(Error::KeyReused),
            Admission::OverBudget { retry_after } => Err(Error::OverBudget { retry_after }),
            Admission::Outdated => Err(StoreError::Overloaded.into()),
            Admission::TokenRevoked => Err(Error::BadToken),
        }
    }
}
