//! Lists of drafts, for people.

use uuid::Uuid;

use super::drafts::select_drafts;
use super::{Draft, Person, Result, Store};
use crate::draft::DraftId;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// Held, oldest first.
    Waiting,
    /// Unknown, mismatched, failed or expired, newest first.
    InTrouble,
    /// Newest first.
    All,
}

impl Store {
    /// One page, without findings, decisions or reports. `after` is the last draft of the page before.
    pub async fn list(
        &self,
        person: &Person,
        listing: Listing,
        after: Option<DraftId>,
        limit: u16,
    ) -> Result<Vec<Draft>> {
        let (sql, start) = match listing {
            Listing::Waiting => (
                select_drafts!("", "WHERE d.tenant = ANY($1) AND destination <> ALL($2) AND state = 'held' AND d.id > $3 ORDER BY d.id LIMIT $4"),
                Uuid::nil(),
            ),
            Listing::InTrouble => (
                select_drafts!(
                    "",
                    "WHERE d.tenant = ANY($1) AND destination <> ALL($2) AND state IN ('unknown', 'mismatch', 'failed', 'expired') AND d.id < $3
                     ORDER BY d.id DESC LIMIT $4"
                ),
                Uuid::max(),
            ),
            Listing::All => (select_drafts!("", "WHERE d.tenant = ANY($1) AND destination <> ALL($2) AND d.id < $3 ORDER BY d.id DESC LIMIT $4"), Uuid::max()),
        };
        let drafts = sqlx::query_as(sql)
            .bind(&person.reviews_for)
            .bind(&person.hidden)
            .bind(after.unwrap_or(DraftId(start)))
            .bind(i32::from(limit));
        Ok(drafts.fetch_all(&self.pool).await?)
    }

    /// How many drafts are held, and how many have an unknown outcome.
    pub async fn count_waiting(&self, person: &Person) -> Result<(i64, i64)> {
        let counts = sqlx::query_as(
            "SELECT (SELECT count(*) FROM drafts WHERE state = 'held' AND tenant = ANY($1) AND destination <> ALL($2)),
                    (SELECT count(*) FROM drafts WHERE state = 'unknown' AND tenant = ANY($1) AND destination <> ALL($2))",
        );
        Ok(counts
            .bind(&person.reviews_for)
            .bind(&person.hidden)
            .fetch_one(&self.pool)
            .await?)
    }
}
