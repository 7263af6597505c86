//! Figures for the admins' overview. None is kept or counted by reviewer.

use chrono::{DateTime, NaiveDate, Utc};
use chrono_tz::Tz;

use super::{Result, Store};
use crate::draft::{DraftId, State};
use crate::policy::Reason;
use crate::scan::FieldFinding;

/// The drafts of one day, destination and state.
#[derive(sqlx::FromRow)]
pub struct Tally {
    pub day: NaiveDate,
    pub destination: String,
    pub state: State,
    pub count: i64,
    pub last_finished: Option<DateTime<Utc>>,
}

/// From a draft's receipt to its first decision. `day` is `None` for the whole period.
#[derive(sqlx::FromRow)]
pub struct Wait {
    pub day: Option<NaiveDate>,
    pub median_seconds: Option<f64>,
}

#[derive(sqlx::FromRow)]
pub struct ReasonTally {
    pub reason: Reason,
    pub count: i64,
    /// Approved with no person's edit.
    pub overruled: i64,
    pub edited: i64,
    pub rejected: i64,
}

pub struct Statistics {
    pub tallies: Vec<Tally>,
    pub waits: Vec<Wait>,
    pub reasons: Vec<ReasonTally>,
}

/// A draft that was blocked for a secret.
pub struct Leak {
    pub draft: DraftId,
    pub tenant: String,
    pub agent: String,
    pub findings: Vec<FieldFinding>,
    /// Names those of its secrets that have been replaced.
    pub rotated: Vec<String>,
}

impl Store {
    pub async fn statistics(
        &self,
        tenants: &[String],
        since: DateTime<Utc>,
        zone: Tz,
    ) -> Result<Statistics> {
        let first = DraftId::earliest_at(since);
        let mut transaction = self.pool.begin().await?;
        // Unlike the queue's, these read much of a table.
        sqlx::raw_sql(
            "SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL enable_seqscan = on; SET LOCAL enable_hashjoin = on",
        )
        .execute(&mut *transaction)
        .await?;
        let tallies = sqlx::query_as(
            "SELECT (created_at AT TIME ZONE $3)::date AS day, destination, state, count(*), max(finished_at) AS last_finished
             FROM drafts WHERE id >= $2 AND tenant = ANY($1) GROUP BY 1, 2, 3",
        );
        let tallies = tallies
            .bind(tenants)
            .bind(first)
            .bind(zone.name())
            .fetch_all(&mut *transaction)
            .await?;
        let waits = sqlx::query_as(
            "SELECT day, percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds) AS median_seconds FROM (
                SELECT (created_at AT TIME ZONE $3)::date AS day, extract(epoch FROM min(decided_at) - created_at)::float8 AS seconds
                FROM decisions JOIN drafts ON id = draft_id WHERE draft_id >= $2 AND tenant = ANY($1) GROUP BY id) decided
             GROUP BY ROLLUP (day)",
        );
        let waits = waits
            .bind(tenants)
            .bind(first)
            .bind(zone.name())
            .fetch_all(&mut *transaction)
            .await?;
        let reasons = sqlx::query_as(
            "SELECT reason, count(*), count(*) FILTER (WHERE approved AND NOT edited) AS overruled,
                    count(*) FILTER (WHERE approved AND edited) AS edited, count(*) FILTER (WHERE state = 'rejected') AS rejected
             FROM (SELECT reasons, edited, state, verdict = 'review' AND state BETWEEN 'cleared' AND 'failed' AS approved
                   FROM drafts WHERE id >= $2 AND tenant = ANY($1) AND verdict <> 'allow') judged, unnest(reasons) reason
             GROUP BY reason ORDER BY count(*) DESC, reason LIMIT 10",
        );
        let reasons = reasons
            .bind(tenants)
            .bind(first)
            .fetch_all(&mut *transaction)
            .await?;
        Ok(Statistics {
            tallies,
            waits,
            reasons,
        })
    }

    pub async fn note_rotation(&self, drafts: &[DraftId], mark: &str) -> Result<()> {
        let insert = sqlx::query(
            "INSERT INTO rotations SELECT unnest($1::uuid[]), $2 ON CONFLICT DO NOTHING",
        );
        insert
            .bind(drafts)
            .bind(super::storable(mark))
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// The latest that nobody has dealt with yet.
    pub async fn leaks(&self, tenants: &[String], limit: u16) -> Result<Vec<Leak>> {
        #[derive(sqlx::FromRow)]
        struct Row(DraftId, String, String, Option<Vec<u8>>, Vec<String>);
        let rows: Vec<Row> = sqlx::query_as(
            "SELECT d.id, d.tenant, a.name, (SELECT sealed_findings FROM revisions WHERE draft_id = d.id AND revision = d.revision),
                    ARRAY(SELECT mark FROM rotations WHERE draft_id = d.id)
             FROM drafts d JOIN agents a ON a.id = agent_id
             WHERE state = 'blocked' AND NOT dismissed AND 'secret' = ANY(reasons) AND d.tenant = ANY($1)
             ORDER BY finished_at DESC LIMIT $2",
        )
        .bind(tenants)
        .bind(i32::from(limit))
        .fetch_all(&self.pool)
        .await?;
        let open = |Row(draft, tenant, agent, findings, rotated)| {
            Ok(Leak {
                draft,
                tenant,
                agent,
                rotated,
                findings: self.open_findings(draft, findings)?.kept,
            })
        };
        rows.into_iter().map(open).collect()
    }
}
