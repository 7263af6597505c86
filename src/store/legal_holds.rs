//! Legal holds. What one covers is neither erased nor purged.

use chrono::{DateTime, Utc};
use serde_json::json;
use sqlx::PgConnection;
use uuid::Uuid;

use super::events::NewEvent;
use super::{Actor, Result, Sealed, Store};
use crate::draft::DraftId;

/// The id of a hold that covers draft `d`, or NULL.
macro_rules! legal_hold {
    () => {
        "(SELECT h.id FROM legal_holds h WHERE h.tenant = d.tenant AND coalesce(d.id = ANY(h.drafts), true)
            AND coalesce(h.destination = d.destination, true) AND coalesce(d.created_at >= h.since, true) AND coalesce(d.created_at < h.until, true)
            AND (h.agent IS NULL OR h.agent = (SELECT name FROM agents WHERE id = d.agent_id)) LIMIT 1)"
    };
}
pub(super) use legal_hold;

/// It covers the tenant's drafts that fit all that it names, future ones too.
#[derive(sqlx::FromRow)]
pub struct LegalHold {
    pub id: Uuid,
    pub tenant: String,
    pub agent: Option<String>,
    pub destination: Option<String>,
    pub since: Option<DateTime<Utc>>,
    pub until: Option<DateTime<Utc>>,
    pub drafts: Option<Vec<DraftId>>,
    pub created_at: DateTime<Utc>,
    #[sqlx(skip)]
    pub reason: String,
}

impl Store {
    pub async fn place_hold(&self, actor: Option<Actor>, hold: &LegalHold) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("INSERT INTO legal_holds VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)")
            .bind(hold.id)
            .bind(&hold.tenant)
            .bind(&hold.agent)
            .bind(&hold.destination)
            .bind(hold.since)
            .bind(hold.until)
            .bind(&hold.drafts)
            .bind(hold.created_at)
            .bind(self.seal(Sealed::HoldReason, hold.id, &hold.reason))
            .execute(&mut *transaction)
            .await?;
        NewEvent::by(
            actor,
            &hold.tenant,
            "legal_hold.placed",
            json!({"hold": hold.id}),
        )
        .write(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    /// False if these tenants have no such hold.
    pub async fn lift_hold(
        &self,
        actor: Option<Actor>,
        tenants: &[String],
        id: Uuid,
    ) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let delete = sqlx::query_scalar(
            "DELETE FROM legal_holds WHERE id = $1 AND tenant = ANY($2) RETURNING tenant",
        )
        .bind(id)
        .bind(tenants);
        let Some::<String>(tenant) = delete.fetch_optional(&mut *transaction).await? else {
            return Ok(false);
        };
        NewEvent::by(actor, &tenant, "legal_hold.lifted", json!({"hold": id}))
            .write(&mut *transaction)
            .await?;
        transaction.commit().await?;
        Ok(true)
    }

    pub async fn legal_holds(&self, tenants: &[String]) -> Result<Vec<LegalHold>> {
        #[derive(sqlx::FromRow)]
        struct Row {
            #[sqlx(flatten)]
            hold: LegalHold,
            sealed_reason: Vec<u8>,
        }
        let rows: Vec<Row> =
            sqlx::query_as("SELECT * FROM legal_holds WHERE tenant = ANY($1) ORDER BY id")
                .bind(tenants)
                .fetch_all(&self.pool)
                .await?;
        let open = |Row {
                        hold,
                        sealed_reason,
                    }| {
            Ok(LegalHold {
                reason: self.open(Sealed::HoldReason, hold.id, &sealed_reason)?,
                ..hold
            })
        };
        rows.into_iter().map(open).collect()
    }
}

/// For whatever destroys data. Once a hold has been placed, nothing that it covers still goes.
pub(super) async fn keep_holds_as_they_are(transaction: &mut PgConnection) -> Result<()> {
    sqlx::raw_sql("LOCK TABLE legal_holds IN SHARE MODE")
        .execute(transaction)
        .await?;
    Ok(())
}
