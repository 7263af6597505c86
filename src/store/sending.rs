//! The delivery worker's side of the queue.
//!
//! An attempt is committed, under a lease, before its request leaves. A lease that runs out makes
//! the draft `unknown`, never `cleared`, because its holder may still wake and send.

use std::time::Duration;

use serde_json::Value;

use super::drafts::{Problem, Report};
use super::switches::is_stopped;
use super::{PolicyId, PostKey, Result, Sealed, Store, column};
use crate::draft::{Action, DraftId, Lane, Outcome, State};

pub const LEASE: Duration = Duration::from_secs(8);

/// The last check: whether draft `d` may leave right now, through a node with the policy `$1`.
/// The generation stands for scopes and rules, and `expires_at` for the approval and its approvers.
macro_rules! may_leave {
    () => {
        concat!(
            "d.generation = (SELECT generation FROM installation WHERE policy_fingerprint = $1)
         AND (d.expires_at IS NULL OR d.expires_at > now())
         AND (d.token_id IS NULL OR (SELECT revoked_at IS NULL FROM tokens WHERE id = d.token_id))
         AND NOT ",
            is_stopped!()
        )
    };
}

pub struct Attempt {
    pub draft: DraftId,
    pub number: i32,
    pub destination: String,
    pub channel: Option<String>,
    /// How long ago it began.
    pub age: Duration,
    /// The body and the adapter's last checkpoint.
    pub opened: Result<(Action, Option<Value>)>,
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

#[derive(sqlx::FromRow)]
struct Row {
    id: DraftId,
    attempts: i32,
    destination: String,
    channel: Option<String>,
    age_seconds: f64,
    sealed_action: Vec<u8>,
    sealed_checkpoint: Option<Vec<u8>>,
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
    /// Those in shadow mode end here. Of the drafts for one post, one leaves at a time.
    pub async fn begin_attempts(
        &self,
        policy: PolicyId,
        lane: &Lane,
        limit: usize,
    ) -> Result<Vec<Attempt>> {
        let rows = sqlx::query_as(concat!(
            "WITH due AS (
                SELECT id, post, shadow FROM drafts d
                WHERE state = 'cleared' AND lane = $2 AND due_at <= now()
                  AND NOT EXISTS (SELECT FROM paused_lanes WHERE lane = $2 AND until > now())
                  AND (post IS NULL OR NOT EXISTS (SELECT FROM drafts WHERE post = d.post AND state IN ('sending', 'unknown'))) AND ",
            may_leave!(),
            "   ORDER BY due_at, id LIMIT $3 FOR UPDATE OF d SKIP LOCKED),
             shadowed AS (
                UPDATE drafts SET state = 'shadowed', finished_at = now() WHERE id = ANY (ARRAY(SELECT id FROM due WHERE shadow))
                RETURNING id, tenant, chain, action_hash),
             begun AS (
                UPDATE drafts SET state = 'sending', attempts = attempts + 1, check_at = now() + $4
                WHERE id = ANY (ARRAY(
                    SELECT id FROM due d WHERE NOT shadow
                       AND (post IS NULL OR NOT EXISTS (SELECT FROM due WHERE post = d.post AND id < d.id))))
                RETURNING id, tenant, chain, destination, channel, revision, attempts, action_hash, sealed_checkpoint),
             recorded AS (INSERT INTO attempts (draft_id, number) SELECT id, attempts FROM begun),
             logged AS (
                INSERT INTO events (tenant, kind, chain, draft_id, action_hash)
                SELECT tenant, 'draft.sending', chain, id, action_hash FROM begun
                UNION ALL SELECT tenant, 'draft.shadowed', chain, id, action_hash FROM shadowed)
             SELECT id, attempts, destination, channel, 0::float8 AS age_seconds, sealed_action, sealed_checkpoint
             FROM begun JOIN revisions r ON draft_id = id AND r.revision = begun.revision"
        ))
        .bind(policy)
        .bind(lane)
        .bind(row_limit(limit))
        .bind(LEASE);
        Ok(self.open_attempts(rows.fetch_all(&self.pool).await?))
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
        // An interval cannot hold nanoseconds.
        let delay = Duration::new(delay.as_secs(), delay.subsec_micros() * 1000);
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
    /// Proof of delivery counts even if the draft was queued again meanwhile.
    pub async fn end_attempts(&self, batch: Vec<Ending>) -> Result<Vec<()>> {
        sqlx::query(
            "WITH ending AS (
                SELECT * FROM unnest($1::uuid[], $2::int[], $3::state[], $4::text[], $5::bytea[], $6::interval[], $7::interval[], $8::bytea[])
                AS ending (id, number, state, trouble_code, report, draft_delay, lane_delay, made_post)),
             moved AS (
                UPDATE drafts d SET state = e.state, due_at = coalesce(now() + draft_delay, due_at), post = coalesce(post, made_post),
                    check_at = CASE e.state WHEN 'unknown' THEN now() END,
                    finished_at = CASE WHEN e.state >= 'verified' THEN now() END
                FROM ending e
                WHERE d.id = e.id AND d.attempts = e.number AND (
                    d.state IN ('sending', 'unknown')
                    OR e.state BETWEEN 'verified' AND 'mismatch' AND d.state NOT BETWEEN 'verified' AND 'retracted' AND verdict <> 'block')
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
        .execute(&self.pool)
        .await?;
        Ok(vec![(); batch.len()])
    }

    /// Attempts with an unknown outcome that are due for a look at their destination. Each look
    /// doubles the wait for the next, up to ten minutes; after a day only a person settles it.
    pub async fn attempts_to_reconcile(&self, limit: usize) -> Result<Vec<Attempt>> {
        let rows = sqlx::query_as(
            "UPDATE drafts d SET check_at = CASE WHEN started_at > now() - interval '1 day'
                THEN now() + least(greatest(now() - started_at, interval '1 second'), interval '10 minutes') END
             FROM attempts a, revisions r
             WHERE id = ANY (ARRAY(
                    SELECT id FROM drafts WHERE check_at <= now() AND state = 'unknown'
                    ORDER BY check_at LIMIT $1 FOR UPDATE SKIP LOCKED))
               AND a.draft_id = id AND a.number = attempts AND r.draft_id = id AND r.revision = d.revision
             RETURNING id, attempts, destination, channel, extract(epoch FROM now() - started_at)::float8 AS age_seconds,
                       sealed_action, sealed_checkpoint",
        );
        Ok(self.open_attempts(rows.bind(row_limit(limit)).fetch_all(&self.pool).await?))
    }

    fn open_attempts(&self, rows: Vec<Row>) -> Vec<Attempt> {
        let open = |row: Row| Attempt {
            draft: row.id,
            number: row.attempts,
            destination: row.destination,
            channel: row.channel,
            age: Duration::try_from_secs_f64(row.age_seconds).unwrap_or_default(),
            opened: self
                .open(Sealed::Action, row.id.0, &row.sealed_action)
                .and_then(|action| {
                    Ok((
                        action,
                        self.open_optional(Sealed::Checkpoint, row.id.0, row.sealed_checkpoint)?,
                    ))
                }),
        };
        rows.into_iter().map(open).collect()
    }
}

fn row_limit(limit: usize) -> i64 {
    i64::try_from(limit).unwrap_or(i64::MAX)
}
