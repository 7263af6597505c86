//! Tokens, stored as hashes, and whom they stand for.

use std::collections::HashMap;
use std::time::Duration;

use serde_json::json;

use super::events::NewEvent;
use super::{Result, Role, Store};
use crate::crypto::{Token, TokenHash};
use crate::draft::{AgentId, TokenId, UserId};

/// A token works only for its purpose: a session cookie is no API token, and a link is no session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "token_purpose", rename_all = "snake_case")]
pub enum Purpose {
    Api,
    Session,
    Link,
}

#[derive(Debug, Clone, Copy)]
pub enum Holder {
    Agent(AgentId),
    User(UserId),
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
}

#[derive(Debug, Clone)]
pub struct Person {
    pub id: UserId,
    pub name: String,
    pub token: TokenId,
    /// The tenants whose drafts this person may read and decide.
    pub reviews_for: Vec<String>,
}

#[derive(sqlx::FromRow)]
struct Row {
    hash: TokenHash,
    token: TokenId,
    purpose: Purpose,
    holder: uuid::Uuid,
    name: String,
    agent_tenant: Option<String>,
    reviews_for: Vec<String>,
}

impl Row {
    fn principal(&self) -> Principal {
        let (name, token) = (self.name.clone(), self.token);
        match self.agent_tenant.clone() {
            Some(tenant) => Principal::Agent(Agent {
                id: AgentId(self.holder),
                tenant,
                name,
                token,
            }),
            None => Principal::Person(Person {
                id: UserId(self.holder),
                name,
                token,
                reviews_for: self.reviews_for.clone(),
            }),
        }
    }
}

impl Store {
    pub async fn issue_token(
        &self,
        holder: Holder,
        purpose: Purpose,
        lifetime: Option<Duration>,
    ) -> Result<Token> {
        let (id, token) = (TokenId::generate(), Token::generate());
        let (agent, user) = match holder {
            Holder::Agent(agent) => (Some(agent), None),
            Holder::User(user) => (None, Some(user)),
        };
        let mut transaction = self.pool.begin().await?;
        sqlx::query("INSERT INTO tokens (id, hash, purpose, agent_id, user_id, expires_at) VALUES ($1, $2, $3, $4, $5, now() + $6)")
            .bind(id)
            .bind(token.hash())
            .bind(purpose)
            .bind(agent)
            .bind(user)
            .bind(lifetime)
            .execute(&mut *transaction)
            .await?;
        let detail = json!({"token": id, "purpose": purpose, "agent": agent, "user": user});
        NewEvent::general("token.issued", detail)
            .write(&mut *transaction)
            .await?;
        transaction.commit().await?;
        Ok(token)
    }

    /// For each token, whom it stands for right now.
    pub async fn principals(
        &self,
        presented: Vec<(TokenHash, Purpose)>,
    ) -> Result<Vec<Option<Principal>>> {
        let rows: Vec<Row> = sqlx::query_as(
            "SELECT t.hash, t.id AS token, t.purpose, coalesce(a.id, u.id) AS holder,
                    coalesce(a.name, u.name) AS name, a.tenant AS agent_tenant,
                    ARRAY(SELECT tenant FROM user_roles WHERE user_id = u.id AND role = ANY($2)) AS reviews_for
             FROM tokens t LEFT JOIN agents a ON a.id = t.agent_id LEFT JOIN users u ON u.id = t.user_id
             WHERE t.hash = ANY($1) AND t.revoked_at IS NULL AND (t.expires_at IS NULL OR t.expires_at > now())",
        )
        .bind(super::column(&presented, |(hash, _)| hash.as_slice()))
        .bind([Role::Reviewer, Role::Admin])
        .fetch_all(&self.pool)
        .await?;
        let rows: HashMap<_, _> = rows.iter().map(|row| (row.hash, row)).collect();
        let find = |(hash, purpose): &(TokenHash, Purpose)| {
            rows.get(hash)
                .filter(|row| row.purpose == *purpose)
                .map(|row| row.principal())
        };
        Ok(presented.iter().map(find).collect())
    }

    /// Uses up a sign-in link or ends a session, and says whose it was.
    pub async fn spend_token(&self, token: &Token, purpose: Purpose) -> Result<Option<UserId>> {
        let user = sqlx::query_scalar(
            "DELETE FROM tokens WHERE hash = $1 AND purpose = $2 AND expires_at > now() RETURNING user_id",
        );
        Ok(user
            .bind(token.hash())
            .bind(purpose)
            .fetch_optional(&self.pool)
            .await?)
    }
}
