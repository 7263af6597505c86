//! What a running node shares between its doors and workers. A reload makes a new [`Gateway`] on the same [`Node`].

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::ops::Deref;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::compliance::Notary;
use super::intake::{self, Intake};
use super::{Assessor, Engine, Error, Rulebook, Scanners, runs};
use crate::auth::Auth;
use crate::auth::oidc::Provider;
use crate::config::{Config, Host};
use crate::crypto::{Token, TokenHash};
use crate::destinations::{Adapter, Destination};
use crate::draft::{DraftId, State};
use crate::metrics::Metrics;
use crate::policy::Access;
use crate::scan::{Class, Level, redact_json, redact_text};
use crate::signals::Signals;
use crate::store::{
    Agent, Batcher, NewVerdict, Pace, PolicyId, Principal, Purpose, Store, StoreError, Strength,
    within,
};

/// Which parts a node runs.
#[derive(Debug, Clone, Copy)]
pub struct Parts {
    pub api: bool,
    pub policy: bool,
    pub delivery: bool,
}

/// What lasts as long as the process.
pub struct Node {
    pub store: Store,
    pub auth: Auth,
    pub notary: Notary,
    pub signals: Signals,
    pub parts: Parts,
    pub address: SocketAddr,
    pub shutdown: CancellationToken,
    pub(super) intake: Intake,
    /// One for each size of draft.
    pub(super) verdicts: [Batcher<NewVerdict, Option<State>>; 2],
    pub metrics: Metrics,
}

impl Node {
    pub fn new(store: Store, parts: Parts, address: SocketAddr, data_dir: &Path) -> Self {
        Self {
            auth: Auth::new(store.clone()),
            notary: Notary::new(store.clone(), data_dir),
            intake: intake::start(&store),
            verdicts: [(); 2].map(|()| {
                store.batcher(Pace::Prompt, |_, connection, batch| {
                    Box::pin(Store::record_verdicts(connection, batch))
                })
            }),
            metrics: Metrics::new(),
            signals: Signals::new(parts.policy),
            shutdown: CancellationToken::new(),
            store,
            parts,
            address,
        }
    }
}

/// A config and all the files that it names, read and checked without the database.
pub struct Equipment {
    pub config: Config,
    destinations: BTreeMap<String, Destination>,
    scanners: Scanners,
    engine: Option<Engine>,
    hosts: BTreeMap<String, Vec<Host>>,
    provider: Option<Provider>,
    metrics_token: Option<TokenHash>,
}

impl Equipment {
    pub fn new(config: Config, parts: Parts) -> anyhow::Result<Self> {
        let destinations = Destination::all_in(&config)?;
        let scanners = Scanners::new(&config)?;
        let engine = (parts.policy || parts.delivery)
            .then(|| Engine::connect(&config, &destinations))
            .transpose()?;
        let provider = config
            .oidc
            .as_ref()
            .filter(|_| parts.api)
            .map(|oidc| Provider::new(oidc, &config.folder))
            .transpose()?;
        Ok(Self {
            metrics_token: config.metrics_token()?,
            hosts: runs::hosts_by_tenant(&config, engine.is_some()),
            provider,
            config,
            destinations,
            scanners,
            engine,
        })
    }
}

pub struct Gateway {
    node: Arc<Node>,
    pub config: Config,
    pub destinations: BTreeMap<String, Destination>,
    /// With the policy that this node has put in force.
    pub engine: Option<(Engine, PolicyId)>,
    /// Where people reach the review pages, without a trailing slash.
    pub public_url: String,
    /// Cancelled at shutdown, or when a reload has replaced this gateway.
    pub retired: CancellationToken,
    /// Those of the destinations, by tenant.
    pub(super) hosts: BTreeMap<String, Vec<Host>>,
    pub(super) provider: Option<Provider>,
    pub(super) metrics_token: Option<TokenHash>,
    rulebook: RwLock<Arc<Rulebook>>,
}

impl Deref for Gateway {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.node
    }
}

impl Gateway {
    /// A node with credentials puts its config in force for all.
    pub async fn start(node: Arc<Node>, equipment: Equipment) -> Result<Self, StoreError> {
        let Equipment {
            config,
            destinations,
            scanners,
            engine,
            hosts,
            provider,
            metrics_token,
        } = equipment;
        for (name, agent) in &config.agents {
            node.store.ensure_agent(&agent.tenant, name).await?;
        }
        destinations
            .keys()
            .for_each(|name| node.metrics.expect_destination(name));
        let engine = match engine {
            Some(engine) => {
                let policy = engine.adopt(&node.store, &config, &scanners).await?;
                Some((engine, policy))
            }
            None => node.store.propose_names(&config).await.map(|()| None)?,
        };
        let gateway = Self {
            public_url: config.public_url(node.address),
            retired: node.shutdown.child_token(),
            // No verdict of generation 0 is ever stored.
            rulebook: RwLock::new(Arc::new(Rulebook {
                scanners,
                generation: 0,
            })),
            node,
            config,
            destinations,
            engine,
            hosts,
            provider,
            metrics_token,
        };
        // The config is in force by now. Should this fail, the policy worker catches up.
        let _ = gateway.refresh().await;
        Ok(gateway)
    }

    /// An agent that the config no longer names has no access, whatever tokens it holds.
    /// Nor has a session from the identity provider, once the config names none.
    pub async fn authenticate(&self, token: &Token, purpose: Purpose) -> Result<Principal, Error> {
        match self.auth.principal(token, purpose).await? {
            Some(Principal::Agent(agent)) if !self.is_configured(&agent) => Err(Error::BadToken),
            Some(Principal::Person(person))
                if person.strength == Strength::Oidc && self.provider.is_none() =>
            {
                Err(Error::BadToken)
            }
            principal => principal.ok_or(Error::BadToken),
        }
    }

    /// For [`Self::submit`] only, which checks the token as it stores the draft.
    pub fn recognise(&self, token: &Token) -> Option<Agent> {
        self.auth
            .regulars
            .recognise(token)
            .filter(|agent| self.is_configured(agent))
    }

    /// Doors call this for each error that [is a denial](Error::is_denial). The event goes to the caller's own tenant.
    pub async fn record_denial(&self, caller: &Principal, code: &'static str) {
        let tenant = match caller {
            Principal::Agent(agent) => &agent.tenant,
            Principal::Person(person) => match person.reviews_for.as_slice() {
                [only] => only,
                _ => "",
            },
        };
        if let Err(error) = self.store.record_denial(caller.into(), tenant, code).await {
            tracing::error!(%error, "Cannot record a refusal.");
        }
    }

    /// For doors that answer in another service's words.
    pub async fn noting_denial<T>(
        &self,
        agent: &Agent,
        result: Result<T, Error>,
    ) -> Result<T, Error> {
        if let Some(code) = result
            .as_ref()
            .err()
            .filter(|error| error.is_denial())
            .map(Error::code)
        {
            self.record_denial(&Principal::Agent(agent.clone()), code)
                .await;
        }
        result
    }

    /// Why this node cannot work, if so.
    pub async fn unreadiness(&self) -> Option<&'static str> {
        match within(Duration::from_secs(2), self.store.in_force()).await {
            Ok((_, policy)) if self.agrees_with(policy) => None,
            Ok(_) => Some("Another node has put a different config in force."),
            Err(_) => Some("The database is unreachable."),
        }
    }

    /// As of the last [`Self::refresh`].
    pub fn rulebook(&self) -> Arc<Rulebook> {
        Arc::clone(&self.rulebook.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Catches up with registered secrets and allowances. `None` if another node's policy is in force.
    pub async fn refresh(&self) -> Result<Option<Arc<Rulebook>>, StoreError> {
        let (generation, policy) = self.store.in_force().await?;
        if !self.agrees_with(policy) {
            return Ok(None);
        }
        let current = self.rulebook();
        if current.generation != generation {
            // Read after the generation, so they are never older than it says.
            let scanners = current.scanners.with_registry(&self.store).await?;
            *self
                .rulebook
                .write()
                .unwrap_or_else(PoisonError::into_inner) = Arc::new(Rulebook {
                scanners,
                generation,
            });
        }
        Ok(Some(self.rulebook()))
    }

    pub fn adapter(&self, destination: &str) -> Option<&dyn Adapter> {
        self.engine.as_ref()?.0.adapter(destination)
    }

    /// For text that reaches an agent from elsewhere.
    pub fn without_secrets(&self, tenant: &str, text: &str) -> String {
        redact_text(
            text,
            &self.rulebook().scanners.of(tenant).scan_secrets(text),
        )
    }

    pub(super) fn json_without_secrets(&self, tenant: &str, value: &Value) -> Value {
        let mut secrets = self.rulebook().scanners.of(tenant).scan_json(value);
        secrets.retain(|found| {
            found.finding.class == Class::Secret
                && found.finding.level == Level::Certain
                && !found.allowed
        });
        redact_json(value, &secrets).0
    }

    pub fn review_url(&self, draft: DraftId) -> String {
        format!("{}/drafts/{draft}", self.public_url)
    }

    pub(super) fn access<'a>(&'a self, agent: &'a Agent) -> Access<'a> {
        Access::new(
            &self.config,
            &agent.tenant,
            &agent.name,
            &agent.delegation.scopes,
        )
    }

    pub(super) fn assessor<'a>(&'a self, rulebook: &'a Rulebook) -> Assessor<'a> {
        Assessor {
            config: &self.config,
            destinations: &self.destinations,
            scanners: &rulebook.scanners,
        }
    }

    fn is_configured(&self, agent: &Agent) -> bool {
        self.config
            .agents
            .get(&agent.name)
            .is_some_and(|settings| settings.tenant == agent.tenant)
    }

    pub(super) fn agrees_with(&self, in_force: Option<PolicyId>) -> bool {
        self.engine
            .as_ref()
            .is_none_or(|(_, policy)| Some(*policy) == in_force)
    }
}
