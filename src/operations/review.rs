//! What a reviewer reads of one draft.

use super::{Error, Gateway};
use crate::config::Audience;
use crate::destinations::preview::Preview;
use crate::draft::{Action, DraftId, State};
use crate::store::{Decider, Draft, Event, Person};

pub struct Dossier {
    pub draft: Draft,
    pub action: Action,
    /// `None` if the config no longer has the destination.
    pub audience: Option<Audience>,
    pub preview: Preview,
    /// The revision before this one, or the rejected draft that it follows.
    pub earlier: Option<Action>,
    pub rejected: Option<Draft>,
    /// While a consequential draft is held: who could still approve it.
    pub still_needed: Vec<Decider>,
    pub events: Vec<Event>,
}

impl Gateway {
    /// `seen` is a revision to compare with, if not the one before.
    pub async fn dossier(
        &self,
        person: &Person,
        id: DraftId,
        seen: Option<i32>,
    ) -> Result<Dossier, Error> {
        let (draft, action) = self.draft_with_action(person, id).await?;
        self.store
            .record_look(Some(person.into()), &draft.tenant, id, draft.action_hash)
            .await?;
        let destination = self.destinations.get(&draft.destination);
        let rejected = match action.follows {
            Some(id) => self.store.draft(person.into(), id).await?,
            None => None,
        };
        let earlier = match &rejected {
            // What blocked this revision may stand in the one before it too.
            _ if draft.tier.is_none() || draft.is_erased() || draft.state == State::Blocked => None,
            _ if draft.revision > 1 => {
                let seen = seen.filter(|seen| (1..draft.revision).contains(seen));
                Some(
                    self.store
                        .revision(id, seen.unwrap_or(draft.revision - 1))
                        .await?,
                )
            }
            Some(rejected) if !rejected.is_erased() => {
                Some(self.store.whole_action(rejected.id).await?)
            }
            _ => None,
        };
        let mut still_needed = Vec::new();
        if draft.state == State::Held && draft.is_consequential() {
            still_needed = self.store.deciders_of(&draft.destination).await?;
            still_needed.retain(|decider| {
                draft
                    .decisions
                    .iter()
                    .all(|decision| decision.user != decider.user_id)
            });
        }
        Ok(Dossier {
            audience: destination
                .and_then(|destination| Some(destination.place(&action).ok()?.audience)),
            preview: destination
                .filter(|_| action.content.is_object())
                .map(|destination| destination.preview(action.subject()))
                .unwrap_or_default(),
            events: self.store.events_of(id).await?,
            draft,
            action,
            earlier,
            rejected,
            still_needed,
        })
    }

    /// The action belongs to the draft's hash. It is empty until it has been scanned, and once it is erased.
    pub async fn draft_with_action(
        &self,
        person: &Person,
        id: DraftId,
    ) -> Result<(Draft, Action), Error> {
        let mut draft = self.draft_to_review(person, id).await?;
        loop {
            if draft.tier.is_none() || draft.is_erased() {
                return Ok((draft, Action::default()));
            }
            let action = self.store.whole_action(id).await;
            let now = self.draft_to_review(person, id).await?;
            if now.action_hash == draft.action_hash {
                return Ok((now, action?));
            }
            draft = now;
        }
    }

    /// An admin sees every draft of their tenant, and decides only where the destination lets them.
    pub(super) async fn draft_to_decide(
        &self,
        person: &Person,
        id: DraftId,
    ) -> Result<Draft, Error> {
        let draft = self.draft_to_review(person, id).await?;
        if person.decides.contains(&draft.destination) {
            Ok(draft)
        } else {
            Err(Error::OtherReviewers)
        }
    }

    pub async fn draft_to_review(&self, person: &Person, id: DraftId) -> Result<Draft, Error> {
        check_reviews(person)?;
        self.draft(person.into(), id).await
    }
}

pub(super) fn check_reviews(person: &Person) -> Result<(), Error> {
    if person.reviews_for.is_empty() {
        Err(Error::ReviewersOnly)
    } else {
        Ok(())
    }
}
