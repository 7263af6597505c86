//! Carries `pubgate reload` to every node, and their answers back.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{Result, Sealed, Store};

#[derive(Serialize, Deserialize)]
pub struct ReloadAnswer {
    /// The address that the node listens on.
    pub node: String,
    pub error: Option<String>,
}

impl Store {
    /// Returns the request's number.
    pub async fn ask_for_reload(&self) -> Result<i32> {
        let ask = sqlx::query_scalar(
            "WITH old AS (DELETE FROM reload_answers WHERE reload < (SELECT reloads - 10 FROM installation))
             UPDATE installation SET reloads = reloads + 1 RETURNING reloads",
        );
        Ok(ask.fetch_one(&self.pool).await?)
    }

    /// The number of the latest request.
    pub async fn reloads_asked(&self) -> Result<i32> {
        Ok(sqlx::query_scalar("SELECT reloads FROM installation")
            .fetch_one(&self.pool)
            .await?)
    }

    pub async fn answer_reload(&self, number: i32, answer: &ReloadAnswer) -> Result<()> {
        let insert = sqlx::query("INSERT INTO reload_answers VALUES ($1, $2)");
        insert
            .bind(number)
            .bind(self.seal(Sealed::ReloadAnswer, Uuid::nil(), answer))
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// To this request, or to a later one that overtook it.
    pub async fn reload_answers(&self, number: i32) -> Result<Vec<ReloadAnswer>> {
        let sealed: Vec<Vec<u8>> =
            sqlx::query_scalar("SELECT sealed_answer FROM reload_answers WHERE reload >= $1")
                .bind(number)
                .fetch_all(&self.pool)
                .await?;
        sealed
            .iter()
            .map(|answer| self.open(Sealed::ReloadAnswer, Uuid::nil(), answer))
            .collect()
    }
}
