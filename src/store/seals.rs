//! Sealing the audit trail. Any number of nodes may try: they take turns, and each starts from the last seal.

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::json;
use sqlx::{PgConnection, PgExecutor};
use uuid::Uuid;

use super::events::NewEvent;
use super::{Actor, Result, Sealed, Store, StoreError, column};
use crate::audit::{CUT, Checkpoint, Gap, PublicKey, Seal, SigningKey, Statement};

const MOST_IN_A_SEAL: usize = 5000;
/// A transaction takes an event's id a moment before it gets an id of its own.
const SHORTEST_GAP: TimeDelta = TimeDelta::minutes(1);

/// The id and the line of event `e`. Its digest is sealed, so this must never change.
macro_rules! event_line {
    () => {
        "e.id, (SELECT row_to_json(line)::text FROM (
            SELECT e.id, e.at AT TIME ZONE 'UTC' AS at_utc, e.tenant, e.kind, e.actor_id, e.chain, e.draft_id,
                   encode(e.action_hash, 'hex') AS action_hash, e.detail) line)"
    };
}
pub(super) use event_line;

impl Store {
    /// Oldest first. They are stored encrypted, so whoever has only the database cannot add one.
    pub async fn signing_keys(&self) -> Result<Vec<SigningKey>> {
        self.signing_keys_in(&self.pool).await
    }

    async fn signing_keys_in(&self, executor: impl PgExecutor<'_>) -> Result<Vec<SigningKey>> {
        let seeds: Vec<Vec<u8>> =
            sqlx::query_scalar("SELECT sealed_seed FROM signing_keys ORDER BY number")
                .fetch_all(executor)
                .await?;
        let open = |(number, seed): (u128, &Vec<u8>)| {
            Ok(SigningKey::from_seed(&self.open(
                Sealed::SigningKey,
                Uuid::from_u128(number),
                seed,
            )?))
        };
        (0..).zip(&seeds).map(open).collect()
    }

    /// With `only_first`, does nothing if there is one.
    pub async fn add_signing_key(&self, actor: Option<Actor>, only_first: bool) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        take_turn(&mut transaction).await?;
        let number: i64 = sqlx::query_scalar("SELECT count(*) FROM signing_keys")
            .fetch_one(&mut *transaction)
            .await?;
        if number == 0 || !only_first {
            let seed: [u8; 32] = rand::random();
            let sealed = self.seal(
                Sealed::SigningKey,
                Uuid::from_u128(number.unsigned_abs().into()),
                &seed,
            );
            sqlx::query("INSERT INTO signing_keys VALUES ($1, $2)")
                .bind(number)
                .bind(sealed)
                .execute(&mut *transaction)
                .await?;
            let detail =
                json!({"number": number, "public_key": SigningKey::from_seed(&seed).public()});
            NewEvent::by(actor, "", "audit.key_added", detail)
                .write(&mut *transaction)
                .await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn last_seal(&self) -> Result<Option<Checkpoint>> {
        last_seal(&self.pool).await
    }

    /// Seals the next batch, if there is one. Returns the last seal, and whether more events wait. If the trail no
    /// longer has the seal `seen`, it gets an event that says so.
    pub async fn seal_events(
        &self,
        seen: Option<&Checkpoint>,
    ) -> Result<(Option<Checkpoint>, bool)> {
        let last = self.last_seal().await?;
        let newest: Option<i64> = sqlx::query_scalar("SELECT max(id) FROM events")
            .fetch_one(&self.pool)
            .await?;
        let is_complete = last
            .as_ref()
            .and_then(Checkpoint::claim)
            .is_some_and(|last| last.gaps.is_empty() && Some(last.last_event) >= newest);
        if is_complete && last.as_ref() == seen {
            return Ok((last, false));
        }
        let mut transaction = self.pool.begin().await?;
        take_turn(&mut transaction).await?;
        let sealed = self.extend_chain(&mut transaction, seen, None).await?;
        transaction.commit().await?;
        Ok(sealed)
    }

    /// The caller has its turn.
    pub(super) async fn extend_chain(
        &self,
        connection: &mut PgConnection,
        seen: Option<&Checkpoint>,
        purged_through: Option<i64>,
    ) -> Result<(Option<Checkpoint>, bool)> {
        let keys = self.signing_keys_in(&mut *connection).await?;
        let key = keys.last().ok_or(StoreError::Unreadable)?;
        let head = last_seal(&mut *connection).await?;
        // A seal that does not verify is no starting point. The chain shows the break.
        let last = head
            .as_ref()
            .and_then(|head| head.verified(&public(&keys)))
            .unwrap_or_default();
        if let Some((seen, claim)) = seen
            .filter(|_| seen != head.as_ref())
            .and_then(|seen| Some((seen, seen.claim()?)))
        {
            let kept = sqlx::query_scalar(
                "SELECT EXISTS (SELECT FROM seals WHERE number = $1 AND statement = $2)",
            );
            if claim.number >= last.purged_through
                && !kept
                    .bind(claim.number)
                    .bind(&seen.statement)
                    .fetch_one(&mut *connection)
                    .await?
                && !super::recovery::was_restored_after(connection, &self.vault, claim.at).await?
            {
                tracing::error!(
                    seal = claim.number,
                    "The audit trail has lost a seal. `pubgate audit verify` reports this from now on."
                );
                NewEvent::general(
                    CUT,
                    json!({"seal": claim.number, "last_event": claim.last_event}),
                )
                .write(&mut *connection)
                .await?;
            }
        }

        // Read before the events, so that a gap closes only after a look that followed its transactions' end.
        let (oldest_running, number): (i64, i64) = sqlx::query_as(
            "SELECT pg_snapshot_xmin(pg_current_snapshot())::text::bigint, (SELECT coalesce(max(number), 0) + 1 FROM seals)",
        )
        .fetch_one(&mut *connection)
        .await?;
        let events = unsealed(connection, &last).await?;
        let (ids, has_more, now) = (
            column(&events, |(id, _)| *id),
            events.len() == MOST_IN_A_SEAL,
            Utc::now(),
        );
        let is_open = |gap: &&Gap| {
            has_more || gap.horizon >= oldest_running || now - gap.since < SHORTEST_GAP
        };
        let mut gaps: Vec<_> = last.gaps.iter().filter(is_open).copied().collect();
        if events.is_empty() && gaps.len() == last.gaps.len() && purged_through.is_none() {
            return Ok((head, false));
        }
        let last_event = ids
            .last()
            .map_or(last.last_event, |&id| id.max(last.last_event));
        let horizon = sqlx::query_scalar("SELECT pg_current_xact_id()::text::bigint")
            .fetch_one(&mut *connection)
            .await?;
        gaps.push(Gap {
            first: last.last_event.saturating_add(1),
            last: last_event,
            since: now,
            horizon,
        });
        let statement = Statement {
            number,
            at: now,
            previous: head.map(|head| head.hash()).unwrap_or_default(),
            entries: Default::default(),
            key: keys.len() - 1,
            last_event,
            gaps: gaps.into_iter().flat_map(|gap| gap.without(&ids)).collect(),
            purged_through: purged_through.unwrap_or(last.purged_through),
        };
        let Seal { head, entries } = Seal::new(statement, &events, key);
        let insert = sqlx::query("INSERT INTO seals VALUES ($1, $2, $3, $4)")
            .bind(number)
            .bind(&head.statement)
            .bind(&head.signature)
            .bind(entries);
        insert.execute(connection).await?;
        Ok((Some(head), has_more))
    }

    /// Of the oldest seals from before `cutoff`, the last that leaves no gap and ends before the event `kept`.
    pub(super) async fn last_seal_to_purge(
        &self,
        connection: &mut PgConnection,
        cutoff: DateTime<Utc>,
        kept: i64,
    ) -> Result<Option<Statement>> {
        let keys = public(&self.signing_keys_in(&mut *connection).await?);
        let purged = last_seal(&mut *connection)
            .await?
            .and_then(|last| last.verified(&keys))
            .unwrap_or_default();
        let oldest = sqlx::query_as(
            "SELECT statement, signature FROM seals WHERE number > $1 ORDER BY number LIMIT 2000",
        )
        .bind(purged.purged_through);
        let oldest: Vec<Checkpoint> = oldest.fetch_all(connection).await?;
        let due: Vec<_> = oldest
            .iter()
            .map_while(|seal| {
                seal.claim()
                    .filter(|claim| claim.at < cutoff && claim.last_event < kept)
                    .map(|claim| (seal, claim))
            })
            .collect();
        // Whoever could backdate a seal could otherwise have the gateway destroy the evidence.
        Ok(due
            .into_iter()
            .rfind(|(_, claim)| claim.gaps.is_empty())
            .and_then(|(seal, _)| seal.verified(&keys)))
    }
}

pub(super) async fn take_turn(transaction: &mut PgConnection) -> Result<()> {
    sqlx::raw_sql("SELECT pg_advisory_xact_lock(hashtext('pubgate seals'))")
        .execute(transaction)
        .await?;
    Ok(())
}

async fn last_seal(executor: impl PgExecutor<'_>) -> Result<Option<Checkpoint>> {
    Ok(
        sqlx::query_as("SELECT statement, signature FROM seals ORDER BY number DESC LIMIT 1")
            .fetch_optional(executor)
            .await?,
    )
}

/// In the order of their ids.
async fn unsealed(connection: &mut PgConnection, last: &Statement) -> Result<Vec<(i64, String)>> {
    let ranges = last
        .gaps
        .iter()
        .map(|gap| (gap.first, gap.last))
        .chain([(last.last_event.saturating_add(1), i64::MAX)]);
    let (firsts, lasts): (Vec<_>, Vec<_>) = ranges.unzip();
    let events = sqlx::query_as(concat!(
        "SELECT ", event_line!(), " FROM unnest($1::bigint[], $2::bigint[]) ranges (first, last),
            LATERAL (SELECT * FROM events WHERE id BETWEEN first AND last ORDER BY id LIMIT $3) e ORDER BY e.id LIMIT $3"
    ));
    Ok(events
        .bind(firsts)
        .bind(lasts)
        .bind(MOST_IN_A_SEAL as i64)
        .fetch_all(connection)
        .await?)
}

fn public(keys: &[SigningKey]) -> Vec<PublicKey> {
    keys.iter().map(SigningKey::public).collect()
}
