//! `[agents.NAME]`: what an agent may do, and how much of it.

use std::collections::BTreeMap;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};

use super::tenant::default_tenant;
use super::{Allowed, CallbackConfig, DestinationConfig, PolicyConfig, RunConfig, suggestion};

/// What is serialised is what verdicts depend on.
#[derive(Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct AgentConfig {
    #[serde(default = "default_tenant")]
    pub tenant: String,
    #[serde(skip_serializing)]
    pub owner: Option<String>,
    /// Of its model or prompt. An approval holds for one version.
    pub version: Option<String>,
    /// The Postgres role through which it may submit drafts.
    pub database_role: Option<String>,
    /// Short for scopes with every channel and operation.
    #[serde(default)]
    destinations: Vec<String>,
    #[serde(default)]
    pub scopes: Vec<Scope>,
    #[serde(default)]
    pub shadow: bool,
    #[serde(default, skip_serializing)]
    pub budget: Budget,
    #[serde(default, skip_serializing)]
    pub run_budget: RunBudget,
    #[serde(default, skip_serializing)]
    pub run: RunConfig,
    #[serde(default, skip_serializing)]
    pub allow: Allowed,
    #[serde(skip_serializing)]
    pub callback: Option<CallbackConfig>,
    #[serde(default)]
    pub policy: PolicyConfig,
}

impl AgentConfig {
    pub(super) fn validate(
        &self,
        destinations: &BTreeMap<String, DestinationConfig>,
    ) -> anyhow::Result<()> {
        for name in self
            .destinations
            .iter()
            .chain(self.scopes.iter().map(|scope| &scope.destination))
        {
            let destination = destinations.get(name).with_context(|| {
                format!(
                    "it names `{name}`, but there is no [destinations.{name}]; add it or remove the name{}",
                    suggestion(name, destinations.keys().map(String::as_str))
                )
            })?;
            ensure!(
                destination.tenant == self.tenant,
                "`{name}` belongs to the tenant `{}`, and this agent to `{}`",
                destination.tenant,
                self.tenant
            );
        }
        self.run.validate().context("run")?;
        for (name, destination) in destinations {
            let listed = self
                .run
                .hosts
                .iter()
                .find(|listed| destination.hosts().iter().any(|host| host.covers(listed)));
            if let Some(host) = listed {
                anyhow::bail!(
                    "run.hosts lists {host}, which belongs to the destination `{name}`; an agent reaches that only through pubgate"
                );
            }
        }
        if let Some(callback) = &self.callback {
            ensure!(
                callback.url.is_some() || !callback.prefixes.is_empty(),
                "`callback` takes a `url`, `prefixes`, or both"
            );
            ensure!(
                callback
                    .prefixes
                    .iter()
                    .all(|prefix| prefix.query().is_none()),
                "a callback's prefix takes no query"
            );
        }
        for scope in &self.scopes {
            let name = &scope.destination;
            ensure!(
                !self.destinations.contains(name),
                "`{name}` is in both `destinations`, which grants all of it, and `scopes`; keep one"
            );
            ensure!(
                !scope.is_empty(),
                "the scope for `{name}` has an empty list, and so grants nothing; fill it in or remove the scope"
            );
        }
        Ok(())
    }

    pub(super) fn spell_out_scopes(&mut self) {
        let whole = |destination| Scope {
            destination,
            channels: None,
            operations: None,
            others_posts: false,
        };
        self.scopes.extend(self.destinations.drain(..).map(whole));
    }
}

/// A list that is left out means all.
#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Scope {
    pub destination: String,
    pub channels: Option<Vec<String>>,
    pub operations: Option<Vec<Operation>>,
    /// Whether it extends to posts that the agent did not make.
    #[serde(default)]
    pub others_posts: bool,
}

impl Scope {
    pub fn drop_repeats(&mut self) {
        fn tidy<T: Ord>(list: &mut Option<Vec<T>>) {
            list.iter_mut().for_each(|items| {
                items.sort();
                items.dedup();
            });
        }
        tidy(&mut self.channels);
        tidy(&mut self.operations);
    }

    pub fn is_empty(&self) -> bool {
        self.channels.as_ref().is_some_and(Vec::is_empty)
            || self.operations.as_ref().is_some_and(Vec::is_empty)
    }
}

#[derive(
    schemars::JsonSchema,
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Deserialize,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
    sqlx::Type,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "operation", rename_all = "snake_case")]
pub enum Operation {
    Read,
    /// Making a post that the audience cannot see yet.
    Draft,
    Publish,
    Update,
    Retract,
}

impl Operation {
    pub fn changes_a_post(self) -> bool {
        matches!(self, Self::Update | Self::Retract)
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Budget {
    pub drafts_per_hour: u32,
    pub blocked_per_hour: u32,
    /// As many as drafts, if left out.
    pub dry_runs_per_hour: Option<u32>,
    pub bytes_per_hour: Option<u64>,
    pub held: Option<u32>,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            drafts_per_hour: 600,
            blocked_per_hour: 20,
            dry_runs_per_hour: None,
            bytes_per_hour: None,
            held: None,
        }
    }
}

/// For the whole life of a delegated token, and of those delegated from it.
#[derive(Debug, Default, Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct RunBudget {
    pub drafts: Option<u32>,
    pub bytes: Option<u64>,
    pub held: Option<u32>,
}

impl RunBudget {
    /// The tighter of each limit.
    pub fn within(self, other: Self) -> Self {
        fn tighter<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
            one.into_iter().chain(other).min()
        }
        Self {
            drafts: tighter(self.drafts, other.drafts),
            bytes: tighter(self.bytes, other.bytes),
            held: tighter(self.held, other.held),
        }
    }
}
