//! Purging what has been kept long enough, a batch a commit. Only drafts that have ended go, and none under a legal hold.

use chrono::{DateTime, Utc};
use serde_json::json;
use sqlx::PgConnection;
use uuid::Uuid;

use super::events::NewEvent;
use super::legal_holds::{keep_holds_as_they_are, legal_hold};
use super::seals::take_turn;
use super::{Erasure, Result, Store};
use crate::draft::DraftId;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, strum::IntoStaticStr, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Stock {
    Content,
    Findings,
    /// The drafts' own rows, which the data-flow log is made of.
    Flows,
    Events,
}

/// What retention has done to one stock so far.
#[derive(sqlx::FromRow)]
pub struct Purged {
    pub stock: Stock,
    /// What had ended before this time is gone.
    pub cutoff: DateTime<Utc>,
    pub last_at: DateTime<Utc>,
    pub total: i64,
}

/// The next drafts `d` after `$1` that ended before `$3`. None is younger than `$2`.
macro_rules! due {
    ($from:literal, $condition:literal) => {
        concat!(
            "SELECT d.id FROM ",
            $from,
            " WHERE d.id > $1 AND d.id < $2 AND d.finished_at < $3 AND ",
            $condition,
            " AND ",
            legal_hold!(),
            " IS NULL ORDER BY d.id LIMIT 500 FOR NO KEY UPDATE OF d SKIP LOCKED"
        )
    };
}

impl Store {
    /// Returns how many drafts, or events, it has purged.
    pub async fn purge(&self, stock: Stock, cutoff: DateTime<Utc>) -> Result<usize> {
        let due = match stock {
            Stock::Content => due!("drafts d", "erasure IS NULL"),
            Stock::Findings => due!(
                "drafts d JOIN (SELECT draft_id FROM revisions WHERE draft_id > $1 AND draft_id < $2 AND (sealed_findings IS NOT NULL OR sealed_index IS NOT NULL)) r ON draft_id = d.id",
                "true"
            ),
            Stock::Flows => due!(
                "drafts d",
                "NOT EXISTS (SELECT FROM drafts WHERE parent = d.id AND finished_at IS NULL)"
            ),
            Stock::Events => return self.purge_events(cutoff).await,
        };
        let (mut last, mut total) = (DraftId(Uuid::nil()), 0);
        loop {
            let mut transaction = self.pool.begin().await?;
            keep_holds_as_they_are(&mut transaction).await?;
            let mut drafts: Vec<DraftId> = sqlx::query_scalar(due)
                .bind(last)
                .bind(DraftId::earliest_at(cutoff))
                .bind(cutoff)
                .fetch_all(&mut *transaction)
                .await?;
            drafts.dedup();
            let Some(&end) = drafts.last() else {
                return Ok(total);
            };
            match stock {
                Stock::Content => {
                    self.wipe(&mut transaction, &drafts, Erasure::Retention)
                        .await?
                }
                Stock::Findings => {
                    let purge = sqlx::query(
                        "UPDATE revisions SET sealed_findings = NULL, sealed_index = NULL WHERE draft_id = ANY($1)",
                    );
                    purge.bind(&drafts).execute(&mut *transaction).await?;
                }
                Stock::Flows | Stock::Events => delete_drafts(&mut transaction, &drafts).await?,
            }
            record(
                &mut transaction,
                stock,
                cutoff,
                drafts.len(),
                json!({"first": drafts[0], "last": end}),
            )
            .await?;
            transaction.commit().await?;
            (last, total) = (end, total + drafts.len());
        }
    }

    /// What refers to drafts that are gone, and has no index on them.
    pub async fn purge_leftovers(&self, cutoff: DateTime<Utc>) -> Result<()> {
        sqlx::query(
            "WITH keys AS (DELETE FROM requests WHERE draft_id < $1 AND NOT EXISTS (SELECT FROM drafts WHERE id = draft_id)),
                  letters AS (DELETE FROM inbox i WHERE id < $1 AND request IS NULL AND NOT EXISTS (SELECT FROM drafts WHERE id = i.draft_id))
             DELETE FROM receipts WHERE id < $1",
        )
        .bind(DraftId::earliest_at(cutoff))
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// The chain is cut only at its start, so it ends at the first event of a draft that is still there.
    async fn purge_events(&self, cutoff: DateTime<Utc>) -> Result<usize> {
        let mut total = 0;
        loop {
            let mut transaction = self.pool.begin().await?;
            let may_go_on =
                sqlx::query_scalar("SELECT pg_try_advisory_xact_lock(hashtext('pubgate trail'))")
                    .fetch_one(&mut *transaction)
                    .await?;
            // Bounded, so that one commit stays short.
            let kept: Option<i64> = sqlx::query_scalar(
                "SELECT coalesce(min(id) FILTER (WHERE is_kept), max(id) + 1) FROM (
                    SELECT id, EXISTS (SELECT FROM drafts WHERE drafts.id = draft_id) AS is_kept FROM events ORDER BY id LIMIT 50000) oldest",
            )
            .fetch_one(&mut *transaction)
            .await?;
            let Some(kept) = kept.filter(|_| may_go_on) else {
                return Ok(total);
            };
            take_turn(&mut transaction).await?;
            let Some(anchor) = self
                .last_seal_to_purge(&mut transaction, cutoff, kept)
                .await?
            else {
                return Ok(total);
            };
            sqlx::raw_sql("SET LOCAL pubgate.purging = on")
                .execute(&mut *transaction)
                .await?;
            let delete = sqlx::query(
                "WITH seals AS (DELETE FROM seals WHERE number < $1) DELETE FROM events WHERE id <= $2",
            );
            let count = delete
                .bind(anchor.number)
                .bind(anchor.last_event)
                .execute(&mut *transaction)
                .await?
                .rows_affected() as usize;
            record(
                &mut transaction,
                Stock::Events,
                cutoff,
                count,
                json!({"through_seal": anchor.number}),
            )
            .await?;
            self.extend_chain(&mut transaction, None, Some(anchor.number))
                .await?;
            transaction.commit().await?;
            total += count;
        }
    }

    pub async fn purged(&self) -> Result<Vec<Purged>> {
        Ok(sqlx::query_as("SELECT * FROM purges")
            .fetch_all(&self.pool)
            .await?)
    }
}

async fn delete_drafts(connection: &mut PgConnection, drafts: &[DraftId]) -> Result<()> {
    sqlx::query(
        "WITH revisions AS (DELETE FROM revisions WHERE draft_id = ANY($1)), attempts AS (DELETE FROM attempts WHERE draft_id = ANY($1)),
              decisions AS (DELETE FROM decisions WHERE draft_id = ANY($1)), callbacks AS (DELETE FROM callbacks WHERE draft_id = ANY($1)),
              strays AS (DELETE FROM strays WHERE draft_id = ANY($1)), rotations AS (DELETE FROM rotations WHERE draft_id = ANY($1)),
              provisional_ids AS (DELETE FROM provisional_ids WHERE draft_id = ANY($1))
         DELETE FROM drafts WHERE id = ANY($1)",
    )
    .bind(drafts)
    .execute(connection)
    .await?;
    Ok(())
}

async fn record(
    connection: &mut PgConnection,
    stock: Stock,
    cutoff: DateTime<Utc>,
    count: usize,
    range: serde_json::Value,
) -> Result<()> {
    sqlx::query(
        "INSERT INTO purges VALUES ($1, $2, now(), $3)
         ON CONFLICT (stock) DO UPDATE SET cutoff = greatest(purges.cutoff, $2), last_at = now(), total = purges.total + $3",
    )
    .bind(stock)
    .bind(cutoff)
    .bind(count as i64)
    .execute(&mut *connection)
    .await?;
    NewEvent::general(
        "retention.purged",
        json!({"what": stock, "ended_before": cutoff, "count": count, "range": range}),
    )
    .write(connection)
    .await
}
