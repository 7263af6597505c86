//! The kill switch, and revoking an agent.
//!
//! Each takes the `switches` table exclusively. The last check reads that table, so once one of
//! these has committed, no node can still be granted a send on what it saw before.

use serde_json::json;
use sqlx::PgConnection;

use super::events::NewEvent;
use super::{Result, Store};
use crate::draft::AgentId;

/// Whether a switch covers draft `d` of agent `a`.
macro_rules! is_stopped {
    () => {
        "EXISTS (SELECT FROM switches s WHERE CASE s.scope
            WHEN 'tenant' THEN s.name = d.tenant
            WHEN 'agent' THEN s.name = a.name
            WHEN 'destination' THEN s.name = d.destination
            ELSE true END)"
    };
}
pub(super) use is_stopped;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, strum::Display, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "scope", rename_all = "snake_case")]
pub enum Scope {
    Everything,
    Tenant,
    Agent,
    Destination,
}

#[derive(Debug, Clone, PartialEq, Eq, sqlx::FromRow)]
pub struct Switch {
    pub scope: Scope,
    /// Empty for [`Scope::Everything`].
    pub name: String,
}

impl std::fmt::Display for Switch {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(format!("{} {}", self.scope, self.name).trim_end())
    }
}

impl Store {
    /// False if it was stopped already.
    pub async fn stop(&self, switch: &Switch, cause: &'static str) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        hold_back_sends(&mut transaction).await?;
        let insert = sqlx::query("INSERT INTO switches VALUES ($1, $2) ON CONFLICT DO NOTHING");
        let changed = insert
            .bind(switch.scope)
            .bind(&switch.name)
            .execute(&mut *transaction)
            .await?
            .rows_affected()
            == 1;
        if changed {
            let detail = json!({"scope": switch.scope, "name": switch.name, "cause": cause});
            NewEvent::general("switch.stopped", detail)
                .write(&mut *transaction)
                .await?;
        }
        transaction.commit().await?;
        Ok(changed)
    }

    /// False if it was not stopped.
    pub async fn resume(&self, switch: &Switch) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let delete = sqlx::query(
            "WITH forgiven AS (UPDATE agents SET resumed_at = now() WHERE $1::scope = 'agent' AND name = $2)
             DELETE FROM switches WHERE scope = $1 AND name = $2",
        );
        if delete
            .bind(switch.scope)
            .bind(&switch.name)
            .execute(&mut *transaction)
            .await?
            .rows_affected()
            == 0
        {
            return Ok(false);
        }
        NewEvent::general(
            "switch.resumed",
            json!({"scope": switch.scope, "name": switch.name}),
        )
        .write(&mut *transaction)
        .await?;
        transaction.commit().await?;
        Ok(true)
    }

    pub async fn switches(&self) -> Result<Vec<Switch>> {
        Ok(
            sqlx::query_as("SELECT scope, name FROM switches ORDER BY scope, name")
                .fetch_all(&self.pool)
                .await?,
        )
    }

    /// How many sends that `switch` covers had begun and are still under way.
    pub async fn count_in_flight(&self, switch: &Switch) -> Result<i64> {
        let count = sqlx::query_scalar(
            "SELECT count(*) FROM drafts d JOIN agents a ON a.id = agent_id
             WHERE check_at IS NOT NULL AND state = 'sending'
               AND $2 = CASE $1 WHEN 'tenant' THEN d.tenant WHEN 'agent' THEN a.name WHEN 'destination' THEN destination ELSE $2 END",
        );
        Ok(count
            .bind(switch.scope)
            .bind(&switch.name)
            .fetch_one(&self.pool)
            .await?)
    }

    /// Whether the agent has had more than `limit` drafts blocked within the hour and since it was resumed.
    pub async fn blocked_more_than(&self, agent: AgentId, limit: u32) -> Result<bool> {
        let exceeded = sqlx::query_scalar(
            "SELECT EXISTS (
                SELECT FROM drafts WHERE state = 'blocked' AND agent_id = $1
                   AND finished_at > (SELECT greatest(resumed_at, now() - interval '1 hour') FROM agents WHERE id = $1)
                OFFSET $2)",
        );
        Ok(exceeded
            .bind(agent)
            .bind(i64::from(limit))
            .fetch_one(&self.pool)
            .await?)
    }

    /// Ends all of the agent's tokens and cancels what it has waiting. Returns how many of each.
    pub async fn revoke_agent(&self, agent: AgentId) -> Result<(u64, u64)> {
        let mut transaction = self.pool.begin().await?;
        // Waits for a batch of its drafts that is being stored, so that those are cancelled too.
        // Such a batch takes this lock before it reads the switches, so the order here is the same.
        sqlx::query("SELECT FROM agents WHERE id = $1 FOR NO KEY UPDATE")
            .bind(agent)
            .execute(&mut *transaction)
            .await?;
        hold_back_sends(&mut transaction).await?;
        let revoke = sqlx::query(
            "UPDATE tokens SET revoked_at = now() WHERE agent_id = $1 AND revoked_at IS NULL",
        );
        let tokens = revoke
            .bind(agent)
            .execute(&mut *transaction)
            .await?
            .rows_affected();
        NewEvent::general("agent.revoked", json!({"agent": agent, "tokens": tokens}))
            .write(&mut *transaction)
            .await?;
        let drafts = cancel_revoked(&mut *transaction).await?;
        transaction.commit().await?;
        Ok((tokens, drafts))
    }
}

async fn hold_back_sends(transaction: &mut PgConnection) -> Result<()> {
    sqlx::raw_sql("LOCK TABLE switches")
        .execute(transaction)
        .await?;
    Ok(())
}

/// Cancels the waiting drafts of revoked tokens.
pub(super) async fn cancel_revoked(executor: impl sqlx::PgExecutor<'_>) -> Result<u64> {
    let cancelled = sqlx::query(
        "WITH cancelled AS (
            UPDATE drafts SET state = 'cancelled', finished_at = now()
            WHERE finished_at IS NULL AND state <= 'cleared'
              AND token_id = ANY (ARRAY(SELECT id FROM tokens WHERE revoked_at IS NOT NULL))
            RETURNING id, tenant, action_hash)
         INSERT INTO events (tenant, kind, draft_id, action_hash, detail)
         SELECT tenant, 'draft.cancelled', id, action_hash, jsonb_build_object('code', 'token_revoked') FROM cancelled",
    );
    Ok(cancelled.execute(executor).await?.rows_affected())
}
