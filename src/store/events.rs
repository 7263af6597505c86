//! The audit trail. Statements that move many drafts at once write their events themselves.

use chrono::{DateTime, Utc};
use serde_json::Value;
use sqlx::PgExecutor;
use uuid::Uuid;

use super::{Result, Store};
use crate::config::TENANT;
use crate::draft::{ActionHash, DraftId};

/// `detail` takes ids, codes and counts, never text from a draft or a person.
pub(super) struct NewEvent<'a> {
    pub tenant: &'a str,
    pub kind: &'a str,
    pub actor: Option<Uuid>,
    pub draft: Option<DraftId>,
    pub action_hash: Option<ActionHash>,
    pub detail: Option<Value>,
}

impl<'a> NewEvent<'a> {
    /// Something that the gateway or its operator did, to no draft in particular.
    pub fn general(kind: &'a str, detail: Value) -> Self {
        Self {
            tenant: TENANT,
            kind,
            actor: None,
            draft: None,
            action_hash: None,
            detail: Some(detail),
        }
    }

    pub async fn write(self, executor: impl PgExecutor<'_>) -> Result<()> {
        sqlx::query("INSERT INTO events (tenant, kind, actor_id, draft_id, action_hash, detail) VALUES ($1, $2, $3, $4, $5, $6)")
            .bind(self.tenant)
            .bind(self.kind)
            .bind(self.actor)
            .bind(self.draft)
            .bind(self.action_hash)
            .bind(self.detail)
            .execute(executor)
            .await?;
        Ok(())
    }
}

#[derive(sqlx::FromRow)]
pub struct Event {
    pub at: DateTime<Utc>,
    pub kind: String,
    /// The name of the agent or person.
    pub actor: Option<String>,
}

impl Store {
    /// The latest events of a draft, oldest first.
    pub async fn events_of(&self, draft: DraftId) -> Result<Vec<Event>> {
        let events = sqlx::query_as(
            "SELECT at, kind, coalesce(a.name, u.name) AS actor
             FROM (SELECT * FROM events WHERE draft_id = $1 ORDER BY id DESC LIMIT 100) e
             LEFT JOIN agents a ON a.id = actor_id LEFT JOIN users u ON u.id = actor_id
             ORDER BY e.id",
        );
        Ok(events.bind(draft).fetch_all(&self.pool).await?)
    }

    pub async fn record(&self, kind: &'static str, detail: Value) -> Result<()> {
        NewEvent::general(kind, detail).write(&self.pool).await
    }
}
