//! Telling other nodes that a stage has work. One `NOTIFY` a draft would halve the throughput, so callers gather them.

use sqlx::postgres::PgListener;

use super::{Result, Store, column};
use crate::draft::Lane;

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
