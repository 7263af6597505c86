//! Tokens, stored as hashes.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde_json::json;
use sqlx::PgConnection;

use super::events::NewEvent;
use super::principals::is_valid;
use super::{Actor, Result, Store, Strength};
use crate::crypto::Token;
use crate::draft::{AgentId, TokenId, UserId};

/// A token works only for its purpose: a session cookie is no API token, and a link is no session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "token_purpose", rename_all = "snake_case")]
pub enum Purpose {
    Api,
    Session,
    Link,
    /// Sets a password.
    Reset,
    /// Follows the right password, until the one-time code has been given too.
    SecondStep,
    /// Stands for an agent's database role.
    Database,
}

#[derive(Debug, Clone, Copy)]
pub enum Holder {
    Agent(AgentId),
    User(UserId),
}

/// An API token that is in force.
#[derive(sqlx::FromRow)]
pub struct TokenInfo {
    pub id: TokenId,
    /// The name of the agent or person.
    pub holder: String,
    /// `None` for a person's.
    pub tenant: Option<String>,
    pub delegated_from: Option<TokenId>,
    pub created_at: DateTime<Utc>,
    pub expires_at: Option<DateTime<Utc>>,
    pub last_used_at: Option<DateTime<Utc>>,
}

impl Store {
    pub async fn issue_token(
        &self,
        actor: Option<Actor>,
        holder: Holder,
        purpose: Purpose,
        strength: Strength,
        lifetime: Option<Duration>,
    ) -> Result<Token> {
        let mut transaction = self.pool.begin().await?;
        let token = issue(&mut transaction, actor, holder, purpose, strength, lifetime).await?;
        transaction.commit().await?;
        Ok(token)
    }

    /// A new token in place of `old`, which ends after `grace`, as do those delegated from it. Its
    /// drafts carry on. Without a `lifetime` it gets the old one's. `None` unless `old` is in force and an admin made it.
    pub async fn rotate_token(
        &self,
        actor: Option<Actor>,
        old: TokenId,
        grace: Duration,
        lifetime: Option<Option<Duration>>,
    ) -> Result<Option<Token>> {
        let mut transaction = self.pool.begin().await?;
        super::switches::hold_back_sends(&mut transaction).await?;
        let holder: Option<(Option<AgentId>, Option<UserId>, Option<i64>)> = sqlx::query_as(concat!(
            "WITH shortened AS (
                UPDATE tokens SET expires_at = least(expires_at, now() + $2)
                WHERE chain[1] = $1 AND purpose = 'api' AND ", is_valid!(), " RETURNING *)
             SELECT agent_id, user_id, (SELECT extract(epoch FROM expires_at - created_at)::bigint FROM tokens WHERE id = $1) FROM shortened WHERE id = $1"
        ))
        .bind(old)
        .bind(grace)
        .fetch_optional(&mut *transaction)
        .await?;
        let as_before =
            holder.and_then(|(.., seconds)| Some(Duration::from_secs(seconds?.unsigned_abs())));
        let Some(holder) =
            holder.and_then(|(agent, user, _)| agent.map(Holder::Agent).or(user.map(Holder::User)))
        else {
            return Ok(None);
        };
        NewEvent::by(
            actor,
            "",
            "token.rotated",
            json!({"token": old, "grace_seconds": grace.as_secs()}),
        )
        .write(&mut *transaction)
        .await?;
        let token = issue(
            &mut transaction,
            actor,
            holder,
            Purpose::Api,
            Strength::Token,
            lifetime.unwrap_or(as_before),
        )
        .await?;
        transaction.commit().await?;
        Ok(Some(token))
    }

    pub async fn api_tokens(&self) -> Result<Vec<TokenInfo>> {
        let tokens = sqlx::query_as(concat!(
            "SELECT t.id, coalesce(a.name, u.name) AS holder, a.tenant, chain[cardinality(chain) - 1] AS delegated_from,
                    created_at, expires_at, last_used_at
             FROM tokens t LEFT JOIN agents a ON a.id = agent_id LEFT JOIN users u ON u.id = user_id
             WHERE purpose = 'api' AND ", is_valid!(), "
             ORDER BY a.id IS NULL, holder, chain"
        ));
        Ok(tokens.fetch_all(&self.pool).await?)
    }

    /// Of an API token in any state: its holder's tenant if that is an agent, and its chain.
    pub async fn token_origin(
        &self,
        id: TokenId,
    ) -> Result<Option<(Option<String>, Vec<TokenId>)>> {
        let origin = sqlx::query_as(
            "SELECT (SELECT tenant FROM agents WHERE id = agent_id), chain FROM tokens WHERE id = $1 AND purpose = 'api'",
        );
        Ok(origin.bind(id).fetch_optional(&self.pool).await?)
    }

    /// Uses up a sign-in link or ends a session, and says whose it was.
    pub async fn spend_token(&self, token: &Token, purpose: Purpose) -> Result<Option<UserId>> {
        let user = sqlx::query_scalar(
            "DELETE FROM tokens WHERE hash = $1 AND purpose = $2 AND expires_at > now() AND revoked_at IS NULL RETURNING user_id",
        );
        Ok(user
            .bind(token.hash())
            .bind(purpose)
            .fetch_optional(&self.pool)
            .await?)
    }
}

async fn issue(
    connection: &mut PgConnection,
    actor: Option<Actor>,
    holder: Holder,
    purpose: Purpose,
    strength: Strength,
    lifetime: Option<Duration>,
) -> Result<Token> {
    let (id, token) = (TokenId::generate(), Token::generate());
    let (agent, user) = match holder {
        Holder::Agent(agent) => (Some(agent), None),
        Holder::User(user) => (None, Some(user)),
    };
    let tenant: Option<String> = sqlx::query_scalar(
        "INSERT INTO tokens (id, hash, purpose, strength, agent_id, user_id, chain, expires_at) VALUES ($1, $2, $3, $4, $5, $6, ARRAY[$1], now() + $7)
         RETURNING (SELECT tenant FROM agents WHERE id = $5)",
    )
    .bind(id)
    .bind(token.hash())
    .bind(purpose)
    .bind(strength)
    .bind(agent)
    .bind(user)
    .bind(lifetime)
    .fetch_one(&mut *connection)
    .await?;
    let detail = json!({"token": id, "purpose": purpose, "strength": strength, "agent": agent, "user": user});
    NewEvent::by(actor, &tenant.unwrap_or_default(), "token.issued", detail)
        .write(connection)
        .await?;
    Ok(token)
}
