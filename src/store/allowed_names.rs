//! The names that may pass in one place. Each change starts a new generation, as the registry's do.

use chrono::{DateTime, Utc};
use serde_json::json;
use uuid::Uuid;

use super::events::NewEvent;
use super::registry::publish;
use super::{Actor, Result, Sealed, Store};
use crate::config::Audience;
use crate::policy::AllowedName;

pub struct ListedName {
    pub id: Uuid,
    pub since: DateTime<Utc>,
    pub name: AllowedName,
}

impl Store {
    pub async fn allow_name(&self, actor: Option<Actor>, name: &AllowedName) -> Result<()> {
        let (id, mut transaction) = (Uuid::now_v7(), self.pool.begin().await?);
        sqlx::query("INSERT INTO allowed_names VALUES ($1, $2, $3, $4, $5, $6, $7)")
            .bind(id)
            .bind(&name.tenant)
            .bind(&name.destination)
            .bind(&name.channel)
            .bind(name.audience)
            .bind(&name.kind)
            .bind(self.seal(Sealed::AllowedName, id, &name.value))
            .execute(&mut *transaction)
            .await?;
        let detail = json!({"entry": id, "destination": name.destination, "kind": name.kind});
        publish(
            transaction,
            1,
            NewEvent::by(actor, &name.tenant, "name.allowed", detail),
        )
        .await
        .map(drop)
    }

    pub async fn disallow_name(&self, actor: Option<Actor>, listed: &ListedName) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let delete = sqlx::query("DELETE FROM allowed_names WHERE id = $1").bind(listed.id);
        let removed = delete.execute(&mut *transaction).await?.rows_affected();
        let event = NewEvent::by(
            actor,
            &listed.name.tenant,
            "name.disallowed",
            json!({"entry": listed.id}),
        );
        publish(transaction, removed, event).await.map(drop)
    }

    pub async fn allowed_names(&self) -> Result<Vec<ListedName>> {
        #[derive(sqlx::FromRow)]
        struct Row(
            Uuid,
            String,
            String,
            Option<String>,
            Audience,
            String,
            Vec<u8>,
            DateTime<Utc>,
        );
        let rows: Vec<Row> = sqlx::query_as("SELECT * FROM allowed_names ORDER BY id")
            .fetch_all(&self.pool)
            .await?;
        let open = |Row(id, tenant, destination, channel, audience, kind, value, since)| {
            let value = self.open(Sealed::AllowedName, id, &value)?;
            Ok(ListedName {
                id,
                since,
                name: AllowedName {
                    tenant,
                    destination,
                    channel,
                    audience,
                    kind,
                    value,
                },
            })
        };
        rows.into_iter().map(open).collect()
    }
}
