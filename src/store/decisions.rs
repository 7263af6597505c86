//! What people decide: approvals, rejections, and the answer to an unknown outcome.

use chrono::{DateTime, Utc};
use serde_json::json;

use super::events::NewEvent;
use super::{Person, Result, Sealed, Store};
use crate::draft::{ActionHash, DraftId, State, Tier, UserId};

pub struct NewDecision<'a> {
    pub draft: DraftId,
    pub action_hash: ActionHash,
    pub approves: bool,
    pub comment: Option<&'a str>,
    /// Whether the person has just given a one-time code.
    pub with_totp: bool,
}

pub struct Decision {
    pub user: UserId,
    pub name: String,
    pub approves: bool,
    pub comment: Option<String>,
    pub at: DateTime<Utc>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Decided {
    Recorded,
    /// The draft is no longer held under that hash, or this person has approved it already.
    Overtaken,
}

impl Store {
    pub async fn decide(&self, person: &Person, decision: NewDecision<'_>) -> Result<Decided> {
        let mut transaction = self.pool.begin().await?;
        let held: Option<(String, Tier)> = sqlx::query_as(
            "SELECT tenant, tier FROM drafts
             WHERE id = $1 AND action_hash = $2 AND state = 'held' AND expires_at > now() AND tenant = ANY($3) FOR UPDATE",
        )
        .bind(decision.draft)
        .bind(decision.action_hash)
        .bind(&person.reviews_for)
        .fetch_optional(&mut *transaction)
        .await?;
        let approvers: Vec<UserId> =
            sqlx::query_scalar("SELECT user_id FROM decisions WHERE draft_id = $1 AND stands")
                .bind(decision.draft)
                .fetch_all(&mut *transaction)
                .await?;
        let Some((tenant, tier)) =
            held.filter(|_| !(decision.approves && approvers.contains(&person.id)))
        else {
            return Ok(Decided::Overtaken);
        };

        sqlx::query("INSERT INTO decisions (draft_id, action_hash, user_id, approves, sealed_comment) VALUES ($1, $2, $3, $4, $5)")
            .bind(decision.draft)
            .bind(decision.action_hash)
            .bind(person.id)
            .bind(decision.approves)
            .bind(decision.comment.map(|comment| self.seal(Sealed::Comment, decision.draft.0, &comment)))
            .execute(&mut *transaction)
            .await?;
        let event = |kind, actor, detail| NewEvent {
            tenant: &tenant,
            kind,
            actor,
            draft: Some(decision.draft),
            action_hash: Some(decision.action_hash),
            detail,
        };
        let credential = json!({"token": person.token, "totp": decision.with_totp});
        let kind = if decision.approves {
            "draft.approved"
        } else {
            "draft.rejected"
        };
        event(kind, Some(person.id.0), Some(credential))
            .write(&mut *transaction)
            .await?;

        if !decision.approves {
            let reject = sqlx::query(
                "UPDATE drafts SET state = 'rejected', finished_at = now() WHERE id = $1",
            );
            reject
                .bind(decision.draft)
                .execute(&mut *transaction)
                .await?;
        } else if !tier.needs_two_people() || !approvers.is_empty() {
            let clear = sqlx::query(
                "UPDATE drafts SET state = 'cleared', due_at = greatest(due_at, now()),
                                   expires_at = greatest(due_at, now()) + interval '1 day'
                 WHERE id = $1",
            );
            clear
                .bind(decision.draft)
                .execute(&mut *transaction)
                .await?;
            event("draft.cleared", None, None)
                .write(&mut *transaction)
                .await?;
        }
        transaction.commit().await?;
        Ok(Decided::Recorded)
    }

    /// Takes a person's word on what became of `attempt`: `accepted` if it arrived, else `cleared`.
    pub async fn settle(
        &self,
        person: &Person,
        draft: DraftId,
        attempt: i32,
        arrived: bool,
    ) -> Result<Decided> {
        let settled = sqlx::query(
            "WITH settled AS (
                UPDATE drafts SET state = $3, check_at = NULL, finished_at = CASE $3 WHEN 'accepted' THEN now() END
                WHERE id = $1 AND attempts = $2 AND state = 'unknown' AND tenant = ANY($4) RETURNING id, tenant, action_hash)
             INSERT INTO events (tenant, kind, actor_id, draft_id, action_hash, detail)
             SELECT tenant, 'draft.' || $3, $5, id, action_hash, jsonb_build_object('attempt', $2) FROM settled",
        )
        .bind(draft)
        .bind(attempt)
        .bind(if arrived { State::Accepted } else { State::Cleared })
        .bind(&person.reviews_for)
        .bind(person.id)
        .execute(&self.pool)
        .await?;
        Ok(if settled.rows_affected() == 1 {
            Decided::Recorded
        } else {
            Decided::Overtaken
        })
    }

    pub(super) async fn standing_decisions(&self, draft: DraftId) -> Result<Vec<Decision>> {
        #[derive(sqlx::FromRow)]
        struct Row(UserId, String, bool, Option<Vec<u8>>, DateTime<Utc>);
        let rows: Vec<Row> = sqlx::query_as(
            "SELECT user_id, name, approves, sealed_comment, decided_at FROM decisions JOIN users ON id = user_id
             WHERE draft_id = $1 AND stands ORDER BY decided_at",
        )
        .bind(draft)
        .fetch_all(&self.pool)
        .await?;
        let open = |Row(user, name, approves, comment, at)| {
            Ok(Decision {
                user,
                name,
                approves,
                comment: self.open_optional(Sealed::Comment, draft.0, comment)?,
                at,
            })
        };
        rows.into_iter().map(open).collect()
    }
}
