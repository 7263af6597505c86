//! Tokens that an agent makes for a sub-agent or a run.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde_json::json;
use sqlx::types::Json;

use super::budgets::Ledger;
use super::events::NewEvent;
use super::{Account, Agent, Amounts, Delegation, Measure, Overdrawn, Result, Store};
use crate::crypto::Token;
use crate::draft::TokenId;

pub struct NewDelegation<'a> {
    pub id: TokenId,
    pub parent: &'a Agent,
    pub delegation: &'a Delegation,
    /// The token never outlives its parent.
    pub lifetime: Duration,
    pub accounts: &'a [Account],
}

pub enum Delegated {
    Issued {
        token: Token,
        expires_at: DateTime<Utc>,
    },
    OverBudget(Overdrawn),
    ParentRevoked,
}

impl Store {
    pub async fn delegate(&self, new: NewDelegation<'_>) -> Result<Delegated> {
        let mut transaction = self.pool.begin().await?;
        let mut ledger = Ledger::open(&mut transaction, new.accounts).await?;
        if let Err(overdrawn) = ledger.charge(new.accounts, Amounts::one(Measure::Tokens)) {
            return Ok(Delegated::OverBudget(overdrawn));
        }
        let token = Token::generate();
        let expires_at = sqlx::query_scalar(
            "INSERT INTO tokens (id, hash, purpose, strength, agent_id, chain, delegation, expires_at)
             SELECT $1, $2, 'api', 'delegated_token', agent_id, chain || $1, $3, least(expires_at, now() + $4)
             FROM tokens WHERE id = $5 AND revoked_at IS NULL RETURNING expires_at",
        )
        .bind(new.id)
        .bind(token.hash())
        .bind(Json(new.delegation))
        .bind(new.lifetime)
        .bind(new.parent.token)
        .fetch_optional(&mut *transaction)
        .await?;
        let Some(expires_at) = expires_at else {
            return Ok(Delegated::ParentRevoked);
        };
        let detail =
            json!({"token": new.id, "expires_at": expires_at, "delegation": new.delegation});
        NewEvent::by(
            Some(new.parent.into()),
            &new.parent.tenant,
            "token.delegated",
            detail,
        )
        .write(&mut *transaction)
        .await?;
        ledger.write(&mut transaction).await?;
        transaction.commit().await?;
        Ok(Delegated::Issued { token, expires_at })
    }
}
