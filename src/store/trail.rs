//! Reading the whole audit trail, in the order in which it is verified.

use futures_util::TryStreamExt;
use sqlx::{Connection, PgConnection};

use super::seals::event_line;
use super::{Result, Store, StoreError};
use crate::audit::{Header, KeyChain, PublicKey, Seal, SigningKey, Statement};

pub enum Record<'a> {
    Event(&'a str),
    Seal(&'a Seal),
}

/// The trail as far as it was sealed when this was opened. While it is open, nothing is purged from it.
pub struct Trail {
    /// Out of the pool, so that its lock ends with it.
    connection: PgConnection,
    pub header: Header,
    pub first_key: Option<PublicKey>,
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
        let purged_through = serde_json::from_str::<Statement>(&statement)
            .unwrap_or_default()
            .purged_through;
        let keys = match self.signing_keys().await {
            Err(StoreError::Unreadable) => Vec::new(),
            keys => keys?,
        };
        Ok(Trail {
            header: Header {
                pubgate_audit: Header::FORMAT,
                keys: KeyChain::of(&keys),
                purged_through,
            },
            first_key: keys.first().map(SigningKey::public),
            connection,
            last_number,
            next_number: i64::MIN,
            next_event: i64::MIN,
        })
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
            visit(Record::Event(&line));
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
