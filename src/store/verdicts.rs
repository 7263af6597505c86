//! Recording verdicts, many in one commit. One on a draft that has changed since it was read is dropped.

use std::time::Duration;

use serde_json::{Value, json};
use sqlx::{Connection, PgConnection};

use super::{PostKey, Result, Sealed, Store, Stored, column};
use crate::draft::{Action, ActionHash, DraftId, State, Tier};
use crate::policy::{self, Judgement, Reason};

/// How long a draft waits for a person.
pub(super) const HOLD: Duration = Duration::from_secs(7 * 24 * 60 * 60);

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

pub struct NewVerdict {
    draft: Stored,
    sealed: SealedJudgement,
    shadow: bool,
    implied: String,
    post: Option<PostKey>,
    body: Option<Vec<u8>>,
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

    /// `body` replaces the stored one in the same commit.
    pub fn seal_verdict(
        &self,
        draft: Stored,
        judgement: &Judgement,
        body: Option<&Action>,
        post: Option<PostKey>,
    ) -> NewVerdict {
        let mut sealed = self.seal_judgement(draft.id, judgement);
        let approval_stands =
            draft.state == State::Cleared && draft.action_hash == Some(judgement.action_hash);
        sealed.state = match sealed.state {
            // Only a person can say whether it was sent after its backup.
            State::Held | State::Cleared if draft.restored && !judgement.shadow => State::Unknown,
            State::Held if approval_stands => State::Cleared,
            state => state,
        };
        NewVerdict {
            body: body.map(|action| self.seal(Sealed::Action, draft.id.0, action)),
            shadow: judgement.shadow,
            implied: joined(&judgement.implied),
            draft,
            sealed,
            post,
        }
    }

    /// Returns each draft's new state, unless it or the rules have changed since they were read, or it is being changed.
    /// Approvals fall unless the action hash is the same.
    #[rustfmt::skip]
    pub async fn record_verdicts(connection: &mut PgConnection, batch: Vec<NewVerdict>) -> Result<Vec<Option<State>>> {
        let mut transaction = connection.begin().await?;
        // A decision checks the hash under the row's lock. The next statement must see each one that came first.
        let lock = sqlx::query_scalar("SELECT id FROM drafts WHERE id = ANY($1) FOR NO KEY UPDATE SKIP LOCKED");
        let locked: Vec<DraftId> = lock.bind(column(&batch, |new| new.draft.id)).fetch_all(&mut *transaction).await?;
        let ours = Vec::from_iter(batch.iter().filter(|new| locked.contains(&new.draft.id)));
        let recorded: Vec<DraftId> = sqlx::query_scalar(
            "WITH judged AS (
                UPDATE drafts d SET state = v.state, generation = v.generation, verdict = v.verdict, tier = v.tier,
                    reasons = string_to_array(v.reasons, ',')::reason[], implied = string_to_array(v.implied, ',')::operation[],
                    action_hash = v.action_hash, approvals_needed = v.approvals_needed, shadow = v.shadow, post = v.post, check_at = NULL,
                    expires_at = CASE WHEN d.state = v.state THEN expires_at ELSE least(deadline, CASE v.state
                        WHEN 'held' THEN now() + $1 WHEN 'unknown' THEN CASE v.verdict WHEN 'review' THEN now() END END) END,
                    finished_at = CASE v.state WHEN 'blocked' THEN now() END
                FROM unnest($2::uuid[], $3::int[], $4::state[], $5::int[], $6::state[], $7::int[], $8::verdict[], $9::tier[], $10::text[],
                    $11::text[], $12::bytea[], $13::smallint[], $14::bool[], $15::bytea[], $16::bytea[], $17::jsonb[], $18::bytea[], $19::bytea[])
                AS v (id, revision, old_state, old_generation, state, generation, verdict, tier, reasons,
                    implied, action_hash, approvals_needed, shadow, post, findings, categories, index, body)
                WHERE d.id = v.id AND d.revision = v.revision AND d.state = old_state AND d.generation = old_generation
                    AND v.generation = (SELECT generation FROM installation)
                RETURNING d.id, d.revision, tenant, chain, old_state, d.state, d.generation, d.tier, d.reasons, d.action_hash, findings, categories, index, body),
             revised AS (
                UPDATE revisions r SET sealed_findings = findings, categories = j.categories, sealed_index = index,
                    sealed_action = coalesce(body, sealed_action), sealed_files = CASE WHEN state <> 'blocked' THEN sealed_files END
                FROM judged j WHERE draft_id = id AND r.revision = j.revision
                    -- Most have no findings, and an update would write the whole body anew.
                    AND (state = 'blocked' OR num_nonnulls(body, findings, index, sealed_findings, sealed_index) > 0)),
             voided AS (
                UPDATE decisions c SET stands = false FROM judged j WHERE draft_id = id AND c.action_hash <> j.action_hash)
             INSERT INTO events (tenant, kind, chain, draft_id, action_hash, detail)
             SELECT tenant, CASE WHEN old_state = state THEN 'draft.judged_again' ELSE 'draft.' || state END, chain, id, action_hash,
                jsonb_build_object('tier', tier, 'reasons', reasons, 'generation', generation, 'categories', categories)
             FROM judged RETURNING draft_id",
        )
        .bind(HOLD)
        .bind(column(&ours, |new| new.draft.id))
        .bind(column(&ours, |new| new.draft.revision))
        .bind(column(&ours, |new| new.draft.state))
        .bind(column(&ours, |new| new.draft.generation))
        .bind(column(&ours, |new| new.sealed.state))
        .bind(column(&ours, |new| new.sealed.generation))
        .bind(column(&ours, |new| new.sealed.tier.verdict()))
        .bind(column(&ours, |new| new.sealed.tier))
        .bind(column(&ours, |new| joined(&new.sealed.reasons)))
        .bind(column(&ours, |new| new.implied.as_str()))
        .bind(column(&ours, |new| new.sealed.action_hash))
        .bind(column(&ours, |new| new.sealed.approvals_needed))
        .bind(column(&ours, |new| new.shadow))
        .bind(column(&ours, |new| new.post))
        .bind(column(&ours, |new| new.sealed.findings.as_deref()))
        .bind(column(&ours, |new| new.sealed.categories.as_ref()))
        .bind(column(&ours, |new| new.sealed.index.as_deref()))
        .bind(column(&ours, |new| new.body.as_deref()))
        .fetch_all(&mut *transaction)
        .await?;
        transaction.commit().await?;
        Ok(column(&batch, |new| recorded.contains(&new.draft.id).then_some(new.sealed.state)))
    }
}

/// Arrays of arrays cannot be ragged, so a list travels as one string a draft.
pub(super) fn joined(list: &[impl ToString]) -> String {
    column(list, ToString::to_string).join(",")
}
