//! What happens to drafts when time runs out. Any number of nodes may run this at once.

use super::verdicts::HOLD;
use super::{Result, Store};
use crate::draft::DraftId;

impl Store {
    /// Returns the drafts that changed: a lease ran out, their time is up, an approval lapsed,
    /// or the draft that they reply to will never be there.
    pub async fn apply_deadlines(&self) -> Result<Vec<DraftId>> {
        self.end_expired_allowances().await?;
        let changed = sqlx::query_scalar(
            "WITH abandoned AS (
                UPDATE drafts SET state = 'unknown' WHERE id = ANY (ARRAY(
                    SELECT id FROM drafts WHERE check_at <= now() AND state = 'sending' FOR UPDATE SKIP LOCKED))
                RETURNING id, tenant, chain, state, action_hash, 'lease_expired' AS code),
             due AS (
                SELECT id AS draft, state <= 'held' OR coalesce(deadline <= now(), false) AS ends FROM drafts
                WHERE expires_at <= now() AND finished_at IS NULL AND state NOT IN ('sending', 'unknown')
                ORDER BY expires_at LIMIT 1000 FOR UPDATE SKIP LOCKED),
             overdue AS (
                UPDATE drafts SET state = CASE WHEN ends THEN 'expired' ELSE 'held' END::state, check_at = NULL,
                    finished_at = CASE WHEN ends THEN now() END, expires_at = least(deadline, now() + $1)
                FROM due WHERE id = draft
                RETURNING id, tenant, chain, state, action_hash,
                          CASE WHEN deadline <= now() THEN 'deadline' WHEN ends THEN 'undecided' ELSE 'approval_lapsed' END),
             orphaned AS (
                UPDATE drafts SET state = 'cancelled', finished_at = now() WHERE id = ANY (ARRAY(
                    SELECT id FROM drafts d WHERE parent IS NOT NULL AND finished_at IS NULL AND state NOT IN ('sending', 'unknown') AND NOT coalesce(expires_at <= now(), false)
                       AND (SELECT state >= 'retracted' AND NOT (state = 'shadowed' AND d.shadow) FROM drafts p WHERE p.id = d.parent)
                    FOR UPDATE SKIP LOCKED))
                RETURNING id, tenant, chain, state, action_hash, 'no_thread'),
             voided AS (UPDATE decisions SET stands = false FROM overdue WHERE draft_id = id)
             INSERT INTO events (tenant, kind, chain, draft_id, action_hash, detail)
             SELECT tenant, 'draft.' || state, chain, id, action_hash, jsonb_build_object('code', code)
             FROM (TABLE abandoned UNION ALL TABLE overdue UNION ALL TABLE orphaned) changed
             RETURNING draft_id",
        );
        Ok(changed.bind(HOLD).fetch_all(&self.pool).await?)
    }

    /// Removes bookkeeping that no longer counts, and cancels drafts that were being sent when
    /// their token was revoked and have come back to the queue.
    pub async fn sweep(&self) -> Result<()> {
        super::revocation::cancel_revoked(&self.pool).await?;
        sqlx::query(
            "WITH usage AS (DELETE FROM usage WHERE minute < now() - interval '25 hours'),
                  rejections AS (DELETE FROM rejections WHERE rejected_at < now() - interval '1 day'),
                  visits AS (DELETE FROM oidc_visits WHERE expires_at <= now()),
                  uploads AS (DELETE FROM uploads WHERE expires_at <= now()),
                  guesses AS (DELETE FROM guesses WHERE expires_at <= now())
             DELETE FROM tokens WHERE purpose <> 'api' AND expires_at <= now()",
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
