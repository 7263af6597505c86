//! Taking authority away, together with the pending work that rests on it. Nothing here can be undone.

use serde_json::json;
use sqlx::{PgConnection, PgExecutor};

use super::events::NewEvent;
use super::identities::withhold;
use super::switches::hold_back_sends;
use super::verdicts::HOLD;
use super::{Actor, Result, Role, Store};
use crate::draft::{AgentId, TokenId, UserId};

#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Revocation<'a> {
    /// All of its tokens.
    Agent(AgentId),
    /// It, and those delegated from it.
    Token(TokenId),
    /// Their roles in these tenants, or only one. Someone who is left with none loses their tokens and password too.
    Person {
        user: UserId,
        tenants: &'a [String],
        role: Option<Role>,
    },
}

#[derive(Default, serde::Serialize)]
pub struct Revoked {
    pub roles: u64,
    pub tokens: u64,
    pub drafts_cancelled: u64,
    pub approvals_withdrawn: u64,
}

impl Store {
    pub async fn revoke(
        &self,
        actor: Option<Actor>,
        tenant: &str,
        revocation: Revocation<'_>,
    ) -> Result<Revoked> {
        let mut transaction = self.pool.begin().await?;
        hold_back_sends(&mut transaction).await?;
        let revoked = revoke_within(&mut transaction, actor, tenant, revocation).await?;
        if let Revocation::Person {
            user,
            tenants,
            role,
        } = revocation
        {
            withhold(&mut transaction, user, tenants, role).await?;
        }
        transaction.commit().await?;
        Ok(revoked)
    }
}

/// The caller holds back sends.
pub(super) async fn revoke_within(
    transaction: &mut PgConnection,
    actor: Option<Actor>,
    tenant: &str,
    revocation: Revocation<'_>,
) -> Result<Revoked> {
    let mut revoked = Revoked::default();
    let end_tokens = match revocation {
        Revocation::Agent(agent) => sqlx::query(
            "UPDATE tokens SET revoked_at = now() WHERE agent_id = $1 AND revoked_at IS NULL",
        )
        .bind(agent),
        Revocation::Token(token) => sqlx::query(
            "UPDATE tokens SET revoked_at = now() WHERE $1 = ANY(chain) AND revoked_at IS NULL",
        )
        .bind(token),
        Revocation::Person {
            user,
            tenants,
            role,
        } => {
            let delete = sqlx::query(
                "DELETE FROM user_roles WHERE user_id = $1 AND tenant = ANY($2) AND coalesce(role = $3, true)",
            );
            revoked.roles = delete
                .bind(user)
                .bind(tenants)
                .bind(role)
                .execute(&mut *transaction)
                .await?
                .rows_affected();
            sqlx::query(
                "WITH gone AS (
                    UPDATE users SET password_hash = NULL, sealed_totp_seed = NULL
                    WHERE id = $1 AND NOT EXISTS (SELECT FROM user_roles WHERE user_id = $1) RETURNING id)
                 UPDATE tokens SET revoked_at = now() WHERE user_id = (TABLE gone) AND revoked_at IS NULL",
            )
            .bind(user)
        }
    };
    revoked.tokens = end_tokens.execute(&mut *transaction).await?.rows_affected();
    revoked.drafts_cancelled = cancel_revoked(&mut *transaction).await?;
    revoked.approvals_withdrawn = withdraw_approvals(transaction).await?;
    NewEvent::by(
        actor,
        tenant,
        "authority.revoked",
        json!({"of": revocation, "effect": revoked}),
    )
    .write(&mut *transaction)
    .await?;
    Ok(revoked)
}

/// Cancels the waiting drafts of revoked tokens, and the retractions of people who no longer review.
pub(super) async fn cancel_revoked(executor: impl PgExecutor<'_>) -> Result<u64> {
    let cancelled = sqlx::query(
        "WITH cancelled AS (
            UPDATE drafts d SET state = 'cancelled', finished_at = now(), check_at = NULL
            WHERE finished_at IS NULL AND state <= 'cleared' AND CASE
                WHEN token_id IS NOT NULL THEN (SELECT revoked_at IS NOT NULL FROM tokens WHERE id = token_id)
                ELSE EXISTS (
                    SELECT FROM events WHERE draft_id = d.id AND kind = 'draft.received' AND actor_id IS NOT NULL AND NOT EXISTS (
                        SELECT FROM user_roles WHERE user_id = actor_id AND tenant = d.tenant AND (role <> 'compliance' OR d.erasure IS NOT NULL))) END
            RETURNING id, tenant, chain, action_hash)
         INSERT INTO events (tenant, kind, chain, draft_id, action_hash, detail)
         SELECT tenant, 'draft.cancelled', chain, id, action_hash, jsonb_build_object('code', 'revoked') FROM cancelled",
    );
    Ok(cancelled.execute(executor).await?.rows_affected())
}

/// Withdraws the approvals of people who may no longer give them, and those given with a revoked token.
/// A draft that is being sent keeps its approver on record, and is held again if it comes back.
pub(super) async fn withdraw_approvals(transaction: &mut PgConnection) -> Result<u64> {
    let withdrawn = sqlx::query(
        "WITH unsupported AS (
            SELECT c.draft_id AS draft, c.user_id AS approver FROM drafts d JOIN decisions c ON c.draft_id = d.id
            WHERE d.expires_at IS NOT NULL AND finished_at IS NULL AND approves AND stands AND (
                NOT EXISTS (SELECT FROM deciders WHERE (tenant, destination, user_id) = (d.tenant, d.destination, c.user_id))
                OR EXISTS (SELECT FROM tokens WHERE id = c.token_id AND revoked_at IS NOT NULL))),
         moved AS (
            UPDATE drafts SET state = CASE state WHEN 'cleared' THEN 'held' ELSE state END,
                expires_at = CASE state WHEN 'held' THEN expires_at WHEN 'cleared' THEN least(deadline, now() + $1) ELSE now() END
            WHERE id = ANY (ARRAY(SELECT draft FROM unsupported)) AND finished_at IS NULL RETURNING id, tenant, chain, state, action_hash),
         voided AS (
            UPDATE decisions SET stands = false FROM unsupported JOIN moved ON id = draft
            WHERE draft_id = draft AND user_id = approver AND state = 'held')
         INSERT INTO events (tenant, kind, chain, draft_id, action_hash, detail)
         SELECT tenant, 'draft.approval_withdrawn', chain, id, action_hash, jsonb_build_object('approver', approver, 'state', state)
         FROM unsupported JOIN moved ON id = draft",
    );
    Ok(withdrawn
        .bind(HOLD)
        .execute(transaction)
        .await?
        .rows_affected())
}
