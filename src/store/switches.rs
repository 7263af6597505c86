//! The kill switch.
//!
//! Whatever takes authority away locks the `switches` table exclusively, and whatever uses
//! authority reads that table first. So once a stop or revocation has committed, no node can still
//! be granted a send, or record an approval, on what it saw before.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::json;
use sqlx::postgres::PgArguments;
use sqlx::{Arguments, PgConnection};

use super::alerts::{self, AlertKind};
use super::events::NewEvent;
use super::{Actor, Result, Store};
use crate::config::Operation;
use crate::draft::DraftId;

/// Whether selection `s` covers draft `d`. Stopping an agent does not keep a person from taking back what it sent.
macro_rules! covers {
    () => {
        "s.tenant IN ('', d.tenant) AND s.destination IN ('', d.destination)
         AND (s.agent = '' OR d.token_id IS NOT NULL AND s.agent = (SELECT name FROM agents WHERE id = d.agent_id))
         AND (s.operation IN ('', d.operation::text) OR s.operation = ANY (d.implied::text[]))"
    };
}
pub(super) use covers;

/// Whether a switch covers draft `d`.
macro_rules! is_stopped {
    () => {
        concat!(
            "EXISTS (SELECT FROM switches s WHERE ",
            super::switches::covers!(),
            ")"
        )
    };
}
pub(super) use is_stopped;

/// Whether the selection that [`Selection::arguments`] binds covers draft `d`.
macro_rules! is_selected {
    () => {
        concat!("EXISTS (SELECT FROM (VALUES ($1, $2, $3, $4)) s (tenant, agent, destination, operation) WHERE ", covers!(), ")")
    };
}

/// The drafts that match all four. An empty one matches any.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, serde::Deserialize, sqlx::FromRow)]
#[serde(default)]
pub struct Selection {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tenant: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub agent: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub destination: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub operation: String,
}

impl Selection {
    /// What it names. An agent or a destination implies its tenant.
    pub fn parts(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let tenant = if self.agent.is_empty() && self.destination.is_empty() {
            &*self.tenant
        } else {
            ""
        };
        [
            ("tenant", tenant),
            ("agent", &*self.agent),
            ("destination", &*self.destination),
            ("operation", &*self.operation),
        ]
        .into_iter()
        .filter(|(_, name)| !name.is_empty())
    }

    pub fn covers(
        &self,
        tenant: &str,
        agent: &str,
        destination: &str,
        operation: Operation,
    ) -> bool {
        [
            (&self.tenant, tenant),
            (&self.agent, agent),
            (&self.destination, destination),
            (&self.operation, &operation.to_string()),
        ]
        .iter()
        .all(|(chosen, name)| chosen.is_empty() || chosen == name)
    }

    pub fn covers_all_of(&self, tenant: &str, destination: &str) -> bool {
        ["", tenant].contains(&&*self.tenant)
            && ["", destination].contains(&&*self.destination)
            && self.agent.is_empty()
            && self.operation.is_empty()
    }

    fn arguments(&self) -> PgArguments {
        let mut arguments = PgArguments::default();
        for name in [
            &self.tenant,
            &self.agent,
            &self.destination,
            &self.operation,
        ] {
            arguments.add(name).expect("text encodes");
        }
        arguments
    }
}

impl std::fmt::Display for Selection {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let parts: Vec<_> = self
            .parts()
            .map(|(kind, name)| format!("{kind} {name}"))
            .collect();
        formatter.write_str(&if parts.is_empty() {
            "everything".to_owned()
        } else {
            parts.join(", ")
        })
    }
}

#[derive(sqlx::FromRow)]
pub struct Switch {
    #[sqlx(flatten)]
    pub selection: Selection,
    /// `admin`, `operator`, or the budget that the agent passed.
    pub cause: String,
    pub stopped_at: DateTime<Utc>,
}

impl Switch {
    pub const BY_ADMIN: &str = "admin";
    /// By someone who answers for every tenant, and only such a one lifts it.
    pub const BY_OPERATOR: &str = "operator";
    pub const BY_BUDGET: &str = "blocked_per_hour";
}

impl Store {
    /// False if it was stopped already.
    pub async fn stop(
        &self,
        actor: Option<Actor>,
        selection: &Selection,
        cause: &'static str,
    ) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let changed = stop_within(&mut transaction, actor, selection, cause).await?;
        transaction.commit().await?;
        Ok(changed)
    }

    /// False if it was not stopped.
    pub async fn resume(
        &self,
        actor: Option<Actor>,
        selection: &Selection,
        is_operator: bool,
    ) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let delete = sqlx::query_with(
            "WITH forgiven AS (UPDATE agents SET resumed_at = now() WHERE tenant = $1 AND name = $2),
                  settled AS (DELETE FROM alerts WHERE tenant = $1 AND kind = 'agent_stopped' AND subject = $2 AND due_at IS NULL)
             DELETE FROM switches WHERE (tenant, agent, destination, operation) = ($1, $2, $3, $4) AND ($5 OR cause <> 'operator')",
            selection.arguments(),
        );
        if delete
            .bind(is_operator)
            .execute(&mut *transaction)
            .await?
            .rows_affected()
            == 0
        {
            return Ok(false);
        }
        NewEvent::by(
            actor,
            &selection.tenant,
            "switch.resumed",
            json!({"selection": selection}),
        )
        .write(&mut *transaction)
        .await?;
        transaction.commit().await?;
        Ok(true)
    }

    pub async fn switches(&self) -> Result<Vec<Switch>> {
        Ok(
            sqlx::query_as("SELECT * FROM switches ORDER BY tenant, agent, destination, operation")
                .fetch_all(&self.pool)
                .await?,
        )
    }

    /// The sends that had begun and have no outcome yet. One whose lease ran out may still be running.
    pub async fn in_flight(&self, selection: &Selection) -> Result<Vec<DraftId>> {
        let drafts = sqlx::query_scalar_with(
            concat!(
                "SELECT id FROM drafts d WHERE check_at IS NOT NULL AND state IN ('sending', 'unknown')
                    AND EXISTS (SELECT FROM attempts WHERE draft_id = id AND number = d.attempts AND finished_at IS NULL) AND ",
                is_selected!(),
                " ORDER BY check_at"
            ),
            selection.arguments(),
        );
        Ok(drafts.fetch_all(&self.pool).await?)
    }

    /// How many drafts wait under this selection.
    pub async fn count_selected(&self, selection: &Selection) -> Result<i64> {
        let count = sqlx::query_scalar_with(
            concat!(
                "SELECT count(*) FROM drafts d WHERE finished_at IS NULL AND state <= 'cleared' AND ",
                is_selected!()
            ),
            selection.arguments(),
        );
        Ok(count.fetch_one(&self.pool).await?)
    }

    /// Cancels the selected drafts that a stop keeps waiting: all, or those overdue by `stale_after`.
    pub async fn cancel_stopped(
        &self,
        actor: Option<Actor>,
        selection: &Selection,
        stale_after: Option<Duration>,
    ) -> Result<u64> {
        let cancel = sqlx::query_with(
            concat!(
                "WITH cancelled AS (
                    UPDATE drafts d SET state = 'cancelled', finished_at = now(), check_at = NULL
                    WHERE finished_at IS NULL AND state <= 'cleared' AND coalesce(due_at <= now() - $5, true) AND ",
                is_selected!(),
                " AND ",
                is_stopped!(),
                "   RETURNING id, tenant, chain, action_hash)
                 INSERT INTO events (tenant, kind, actor_id, chain, draft_id, action_hash, detail)
                 SELECT tenant, 'draft.cancelled', $6, chain, id, action_hash, jsonb_build_object('code', 'stopped') FROM cancelled"
            ),
            selection.arguments(),
        );
        Ok(cancel
            .bind(stale_after)
            .bind(actor.map(|actor| actor.id))
            .execute(&self.pool)
            .await?
            .rows_affected())
    }
}

pub(super) async fn stop_within(
    transaction: &mut PgConnection,
    actor: Option<Actor>,
    selection: &Selection,
    cause: &'static str,
) -> Result<bool> {
    hold_back_sends(transaction).await?;
    let insert = sqlx::query_with(
            "INSERT INTO switches VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (tenant, agent, destination, operation) DO UPDATE SET cause = $5 WHERE $5 = 'operator' AND switches.cause <> $5",
            selection.arguments(),
        );
    let changed = insert
        .bind(cause)
        .execute(&mut *transaction)
        .await?
        .rows_affected()
        == 1;
    if changed {
        NewEvent::by(
            actor,
            &selection.tenant,
            "switch.stopped",
            json!({"selection": selection, "cause": cause}),
        )
        .write(&mut *transaction)
        .await?;
        if cause == Switch::BY_BUDGET {
            alerts::raise(
                &mut *transaction,
                &selection.tenant,
                AlertKind::AgentStopped,
                &selection.agent,
            )
            .await?;
        }
    }
    Ok(changed)
}

/// For whatever takes authority away.
pub(super) async fn hold_back_sends(transaction: &mut PgConnection) -> Result<()> {
    sqlx::raw_sql("LOCK TABLE switches")
        .execute(transaction)
        .await?;
    Ok(())
}

/// For whatever uses authority.
pub(super) async fn hold_back_revocations(transaction: &mut PgConnection) -> Result<()> {
    sqlx::raw_sql("LOCK TABLE switches IN ACCESS SHARE MODE")
        .execute(transaction)
        .await?;
    Ok(())
}
