//! The audit trail. Statements that move many drafts at once write their events themselves.

use chrono::{DateTime, Utc};
use serde_json::{Value, json};
use sqlx::PgExecutor;
use uuid::Uuid;

use super::{Agent, Person, Principal, Result, Store, Strength};
use crate::draft::{ActionHash, DraftId, TokenId};

/// The tenant of an event that concerns the whole installation.
const EVERY_TENANT: &str = "*";
/// An agent in a loop must not fill the trail with refusals.
const DENIALS_A_MINUTE: i64 = 60;

/// Who acted, and with what.
#[derive(Clone, Copy)]
pub struct Actor {
    pub(super) id: Uuid,
    pub(super) token: TokenId,
    strength: Strength,
}

impl From<&Agent> for Actor {
    fn from(agent: &Agent) -> Self {
        Self {
            id: agent.id.0,
            token: agent.token,
            strength: agent.strength,
        }
    }
}

impl From<&Person> for Actor {
    fn from(person: &Person) -> Self {
        Self {
            id: person.id.0,
            token: person.token,
            strength: person.strength,
        }
    }
}

impl From<&Principal> for Actor {
    fn from(principal: &Principal) -> Self {
        match principal {
            Principal::Agent(agent) => agent.into(),
            Principal::Person(person) => person.into(),
        }
    }
}

impl Actor {
    pub(super) fn proof(self) -> Value {
        json!({"token": self.token, "strength": self.strength})
    }

    pub(super) fn with_strength(self, strength: Strength) -> Self {
        Self { strength, ..self }
    }
}

/// `detail` takes ids, codes and counts, never text from a draft or a person.
pub(super) struct NewEvent<'a> {
    pub tenant: &'a str,
    pub kind: &'a str,
    /// `None` for the gateway itself and the command line.
    pub actor: Option<Actor>,
    pub draft: Option<DraftId>,
    pub action_hash: Option<ActionHash>,
    pub detail: Value,
}

impl<'a> NewEvent<'a> {
    /// Something that the gateway or its operator did, to no tenant or draft in particular.
    pub fn general(kind: &'a str, detail: Value) -> Self {
        Self {
            tenant: EVERY_TENANT,
            kind,
            actor: None,
            draft: None,
            action_hash: None,
            detail,
        }
    }

    /// An empty `tenant` means all.
    pub fn by(actor: Option<Actor>, tenant: &'a str, kind: &'a str, detail: Value) -> Self {
        let general = Self::general(kind, detail);
        Self {
            actor,
            tenant: if tenant.is_empty() {
                general.tenant
            } else {
                tenant
            },
            ..general
        }
    }

    pub fn on(self, draft: DraftId, action_hash: Option<ActionHash>) -> Self {
        Self {
            draft: Some(draft),
            action_hash,
            ..self
        }
    }

    pub async fn write(mut self, executor: impl PgExecutor<'_>) -> Result<()> {
        if let Some(actor) = self.actor {
            self.detail["by"] = actor.proof();
        }
        sqlx::query(
            "INSERT INTO events (tenant, kind, actor_id, draft_id, action_hash, detail, chain)
             VALUES ($1, $2, $3, $4, $5, $6,
                     coalesce((SELECT chain FROM tokens WHERE id = $7 AND agent_id IS NOT NULL), (SELECT chain FROM drafts WHERE id = $4)))",
        )
        .bind(self.tenant)
        .bind(self.kind)
        .bind(self.actor.map(|actor| actor.id))
        .bind(self.draft)
        .bind(self.action_hash)
        .bind(self.detail)
        .bind(self.actor.map(|actor| actor.token))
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
    /// The draft that took this one back.
    pub by_draft: Option<DraftId>,
}

impl Store {
    /// The latest events of a draft, oldest first.
    pub async fn events_of(&self, draft: DraftId) -> Result<Vec<Event>> {
        let events = sqlx::query_as(
            "SELECT at, kind, coalesce(a.name, u.name) AS actor, (detail->>'by_draft')::uuid AS by_draft
             FROM (SELECT * FROM events WHERE draft_id = $1 AND kind LIKE 'draft.%' ORDER BY id DESC LIMIT 100) e
             LEFT JOIN agents a ON a.id = actor_id LEFT JOIN users u ON u.id = actor_id
             ORDER BY e.id",
        );
        Ok(events.bind(draft).fetch_all(&self.pool).await?)
    }

    /// An empty `tenant` means all.
    pub async fn record(
        &self,
        actor: Option<Actor>,
        tenant: &str,
        kind: &'static str,
        detail: Value,
    ) -> Result<()> {
        NewEvent::by(actor, tenant, kind, detail)
            .write(&self.pool)
            .await
    }

    /// Once an hour for one person and version.
    pub async fn record_look(
        &self,
        actor: Option<Actor>,
        tenant: &str,
        draft: DraftId,
        hash: Option<ActionHash>,
    ) -> Result<()> {
        let recent = sqlx::query_scalar(
            "SELECT EXISTS (SELECT FROM events WHERE draft_id = $1 AND kind = 'content.viewed' AND actor_id = $2
                AND action_hash IS NOT DISTINCT FROM $3 AND at > now() - interval '1 hour')",
        );
        if recent
            .bind(draft)
            .bind(actor.map(|actor| actor.id))
            .bind(hash)
            .fetch_one(&self.pool)
            .await?
        {
            return Ok(());
        }
        NewEvent::by(actor, tenant, "content.viewed", json!({}))
            .on(draft, hash)
            .write(&self.pool)
            .await
    }

    /// Past a rate, the refusals of one agent or person are only counted.
    pub async fn record_denial(
        &self,
        actor: Actor,
        tenant: &str,
        code: &'static str,
    ) -> Result<()> {
        let denials: i64 = sqlx::query_scalar(
            "INSERT INTO usage (account, minute, denials) VALUES ($1, date_trunc('minute', now()), 1)
             ON CONFLICT (account, minute) DO UPDATE SET denials = usage.denials + 1 RETURNING denials",
        )
        .bind(actor.id)
        .fetch_one(&self.pool)
        .await?;
        if denials > DENIALS_A_MINUTE {
            return Ok(());
        }
        self.record(
            Some(actor),
            tenant,
            "request.denied",
            json!({"code": code, "last_recorded_this_minute": denials == DENIALS_A_MINUTE}),
        )
        .await
    }
}
