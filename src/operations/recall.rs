//! Taking back all that one agent sent in a period.

use std::collections::{BTreeMap, HashMap};

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::Error;
use super::control::Admin;
use super::retract::{order, undoing};
use crate::config::Operation;
use crate::destinations::Destination;
use crate::draft::{Change, DraftId, Invalid, State, Submission};
use crate::store::{Draft, PostKey};

const MOST_DRAFTS: u16 = 5000;

pub struct Recall<'a> {
    pub agent: &'a str,
    pub since: DateTime<Utc>,
    pub until: DateTime<Utc>,
    /// Without it, nothing is done.
    pub confirmed: bool,
}

#[derive(Serialize)]
pub struct Recalled {
    pub draft: DraftId,
    pub destination: String,
    pub url: Option<String>,
    #[serde(flatten)]
    pub step: Step,
}

#[derive(Serialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Step {
    /// `retraction` is the draft that does it, once that is confirmed.
    Remove {
        retraction: Option<DraftId>,
    },
    Restore {
        retraction: Option<DraftId>,
    },
    /// Another step for the same post takes care of it.
    Covered,
    Impossible {
        why: String,
    },
}

impl Admin<'_> {
    /// Newest first, so that replies go before their threads.
    pub async fn recall(
        &self,
        destinations: &BTreeMap<String, Destination>,
        recall: Recall<'_>,
    ) -> Result<Vec<Recalled>, Error> {
        let (agent, tenant) = self
            .store
            .agent_named(recall.agent)
            .await?
            .filter(|(_, tenant)| self.administers(tenant))
            .ok_or(Error::UnknownName("agent"))?;
        let sent = self
            .store
            .sent_by(agent, &tenant, recall.since, recall.until, MOST_DRAFTS + 1)
            .await?;
        if sent.len() > MOST_DRAFTS.into() {
            return Err(Invalid::new(Invalid::TOO_LARGE, format!("The agent sent more than {MOST_DRAFTS} drafts in that time. Take it in shorter periods.")).into());
        }
        let mut by_post = HashMap::<PostKey, Vec<&Draft>>::new();
        for (draft, post) in sent.iter().filter(|(draft, _)| draft.state.is_delivered()) {
            post.iter()
                .for_each(|post| by_post.entry(*post).or_default().push(draft));
        }
        let mut steps = Vec::new();
        for (draft, post) in &sent {
            let same_post = post
                .and_then(|post| by_post.get(&post))
                .filter(|_| draft.state.is_delivered())
                .map_or(&[][..], Vec::as_slice);
            let step = match self.plan(destinations, draft, same_post).await {
                Ok(None) => Step::Covered,
                Ok(Some(submission)) => {
                    let retraction = if recall.confirmed {
                        Some(order(self.store, self.actor(), draft, &submission).await?)
                    } else {
                        None
                    };
                    if draft.operation == Operation::Update {
                        Step::Restore { retraction }
                    } else {
                        Step::Remove { retraction }
                    }
                }
                Err(Error::NotDelivered(State::Sending | State::Unknown)) => Step::Impossible {
                    why: "Its outcome is not known yet. Settle it, then retract it.".into(),
                },
                Err(Error::Store(error)) => return Err(error.into()),
                Err(error) => Step::Impossible {
                    why: error.to_string(),
                },
            };
            let url = draft
                .report
                .receipt
                .as_ref()
                .and_then(|receipt| receipt.url.clone());
            steps.push(Recalled {
                draft: draft.id,
                destination: draft.destination.clone(),
                url,
                step,
            });
        }
        Ok(steps)
    }

    /// A post that was made in the period is removed. Otherwise its latest update is undone, and with
    /// it each one before that nobody else's edit separates from it.
    async fn plan(
        &self,
        destinations: &BTreeMap<String, Destination>,
        draft: &Draft,
        same_post: &[&Draft],
    ) -> Result<Option<Submission>, Error> {
        let decisive = same_post
            .iter()
            .find(|other| other.operation != Operation::Update)
            .or(same_post.first());
        if decisive.is_some_and(|decisive| decisive.id != draft.id) {
            return Ok(None);
        }
        let mut submission = undoing(self.store, destinations, draft).await?;
        let mut latest_basis = self
            .store
            .action(draft.id)
            .await?
            .change
            .as_ref()
            .and_then(Change::live)
            .map(|live| live.version());
        for earlier in same_post
            .iter()
            .skip(1)
            .filter(|_| draft.operation == Operation::Update)
        {
            let before = self.store.action(earlier.id).await?.change;
            let left_as = earlier
                .report
                .receipt
                .as_ref()
                .and_then(|receipt| receipt.version.clone());
            let Some(before) = before
                .as_ref()
                .and_then(Change::live)
                .filter(|_| left_as == latest_basis)
            else {
                break;
            };
            (submission.action.content, latest_basis) =
                (before.content.clone(), Some(before.version()));
        }
        Ok(Some(submission))
    }
}
