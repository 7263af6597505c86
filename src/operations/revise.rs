//! Revising, reopening and cancelling a draft. Whatever follows a draft that needed a person needs one too.

use std::time::Duration;

use serde_json::Value;

use super::admission::Terms;
use super::{Error, Gateway, Submitted, Until};
use crate::config::Operation;
use crate::draft::{
    Action, DraftId, Invalid, Sketch, State, Submission, Tier, Verdict, hash_canonical,
};
use crate::policy::Reason;
use crate::store::{Actor, Agent, Amounts, Decided, Draft, NewRevision, Person, Principal, Viewer};

impl Gateway {
    /// A held draft gets a new revision. A rejected one stays as it is, and its agent gets a new draft.
    /// `seen` is the action hash that a person's edit starts from.
    pub async fn revise(
        &self,
        author: &Principal,
        id: DraftId,
        request: Value,
        seen: Option<&str>,
        wait: Duration,
    ) -> Result<Submitted, Error> {
        self.revise_with(
            author,
            id,
            |action| Submission::revising(String::new(), action, request),
            seen,
            wait,
        )
        .await
    }

    /// The same, where `change` makes the revision from the draft's action. It cannot change the destination.
    pub async fn revise_with(
        &self,
        author: &Principal,
        id: DraftId,
        change: impl FnOnce(Action) -> Result<Submission, Invalid>,
        seen: Option<&str>,
        wait: Duration,
    ) -> Result<Submitted, Error> {
        let draft = match author {
            Principal::Agent(agent) => self.draft_to_change(agent, id).await?,
            Principal::Person(person) => self.draft_to_decide(person, id).await?,
        };
        let is_agent = matches!(author, Principal::Agent(_));
        if !(draft.state == State::Held || draft.state == State::Rejected && is_agent) {
            return Err(Error::NotWaiting(draft.state));
        }
        match seen {
            Some(seen)
                if draft
                    .action_hash
                    .is_none_or(|hash| hash.to_string() != seen) =>
            {
                return Err(Error::StaleHash);
            }
            None if !is_agent => return Err(Invalid::missing("action_hash").into()),
            _ => {}
        }
        let before = self.store.whole_action(id).await?.afresh();
        let text_of =
            |action: &Action| hash_canonical(&action.content, (&action.labels, &action.files));
        let text_before = text_of(&before);
        let mut submission = Submission {
            destination: draft.destination.clone(),
            ..change(before)?
        };
        let carried = Some(Reason::Revised.after(draft.tier.unwrap_or(Tier::R3)));
        if draft.undoes.is_some() || draft.operation == Operation::Retract {
            return Err(Invalid::new(
                "not_offered",
                "A retraction has nothing to revise. Cancel it instead.",
            )
            .into());
        }
        if let (Principal::Agent(agent), State::Rejected) = (author, draft.state) {
            submission.action.follows = Some(id);
            let mut origin = self.origin(agent, &submission).await?;
            origin.carried = carried.into_iter().chain(origin.carried).min();
            let mut new = self.new_draft(agent, origin, &submission);
            // So that a retry of this request joins its draft, and no other request does.
            new.idempotency_key = Some(format!("revision of {id}: {}", hex::encode(new.request)));
            return self
                .admit(agent.into(), new, submission, Terms::waiting(wait))
                .await;
        }

        let place = self
            .destinations
            .get(&draft.destination)
            .ok_or(Error::UnknownDraft)?
            .place(&submission.action)?;
        if place.channel != draft.channel.as_deref() {
            return Err(Invalid::new(
                "invalid_value",
                "A revision stays in its channel. Cancel this draft, and submit a new one.",
            )
            .into());
        }
        if let Principal::Agent(agent) = author {
            self.charge(
                agent,
                Some(&draft.destination),
                Amounts::of_draft(submission.bytes, false),
            )
            .await?;
        }
        let revision = NewRevision {
            draft: &draft,
            author: author.into(),
            action: &submission.action,
            operation: place.operation,
            edited: (is_agent || text_of(&submission.action) != text_before).then_some(!is_agent),
            carried,
        };
        let draft = self.store_revision(author.into(), revision, wait).await?;
        Ok(Submitted {
            draft,
            joined: false,
        })
    }

    /// Has an expired or failed draft judged afresh, without its own `expires_at`.
    pub async fn reopen(&self, person: &Person, id: DraftId) -> Result<Draft, Error> {
        let draft = self.draft_to_decide(person, id).await?;
        if !matches!(draft.state, State::Expired | State::Failed) || draft.erasure.is_some() {
            return Err(Error::NotWaiting(draft.state));
        }
        let action = Action {
            expires_at: None,
            ..self.store.whole_action(id).await?.afresh()
        };
        let carried = (draft.verdict() == Some(Verdict::Review)).then_some(Reason::HeldEarlier);
        let revision = NewRevision {
            draft: &draft,
            author: person.into(),
            action: &action,
            operation: draft.operation,
            edited: None,
            carried,
        };
        self.store_revision(person.into(), revision, Duration::ZERO)
            .await
    }

    /// Works until the draft leaves.
    pub async fn cancel(&self, caller: &Principal, id: DraftId) -> Result<Draft, Error> {
        let awaits_review = |draft: Draft| {
            draft.state == State::Held || draft.state == State::Received && draft.revision > 1
        };
        let leaves_review = match caller {
            Principal::Agent(agent) => awaits_review(self.draft_to_change(agent, id).await?),
            Principal::Person(person) => self.draft_to_review(person, id).await.map(|_| false)?,
        };
        let unreviewed = if leaves_review {
            Some(Sketch::of(&self.store.action(id).await?.content))
        } else {
            None
        };
        self.store
            .cancel(Actor::from(caller), id, unreviewed)
            .await?;
        self.signals.changed(id);
        match self.draft(caller.into(), id).await? {
            draft if draft.state == State::Cancelled => Ok(draft),
            draft => Err(Error::NotWaiting(draft.state)),
        }
    }

    /// Cancels held drafts whose content has gone into another. That one is reviewed in their place.
    pub async fn supersede(
        &self,
        agent: &Agent,
        drafts: &[DraftId],
        by: DraftId,
    ) -> Result<(), Error> {
        for &id in drafts {
            if self.draft_to_change(agent, id).await.is_ok() {
                self.store.note_absorption(id, by).await?;
                self.store.cancel(agent.into(), id, None).await?;
            }
        }
        Ok(())
    }

    /// A delegated token changes only what it or its descendants wrote, and no token what a person has ordered.
    async fn draft_to_change(&self, agent: &Agent, id: DraftId) -> Result<Draft, Error> {
        let draft = self.draft(agent.into(), id).await?;
        let could_write = agent.chain.len() == 1 || draft.chain.contains(&agent.token);
        if could_write && draft.token_id.is_some() {
            Ok(draft)
        } else {
            Err(Error::OutOfScope)
        }
    }

    async fn store_revision(
        &self,
        viewer: Viewer<'_>,
        revision: NewRevision<'_>,
        wait: Duration,
    ) -> Result<Draft, Error> {
        let (id, revision_before, state_before) = (
            revision.draft.id,
            revision.draft.revision,
            revision.draft.state,
        );
        let stored = self.store.revise(revision).await?;
        let draft = self.draft(viewer, id).await?;
        match stored {
            Decided::Overtaken if draft.revision != revision_before => Err(Error::StaleHash),
            Decided::Overtaken if draft.state == state_before => Err(Error::Revoked),
            Decided::Overtaken => Err(Error::NotWaiting(draft.state)),
            Decided::Recorded => {
                self.signals.moved(id, &draft.lane(), State::Received);
                Ok(self
                    .await_verdict(viewer, draft, Until::SettledOrHeld, wait)
                    .await)
            }
        }
    }
}
