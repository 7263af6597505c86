//! People. Whoever has the database and its key is an admin, so these ask for no more.

use std::time::Duration;

use anyhow::{Context, ensure};

use super::tokens;
use crate::config::{DEFAULT_TENANT, SAMPLE_AGENT};
use crate::crypto::{Token, password, totp};
use crate::draft::UserId;
use crate::store::{Holder, NewUser, Purpose, Revocation, Role, Store, Strength};

const LINK_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const MIN_PASSWORD_CHARS: usize = 8;

pub async fn add_user(
    store: &Store,
    name: &str,
    tenants: &[String],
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
        tenants: &known_tenants(store, tenants).await?,
        roles,
        password_hash: password.map(hash_new_password).transpose()?,
    };
    store.add_user(user).await?.with_context(|| {
        format!("there is already a user named {name}; `pubgate user grant` gives them a role, and `pubgate user password` a new password")
    })
}

pub async fn grant(
    store: &Store,
    name: &str,
    tenants: &[String],
    roles: &[Role],
) -> anyhow::Result<()> {
    Ok(store
        .grant(
            user_named(store, name).await?,
            &known_tenants(store, tenants).await?,
            roles,
        )
        .await?)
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
            Strength::Link,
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

/// On the first start without a config file: an admin's sign-in link and the sample agent's token.
pub async fn create_samples(store: &Store) -> anyhow::Result<Option<(String, Token)>> {
    if store
        .add_user(NewUser {
            name: "admin",
            tenants: &[DEFAULT_TENANT.to_owned()],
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
        tokens::for_agent(store, None, SAMPLE_AGENT, Some(tokens::DEFAULT_LIFETIME)).await?,
    )))
}

/// The trial printed its credentials for anyone at the screen, so they do not carry over to real destinations.
pub async fn end_samples(store: &Store) -> anyhow::Result<()> {
    if let Some((agent, tenant)) = store.agent_named(SAMPLE_AGENT).await? {
        store
            .revoke(None, &tenant, Revocation::Agent(agent))
            .await?;
    }
    if let Some(admin) = store
        .user_named("admin")
        .await?
        .filter(|admin| admin.password_hash.is_none())
    {
        store
            .revoke(
                None,
                DEFAULT_TENANT,
                Revocation::Person {
                    user: admin.id,
                    tenants: &[DEFAULT_TENANT.to_owned()],
                    role: None,
                },
            )
            .await?;
    }
    Ok(())
}

/// The tenants that are named, or else the default one.
async fn known_tenants(store: &Store, named: &[String]) -> anyhow::Result<Vec<String>> {
    let known = store.tenants().await?;
    let wanted = if named.is_empty() {
        vec![DEFAULT_TENANT.to_owned()]
    } else {
        named.to_vec()
    };
    ensure!(
        wanted.iter().all(|tenant| known.contains(tenant)),
        "choose with --tenant among the tenants in force: {}",
        known.join(", ")
    );
    Ok(wanted)
}

pub(super) async fn user_named(store: &Store, name: &str) -> anyhow::Result<UserId> {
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
