//! The credentials. A node that only answers requests has none.

use std::collections::BTreeMap;

use anyhow::Context;
use serde_json::json;

use super::Scanners;
use crate::config::Config;
use crate::destinations::{Adapter, Destination};
use crate::notify::Notifier;
use crate::scan::{Scanner, Skipped, secret_parts};
use crate::store::{PolicyId, Store, StoreError};

pub struct Engine {
    adapters: BTreeMap<String, Box<dyn Adapter>>,
    pub notifier: Notifier,
}

impl Engine {
    /// Reads every credential.
    pub fn connect(
        config: &Config,
        destinations: &BTreeMap<String, Destination>,
    ) -> anyhow::Result<Self> {
        let connect = |(name, destination): (&String, &Destination)| {
            anyhow::Ok((
                name.clone(),
                destination
                    .connect()
                    .with_context(|| format!("destinations.{name}"))?,
            ))
        };
        Ok(Self {
            adapters: destinations.iter().map(connect).collect::<Result<_, _>>()?,
            notifier: Notifier::new(config)?,
        })
    }

    pub fn adapter(&self, destination: &str) -> Option<&dyn Adapter> {
        self.adapters.get(destination).map(AsRef::as_ref)
    }

    /// Puts these rules and this config in force for all nodes.
    pub(super) async fn adopt(
        &self,
        store: &Store,
        config: &Config,
        scanners: &Scanners,
    ) -> Result<PolicyId, StoreError> {
        let credential_prints = self.credential_prints(store, scanners.of(""));
        let policy = json!({
            "rules": scanners.fingerprints(),
            "credentials": hex::encode(&credential_prints),
            "policy": config.policy,
            "tenants": config.tenants.iter().map(|(name, tenant)| (name, &tenant.policy, config.r4_approvers(name))).collect::<Vec<_>>(),
            "destinations": config.destinations,
            "targets": self.adapters.values().map(|adapter| adapter.target()).collect::<Vec<_>>(),
            "agents": config.agents,
            "retention": config.retention.spans(),
            "inboxes": config.agents.values().map(|agent| agent.database_role.as_ref().map(|_| agent.budget.drafts_per_hour)).collect::<Vec<_>>(),
        });
        store
            .adopt_policy(config, policy.to_string().as_bytes(), &credential_prints)
            .await
    }

    fn credential_prints(&self, store: &Store, scanner: &Scanner) -> Vec<u8> {
        let (keyed, mut prints) = (store.fingerprinter(), Vec::new());
        for (owner, credential) in self
            .adapters
            .iter()
            .filter_map(|(name, adapter)| Some((name.as_str(), adapter.credential()?)))
            .chain(self.notifier.credentials())
        {
            match secret_parts(scanner, "password", credential) {
                Ok(parts) => prints.extend(parts.into_iter().flat_map(|part| keyed.prints(&part))),
                Err(Skipped::PlainAddress) => prints.extend(keyed.prints(credential)),
                Err(reason) => {
                    tracing::warn!(owner, %reason, "The credential is too weak to be told from ordinary text, so drafts are not searched for it.")
                }
            }
        }
        prints
    }
}
