//! Agents' runs: starting one for a sandbox, taking their steps, and showing them to admins.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::Context;
use regex::Regex;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{Error, Gateway, secrets};
use crate::config::{AgentConfig, Config, Host};
use crate::crypto::Token;
use crate::draft::step::{Answer, Rules, Step, StepKind};
use crate::draft::{DraftId, Invalid};
use crate::policy::mask_step;
use crate::scan::Scanner;
use crate::store::{Agent, DraftOfRun, FlowFilter, Person, RecordedStep, Run, Store, StoreError};

pub const STEPS_A_PAGE: u32 = 200;
const LATEST_RUNS: usize = 200;
const DEFAULT_TIME: Duration = Duration::from_hours(1);
/// Of a step's data, once it is masked.
const KEPT_BYTES: usize = 16 << 10;
const MOST_NAME_BYTES: usize = 255;

pub struct Timeline {
    pub run: Run,
    pub steps: Vec<RecordedStep>,
    pub drafts: Vec<DraftOfRun>,
}

/// The secrets that a run is given.
pub async fn register(store: &Store, secrets: &[(String, String)]) -> anyhow::Result<()> {
    let skipped = secrets::register(store, secrets, true).await?;
    if let Some(((name, _), Some(reason))) = secrets
        .iter()
        .zip(skipped)
        .find(|(_, skipped)| skipped.is_some())
    {
        anyhow::bail!("{name} cannot be registered as a secret: it is {reason}");
    }
    Ok(())
}

/// The run, its token, and the time that it has.
pub async fn start_sandboxed(
    store: &Store,
    name: &str,
    agent: &AgentConfig,
) -> anyhow::Result<(Uuid, Token, Duration)> {
    store.ensure_agent(&agent.tenant, name).await?;
    let (id, tenant) = store
        .agent_named(name)
        .await?
        .context("the agent is gone")?;
    let (time, hosts) = (
        agent.run.time.map_or(DEFAULT_TIME, |time| time.0),
        Vec::from_iter(agent.run.hosts.iter().map(ToString::to_string)),
    );
    let (run, token) = store
        .start_sandboxed_run(id, &tenant, time, agent.run_budget, &hosts)
        .await?;
    Ok((run, token, time))
}

pub async fn record(
    store: &Store,
    scanner: &Scanner,
    agent: &AgentConfig,
    run: Uuid,
    mut step: Step,
) -> Result<Answer, StoreError> {
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f-]{21}").expect("a valid pattern")
    });
    let scanner = scanner.clone();
    let masking = tokio::task::spawn_blocking(move || {
        let results = if step.kind == StepKind::ToolResult {
            step.data.to_string()
        } else {
            String::new()
        };
        let drafts: Vec<_> = ID
            .find_iter(&results)
            .take(100)
            .filter_map(|id| id.as_str().parse().ok().map(DraftId))
            .collect();
        let masked = mask_step(&mut step, &scanner);
        let mut text = step.data.to_string();
        if text.len() > KEPT_BYTES {
            text.replace_range(text.floor_char_boundary(KEPT_BYTES).., " […]");
            step.data = Value::String(text);
        }
        (step, drafts, masked)
    });
    let (mut step, drafts, masked) = masking.await.or(Err(StoreError::Overloaded))?;
    let ended = store
        .record_step(run, &mut step, &drafts, &agent.run)
        .await?;
    Ok(Answer {
        run,
        decision: step.decision,
        reason: step.reason,
        ended,
        masked,
    })
}

/// Where each tenant's destinations are. Of an address that is itself a credential, a node that
/// reads none knows only the usual host.
pub(super) fn hosts_by_tenant(
    config: &Config,
    reads_credentials: bool,
) -> BTreeMap<String, Vec<Host>> {
    let mut by_tenant = BTreeMap::<_, Vec<_>>::new();
    for destination in config.destinations.values() {
        let hosts = by_tenant.entry(destination.tenant.clone()).or_default();
        hosts.extend(destination.hosts());
        if reads_credentials {
            hosts.extend(destination.secret_hosts(&config.folder));
        } else {
            hosts.extend(destination.usual_secret_host());
        }
    }
    by_tenant
}

impl Gateway {
    pub fn rules_for(&self, agent: &Agent) -> Rules {
        Rules {
            allow: self.config.agents[&agent.name].allow.clone(),
            hosts: self.hosts.get(&agent.tenant).cloned().unwrap_or_default(),
            checkers: self.config.checkers.clone(),
        }
    }

    pub async fn report_step(&self, agent: &Agent, step: Step) -> Result<Answer, Error> {
        let invalid = |help: &str| Err(Invalid::new("invalid_value", help).into());
        if !(1..=MOST_NAME_BYTES).contains(&step.session_id.len())
            || step.tool.len() > MOST_NAME_BYTES
            || step.reason.len() > KEPT_BYTES
        {
            return invalid(
                "`session_id` takes 1 to 255 bytes, `tool` up to 255, and `reason` up to 16 KiB.",
            );
        } else if step.cost.map_or(step.kind == StepKind::Cost, |cost| {
            !(0.0..1e12).contains(&cost)
        }) {
            return invalid(
                "`cost` takes what was spent since the last report, as a number that is not negative.",
            );
        } else if step.at.is_some_and(|at| at.timestamp() < 0) {
            return invalid("`at` lies before 1970.");
        }
        let settings = &self.config.agents[&agent.name];
        // A run's own secrets were registered only a moment ago.
        let rulebook = self.refresh().await?.unwrap_or_else(|| self.rulebook());
        let run = self
            .store
            .run_of(
                agent,
                &step.session_id,
                settings.run.time.map(|time| time.0),
            )
            .await?;
        Ok(record(
            &self.store,
            rulebook.scanners.of(&agent.tenant),
            settings,
            run,
            step,
        )
        .await?)
    }

    /// The latest, or only one.
    pub async fn runs(&self, admin: &Person, only: Option<Uuid>) -> Result<Vec<Run>, Error> {
        if admin.admin_of.is_empty() {
            return Err(Error::AdminsOnly);
        }
        Ok(self
            .store
            .runs(
                &FlowFilter {
                    tenants: admin.admin_of.clone(),
                    ..FlowFilter::default()
                },
                only,
                LATEST_RUNS,
            )
            .await?)
    }

    pub async fn timeline(
        &self,
        admin: &Person,
        id: Uuid,
        skipped: u32,
    ) -> Result<Timeline, Error> {
        let run = self
            .runs(admin, Some(id))
            .await?
            .pop()
            .ok_or(Error::UnknownName("run"))?;
        self.store
            .record(
                Some(admin.into()),
                &run.tenant,
                "run.viewed",
                json!({"run": id}),
            )
            .await?;
        // With the first of the next page, where this one's drafts end.
        Ok(Timeline {
            steps: self.store.steps(id, skipped, STEPS_A_PAGE + 1).await?,
            drafts: self.store.drafts_of_run(&run).await?,
            run,
        })
    }
}
