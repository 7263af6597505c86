//! The delivery worker's side of the queue.
//!
//! An attempt is committed, under a lease, before its request leaves. A lease that runs out makes
//! the draft `unknown`, never `cleared`, because its holder may still wake and send.

use std::time::Duration;

use serde_json::Value;
use sqlx::{PgConnection, PgExecutor};

use super::attempts::{AttemptRow, attempt_columns};
use super::drafts::{Problem, Report};
use super::{Attempt, PolicyId, PostKey, Result, Sealed, Store, column};
use crate::draft::{DraftId, Lane, Outcome, State};

pub const LEASE: Duration = Duration::from_secs(8);
/// How many messages a paced lane may send at once after a quiet spell.
const BURST: u32 = 3;

/// The last check: whether draft `d` may leave right now, through a node with the policy `$1`.
/// The generation stands for scopes and rules, and `expires_at` for the approval and its approvers.
macro_rules! may_leave {
    () => {
        concat!(
            "d.generation = (SELECT generation FROM installation WHERE policy_fingerprint = $1)
         AND (d.expires_at IS NULL OR d.expires_at > now())
         AND (d.token_id IS NULL OR (SELECT revoked_at IS NULL FROM tokens WHERE id = d.token_id))
         AND NOT ",
            super::switches::is_stopped!()
        )
    };
}

pub(super) use may_leave;

#[derive(Default)]
pub struct Claim {
    pub attempts: Vec<Attempt>,
    /// The drafts that have ended here, because they are in shadow mode.
    pub shadowed: Vec<DraftId>,
    /// Set if the lane's pace allows nothing before then.
    pub wait: Option<Duration>,
}

/// The outcome of an attempt, ready to be written.
#[derive(Clone)]
pub struct Ending {
    draft: DraftId,
    number: i32,
    state: State,
    trouble_code: Option<&'static str>,
    report: Vec<u8>,
    post: Option<PostKey>,
    draft_delay: Option<Duration>,
    lane_delay: Option<Duration>,
}

impl Store {
    /// Those of `lanes` in which a draft is due.
    pub async fn busy_lanes(&self, lanes: &[Lane]) -> Result<Vec<Lane>> {
        let busy = sqlx::query_scalar(
            "SELECT l.lane FROM unnest($1::text[]) l (lane)
             WHERE (SELECT min(due_at) FROM drafts WHERE state = 'cleared' AND lane = l.lane) <= now()",
        );
        Ok(busy.bind(lanes).fetch_all(&self.pool).await?)
    }

    /// The lanes that wait for their destination, each with the code of its trouble.
    pub async fn paused_lanes(&self) -> Result<Vec<(String, String)>> {
        Ok(sqlx::query_as(
            "SELECT lane, trouble_code FROM paused_lanes WHERE until > now() ORDER BY lane",
        )
        .fetch_all(&self.pool)
        .await?)
    }

    /// Runs the last check on the lane's next drafts, and begins an attempt at each that passes.
    pub async fn begin_attempts(
        &self,
        policy: PolicyId,
        lane: &Lane,
        limit: usize,
    ) -> Result<Claim> {
        self.claim(&self.pool, policy, lane, Some(limit)).await
    }

    /// The same for a lane that keeps its order and a steady rate, with short bursts. Its row makes nodes take turns.
    pub async fn begin_next_attempt(
        &self,
        policy: PolicyId,
        lane: &Lane,
        interval: Duration,
    ) -> Result<Claim> {
        let (mut transaction, interval) = (self.pool.begin().await?, in_microseconds(interval));
        let early: f64 = sqlx::query_scalar(
            "INSERT INTO paced_lanes VALUES ($1, now()) ON CONFLICT (lane) DO UPDATE SET booked_until = greatest(paced_lanes.booked_until, now())
             RETURNING extract(epoch FROM booked_until - $2::interval - clock_timestamp())::float8",
        )
        .bind(lane)
        .bind(interval * (BURST - 1))
        .fetch_one(&mut *transaction)
        .await?;
        if early > 0.0 {
            return Ok(Claim {
                wait: Some(Duration::from_secs_f64(early.min(1.0))),
                ..Claim::default()
            });
        }
        let claim = self.claim(&mut *transaction, policy, lane, None).await?;
        if !claim.attempts.is_empty() {
            let book = sqlx::query(
                "UPDATE paced_lanes SET booked_until = booked_until + $2 WHERE lane = $1",
            );
            book.bind(lane)
                .bind(interval)
                .execute(&mut *transaction)
                .await?;
        }
        transaction.commit().await?;
        Ok(claim)
    }

    /// Without a `limit`, takes one draft, and only if none is being sent and none before it waits to be
    /// judged again. Of the drafts for one post, one leaves at a time. A reply waits for its thread.
    async fn claim(
        &self,
        executor: impl PgExecutor<'_>,
        policy: PolicyId,
        lane: &Lane,
        limit: Option<usize>,
    ) -> Result<Claim> {
        #[derive(sqlx::FromRow)]
        struct Row {
            #[sqlx(flatten)]
            attempt: AttemptRow,
            shadow: bool,
        }
        let rows: Vec<Row> = sqlx::query_as(concat!(
            "WITH due AS (
                SELECT id, post FROM drafts d
                WHERE state = 'cleared' AND lane = $2 AND due_at <= now()
                  AND NOT EXISTS (SELECT FROM paused_lanes WHERE lane = $2 AND until > now())
                  AND ($3::bigint IS NOT NULL OR NOT EXISTS (SELECT FROM drafts WHERE check_at IS NOT NULL AND state = 'sending' AND lane = $2))
                  AND ($3 IS NOT NULL OR NOT EXISTS (
                    SELECT FROM drafts WHERE finished_at IS NULL AND state = 'cleared' AND is_large IN (false, true) AND generation < d.generation AND lane = $2 AND due_at <= d.due_at))
                  AND (post IS NULL OR NOT EXISTS (SELECT FROM drafts WHERE post = d.post AND state IN ('sending', 'unknown')))
                  AND (parent IS NULL OR (
                    SELECT state BETWEEN 'verified' AND 'mismatch' OR state = 'shadowed' AND d.shadow FROM drafts WHERE id = d.parent)) AND ",
            may_leave!(),
            "   ORDER BY due_at, id LIMIT coalesce($3, 1) FOR UPDATE OF d SKIP LOCKED),
             begun AS (
                UPDATE drafts SET state = CASE WHEN shadow THEN 'shadowed' ELSE 'sending' END::state, attempts = attempts + (NOT shadow)::int,
                    check_at = CASE WHEN NOT shadow THEN now() + $4 END, finished_at = CASE WHEN shadow THEN now() END
                WHERE id = ANY (ARRAY(SELECT id FROM due d WHERE post IS NULL OR NOT EXISTS (SELECT FROM due WHERE post = d.post AND id < d.id)))
                RETURNING id, tenant, chain, state, shadow, destination, channel, revision, attempts, action_hash, sealed_checkpoint, parent),
             recorded AS (INSERT INTO attempts (draft_id, number) SELECT id, attempts FROM begun WHERE NOT shadow),
             logged AS (
                INSERT INTO events (tenant, kind, chain, draft_id, action_hash) SELECT tenant, 'draft.' || state, chain, id, action_hash FROM begun)
             SELECT shadow, 0::float8 AS age_seconds, ",
            attempt_columns!(),
            " FROM begun d"
        ))
        .bind(policy)
        .bind(lane)
        .bind(limit.map(|limit| i64::try_from(limit).unwrap_or(i64::MAX)))
        .bind(LEASE)
        .fetch_all(executor)
        .await?;
        let mut claim = Claim::default();
        for Row { attempt, shadow } in rows {
            if shadow {
                claim.shadowed.push(attempt.id)
            } else {
                claim.attempts.push(self.open_attempt(attempt))
            }
        }
        Ok(claim)
    }

    pub async fn renew_lease(&self, draft: DraftId, attempt: i32) -> Result<()> {
        let renew = sqlx::query(
            "UPDATE drafts SET check_at = now() + $3 WHERE id = $1 AND attempts = $2 AND state = 'sending'",
        );
        renew
            .bind(draft)
            .bind(attempt)
            .bind(LEASE)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Stores an adapter's progress and repeats the last check. False means: write nothing more.
    pub async fn save_checkpoint(
        &self,
        policy: PolicyId,
        draft: DraftId,
        attempt: i32,
        checkpoint: &Value,
    ) -> Result<bool> {
        let may_go_on = sqlx::query_scalar(concat!(
            "UPDATE drafts d SET sealed_checkpoint = $4 WHERE id = $2 AND attempts = $3 AND state = 'sending' RETURNING ",
            may_leave!()
        ))
        .bind(policy)
        .bind(draft)
        .bind(attempt)
        .bind(self.seal(Sealed::Checkpoint, draft.0, checkpoint));
        Ok(may_go_on.fetch_optional(&self.pool).await?.unwrap_or(false))
    }

    /// `delay` is how long a retry waits: only this draft's, or its whole lane's if that is unavailable.
    pub fn seal_ending(
        &self,
        attempt: &Attempt,
        outcome: &Outcome,
        post: Option<PostKey>,
        delay: Duration,
    ) -> Ending {
        let delay = in_microseconds(delay);
        let report = Report {
            receipt: outcome.receipt().cloned(),
            problem: outcome.trouble().map(|trouble| Problem {
                code: trouble.code.to_owned(),
                detail: trouble.detail.clone(),
            }),
        };
        Ending {
            draft: attempt.draft,
            number: attempt.number,
            post,
            state: outcome.state(),
            trouble_code: outcome.trouble().map(|trouble| trouble.code),
            report: self.seal(Sealed::Report, attempt.draft.0, &report),
            draft_delay: matches!(outcome, Outcome::Retry(_)).then_some(delay),
            lane_delay: matches!(outcome, Outcome::Unavailable(..)).then_some(delay),
        }
    }

    /// An outcome counts while its attempt is the latest and open, also after the lease ran out.
    /// Proof of delivery counts even if the draft was queued again, cancelled or vouched for meanwhile.
    pub async fn end_attempts(
        connection: &mut PgConnection,
        batch: Vec<Ending>,
    ) -> Result<Vec<()>> {
        sqlx::query(
            "WITH ending AS (
                SELECT * FROM unnest($1::uuid[], $2::int[], $3::state[], $4::text[], $5::bytea[], $6::interval[], $7::interval[], $8::bytea[])
                AS ending (id, number, state, trouble_code, report, draft_delay, lane_delay, made_post)),
             moved AS (
                UPDATE drafts d SET state = e.state, dismissed = false, erasure = CASE WHEN erasure IS NOT NULL THEN 'due'::erasure END,
                    due_at = coalesce(now() + draft_delay, due_at), post = coalesce(post, made_post),
                    check_at = CASE e.state WHEN 'unknown' THEN now() END,
                    finished_at = CASE WHEN e.state >= 'verified' THEN now() END
                FROM ending e
                WHERE d.id = e.id AND d.attempts = e.number AND (
                    d.state IN ('sending', 'unknown')
                    OR e.state BETWEEN 'verified' AND 'mismatch' AND verdict <> 'block'
                       AND (d.state NOT BETWEEN 'verified' AND 'retracted' OR (d.state, e.state) = ('accepted', 'verified')))
                RETURNING e.*, tenant, chain, lane, action_hash, operation, post, undoes),
             undone AS (
                UPDATE drafts d SET state = 'retracted' FROM moved m
                WHERE m.operation = 'retract' AND m.state IN ('verified', 'accepted') AND d.post = m.post
                  AND d.state BETWEEN 'verified' AND 'mismatch' AND coalesce(d.id = m.undoes, d.operation IN ('draft', 'publish'))
                RETURNING d.tenant, d.chain, d.id, d.action_hash, m.id AS cause),
             recorded AS (
                UPDATE attempts a SET finished_at = now(), trouble_code = m.trouble_code, sealed_report = report
                FROM moved m WHERE draft_id = id AND a.number = m.number),
             paused AS (
                INSERT INTO paused_lanes
                SELECT lane, now() + max(lane_delay), max(trouble_code) FROM moved WHERE lane_delay IS NOT NULL GROUP BY lane
                ON CONFLICT (lane) DO UPDATE SET until = greatest(paused_lanes.until, excluded.until), trouble_code = excluded.trouble_code)
             INSERT INTO events (tenant, kind, chain, draft_id, action_hash, detail)
             SELECT tenant, 'draft.' || state, chain, id, action_hash,
                    CASE WHEN trouble_code IS NOT NULL THEN jsonb_build_object('attempt', number, 'code', trouble_code) END
             FROM moved
             UNION ALL SELECT tenant, 'draft.retracted', chain, id, action_hash, jsonb_build_object('by_draft', cause) FROM undone",
        )
        .bind(column(&batch, |ending| ending.draft))
        .bind(column(&batch, |ending| ending.number))
        .bind(column(&batch, |ending| ending.state))
        .bind(column(&batch, |ending| ending.trouble_code))
        .bind(column(&batch, |ending| ending.report.as_slice()))
        .bind(column(&batch, |ending| ending.draft_delay))
        .bind(column(&batch, |ending| ending.lane_delay))
        .bind(column(&batch, |ending| ending.post))
        .execute(connection)
        .await?;
        Ok(vec![(); batch.len()])
    }
}

/// An interval cannot hold nanoseconds.
fn in_microseconds(span: Duration) -> Duration {
    Duration::new(span.as_secs(), span.subsec_micros() * 1000)
}
