//! People and tokens. Whoever has the database and its key is an admin, so these ask for no more.

use std::time::Duration;

use anyhow::{Context, ensure};

use crate::config::{Config, SAMPLE_AGENT};
use crate::crypto::{Token, password, totp};
use crate::draft::{AgentId, UserId};
use crate::store::{Holder, NewUser, Purpose, Role, Store};

const LINK_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const MIN_PASSWORD_CHARS: usize = 8;

pub async fn add_user(
    store: &Store,
    name: &str,
    roles: &[Role],
    password: Option<&str>,
) -> anyhow::Result<UserId> {
    let name = name.trim();
    let plain = !name.contains(|c: char| c.is_control() || c == ':');
    ensure!(
        plain && (1..=100).contains(&name.chars().count()),
        "a name takes up to 100 characters, and no colon"
    );
    let user = NewUser {
        name,
        roles,
        password_hash: password.map(hash_new_password).transpose()?,
    };
    store.add_user(user).await?.with_context(|| {
        format!("there is already a user named {name}; `pubgate user password` sets a new password")
    })
}

pub async fn set_password(store: &Store, name: &str, password: &str) -> anyhow::Result<()> {
    store
        .set_password(
            user_named(store, name).await?,
            &hash_new_password(password)?,
        )
        .await?;
    Ok(store.forget_guesses("password", name).await?)
}

/// Returns the link for the person's authenticator app. An earlier one stops working.
pub async fn enrol_totp(store: &Store, name: &str) -> anyhow::Result<String> {
    let (user, seed) = (user_named(store, name).await?, rand::random());
    let link = totp::enrolment_link(seed, name)?;
    store.set_totp_seed(user, seed).await?;
    Ok(link)
}

pub async fn sign_in_link(store: &Store, name: &str) -> anyhow::Result<String> {
    let token = store
        .issue_token(
            Holder::User(user_named(store, name).await?),
            Purpose::Link,
            Some(LINK_LIFETIME),
        )
        .await?;
    let public_url = store
        .served()
        .await?
        .public_url
        .context("no gateway has served the review pages yet; start `pubgate serve`")?;
    Ok(format!("{public_url}/sign-in/{}", token.expose()))
}

pub async fn token_for_user(store: &Store, name: &str) -> anyhow::Result<Token> {
    Ok(store
        .issue_token(
            Holder::User(user_named(store, name).await?),
            Purpose::Api,
            None,
        )
        .await?)
}

/// An agent that was just added to `config` can have its token before the gateway restarts.
pub async fn token_for_agent(
    store: &Store,
    config: Option<&Config>,
    name: &str,
) -> anyhow::Result<Token> {
    if config.is_some_and(|config| config.agents.contains_key(name)) {
        store.ensure_agent(name).await?;
    }
    Ok(store
        .issue_token(
            Holder::Agent(agent_named(store, name).await?),
            Purpose::Api,
            None,
        )
        .await?)
}

/// On the first start without a config file: an admin's sign-in link and the sample agent's token.
pub async fn create_samples(store: &Store) -> anyhow::Result<Option<(String, Token)>> {
    if store
        .add_user(NewUser {
            name: "admin",
            roles: &[Role::Admin],
            password_hash: None,
        })
        .await?
        .is_none()
    {
        return Ok(None);
    }
    let link = sign_in_link(store, "admin").await?;
    Ok(Some((
        link,
        token_for_agent(store, None, SAMPLE_AGENT).await?,
    )))
}

pub(super) async fn agent_named(store: &Store, name: &str) -> anyhow::Result<AgentId> {
    store.agent_named(name).await?.with_context(|| {
        format!("there is no agent named {name}; add [agents.{name}] to the config file")
    })
}

async fn user_named(store: &Store, name: &str) -> anyhow::Result<UserId> {
    let user = store.user_named(name).await?;
    Ok(user
        .with_context(|| format!("there is no user named {name}; `pubgate user add` makes one"))?
        .id)
}

fn hash_new_password(password: &str) -> anyhow::Result<String> {
    ensure!(
        password.chars().count() >= MIN_PASSWORD_CHARS,
        "a password takes at least {MIN_PASSWORD_CHARS} characters"
    );
    Ok(password::hash(password))
}
