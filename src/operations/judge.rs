//! Scanning a draft and ruling on it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Gateway, Rulebook};
use crate::draft::{Action, AgentId, State, Tier, Verdict};
use crate::policy::{self, Case, Judgement, Reason, Ruling};
use crate::scan::{Class, redact_json};
use crate::store::{Scope, StoreError, Switch, Unjudged};

pub(super) struct Origin<'a> {
    pub tenant: &'a str,
    pub agent_id: AgentId,
    pub agent: &'a str,
    pub destination: &'a str,
    pub channel: Option<&'a str>,
}

impl Gateway {
    /// Also returns the redacted action if the verdict is to block. `earlier` is the tier under former rules.
    pub(super) fn judge(
        &self,
        rulebook: &Rulebook,
        origin: &Origin<'_>,
        action: &Action,
        earlier: Option<Tier>,
    ) -> (Judgement, Option<Action>) {
        let granted = self.config.agents.get(origin.agent).is_some_and(|agent| {
            agent
                .destinations
                .iter()
                .any(|name| name == origin.destination)
        });
        // The config may have changed so far that the destination no longer takes this content.
        let placement = self
            .destinations
            .get(origin.destination)
            .filter(|_| granted)
            .and_then(|destination| destination.place(&action.content).ok());
        let audience = placement
            .as_ref()
            .map(|placement| placement.audience)
            .unwrap_or_default();
        let visible = placement
            .as_ref()
            .is_some_and(|placement| placement.visible);

        // Labels are never sent, but they are stored and shown.
        let labels = json!(action.labels);
        let scan = |value| rulebook.scanner.scan_json(value);
        let scanned = catch_unwind(AssertUnwindSafe(|| (scan(&action.content), scan(&labels))));
        let is_readable = scanned.is_ok() && action.content.is_object();
        let (mut findings, in_labels) = scanned.unwrap_or_default();

        let mut ruling = Ruling::on(&Case {
            content: &action.content,
            findings: &findings,
            labels: &action.labels,
            audience,
            visible,
        });
        for found in in_labels
            .iter()
            .filter(|found| found.finding.class == Class::Secret && !found.allowed)
        {
            ruling.add(policy::reason_for(&found.finding));
        }
        match placement {
            _ if !is_readable => ruling.add(Reason::Unreadable),
            None => ruling.add(Reason::DestinationNotAllowed),
            Some(place) if !place.listed || place.channel != origin.channel => {
                ruling.add(Reason::ChannelNotAllowed)
            }
            Some(_) => {}
        }
        // Looser rules do not send what a person was asked about.
        if ruling.tier().verdict() == Verdict::Allow
            && earlier.map(Tier::verdict) == Some(Verdict::Review)
        {
            ruling.add(Reason::HeldEarlier);
        }

        let tier = ruling.tier();
        let redacted = (tier.verdict() == Verdict::Block).then(|| {
            let (mut content, mut kept_labels) = (json!({}), Vec::new());
            if is_readable {
                (content, findings) = redact_json(&action.content, &findings);
                kept_labels =
                    serde_json::from_value(redact_json(&labels, &in_labels).0).unwrap_or_default();
            }
            Action {
                content,
                labels: kept_labels,
                ..*action
            }
        });
        let action_hash = redacted.as_ref().unwrap_or(action).hash(&json!({
            "tenant": origin.tenant,
            "agent": origin.agent_id,
            "destination": origin.destination,
            "target": self.engine.as_ref().and_then(|engine| Some(engine.adapters.get(origin.destination)?.target())),
            "operation": "create",
            "audience": audience,
            "tier": tier,
            "findings": findings,
        }));
        (
            Judgement {
                generation: rulebook.generation,
                tier,
                reasons: ruling.reasons(),
                findings,
                action_hash,
            },
            redacted,
        )
    }

    /// Judges a draft from the queue: a new one, or one that was judged under former rules.
    pub async fn judge_stored(
        self: &Arc<Self>,
        rulebook: Arc<Rulebook>,
        draft: Unjudged,
    ) -> Result<(), StoreError> {
        let action = match self.store.action(draft.id).await {
            Err(StoreError::Unreadable) => Action {
                content: Value::Null,
                labels: Vec::new(),
                publish_at: None,
                hash_key: rand::random(),
            },
            action => action?,
        };
        // A damaged body stays as it is, for whoever looks into the damage.
        let is_damaged = action.content.is_null();
        let gateway = Arc::clone(self);
        let judged = tokio::task::spawn_blocking(move || {
            let origin = Origin {
                tenant: &draft.tenant,
                agent_id: draft.agent_id,
                agent: &draft.agent,
                destination: &draft.destination,
                channel: draft.channel.as_deref(),
            };
            (
                gateway.judge(&rulebook, &origin, &action, draft.tier),
                draft,
            )
        });
        let Ok(((judgement, redacted), draft)) = judged.await else {
            return Ok(());
        };

        let approval_stands =
            draft.state == State::Cleared && draft.action_hash == Some(judgement.action_hash);
        let state = match judgement.state() {
            State::Held if approval_stands => State::Cleared,
            state => state,
        };
        if self
            .store
            .record_verdict(
                &draft,
                state,
                &judgement,
                redacted.as_ref().filter(|_| !is_damaged),
            )
            .await?
        {
            if draft.state == State::Received {
                self.count_if_blocked(draft.agent_id, &draft.agent, state)
                    .await;
            }
            self.signals.moved(draft.id, &draft.lane, state);
        }
        Ok(())
    }

    /// Stops an agent that keeps running into the guard. A failure here only delays that until its next blocked draft.
    pub(super) async fn count_if_blocked(&self, id: AgentId, name: &str, state: State) {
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
                .blocked_more_than(id, agent.budget.blocked_per_hour)
                .await?;
            Ok::<_, StoreError>(
                exceeded
                    && self
                        .store
                        .stop(
                            &Switch {
                                scope: Scope::Agent,
                                name: name.to_owned(),
                            },
                            "blocked_per_hour",
                        )
                        .await?,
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
