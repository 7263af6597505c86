//! The policy worker's side of the queue: reading the drafts to judge.
//!
//! Judging changes nothing outside the database, so it takes no lease: after a crash the draft is
//! judged again, and of two nodes that judge it at once, one finds that it has lost.

use sqlx::types::Json;

use super::{Delegation, Result, Sealed, Store};
use crate::config::Operation;
use crate::draft::{Action, ActionHash, AgentId, DraftId, Lane, State, Tier};
use crate::policy::{Origin, Reason};
use crate::scan::FieldFinding;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Small,
    Large,
}

/// All that it takes to judge a draft, but for its body.
#[derive(sqlx::FromRow)]
pub struct Stored {
    pub id: DraftId,
    pub lane: Lane,
    pub state: State,
    pub tier: Option<Tier>,
    pub reasons: Vec<Reason>,
    pub action_hash: Option<ActionHash>,
    pub undoes: Option<DraftId>,
    pub operation: Operation,
    tenant: String,
    agent_id: AgentId,
    agent: String,
    delegation: Option<Json<Delegation>>,
    by_person: bool,
    pub destination: String,
    channel: Option<String>,
    carried: Option<Reason>,
    shadow: bool,
    pub(super) restored: bool,
    is_large: bool,
    pub(super) generation: i32,
    pub(super) revision: i32,
    /// Where it was read along, which [`Store::unjudged`] does for a small one.
    #[sqlx(default)]
    sealed_action: Option<Vec<u8>>,
    /// Set where that is known, which saves a read.
    #[sqlx(default)]
    pub lacks_findings: bool,
}

impl Stored {
    pub fn size(&self) -> Size {
        if self.is_large {
            Size::Large
        } else {
            Size::Small
        }
    }

    /// Any post that it changes counts as foreign, until [`Store::writings`] show otherwise.
    pub fn origin(&self) -> Origin {
        Origin {
            tenant: self.tenant.clone(),
            agent_id: self.agent_id,
            agent: self.agent.clone(),
            narrowed: self
                .delegation
                .as_ref()
                .map(|delegation| delegation.scopes.clone())
                .unwrap_or_default(),
            by_person: self.by_person,
            destination: self.destination.clone(),
            channel: self.channel.clone(),
            operation: self.operation,
            foreign_post: self.operation.changes_a_post(),
            carried: self.carried,
            shadow: self.shadow,
        }
    }
}

macro_rules! select_stored {
    ($rest:literal) => {
        concat!(
            "SELECT d.id, lane, state, tier, reasons, action_hash, undoes, operation, d.tenant, d.agent_id, a.name AS agent, delegation,
                    token_id IS NULL AS by_person, destination, channel, carried, shadow, restored, is_large, generation, revision
             FROM drafts d JOIN agents a ON a.id = d.agent_id LEFT JOIN tokens t ON t.id = token_id ",
            $rest
        )
    };
}

impl Store {
    /// Open drafts that have no verdict of `generation`, new ones first, but for those that would ask a `busy` destination.
    pub async fn unjudged(
        &self,
        generation: i32,
        size: Size,
        busy: &[&str],
    ) -> Result<Vec<Stored>> {
        let drafts = sqlx::query_as(concat!(
            "SELECT page.*, CASE WHEN NOT $3 THEN sealed_action END AS sealed_action, sealed_findings IS NULL AS lacks_findings FROM (", select_stored!(
            "WHERE finished_at IS NULL AND state <= 'cleared' AND is_large = $3 AND generation < $1 AND (check_at IS NULL OR check_at <= now())
               AND NOT (state = 'received' AND operation <> 'publish' AND destination = ANY($2))
             ORDER BY generation, d.id LIMIT 64"),
            ") page JOIN revisions r ON draft_id = id AND r.revision = page.revision ORDER BY generation, id"
        ));
        Ok(drafts
            .bind(generation)
            .bind(busy)
            .bind(size == Size::Large)
            .fetch_all(&self.pool)
            .await?)
    }

    /// The next page of drafts that have had a verdict, oldest first, with their bodies (unless damaged) and findings.
    pub async fn judged_after(
        &self,
        last: DraftId,
    ) -> Result<Vec<(Stored, Option<Action>, Vec<FieldFinding>)>> {
        #[derive(sqlx::FromRow)]
        struct Row {
            #[sqlx(flatten)]
            draft: Stored,
            sealed_findings: Option<Vec<u8>>,
        }
        let rows = sqlx::query_as(concat!(
            "SELECT page.*, sealed_action, sealed_findings FROM (",
            select_stored!(
                "WHERE d.id > $1 AND tier IS NOT NULL AND erasure IS NULL ORDER BY d.id LIMIT 100"
            ),
            ") page JOIN revisions r ON draft_id = id AND r.revision = page.revision ORDER BY id"
        ));
        let open = |Row {
                        draft,
                        sealed_findings,
                    }| {
            let action = self
                .open(
                    Sealed::Action,
                    draft.id.0,
                    draft.sealed_action.as_deref().unwrap_or_default(),
                )
                .ok();
            let findings = self
                .open_findings(draft.id, sealed_findings)
                .map(|findings| findings.kept);
            (draft, action, findings.unwrap_or_default())
        };
        Ok(rows
            .bind(last)
            .fetch_all(&self.pool)
            .await?
            .into_iter()
            .map(open)
            .collect())
    }

    /// The caller has checked who may see it.
    pub async fn stored(&self, id: DraftId) -> Result<Stored> {
        Ok(sqlx::query_as(select_stored!("WHERE d.id = $1"))
            .bind(id)
            .fetch_one(&self.pool)
            .await?)
    }

    /// Keeps a new draft out of [`Self::unjudged`] while its destination is asked about its post.
    /// The longer that has failed, the longer the pause.
    pub async fn defer_verdict(&self, id: DraftId) -> Result<()> {
        sqlx::query(
            "UPDATE drafts SET check_at = now() + least(greatest(now() - created_at, interval '2 seconds'), interval '1 minute')
             WHERE id = $1 AND state = 'received'",
        )
        .bind(id)
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// With its files' bytes.
    pub async fn action_to_judge(&self, draft: &Stored) -> Result<Action> {
        let Some(sealed) = &draft.sealed_action else {
            return self.whole_action(draft.id).await;
        };
        let mut action: Action = self.open(Sealed::Action, draft.id.0, sealed)?;
        self.load_files(draft.id, &mut action.files).await?;
        Ok(action)
    }

    /// Under the current verdict. Damaged ones count as none, since the next verdict replaces them.
    pub async fn findings(&self, id: DraftId) -> Result<Vec<FieldFinding>> {
        let sealed = sqlx::query_scalar(
            "SELECT sealed_findings FROM drafts d JOIN revisions r ON draft_id = id AND r.revision = d.revision WHERE id = $1",
        );
        let findings = self.open_findings(id, sealed.bind(id).fetch_one(&self.pool).await?);
        Ok(findings.map(|findings| findings.kept).unwrap_or_default())
    }
}
