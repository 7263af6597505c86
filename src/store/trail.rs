//! Reading the whole audit trail, in the order in which it is verified.

use futures_util::TryStreamExt;
use sqlx::{Connection, PgConnection};

use super::seals::event_line;
use super::{Result, Store, StoreError};
use crate::audit::{Header, KeyChain, PublicKey, Seal, SigningKey, Statement};

pub enum Record<'a> {
    Event { line: &'a str, is_sealed: bool },
    Seal(&'a Seal),
}

/// The trail as far as it was sealed when this was opened. While it is open, nothing is purged from it.
pub struct Trail {
    /// Out of the pool, so that its lock ends with it.
    connection: PgConnection,
    pub header: Header,
    pub first_key: Option<PublicKey>,
    last: Statement,
    last_number: i64,
    next_number: i64,
    next_event: i64,
}

impl Store {
    pub async fn open_trail(&self) -> Result<Trail> {
        let mut connection = self.pool.acquire().await?.detach();
        sqlx::raw_sql("SELECT pg_advisory_lock_shared(hashtext('pubgate trail'))")
            .execute(&mut connection)
            .await?;
        let last: Option<(i64, String)> =
            sqlx::query_as("SELECT number, statement FROM seals ORDER BY number DESC LIMIT 1")
                .fetch_optional(&mut connection)
                .await?;
        let (last_number, statement) = last.unwrap_or_default();
        let last: Statement = serde_json::from_str(&statement).unwrap_or_default();
        let keys = match self.signing_keys().await {
            Err(StoreError::Unreadable) => Vec::new(),
            keys => keys?,
        };
        Ok(Trail {
            header: Header {
                pubgate_audit: Header::FORMAT,
                keys: KeyChain::of(&keys),
                purged_through: last.purged_through,
            },
            last,
            first_key: keys.first().map(SigningKey::public),
            connection,
            last_number,
            next_number: i64::MIN,
            next_event: i64::MIN,
        })
    }

    /// The first event that the rows behind the data-flow log contradict. `Some(None)` for a row that lacks its event.
    pub async fn first_contradiction(&self) -> Result<Option<Option<i64>>> {
        let first = sqlx::query_scalar(
            "WITH declared AS (SELECT id, detail FROM events WHERE kind = 'destination.declared'),
             known AS (SELECT since, jsonb_build_array(destination, extract(epoch FROM since), recipient, service, country) AS place FROM places)
             SELECT e.id FROM events e JOIN drafts d ON d.id = draft_id WHERE kind = 'draft.received' AND detail->>'destination' <> destination
             UNION ALL SELECT e.id FROM events e LEFT JOIN users u ON u.id = actor_id WHERE kind = 'draft.approved' AND detail->>'name' IS DISTINCT FROM name
             UNION ALL SELECT NULL FROM decisions c WHERE approves AND NOT EXISTS (
                SELECT FROM events e WHERE e.draft_id = c.draft_id AND kind = 'draft.approved' AND actor_id = user_id)
             UNION ALL SELECT id FROM declared FULL JOIN known ON place = detail->'place'
                WHERE place IS NULL OR id IS NULL AND since > (SELECT at FROM events ORDER BY id LIMIT 1) + interval '1 minute'
             ORDER BY 1 LIMIT 1",
 );
        Ok(first.fetch_optional(&self.pool).await?)
    }
}

impl Trail {
    /// Hands over the next few seals, each after its events. False once that was all, with the events beyond the last seal.
    pub async fn read(&mut self, mut visit: impl FnMut(Record<'_>)) -> Result<bool> {
        let seals = sqlx::query_as(
            "SELECT number, statement, signature, entries FROM seals WHERE number BETWEEN $1 AND $2 ORDER BY number LIMIT 8",
        );
        let rows: Vec<Numbered> = seals
            .bind(self.next_number)
            .bind(self.last_number)
            .fetch_all(&mut self.connection)
            .await?;
        let reach = |row: &Numbered| {
            row.seal
                .head
                .claim()
                .map_or(i64::MIN, |claim| claim.last_event)
        };
        let until = rows.iter().map(reach).max().unwrap_or(i64::MAX);
        let mut seals = Vec::from_iter(rows.iter().map(|row| (reach(row), &row.seal)))
            .into_iter()
            .peekable();
        let events = sqlx::query_as::<_, (i64, String)>(concat!(
            "SELECT ",
            event_line!(),
            " FROM events e WHERE id BETWEEN $1 AND $2 ORDER BY id"
        ));
        let mut events = events
            .bind(self.next_event)
            .bind(until)
            .fetch(&mut self.connection);
        while let Some((id, line)) = events.try_next().await? {
            while let Some((_, seal)) = seals.next_if(|(reach, _)| *reach < id) {
                visit(Record::Seal(seal));
            }
            visit(Record::Event {
                line: &line,
                is_sealed: self.last.has_passed(id),
            });
        }
        seals.for_each(|(_, seal)| visit(Record::Seal(seal)));
        self.next_event = self.next_event.max(until.saturating_add(1));
        Ok(rows
            .last()
            .and_then(|row| row.number.checked_add(1))
            .map(|next| self.next_number = next)
            .is_some())
    }

    pub async fn close(self) {
        let _ = self.connection.close().await;
    }
}

#[derive(sqlx::FromRow)]
struct Numbered {
    number: i64,
    #[sqlx(flatten)]
    seal: Seal,
}
