//! Which rules and config are in force, across all nodes.

use super::{Result, Store};
use crate::config::TENANT;

/// Names one combination of rules, destinations and grants.
#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(transparent)]
pub struct PolicyId([u8; 32]);

/// The config that a gateway was last started with.
#[derive(sqlx::FromRow)]
pub struct Served {
    pub has_config_file: bool,
    pub destinations: Vec<String>,
    pub public_url: Option<String>,
}

impl Store {
    /// Puts this policy in force. Open drafts that were judged under another are judged again
    /// before they can leave, and nodes with another stop sending.
    pub async fn adopt_policy(&self, policy: &[u8]) -> Result<PolicyId> {
        let id = PolicyId(self.fingerprint("policy", policy));
        sqlx::query(
            "WITH adopted AS (
                UPDATE installation SET generation = generation + 1, policy_fingerprint = $1
                WHERE policy_fingerprint IS DISTINCT FROM $1 RETURNING generation)
             INSERT INTO events (tenant, kind, detail)
             SELECT $2, 'policy.adopted', jsonb_build_object('generation', generation) FROM adopted",
        )
        .bind(id)
        .bind(TENANT)
        .execute(&self.pool)
        .await?;
        Ok(id)
    }

    /// The generation in force, and the policy that it belongs to.
    pub async fn in_force(&self) -> Result<(i32, Option<PolicyId>)> {
        Ok(
            sqlx::query_as("SELECT generation, policy_fingerprint FROM installation")
                .fetch_one(&self.pool)
                .await?,
        )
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
