//! The policy worker's side of the queue.
//!
//! Judging changes nothing outside the database, so it takes no lease: after a crash the draft is
//! judged again, and of two nodes that judge it at once, one finds that it has lost.

use std::time::Duration;

use serde_json::{Value, json};
use sqlx::types::Json;
use sqlx::{Connection, PgConnection};

use super::{Delegation, PostKey, Result, Sealed, Store, column};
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
    is_large: bool,
    generation: i32,
    revision: i32,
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

    /// Returns each draft's new state, unless it has changed since it was read or is being changed.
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
