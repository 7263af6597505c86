//! The data-flow log: which categories of data went where, and who allowed it.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use sqlx::types::Json;

use super::drafts::Report;
use super::{Result, Sealed, Store};
use crate::config::Operation;
use crate::draft::{ActionHash, DraftId, State, Tier, TokenId, Verdict};
use crate::policy::Reason;

#[derive(sqlx::FromRow, serde::Serialize)]
pub struct Flow {
    pub draft_id: DraftId,
    pub received_at: DateTime<Utc>,
    pub tenant: String,
    pub agent: String,
    /// The agent's token, after those it was delegated from.
    pub delegation: Vec<TokenId>,
    pub operation: Operation,
    pub destination: String,
    pub channel: Option<String>,
    pub categories: Json<BTreeMap<String, u32>>,
    pub verdict: Option<Verdict>,
    pub tier: Option<Tier>,
    pub reasons: Vec<Reason>,
    pub approvers: Vec<String>,
    pub state: State,
    pub finished_at: Option<DateTime<Utc>>,
    pub action_hash: Option<ActionHash>,
    #[sqlx(skip)]
    pub url: Option<String>,
    #[serde(skip)]
    sealed_report: Option<Vec<u8>>,
}

impl Store {
    /// The next page, oldest first. Each page is a transaction of its own.
    pub async fn flows_after(
        &self,
        last: Option<DraftId>,
        tenant: Option<&str>,
    ) -> Result<Vec<Flow>> {
        let mut flows: Vec<Flow> = sqlx::query_as(
            "SELECT d.id AS draft_id, created_at AS received_at, d.tenant, a.name AS agent, destination, channel,
                    coalesce(chain, '{}') AS delegation, operation,
                    coalesce(categories, '{}') AS categories, verdict, tier, reasons, state, d.finished_at,
                    action_hash, sealed_report,
                    CASE WHEN verdict = 'review' THEN ARRAY(
                        SELECT name FROM decisions JOIN users u ON u.id = user_id
                        WHERE draft_id = d.id AND approves AND stands ORDER BY decided_at)
                    WHEN token_id IS NULL THEN ARRAY(
                        SELECT coalesce(name, 'command line') FROM events e LEFT JOIN users u ON u.id = actor_id
                        WHERE e.draft_id = d.id AND kind = 'draft.received') ELSE '{}' END AS approvers
             FROM drafts d JOIN agents a ON a.id = agent_id
             JOIN revisions r ON r.draft_id = d.id AND r.revision = d.revision
             LEFT JOIN attempts t ON t.draft_id = d.id AND t.number = d.attempts
             WHERE d.id > $1 AND d.tenant = coalesce($2, d.tenant) ORDER BY d.id LIMIT 2000",
        )
        .bind(last.unwrap_or(DraftId(uuid::Uuid::nil())))
.bind(tenant)
        .fetch_all(&self.pool)
        .await?;
        for flow in &mut flows {
            let report: Option<Report> =
                self.open_optional(Sealed::Report, flow.draft_id.0, flow.sealed_report.take())?;
            flow.url = report.and_then(|report| report.receipt?.url);
        }
        Ok(flows)
    }
}
