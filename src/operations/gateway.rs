//! What a running node shares between its doors and workers.

use std::collections::BTreeMap;

use tokio_util::sync::CancellationToken;

use super::{Engine, Error};
use crate::auth::Auth;
use crate::config::Config;
use crate::crypto::Token;
use crate::destinations::Destination;
use crate::draft::DraftId;
use crate::scan::redact_text;
use crate::signals::Signals;
use crate::store::{Admission, Batcher, Principal, Purpose, SealedDraft, Store};

/// Which parts this node runs.
#[derive(Debug, Clone, Copy)]
pub struct Parts {
    pub policy: bool,
    pub delivery: bool,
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
        let in_force = self.store.in_force().await;
        in_force.is_ok_and(|(_, policy)| {
            self.engine
                .as_ref()
                .is_none_or(|engine| Some(engine.policy) == policy)
        })
    }

    /// For text that reaches an agent from elsewhere. A node without rules cannot tell, and leaves it as it is.
    pub fn without_secrets(&self, text: &str) -> String {
        let secrets = self
            .engine
            .as_ref()
            .map(|engine| engine.rulebook().scanner.scan_secrets(text));
        redact_text(text, secrets.iter().flatten())
    }

    pub fn review_url(&self, draft: DraftId) -> String {
        format!("{}/drafts/{draft}", self.public_url)
    }
}
