//! From an agent's request to a new draft: where it goes, and what it counts against.

use std::time::Duration;

use super::admission::Terms;
use super::{Error, Gateway, Submitted, Until};
use crate::config::CallbackConfig;
use crate::draft::{Action, AgentId, DraftId, Invalid, Sketch, State, Submission};
use crate::policy::{Origin, Reason};
use crate::store::{Agent, Draft, NewDraft};

/// With the wait for the verdict, this stays under the 30 s after which Slack's clients give up.
const RELAY_WAIT: Duration = Duration::from_secs(22);

impl Gateway {
    /// Answers once the verdict is in or, within `wait`, once nothing more happens without a person.
    pub async fn submit(
        &self,
        agent: &Agent,
        submission: Submission,
        idempotency_key: Option<String>,
        wait: Duration,
    ) -> Result<Submitted, Error> {
        self.take_in(
            agent,
            submission,
            Terms {
                idempotency_key,
                ..Terms::waiting(wait)
            },
        )
        .await
    }

    /// The same for a client that believes it talks to the destination, and so waits for the delivery.
    pub async fn relay(
        &self,
        agent: &Agent,
        submission: Submission,
        idempotency_key: Option<String>,
    ) -> Result<Draft, Error> {
        let terms = match submission.action.publish_at {
            Some(time) if time > chrono::Utc::now() => Terms {
                satisfies: |draft| draft.state != State::Held,
                ..Terms::waiting(Duration::ZERO)
            },
            _ => Terms {
                until: Until::Stuck,
                satisfies: |draft| draft.state.is_final(),
                ..Terms::waiting(RELAY_WAIT)
            },
        };
        Ok(self
            .take_in(
                agent,
                submission,
                Terms {
                    idempotency_key,
                    ..terms
                },
            )
            .await?
            .draft)
    }

    /// Waits as [`Self::relay`] does.
    pub async fn await_outcome(&self, agent: &Agent, id: DraftId) -> Result<Draft, Error> {
        self.wait_for(agent.into(), id, Until::Stuck, RELAY_WAIT)
            .await
    }

    pub(super) async fn take_in(
        &self,
        agent: &Agent,
        mut submission: Submission,
        mut terms: Terms,
    ) -> Result<Submitted, Error> {
        let origin = self.origin(agent, &submission).await?;
        self.find_thread(agent, &origin, &mut submission.action)
            .await?;
        let mut new = NewDraft {
            idempotency_key: terms.idempotency_key.take(),
            is_letter: terms.letter.is_some(),
            assumes_no_rejections: !agent.has_rejections,
            ..self.new_draft(agent, origin, &submission)
        };
        new.id = terms.letter.unwrap_or(new.id);
        self.admit(agent.into(), new, submission, terms).await
    }

    /// Refuses what the destination cannot take. What the agent may not do there becomes a verdict later.
    pub(super) async fn origin(
        &self,
        agent: &Agent,
        Submission {
            destination,
            action,
            callback_url,
            ..
        }: &Submission,
    ) -> Result<Origin, Error> {
        if callback_url.as_ref().is_some_and(|url| {
            !self
                .callback_of(agent)
                .is_some_and(|callback| callback.allows(url))
        }) {
            return Err(Invalid::new("callback_not_allowed", "`callback_url` is not below one of the `callback.prefixes` in this agent's config.").into());
        }
        let place = self.granted(agent, destination)?.place(action)?;
        Ok(Origin {
            tenant: agent.tenant.clone(),
            agent_id: agent.id,
            agent: agent.name.clone(),
            narrowed: agent.delegation.scopes.clone(),
            by_person: false,
            destination: destination.clone(),
            channel: place.channel.map(str::to_owned),
            operation: place.operation,
            foreign_post: false,
            carried: if agent.has_rejections {
                self.likeness_to_rejected(agent.id, action).await?
            } else {
                None
            },
            shadow: self.is_in_shadow(&agent.name, destination),
        })
    }

    pub(super) fn new_draft(
        &self,
        agent: &Agent,
        origin: Origin,
        submission: &Submission,
    ) -> NewDraft {
        NewDraft {
            accounts: self.accounts(agent, Some(&origin.destination)),
            author: Some(agent.into()),
            callback: submission
                .callback_url
                .clone()
                .or_else(|| self.callback_of(agent)?.url.clone()),
            ..NewDraft::new(origin, submission)
        }
    }

    fn callback_of(&self, agent: &Agent) -> Option<&CallbackConfig> {
        self.config.agents.get(&agent.name)?.callback.as_ref()
    }

    /// Threads have one level, so a reply to a reply goes where that one went.
    async fn find_thread(
        &self,
        agent: &Agent,
        origin: &Origin,
        action: &mut Action,
    ) -> Result<(), Error> {
        let Some(id) = action.reply_to else {
            return Ok(());
        };
        let parent = self.draft(agent.into(), id).await?;
        if (&parent.destination, &parent.channel) != (&origin.destination, &origin.channel)
            || parent.operation.changes_a_post()
            || !action.content["thread_ts"].is_null()
        {
            return Err(Invalid::new("invalid_value", "`reply_to` names a new message in the same channel, and goes without `content.thread_ts`.").into());
        }
        let earlier = self.store.action(id).await?;
        match earlier.content["thread_ts"]
            .as_str()
            .filter(|ts| !ts.is_empty())
        {
            Some(ts) => (action.reply_to, action.content["thread_ts"]) = (None, ts.into()),
            None => action.reply_to = earlier.reply_to.or(action.reply_to),
        }
        Ok(())
    }

    pub(super) async fn likeness_to_rejected(
        &self,
        agent: AgentId,
        action: &Action,
    ) -> Result<Option<Reason>, Error> {
        let rejections = self.store.rejections(agent).await?;
        let repeats = Sketch::repeated_in(&action.content);
        Ok(rejections
            .iter()
            .filter(|(_, sketch)| repeats(sketch))
            .map(|(tier, _)| Reason::LikeRejected.after(*tier))
            .min())
    }
}
