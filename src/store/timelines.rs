//! Reading what is kept of runs, and erasing it.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde_json::{Value, json};
use sqlx::types::Json;
use uuid::Uuid;

use super::events::NewEvent;
use super::{FlowFilter, Result, Sealed, Store};
use crate::draft::step::{Ending, Objection, StepKind};
use crate::draft::{DraftId, State};
use crate::subject::Subject;

/// Whether no legal hold covers run `r`. One that names drafts or a destination covers none.
macro_rules! is_free {
    () => {
        "NOT EXISTS (SELECT FROM legal_holds h WHERE h.tenant = r.tenant AND h.drafts IS NULL AND h.destination IS NULL
            AND coalesce(r.last_at >= h.since, true) AND coalesce(r.started_at < h.until, true)
            AND (h.agent IS NULL OR h.agent = (SELECT name FROM agents WHERE id = r.agent_id)))"
    };
}

#[derive(sqlx::FromRow)]
pub struct Run {
    pub id: Uuid,
    pub tenant: String,
    pub agent: String,
    /// Those that its sandbox could reach. `None` without one.
    pub hosts: Option<Vec<String>>,
    pub started_at: DateTime<Utc>,
    pub last_at: DateTime<Utc>,
    pub ended_at: Option<DateTime<Utc>>,
    pub ending: Option<Ending>,
    pub steps: i32,
    pub tool_calls: i32,
    pub cost: f64,
    /// Of what the model has seen.
    pub categories: Json<BTreeMap<String, u64>>,
}

#[derive(sqlx::FromRow)]
pub struct RecordedStep {
    pub at: DateTime<Utc>,
    pub kind: StepKind,
    pub decision: Option<Objection>,
    pub cost: Option<f64>,
    /// The tool, the decision's reason, and the data. `None` once erased.
    #[sqlx(skip)]
    pub text: Option<(String, String, Value)>,
    sealed_text: Option<Vec<u8>>,
}

#[derive(sqlx::FromRow)]
pub struct DraftOfRun {
    pub id: DraftId,
    pub created_at: DateTime<Utc>,
    pub destination: String,
    pub state: State,
}

impl Store {
    /// Newest first. The filter's tenants, agent and period count.
    pub async fn runs(
        &self,
        filter: &FlowFilter,
        only: Option<Uuid>,
        most: usize,
    ) -> Result<Vec<Run>> {
        let runs = sqlx::query_as(
            "SELECT r.id, r.tenant, name AS agent, hosts, started_at, last_at, steps, tool_calls, cost, categories,
                    coalesce(ended_at, CASE WHEN ends_at <= now() THEN ends_at END) AS ended_at, coalesce(ending, CASE WHEN ends_at <= now() THEN 'time' END) AS ending
             FROM runs r JOIN agents a ON a.id = agent_id
             WHERE r.id BETWEEN $5 AND $6 AND r.tenant = ANY($1) AND coalesce(last_at >= $2, true) AND coalesce(started_at < $3, true) AND coalesce(name = $4, true)
             ORDER BY r.id DESC LIMIT $7",
        );
        let runs = runs
            .bind(&filter.tenants)
            .bind(filter.since)
            .bind(filter.until)
            .bind(&filter.agent)
            .bind(only.unwrap_or(Uuid::nil()))
            .bind(only.unwrap_or(Uuid::max()));
        Ok(runs.bind(most as i64).fetch_all(&self.pool).await?)
    }

    /// Oldest first.
    pub async fn steps(&self, run: Uuid, skipped: u32, most: u32) -> Result<Vec<RecordedStep>> {
        let steps = sqlx::query_as(
            "SELECT * FROM steps WHERE run_id = $1 ORDER BY at, id OFFSET $2 LIMIT $3",
        );
        let mut steps: Vec<RecordedStep> = steps
            .bind(run)
            .bind(i64::from(skipped))
            .bind(i64::from(most))
            .fetch_all(&self.pool)
            .await?;
        for step in &mut steps {
            step.text = self.open_optional(Sealed::Step, run, step.sealed_text.take())?;
        }
        Ok(steps)
    }

    /// Those that came with its sandbox's token, or whose ids its tools returned.
    pub async fn drafts_of_run(&self, run: &Run) -> Result<Vec<DraftOfRun>> {
        let drafts = sqlx::query_as(
            "SELECT id, created_at, destination, state FROM drafts WHERE $4 AND id BETWEEN $2 AND $3 AND chain[1] = $1
             UNION SELECT id, created_at, destination, state FROM drafts WHERE id = ANY ((SELECT drafts FROM runs WHERE id = $1)::uuid[]) ORDER BY id LIMIT 1000",
        );
        let margin = chrono::TimeDelta::minutes(5);
        let [first, last] = [
            run.started_at - margin,
            run.ended_at.unwrap_or_else(Utc::now) + margin,
        ]
        .map(DraftId::earliest_at);
        Ok(drafts
            .bind(run.id)
            .bind(first)
            .bind(last)
            .bind(run.hosts.is_some())
            .fetch_all(&self.pool)
            .await?)
    }

    /// Each step whose text could speak of the person: its run, its id, its tenant and its text.
    pub async fn steps_about(
        &self,
        subject: &Subject,
        filter: &FlowFilter,
    ) -> Result<Vec<(Uuid, Uuid, String, Value)>> {
        let (mut found, mut next) = (Vec::new(), Some((Uuid::nil(), Uuid::nil())));
        while let Some((run, step)) = next.take() {
            let page = sqlx::query_as(
                "SELECT run_id, s.id, r.tenant, sealed_text FROM steps s JOIN runs r ON r.id = run_id JOIN agents a ON a.id = agent_id
                 WHERE (run_id, s.id) > ($1, $2) AND sealed_text IS NOT NULL AND r.tenant = ANY($3)
                   AND coalesce(at >= $4, true) AND coalesce(at < $5, true) AND coalesce(name = $6, true) ORDER BY run_id, s.id LIMIT 1000");
            let page = page
                .bind(run)
                .bind(step)
                .bind(&filter.tenants)
                .bind(filter.since)
                .bind(filter.until)
                .bind(&filter.agent);
            for (run, step, tenant, sealed) in
                page.fetch_all(&self.pool).await? as Vec<(Uuid, Uuid, String, Vec<u8>)>
            {
                let text: Value = self.open(Sealed::Step, run, &sealed).unwrap_or_default();
                found.extend(
                    subject
                        .could_be_in(&text.to_string())
                        .then_some((run, step, tenant, text)),
                );
                next = Some((run, step));
            }
        }
        Ok(found)
    }

    /// Each is a run and a step. Returns their tenants.
    pub async fn erase_steps(&self, steps: &[(Uuid, Uuid)]) -> Result<Vec<String>> {
        let (runs, steps): (Vec<_>, Vec<_>) = steps.iter().copied().unzip();
        let erase = sqlx::query_scalar(concat!(
            "WITH erased AS (
                UPDATE steps s SET sealed_text = NULL FROM unnest($1::uuid[], $2::uuid[]) chosen (run, step) JOIN runs r ON r.id = run
                WHERE (run_id, s.id) = (run, step) AND ", is_free!(), " RETURNING tenant, run)
             INSERT INTO events (tenant, kind, detail) SELECT tenant, 'run.steps_erased', jsonb_build_object('run', run, 'count', count(*)) FROM erased GROUP BY tenant, run RETURNING tenant"));
        Ok(erase.bind(runs).bind(steps).fetch_all(&self.pool).await?)
    }

    /// The steps of runs that were last active before `content`, and the runs themselves before `log`.
    pub async fn purge_runs(&self, content: DateTime<Utc>, log: DateTime<Utc>) -> Result<()> {
        loop {
            let mut transaction = self.pool.begin().await?;
            super::legal_holds::keep_holds_as_they_are(&mut transaction).await?;
            let purge = sqlx::query_scalar(concat!(
                "WITH due AS (SELECT id, last_at < $2 AS is_gone FROM runs r WHERE id < $3 AND last_at < $1 AND NOT coalesce(ending IS NULL AND ends_at > now(), false)
                    AND (last_at < $2 OR EXISTS (SELECT FROM steps WHERE run_id = r.id)) AND ", is_free!(), " LIMIT 20),
                 steps AS (DELETE FROM steps WHERE run_id = ANY (ARRAY(SELECT id FROM due))),
                 runs AS (DELETE FROM runs WHERE id = ANY (ARRAY(SELECT id FROM due WHERE is_gone)))
                 SELECT id FROM due"
            ));
            let runs: Vec<Uuid> = purge
                .bind(content)
                .bind(log)
                .bind(DraftId::earliest_at(content))
                .fetch_all(&mut *transaction)
                .await?;
            if runs.is_empty() {
                return Ok(());
            }
            NewEvent::general(
                "retention.purged",
                json!({"what": "runs", "ended_before": content, "count": runs.len(), "runs": runs}),
            )
            .write(&mut *transaction)
            .await?;
            transaction.commit().await?;
        }
    }
}
