//! What nodes learn of each other's work. One `NOTIFY` a draft would halve the throughput, so callers gather them.

use sqlx::postgres::PgListener;

use super::{Result, Store, column};
use crate::draft::{DraftId, Lane, State};

#[derive(PartialEq, Eq, Hash)]
pub enum Stage {
    Judging,
    Sending(Lane),
}

pub struct Calls(PgListener);

impl Store {
    pub async fn call_for(&self, stages: &[Stage]) -> Result<()> {
        let names = column(stages, |stage| match stage {
            Stage::Judging => String::new(),
            Stage::Sending(lane) => lane.to_string(),
        });
        sqlx::query("SELECT pg_notify('pubgate', name) FROM unnest($1::text[]) name")
            .bind(names)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Those that are no longer in the given state.
    pub async fn moved_on(&self, seen: &[(DraftId, State)]) -> Result<Vec<DraftId>> {
        let moved = sqlx::query_scalar(
            "SELECT id FROM unnest($1::uuid[], $2::state[]) seen (id, state) WHERE state <> (SELECT state FROM drafts WHERE id = seen.id)",
        );
        Ok(moved
            .bind(column(seen, |(id, _)| *id))
            .bind(column(seen, |(_, state)| *state))
            .fetch_all(&self.pool)
            .await?)
    }

    pub async fn calls(&self) -> Result<Calls> {
        let mut listener = PgListener::connect_with(&self.pool).await?;
        listener.listen("pubgate").await?;
        Ok(Calls(listener))
    }
}

impl Calls {
    pub async fn next(&mut self) -> Result<Stage> {
        Ok(match self.0.recv().await?.payload() {
            "" => Stage::Judging,
            lane => Stage::Sending(Lane::new(lane, None)),
        })
    }
}
