//! Whom a token stands for, right now.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;
use sqlx::types::Json;

use super::{Purpose, Result, Store, column};
use crate::config::{RunBudget, Scope};
use crate::crypto::TokenHash;
use crate::draft::{AgentId, TokenId, UserId};

/// How someone proved who they are, from the weakest to the strongest.
#[derive(
    schemars::JsonSchema, Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display, sqlx::Type,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "strength", rename_all = "snake_case")]
pub enum Strength {
    DelegatedToken,
    Token,
    DatabaseRole,
    Link,
    Password,
    /// A session from the identity provider.
    Oidc,
    /// A one-time code on top of any other, for one decision.
    Totp,
    /// A fresh login at the identity provider, for one decision.
    OidcFresh,
}

#[derive(Debug, Clone)]
pub enum Principal {
    Agent(Agent),
    Person(Person),
}

#[derive(Debug, Clone)]
pub struct Agent {
    pub id: AgentId,
    pub tenant: String,
    pub name: String,
    pub token: TokenId,
    pub strength: Strength,
    /// The tokens that this one was delegated from, and then itself.
    pub chain: Vec<TokenId>,
    pub delegation: Delegation,
    pub expires_at: Option<DateTime<Utc>>,
    /// Whether a draft of its has been rejected of late.
    pub has_rejections: bool,
}

/// What each step of delegation has added. Empty for a token that an admin made.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Delegation {
    pub scopes: Vec<Vec<Scope>>,
    pub budgets: Vec<(TokenId, RunBudget)>,
}

#[derive(Debug, Clone)]
pub struct Person {
    pub id: UserId,
    pub name: String,
    pub token: TokenId,
    pub strength: Strength,
    /// The tenants in which this person is a reviewer or an admin.
    pub reviews_for: Vec<String>,
    pub admin_of: Vec<String>,
    /// Those in which they have the role compliance.
    pub oversees: Vec<String>,
    /// The destinations whose drafts they may decide.
    pub decides: Vec<String>,
    /// The destinations that name other reviewers, outside the tenants in which they are an admin.
    pub hidden: Vec<String>,
}

#[derive(sqlx::FromRow)]
struct Row {
    hash: TokenHash,
    token: TokenId,
    purpose: Purpose,
    strength: Strength,
    chain: Vec<TokenId>,
    delegation: Option<Json<Delegation>>,
    expires_at: Option<DateTime<Utc>>,
    holder: uuid::Uuid,
    agent_name: Option<String>,
    agent_tenant: Option<String>,
    has_rejections: bool,
}

/// Of a row of `tokens`.
macro_rules! is_valid {
    () => {
        "revoked_at IS NULL AND (expires_at IS NULL OR expires_at > now())"
    };
}
pub(super) use is_valid;

impl Store {
    /// Also notes each token's use, to the minute.
    pub async fn principals(
        &self,
        connection: &mut PgConnection,
        presented: Vec<(TokenHash, Purpose)>,
    ) -> Result<Vec<Option<Principal>>> {
        let rows: Vec<Row> = sqlx::query_as(concat!(
            "WITH valid AS (
                SELECT * FROM tokens WHERE hash = ANY($1) AND ", is_valid!(), "),
             used AS (
                UPDATE tokens SET last_used_at = now() WHERE id = ANY (ARRAY(
                    SELECT id FROM tokens
                    WHERE id = ANY (ARRAY(SELECT id FROM valid WHERE last_used_at IS NULL OR last_used_at < now() - interval '1 minute'))
                    FOR NO KEY UPDATE SKIP LOCKED)))
             SELECT hash, t.id AS token, purpose, strength, chain, delegation, expires_at, coalesce(agent_id, user_id) AS holder,
                    a.name AS agent_name, a.tenant AS agent_tenant, EXISTS (SELECT FROM rejections WHERE agent_id = a.id) AS has_rejections
             FROM valid t LEFT JOIN agents a ON a.id = t.agent_id"
        ))
        .bind(column(&presented, |(hash, _)| hash.as_slice()))
        .fetch_all(&mut *connection)
        .await?;
        let mut principals = HashMap::new();
        for row in rows {
            principals.insert(
                (row.hash, row.purpose),
                Self::principal(connection, row).await?,
            );
        }
        Ok(presented
            .iter()
            .map(|token| principals.get(token).cloned())
            .collect())
    }

    async fn principal(connection: &mut PgConnection, row: Row) -> Result<Principal> {
        let Row {
            token,
            strength,
            chain,
            expires_at,
            has_rejections,
            holder,
            ..
        } = row;
        if let Some((name, tenant)) = row.agent_name.zip(row.agent_tenant) {
            let delegation = row.delegation.map(|json| json.0).unwrap_or_default();
            return Ok(Principal::Agent(Agent {
                id: AgentId(holder),
                tenant,
                name,
                token,
                strength,
                chain,
                delegation,
                expires_at,
                has_rejections,
            }));
        }
        let (name, reviews_for, admin_of, oversees, decides, hidden) = sqlx::query_as(
            "SELECT u.name, reviews_for, admin_of, oversees, decides, ARRAY(
                SELECT name FROM destinations WHERE tenant = ANY(reviews_for) AND tenant <> ALL(admin_of) AND name <> ALL(decides))
             FROM users u, LATERAL (SELECT
                ARRAY(SELECT DISTINCT tenant FROM user_roles WHERE user_id = u.id AND role <> 'compliance') AS reviews_for,
                ARRAY(SELECT tenant FROM user_roles WHERE user_id = u.id AND role = 'admin') AS admin_of,
                ARRAY(SELECT tenant FROM user_roles WHERE user_id = u.id AND role = 'compliance') AS oversees,
                ARRAY(SELECT destination FROM deciders WHERE user_id = u.id) AS decides) rights
             WHERE u.id = $1",
        )
        .bind(holder)
        .fetch_one(connection)
        .await?;
        Ok(Principal::Person(Person {
            id: UserId(holder),
            name,
            token,
            strength,
            reviews_for,
            admin_of,
            oversees,
            decides,
            hidden,
        }))
    }
}
