//! Agents and people.

use serde_json::json;

use super::events::NewEvent;
use super::{Result, Sealed, Store};
use crate::config::TENANT;
use crate::crypto::totp;
use crate::draft::{AgentId, UserId};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    serde::Serialize,
    sqlx::Type,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "role", rename_all = "snake_case")]
pub enum Role {
    Reviewer,
    Compliance,
    Admin,
}

pub struct NewUser<'a> {
    pub name: &'a str,
    pub roles: &'a [Role],
    pub password_hash: Option<String>,
}

#[derive(sqlx::FromRow)]
pub struct User {
    pub id: UserId,
    pub password_hash: Option<String>,
}

/// People type their name in whatever case their phone's keyboard chooses.
fn login(name: &str) -> String {
    name.trim().to_lowercase()
}

impl Store {
    /// Gives the agent its id if it has none yet.
    pub async fn ensure_agent(&self, name: &str) -> Result<AgentId> {
        let id = sqlx::query_scalar(
            "INSERT INTO agents (id, tenant, name) VALUES ($1, $2, $3)
             ON CONFLICT (tenant, name) DO UPDATE SET name = excluded.name RETURNING id",
        );
        Ok(id
            .bind(AgentId::generate())
            .bind(TENANT)
            .bind(name)
            .fetch_one(&self.pool)
            .await?)
    }

    pub async fn agent_named(&self, name: &str) -> Result<Option<AgentId>> {
        let id = sqlx::query_scalar("SELECT id FROM agents WHERE tenant = $1 AND name = $2");
        Ok(id
            .bind(TENANT)
            .bind(name)
            .fetch_optional(&self.pool)
            .await?)
    }

    /// `None` if the name is taken.
    pub async fn add_user(&self, user: NewUser<'_>) -> Result<Option<UserId>> {
        let id = sqlx::query_scalar(
            "WITH added AS (
                INSERT INTO users (id, name, login, password_hash) VALUES ($1, $2, $3, $4)
                ON CONFLICT DO NOTHING RETURNING id),
             granted AS (INSERT INTO user_roles SELECT DISTINCT id, $5, unnest($6::role[]) FROM added),
             logged AS (
                INSERT INTO events (tenant, kind, detail)
                SELECT $5, 'user.added', jsonb_build_object('user', id, 'roles', $6::role[]) FROM added)
             SELECT id FROM added",
        )
        .bind(UserId::generate())
        .bind(user.name)
        .bind(login(user.name))
        .bind(user.password_hash)
        .bind(TENANT)
        .bind(user.roles);
        Ok(id.fetch_optional(&self.pool).await?)
    }

    pub async fn user_named(&self, name: &str) -> Result<Option<User>> {
        if name.contains('\0') {
            return Ok(None);
        }
        let user = sqlx::query_as("SELECT id, password_hash FROM users WHERE login = $1");
        Ok(user.bind(login(name)).fetch_optional(&self.pool).await?)
    }

    pub async fn has_reviewers(&self) -> Result<bool> {
        let exists =
            sqlx::query_scalar("SELECT EXISTS (SELECT FROM user_roles WHERE role <> 'compliance')");
        Ok(exists.fetch_one(&self.pool).await?)
    }

    /// Also signs the person out everywhere.
    pub async fn set_password(&self, user: UserId, password_hash: &str) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query(
            "WITH signed_out AS (DELETE FROM tokens WHERE user_id = $1 AND purpose <> 'api')
             UPDATE users SET password_hash = $2 WHERE id = $1",
        )
        .bind(user)
        .bind(password_hash)
        .execute(&mut *transaction)
        .await?;
        NewEvent::general("user.password_set", json!({"user": user}))
            .write(&mut *transaction)
            .await?;
        Ok(transaction.commit().await?)
    }

    pub async fn set_totp_seed(&self, user: UserId, seed: totp::Seed) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("UPDATE users SET sealed_totp_seed = $2, last_totp_step = 0 WHERE id = $1")
            .bind(user)
            .bind(self.seal(Sealed::TotpSeed, user.0, &seed))
            .execute(&mut *transaction)
            .await?;
        NewEvent::general("user.totp_set", json!({"user": user}))
            .write(&mut *transaction)
            .await?;
        Ok(transaction.commit().await?)
    }

    pub async fn totp_seed(&self, user: UserId) -> Result<Option<totp::Seed>> {
        let sealed = sqlx::query_scalar("SELECT sealed_totp_seed FROM users WHERE id = $1");
        self.open_optional(
            Sealed::TotpSeed,
            user.0,
            sealed.bind(user).fetch_one(&self.pool).await?,
        )
    }

    /// False if this code, or a later one, has been used.
    pub async fn use_totp_step(&self, user: UserId, step: u64) -> Result<bool> {
        let used = sqlx::query(
            "UPDATE users SET last_totp_step = $2 WHERE id = $1 AND last_totp_step < $2",
        );
        Ok(used
            .bind(user)
            .bind(step.cast_signed())
            .execute(&self.pool)
            .await?
            .rows_affected()
            == 1)
    }

    /// Counts a try at this account's password or code, and returns how many the last quarter of
    /// an hour has seen. Counting comes before checking, so parallel tries gain nothing.
    pub async fn count_guess(&self, what: &'static str, name: &str) -> Result<i32> {
        let count = sqlx::query_scalar(
            "INSERT INTO guesses VALUES ($1, 1, now() + interval '15 minutes')
             ON CONFLICT (account) DO UPDATE SET count = guesses.count + 1 RETURNING count",
        );
        Ok(count
            .bind(self.fingerprint(what, login(name).as_bytes()))
            .fetch_one(&self.pool)
            .await?)
    }

    pub async fn forget_guesses(&self, what: &'static str, name: &str) -> Result<()> {
        let account = self.fingerprint(what, login(name).as_bytes());
        sqlx::query("DELETE FROM guesses WHERE account = $1")
            .bind(account)
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}
