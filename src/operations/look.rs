//! What has to be found out about a draft's post, and at its destination, before it can be judged.

use super::Gateway;
use crate::draft::{Action, Basis, DraftId, Outcome, Wish};
use crate::policy::Origin;
use crate::store::{PostKey, StoreError};

impl Gateway {
    /// Finds out whether the post that `action` changes is the agent's own, and what was sent with it.
    pub(super) async fn identify_post(
        &self,
        origin: &mut Origin,
        action: &mut Action,
        undoes: Option<DraftId>,
    ) -> Result<Option<PostKey>, StoreError> {
        let (Some(change), Some(adapter)) = (&mut action.change, self.adapter(&origin.destination))
        else {
            return Ok(None);
        };
        let post = self.store.post_key(
            adapter.target(),
            origin.channel.as_deref(),
            &change.remote_id,
        );
        let writings = self.store.writings(post).await?;
        origin.foreign_post = !writings.iter().any(|writing| {
            writing.agent == origin.agent_id
                && undoes.map_or(writing.made_it, |undone| undone == writing.draft)
        });
        if origin.foreign_post
            && undoes.is_none()
            && writings.iter().all(|writing| !writing.made_it)
        {
            // An upload that went with a post has no draft of its own.
            let own = self
                .store
                .posts_of(origin.agent_id, &origin.destination, adapter.target())
                .await?;
            origin.foreign_post = !own.contains(&change.remote_id);
        }
        if origin.foreign_post && undoes.is_some() {
            // The destination has moved, and the same id means another post there.
            change.basis = Basis::Missing;
        } else if matches!(change.basis, Basis::NotSeen) {
            let going = writings
                .iter()
                .filter(|writing| change.wish == Wish::Remove || Some(writing.draft) == undoes);
            change.parts = going
                .flat_map(|writing| writing.receipt.parts.clone())
                .collect();
            change.for_good |=
                change.wish == Wish::Remove && self.store.may_be_written_late(post).await?;
            change.left_as = writings
                .last()
                .and_then(|writing| writing.receipt.version.clone());
        }
        Ok(Some(post))
    }

    pub(super) fn must_look(&self, origin: &Origin, action: &Action) -> bool {
        action.change.is_some()
            || self
                .destinations
                .get(&origin.destination)
                .is_some_and(|destination| destination.must_ask_about(action))
    }

    /// Adds the post as it is now, and makes an update's content all that would be there afterwards.
    /// A draft that is out of scope learns nothing. The error is the destination's.
    pub(super) async fn look(&self, origin: &Origin, action: &mut Action) -> Result<(), Outcome> {
        let (Some(destination), Some(adapter)) = (
            self.destinations.get(&origin.destination),
            self.adapter(&origin.destination),
        ) else {
            return Ok(());
        };
        let rulebook = self.rulebook();
        let is_in_scope = destination.place(action).is_ok_and(|place| {
            self.assessor(&rulebook)
                .beyond_scope(origin, &place)
                .is_none()
        });
        if let Some(change) = action
            .change
            .as_mut()
            .filter(|change| matches!(change.basis, Basis::NotSeen))
        {
            let fetched = match adapter.editor().filter(|_| is_in_scope) {
                Some(editor) => editor.fetch(&change.remote_id, &action.content).await,
                None => Ok(None),
            };
            change.basis = match fetched {
                Ok(Some(live)) => {
                    let asked = action
                        .content
                        .as_object()
                        .into_iter()
                        .flatten()
                        .map(|(name, _)| name.clone())
                        .collect();
                    if change.wish == Wish::Update {
                        action.content = destination
                            .merged(&live.content, &action.content)
                            .unwrap_or_default();
                    }
                    Basis::Live { live, asked }
                }
                Ok(None) | Err(Outcome::Failed(_)) => Basis::Missing,
                Err(outcome) => return Err(outcome),
            };
        }
        // Asking sends the terms' names, so only a draft that could leave with no more ado may do it.
        if is_in_scope
            && destination.must_ask_about(action)
            && self.would_pass(&rulebook, origin, action)
        {
            action.adds_nothing = match adapter.would_add(&action.content).await {
                Err(Outcome::Failed(_)) => false,
                would_add => !would_add?,
            };
        }
        Ok(())
    }

    fn would_pass(&self, rulebook: &super::Rulebook, origin: &Origin, action: &Action) -> bool {
        let harmless = Action {
            adds_nothing: true,
            ..action.clone()
        };
        let assessment =
            tokio::task::block_in_place(|| self.assessor(rulebook).assess(origin, &harmless, None));
        assessment.ruling.reasons().is_empty()
            && !assessment.findings.iter().any(|found| found.redacted)
    }
}
