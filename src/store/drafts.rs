//! Reading drafts. A draft that the viewer may not see does not exist.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::switches::is_stopped;
use super::verdicts::HOLD;
use super::{Agent, Decision, Person, Principal, Result, Sealed, Store};
use crate::draft::{Action, ActionHash, AgentId, DraftId, Lane, Receipt, State, Tier, Verdict};
use crate::policy::{Judgement, Reason};
use crate::scan::FieldFinding;

#[derive(sqlx::FromRow)]
pub struct Draft {
    pub id: DraftId,
    pub agent: String,
    pub destination: String,
    pub channel: Option<String>,
    pub state: State,
    pub tier: Option<Tier>,
    pub reasons: Vec<Reason>,
    pub action_hash: Option<ActionHash>,
    pub created_at: DateTime<Utc>,
    /// When a held draft expires.
    pub expires_at: Option<DateTime<Utc>>,
    pub attempts: i32,
    #[sqlx(skip)]
    pub findings: Vec<FieldFinding>,
    #[sqlx(skip)]
    pub decisions: Vec<Decision>,
    #[sqlx(skip)]
    pub report: Report,
}

/// What the latest attempt came to.
#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub receipt: Option<Receipt>,
    pub problem: Option<Problem>,
}

#[derive(Serialize, Deserialize)]
pub struct Problem {
    pub code: String,
    pub detail: String,
}

impl Draft {
    /// What [`Store::draft`] would read, without the round trip.
    pub fn just_stored(
        id: DraftId,
        agent: &Agent,
        destination: String,
        channel: Option<String>,
        at: DateTime<Utc>,
        judgement: Option<Judgement>,
    ) -> Self {
        let state = judgement.as_ref().map_or(State::Received, Judgement::state);
        let (tier, action_hash) = judgement
            .as_ref()
            .map(|judgement| (judgement.tier, judgement.action_hash))
            .unzip();
        let (reasons, findings) = judgement
            .map(|judgement| (judgement.reasons, judgement.findings))
            .unwrap_or_default();
        Self {
            id,
            agent: agent.name.clone(),
            destination,
            channel,
            state,
            tier,
            reasons,
            action_hash,
            created_at: at,
            expires_at: (state == State::Held).then(|| at + HOLD),
            attempts: 0,
            findings,
            decisions: Vec::new(),
            report: Report::default(),
        }
    }

    pub fn lane(&self) -> Lane {
        Lane::new(&self.destination, self.channel.as_deref())
    }

    /// As many as an agent or a browser can be expected to take.
    pub fn first_findings(&self) -> &[FieldFinding] {
        &self.findings[..self.findings.len().min(1000)]
    }

    pub fn needs_two_people(&self) -> bool {
        self.tier.is_some_and(Tier::needs_two_people)
    }

    pub fn is_approved_by(&self, person: &Person) -> bool {
        self.decisions
            .iter()
            .any(|decision| decision.approves && decision.user == person.id)
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.tier.map(Tier::verdict)
    }
}

/// Agents see what they wrote; people see what they may decide.
#[derive(Clone, Copy)]
pub struct Viewer<'a> {
    agent: Option<AgentId>,
    tenants: &'a [String],
}

impl<'a> From<&'a Agent> for Viewer<'a> {
    fn from(agent: &'a Agent) -> Self {
        Self {
            agent: Some(agent.id),
            tenants: &[],
        }
    }
}

impl<'a> From<&'a Person> for Viewer<'a> {
    fn from(person: &'a Person) -> Self {
        Self {
            agent: None,
            tenants: &person.reviews_for,
        }
    }
}

impl<'a> From<&'a Principal> for Viewer<'a> {
    fn from(principal: &'a Principal) -> Self {
        match principal {
            Principal::Agent(agent) => agent.into(),
            Principal::Person(person) => person.into(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// Held, oldest first.
    Waiting,
    /// Unknown, mismatched, failed or expired, newest first.
    InTrouble,
    /// Newest first.
    All,
}

#[derive(sqlx::FromRow)]
struct Row {
    #[sqlx(flatten)]
    draft: Draft,
    sealed_findings: Option<Vec<u8>>,
    sealed_report: Option<Vec<u8>>,
    /// Why a cleared draft cannot leave right now.
    obstacle: Option<String>,
}

macro_rules! select_drafts {
    ($more_columns:expr, $rest:literal) => {
        concat!(
            "SELECT d.id, a.name AS agent, destination, channel, state, tier, reasons, action_hash, created_at,
                    CASE state WHEN 'held' THEN expires_at END AS expires_at, attempts",
            $more_columns,
            " FROM drafts d JOIN agents a ON a.id = agent_id ",
            $rest
        )
    };
}

impl Store {
    pub async fn draft(&self, viewer: Viewer<'_>, id: DraftId) -> Result<Option<Draft>> {
        let row: Option<Row> = sqlx::query_as(select_drafts!(
            concat!(
                ", sealed_findings, sealed_report, CASE WHEN state <> 'cleared' THEN NULL WHEN ",
                is_stopped!(),
                " THEN 'stopped' ELSE (SELECT trouble_code FROM paused_lanes p WHERE p.lane = d.lane AND until > now()) END AS obstacle"
            ),
            "JOIN revisions r ON r.draft_id = d.id AND r.revision = d.revision
             LEFT JOIN attempts t ON t.draft_id = d.id AND t.number = d.attempts
             WHERE d.id = $1 AND (agent_id = $2 OR d.tenant = ANY($3))"
        ))
        .bind(id)
        .bind(viewer.agent)
        .bind(viewer.tenants)
        .fetch_optional(&self.pool)
        .await?;
        let Some(Row {
            mut draft,
            sealed_findings,
            sealed_report,
            obstacle,
        }) = row
        else {
            return Ok(None);
        };
        draft.findings = self
            .open_optional(Sealed::Findings, id.0, sealed_findings)?
            .unwrap_or_default();
        draft.report = self
            .open_optional(Sealed::Report, id.0, sealed_report)?
            .unwrap_or_default();
        if let Some(code) = obstacle.filter(|_| draft.report.problem.is_none()) {
            let detail = if code == "stopped" {
                "It waits until an admin resumes sending."
            } else {
                "It waits behind an earlier draft."
            };
            draft.report.problem = Some(Problem {
                code,
                detail: detail.to_owned(),
            });
        }
        if draft.verdict() == Some(Verdict::Review) {
            draft.decisions = self.standing_decisions(id).await?;
        }
        Ok(Some(draft))
    }

    /// One page, without findings, decisions or reports. `after` is the last draft of the page before.
    pub async fn list(
        &self,
        person: &Person,
        listing: Listing,
        after: Option<DraftId>,
        limit: u16,
    ) -> Result<Vec<Draft>> {
        let (sql, start) = match listing {
            Listing::Waiting => (select_drafts!("", "WHERE state = 'held' AND d.tenant = ANY($1) AND d.id > $2 ORDER BY d.id LIMIT $3"), Uuid::nil()),
            Listing::InTrouble => (
                select_drafts!(
                    "",
                    "WHERE state IN ('unknown', 'mismatch', 'failed', 'expired') AND d.tenant = ANY($1) AND d.id < $2
                     ORDER BY d.id DESC LIMIT $3"
                ),
                Uuid::max(),
            ),
            Listing::All => (select_drafts!("", "WHERE d.tenant = ANY($1) AND d.id < $2 ORDER BY d.id DESC LIMIT $3"), Uuid::max()),
        };
        let drafts = sqlx::query_as(sql)
            .bind(&person.reviews_for)
            .bind(after.unwrap_or(DraftId(start)))
            .bind(i32::from(limit));
        Ok(drafts.fetch_all(&self.pool).await?)
    }

    /// How many drafts are held, and how many have an unknown outcome.
    pub async fn count_waiting(&self, person: &Person) -> Result<(i64, i64)> {
        let counts = sqlx::query_as(
            "SELECT (SELECT count(*) FROM drafts WHERE state = 'held' AND tenant = ANY($1)),
                    (SELECT count(*) FROM drafts WHERE state = 'unknown' AND tenant = ANY($1))",
        );
        Ok(counts
            .bind(&person.reviews_for)
            .fetch_one(&self.pool)
            .await?)
    }

    /// The body of the current revision. The caller has checked who may see it.
    pub async fn action(&self, id: DraftId) -> Result<Action> {
        let sealed: Vec<u8> = sqlx::query_scalar(
            "SELECT sealed_action FROM drafts d JOIN revisions r ON draft_id = id AND r.revision = d.revision WHERE id = $1",
        )
        .bind(id)
        .fetch_one(&self.pool)
        .await?;
        self.open(Sealed::Action, id.0, &sealed)
    }
}
