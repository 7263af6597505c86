//! Agents and people.

use serde_json::json;

use super::events::NewEvent;
use super::{Actor, Result, Role, Sealed, Store, storable};
use crate::crypto::totp;
use crate::draft::{AgentId, UserId};

pub struct NewUser<'a> {
    pub name: &'a str,
    pub tenants: &'a [String],
    pub roles: &'a [Role],
    pub password_hash: Option<String>,
}

#[derive(sqlx::FromRow)]
pub struct User {
    pub id: UserId,
    pub password_hash: Option<String>,
    pub has_totp: bool,
}

pub(super) async fn grant(
    executor: impl sqlx::PgExecutor<'_>,
    actor: Option<Actor>,
    user: UserId,
    tenants: &[String],
    roles: &[Role],
) -> Result<()> {
    sqlx::query(
        "WITH granted AS (
            INSERT INTO user_roles SELECT $1, * FROM unnest($2::text[]) tenant, unnest($3::role[]) role ON CONFLICT DO NOTHING RETURNING *)
         INSERT INTO events (tenant, kind, actor_id, detail)
         SELECT tenant, 'role.granted', $4, jsonb_build_object('user', user_id, 'role', role) FROM granted",
    )
    .bind(user)
    .bind(tenants)
    .bind(roles)
    .bind(actor.map(|actor| actor.id))
    .execute(executor)
    .await?;
    Ok(())
}

/// People type their name in whatever case their phone's keyboard chooses.
pub(super) fn login(name: &str) -> String {
    name.trim().to_lowercase()
}

impl Store {
    /// Gives the agent its id if it has none yet.
    pub async fn ensure_agent(&self, tenant: &str, name: &str) -> Result<()> {
        sqlx::query("INSERT INTO agents (id, tenant, name) VALUES ($1, $2, $3) ON CONFLICT (name, tenant) DO UPDATE SET configured_at = now()")
            .bind(AgentId::generate())
            .bind(tenant)
            .bind(name)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Its id and tenant.
    pub async fn agent_named(&self, name: &str) -> Result<Option<(AgentId, String)>> {
        let agent = sqlx::query_as(
            "SELECT id, tenant FROM agents WHERE name = $1 ORDER BY configured_at DESC LIMIT 1",
        );
        Ok(agent
            .bind(storable(name))
            .fetch_optional(&self.pool)
            .await?)
    }

    /// `None` if the name is taken.
    pub async fn add_user(
        &self,
        actor: Option<Actor>,
        user: NewUser<'_>,
    ) -> Result<Option<UserId>> {
        let mut transaction = self.pool.begin().await?;
        let id = sqlx::query_scalar("INSERT INTO users (id, name, login, password_hash) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING id")
            .bind(UserId::generate())
            .bind(user.name)
            .bind(login(user.name))
            .bind(user.password_hash)
            .fetch_optional(&mut *transaction)
            .await?;
        if let Some(id) = id {
            grant(&mut *transaction, actor, id, user.tenants, user.roles).await?;
        }
        transaction.commit().await?;
        Ok(id)
    }

    pub async fn grant(
        &self,
        actor: Option<Actor>,
        user: UserId,
        tenants: &[String],
        roles: &[Role],
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        super::switches::hold_back_revocations(&mut transaction).await?;
        grant(&mut *transaction, actor, user, tenants, roles).await?;
        super::identities::release(&mut transaction, user, tenants, roles).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn user_named(&self, name: &str) -> Result<Option<User>> {
        let user = sqlx::query_as(
            "SELECT id, password_hash, sealed_totp_seed IS NOT NULL AS has_totp FROM users WHERE login = $1",
        );
        Ok(user
            .bind(storable(&login(name)))
            .fetch_optional(&self.pool)
            .await?)
    }

    /// Also signs the person out everywhere, but in the session that does this.
    pub async fn set_password(
        &self,
        actor: Option<Actor>,
        user: UserId,
        password_hash: &str,
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query(
            "WITH signed_out AS (DELETE FROM tokens WHERE user_id = $1 AND purpose <> 'api' AND id IS DISTINCT FROM $3)
             UPDATE users SET password_hash = $2 WHERE id = $1",
        )
        .bind(user)
        .bind(password_hash)
        .bind(actor.map(|actor| actor.token))
        .execute(&mut *transaction)
        .await?;
        NewEvent::by(actor, "", "user.password_set", json!({"user": user}))
            .write(&mut *transaction)
            .await?;
        Ok(transaction.commit().await?)
    }

    pub async fn set_totp_seed(
        &self,
        actor: Option<Actor>,
        user: UserId,
        seed: Option<totp::Seed>,
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("UPDATE users SET sealed_totp_seed = $2, last_totp_step = 0 WHERE id = $1")
            .bind(user)
            .bind(seed.map(|seed| self.seal(Sealed::TotpSeed, user.0, &seed)))
            .execute(&mut *transaction)
            .await?;
        NewEvent::by(
            actor,
            "",
            if seed.is_some() {
                "user.totp_set"
            } else {
                "user.totp_removed"
            },
            json!({"user": user}),
        )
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
