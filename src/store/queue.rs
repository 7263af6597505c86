//! The lists that reviewers work through.

use futures_util::TryStreamExt;
use serde_json::json;
use uuid::Uuid;

use super::drafts::{in_rare_state, is_rare, select_drafts};
use super::{Actor, Draft, Person, Result, Sealed, Store, storable};
use crate::draft::{Action, DraftId, State};
use crate::policy::Reason;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// Held, oldest first.
    Waiting,
    /// Unknown, mismatched, failed or expired, and not yet dealt with. Newest first.
    InTrouble,
    /// Newest first.
    All,
}

#[derive(Default, Clone)]
pub struct Sieve {
    pub destination: Option<String>,
    pub agent: Option<String>,
    pub reason: Option<Reason>,
    pub state: Option<State>,
}

#[derive(Default, Clone, Copy, sqlx::FromRow)]
pub struct Counts {
    pub waiting: i64,
    pub in_trouble: i64,
}

#[derive(sqlx::FromRow)]
struct Row {
    #[sqlx(flatten)]
    draft: Draft,
    sealed_action: Option<Vec<u8>>,
}

/// Text that has not been scanned yet could hold a secret, so it is not read.
macro_rules! sifted {
    ($which:expr, $order:literal) => {
        concat!(
            select_drafts!(
                ", (SELECT sealed_action FROM revisions WHERE draft_id = d.id AND revision = d.revision AND tier IS NOT NULL AND erasure IS NULL),
                 CASE WHEN approvals_needed > 1 THEN (SELECT count(*) FROM decisions WHERE draft_id = d.id AND stands AND expires_at > now()) ELSE 0 END AS approvals",
                "WHERE d.tenant = ANY($1) AND destination <> ALL($2) AND ($5::text IS NULL OR destination = $5)
                 AND ($6::text IS NULL OR a.name = $6) AND ($7::reason IS NULL OR $7 = ANY(reasons))
                 AND ($8::state IS NULL OR state = $8) AND "
            ),
            $which, " ORDER BY ", $order, " LIMIT $4"
        )
    };
}

impl Store {
    /// Hands `visit` each draft that follows `after`, without findings, decisions or reports, and with its
    /// body unless that is damaged. Only one body is in memory at a time.
    pub async fn list(
        &self,
        person: &Person,
        (listing, sieve): (Listing, &Sieve),
        after: Option<DraftId>,
        limit: u16,
        mut visit: impl FnMut(Draft, Option<Action>),
    ) -> Result<()> {
        let (sql, start) = match listing {
            Listing::Waiting => (sifted!("state = 'held' AND d.id > $3", "d.id"), Uuid::nil()),
            Listing::InTrouble => (
                sifted!(
                    "state IN ('unknown', 'mismatch', 'failed', 'expired') AND NOT dismissed AND d.id < $3",
                    "d.id DESC"
                ),
                Uuid::max(),
            ),
            Listing::All if sieve.state.is_some_and(is_rare) => (
                sifted!(in_rare_state!("$8", "$3"), "state DESC, d.id DESC"),
                Uuid::max(),
            ),
            Listing::All => (sifted!("d.id < $3", "d.id DESC"), Uuid::max()),
        };
        let mut rows = sqlx::query_as(sql)
            .bind(&person.reviews_for)
            .bind(&person.hidden)
            .bind(after.unwrap_or(DraftId(start)))
            .bind(i32::from(limit))
            .bind(name(&sieve.destination))
            .bind(name(&sieve.agent))
            .bind(sieve.reason)
            .bind(sieve.state)
            .fetch(&self.pool);
        while let Some(Row {
            draft,
            sealed_action,
        }) = rows.try_next().await?
        {
            let action = self.open_optional(Sealed::Action, draft.id.0, sealed_action);
            visit(draft, action.ok().flatten());
        }
        Ok(())
    }

    /// The next one after `current` that this person has yet to decide, going round to the first.
    pub async fn next_to_decide(
        &self,
        person: &Person,
        sieve: &Sieve,
        current: DraftId,
    ) -> Result<Option<DraftId>> {
        let next = sqlx::query_scalar(
            "SELECT next.id FROM (VALUES (1, $2), (2, $3)) rounds (round, start), LATERAL (
                SELECT id FROM drafts d
                WHERE state = 'held' AND id > start AND id <> $2 AND destination = ANY($1) AND tenant = ANY($8)
                  AND ($5::text IS NULL OR destination = $5) AND ($7::reason IS NULL OR $7 = ANY(reasons))
                  AND ($6::text IS NULL OR $6 = (SELECT name FROM agents WHERE id = agent_id))
                  AND NOT EXISTS (SELECT FROM decisions WHERE draft_id = d.id AND user_id = $4 AND stands AND expires_at > now())
                ORDER BY id LIMIT 1) next
             ORDER BY round LIMIT 1",
        )
        .bind(&person.decides)
        .bind(current)
        .bind(Uuid::nil())
        .bind(person.id)
        .bind(name(&sieve.destination))
        .bind(name(&sieve.agent))
        .bind(sieve.reason)
        .bind(&person.reviews_for);
        Ok(next.fetch_optional(&self.pool).await?)
    }

    pub async fn counts(&self, person: &Person) -> Result<Counts> {
        let counts = sqlx::query_as(
            "SELECT (SELECT count(*) FROM drafts WHERE state = 'held' AND tenant = ANY($1) AND destination <> ALL($2)) AS waiting,
                    (SELECT count(*) FROM drafts WHERE state IN ('unknown', 'mismatch', 'failed', 'expired') AND NOT dismissed
                        AND tenant = ANY($1) AND destination <> ALL($2)) AS in_trouble",
        );
        Ok(counts
            .bind(&person.reviews_for)
            .bind(&person.hidden)
            .fetch_one(&self.pool)
            .await?)
    }

    /// Those that the person could set aside.
    pub async fn expired(&self, person: &Person) -> Result<Vec<DraftId>> {
        let expired = sqlx::query_scalar(
            "SELECT id FROM drafts WHERE state = 'expired' AND NOT dismissed AND tenant = ANY($1) AND destination = ANY($2)",
        );
        Ok(expired
            .bind(&person.reviews_for)
            .bind(&person.decides)
            .fetch_all(&self.pool)
            .await?)
    }

    /// Takes drafts that ended badly off the lists of what needs a person. The caller has checked who may.
    pub async fn dismiss(&self, actor: Option<Actor>, drafts: &[DraftId]) -> Result<u64> {
        let dismissed = sqlx::query(
            "WITH dismissed AS (
                UPDATE drafts SET dismissed = true
                WHERE id = ANY($1) AND state IN ('mismatch', 'failed', 'expired', 'blocked') AND NOT dismissed RETURNING *)
             INSERT INTO events (tenant, kind, actor_id, chain, draft_id, action_hash, detail)
             SELECT tenant, 'draft.dismissed', $2, chain, id, action_hash, $3 FROM dismissed",
        )
        .bind(drafts)
        .bind(actor.map(|actor| actor.id))
        .bind(actor.map(|actor| json!({"by": actor.proof()})));
        Ok(dismissed.execute(&self.pool).await?.rows_affected())
    }
}

fn name(name: &Option<String>) -> Option<&str> {
    name.as_deref()
        .map(|name| storable(name).unwrap_or_default())
}
