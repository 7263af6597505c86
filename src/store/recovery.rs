//! Making a restored database safe to serve. What it remembers as pending may have been sent,
//! rejected or revoked since, and only a person can tell.

use chrono::{DateTime, Utc};
use serde_json::json;
use sqlx::{Connection, PgConnection};

use super::events::NewEvent;
use super::switches::stop_within;
use super::{Database, Result, Selection, Store, Switch};
use crate::crypto::Vault;

#[derive(Default, serde::Serialize, sqlx::FromRow)]
pub struct Recovered {
    pub drafts: i64,
    pub approvals: i64,
}

impl Store {
    pub async fn was_restored_after(&self, time: DateTime<Utc>) -> Result<bool> {
        was_restored_after(&mut *self.pool.acquire().await?, &self.vault, time).await
    }
}

impl Database {
    /// After a restore by other means. `closed` is this database's store, for its key.
    pub async fn recover(&self, closed: &Store) -> anyhow::Result<Recovered> {
        let mut connection = self.connect_alone().await?;
        let mut transaction = connection.begin().await?;
        let recovered = doubt_what_was_open(&mut transaction, &closed.vault, None).await?;
        transaction.commit().await?;
        connection.close().await?;
        Ok(recovered)
    }
}

pub(super) async fn doubt_what_was_open(
    transaction: &mut PgConnection,
    vault: &Vault,
    as_of: Option<DateTime<Utc>>,
) -> Result<Recovered> {
    stop_within(
        transaction,
        None,
        &Selection::default(),
        Switch::BY_OPERATOR,
    )
    .await?;
    // With no `check_at`, no adapter looks for them: it would miss an attempt of which it has no record, and send again.
    // A draft without a verdict may hold a secret, so it becomes `unknown` as it is judged.
    let recovered: Recovered = sqlx::query_as(
        "WITH doubted AS (
            UPDATE drafts SET restored = true, dismissed = false, check_at = NULL,
                state = CASE state WHEN 'received' THEN state ELSE 'unknown' END,
                expires_at = CASE WHEN verdict = 'review' THEN now() ELSE expires_at END
            WHERE finished_at IS NULL AND NOT shadow AND NOT restored RETURNING id, tenant, chain, state, action_hash),
         letters AS (UPDATE inbox SET restored = true WHERE request IS NOT NULL AND NOT restored RETURNING id),
         voided AS (UPDATE decisions SET stands = false WHERE stands AND approves AND draft_id IN (SELECT id FROM doubted) RETURNING draft_id),
         unswept AS (DELETE FROM strays WHERE draft_id IN (SELECT id FROM doubted)),
         signed_out AS (DELETE FROM tokens WHERE user_id IS NOT NULL AND purpose <> 'api'),
         logged AS (
            INSERT INTO events (tenant, kind, chain, draft_id, action_hash, detail)
            SELECT tenant, 'draft.unknown', chain, id, action_hash, jsonb_build_object('code', 'restored') FROM doubted WHERE state = 'unknown')
         SELECT (SELECT count(*) FROM doubted) + (SELECT count(*) FROM letters) AS drafts, (SELECT count(*) FROM voided) AS approvals",
    )
    .fetch_one(&mut *transaction)
    .await?;
    // A WordPress client may still hold a number that was given out after the backup.
    sqlx::raw_sql("SELECT setval(ids, nextval(ids) + 1000000) FROM pg_get_serial_sequence('provisional_ids', 'number') ids").execute(&mut *transaction).await?;
    let at = Utc::now();
    let detail = json!({"as_of": as_of, "doubted": recovered, "at": at, "proof": proof(vault, at)});
    NewEvent::general("installation.restored", detail)
        .write(transaction)
        .await?;
    Ok(recovered)
}

/// Whether someone with the key has restored the database after `time`. A seal from before that is gone for a known reason.
pub(super) async fn was_restored_after(
    connection: &mut PgConnection,
    vault: &Vault,
    time: DateTime<Utc>,
) -> Result<bool> {
    let restores = sqlx::query_as(
        "SELECT detail->>'at', detail->>'proof' FROM events WHERE kind = 'installation.restored'",
    );
    let restores: Vec<(Option<String>, Option<String>)> = restores.fetch_all(connection).await?;
    let is_proven = |(at, given): &(Option<String>, Option<String>)| {
        at.as_ref()
            .and_then(|at| at.parse().ok())
            .is_some_and(|at| at > time && Some(proof(vault, at)) == *given)
    };
    Ok(restores.iter().any(is_proven))
}

fn proof(vault: &Vault, at: DateTime<Utc>) -> String {
    hex::encode(vault.fingerprint("restore", at.to_rfc3339().as_bytes()))
}
