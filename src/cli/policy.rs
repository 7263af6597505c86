//! `pubgate policy`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use serde_json::Value;

use super::replay::Replay;
use super::{Site, input};
use crate::config::{AgentConfig, Config};
use crate::destinations::Destination;
use crate::draft::{AgentId, Submission};
use crate::operations::{Assessment, Assessor, Scanners};
use crate::policy::Origin;

#[derive(clap::Subcommand)]
pub enum Policy {
    /// Judge example drafts against the config. Needs no database or credential, and sends nothing
    #[command(after_help = "Exits with 1 if a draft's verdict is not the one it expects.")]
    Test {
        /// Drafts in JSON, one after another, as the API takes them. Each may also have "name", "agent" and
        /// "expect" (allow, review or block) [default: standard input]
        file: Option<PathBuf>,
    },
    /// Show how stored drafts would fare under the config that --config names. Changes nothing
    Replay(Replay),
}

impl Policy {
    pub fn run(self, site: &Site) -> anyhow::Result<ExitCode> {
        let file = match self {
            Self::Test { file } => file,
            Self::Replay(replay) => return replay.run(site).map(|()| ExitCode::SUCCESS),
        };
        let file = file.unwrap_or_else(|| input::STANDARD_INPUT.into());
        let config = site
            .config()?
            .context("name the config to test with --config")?;
        let (destinations, scanners) = (Destination::all_in(&config)?, Scanners::new(&config)?);
        let assessor = Assessor {
            config: &config,
            destinations: &destinations,
            scanners: &scanners,
        };

        let source = input::name(&file);
        let bytes = input::read(&file).with_context(|| format!("cannot read {source}"))?;
        let values: Vec<Value> = serde_json::Deserializer::from_str(&input::decode(&bytes).0)
            .into_iter()
            .collect::<Result<_, _>>()
            .with_context(|| format!("{source} is not valid JSON"))?;
        let examples: Vec<_> = values
            .into_iter()
            .flat_map(|value| {
                if let Value::Array(items) = value {
                    items
                } else {
                    vec![value]
                }
            })
            .collect();
        ensure!(!examples.is_empty(), "{source} has no drafts in it");
        let (total, mut unexpected) = (examples.len(), 0);
        for (number, example) in (1..).zip(examples) {
            unexpected += usize::from(
                !test(&assessor, number, example)
                    .with_context(|| format!("{source}, draft {number}"))?,
            );
        }
        eprintln!("Drafts judged: {total}. Not as expected: {unexpected}.");
        Ok(ExitCode::from(u8::from(unexpected > 0)))
    }
}

/// Prints the verdict, and returns whether it is the expected one.
fn test(assessor: &Assessor<'_>, number: usize, mut example: Value) -> anyhow::Result<bool> {
    let mut take = |key: &str| match example
        .as_object_mut()
        .and_then(|members| members.shift_remove(key))
    {
        None => Ok(None),
        Some(Value::String(text)) => Ok(Some(text)),
        Some(_) => bail!("`{key}` must be a string"),
    };
    let (name, agent, expected) = (take("name")?, take("agent")?, take("expect")?);
    ensure!(
        expected
            .as_deref()
            .is_none_or(|verdict| ["allow", "review", "block"].contains(&verdict)),
        "`expect` is allow, review or block"
    );
    let Submission {
        destination,
        action,
        ..
    } = Submission::from_json(example)?;
    let place = assessor
        .destinations
        .get(&destination)
        .context("the config has no such destination")?
        .place(&action)?;
    let (agent, settings) = agent_for(assessor.config, agent.as_deref(), &destination)?;
    let origin = Origin {
        tenant: settings.tenant.clone(),
        agent_id: AgentId(uuid::Uuid::nil()),
        agent: agent.clone(),
        narrowed: Vec::new(),
        by_person: false,
        destination: destination.clone(),
        channel: place.channel.map(str::to_owned),
        operation: place.operation,
        foreign_post: false,
        carried: None,
        shadow: false,
    };
    let Assessment {
        ruling, findings, ..
    } = assessor.assess(&origin, &action, None);

    let verdict = ruling.tier().verdict().to_string();
    let surprise = expected.filter(|expected| *expected != verdict);
    let remark = surprise
        .as_ref()
        .map(|expected| format!("  FAILED: expected {expected}"))
        .unwrap_or_default();
    println!(
        "{}: {agent} → {destination}: {verdict} ({}){remark}",
        name.unwrap_or_else(|| format!("draft {number}")),
        ruling.tier()
    );
    for (reason, rule) in ruling.sources() {
        println!("    {reason}, by {}", rule.unwrap_or("default"));
    }
    for found in &findings {
        let note = if found.redacted {
            ", redacted"
        } else if found.allowed {
            ", allowed"
        } else {
            ""
        };
        let rule = found
            .rule
            .as_ref()
            .map(|rule| format!(" by {rule}"))
            .unwrap_or_default();
        println!(
            "    found {} in {} at {}{note}{rule}",
            found.finding.kind, found.field, found.finding.start
        );
    }
    Ok(surprise.is_none())
}

/// The named agent, or the only one that may use the destination.
fn agent_for<'c>(
    config: &'c Config,
    name: Option<&str>,
    destination: &str,
) -> anyhow::Result<(&'c String, &'c AgentConfig)> {
    let mut agents = config.agents.iter().filter(|(agent, settings)| {
        name.map_or_else(
            || {
                settings
                    .scopes
                    .iter()
                    .any(|scope| scope.destination == destination)
            },
            |name| name == *agent,
        )
    });
    match (agents.next(), agents.next()) {
        (Some(agent), None) => Ok(agent),
        (Some(_), Some(_)) => {
            bail!("several agents may use this destination; say which with \"agent\"")
        }
        (None, _) => bail!("the config has no such agent, or none for this destination"),
    }
}
