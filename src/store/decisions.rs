//! What people decide: approvals, rejections, and the answer to an unknown outcome.

use chrono::{DateTime, Utc};
use serde_json::json;

use super::events::NewEvent;
use super::switches::hold_back_revocations;
use super::{Actor, Person, Result, Sealed, Store, Strength};
use crate::draft::{ActionHash, AgentId, DraftId, Sketch, State, Tier, UserId};

pub struct NewDecision<'a> {
    pub draft: DraftId,
    pub action_hash: ActionHash,
    /// Of the content, if it is rejected.
    pub rejected: Option<Sketch>,
    pub comment: Option<&'a str>,
    pub strength: Strength,
    /// An approval lapses a day after the draft's sending time, or then if that is sooner.
    pub expires_at: Option<DateTime<Utc>>,
}

pub struct Decision {
    pub user: UserId,
    pub name: String,
    pub approves: bool,
    pub comment: Option<String>,
    pub strength: Strength,
    pub at: DateTime<Utc>,
    pub expires_at: Option<DateTime<Utc>>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Decided {
    Recorded,
    /// The draft, or this person's right to decide it, has changed since it was read.
    Overtaken,
}

impl Store {
    pub async fn decide(&self, person: &Person, decision: NewDecision<'_>) -> Result<Decided> {
        let (id, approves) = (decision.draft, decision.rejected.is_none());
        let mut transaction = self.pool.begin().await?;
        hold_back_revocations(&mut transaction).await?;
        let held: Option<(String, i16)> = sqlx::query_as(
            "SELECT tenant, approvals_needed FROM drafts d
             WHERE id = $1 AND action_hash = $2 AND state = 'held' AND expires_at > now()
               AND EXISTS (SELECT FROM deciders WHERE (tenant, destination, user_id) = (d.tenant, d.destination, $3))
               AND EXISTS (SELECT FROM tokens WHERE id = $4 AND revoked_at IS NULL)
             FOR NO KEY UPDATE",
        )
        .bind(id)
        .bind(decision.action_hash)
        .bind(person.id)
        .bind(person.token)
        .fetch_optional(&mut *transaction)
        .await?;
        let approvers: Vec<UserId> = sqlx::query_scalar(
            "WITH standing AS (
                UPDATE decisions SET stands = expires_at > now() AND action_hash = $2 WHERE draft_id = $1 AND stands AND approves RETURNING *)
             SELECT user_id FROM standing WHERE stands",
        )
        .bind(id)
        .bind(decision.action_hash)
        .fetch_all(&mut *transaction)
        .await?;
        let Some((tenant, needed)) = held.filter(|_| !(approves && approvers.contains(&person.id)))
        else {
            return Ok(Decided::Overtaken);
        };

        let expires_at: Option<DateTime<Utc>> = sqlx::query_scalar(
            "INSERT INTO decisions (draft_id, action_hash, user_id, token_id, strength, approves, sealed_comment, expires_at)
             SELECT $1, $2, $3, $4, $5, $6, $7, CASE WHEN $6 THEN least($8, greatest(due_at, now()) + interval '1 day') END
             FROM drafts WHERE id = $1 RETURNING expires_at",
        )
        .bind(id)
        .bind(decision.action_hash)
        .bind(person.id)
        .bind(person.token)
        .bind(decision.strength)
        .bind(approves)
        .bind(decision.comment.map(|comment| self.seal(Sealed::Comment, id.0, &comment)))
        .bind(decision.expires_at)
        .fetch_one(&mut *transaction)
        .await?;
        let event = |actor, kind, detail| {
            NewEvent::by(actor, &tenant, kind, detail).on(id, Some(decision.action_hash))
        };
        let actor = Some(Actor::from(person).with_strength(decision.strength));
        if let Some(sketch) = &decision.rejected {
            let reject = sqlx::query(
                "WITH rejected AS (UPDATE drafts SET state = 'rejected', finished_at = now() WHERE id = $1 RETURNING agent_id, id, tier)
                 INSERT INTO rejections SELECT *, $2 FROM rejected",
            );
            reject
                .bind(id)
                .bind(self.seal(Sealed::Sketch, id.0, sketch))
                .execute(&mut *transaction)
                .await?;
            event(actor, "draft.rejected", json!({}))
                .write(&mut *transaction)
                .await?;
        } else {
            event(
                actor,
                "draft.approved",
                json!({"name": person.name, "needed": needed, "expires_at": expires_at}),
            )
            .write(&mut *transaction)
            .await?;
            if approvers.len() + 1 >= needed.unsigned_abs().into() {
                let clear = sqlx::query(
                    "UPDATE drafts SET state = 'cleared', notices = 0, due_at = greatest(due_at, now()),
                        expires_at = least(deadline, (SELECT min(expires_at) FROM decisions WHERE draft_id = $1 AND stands))
                     WHERE id = $1",
                );
                clear.bind(id).execute(&mut *transaction).await?;
                event(None, "draft.cleared", json!({}))
                    .write(&mut *transaction)
                    .await?;
            } else {
                // The second approver hears that it is their turn.
                sqlx::query("UPDATE drafts SET notices = 0 WHERE id = $1")
                    .bind(id)
                    .execute(&mut *transaction)
                    .await?;
            }
        }
        transaction.commit().await?;
        Ok(Decided::Recorded)
    }

    /// Takes a person's word on what became of `attempt`: `accepted` if it arrived, else `cleared`.
    /// A consequential draft's approval lapses, since one person must not send it a second time.
    /// A restored one has no approval left, and is held.
    pub async fn settle(
        &self,
        person: &Person,
        draft: DraftId,
        attempt: i32,
        arrived: bool,
    ) -> Result<Decided> {
        let settled = sqlx::query(
            "WITH settled AS (
                UPDATE drafts SET restored = false, check_at = NULL, finished_at = CASE $3::state WHEN 'accepted' THEN now() END,
                    state = CASE WHEN $3 = 'cleared' AND restored AND verdict = 'review' THEN 'held' ELSE $3 END,
                    expires_at = CASE WHEN restored AND verdict = 'review' THEN least(deadline, now() + $5) WHEN tier = 'R4' THEN now() ELSE expires_at END
                WHERE id = $1 AND attempts = $2 AND state = 'unknown' RETURNING id, tenant, chain, state, action_hash)
             INSERT INTO events (tenant, kind, actor_id, chain, draft_id, action_hash, detail)
             SELECT tenant, 'draft.' || state, $4, chain, id, action_hash, jsonb_build_object('attempt', $2) FROM settled",
        )
        .bind(draft)
        .bind(attempt)
        .bind(if arrived { State::Accepted } else { State::Cleared })
        .bind(person.id)
        .bind(super::verdicts::HOLD)
        .execute(&self.pool)
        .await?;
        Ok(if settled.rows_affected() == 1 {
            Decided::Recorded
        } else {
            Decided::Overtaken
        })
    }

    /// The agent's latest rejected drafts.
    pub async fn rejections(&self, agent: AgentId) -> Result<Vec<(Tier, Sketch)>> {
        let rows: Vec<(DraftId, Tier, Vec<u8>)> =
            sqlx::query_as("SELECT draft_id, tier, sealed_sketch FROM rejections WHERE agent_id = $1 ORDER BY rejected_at DESC LIMIT 200")
                .bind(agent)
                .fetch_all(&self.pool)
                .await?;
        rows.into_iter()
            .map(|(draft, tier, sketch)| Ok((tier, self.open(Sealed::Sketch, draft.0, &sketch)?)))
            .collect()
    }

    /// While a draft is held, the first of two approvals can lapse on its own.
    pub(super) async fn standing_decisions(
        &self,
        draft: DraftId,
        state: State,
    ) -> Result<Vec<Decision>> {
        #[derive(sqlx::FromRow)]
        struct Row(
            UserId,
            String,
            bool,
            Option<Vec<u8>>,
            Strength,
            DateTime<Utc>,
            Option<DateTime<Utc>>,
        );
        let rows: Vec<Row> = sqlx::query_as(
            "SELECT user_id, name, approves, sealed_comment, strength, decided_at, expires_at FROM decisions JOIN users ON id = user_id
             WHERE draft_id = $1 AND stands AND ($2 <> 'held' OR expires_at > now()) ORDER BY decided_at",
        )
        .bind(draft)
        .bind(state)
        .fetch_all(&self.pool)
        .await?;
        let open = |Row(user, name, approves, comment, strength, at, expires_at)| {
            Ok(Decision {
                user,
                name,
                approves,
                comment: self.open_optional(Sealed::Comment, draft.0, comment)?,
                strength,
                at,
                expires_at,
            })
        };
        rows.into_iter().map(open).collect()
    }
}
