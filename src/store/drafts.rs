//! Reading drafts. A draft that the viewer may not see does not exist.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::switches::is_stopped;
use super::verdicts::HOLD;
use super::{Agent, Decision, Erasure, NewDraft, Person, Principal, Result, Sealed, Store};
use crate::config::Operation;
use crate::draft::{
    Action, ActionHash, AgentId, DraftId, Lane, Receipt, State, Tier, TokenId, Verdict,
};
use crate::policy::{Judgement, Reason};
use crate::scan::FieldFinding;

#[derive(sqlx::FromRow)]
pub struct Draft {
    pub id: DraftId,
    pub tenant: String,
    pub agent: String,
    /// `None` if a person has ordered it.
    pub token_id: Option<TokenId>,
    /// That token, after those it was delegated from.
    pub chain: Vec<TokenId>,
    pub destination: String,
    pub channel: Option<String>,
    pub operation: Operation,
    pub undoes: Option<DraftId>,
    pub revision: i32,
    pub edited: bool,
    pub state: State,
    pub tier: Option<Tier>,
    pub reasons: Vec<Reason>,
    pub action_hash: Option<ActionHash>,
    pub approvals_needed: i16,
    /// In a list, how many of two it has.
    #[sqlx(default)]
    pub approvals: i64,
    pub shadow: bool,
    pub dismissed: bool,
    pub erasure: Option<Erasure>,
    pub created_at: DateTime<Utc>,
    /// When an open draft expires, or its approval lapses.
    pub expires_at: Option<DateTime<Utc>>,
    pub attempts: i32,
    #[sqlx(skip)]
    pub findings: Vec<FieldFinding>,
    /// With those that were too many to keep.
    #[sqlx(skip)]
    pub findings_total: usize,
    #[sqlx(skip)]
    pub decisions: Vec<Decision>,
    #[sqlx(skip)]
    pub report: Report,
    /// What a person has made of it, so that its agent does not send the original again.
    #[sqlx(skip)]
    pub edited_content: Option<serde_json::Value>,
}

/// What the latest attempt came to.
#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub receipt: Option<Receipt>,
    pub problem: Option<Problem>,
}

#[derive(schemars::JsonSchema, Serialize, Deserialize)]
#[schemars(rename = "Trouble")]
pub struct Problem {
    pub code: String,
    pub detail: String,
}

impl Draft {
    /// As many as an agent or a browser can be expected to take.
    pub const MOST_FINDINGS_SHOWN: usize = 1000;

    /// What [`Store::draft`] would read, without the round trip.
    pub fn just_stored(
        new: NewDraft,
        chain: Vec<TokenId>,
        deadline: Option<DateTime<Utc>>,
        at: DateTime<Utc>,
        judgement: Option<Judgement>,
    ) -> Self {
        let state = judgement.as_ref().map_or(State::Received, Judgement::state);
        let held_until = matches!(state, State::Received | State::Held).then(|| at + HOLD);
        let unjudged = Self {
            id: new.id,
            token_id: new.token(),
            chain,
            tenant: new.origin.tenant,
            agent: new.origin.agent,
            destination: new.origin.destination,
            channel: new.origin.channel,
            operation: new.origin.operation,
            undoes: new.undoes,
            revision: 1,
            edited: false,
            edited_content: None,
            state,
            tier: None,
            reasons: Vec::new(),
            action_hash: None,
            approvals_needed: 0,
            shadow: new.origin.shadow,
            dismissed: false,
            approvals: 0,
            erasure: None,
            created_at: at,
            expires_at: deadline
                .into_iter()
                .chain(held_until)
                .min()
                .filter(|_| !state.is_final()),
            attempts: 0,
            findings: Vec::new(),
            findings_total: 0,
            decisions: Vec::new(),
            report: Report::default(),
        };
        match judgement {
            None => unjudged,
            Some(Judgement {
                tier,
                reasons,
                findings,
                action_hash,
                approvals_needed,
                ..
            }) => Self {
                tier: Some(tier),
                reasons,
                findings_total: findings.len(),
                findings,
                action_hash: Some(action_hash),
                approvals_needed,
                ..unjudged
            },
        }
    }

    pub fn lane(&self) -> Lane {
        Lane::new(&self.destination, self.channel.as_deref())
    }

    pub fn first_findings(&self) -> &[FieldFinding] {
        &self.findings[..self.findings.len().min(Self::MOST_FINDINGS_SHOWN)]
    }

    pub fn is_erased(&self) -> bool {
        self.erasure.is_some_and(|erasure| erasure != Erasure::Due)
    }

    pub fn is_consequential(&self) -> bool {
        self.tier.is_some_and(Tier::is_consequential)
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

/// Agents see what they wrote; reviewers see what they may decide, and admins all of their tenant.
#[derive(Clone, Copy)]
pub enum Viewer<'a> {
    Agent(&'a Agent),
    Person(&'a Person),
}

impl<'a> From<&'a Agent> for Viewer<'a> {
    fn from(agent: &'a Agent) -> Self {
        Self::Agent(agent)
    }
}

impl<'a> From<&'a Person> for Viewer<'a> {
    fn from(person: &'a Person) -> Self {
        Self::Person(person)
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

#[derive(sqlx::FromRow)]
struct Row {
    #[sqlx(flatten)]
    draft: Draft,
    sealed_findings: Option<Vec<u8>>,
    sealed_report: Option<Vec<u8>>,
    /// Why a cleared or restored draft cannot leave right now.
    obstacle: Option<String>,
}

macro_rules! select_drafts {
    ($more_columns:expr, $rest:literal) => {
        concat!(
            "SELECT d.id, d.tenant, a.name AS agent, token_id, coalesce(chain, '{}') AS chain, destination, channel, operation, undoes, d.revision, edited, state, tier, reasons, action_hash,
                    approvals_needed, shadow, dismissed, erasure, created_at, CASE WHEN d.finished_at IS NULL AND NOT restored THEN expires_at END AS expires_at, attempts",
            $more_columns,
            " FROM drafts d JOIN agents a ON a.id = agent_id ",
            $rest
        )
    };
}
pub(super) use select_drafts;

/// Whether a draft is in that state, and before `$before`. In the order `state DESC, d.id DESC`, only `drafts_by_state` serves this.
macro_rules! in_rare_state {
    ($state:literal, $before:literal) => {
        concat!(
            "coalesce(state NOT IN ('sending', 'verified', 'accepted'), false) AND state >= ",
            $state,
            " AND (state, d.id) < (",
            $state,
            ", ",
            $before,
            ")"
        )
    };
}
pub(super) use in_rare_state;

pub(super) fn is_rare(state: State) -> bool {
    !matches!(state, State::Sending | State::Verified | State::Accepted)
}

impl Store {
    pub async fn draft(&self, viewer: Viewer<'_>, id: DraftId) -> Result<Option<Draft>> {
        let (agent, tenants, hidden): (_, &[String], &[String]) = match viewer {
            Viewer::Agent(agent) => (Some(agent.id), &[], &[]),
            Viewer::Person(person) => (None, &person.reviews_for, &person.hidden),
        };
        self.draft_of(id, agent, tenants, hidden).await
    }

    pub(super) async fn draft_of(
        &self,
        id: DraftId,
        agent: Option<AgentId>,
        tenants: &[String],
        hidden: &[String],
    ) -> Result<Option<Draft>> {
        let row: Option<Row> = sqlx::query_as(select_drafts!(
            concat!(
                ", sealed_findings, sealed_report, CASE WHEN state = 'unknown' AND restored THEN 'restored' WHEN state <> 'cleared' THEN NULL WHEN ",
                is_stopped!(),
                " THEN 'stopped'
                  WHEN (SELECT finished_at IS NULL FROM drafts parent WHERE parent.id = d.parent) THEN 'waits_for_thread'
                  ELSE (SELECT trouble_code FROM paused_lanes p WHERE p.lane = d.lane AND until > now()) END AS obstacle"
            ),
            "JOIN revisions r ON r.draft_id = d.id AND r.revision = d.revision
             LEFT JOIN attempts t ON t.draft_id = d.id AND t.number = d.attempts
             WHERE d.id = $1 AND (agent_id = $2 OR d.tenant = ANY($3) AND destination <> ALL($4))"
        ))
        .bind(id)
        .bind(agent)
        .bind(tenants)
        .bind(hidden)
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
        let findings = self.open_findings(id, sealed_findings)?;
        (draft.findings, draft.findings_total) = (findings.kept, findings.total);
        draft.report = self
            .open_optional(Sealed::Report, id.0, sealed_report)?
            .unwrap_or_default();
        if let Some(code) =
            obstacle.filter(|code| draft.report.problem.is_none() || code == "restored")
        {
            let detail = match code.as_str() {
                "stopped" => "It waits until an admin resumes sending.",
                "restored" => {
                    "It was open in the backup that this gateway was restored from, and may have been sent since. A person must look at the destination."
                }
                "waits_for_thread" => "It waits for the draft that it replies to.",
                _ => "It waits behind an earlier draft.",
            };
            draft.report.problem = Some(Problem {
                code,
                detail: detail.to_owned(),
            });
        }
        if draft.verdict() == Some(Verdict::Review) {
            if draft.edited && !draft.is_erased() {
                draft.edited_content = Some(self.action(id).await?.content);
            }
            draft.decisions = self.standing_decisions(id, draft.state).await?;
        }
        Ok(Some(draft))
    }

    /// With its files' bytes.
    pub async fn whole_action(&self, id: DraftId) -> Result<Action> {
        let mut action = self.action(id).await?;
        self.load_files(id, &mut action.files).await?;
        Ok(action)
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
