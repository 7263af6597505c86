//! Changing a draft before it leaves: revising, reopening and cancelling it.

use serde_json::json;

use super::events::NewEvent;
use super::switches::hold_back_revocations;
use super::verdicts::HOLD;
use super::{Actor, Decided, Draft, Result, Sealed, Store};
use crate::config::Operation;
use crate::draft::{Action, DraftId, Sketch, State};
use crate::policy::Reason;

pub struct NewRevision<'a> {
    /// As its author read it.
    pub draft: &'a Draft,
    pub author: Actor,
    pub action: &'a Action,
    pub operation: Operation,
    pub carried: Option<Reason>,
    /// Whether a person wrote it. `None` if the text stays.
    pub edited: Option<bool>,
}

impl Store {
    /// Makes the draft `received` again, with no verdict and no approval.
    pub async fn revise(&self, new: NewRevision<'_>) -> Result<Decided> {
        let NewRevision { draft, action, .. } = new;
        let mut transaction = self.pool.begin().await?;
        hold_back_revocations(&mut transaction).await?;
        let revised = sqlx::query(
            "WITH revised AS (
                UPDATE drafts d SET revision = revision + 1, state = 'received', generation = 0, verdict = NULL, tier = NULL, reasons = '{}',
                    action_hash = NULL, finished_at = NULL, operation = $5, carried = least($6, carried),
                    edited = coalesce($12, edited), dismissed = false, notices = CASE WHEN $3 = 'held' AND $12 IS NOT false THEN least(notices, 1) ELSE 0 END,
                    sealed_checkpoint = CASE WHEN $3 = 'expired' THEN sealed_checkpoint END,
                    due_at = greatest($7, now()), is_large = is_large($10, $4), deadline = $8, expires_at = least($8, now() + $9)
                WHERE id = $1 AND revision = $2 AND state = $3 AND erasure IS NULL
                  AND NOT EXISTS (SELECT FROM tokens WHERE id IN (d.token_id, $11) AND revoked_at IS NOT NULL)
                RETURNING id, revision)
             INSERT INTO revisions (draft_id, revision, sealed_action, sealed_files) SELECT id, revision, $10, $4 FROM revised",
        )
        .bind(draft.id)
        .bind(draft.revision)
        .bind(draft.state)
        .bind(self.seal_files(draft.id, &action.files))
        .bind(new.operation)
        .bind(new.carried)
        .bind(action.publish_at)
        .bind(action.expires_at)
        .bind(HOLD)
        .bind(self.seal(Sealed::Action, draft.id.0, action))
        .bind(new.author.token)
        .bind(new.edited);
        if revised.execute(&mut *transaction).await?.rows_affected() == 0 {
            return Ok(Decided::Overtaken);
        }
        sqlx::query("UPDATE decisions SET stands = false WHERE draft_id = $1")
            .bind(draft.id)
            .execute(&mut *transaction)
            .await?;
        let kind = match new.edited {
            _ if draft.state != State::Held => "draft.reopened",
            Some(_) => "draft.revised",
            None => "draft.scheduled",
        };
        NewEvent::by(
            Some(new.author),
            &draft.tenant,
            kind,
            json!({"revision": draft.revision + 1}),
        )
        .on(draft.id, draft.action_hash)
        .write(&mut *transaction)
        .await?;
        transaction.commit().await?;
        Ok(Decided::Recorded)
    }

    /// The body of an earlier revision, with its files. The caller has checked who may see it.
    pub async fn revision(&self, id: DraftId, revision: i32) -> Result<Action> {
        let sealed = sqlx::query_scalar(
            "SELECT sealed_action FROM revisions WHERE draft_id = $1 AND revision = $2",
        );
        let sealed: Vec<u8> = sealed.bind(id).bind(revision).fetch_one(&self.pool).await?;
        let mut action: Action = self.open(Sealed::Action, id.0, &sealed)?;
        self.load_files_of(id, Some(revision), &mut action.files)
            .await?;
        Ok(action)
    }

    /// Works until the draft leaves, and for a person on one from a backup. With `unreviewed`, near copies of it count as those of a rejected draft.
    pub async fn cancel(
        &self,
        actor: Actor,
        id: DraftId,
        unreviewed: Option<Sketch>,
    ) -> Result<Decided> {
        let mut transaction = self.pool.begin().await?;
        let cancelled: Option<(String, _)> = sqlx::query_as(
            "WITH cancelled AS (
                UPDATE drafts SET state = 'cancelled', finished_at = now(), check_at = NULL
                WHERE id = $1 AND (state <= 'cleared' OR state = 'unknown' AND restored AND agent_id <> $3) RETURNING *),
             remembered AS (
                INSERT INTO rejections
                SELECT agent_id, id, CASE WHEN tier = 'R4' OR carried = 'follows_consequential' THEN 'R4' ELSE 'R3' END::tier, $2
                FROM cancelled WHERE $2::bytea IS NOT NULL)
             SELECT tenant, action_hash FROM cancelled",
        )
        .bind(id)
        .bind(unreviewed.map(|sketch| self.seal(Sealed::Sketch, id.0, &sketch)))
        .bind(actor.id)
        .fetch_optional(&mut *transaction)
        .await?;
        let Some((tenant, action_hash)) = cancelled else {
            return Ok(Decided::Overtaken);
        };
        NewEvent::by(Some(actor), &tenant, "draft.cancelled", json!({}))
            .on(id, action_hash)
            .write(&mut *transaction)
            .await?;
        transaction.commit().await?;
        Ok(Decided::Recorded)
    }
}
