//! How things stand, for the metrics.

use chrono::{DateTime, Utc};

use super::{PolicyId, Result, Store};
use crate::draft::State;

pub struct Vitals {
    pub open: Vec<OpenDrafts>,
    pub policy: Option<PolicyId>,
    pub stops: i64,
    pub unsealed_events: i64,
    pub sealed_at: Option<DateTime<Utc>>,
}

/// The drafts of one destination in one state that is not final.
#[derive(sqlx::FromRow)]
pub struct OpenDrafts {
    pub destination: String,
    pub state: State,
    pub count: i64,
    /// A cleared draft counts from its approval, or the time that it is scheduled for.
    pub oldest_seconds: f64,
}

impl Store {
    pub async fn vitals(&self, tenants: &[String]) -> Result<Vitals> {
        let seal = self.last_seal().await?.and_then(|seal| seal.claim());
        let (policy, stops, last_event): (_, _, i64) = sqlx::query_as(
            "SELECT policy_fingerprint, (SELECT count(*) FROM switches WHERE tenant = '' OR tenant = ANY($1)), (SELECT coalesce(max(id), 0) FROM events)
             FROM installation",
        )
        .bind(tenants)
        .fetch_one(&self.pool)
        .await?;
        Ok(Vitals {
            open: self.open_drafts(tenants).await?,
            policy,
            stops,
            unsealed_events: (last_event - seal.as_ref().map_or(0, |seal| seal.last_event)).max(0),
            sealed_at: seal.map(|seal| seal.at),
        })
    }

    async fn open_drafts(&self, tenants: &[String]) -> Result<Vec<OpenDrafts>> {
        let open = sqlx::query_as(
            "SELECT destination, state, count(*),
                greatest(extract(epoch FROM now() - min(CASE state WHEN 'cleared' THEN due_at ELSE created_at END)), 0)::float8 AS oldest_seconds
             FROM (
                SELECT * FROM drafts WHERE finished_at IS NULL AND state <= 'cleared'
                UNION ALL SELECT * FROM drafts WHERE check_at IS NOT NULL AND state = 'sending'
                UNION ALL SELECT * FROM drafts WHERE state = 'unknown' AND NOT dismissed) open
             WHERE tenant = ANY($1) GROUP BY 1, 2 ORDER BY 1, 2",
        );
        Ok(open.bind(tenants).fetch_all(&self.pool).await?)
    }
}
