//! Agents' runs: their start, their steps, and their end.

use std::time::Duration;

use serde_json::json;
use sqlx::PgConnection;
use sqlx::types::Json;
use uuid::Uuid;

use super::events::NewEvent;
use super::{Agent, Delegation, Result, Sealed, Store};
use crate::config::{RunBudget, RunConfig};
use crate::crypto::Token;
use crate::draft::step::{Ending, Objection, Step, StepKind};
use crate::draft::{AgentId, DraftId, TokenId};

const MOST_STEPS: i32 = 100_000;

impl Store {
    /// The run has its token's id.
    pub async fn start_sandboxed_run(
        &self,
        agent: AgentId,
        tenant: &str,
        lifetime: Duration,
        budget: RunBudget,
        hosts: &[String],
    ) -> Result<(Uuid, Token)> {
        let (id, token, mut transaction) = (
            TokenId::generate(),
            Token::generate(),
            self.pool.begin().await?,
        );
        let delegation = Delegation {
            scopes: Vec::new(),
            budgets: Vec::from_iter((budget != RunBudget::default()).then_some((id, budget))),
        };
        sqlx::query(
            "WITH token AS (
                INSERT INTO tokens (id, hash, purpose, strength, agent_id, chain, delegation, expires_at)
                VALUES ($1, $2, 'api', 'delegated_token', $3, ARRAY[$1], $4, now() + $5))
             INSERT INTO runs (id, tenant, agent_id, ends_at, hosts) VALUES ($1, $6, $3, now() + $5, $7)",
        )
        .bind(id).bind(token.hash()).bind(agent).bind(Json(delegation)).bind(lifetime).bind(tenant).bind(hosts)
        .execute(&mut *transaction)
        .await?;
        NewEvent::by(
            None,
            tenant,
            "run.started",
            json!({"run": id, "agent": agent, "hosts": hosts}),
        )
        .write(&mut *transaction)
        .await?;
        transaction.commit().await?;
        Ok((id.0, token))
    }

    /// That of the sandbox that the token stems from, whatever the session. Otherwise the session's, which may begin here.
    pub async fn run_of(
        &self,
        agent: &Agent,
        session: &str,
        time: Option<Duration>,
    ) -> Result<Uuid> {
        let session =
            self.fingerprint("session", json!([agent.id, session]).to_string().as_bytes());
        let known = sqlx::query_scalar(
            "SELECT id FROM runs WHERE id = $1 UNION ALL SELECT id FROM runs WHERE session = $2 LIMIT 1",
        );
        if let Some(run) = known
            .bind(agent.chain.first())
            .bind(session)
            .fetch_optional(&self.pool)
            .await?
        {
            return Ok(run);
        }
        let begin = sqlx::query_scalar(
            "INSERT INTO runs (id, tenant, agent_id, session, ends_at) VALUES ($1, $2, $3, $4, now() + $5)
             ON CONFLICT (session) DO UPDATE SET last_at = now() RETURNING id",
        );
        Ok(begin
            .bind(Uuid::now_v7())
            .bind(&agent.tenant)
            .bind(agent.id)
            .bind(session)
            .bind(time)
            .fetch_one(&self.pool)
            .await?)
    }

    /// Counts the masked step against the limits. A call that comes after the end is recorded as denied.
    pub async fn record_step(
        &self,
        run: Uuid,
        step: &mut Step,
        drafts: &[DraftId],
        limits: &RunConfig,
    ) -> Result<Option<Ending>> {
        let (id, mut transaction) = (
            step.id.unwrap_or_else(Uuid::now_v7),
            self.pool.begin().await?,
        );
        let count = sqlx::query_as(
            "UPDATE runs r SET last_at = now(), steps = steps + 1, tool_calls = tool_calls + $3::int, cost = cost + $4,
                drafts = drafts || ARRAY(SELECT id FROM drafts d WHERE id = ANY($5) AND id <> ALL(r.drafts) AND d.agent_id = r.agent_id AND created_at >= started_at),
                categories = categories || coalesce((
                    SELECT jsonb_object_agg(key, value::bigint + coalesce((categories->key)::bigint, 0)) FROM jsonb_each($6)), '{}')
             WHERE id = $1 AND NOT EXISTS (SELECT FROM steps WHERE run_id = $1 AND id = $2) RETURNING steps, tool_calls, cost",
        );
        let count = count
            .bind(run)
            .bind(id)
            .bind(step.kind == StepKind::ToolCall)
            .bind(step.cost.unwrap_or_default())
            .bind(drafts)
            .bind(Json(&step.categories));
        let counted: Option<(i32, i32, f64)> = count.fetch_optional(&mut *transaction).await?;
        let (steps, tool_calls, cost) = counted.unwrap_or_default();
        let passed = [
            (steps >= MOST_STEPS, Ending::Steps),
            (
                limits
                    .tool_calls
                    .is_some_and(|most| tool_calls.unsigned_abs() > most),
                Ending::ToolCalls,
            ),
            (limits.cost.is_some_and(|most| cost > most), Ending::Cost),
        ];
        let ending = settle(
            &mut transaction,
            run,
            passed
                .into_iter()
                .find_map(|(is_passed, ending)| is_passed.then_some(ending)),
        )
        .await?;
        if let Some(ending) =
            ending.filter(|_| matches!(step.kind, StepKind::ToolCall | StepKind::Prompt))
        {
            (step.decision, step.reason) = (
                Some(Objection::Deny),
                format!("This run has ended: {ending}."),
            );
        }
        if counted.is_some() && steps <= MOST_STEPS {
            sqlx::query("INSERT INTO steps VALUES ($1, $2, least($3, now()), $4, $5, $6, $7) ON CONFLICT DO NOTHING")
                .bind(run).bind(id).bind(step.at).bind(step.kind).bind(step.decision).bind(step.cost)
                .bind(self.seal(Sealed::Step, run, &(&step.tool, &step.reason, &step.data)))
                .execute(&mut *transaction)
                .await?;
        }
        transaction.commit().await?;
        Ok(ending)
    }

    /// Why the run has ended, if it has. It does so now if there is a `cause`.
    pub async fn settle_run(&self, run: Uuid, cause: Option<Ending>) -> Result<Option<Ending>> {
        let mut transaction = self.pool.begin().await?;
        let ending = settle(&mut transaction, run, cause).await?;
        transaction.commit().await?;
        Ok(ending)
    }
}

/// A sandbox's tokens expire with it. They are not revoked, so its drafts carry on.
async fn settle(
    connection: &mut PgConnection,
    run: Uuid,
    cause: Option<Ending>,
) -> Result<Option<Ending>> {
    let standing = sqlx::query_as(
        "SELECT tenant, session IS NULL, ending, CASE WHEN ends_at <= now() THEN 'time'
            WHEN EXISTS (SELECT FROM tokens WHERE id = r.id AND revoked_at IS NOT NULL) THEN 'revoked'
            WHEN EXISTS (SELECT FROM switches s WHERE s.tenant IN ('', r.tenant) AND destination = '' AND operation = ''
                         AND agent IN ('', (SELECT name FROM agents WHERE id = r.agent_id))) THEN 'stopped' END
         FROM runs r WHERE id = $1",
    );
    let (tenant, is_sandboxed, ended, due): (String, bool, Option<Ending>, Option<Ending>) =
        standing.bind(run).fetch_one(&mut *connection).await?;
    let ending = ended.or(cause).or(due);
    // Outside a sandbox nothing is killed, so the session can go on once the stop is lifted.
    if ended.is_some() || ending.is_none() || ending == Some(Ending::Stopped) && !is_sandboxed {
        return Ok(ending);
    }
    let end = sqlx::query(
        "WITH expired AS (UPDATE tokens SET expires_at = least(expires_at, now()) WHERE agent_id = (SELECT agent_id FROM runs WHERE id = $1) AND chain[1] = $1)
         UPDATE runs SET ending = $2, ended_at = now() WHERE id = $1 AND ending IS NULL",
    );
    if end
        .bind(run)
        .bind(ending)
        .execute(&mut *connection)
        .await?
        .rows_affected()
        == 1
    {
        NewEvent::by(
            None,
            &tenant,
            "run.ended",
            json!({"run": run, "cause": ending}),
        )
        .write(connection)
        .await?;
    }
    Ok(ending)
}
