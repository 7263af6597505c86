//! Which rules and config are in force, across all nodes.

use super::{Result, Store};
use crate::config::TENANT;

/// The config that a gateway was last started with.
#[derive(sqlx::FromRow)]
pub struct Served {
    pub has_config_file: bool,
    pub destinations: Vec<String>,
    pub public_url: Option<String>,
}

impl Store {
    /// Puts this policy in force and returns its generation. Open drafts of an earlier generation
    /// are judged again before they can leave, and nodes of an earlier one stop sending.
    pub async fn adopt_policy(&self, policy: &[u8]) -> Result<i32> {
        let generation = sqlx::query_scalar(
            "WITH before AS (SELECT generation FROM installation FOR UPDATE),
             adopted AS (
                UPDATE installation i
                SET generation = i.generation + (policy_fingerprint IS DISTINCT FROM $1)::int,
                    policy_fingerprint = $1
                FROM before RETURNING i.generation, i.generation <> before.generation AS changed),
             logged AS (
                INSERT INTO events (tenant, kind, detail)
                SELECT $2, 'policy.adopted', jsonb_build_object('generation', generation) FROM adopted WHERE changed)
             SELECT generation FROM adopted",
        )
        .bind(self.fingerprint("policy", policy))
        .bind(TENANT);
        Ok(generation.fetch_one(&self.pool).await?)
    }

    pub async fn generation(&self) -> Result<i32> {
        Ok(sqlx::query_scalar("SELECT generation FROM installation")
            .fetch_one(&self.pool)
            .await?)
    }

    pub async fn served(&self) -> Result<Served> {
        let served =
            sqlx::query_as("SELECT has_config_file, destinations, public_url FROM installation");
        Ok(served.fetch_one(&self.pool).await?)
    }

    pub async fn record_served(&self, served: &Served) -> Result<()> {
        sqlx::query("UPDATE installation SET has_config_file = $1, destinations = $2, public_url = coalesce($3, public_url)")
            .bind(served.has_config_file)
            .bind(&served.destinations)
            .bind(&served.public_url)
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}
