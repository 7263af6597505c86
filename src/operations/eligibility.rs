//! What an agent can learn without writing anything: what it may do, how a draft would fare, and what a post says.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use strum::VariantArray;

use super::{Error, Gateway};
use crate::config::{Audience, Operation};
use crate::destinations::Destination;
use crate::draft::{Live, Outcome, Submission};
use crate::policy::Judgement;
use crate::store::{Account, Agent, Amounts, Measure, StoreError, Switch};

/// By measure, what is left of the tightest budget.
type Left = BTreeMap<String, i64>;

pub struct Eligibility<'a> {
    pub budget_left: Left,
    pub destinations: Vec<Grant<'a>>,
}

/// One destination, or one of its channels.
#[derive(Serialize)]
pub struct Grant<'a> {
    destination: &'a str,
    kind: &'a str,
    channel: Option<&'a str>,
    audience: Audience,
    shadow: bool,
    operations: Vec<Operation>,
    /// Those of the operations that extend to posts which the agent did not make.
    on_others_posts: Vec<Operation>,
    /// Those that a kill switch covers right now.
    stopped: Vec<Operation>,
    budget_left: Left,
}

impl Gateway {
    /// What is out of scope is not listed.
    pub async fn eligibility(&self, agent: &Agent) -> Result<Eligibility<'_>, Error> {
        let (access, switches) = (self.access(agent), self.store.switches().await?);
        let mut grants = Vec::new();
        for (name, destination) in self
            .destinations
            .iter()
            .filter(|(name, _)| access.has_destination(name))
        {
            let budget_left = self
                .left_of(self.destination_account(name).as_slice())
                .await?;
            for (channel, audience) in destination.audiences() {
                let offered = || {
                    Operation::VARIANTS
                        .iter()
                        .copied()
                        .filter(|&operation| destination.offers(operation))
                };
                let operations: Vec<_> = offered()
                    .filter(|&operation| access.allows(name, channel, operation, false))
                    .collect();
                grants.push(Grant {
                    destination: name,
                    kind: &self.config.destinations[name].kind,
                    channel,
                    audience,
                    shadow: self.is_in_shadow(&agent.name, name),
                    on_others_posts: offered()
                        .filter(|&operation| {
                            (operation == Operation::Read || operation.changes_a_post())
                                && access.allows(name, channel, operation, true)
                        })
                        .collect(),
                    stopped: operations
                        .iter()
                        .copied()
                        .filter(|&operation| is_stopped(&switches, agent, name, operation))
                        .collect(),
                    operations,
                    budget_left: budget_left.clone(),
                });
            }
        }
        grants.retain(|grant| !grant.operations.is_empty());
        Ok(Eligibility {
            budget_left: self.left_of(&self.accounts(agent, None)).await?,
            destinations: grants,
        })
    }

    /// Judges a draft and keeps none of it. Also says whether a stop would keep it waiting.
    pub async fn dry_run(
        self: &Arc<Self>,
        agent: &Agent,
        submission: Submission,
    ) -> Result<(Judgement, bool), Error> {
        let mut origin = self.origin(agent, &submission).await?;
        self.charge(agent, None, Amounts::one(Measure::DryRuns))
            .await?;
        let mut action = submission.action;
        if self
            .identify_post(&mut origin, &mut action, None)
            .await?
            .is_none()
            && action.change.is_some()
        {
            return Err(Error::NoCredential);
        }
        self.look(&origin, &mut action)
            .await
            .map_err(|outcome| self.unreachable(agent, &outcome))?;
        let stopped = is_stopped(
            &self.store.switches().await?,
            agent,
            &origin.destination,
            origin.operation,
        );
        let (gateway, rulebook) = (
            Arc::clone(self),
            self.refresh().await?.ok_or(StoreError::Overloaded)?,
        );
        let mut detail = json!({"destination": origin.destination, "operation": origin.operation});
        let (judgement, _) =
            tokio::task::spawn_blocking(move || gateway.judge(&rulebook, &origin, &action, None))
                .await
                .map_err(|_| StoreError::Overloaded)?;
        (detail["tier"], detail["reasons"]) = (json!(judgement.tier), json!(judgement.reasons));
        self.store
            .record(Some(agent.into()), &agent.tenant, "dry_run.judged", detail)
            .await?;
        Ok((judgement, stopped))
    }

    /// A post as its destination has it, without any secret in it, and its version.
    pub async fn read_post(
        &self,
        agent: &Agent,
        name: &str,
        remote_id: &str,
        address: &Value,
    ) -> Result<(Live, String), Error> {
        let (access, place) = (
            self.access(agent),
            self.granted(agent, name)?.locate(remote_id, address)?,
        );
        let allows = |foreign_post| {
            place.listed && access.allows(name, place.channel, Operation::Read, foreign_post)
        };
        if !allows(false) {
            return Err(Error::OutOfScope);
        }
        if is_stopped(&self.store.switches().await?, agent, name, Operation::Read) {
            return Err(Error::Stopped);
        }
        let (adapter, editor) = self
            .adapter(name)
            .and_then(|adapter| Some((adapter, adapter.editor()?)))
            .ok_or(Error::NoCredential)?;
        let post = self
            .store
            .post_key(adapter.target(), place.channel, remote_id);
        if !allows(true)
            && !self
                .store
                .writings(post)
                .await?
                .iter()
                .any(|writing| writing.made_it && writing.agent == agent.id)
        {
            return Err(Error::UnknownPost);
        }
        self.charge(agent, None, Amounts::one(Measure::DryRuns))
            .await?;
        let live = match editor.fetch(remote_id, address).await {
            Ok(None) | Err(Outcome::Failed(_)) => return Err(Error::UnknownPost),
            Ok(Some(live)) => live,
            Err(outcome) => return Err(self.unreachable(agent, &outcome)),
        };
        self.store
            .record(
                Some(agent.into()),
                &agent.tenant,
                "post.read",
                json!({"destination": name}),
            )
            .await?;
        let version = live.version();
        Ok((
            Live {
                content: self.json_without_secrets(&agent.tenant, &live.content),
                ..live
            },
            version,
        ))
    }

    pub fn kind_of(&self, agent: &Agent, destination: &str) -> Result<&str, Error> {
        self.granted(agent, destination)
            .map(|_| self.config.destinations[destination].kind.as_str())
    }

    /// Those that the agent may publish to. A kind without channels has one without a name.
    pub fn channels_of(&self, agent: &Agent, destination: &str) -> Vec<Option<&str>> {
        let channels = self
            .destinations
            .get(destination)
            .into_iter()
            .flat_map(Destination::audiences)
            .map(|(channel, _)| channel);
        channels
            .filter(|&channel| {
                self.access(agent)
                    .allows(destination, channel, Operation::Publish, false)
            })
            .collect()
    }

    /// A destination that is not granted does not exist.
    pub(super) fn granted(&self, agent: &Agent, name: &str) -> Result<&Destination, Error> {
        let access = self.access(agent);
        self.destinations
            .get(name)
            .filter(|_| access.has_destination(name))
            .ok_or_else(|| Error::UnknownDestination {
                granted: self
                    .destinations
                    .keys()
                    .filter(|name| access.has_destination(name))
                    .cloned()
                    .collect(),
            })
    }

    pub(super) fn unreachable(&self, agent: &Agent, outcome: &Outcome) -> Error {
        Error::DestinationUnavailable(self.without_secrets(&agent.tenant, outcome.detail()))
    }

    async fn left_of(&self, accounts: &[Account]) -> Result<Left, Error> {
        let left = self.store.left_of(accounts).await?;
        let tightest = |&measure: &Measure| {
            Some((
                measure.to_string(),
                left.iter().filter_map(|left| left[measure]).min()?,
            ))
        };
        Ok(Measure::VARIANTS.iter().filter_map(tightest).collect())
    }
}

pub(super) fn is_stopped(
    switches: &[Switch],
    agent: &Agent,
    destination: &str,
    operation: Operation,
) -> bool {
    switches.iter().any(|switch| {
        switch
            .selection
            .covers(&agent.tenant, &agent.name, destination, operation)
    })
}
