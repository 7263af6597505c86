//! Rules and credentials. A node that only answers requests has neither.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

use anyhow::Context;
use serde_json::json;

use crate::config::{Company, Config, ScanConfig};
use crate::destinations::{Adapter, Destination};
use crate::policy;
use crate::scan::{Firm, Registry, RuleFile, Scanner, Skipped, secret_parts};
use crate::store::{PolicyId, Store, StoreError};

type Adapters = BTreeMap<String, Box<dyn Adapter>>;

/// The scanner of one generation.
pub struct Rulebook {
    pub scanner: Scanner,
    pub generation: i32,
}

pub struct Engine {
    pub adapters: Adapters,
    pub policy: PolicyId,
    /// Of the destinations' credentials, which are always caught.
    credential_prints: Vec<u8>,
    rulebook: RwLock<Arc<Rulebook>>,
}

impl Engine {
    /// Reads every destination's credential.
    pub fn connect(destinations: &BTreeMap<String, Destination>) -> anyhow::Result<Adapters> {
        let connect = |(name, destination): (&String, &Destination)| {
            Ok((
                name.clone(),
                destination
                    .connect()
                    .with_context(|| format!("destinations.{name}"))?,
            ))
        };
        destinations.iter().map(connect).collect()
    }

    /// Puts these rules and this config in force for all nodes.
    pub async fn adopt(
        store: &Store,
        config: &Config,
        scanner: Scanner,
        adapters: Adapters,
    ) -> Result<Self, StoreError> {
        let credential_prints = credential_prints(store, &scanner, &adapters);
        let policy = json!({
            "rules": scanner.fingerprint(),
            "credentials": hex::encode(&credential_prints),
            "policy": config.policy,
            "destinations": config.destinations,
            "targets": adapters.values().map(|adapter| adapter.target()).collect::<Vec<_>>(),
            "agents": config.agents.iter().map(|(name, agent)| (name, &agent.destinations, &agent.policy)).collect::<Vec<_>>(),
        });
        let policy = store.adopt_policy(policy.to_string().as_bytes()).await?;
        // No verdict of generation 0 is ever stored.
        let engine = Self {
            adapters,
            policy,
            credential_prints,
            rulebook: RwLock::new(Arc::new(Rulebook {
                scanner,
                generation: 0,
            })),
        };
        engine.refresh(store).await?;
        Ok(engine)
    }

    /// As of the last [`Self::refresh`].
    pub fn rulebook(&self) -> Arc<Rulebook> {
        Arc::clone(&self.rulebook.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Catches up with registered secrets and allowances. `None` if another node's policy is in force.
    pub async fn refresh(&self, store: &Store) -> Result<Option<Arc<Rulebook>>, StoreError> {
        let (generation, policy) = store.in_force().await?;
        if policy != Some(self.policy) {
            return Ok(None);
        }
        let current = self.rulebook();
        if current.generation != generation {
            // Read after the generation, so they are never older than it says.
            let prints = [&self.credential_prints[..], &store.secret_prints().await?].concat();
            let allowed = store
                .allowances()
                .await?
                .into_iter()
                .map(|allowance| allowance.fingerprint);
            let scanner = current.scanner.with_registry(Registry::new(
                store.fingerprinter(),
                &prints,
                allowed,
            ));
            *self
                .rulebook
                .write()
                .unwrap_or_else(PoisonError::into_inner) = Arc::new(Rulebook {
                scanner,
                generation,
            });
        }
        Ok(Some(self.rulebook()))
    }
}

fn credential_prints(store: &Store, scanner: &Scanner, adapters: &Adapters) -> Vec<u8> {
    let (keyed, mut prints) = (store.fingerprinter(), Vec::new());
    for (destination, credential) in adapters
        .iter()
        .filter_map(|(name, adapter)| Some((name, adapter.credential()?)))
    {
        match secret_parts(scanner, "password", credential) {
            Ok(parts) => prints.extend(parts.into_iter().flat_map(|part| keyed.prints(&part))),
            Err(Skipped::PlainAddress) => prints.extend(keyed.prints(credential)),
            Err(reason) => {
                tracing::warn!(destination, %reason, "The credential is too weak to be told from ordinary text, so drafts are not searched for it.")
            }
        }
    }
    prints
}

/// The scanner that a config asks for, once its policy is known to name only what that can find.
pub fn scanner_for(config: &Config) -> anyhow::Result<Scanner> {
    let scanner = scanner_with(&config.scan, &config.company, config.limits_links())?;
    policy::check(config, &scanner).map_err(anyhow::Error::msg)?;
    Ok(scanner)
}

/// The built-in rules, and the firm's own files and terms.
pub fn scanner_with(
    config: &ScanConfig,
    company: &Company,
    reports_links: bool,
) -> anyhow::Result<Scanner> {
    let read = |path: &PathBuf| {
        let text = std::fs::read_to_string(path).with_context(|| {
            format!(
                "cannot read {}; check the path, and that it is saved as UTF-8",
                path.display()
            )
        })?;
        anyhow::Ok((path.display().to_string(), text))
    };
    let texts: Vec<_> = config
        .rules
        .iter()
        .chain(&config.block_lists)
        .map(read)
        .collect::<Result<_, _>>()?;
    let files: Vec<_> = texts
        .iter()
        .map(|(name, text)| RuleFile { name, text })
        .collect();
    let (rules, block_lists) = files.split_at(config.rules.len());
    let Company {
        brands,
        competitors,
        embargoed,
    } = company;
    Ok(Scanner::built_in().for_firm(&Firm {
        rules,
        block_lists,
        brands,
        competitors,
        embargoed,
        reports_links,
    })?)
}
