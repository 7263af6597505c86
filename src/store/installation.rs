//! Which rules and config are in force, across all nodes.

use serde_json::{Value, json};
use sqlx::PgConnection;

use super::accounts::login;
use super::events::NewEvent;
use super::revocation::withdraw_approvals;
use super::switches::hold_back_sends;
use super::{Result, Store, storable};
use crate::config::Config;

/// Names one combination of rules, destinations and grants.
#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(transparent)]
pub struct PolicyId([u8; 32]);

/// How a gateway was last started.
#[derive(sqlx::FromRow)]
pub struct Served {
    pub has_config_file: bool,
    pub public_url: Option<String>,
}

/// A destination with drafts that could never be approved.
#[derive(sqlx::FromRow)]
pub struct ReviewGap {
    pub tenant: String,
    pub destination: String,
    /// If so, only consequential drafts lack approvers.
    pub has_reviewer: bool,
}

impl Store {
    /// Puts this policy in force. Open drafts that were judged under another are judged again
    /// before they can leave, and nodes with another stop sending.
    pub async fn adopt_policy(
        &self,
        config: &Config,
        policy: &[u8],
        credential_prints: &[u8],
    ) -> Result<PolicyId> {
        let id = PolicyId(self.fingerprint("policy", policy));
        let mut transaction = self.pool.begin().await?;
        hold_back_sends(&mut transaction).await?;
        let generation: Option<i32> = sqlx::query_scalar(
            "UPDATE installation SET generation = generation + 1, policy_fingerprint = $1, credential_prints = $2
             WHERE policy_fingerprint IS DISTINCT FROM $1 RETURNING generation",
        )
        .bind(id)
        .bind(credential_prints)
        .fetch_optional(&mut *transaction)
        .await?;
        if let Some(generation) = generation {
            record_names(&mut transaction, config).await?;
            withdraw_approvals(&mut transaction).await?;
            for tenant in config.tenants.keys() {
                let detail =
                    json!({"generation": generation, "r4_approvers": config.r4_approvers(tenant)});
                NewEvent::by(None, tenant, "policy.adopted", detail)
                    .write(&mut *transaction)
                    .await?;
            }
        }
        transaction.commit().await?;
        Ok(id)
    }

    /// Lets commands know the config's names while no node has put one in force.
    pub async fn propose_names(&self, config: &Config) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        hold_back_sends(&mut transaction).await?;
        if sqlx::query_scalar("SELECT policy_fingerprint IS NULL FROM installation")
            .fetch_one(&mut *transaction)
            .await?
        {
            record_names(&mut transaction, config).await?;
        }
        Ok(transaction.commit().await?)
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
        Ok(
            sqlx::query_as("SELECT has_config_file, public_url FROM installation")
                .fetch_one(&self.pool)
                .await?,
        )
    }

    pub async fn record_served(
        &self,
        has_config_file: bool,
        public_url: Option<&str>,
    ) -> Result<()> {
        let update = sqlx::query(
            "UPDATE installation SET has_config_file = $1, public_url = coalesce($2, public_url)",
        );
        update
            .bind(has_config_file)
            .bind(public_url)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn tenants(&self) -> Result<Vec<String>> {
        Ok(sqlx::query_scalar("SELECT name FROM tenants ORDER BY name")
            .fetch_all(&self.pool)
            .await?)
    }

    pub async fn tenant_of_destination(&self, name: &str) -> Result<Option<String>> {
        Ok(
            sqlx::query_scalar("SELECT tenant FROM destinations WHERE name = $1")
                .bind(storable(name))
                .fetch_optional(&self.pool)
                .await?,
        )
    }

    /// The destinations that have a reviewer who gets mail at once.
    pub async fn destinations_with_mail(&self) -> Result<Vec<String>> {
        let names = sqlx::query_scalar(
            "SELECT DISTINCT destination FROM deciders WHERE takes_mail AND NOT is_deputy",
        );
        Ok(names.fetch_all(&self.pool).await?)
    }

    pub async fn review_gaps(&self) -> Result<Vec<ReviewGap>> {
        let gaps = sqlx::query_as(
            "SELECT d.tenant, d.name AS destination, people > 0 AS has_reviewer
             FROM destinations d JOIN tenants t ON t.name = d.tenant, LATERAL (
                SELECT count(*) AS people, count(*) FILTER (WHERE can_reauthenticate) AS strong FROM deciders WHERE destination = d.name) found
             WHERE strong < r4_approvers ORDER BY d.tenant, people > 0, d.name",
        );
        Ok(gaps.fetch_all(&self.pool).await?)
    }
}

async fn record_names(transaction: &mut PgConnection, config: &Config) -> Result<()> {
    let tenants: Value = config
        .tenants
        .keys()
        .map(|name| json!({"name": name, "r4_approvers": config.r4_approvers(name)}))
        .collect();
    let logins = |names: &Vec<String>| names.iter().map(|name| login(name)).collect::<Vec<_>>();
    let destinations: Value = config
        .destinations
        .iter()
        .map(|(name, settings)| json!({"name": name, "tenant": settings.tenant, "reviewers": settings.reviewers.as_ref().map(logins), "deputies": logins(&settings.deputies)}))
        .collect();
    sqlx::raw_sql("DELETE FROM tenants; DELETE FROM destinations")
        .execute(&mut *transaction)
        .await?;
    sqlx::query(
        "WITH named AS (INSERT INTO tenants SELECT * FROM jsonb_populate_recordset(NULL::tenants, $1))
         INSERT INTO destinations SELECT * FROM jsonb_populate_recordset(NULL::destinations, $2)",
    )
    .bind(tenants)
    .bind(destinations)
    .execute(&mut *transaction)
    .await?;
    super::flows::record_places(transaction, config).await?;
    super::inbox::record_roles(transaction, config).await
}
