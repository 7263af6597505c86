//! Registered secrets and allowed values, both as keyed fingerprints.
//!
//! Each change starts a new generation, so waiting drafts are judged again before they can leave.

use chrono::{DateTime, Utc};
use serde_json::json;
use sqlx::{Postgres, Transaction};
use uuid::Uuid;

use super::events::NewEvent;
use super::{Actor, Result, Sealed, Store};
use crate::scan::{Fingerprint, Fingerprinter};

pub struct RegisteredSecret {
    pub name: String,
    pub since: DateTime<Utc>,
}

pub struct Allowance {
    pub fingerprint: Fingerprint,
    pub reason: String,
    pub expires_at: DateTime<Utc>,
}

impl Store {
    pub fn fingerprinter(&self) -> Fingerprinter {
        Fingerprinter::new(self.fingerprint("scanned values", b""))
    }

    /// Takes names and values, and keeps no value. Returns how many were new.
    pub async fn register_secrets(&self, secrets: &[(&str, String)]) -> Result<u64> {
        let (keyed, mut transaction, mut added) =
            (self.fingerprinter(), self.pool.begin().await?, 0);
        for (name, value) in secrets {
            let id = Uuid::now_v7();
            let insert = sqlx::query(
                "INSERT INTO registered_secrets VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
            )
            .bind(id)
            .bind(keyed.fingerprint(value).0)
            .bind(self.fingerprint("secret name", name.as_bytes()))
            .bind(self.seal(Sealed::SecretName, id, name))
            .bind(keyed.prints(value));
            added += insert.execute(&mut *transaction).await?.rows_affected();
        }
        publish(
            transaction,
            added,
            NewEvent::general("secret.registered", json!({"count": added})),
        )
        .await
    }

    /// Returns how many values had that name.
    pub async fn unregister_secret(&self, name: &str) -> Result<u64> {
        let mut transaction = self.pool.begin().await?;
        let delete = sqlx::query("DELETE FROM registered_secrets WHERE name_hash = $1")
            .bind(self.fingerprint("secret name", name.as_bytes()));
        let removed = delete.execute(&mut *transaction).await?.rows_affected();
        publish(
            transaction,
            removed,
            NewEvent::general("secret.removed", json!({"count": removed})),
        )
        .await
    }

    pub async fn registered_secrets(&self) -> Result<Vec<RegisteredSecret>> {
        let rows: Vec<(Uuid, Vec<u8>, DateTime<Utc>)> = sqlx::query_as(
            "SELECT id, sealed_name, created_at FROM registered_secrets ORDER BY id",
        )
        .fetch_all(&self.pool)
        .await?;
        rows.into_iter()
            .map(|(id, name, since)| {
                Ok(RegisteredSecret {
                    name: self.open(Sealed::SecretName, id, &name)?,
                    since,
                })
            })
            .collect()
    }

    /// Of the destinations' credentials and all registered secrets, run together.
    pub async fn secret_prints(&self) -> Result<Vec<u8>> {
        let prints = sqlx::query_scalar(
            "SELECT credential_prints || (SELECT coalesce(string_agg(prints, ''::bytea), '') FROM registered_secrets) FROM installation",
        );
        Ok(prints.fetch_one(&self.pool).await?)
    }

    /// Replaces an earlier allowance for the same value.
    pub async fn allow(
        &self,
        actor: Option<Actor>,
        Allowance {
            fingerprint,
            reason,
            expires_at,
        }: &Allowance,
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("INSERT INTO allowances VALUES ($1, $2, $3) ON CONFLICT (fingerprint) DO UPDATE SET sealed_reason = $2, expires_at = $3")
            .bind(fingerprint.0)
            .bind(self.seal(Sealed::AllowanceReason, Uuid::from_bytes(fingerprint.0), reason))
            .bind(expires_at)
            .execute(&mut *transaction)
            .await?;
        publish(
            transaction,
            1,
            NewEvent::by(
                actor,
                "",
                "allowance.granted",
                json!({"fingerprint": fingerprint, "expires_at": expires_at}),
            ),
        )
        .await
        .map(drop)
    }

    /// False if the value was not allowed.
    pub async fn disallow(&self, actor: Option<Actor>, fingerprint: Fingerprint) -> Result<bool> {
        let mut transaction = self.pool.begin().await?;
        let delete =
            sqlx::query("DELETE FROM allowances WHERE fingerprint = $1").bind(fingerprint.0);
        let removed = delete.execute(&mut *transaction).await?.rows_affected();
        Ok(publish(
            transaction,
            removed,
            NewEvent::by(
                actor,
                "",
                "allowance.removed",
                json!({"fingerprint": fingerprint}),
            ),
        )
        .await?
            == 1)
    }

    pub async fn allowances(&self) -> Result<Vec<Allowance>> {
        let rows: Vec<([u8; 16], Vec<u8>, DateTime<Utc>)> =
            sqlx::query_as("SELECT fingerprint, sealed_reason, expires_at FROM allowances WHERE expires_at > now() ORDER BY expires_at")
                .fetch_all(&self.pool)
                .await?;
        let open = |(fingerprint, reason, expires_at): (_, Vec<u8>, _)| {
            let reason = self.open(
                Sealed::AllowanceReason,
                Uuid::from_bytes(fingerprint),
                &reason,
            )?;
            Ok(Allowance {
                fingerprint: Fingerprint(fingerprint),
                reason,
                expires_at,
            })
        };
        rows.into_iter().map(open).collect()
    }

    pub(super) async fn end_expired_allowances(&self) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let ended = sqlx::query("DELETE FROM allowances WHERE expires_at <= now()")
            .execute(&mut *transaction)
            .await?
            .rows_affected();
        publish(
            transaction,
            ended,
            NewEvent::general("allowance.expired", json!({"count": ended})),
        )
        .await
        .map(drop)
    }
}

/// Commits `changes` rows' worth of change with a new generation and its event, and returns their number.
pub(super) async fn publish(
    mut transaction: Transaction<'_, Postgres>,
    changes: u64,
    event: NewEvent<'_>,
) -> Result<u64> {
    if changes > 0 {
        sqlx::query("UPDATE installation SET generation = generation + 1")
            .execute(&mut *transaction)
            .await?;
        event.write(&mut *transaction).await?;
    }
    transaction.commit().await?;
    Ok(changes)
}
