//! Drafts that came in through SQL, and the database roles that may send them.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::{Value, json};
use sqlx::PgConnection;

use super::{Result, Store};
use crate::config::Config;
use crate::crypto::TokenHash;
use crate::draft::{AgentId, DraftId};

/// However large an agent's budget, no more of its drafts than this lie unencrypted.
const MOST_WAITING: u32 = 10_000;

#[derive(sqlx::FromRow)]
pub struct Letter {
    pub id: DraftId,
    pub agent_id: AgentId,
    pub token_hash: TokenHash,
    /// As text, since it may be nested too deeply to parse.
    pub request: String,
    pub idempotency_key: Option<String>,
    pub restored: bool,
    /// Whether it is short, and refers to no other draft.
    pub stands_alone: bool,
}

impl Store {
    /// The oldest that are due, up to one that is long. Several nodes may take the same, and the intake lets one of them win.
    pub async fn next_letters(&self) -> Result<Vec<Letter>> {
        let letters = sqlx::query_as(
            "SELECT id, agent_id, (SELECT hash FROM tokens WHERE id = token_id) AS token_hash, request::text, idempotency_key, restored,
                NOT is_long AND NOT request ? 'reply_to' AS stands_alone
             FROM (SELECT *, bool_or(is_long) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS follows_long
                   FROM (SELECT * FROM inbox WHERE request IS NOT NULL AND due_at <= now() ORDER BY id LIMIT 64) page) marked
             WHERE follows_long IS NOT TRUE ORDER BY id",
        );
        Ok(letters.fetch_all(&self.pool).await?)
    }

    pub async fn refuse_letter(&self, id: DraftId, problem: &str) -> Result<()> {
        let refuse = sqlx::query(
            "UPDATE inbox SET request = NULL, idempotency_key = NULL, problem = $2 WHERE id = $1 AND request IS NOT NULL",
        );
        refuse.bind(id).bind(problem).execute(&self.pool).await?;
        Ok(())
    }

    /// All of the agent's, so that they keep their order.
    pub async fn defer_letters(&self, agent: AgentId, delay: Duration) -> Result<()> {
        let defer = sqlx::query(
            "UPDATE inbox SET due_at = now() + $2 WHERE request IS NOT NULL AND agent_id = $1",
        );
        defer.bind(agent).bind(delay).execute(&self.pool).await?;
        Ok(())
    }

    /// Lets a revoked agent in through its database role again. False if it has none.
    pub async fn reopen_database_role(&self, agent: AgentId) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        super::switches::hold_back_sends(&mut transaction).await?;
        issue_missing_tokens(&mut transaction, Some(agent)).await?;
        let has_role =
            sqlx::query_scalar("SELECT EXISTS (SELECT FROM agent_roles WHERE agent_id = $1)")
                .bind(agent)
                .fetch_one(&mut *transaction)
                .await?;
        transaction.commit().await?;
        Ok(has_role)
    }
}

/// Of these letters, those that another node has made a draft of.
pub(super) async fn taken(
    connection: &mut PgConnection,
    letters: &[DraftId],
) -> Result<HashMap<DraftId, DraftId>> {
    if letters.is_empty() {
        return Ok(HashMap::new());
    }
    let taken = sqlx::query_as(
        "SELECT id, draft_id FROM inbox WHERE id = ANY($1) AND draft_id IS NOT NULL",
    );
    Ok(taken
        .bind(letters)
        .fetch_all(connection)
        .await?
        .into_iter()
        .collect())
}

/// Each letter with the draft that it has become, or that it repeats.
pub(super) async fn settle(
    connection: &mut PgConnection,
    letters: &[(DraftId, DraftId)],
) -> Result<()> {
    if letters.is_empty() {
        return Ok(());
    }
    let settle = sqlx::query(
        "WITH settled AS (
            UPDATE inbox SET request = NULL, idempotency_key = NULL, problem = NULL, draft_id = ($2::uuid[])[array_position($1, id)]
            WHERE id = ANY($1) RETURNING id, restored)
         UPDATE drafts SET restored = true WHERE id = ANY (ARRAY(SELECT id FROM settled WHERE restored))",
    );
    let (letters, drafts): (Vec<_>, Vec<_>) = letters.iter().copied().unzip();
    settle
        .bind(letters)
        .bind(drafts)
        .execute(connection)
        .await?;
    Ok(())
}

pub(super) async fn record_roles(transaction: &mut PgConnection, config: &Config) -> Result<()> {
    let roles: Value = config
        .agents
        .iter()
        .filter_map(|(name, agent)| {
            let destinations: std::collections::BTreeSet<_> = agent.scopes.iter().map(|scope| &scope.destination).collect();
            let most_waiting = agent.budget.drafts_per_hour.min(MOST_WAITING);
            Some(json!({"role": agent.database_role.as_ref()?, "name": name, "tenant": agent.tenant, "destinations": destinations, "most_waiting": most_waiting}))
        })
        .collect();
    sqlx::raw_sql("DELETE FROM agent_roles")
        .execute(&mut *transaction)
        .await?;
    sqlx::query(
        "INSERT INTO agent_roles SELECT role, id, destinations, most_waiting
         FROM jsonb_to_recordset($1) AS r (role text, name text, tenant text, destinations text[], most_waiting bigint) JOIN agents USING (name, tenant)",
    )
    .bind(roles)
    .execute(&mut *transaction)
    .await?;
    issue_missing_tokens(transaction, None).await
}

/// A role's drafts rest on a token like any other, though nobody can present it. A revoked one is replaced only for `again`.
async fn issue_missing_tokens(
    transaction: &mut PgConnection,
    again: Option<AgentId>,
) -> Result<()> {
    sqlx::query(
        "WITH issued AS (
            INSERT INTO tokens (id, hash, purpose, strength, agent_id, chain)
            SELECT id, sha256(uuid_send(id)), 'database', 'database_role', agent_id, ARRAY[id]
            FROM (SELECT gen_random_uuid() AS id, agent_id FROM agent_roles r WHERE NOT EXISTS (
                SELECT FROM tokens WHERE agent_id = r.agent_id AND purpose = 'database' AND (revoked_at IS NULL OR agent_id IS DISTINCT FROM $1))) missing
            RETURNING id, agent_id)
         INSERT INTO events (tenant, kind, detail)
         SELECT tenant, 'token.issued', jsonb_build_object('token', issued.id, 'purpose', 'database', 'agent', agent_id) FROM issued JOIN agents a ON a.id = agent_id",
    )
    .bind(again)
    .execute(transaction)
    .await?;
    Ok(())
}
