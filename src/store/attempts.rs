//! An attempt at a draft, as workers get it from the queue, and those that are looked into later.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::drafts::Report;
use super::switches::is_stopped;
use super::{Result, Sealed, Store};
use crate::draft::{Action, DraftId, Receipt};
use crate::policy::Origin;

pub struct Attempt {
    pub draft: DraftId,
    pub number: i32,
    pub destination: String,
    pub channel: Option<String>,
    /// How long ago it began.
    pub age: Duration,
    /// For one that leaves as it is stored. Its lease is no older than this.
    pub seated_at: Option<Instant>,
    pub opened: Result<Opened>,
}

impl Attempt {
    /// That of a draft which leaves as it is stored.
    pub fn first(draft: DraftId, origin: &Origin, action: Action) -> Self {
        Self {
            draft,
            number: 1,
            destination: origin.destination.clone(),
            channel: origin.channel.clone(),
            age: Duration::ZERO,
            seated_at: Some(Instant::now()),
            opened: Ok(Opened {
                action,
                checkpoint: None,
                parent: None,
            }),
        }
    }
}

pub struct Opened {
    /// Without its files' bytes.
    pub action: Action,
    pub checkpoint: Option<Value>,
    /// The remote id of the draft that it replies to.
    pub parent: Option<String>,
}

#[derive(sqlx::FromRow)]
pub(super) struct AttemptRow {
    pub id: DraftId,
    attempts: i32,
    destination: String,
    channel: Option<String>,
    age_seconds: f64,
    sealed_action: Vec<u8>,
    sealed_checkpoint: Option<Vec<u8>>,
    parent: Option<DraftId>,
    parents_report: Option<Vec<u8>>,
}

/// The columns of an [`AttemptRow`] but for its age, from draft `d`.
macro_rules! attempt_columns {
    () => {
        "d.id, d.attempts, d.destination, d.channel, d.sealed_checkpoint, d.parent,
         (SELECT sealed_action FROM revisions WHERE draft_id = d.id AND revision = d.revision),
         CASE WHEN d.parent IS NOT NULL THEN
            (SELECT sealed_report FROM attempts WHERE draft_id = d.parent ORDER BY number DESC LIMIT 1) END AS parents_report"
    };
}
pub(super) use attempt_columns;

impl Store {
    /// Attempts with an unknown outcome that are due for a look, outside the `busy` destinations. Each
    /// look doubles the wait for the next, up to ten minutes; after a day only a person settles it.
    pub async fn attempts_to_reconcile(&self, busy: &[&str]) -> Result<Vec<Attempt>> {
        let rows = sqlx::query_as(concat!(
            "UPDATE drafts d SET check_at = CASE WHEN started_at > now() - interval '1 day'
                THEN now() + least(greatest(now() - started_at, interval '1 second'), interval '10 minutes') END
             FROM attempts a
             WHERE id = ANY (ARRAY(
                    SELECT id FROM drafts WHERE check_at <= now() AND state = 'unknown' AND destination <> ALL($1)
                    ORDER BY check_at LIMIT 64 FOR UPDATE SKIP LOCKED))
               AND a.draft_id = id AND a.number = d.attempts
             RETURNING extract(epoch FROM now() - started_at)::float8 AS age_seconds, ",
            attempt_columns!()
        ));
        Ok(rows
            .bind(busy)
            .fetch_all(&self.pool)
            .await?
            .into_iter()
            .map(|row| self.open_attempt(row))
            .collect())
    }

    /// Has the destination swept once the draft is final.
    pub async fn note_strays(&self, draft: DraftId) -> Result<()> {
        sqlx::query("INSERT INTO strays VALUES ($1) ON CONFLICT DO NOTHING")
            .bind(draft)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// The last attempts of final drafts that are due for a sweep, with what they delivered. A request can
    /// finish late, so each comes up again after ever longer pauses, for a day. What only a person says has
    /// arrived has no receipt.
    pub async fn attempts_to_sweep(
        &self,
        busy: &[&str],
    ) -> Result<Vec<(Attempt, Option<Receipt>)>> {
        #[derive(sqlx::FromRow)]
        struct Row {
            #[sqlx(flatten)]
            attempt: AttemptRow,
            sealed_report: Option<Vec<u8>>,
            is_vouched_for: bool,
        }
        let rows: Vec<Row> = sqlx::query_as(concat!(
            "WITH due AS (
                SELECT id, now() - finished_at AS age
                -- The offset keeps the planner from going through all drafts to find a few strays.
                FROM strays s, LATERAL (SELECT * FROM drafts WHERE id = draft_id OFFSET 0) d
                WHERE s.due_at <= now() AND finished_at IS NOT NULL AND destination <> ALL($1) AND NOT ",
            is_stopped!(),
            "   LIMIT 16 FOR UPDATE OF s SKIP LOCKED),
             later AS (UPDATE strays SET due_at = now() + greatest(age, interval '2 seconds') FROM due WHERE draft_id = id AND age < interval '1 day'),
             done AS (DELETE FROM strays USING due WHERE draft_id = id AND age >= interval '1 day')
             SELECT 0::float8 AS age_seconds, d.state = 'accepted' AS is_vouched_for,
                    (SELECT sealed_report FROM attempts WHERE draft_id = d.id AND number = d.attempts), ",
            attempt_columns!(),
            " FROM due JOIN drafts d USING (id)"
        ))
        .bind(busy)
        .fetch_all(&self.pool)
        .await?;
        let open = |row: Row| {
            let kept = self
                .receipt_in(row.attempt.id, row.sealed_report)
                .ok()?
                .or_else(|| (!row.is_vouched_for).then(Receipt::default));
            Some((self.open_attempt(row.attempt), kept))
        };
        Ok(rows.into_iter().filter_map(open).collect())
    }

    pub(super) fn open_attempt(&self, row: AttemptRow) -> Attempt {
        let open = || {
            let parent = row
                .parent
                .map(|parent| self.receipt_in(parent, row.parents_report))
                .transpose()?;
            Ok(Opened {
                action: self.open(Sealed::Action, row.id.0, &row.sealed_action)?,
                checkpoint: self.open_optional(
                    Sealed::Checkpoint,
                    row.id.0,
                    row.sealed_checkpoint,
                )?,
                parent: parent.flatten().and_then(|receipt| receipt.remote_id),
            })
        };
        Attempt {
            opened: open(),
            seated_at: None,
            draft: row.id,
            number: row.attempts,
            destination: row.destination,
            channel: row.channel,
            age: Duration::try_from_secs_f64(row.age_seconds).unwrap_or_default(),
        }
    }

    fn receipt_in(
        &self,
        draft: DraftId,
        sealed_report: Option<Vec<u8>>,
    ) -> Result<Option<Receipt>> {
        Ok(self
            .open_optional::<Report>(Sealed::Report, draft.0, sealed_report)?
            .and_then(|report| report.receipt))
    }
}
