//! What a running node shares between its doors and workers.

use std::collections::BTreeMap;

use anyhow::Context;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use super::Error;
use crate::auth::Auth;
use crate::config::Config;
use crate::crypto::Token;
use crate::destinations::{Adapter, Destination};
use crate::draft::DraftId;
use crate::scan::Scanner;
use crate::signals::Signals;
use crate::store::{Admission, Batcher, Principal, Purpose, SealedDraft, Store, StoreError};

/// Which parts this node runs.
#[derive(Debug, Clone, Copy)]
pub struct Parts {
    pub policy: bool,
    pub delivery: bool,
}

/// Rules and credentials. A node that only answers requests has neither.
pub struct Engine {
    pub scanner: Scanner,
    pub adapters: BTreeMap<String, Box<dyn Adapter>>,
    pub generation: i32,
}

impl Engine {
    /// Reads every destination's credential.
    pub fn connect(
        destinations: &BTreeMap<String, Destination>,
    ) -> anyhow::Result<BTreeMap<String, Box<dyn Adapter>>> {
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
        adapters: BTreeMap<String, Box<dyn Adapter>>,
    ) -> Result<Self, StoreError> {
        let scanner = Scanner::built_in();
        let policy = json!({
            "rules": scanner.fingerprint(),
            "destinations": config.destinations,
            "targets": adapters.values().map(|adapter| adapter.target()).collect::<Vec<_>>(),
            "agents": config.agents.iter().map(|(name, agent)| (name, &agent.destinations)).collect::<Vec<_>>(),
        });
        let generation = store.adopt_policy(policy.to_string().as_bytes()).await?;
        Ok(Self {
            scanner,
            adapters,
            generation,
        })
    }
}

pub struct Gateway {
    pub config: Config,
    pub destinations: BTreeMap<String, Destination>,
    pub store: Store,
    pub auth: Auth,
    pub signals: Signals,
    pub engine: Option<Engine>,
    pub parts: Parts,
    /// Where people reach the review pages, without a trailing slash.
    pub public_url: String,
    pub shutdown: CancellationToken,
    pub(super) intake: Batcher<SealedDraft, Admission>,
}

impl Gateway {
    pub fn new(
        config: Config,
        destinations: BTreeMap<String, Destination>,
        store: Store,
        engine: Option<Engine>,
        parts: Parts,
    ) -> Self {
        Self {
            signals: Signals::new(
                destinations
                    .iter()
                    .flat_map(|(name, destination)| destination.lanes(name)),
            ),
            auth: Auth::new(store.clone()),
            intake: store.batcher(|store, drafts| async move { store.admit(drafts).await }),
            public_url: config.public_url(),
            shutdown: CancellationToken::new(),
            config,
            destinations,
            store,
            engine,
            parts,
        }
    }

    /// An agent that the config no longer names has no access, whatever tokens it holds.
    pub async fn authenticate(&self, token: &Token, purpose: Purpose) -> Result<Principal, Error> {
        match self.auth.principal(token, purpose).await? {
            Some(Principal::Agent(agent)) if !self.config.agents.contains_key(&agent.name) => {
                Err(Error::BadToken)
            }
            principal => principal.ok_or(Error::BadToken),
        }
    }

    /// False while the database is away, and once another node has put a different config in force.
    pub async fn is_ready(&self) -> bool {
        let in_force = self.store.generation().await;
        in_force.is_ok_and(|in_force| {
            self.engine
                .as_ref()
                .is_none_or(|engine| engine.generation == in_force)
        })
    }

    pub fn review_url(&self, draft: DraftId) -> String {
        format!("{}/drafts/{draft}", self.public_url)
    }
}
