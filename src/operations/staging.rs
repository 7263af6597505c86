//! For clients that build one post in several calls: files that wait for their draft, and ids for what has none yet.

use serde_json::Value;
use uuid::Uuid;

use super::{Error, Gateway};
use crate::config::Operation;
use crate::crypto::Token;
use crate::draft::{Action, DraftId, File, Invalid, State};
use crate::store::{Agent, Amounts, Description, Draft, Measure};

/// Real ids are below this.
const FIRST_PROVISIONAL_ID: u64 = 1_900_000_000;

pub struct Behind {
    pub draft: Draft,
    pub action: Action,
    /// The post that it became part of, and for which it was cancelled.
    pub absorbed_by: Option<DraftId>,
}

impl Gateway {
    /// The upload's id, and the secret for its address.
    pub async fn reserve_upload(
        &self,
        agent: &Agent,
        destination: &str,
        description: Description,
        length: u64,
    ) -> Result<(Uuid, Token), Error> {
        self.granted(agent, destination)?;
        File::check_plan(&description.name, length)?;
        self.charge(agent, None, Amounts::one(Measure::DryRuns))
            .await?;
        let reserved = self
            .store
            .reserve_upload(
                agent.id,
                &description,
                length.try_into().unwrap_or(i32::MAX),
            )
            .await?;
        Ok(reserved.ok_or_else(|| Invalid::new(Invalid::TOO_LARGE, "This agent has 100 MB of uploads that it has not completed. Complete them, or wait an hour."))?)
    }

    /// What one of the agent's provisional ids stands for. `None` for a real id.
    pub async fn behind_id(
        &self,
        agent: &Agent,
        destination: &str,
        id: u64,
    ) -> Result<Option<Behind>, Error> {
        if id < FIRST_PROVISIONAL_ID {
            return Ok(None);
        }
        let (id, absorbed_by) = self
            .store
            .draft_behind(id.try_into().unwrap_or_default())
            .await?
            .ok_or(Error::UnknownPost)?;
        let draft = match self.draft(agent.into(), id).await {
            Ok(draft) if draft.destination == destination => draft,
            Ok(_) | Err(Error::UnknownDraft) => return Err(Error::UnknownPost),
            Err(error) => return Err(error),
        };
        let absorbed_by = absorbed_by.filter(|_| draft.state == State::Cancelled);
        Ok(Some(Behind {
            draft,
            action: self.store.whole_action(id).await?,
            absorbed_by,
        }))
    }

    /// The draft that has absorbed an upload or a term and, once that is delivered, the upload's own id.
    pub async fn absorber(
        &self,
        agent: &Agent,
        id: DraftId,
        absorbed: &Action,
    ) -> Result<(Draft, Option<u64>), Error> {
        let (draft, action) = (
            self.draft(agent.into(), id).await?,
            self.store.action(id).await?,
        );
        let upload = || {
            let place = action.files.iter().position(|file| {
                absorbed
                    .files
                    .iter()
                    .any(|own| own.digest == file.digest && file.name.ends_with(&own.name))
            })?;
            draft
                .report
                .receipt
                .as_ref()?
                .parts
                .get(place)?
                .parse()
                .ok()
        };
        let upload = upload();
        Ok((draft, upload))
    }

    /// What the destination said of the post, if the agent may read that. It knows a new post anyway.
    pub fn destinations_answer(&self, agent: &Agent, draft: &Draft) -> Option<Value> {
        let allows = |operation, foreign_post| {
            self.access(agent).allows(
                &draft.destination,
                draft.channel.as_deref(),
                operation,
                foreign_post,
            )
        };
        let may_read = !draft.operation.changes_a_post()
            || allows(Operation::Read, allows(draft.operation, true));
        let answer = draft
            .report
            .receipt
            .as_ref()?
            .answer
            .as_deref()
            .filter(|_| may_read)?;
        Some(self.json_without_secrets(&agent.tenant, answer))
    }
}
