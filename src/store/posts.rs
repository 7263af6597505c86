//! What pubgate knows about a post at a destination, from the drafts that made and changed it.

use chrono::{DateTime, Utc};
use serde_json::json;

use super::drafts::Report;
use super::{Draft, Result, Sealed, Store};
use crate::config::Operation;
use crate::draft::{AgentId, DraftId, Receipt};

/// Names one post at one target, without giving its id away.
#[derive(Clone, Copy, PartialEq, Eq, Hash, sqlx::Type)]
#[sqlx(transparent)]
pub struct PostKey([u8; 32]);

/// A delivered draft that made or changed a post.
pub struct Writing {
    pub draft: DraftId,
    pub agent: AgentId,
    pub made_it: bool,
    pub receipt: Receipt,
}

impl Store {
    pub fn post_key(&self, target: &str, channel: Option<&str>, remote_id: &str) -> PostKey {
        PostKey(self.fingerprint(
            "post",
            json!([target, channel, remote_id]).to_string().as_bytes(),
        ))
    }

    /// Oldest first.
    pub async fn writings(&self, post: PostKey) -> Result<Vec<Writing>> {
        let rows: Vec<(DraftId, AgentId, Operation, Option<Vec<u8>>)> = sqlx::query_as(
            "SELECT id, agent_id, operation, sealed_report FROM drafts d JOIN attempts ON draft_id = id AND number = d.attempts
             WHERE post = $1 AND state BETWEEN 'verified' AND 'retracted' ORDER BY d.finished_at",
        )
        .bind(post)
        .fetch_all(&self.pool)
        .await?;
        let open = |(draft, agent, operation, report): (DraftId, _, Operation, _)| {
            let report: Option<Report> = self.open_optional(Sealed::Report, draft.0, report)?;
            Ok(Writing {
                draft,
                agent,
                made_it: !operation.changes_a_post(),
                receipt: report.and_then(|report| report.receipt).unwrap_or_default(),
            })
        };
        rows.into_iter().map(open).collect()
    }

    /// Whether a request of the last day that writes this post was never answered, and so could still land.
    pub async fn may_be_written_late(&self, post: PostKey) -> Result<bool> {
        let unanswered = sqlx::query_scalar(
            "SELECT EXISTS (SELECT FROM drafts d JOIN events e ON e.draft_id = d.id
             WHERE post = $1 AND operation <> 'retract' AND kind = 'draft.unknown' AND e.at > now() - interval '1 day')",
        );
        Ok(unanswered.bind(post).fetch_one(&self.pool).await?)
    }

    /// The ids of the latest posts that the agent has made at this target, and of what went with them.
    pub async fn posts_of(
        &self,
        agent: AgentId,
        destination: &str,
        target: &str,
    ) -> Result<Vec<String>> {
        let rows: Vec<(DraftId, PostKey, Option<Vec<u8>>)> = sqlx::query_as(
            "SELECT id, post, sealed_report FROM drafts d JOIN attempts ON draft_id = id AND number = d.attempts
             WHERE agent_id = $1 AND destination = $2 AND post IS NOT NULL AND operation IN ('draft', 'publish') ORDER BY id DESC LIMIT 500",
        )
        .bind(agent)
        .bind(destination)
        .fetch_all(&self.pool)
        .await?;
        let mut ids = Vec::new();
        for (draft, post, report) in rows {
            let receipt = self
                .open_optional::<Report>(Sealed::Report, draft.0, report)?
                .and_then(|report| report.receipt)
                .unwrap_or_default();
            if let Some(id) = receipt
                .remote_id
                .filter(|id| self.post_key(target, None, id) == post)
            {
                ids.extend(receipt.parts.into_iter().chain([id]));
            }
        }
        Ok(ids)
    }

    /// With the post that it made or changed. The caller has checked who may see it.
    pub async fn with_post(
        &self,
        id: DraftId,
        tenants: &[String],
    ) -> Result<Option<(Draft, Option<PostKey>)>> {
        let post = sqlx::query_scalar("SELECT post FROM drafts WHERE id = $1")
            .bind(id)
            .fetch_optional(&self.pool)
            .await?;
        Ok(self.draft_of(id, None, tenants, &[]).await?.zip(post))
    }

    /// What the agent has, or may have, sent in that time, with each draft's post. Newest first.
    pub async fn sent_by(
        &self,
        agent: AgentId,
        tenant: &str,
        since: DateTime<Utc>,
        until: DateTime<Utc>,
        limit: u16,
    ) -> Result<Vec<(Draft, Option<PostKey>)>> {
        let rows: Vec<(DraftId, Option<PostKey>)> = sqlx::query_as(
            "SELECT id, post FROM drafts d JOIN attempts ON draft_id = id AND number = d.attempts
             WHERE id < $4 AND agent_id = $1 AND operation <> 'retract' AND state BETWEEN 'sending' AND 'mismatch' AND started_at BETWEEN $2 AND $3
             ORDER BY started_at DESC, id DESC LIMIT $5",
        )
        .bind(agent)
        .bind(since)
        .bind(until)
        .bind(DraftId::earliest_at(until + chrono::TimeDelta::minutes(5)))
        .bind(i32::from(limit))
        .fetch_all(&self.pool)
        .await?;
        let (tenants, mut sent) = ([tenant.to_owned()], Vec::new());
        for (id, post) in rows {
            sent.extend(
                self.draft_of(id, None, &tenants, &[])
                    .await?
                    .map(|draft| (draft, post)),
            );
        }
        Ok(sent)
    }
}
