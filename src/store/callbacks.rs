//! Telling an agent how its draft ended. A trigger makes a callback due; it is sent at least once.

use std::time::Duration;

use sqlx::PgConnection;
use url::Url;

use super::{Result, Sealed, Store};
use crate::draft::{DraftId, State, Tier, Verdict};
use crate::policy::Reason;

/// Each repeat of a request can bring its own.
const MOST_FOR_A_DRAFT: i64 = 16;

#[derive(sqlx::FromRow)]
pub struct Callback {
    pub draft_id: DraftId,
    pub agent: String,
    pub state: State,
    pub verdict: Option<Verdict>,
    pub tier: Option<Tier>,
    pub reasons: Vec<Reason>,
    /// Numbers the states that there were to report.
    pub changes: i32,
    pub tries: i32,
    /// `None` if it is damaged.
    #[sqlx(skip)]
    pub url: Option<Url>,
    url_hash: Vec<u8>,
    sealed_url: Vec<u8>,
}

impl Store {
    /// The draft's row is locked here, so it either has ended already or will see the callback when it does.
    pub(super) async fn add_callback(
        &self,
        connection: &mut PgConnection,
        draft: DraftId,
        url: &Url,
    ) -> Result<()> {
        sqlx::query(
            "WITH marked AS (UPDATE drafts SET has_callback = true WHERE id = $1 RETURNING state)
             INSERT INTO callbacks (draft_id, url_hash, sealed_url, due_at)
             SELECT $1, $2, $3, CASE WHEN state >= 'unknown' THEN now() END FROM marked
             WHERE (SELECT count(*) FROM callbacks WHERE draft_id = $1) < $4 ON CONFLICT DO NOTHING",
        )
        .bind(draft)
        .bind(self.fingerprint("callback", url.as_str().as_bytes()))
        .bind(self.seal(Sealed::Callback, draft.0, url))
        .bind(MOST_FOR_A_DRAFT)
        .execute(connection)
        .await?;
        Ok(())
    }

    /// Each comes up again after `lease`, unless [`Self::end_callback`] is called. Those of `busy` agents wait.
    pub async fn due_callbacks(&self, busy: &[&str], lease: Duration) -> Result<Vec<Callback>> {
        let mut due: Vec<Callback> = sqlx::query_as(
            "WITH due AS (
                SELECT draft_id, url_hash, a.name AS agent, state, verdict, tier, reasons
                FROM callbacks c JOIN drafts d ON d.id = draft_id JOIN agents a ON a.id = agent_id
                WHERE c.due_at <= now() AND a.name <> ALL($1) ORDER BY c.due_at LIMIT 32 FOR UPDATE OF c SKIP LOCKED)
             UPDATE callbacks c SET due_at = now() + $2, tries = tries + 1 FROM due
             WHERE (c.draft_id, c.url_hash) = (due.draft_id, due.url_hash) RETURNING due.*, changes, tries, sealed_url",
        )
        .bind(busy)
        .bind(lease)
        .fetch_all(&self.pool)
        .await?;
        for callback in &mut due {
            callback.url = self
                .open(Sealed::Callback, callback.draft_id.0, &callback.sealed_url)
                .ok();
        }
        Ok(due)
    }

    /// Has no effect if the draft has changed again meanwhile.
    pub async fn end_callback(
        &self,
        callback: &Callback,
        retry_in: Option<Duration>,
    ) -> Result<()> {
        let end = sqlx::query(
            "UPDATE callbacks SET due_at = now() + $4 WHERE draft_id = $1 AND url_hash = $2 AND changes = $3",
        );
        end.bind(callback.draft_id)
            .bind(&callback.url_hash)
            .bind(callback.changes)
            .bind(retry_in)
            .execute(&self.pool)
            .await?;
        Ok(())
    }
}
