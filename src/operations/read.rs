//! Reading a draft, now or once it has come far enough.

use std::time::Duration;

use tokio::time::Instant;

use super::{Error, Gateway};
use crate::draft::{DraftId, State};
use crate::policy::Access;
use crate::store::{Draft, Filter, Viewer};

/// A change of state wakes a waiter. This is for the rest, such as a stop.
const POLL: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy)]
pub enum Until {
    Judged,
    /// Final, or with an unknown outcome.
    Settled,
    SettledOrHeld,
    /// As long as the gateway itself may soon get further, which it may with an unknown outcome.
    Stuck,
}

impl Until {
    pub(super) fn is_reached(self, draft: &Draft) -> bool {
        let state = draft.state;
        let settled = state.is_final() || state == State::Unknown;
        match self {
            Self::Judged => state != State::Received,
            Self::Settled => settled,
            Self::SettledOrHeld => settled || state == State::Held,
            Self::Stuck => {
                state.is_final()
                    || state == State::Held
                    || draft
                        .report
                        .problem
                        .as_ref()
                        .is_some_and(|problem| problem.code == "stopped")
            }
        }
    }
}

impl Gateway {
    /// A delegated token sees what it wrote, and its agent's other drafts only within its scopes.
    pub async fn draft(&self, viewer: Viewer<'_>, id: DraftId) -> Result<Draft, Error> {
        let is_in_reach = |draft: &Draft| match viewer {
            Viewer::Agent(agent)
                if !agent.delegation.scopes.is_empty() && draft.token_id != Some(agent.token) =>
            {
                Access::new(
                    &self.config,
                    &agent.tenant,
                    &agent.name,
                    &agent.delegation.scopes,
                )
                .has_channel(&draft.destination, draft.channel.as_deref())
            }
            Viewer::Agent(_) | Viewer::Person(_) => true,
        };
        self.store
            .draft(viewer, id)
            .await?
            .filter(is_in_reach)
            .ok_or(Error::UnknownDraft)
    }

    /// One page, newest first, and whether there are more.
    pub async fn drafts(
        &self,
        viewer: Viewer<'_>,
        filter: &Filter,
        limit: u16,
    ) -> Result<(Vec<Draft>, bool), Error> {
        if matches!(viewer, Viewer::Person(person) if person.reviews_for.is_empty()) {
            return Err(Error::ReviewersOnly);
        }
        let mut drafts = self.store.search(viewer, filter, limit + 1).await?;
        let has_more = drafts.len() > limit.into();
        drafts.truncate(limit.into());
        Ok((drafts, has_more))
    }

    /// After `limit`, or at shutdown, returns the draft as it stands.
    pub async fn wait_for(
        &self,
        viewer: Viewer<'_>,
        id: DraftId,
        until: Until,
        limit: Duration,
    ) -> Result<Draft, Error> {
        let deadline = Instant::now() + limit;
        let mut watch = self.signals.watches.watch(id);
        loop {
            let draft = self.draft(viewer, id).await?;
            let left = deadline.saturating_duration_since(Instant::now());
            if until.is_reached(&draft) || left.is_zero() || self.shutdown.is_cancelled() {
                return Ok(draft);
            }
            watch.change_from(draft.state, left.min(POLL)).await;
        }
    }
}
