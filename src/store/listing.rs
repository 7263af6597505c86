//! Lists of drafts.

use chrono::{DateTime, Utc};
use uuid::Uuid;

use super::drafts::select_drafts;
use super::{Draft, Person, Result, Store, Viewer, storable};
use crate::draft::{DraftId, State};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// Held, oldest first.
    Waiting,
    /// Unknown, mismatched, failed or expired, newest first.
    InTrouble,
    /// Newest first.
    All,
}

#[derive(Default)]
pub struct Filter {
    /// Empty means all.
    pub states: Vec<State>,
    pub destination: Option<String>,
    pub agent: Option<String>,
    pub since: Option<DateTime<Utc>>,
    pub until: Option<DateTime<Utc>>,
    /// The last draft of the page before.
    pub after: Option<DraftId>,
}

impl Store {
    /// One page, newest first, without findings, decisions or reports.
    pub async fn search(
        &self,
        viewer: Viewer<'_>,
        filter: &Filter,
        limit: u16,
    ) -> Result<Vec<Draft>> {
        macro_rules! matching {
            ($whose:literal) => {
                concat!(
                    select_drafts!("", $whose),
                    " AND d.id > $3 AND d.id < least($4, $5) AND (cardinality($6::state[]) = 0 OR state = ANY($6))
                      AND destination = coalesce($7, destination) AND a.name = coalesce($8, a.name) ORDER BY d.id DESC LIMIT $9"
                )
            };
        }
        let query = match viewer {
            // A token with narrower scopes lists only what it and its descendants wrote.
            Viewer::Agent(agent) => sqlx::query_as(matching!(
                "WHERE agent_id = $1 AND ($2::uuid IS NULL OR $2 = ANY(chain))"
            ))
            .bind(agent.id)
            .bind(Some(agent.token).filter(|_| !agent.delegation.scopes.is_empty())),
            Viewer::Person(person) => sqlx::query_as(matching!(
                "WHERE d.tenant = ANY($1) AND destination <> ALL($2)"
            ))
            .bind(&person.reviews_for)
            .bind(&person.hidden),
        };
        let name = |name: &Option<String>| {
            name.as_deref()
                .map(|name| storable(name).unwrap_or_default().to_owned())
        };
        let query = query
            .bind(
                filter
                    .since
                    .map_or(DraftId(Uuid::nil()), DraftId::earliest_at),
            )
            .bind(
                filter
                    .until
                    .map_or(DraftId(Uuid::max()), DraftId::earliest_at),
            )
            .bind(filter.after)
            .bind(&filter.states)
            .bind(name(&filter.destination))
            .bind(name(&filter.agent));
        Ok(query.bind(i32::from(limit)).fetch_all(&self.pool).await?)
    }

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
