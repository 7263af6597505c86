//! Recognising a repeated request.

use std::collections::HashMap;

use sqlx::PgConnection;

use super::{Result, Store};
use crate::draft::{AgentId, DraftId};

/// A keyed hash of the agent and its idempotency key or, without one, of the agent and the request.
pub type RequestKey = [u8; 32];

/// By key: the hash of the earlier request, and its draft.
pub(super) type Earlier = HashMap<RequestKey, ([u8; 32], DraftId)>;

/// An idempotency key always names its draft. Without one, a request repeats an identical draft
/// - that still waits for its verdict or a person;
/// - whose caller has had no answer of success, for an hour;
/// - or that is the agent's latest in that lane, and fresh or still on its way.
///
/// One that failed, was withdrawn, or was not sent under former rules or for its post's sake, gets another chance.
pub(super) async fn earlier_requests(
    connection: &mut PgConnection,
    keys: Vec<&[u8]>,
) -> Result<Earlier> {
    let rows: Vec<(RequestKey, [u8; 32], DraftId)> = sqlx::query_as(
        "SELECT key_hash, request_hash, draft_id FROM requests r
         WHERE key_hash = ANY($1) AND (
            SELECT key_hash <> request_hash OR d.state <= 'held'
                OR d.state NOT IN ('failed', 'cancelled', 'retracted')
               AND (d.state NOT IN ('blocked', 'shadowed') OR d.post IS NULL AND d.generation = (SELECT generation FROM installation))
               AND (r.unanswered_at > now() - interval '1 hour'
                 OR d.created_at > now() - CASE WHEN d.finished_at IS NULL THEN interval '1 hour' ELSE interval '30 seconds' END
                AND NOT EXISTS (SELECT FROM drafts later WHERE later.id > d.id AND later.agent_id = d.agent_id AND later.lane = d.lane))
            FROM drafts d WHERE d.id = r.draft_id)",
    )
    .bind(keys)
    .fetch_all(connection)
    .await?;
    Ok(rows
        .into_iter()
        .map(|(key, request, draft)| (key, (request, draft)))
        .collect())
}

impl Store {
    pub(super) fn hash_of_key(&self, author: &[u8], key: &str) -> RequestKey {
        self.fingerprint("idempotency key", &[author, key.as_bytes()].concat())
    }

    /// For a call that makes no draft of its own: the draft that its key has led to, and whether that was by the same `call`.
    pub async fn earlier_call(
        &self,
        agent: AgentId,
        key: &str,
        call: &[u8; 32],
    ) -> Result<Option<(DraftId, bool)>> {
        let earlier =
            sqlx::query_as("SELECT draft_id, request_hash = $2 FROM requests WHERE key_hash = $1");
        Ok(earlier
            .bind(self.hash_of_key(agent.0.as_bytes(), key))
            .bind(self.fingerprint("call", call))
            .fetch_optional(&self.pool)
            .await?)
    }

    pub async fn note_call(
        &self,
        agent: AgentId,
        key: &str,
        call: &[u8; 32],
        draft: DraftId,
    ) -> Result<()> {
        let note = sqlx::query("INSERT INTO requests VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
        note.bind(self.hash_of_key(agent.0.as_bytes(), key))
            .bind(self.fingerprint("call", call))
            .bind(draft)
            .execute(&self.pool)
            .await?;
        Ok(())
    }

    /// Notes whether the caller was left without an answer of success. False if there is no such request yet.
    pub async fn mark_request(
        &self,
        key: RequestKey,
        draft: DraftId,
        unanswered: bool,
    ) -> Result<bool> {
        let mark = sqlx::query(
            "UPDATE requests SET unanswered_at = CASE WHEN $3 THEN now() END WHERE key_hash = $1 AND draft_id = $2",
        );
        Ok(mark
            .bind(key)
            .bind(draft)
            .bind(unanswered)
            .execute(&self.pool)
            .await?
            .rows_affected()
            == 1)
    }
}
