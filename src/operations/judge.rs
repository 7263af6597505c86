//! Giving a draft its verdict and its action hash.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{Assessment, Assessor, Gateway, Route, Rulebook};
use crate::draft::{Action, AgentId, State, Tier};
use crate::policy::Judgement;
use crate::store::{Scope, StoreError, Switch, Unjudged};

pub(super) struct Origin<'a> {
    pub tenant: &'a str,
    pub agent_id: AgentId,
    pub route: Route<'a>,
}

impl Gateway {
    /// Also returns the action to keep, if anything in it was redacted. `earlier` is the tier under former rules.
    pub(super) fn judge(
        &self,
        rulebook: &Rulebook,
        origin: &Origin<'_>,
        action: &Action,
        earlier: Option<Tier>,
    ) -> (Judgement, Option<Action>) {
        let assessor = Assessor {
            config: &self.config,
            destinations: &self.destinations,
            scanner: &rulebook.scanner,
        };
        let Assessment {
            ruling,
            audience,
            findings,
            redacted,
        } = assessor.assess(&origin.route, action, earlier);
        let (tier, destination) = (ruling.tier(), origin.route.destination);
        let action_hash = redacted.as_ref().unwrap_or(action).hash(&json!({
            "tenant": origin.tenant,
            "agent": origin.agent_id,
            "destination": destination,
            "target": self.engine.as_ref().and_then(|engine| Some(engine.adapters.get(destination)?.target())),
            "operation": "create",
            "audience": audience,
            "tier": tier,
            // What was redacted is not found a second time, and must not void an approval then.
            "findings": findings.iter().filter(|found| !found.redacted).collect::<Vec<_>>(),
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
                route: Route {
                    agent: &draft.agent,
                    destination: &draft.destination,
                    channel: draft.channel.as_deref(),
                },
            };
            (
                gateway.judge(&rulebook, &origin, &action, draft.tier),
                draft,
            )
        });
        let Ok(((mut judgement, redacted), draft)) = judged.await else {
            return Ok(());
        };

        if draft.tier.is_some() {
            judgement.findings.extend(
                self.store
                    .findings(draft.id)
                    .await?
                    .into_iter()
                    .filter(|found| found.redacted),
            );
        }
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
