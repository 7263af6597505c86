//! The data-flow log: which categories of data went where, and who allowed it.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use super::drafts::Report;
use super::{Erasure, Result, Sealed, Store, storable};
use crate::config::{Config, Operation, PERSONAL_CATEGORIES};
use crate::draft::{ActionHash, DraftId, State, Tier, TokenId, Verdict};
use crate::policy::Reason;
use crate::subject::Index;

#[derive(sqlx::FromRow, Serialize)]
pub struct Flow {
    pub draft_id: DraftId,
    pub received_at: DateTime<Utc>,
    pub tenant: String,
    pub agent: String,
    /// The agent's token, after those it was delegated from.
    pub delegation: Vec<TokenId>,
    pub operation: Operation,
    pub destination: String,
    pub channel: Option<String>,
    #[sqlx(skip)]
    #[serde(flatten)]
    pub place: Place,
    pub categories: Json<BTreeMap<String, u32>>,
    /// The categories that the model saw in the run that made it.
    #[sqlx(skip)]
    pub model_saw: BTreeMap<String, u64>,
    pub verdict: Option<Verdict>,
    pub tier: Option<Tier>,
    pub reasons: Vec<Reason>,
    pub approvers: Vec<String>,
    pub state: State,
    /// When the attempt began that delivered it, or may have.
    pub sent_at: Option<DateTime<Utc>>,
    pub finished_at: Option<DateTime<Utc>>,
    pub retracted_at: Option<DateTime<Utc>>,
    pub action_hash: Option<ActionHash>,
    pub erasure: Option<Erasure>,
    #[sqlx(skip)]
    pub remote_id: Option<String>,
    #[sqlx(skip)]
    pub url: Option<String>,
    #[serde(skip)]
    pub revision: i32,
    #[serde(skip)]
    pub attempts: i32,
    #[serde(skip)]
    #[sqlx(skip)]
    pub index: Index,
    #[serde(skip)]
    sealed_index: Option<Vec<u8>>,
    #[serde(skip)]
    sealed_report: Option<Vec<u8>>,
}

/// Who was behind a destination at the time.
#[derive(Default, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, sqlx::FromRow)]
pub struct Place {
    /// As the config declared it.
    pub recipient: Option<String>,
    /// Its kind, and its host if the config shows one.
    pub service: String,
    pub country: Option<String>,
}

/// Drafts that fit all that is named. The times are those of their receipt.
#[derive(Default, Clone, Serialize)]
pub struct FlowFilter {
    #[serde(skip)]
    pub tenants: Vec<String>,
    pub since: Option<DateTime<Utc>>,
    pub until: Option<DateTime<Utc>>,
    pub destination: Option<String>,
    pub agent: Option<String>,
    /// `personal` stands for each kind of personal data.
    pub category: Option<String>,
    /// Empty means all.
    pub states: Vec<State>,
    #[serde(skip)]
    pub with_index: bool,
}

/// How often one agent has sent, or may have sent, one category to one destination.
#[derive(sqlx::FromRow)]
pub struct Observed {
    pub tenant: String,
    pub agent: String,
    pub destination: String,
    pub category: String,
    pub drafts: i64,
    pub first_at: DateTime<Utc>,
    pub last_at: DateTime<Utc>,
}

impl FlowFilter {
    /// An id is made a moment before its draft is received, or, in the SQL inbox, any time before.
    pub(super) fn ids(&self) -> (DraftId, DraftId) {
        (
            self.since.map_or(DraftId(Uuid::nil()), |time| {
                DraftId::earliest_at(time - chrono::TimeDelta::days(7))
            }),
            self.until.map_or(DraftId(Uuid::max()), |time| {
                DraftId::earliest_at(time + chrono::TimeDelta::minutes(5))
            }),
        )
    }
}

/// Those that fit the filter, and `$which`.
macro_rules! flows {
    ($which:literal, $order:literal) => {
        concat!(
            "SELECT d.id AS draft_id, created_at AS received_at, d.tenant, a.name AS agent, destination, channel, d.revision, d.attempts, erasure,
                coalesce(chain, '{}') AS delegation, operation, coalesce(categories, '{}') AS categories, verdict, tier, reasons, state,
                d.finished_at, action_hash, sealed_report, CASE WHEN $8 THEN sealed_index END AS sealed_index,
                CASE WHEN state BETWEEN 'sending' AND 'retracted' THEN t.started_at END AS sent_at,
                CASE WHEN state = 'retracted' THEN (SELECT max(at) FROM events e WHERE e.draft_id = d.id AND kind = 'draft.retracted') END AS retracted_at,
                CASE WHEN verdict = 'review' THEN ARRAY(
                        SELECT name FROM decisions JOIN users u ON u.id = user_id WHERE draft_id = d.id AND approves AND stands ORDER BY decided_at)
                     WHEN token_id IS NULL THEN ARRAY(
                        SELECT coalesce(name, 'command line') FROM events e LEFT JOIN users u ON u.id = actor_id
                        WHERE e.draft_id = d.id AND kind = 'draft.received')
                     ELSE '{}' END AS approvers
             FROM drafts d JOIN agents a ON a.id = agent_id JOIN revisions r ON r.draft_id = d.id AND r.revision = d.revision
             LEFT JOIN attempts t ON t.draft_id = d.id AND t.number = d.attempts
             WHERE d.tenant = ANY($1) AND ($2::timestamptz IS NULL OR created_at >= $2) AND ($3::timestamptz IS NULL OR created_at < $3)
               AND ($4::text IS NULL OR destination = $4) AND ($5::text IS NULL OR a.name = $5)
               AND (cardinality($6::text[]) = 0 OR categories ?| $6) AND (cardinality($7::state[]) = 0 OR state = ANY($7)) AND ",
            $which, " ORDER BY ", $order
        )
    };
}

/// Which of the drafts that fit a filter.
pub enum Portion<'a> {
    /// The next 2,000, oldest first. Each page is a transaction of its own.
    After(Option<DraftId>),
    Latest(u16),
    These(&'a [DraftId]),
}

impl Store {
    pub async fn flows(&self, filter: &FlowFilter, portion: Portion<'_>) -> Result<Vec<Flow>> {
        let categories = match filter.category.as_deref() {
            Some("personal") => PERSONAL_CATEGORIES.to_vec(),
            category => Vec::from_iter(category.and_then(storable)),
        };
        let query = |sql| {
            sqlx::query_as::<_, Flow>(sql)
                .bind(&filter.tenants)
                .bind(filter.since)
                .bind(filter.until)
                .bind(&filter.destination)
                .bind(&filter.agent)
                .bind(&categories)
                .bind(&filter.states)
                .bind(filter.with_index)
        };
        let (first, end) = filter.ids();
        let query = match portion {
            Portion::After(last) => query(flows!("d.id > $9 AND d.id < $10", "d.id LIMIT 2000"))
                .bind(last.unwrap_or(first))
                .bind(end),
            Portion::Latest(count) => {
                query(flows!("d.id > $9 AND d.id < $10", "d.id DESC LIMIT $11"))
                    .bind(first)
                    .bind(end)
                    .bind(i32::from(count))
            }
            Portion::These(ids) => query(flows!("d.id = ANY($9)", "d.id")).bind(ids),
        };
        let (mut flows, places) = (query.fetch_all(&self.pool).await?, self.places().await?);
        let seen = self.seen_in_runs(&flows).await?;
        for flow in &mut flows {
            let ids = flow
                .delegation
                .first()
                .map(|token| token.0)
                .into_iter()
                .chain([flow.draft_id.0]);
            flow.model_saw = ids
                .filter_map(|id| seen.get(&id))
                .next()
                .map(|seen| seen.0.clone())
                .unwrap_or_default();
            let report: Option<Report> =
                self.open_optional(Sealed::Report, flow.draft_id.0, flow.sealed_report.take())?;
            let receipt = report.and_then(|report| report.receipt).unwrap_or_default();
            (flow.remote_id, flow.url) = (receipt.remote_id, receipt.url);
            flow.index = self.open_index(flow.draft_id, flow.sealed_index.take().as_deref());
            let (time, history) = (
                flow.sent_at.unwrap_or(flow.received_at),
                places.get(&flow.destination).map_or(&[][..], Vec::as_slice),
            );
            let then = history
                .iter()
                .rfind(|(since, _)| *since <= time)
                .or(history.first());
            flow.place = then.map(|(_, place)| place.clone()).unwrap_or_default();
        }
        Ok(flows)
    }

    /// By the id of a sandbox's token, or of a draft.
    async fn seen_in_runs(
        &self,
        flows: &[Flow],
    ) -> Result<BTreeMap<Uuid, Json<BTreeMap<String, u64>>>> {
        let tokens: std::collections::BTreeSet<_> = flows
            .iter()
            .filter_map(|flow| flow.delegation.first())
            .collect();
        let seen = sqlx::query_as(
            "SELECT id, categories FROM runs WHERE id = ANY($1) UNION ALL SELECT unnest(drafts), categories FROM runs WHERE drafts && $2",
        );
        let seen = seen
            .bind(Vec::from_iter(tokens.into_iter().copied()))
            .bind(super::column(flows, |flow| flow.draft_id));
        Ok(seen.fetch_all(&self.pool).await?.into_iter().collect())
    }

    /// By destination, each with the time from which it held, oldest first.
    pub async fn places(&self) -> Result<BTreeMap<String, Vec<(DateTime<Utc>, Place)>>> {
        #[derive(sqlx::FromRow)]
        struct Row {
            destination: String,
            since: DateTime<Utc>,
            #[sqlx(flatten)]
            place: Place,
        }
        let mut places = BTreeMap::<_, Vec<_>>::new();
        for Row {
            destination,
            since,
            place,
        } in sqlx::query_as("SELECT * FROM places ORDER BY destination, since")
            .fetch_all(&self.pool)
            .await?
        {
            places.entry(destination).or_default().push((since, place));
        }
        Ok(places)
    }

    /// Only personal data. The filter's tenants and period count.
    pub async fn observed(&self, filter: &FlowFilter) -> Result<Vec<Observed>> {
        let (first, end) = filter.ids();
        let observed = sqlx::query_as(
            "SELECT d.tenant, a.name AS agent, destination, category, count(*) AS drafts,
                    min(created_at) AS first_at, max(coalesce(finished_at, now())) AS last_at
             FROM (SELECT * FROM revisions WHERE draft_id > $4 AND draft_id < $5 AND categories ?| $6 OFFSET 0) r
             JOIN drafts d ON d.id = draft_id AND d.revision = r.revision JOIN agents a ON a.id = agent_id, jsonb_object_keys(categories) category
             WHERE d.tenant = ANY($1) AND coalesce(created_at >= $2, true) AND coalesce(created_at < $3, true)
               AND state BETWEEN 'sending' AND 'retracted' AND category = ANY($6)
             GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4",
        );
        let observed = observed
            .bind(&filter.tenants)
            .bind(filter.since)
            .bind(filter.until)
            .bind(first)
            .bind(end)
            .bind(PERSONAL_CATEGORIES);
        Ok(observed.fetch_all(&self.pool).await?)
    }

    /// The agents and the destinations that these tenants have, or have had.
    pub async fn names_ever(&self, tenants: &[String]) -> Result<(Vec<String>, Vec<String>)> {
        let names = sqlx::query_as(
            "SELECT ARRAY(SELECT DISTINCT name FROM agents WHERE tenant = ANY($1) ORDER BY 1),
                    ARRAY(SELECT DISTINCT destination FROM places WHERE tenant = ANY($1) ORDER BY 1)",
        );
        Ok(names.bind(tenants).fetch_one(&self.pool).await?)
    }

    /// With those that have left the config, whose records remain.
    pub async fn tenants_ever(&self) -> Result<Vec<String>> {
        Ok(sqlx::query_scalar(
            "SELECT name FROM tenants UNION SELECT tenant FROM agents ORDER BY 1",
        )
        .fetch_all(&self.pool)
        .await?)
    }
}

/// Keeps who was behind each destination, so that a later config does not rewrite where data went.
pub(super) async fn record_places(transaction: &mut PgConnection, config: &Config) -> Result<()> {
    for (name, settings) in &config.destinations {
        sqlx::query(
            "WITH added AS (INSERT INTO places SELECT $1, clock_timestamp(), $2, $3, $4, $5 WHERE NOT EXISTS (
                SELECT FROM (SELECT * FROM places WHERE destination = $1 ORDER BY since DESC LIMIT 1) latest
                WHERE (recipient, service, country, tenant) IS NOT DISTINCT FROM ($2, $3, $4, $5)) RETURNING *)
             INSERT INTO events (tenant, kind, detail) SELECT tenant, 'destination.declared',
                jsonb_build_object('place', jsonb_build_array(destination, extract(epoch FROM since), recipient, service, country)) FROM added",
        )
        .bind(name)
        .bind(&settings.processing.recipient)
        .bind(settings.service())
        .bind(settings.country.as_ref().map(ToString::to_string))
        .bind(&settings.tenant)
        .execute(&mut *transaction)
        .await?;
    }
    Ok(())
}
