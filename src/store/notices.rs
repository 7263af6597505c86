//! What reviewers have yet to be told. A notice is sent at least once, and says how things stand by then.

use std::time::Duration;

use chrono::{DateTime, Utc};
use uuid::Uuid;

use super::{Result, Store};
use crate::draft::{DraftId, UserId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, sqlx::Type)]
#[sqlx(type_name = "notice", rename_all = "snake_case")]
pub enum NoticeKind {
    Waiting,
    Reminder,
    /// A link to set one.
    Password,
}

#[derive(sqlx::FromRow)]
pub struct Notice {
    pub tenant: String,
    /// `None` for the tenant's webhooks.
    pub user: Option<UserId>,
    pub kind: NoticeKind,
    raised: i64,
}

/// The drafts that wait for one destination.
#[derive(sqlx::FromRow)]
pub struct Backlog {
    pub destination: String,
    pub count: i64,
    pub first_to_expire: DraftId,
    pub expires_at: DateTime<Utc>,
}

impl Store {
    /// Notes a notice for everyone whom a newly held draft concerns, or one that is near its end: within
    /// `remind_before`, and past half of its time.
    pub async fn raise_notices(&self, remind_before: Duration) -> Result<()> {
        sqlx::query(
            "WITH marked AS (
                UPDATE drafts SET notices = notices + 1 WHERE id = ANY (ARRAY(
                    SELECT id FROM drafts WHERE coalesce(state = 'held', false) AND notices = 0 LIMIT 2000 FOR UPDATE SKIP LOCKED
                ) || ARRAY(
                    SELECT id FROM drafts WHERE coalesce(state = 'held', false) AND notices = 1 AND expires_at <= now() + $1
                        AND expires_at - now() <= now() - created_at LIMIT 2000 FOR UPDATE SKIP LOCKED))
                RETURNING tenant, destination, CASE notices WHEN 1 THEN 'waiting' ELSE 'reminder' END::notice AS kind),
             places AS (SELECT DISTINCT * FROM marked)
             INSERT INTO notices (tenant, user_id, kind)
             SELECT tenant, $2, kind FROM places
             UNION SELECT '', user_id, kind FROM places JOIN deciders USING (tenant, destination)
                WHERE takes_mail AND (kind = 'reminder' OR NOT is_deputy)
             ORDER BY 1, 2, 3
             ON CONFLICT (tenant, user_id, kind) DO UPDATE SET raised = notices.raised + 1, raised_at = now()",
        )
        .bind(remind_before)
        .bind(Uuid::nil())
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// For local people who have a role and an address, by their id or by what they have typed.
    pub async fn raise_password_notice(&self, user: Option<UserId>, typed: &str) -> Result<()> {
        let typed = super::accounts::login(typed);
        sqlx::query(
            "INSERT INTO notices (tenant, user_id, kind)
             SELECT '', id, 'password' FROM users WHERE (id = $1 OR login = $2 OR email_hash = $3)
                AND sealed_email IS NOT NULL AND oidc_identity IS NULL AND EXISTS (SELECT FROM user_roles WHERE user_id = id)
             ON CONFLICT (tenant, user_id, kind) DO UPDATE SET raised = notices.raised + 1, raised_at = now()",
        )
        .bind(user)
        .bind(super::storable(&typed))
        .bind(self.email_hash(&typed))
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Each comes up again a minute later, for up to a day, until [`Self::notice_told`].
    pub async fn due_notices(&self) -> Result<Vec<Notice>> {
        let notices = sqlx::query_as(
            "UPDATE notices SET not_before = now() + interval '1 minute' WHERE (tenant, user_id, kind) IN (
                SELECT tenant, user_id, kind FROM notices
                WHERE raised > told AND not_before <= now() AND raised_at > now() - interval '1 day'
                ORDER BY not_before LIMIT 16 FOR UPDATE SKIP LOCKED)
             RETURNING tenant, nullif(user_id, $1) AS user, kind, raised",
        );
        Ok(notices.bind(Uuid::nil()).fetch_all(&self.pool).await?)
    }

    /// Its recipient hears nothing of this kind for `quiet`.
    pub async fn notice_told(&self, notice: &Notice, quiet: Duration) -> Result<()> {
        sqlx::query("UPDATE notices SET told = $4, not_before = now() + $5 WHERE (tenant, user_id, kind) = ($1, $2, $3)")
            .bind(&notice.tenant)
            .bind(notice.user.unwrap_or(UserId(Uuid::nil())))
            .bind(notice.kind)
            .bind(notice.raised)
            .bind(quiet)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// What the notice's recipient could decide now, the most urgent first.
    pub async fn backlog(&self, notice: &Notice) -> Result<Vec<Backlog>> {
        let backlog = sqlx::query_as(
            "SELECT destination, count(*), (array_agg(id ORDER BY expires_at))[1] AS first_to_expire, min(expires_at) AS expires_at
             FROM drafts d WHERE state = 'held' AND ($3::notice = 'waiting' OR notices = 2)
               AND (tenant = $1 OR (tenant, destination) IN (
                    SELECT tenant, destination FROM deciders WHERE user_id = $2 AND takes_mail AND ($3 = 'reminder' OR NOT is_deputy)))
               AND NOT EXISTS (SELECT FROM decisions WHERE draft_id = d.id AND user_id = $2 AND stands AND expires_at > now())
             GROUP BY destination ORDER BY min(expires_at)",
        );
        Ok(backlog
            .bind(&notice.tenant)
            .bind(notice.user)
            .bind(notice.kind)
            .fetch_all(&self.pool)
            .await?)
    }
}
