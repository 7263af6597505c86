//! People whom the identity provider vouches for. Their roles follow their groups, less what an
//! admin has revoked.

use serde_json::json;
use sqlx::PgConnection;

use super::accounts::{grant, login};
use super::events::NewEvent;
use super::revocation::revoke_within;
use super::switches::hold_back_sends;
use super::{Result, Revocation, Role, Store};
use crate::draft::UserId;

const MAX_NAME_CHARS: usize = 60;

/// A keyed hash of issuer and subject.
#[derive(Clone, Copy, sqlx::Type)]
#[sqlx(transparent)]
pub struct IdentityKey([u8; 32]);

pub enum Standing {
    HasRoles,
    NoGroup,
    /// Their groups give only what an admin has revoked.
    Withheld,
}

impl IdentityKey {
    /// No local name has a colon, and nobody can choose what follows it. So whatever people call
    /// themselves at the provider, they never get a name that a destination keeps for someone else.
    fn name(self, claimed: &str) -> String {
        let plain: String = claimed
            .replace(' ', ".")
            .chars()
            .filter(|c| c.is_alphanumeric() || ".-_@".contains(*c))
            .take(MAX_NAME_CHARS)
            .collect();
        let plain = if plain.is_empty() { "user" } else { &plain };
        format!("{plain}:{}", hex::encode(&self.0[..4]))
    }
}

impl Store {
    pub fn identity_key(&self, issuer: &str, subject: &str) -> IdentityKey {
        let pair = json!([issuer, subject]).to_string();
        IdentityKey(self.fingerprint("identity", pair.as_bytes()))
    }

    pub async fn user_with_identity(&self, key: IdentityKey) -> Result<Option<UserId>> {
        let user = sqlx::query_scalar("SELECT id FROM users WHERE oidc_identity = $1");
        Ok(user.bind(key).fetch_optional(&self.pool).await?)
    }

    /// Adds the person unless they are known, without roles. `None` if the name is someone else's.
    pub async fn ensure_identity(&self, key: IdentityKey, claimed: &str) -> Result<Option<UserId>> {
        let (id, name) = (UserId::generate(), key.name(claimed));
        let mut transaction = self.pool.begin().await?;
        let added = sqlx::query(
            "INSERT INTO users (id, name, login, oidc_identity) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
        )
        .bind(id)
        .bind(&name)
        .bind(login(&name))
        .bind(key)
        .execute(&mut *transaction)
        .await?;
        if added.rows_affected() == 1 {
            NewEvent::general("user.added_by_provider", json!({"user": id}))
                .write(&mut *transaction)
                .await?;
        }
        transaction.commit().await?;
        self.user_with_identity(key).await
    }

    /// Makes `given`, by tenant, the person's roles. One that goes is revoked like any other.
    pub async fn follow_groups(&self, user: UserId, given: &[(String, Role)]) -> Result<Standing> {
        let mut transaction = self.pool.begin().await?;
        let mut roles = compare(&mut transaction, user, given).await?;
        // Most sign-ins change nothing, and need not make sends wait.
        if roles.iter().any(|role| role.is_due != role.is_held) {
            hold_back_sends(&mut transaction).await?;
            roles = compare(&mut transaction, user, given).await?;
        }
        // Gains first, so that a reviewer who becomes an admin keeps their approvals.
        for gained in roles.iter().filter(|role| role.is_due && !role.is_held) {
            let tenants = std::slice::from_ref(&gained.tenant);
            grant(&mut *transaction, None, user, tenants, &[gained.role]).await?;
        }
        for lost in roles.iter().filter(|role| role.is_held && !role.is_due) {
            let revocation = Revocation::Person {
                user,
                tenants: std::slice::from_ref(&lost.tenant),
                role: Some(lost.role),
            };
            revoke_within(&mut transaction, None, &lost.tenant, revocation).await?;
        }
        transaction.commit().await?;
        Ok(if roles.iter().any(|role| role.is_due) {
            Standing::HasRoles
        } else if given.is_empty() {
            Standing::NoGroup
        } else {
            Standing::Withheld
        })
    }
}

#[derive(sqlx::FromRow)]
struct Compared {
    tenant: String,
    role: Role,
    is_due: bool,
    is_held: bool,
}

async fn compare(
    connection: &mut PgConnection,
    user: UserId,
    given: &[(String, Role)],
) -> Result<Vec<Compared>> {
    let (tenants, roles): (Vec<String>, Vec<Role>) = given.iter().cloned().unzip();
    let compared = sqlx::query_as(
        "WITH due (tenant, role) AS (
            SELECT * FROM unnest($2::text[], $3::role[]) WHERE NOT (SELECT locked_out FROM users WHERE id = $1)
            EXCEPT SELECT tenant, role FROM withheld_roles WHERE user_id = $1),
         held AS (SELECT tenant, role FROM user_roles WHERE user_id = $1)
         SELECT tenant, role, (tenant, role) IN (TABLE due) AS is_due, (tenant, role) IN (TABLE held) AS is_held
         FROM (TABLE due UNION TABLE held) either",
    );
    Ok(compared
        .bind(user)
        .bind(tenants)
        .bind(roles)
        .fetch_all(connection)
        .await?)
}

/// Follows an admin's revocation, so that the person's groups do not undo it.
pub(super) async fn withhold(
    transaction: &mut PgConnection,
    user: UserId,
    tenants: &[String],
    role: Option<Role>,
) -> Result<()> {
    sqlx::query(
        "WITH person AS (
            UPDATE users SET locked_out = NOT EXISTS (SELECT FROM user_roles WHERE user_id = $1)
            WHERE id = $1 AND oidc_identity IS NOT NULL RETURNING id)
         INSERT INTO withheld_roles SELECT * FROM person, unnest($2::text[]) tenant, unnest(enum_range(NULL::role)) role
         WHERE coalesce(role = $3, true) ON CONFLICT DO NOTHING",
    )
    .bind(user)
    .bind(tenants)
    .bind(role)
    .execute(transaction)
    .await?;
    Ok(())
}

/// Follows an admin's grant.
pub(super) async fn release(
    transaction: &mut PgConnection,
    user: UserId,
    tenants: &[String],
    roles: &[Role],
) -> Result<()> {
    sqlx::query(
        "WITH person AS (UPDATE users SET locked_out = false WHERE id = $1 AND locked_out)
         DELETE FROM withheld_roles WHERE user_id = $1 AND tenant = ANY($2) AND role = ANY($3)",
    )
    .bind(user)
    .bind(tenants)
    .bind(roles)
    .execute(transaction)
    .await?;
    Ok(())
}
