//! The policy worker's side of the queue.
//!
//! Judging changes nothing outside the database, so it takes no lease: after a crash the draft is
//! judged again, and of two nodes that judge it at once, one finds that it has lost.

use std::time::Duration;

use serde_json::{Value, json};
use sqlx::types::Json;

use super::{Delegation, PostKey, Result, Sealed, Store};
use crate::config::Operation;
use crate::draft::{Action, ActionHash, AgentId, DraftId, Lane, State, Tier};
use crate::policy::{self, Judgement, Origin, Reason};
use crate::scan::FieldFinding;

/// How long a draft waits for a person.
pub(super) const HOLD: Duration = Duration::from_secs(7 * 24 * 60 * 60);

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
    restored: bool,
    generation: i32,
    revision: i32,
}

impl Stored {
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
                    token_id IS NULL AS by_person, destination, channel, carried, shadow, restored, generation, revision
             FROM drafts d JOIN agents a ON a.id = d.agent_id LEFT JOIN tokens t ON t.id = token_id ",
            $rest
        )
    };
}

pub(super) struct SealedJudgement {
    pub state: State,
    pub generation: i32,
    pub tier: Tier,
    pub reasons: Vec<Reason>,
    pub action_hash: ActionHash,
    pub approvals_needed: i16,
    pub findings: Option<Vec<u8>>,
    pub categories: Option<Value>,
    pub index: Option<Vec<u8>>,
}

impl Store {
    pub(super) fn seal_judgement(&self, draft: DraftId, judgement: &Judgement) -> SealedJudgement {
        let findings = Some(&judgement.findings).filter(|findings| !findings.is_empty());
        SealedJudgement {
            state: judgement.state(),
            generation: judgement.generation,
            tier: judgement.tier,
            reasons: judgement.reasons.clone(),
            action_hash: judgement.action_hash,
            approvals_needed: judgement.approvals_needed,
            findings: findings.map(|findings| self.seal_findings(draft, findings)),
            index: self.seal_index(draft, &judgement.index),
            categories: findings.map(|findings| json!(policy::categories(findings))),
        }
    }

    /// Open drafts that have no verdict of `generation`, new ones first, but for those that would ask a `busy` destination.
    pub async fn unjudged(
        &self,
        generation: i32,
        size: Size,
        busy: &[&str],
    ) -> Result<Vec<Stored>> {
        let drafts = sqlx::query_as(select_stored!(
            "WHERE finished_at IS NULL AND state <= 'cleared' AND is_large = $3 AND generation < $1 AND (check_at IS NULL OR check_at <= now())
               AND NOT (state = 'received' AND operation <> 'publish' AND destination = ANY($2))
             ORDER BY generation, d.id LIMIT 64"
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
            sealed_action: Vec<u8>,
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
                        sealed_action,
                        sealed_findings,
                    }| {
            let action = self.open(Sealed::Action, draft.id.0, &sealed_action).ok();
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

    /// Under the current verdict. Damaged ones count as none, since the next verdict replaces them.
    pub async fn findings(&self, id: DraftId) -> Result<Vec<FieldFinding>> {
        let sealed = sqlx::query_scalar(
            "SELECT sealed_findings FROM drafts d JOIN revisions r ON draft_id = id AND r.revision = d.revision WHERE id = $1",
        );
        let findings = self.open_findings(id, sealed.bind(id).fetch_one(&self.pool).await?);
        Ok(findings.map(|findings| findings.kept).unwrap_or_default())
    }

    /// Returns the draft's new state, unless it has changed since it was read. Approvals fall unless
    /// the action hash is the same, and `body` replaces the stored one in the same commit.
    pub async fn record_verdict(
        &self,
        draft: &Stored,
        judgement: &Judgement,
        body: Option<&Action>,
        post: Option<PostKey>,
    ) -> Result<Option<State>> {
        let sealed = self.seal_judgement(draft.id, judgement);
        let approval_stands =
            draft.state == State::Cleared && draft.action_hash == Some(judgement.action_hash);
        let state = match sealed.state {
            // Only a person can say whether it was sent after its backup.
            State::Held | State::Cleared if draft.restored && !judgement.shadow => State::Unknown,
            State::Held if approval_stands => State::Cleared,
            state => state,
        };
        let recorded = sqlx::query(
            "WITH judged AS (
                UPDATE drafts SET state = $4, generation = $5, verdict = $6, tier = $7, reasons = $8, action_hash = $9,
                    approvals_needed = $15, shadow = $16, implied = $17, post = $18, check_at = NULL,
                    expires_at = CASE WHEN state = $4 THEN expires_at ELSE least(deadline, CASE $4 WHEN 'held' THEN now() + $10 WHEN 'unknown' THEN CASE $6 WHEN 'review' THEN now() END END) END,
                    finished_at = CASE $4 WHEN 'blocked' THEN now() END
                WHERE id = $1 AND state = $2 AND generation = $3 AND revision = $14 RETURNING id, tenant, chain),
             revised AS (
                UPDATE revisions SET sealed_findings = $11, categories = $12, sealed_index = $19, sealed_action = coalesce($13, sealed_action),
                    sealed_files = CASE WHEN $4 <> 'blocked' THEN sealed_files END
                FROM judged WHERE draft_id = id AND revision = $14),
             voided AS (
                UPDATE decisions SET stands = false FROM judged WHERE draft_id = id AND action_hash <> $9)
             INSERT INTO events (tenant, kind, chain, draft_id, action_hash, detail)
             SELECT tenant, CASE WHEN $2 = $4 THEN 'draft.judged_again' ELSE 'draft.' || $4 END, chain, id, $9,
                    jsonb_build_object('tier', $7, 'reasons', $8, 'generation', $5, 'categories', $12)
             FROM judged",
        )
        .bind(draft.id)
        .bind(draft.state)
        .bind(draft.generation)
        .bind(state)
        .bind(sealed.generation)
        .bind(sealed.tier.verdict())
        .bind(sealed.tier)
        .bind(sealed.reasons)
        .bind(sealed.action_hash)
        .bind(HOLD)
        .bind(sealed.findings)
        .bind(sealed.categories)
        .bind(body.map(|action| self.seal(Sealed::Action, draft.id.0, action)))
        .bind(draft.revision)
        .bind(sealed.approvals_needed)
        .bind(judgement.shadow)
        .bind(&judgement.implied)
        .bind(post).bind(sealed.index);
        // A decision checks the hash under the row's lock. This statement must see each one that came first.
        let mut transaction = self.pool.begin().await?;
        sqlx::query("SELECT FROM drafts WHERE id = $1 FOR NO KEY UPDATE")
            .bind(draft.id)
            .execute(&mut *transaction)
            .await?;
        let changed = recorded.execute(&mut *transaction).await?.rows_affected() == 1;
        transaction.commit().await?;
        Ok(changed.then_some(state))
    }
}
