//! Giving a draft its verdict and its action hash.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Assessment, Gateway, Rulebook, attachments, heavy_if};
use crate::draft::{Action, State, Tier, Verdict, hash_canonical};
use crate::policy::{Judgement, Origin, Reason, text_of};
use crate::scan::FieldFinding;
use crate::store::{Selection, Size, StoreError, Stored, Switch};
use crate::subject::Index;

impl Gateway {
    /// Also returns the action to keep, if anything in it was redacted. `earlier` is the tier under former rules.
    pub(super) fn judge(
        &self,
        rulebook: &Rulebook,
        origin: &Origin,
        action: &Action,
        earlier: Option<Tier>,
    ) -> (Judgement, Option<Action>) {
        let Assessment {
            ruling,
            audience,
            implied,
            findings,
            redacted,
        } = self.assessor(rulebook).assess(origin, action, earlier);
        let tier = ruling.tier();
        let approvals_needed = match tier.verdict() {
            Verdict::Review if tier.is_consequential() => self.config.r4_approvers(&origin.tenant),
            Verdict::Review => 1,
            Verdict::Allow | Verdict::Block => 0,
        };
        let shadow = origin.shadow
            || !origin.by_person && self.is_in_shadow(&origin.agent, &origin.destination);
        // What was redacted is not found a second time, and must not void an approval then.
        let standing: Vec<_> = findings
            .iter()
            .filter(|found| !found.redacted && !found.outlived_name)
            .collect();
        let action_hash = redacted.as_ref().unwrap_or(action).hash(&json!({
            "tenant": origin.tenant,
            "agent": origin.agent_id,
            "version": self.config.agents.get(&origin.agent).map(|agent| &agent.version),
            "destination": origin.destination,
            "target": self.adapter(&origin.destination).map(|adapter| (adapter.target(), origin.channel.as_ref().and_then(|channel| adapter.account_for(channel)))),
            "operation": origin.operation,
            "audience": audience,
            "tier": tier,
            "approvals": approvals_needed,
            // Hashed as they are written, since a million of them would take a gigabyte as JSON values.
            "findings": hex::encode(hash_canonical(&Value::Null, &standing)),
        }));
        let judgement = Judgement {
            generation: rulebook.generation,
            tier,
            reasons: ruling.reasons(),
            index: self.index(redacted.as_ref().unwrap_or(action), &findings, tier),
            findings,
            action_hash,
            approvals_needed,
            shadow,
            implied,
        };
        (judgement, redacted)
    }

    /// What was redacted or blocked is not kept, and so not indexed.
    fn index(&self, action: &Action, findings: &[FieldFinding], tier: Tier) -> Index {
        if findings.is_empty() || tier.verdict() == Verdict::Block {
            return Index::default();
        }
        let (key, files) = (
            self.store.subject_key(),
            attachments::readable(&action.files),
        );
        let entry = |found: &FieldFinding| {
            Some(key.entry(
                found.finding.kind.parse().ok()?,
                &text_of(
                    if found.in_files {
                        &files
                    } else {
                        &action.content
                    },
                    found,
                ),
            ))
        };
        findings
            .iter()
            .filter(|found| !found.redacted)
            .filter_map(entry)
            .collect()
    }

    pub(super) fn is_in_shadow(&self, agent: &str, destination: &str) -> bool {
        self.config
            .agents
            .get(agent)
            .is_some_and(|agent| agent.shadow)
            || self
                .config
                .destinations
                .get(destination)
                .is_some_and(|destination| destination.shadow)
    }

    /// Judges a draft from the queue: a new one, or one that was judged under former rules. One whose
    /// verdict depends on its destination stays unjudged while that cannot be asked.
    pub async fn judge_stored(
        self: &Arc<Self>,
        rulebook: Arc<Rulebook>,
        draft: Stored,
    ) -> Result<(), StoreError> {
        let mut action = match self.store.action_to_judge(&draft).await {
            Err(StoreError::Unreadable) => Action {
                hash_key: rand::random(),
                ..Action::default()
            },
            action => action?,
        };
        // A damaged body stays as it is, for whoever looks into the damage.
        let is_damaged = action.content.is_null();
        let (mut origin, is_new) = (draft.origin(), draft.state == State::Received);
        let post = self
            .identify_post(&mut origin, &mut action, draft.undoes)
            .await?;
        let has_looked = is_new && self.must_look(&origin, &action);
        if has_looked && self.look(&origin, &mut action).await.is_err() {
            return Ok(());
        }
        // The text no longer shows what was redacted from it, or what only a redacted name gave away.
        let mut earlier_findings = if draft.tier.is_some() && !draft.lacks_findings {
            self.store.findings(draft.id).await?
        } else {
            Vec::new()
        };
        earlier_findings.retain(|found| found.redacted || found.outlived_name);
        if earlier_findings.iter().any(|found| found.outlived_name) {
            let personal =
                draft.reasons.iter().copied().filter(|reason| {
                    matches!(reason, Reason::SpecialCategory | Reason::PersonalData)
                });
            origin.carried = personal.chain(origin.carried).min();
        }

        let (gateway, earlier) = (Arc::clone(self), draft.tier);
        let judge = move || {
            (
                gateway.judge(&rulebook, &origin, &action, earlier),
                origin,
                action,
            )
        };
        let size = draft.size();
        let judged = match size {
            Size::Small if !has_looked => catch_unwind(AssertUnwindSafe(judge)).ok(),
            Size::Small | Size::Large => tokio::task::spawn_blocking(judge).await.ok(),
        };
        let Some(((mut judgement, redacted), origin, action)) = judged else {
            return Ok(());
        };
        judgement.findings.extend(earlier_findings);
        let body = redacted
            .or(has_looked.then_some(action))
            .filter(|_| !is_damaged);
        let (id, lane) = (draft.id, draft.lane.clone());
        let verdict = heavy_if(size == Size::Large, || {
            self.store
                .seal_verdict(draft, &judgement, body.as_ref(), post)
        });
        if let Some(state) = self.verdicts[size as usize].call(verdict).await? {
            if is_new {
                self.metrics
                    .judged(&origin.destination, judgement.tier.verdict());
                self.count_if_blocked(&origin, state).await;
            }
            self.signals.moved(id, &lane, state);
        }
        Ok(())
    }

    /// Stops an agent that keeps running into the guard. A failure here only delays that until its next blocked draft.
    pub(super) async fn count_if_blocked(&self, origin: &Origin, state: State) {
        let name = &origin.agent;
        let Some(agent) = self
            .config
            .agents
            .get(name)
            .filter(|_| state == State::Blocked)
        else {
            return;
        };
        let stopped = async {
            let exceeded = self
                .store
                .blocked_more_than(origin.agent_id, agent.budget.blocked_per_hour)
                .await?;
            let selection = Selection {
                tenant: origin.tenant.clone(),
                agent: name.clone(),
                ..Selection::default()
            };
            Ok::<_, StoreError>(
                exceeded && self.store.stop(None, &selection, Switch::BY_BUDGET).await?,
            )
        };
        match stopped.await {
            Ok(false) => {}
            Ok(true) => tracing::warn!(
                agent.name = name,
                "The agent passed its blocked_per_hour and was stopped. `pubgate resume --agent` lets it go on."
            ),
            Err(error) => {
                tracing::error!(agent.name = name, %error, "Cannot count the agent's blocked drafts.")
            }
        }
    }
}
