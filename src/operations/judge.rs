//! Scanning a draft and ruling on it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Engine, Gateway};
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
    /// Redacts `action` if the verdict is to block. `earlier` is the tier under former rules.
    pub(super) fn judge(
        &self,
        engine: &Engine,
        origin: &Origin<'_>,
        action: &mut Action,
        earlier: Option<Tier>,
    ) -> Judgement {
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

        let scanned = catch_unwind(AssertUnwindSafe(|| {
            engine.scanner.scan_json(&action.content)
        }));
        let unreadable = scanned.is_err() || action.content.is_null();
        let mut findings = scanned.unwrap_or_default();
        let mut ruling = Ruling::on(&Case {
            content: &action.content,
            findings: &findings,
            labels: &action.labels,
            audience,
            visible,
        });
        if unreadable {
            ruling.add(Reason::Unreadable);
            action.content = json!({});
        }
        match placement {
            None => ruling.add(Reason::DestinationNotAllowed),
            Some(place) if !place.listed || place.channel != origin.channel => {
                ruling.add(Reason::ChannelNotAllowed)
            }
            Some(_) => {}
        }
        // Labels are never sent, but they are stored and shown.
        action.labels.retain(|label| {
            let secrets = engine
                .scanner
                .scan(label)
                .into_iter()
                .filter(|finding| finding.class == Class::Secret);
            secrets
                .map(|secret| ruling.add(policy::reason_for(&secret)))
                .count()
                == 0
        });
        // Looser rules do not send what a person was asked about.
        if ruling.tier().verdict() == Verdict::Allow
            && earlier.map(Tier::verdict) == Some(Verdict::Review)
        {
            ruling.add(Reason::HeldEarlier);
        }

        let tier = ruling.tier();
        if tier.verdict() == Verdict::Block {
            (action.content, findings) = redact_json(&action.content, &findings);
        }
        let action_hash = action.hash(&json!({
            "tenant": origin.tenant,
            "agent": origin.agent_id,
            "destination": origin.destination,
            "target": engine.adapters.get(origin.destination).map(|adapter| adapter.target()),
            "operation": "create",
            "audience": audience,
            "tier": tier,
            "findings": findings,
        }));
        Judgement {
            generation: engine.generation,
            tier,
            reasons: ruling.reasons(),
            findings,
            action_hash,
        }
    }

    /// Judges a draft from the queue: a new one, or one that was judged under former rules.
    pub async fn judge_stored(self: &Arc<Self>, draft: Unjudged) -> Result<(), StoreError> {
        let (mut action, readable) = match self.store.action(draft.id).await {
            Err(StoreError::Unreadable) => (
                Action {
                    content: Value::Null,
                    labels: Vec::new(),
                    publish_at: None,
                    hash_key: rand::random(),
                },
                false,
            ),
            action => (action?, true),
        };
        let gateway = Arc::clone(self);
        let judged = tokio::task::spawn_blocking(move || {
            let origin = Origin {
                tenant: &draft.tenant,
                agent_id: draft.agent_id,
                agent: &draft.agent,
                destination: &draft.destination,
                channel: draft.channel.as_deref(),
            };
            let judgement =
                gateway.judge(gateway.engine.as_ref()?, &origin, &mut action, draft.tier);
            Some((draft, action, judgement))
        });
        let Ok(Some((draft, action, judgement))) = judged.await else {
            return Ok(());
        };

        let approval_stands =
            draft.state == State::Cleared && draft.action_hash == Some(judgement.action_hash);
        let state = match judgement.state() {
            State::Held if approval_stands => State::Cleared,
            state => state,
        };
        let redacted = Some(&action).filter(|_| state == State::Blocked && readable);
        if self
            .store
            .record_verdict(&draft, state, &judgement, redacted)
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
