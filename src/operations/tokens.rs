//! API tokens, from the command line.

use std::time::Duration;

use anyhow::Context;

use super::accounts::user_named;
use crate::config::Config;
use crate::crypto::Token;
use crate::draft::TokenId;
use crate::store::{Holder, Purpose, Store, Strength};

/// `None` never expires.
pub type Lifetime = Option<Duration>;

pub const DEFAULT_LIFETIME: Duration = Duration::from_secs(365 * 24 * 60 * 60);

pub async fn for_user(store: &Store, name: &str, lifetime: Lifetime) -> anyhow::Result<Token> {
    Ok(store
        .issue_token(
            None,
            Holder::User(user_named(store, name).await?),
            Purpose::Api,
            Strength::Token,
            lifetime,
        )
        .await?)
}

/// An agent that was just added to `config` can have its token before the gateway reloads.
pub async fn for_agent(
    store: &Store,
    config: Option<&Config>,
    name: &str,
    lifetime: Lifetime,
) -> anyhow::Result<Token> {
    if let Some(agent) = config.and_then(|config| config.agents.get(name)) {
        store.ensure_agent(&agent.tenant, name).await?;
    }
    let (agent, _) = store.agent_named(name).await?.with_context(|| {
        format!("there is no agent named {name}; add [agents.{name}] to the config file")
    })?;
    Ok(store
        .issue_token(
            None,
            Holder::Agent(agent),
            Purpose::Api,
            Strength::Token,
            lifetime,
        )
        .await?)
}

pub async fn reopen_database_role(store: &Store, name: &str) -> anyhow::Result<()> {
    let agent = store
        .agent_named(name)
        .await?
        .map(|(agent, _)| agent)
        .with_context(|| format!("there is no agent named {name}"))?;
    anyhow::ensure!(
        store.reopen_database_role(agent).await?,
        "the config in force gives {name} no database_role"
    );
    Ok(())
}

pub async fn rotate(
    store: &Store,
    old: TokenId,
    grace: Duration,
    lifetime: Option<Lifetime>,
) -> anyhow::Result<Token> {
    let token = store.rotate_token(None, old, grace, lifetime).await?;
    token.context("that is no token in force, or it was delegated; `pubgate token list` shows them")
}
