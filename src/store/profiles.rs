//! What a person has set up for themselves, and where they are signed in.

use chrono::{DateTime, Utc};
use serde_json::json;

use super::events::NewEvent;
use super::{Actor, Result, Role, Sealed, Store, Strength};
use crate::config::Language;
use crate::draft::{TokenId, UserId};

#[derive(sqlx::FromRow)]
pub struct Profile {
    pub id: UserId,
    pub name: String,
    #[sqlx(skip)]
    pub email: Option<String>,
    pub wants_mail: bool,
    pub language: Option<Language>,
    pub has_password: bool,
    pub has_totp: bool,
    pub is_from_provider: bool,
    /// Each with its tenant.
    #[sqlx(json)]
    pub roles: Vec<(String, Role)>,
    sealed_email: Option<Vec<u8>>,
}

#[derive(sqlx::FromRow)]
pub struct SignIn {
    pub id: TokenId,
    pub strength: Strength,
    pub created_at: DateTime<Utc>,
    pub expires_at: DateTime<Utc>,
}

#[derive(sqlx::FromRow)]
pub struct Decider {
    pub user_id: UserId,
    pub name: String,
    pub can_reauthenticate: bool,
}

impl Store {
    /// Of one person, or of everyone.
    pub async fn profiles(&self, only: Option<UserId>) -> Result<Vec<Profile>> {
        let mut profiles: Vec<Profile> = sqlx::query_as(
            "SELECT id, name, sealed_email, wants_mail, language, password_hash IS NOT NULL AS has_password,
                    sealed_totp_seed IS NOT NULL AS has_totp, oidc_identity IS NOT NULL AS is_from_provider,
                    to_jsonb(ARRAY(SELECT jsonb_build_array(tenant, role) FROM user_roles WHERE user_id = id ORDER BY tenant, role)) AS roles
             FROM users WHERE id = coalesce($1, id) ORDER BY login",
        )
        .bind(only)
        .fetch_all(&self.pool)
        .await?;
        for profile in &mut profiles {
            profile.email =
                self.open_optional(Sealed::Email, profile.id.0, profile.sealed_email.take())?;
        }
        Ok(profiles)
    }

    pub async fn profile(&self, user: UserId) -> Result<Profile> {
        Ok(self
            .profiles(Some(user))
            .await?
            .pop()
            .ok_or(sqlx::Error::RowNotFound)?)
    }

    /// A link that went to the former address stops working.
    pub async fn set_email(
        &self,
        actor: Option<Actor>,
        user: UserId,
        email: Option<&str>,
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query(
            "WITH spent AS (DELETE FROM tokens WHERE user_id = $1 AND purpose = 'reset')
             UPDATE users SET sealed_email = $2, email_hash = $3 WHERE id = $1",
        )
        .bind(user)
        .bind(email.map(|email| self.seal(Sealed::Email, user.0, &email)))
        .bind(email.map(|email| self.email_hash(email)))
        .execute(&mut *transaction)
        .await?;
        NewEvent::by(actor, "", "user.email_set", json!({"user": user}))
            .write(&mut *transaction)
            .await?;
        Ok(transaction.commit().await?)
    }

    /// What is `None` stays as it is.
    pub async fn set_preferences(
        &self,
        user: UserId,
        language: Language,
        wants_mail: Option<bool>,
    ) -> Result<()> {
        let update = sqlx::query(
            "UPDATE users SET language = $2, wants_mail = coalesce($3, wants_mail) WHERE id = $1",
        );
        update
            .bind(user)
            .bind(language)
            .bind(wants_mail)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    pub async fn sign_ins(&self, user: UserId) -> Result<Vec<SignIn>> {
        let sessions = sqlx::query_as(
            "SELECT id, strength, created_at, expires_at FROM tokens
             WHERE user_id = $1 AND purpose = 'session' AND revoked_at IS NULL AND expires_at > now() ORDER BY id DESC",
        );
        Ok(sessions.bind(user).fetch_all(&self.pool).await?)
    }

    /// Ends one session, or all with the links that would start one. What was approved in them stands.
    pub async fn end_sessions(
        &self,
        actor: Option<Actor>,
        user: UserId,
        only: Option<TokenId>,
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let delete = sqlx::query(
            "DELETE FROM tokens WHERE user_id = $1 AND purpose <> 'api' AND id = coalesce($2, id)",
        );
        let count = delete
            .bind(user)
            .bind(only)
            .execute(&mut *transaction)
            .await?
            .rows_affected();
        NewEvent::by(
            actor,
            "",
            "user.signed_out",
            json!({"user": user, "count": count}),
        )
        .write(&mut *transaction)
        .await?;
        Ok(transaction.commit().await?)
    }

    pub async fn deciders_of(&self, destination: &str) -> Result<Vec<Decider>> {
        let deciders = sqlx::query_as(
            "SELECT user_id, name, can_reauthenticate FROM deciders JOIN users ON id = user_id WHERE destination = $1 ORDER BY login",
        );
        Ok(deciders.bind(destination).fetch_all(&self.pool).await?)
    }

    pub(super) fn email_hash(&self, email: &str) -> [u8; 32] {
        self.fingerprint("email", email.to_lowercase().as_bytes())
    }
}
