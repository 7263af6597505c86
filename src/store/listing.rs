//! The API's list of drafts.

use chrono::{DateTime, Utc};
use uuid::Uuid;

use super::drafts::{in_rare_state, is_rare, select_drafts};
use super::{Draft, Result, Store, Viewer, storable};
use crate::draft::{DraftId, State};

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
            ($whose:literal, $states:expr, $order:literal) => {
                concat!(
                    select_drafts!("", $whose),
                    " AND d.id > $3 AND destination = coalesce($7, destination) AND a.name = coalesce($8, a.name) AND ",
                    $states, " ORDER BY ", $order, " LIMIT $9"
                )
            };
            ($whose:literal) => {
                if !filter.states.is_empty() && filter.states.iter().copied().all(is_rare) {
                    concat!(
                        "SELECT page.* FROM (SELECT DISTINCT unnest($6::state[])) states (wanted), LATERAL (",
                        matching!($whose, in_rare_state!("wanted", "least($4::uuid, $5::uuid)"), "state DESC, d.id DESC"),
                        ") page ORDER BY id DESC LIMIT $9"
                    )
                } else {
                    matching!($whose, "d.id < least($4, $5) AND (cardinality($6::state[]) = 0 OR state = ANY($6))", "d.id DESC")
                }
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
}
