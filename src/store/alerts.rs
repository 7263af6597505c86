//! What admins have yet to be told. An alert is sent at least once, and the same one once an hour at most.

use sqlx::PgExecutor;

use super::{Result, Store};

#[derive(Debug, Clone, Copy, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum AlertKind {
    AgentStopped,
    CredentialRefused,
}

#[derive(sqlx::FromRow)]
pub struct Alert {
    pub tenant: String,
    pub kind: AlertKind,
    /// The name of the agent or the destination.
    pub subject: String,
}

pub(super) async fn raise(
    executor: impl PgExecutor<'_>,
    tenant: &str,
    kind: AlertKind,
    subject: &str,
) -> Result<()> {
    sqlx::query(
        "INSERT INTO alerts VALUES ($1, $2, $3)
         ON CONFLICT (tenant, kind, subject) DO UPDATE SET raised_at = now(), due_at = now() WHERE alerts.raised_at < now() - interval '1 hour'",
    )
    .bind(tenant)
    .bind(kind)
    .bind(subject)
    .execute(executor)
    .await?;
    Ok(())
}

impl Store {
    pub async fn raise_alert(&self, tenant: &str, kind: AlertKind, subject: &str) -> Result<()> {
        raise(&self.pool, tenant, kind, subject).await
    }

    /// Each comes up again a minute later, for up to a day, until [`Self::alert_sent`].
    pub async fn due_alerts(&self) -> Result<Vec<Alert>> {
        let alerts = sqlx::query_as(
            "UPDATE alerts SET due_at = CASE WHEN raised_at > now() - interval '1 day' THEN now() + interval '1 minute' END
             WHERE due_at <= now() RETURNING tenant, kind, subject",
        );
        Ok(alerts.fetch_all(&self.pool).await?)
    }

    pub async fn alert_sent(&self, alert: &Alert) -> Result<()> {
        let sent = sqlx::query(
            "UPDATE alerts SET due_at = NULL WHERE (tenant, kind, subject) = ($1, $2, $3)",
        );
        sent.bind(&alert.tenant)
            .bind(alert.kind)
            .bind(&alert.subject)
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}
