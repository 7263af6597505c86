//! The policy worker's side of the queue.
//!
//! Judging changes nothing outside the database, so it takes no lease: after a crash the draft is
//! judged again, and of two nodes that judge it at once, one finds that it has lost.

use std::time::Duration;

use serde_json::{Value, json};

use super::{Result, Sealed, Store};
use crate::draft::{Action, ActionHash, AgentId, DraftId, Lane, State, Tier};
use crate::policy::{self, Judgement, Reason};
use crate::scan::FieldFinding;

/// How long a draft waits for a person.
pub(super) const HOLD: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// A draft that has no verdict yet, or one from earlier rules.
#[derive(sqlx::FromRow)]
pub struct Unjudged {
    pub id: DraftId,
    pub tenant: String,
    pub agent_id: AgentId,
    pub agent: String,
    pub destination: String,
    pub channel: Option<String>,
    pub lane: Lane,
    pub state: State,
    pub tier: Option<Tier>,
    pub action_hash: Option<ActionHash>,
    generation: i32,
}

pub(super) struct SealedJudgement {
    pub state: State,
    pub generation: i32,
    pub tier: Tier,
    pub reasons: Vec<Reason>,
    pub action_hash: ActionHash,
    pub findings: Option<Vec<u8>>,
    pub categories: Option<Value>,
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
            findings: findings.map(|findings| self.seal(Sealed::Findings, draft.0, findings)),
            categories: findings.map(|findings| json!(policy::categories(findings))),
        }
    }

    /// Open drafts that have no verdict of `generation`, new ones first.
    pub async fn unjudged(&self, generation: i32) -> Result<Vec<Unjudged>> {
        let drafts = sqlx::query_as(
            "SELECT d.id, d.tenant, agent_id, a.name AS agent, destination, channel, lane, state, tier, action_hash, generation
             FROM drafts d JOIN agents a ON a.id = agent_id
             WHERE finished_at IS NULL AND state <= 'cleared' AND generation < $1
             ORDER BY generation LIMIT 64",
        );
        Ok(drafts.bind(generation).fetch_all(&self.pool).await?)
    }

    /// Under the current verdict. Damaged ones count as none, since the next verdict replaces them.
    pub async fn findings(&self, id: DraftId) -> Result<Vec<FieldFinding>> {
        let sealed = sqlx::query_scalar(
            "SELECT sealed_findings FROM drafts d JOIN revisions r ON draft_id = id AND r.revision = d.revision WHERE id = $1",
        );
        let findings = self.open_optional(
            Sealed::Findings,
            id.0,
            sealed.bind(id).fetch_one(&self.pool).await?,
        );
        Ok(findings.ok().flatten().unwrap_or_default())
    }

    /// Moves the draft to `state`, unless it has changed since it was read. Approvals fall unless
    /// the action hash is the same, and `redacted` replaces the body in the same commit.
    pub async fn record_verdict(
        &self,
        draft: &Unjudged,
        state: State,
        judgement: &Judgement,
        redacted: Option<&Action>,
    ) -> Result<bool> {
        let sealed = self.seal_judgement(draft.id, judgement);
        let recorded = sqlx::query(
            "WITH judged AS (
                UPDATE drafts SET state = $4, generation = $5, verdict = $6, tier = $7, reasons = $8, action_hash = $9,
                    expires_at = CASE WHEN state = $4 THEN expires_at WHEN $4 = 'held' THEN now() + $10 END,
                    finished_at = CASE $4 WHEN 'blocked' THEN now() END
                WHERE id = $1 AND state = $2 AND generation = $3 RETURNING id, tenant, revision),
             revised AS (
                UPDATE revisions r SET sealed_findings = $11, categories = $12, sealed_action = coalesce($13, sealed_action)
                FROM judged WHERE draft_id = id AND r.revision = judged.revision),
             voided AS (
                UPDATE decisions SET stands = false FROM judged WHERE draft_id = id AND action_hash <> $9)
             INSERT INTO events (tenant, kind, draft_id, action_hash, detail)
             SELECT tenant, CASE WHEN $2 = $4 THEN 'draft.judged_again' ELSE 'draft.' || $4 END, id, $9,
                    jsonb_build_object('tier', $7, 'reasons', $8, 'generation', $5)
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
        .bind(redacted.map(|action| self.seal(Sealed::Action, draft.id.0, action)));
        Ok(recorded.execute(&self.pool).await?.rows_affected() == 1)
    }
}
