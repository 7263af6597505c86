//! What only the command line does about people. Whoever has the database and its key needs no more.

use std::time::Duration;

use anyhow::Context;

use super::tokens;
use crate::config::{DEFAULT_TENANT, SAMPLE_AGENT};
use crate::crypto::{Token, password, totp};
use crate::draft::{Invalid, UserId};
use crate::store::{Holder, NewUser, Purpose, Revocation, Role, Store, Strength};

const LINK_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
pub const MIN_PASSWORD_CHARS: usize = 8;

pub async fn set_password(store: &Store, name: &str, password: &str) -> anyhow::Result<()> {
    store
        .set_password(
            None,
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
    store.set_totp_seed(None, user, Some(seed)).await?;
    Ok(link)
}

pub async fn sign_in_link(store: &Store, name: &str) -> anyhow::Result<String> {
    let token = store
        .issue_token(
            None,
            Holder::User(user_named(store, name).await?),
            Purpose::Link,
            Strength::Link,
            Some(LINK_LIFETIME),
        )
        .await?;
    Ok(format!(
        "{}/sign-in/{}",
        public_url(store).await?,
        token.expose()
    ))
}

pub async fn public_url(store: &Store) -> anyhow::Result<String> {
    store
        .served()
        .await?
        .public_url
        .context("no gateway has served the review pages yet; start `pubgate serve`")
}

/// On the first start without a config file: an admin's sign-in link and the sample agent's token.
pub async fn create_samples(store: &Store) -> anyhow::Result<Option<(String, Token)>> {
    if store
        .add_user(
            None,
            NewUser {
                name: "admin",
                tenants: &[DEFAULT_TENANT.to_owned()],
                roles: &[Role::Admin, Role::Compliance],
                password_hash: None,
            },
        )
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

pub(super) async fn user_named(store: &Store, name: &str) -> anyhow::Result<UserId> {
    let user = store.user_named(name).await?;
    Ok(user
        .with_context(|| format!("there is no user named {name}; `pubgate user add` makes one"))?
        .id)
}

pub fn hash_new_password(password: &str) -> Result<String, Invalid> {
    check_new_password(password).map(|()| password::hash(password))
}

pub(super) fn check_new_password(password: &str) -> Result<(), Invalid> {
    if password.chars().count() < MIN_PASSWORD_CHARS {
        return Err(Invalid::new(
            "short_password",
            format!("a password takes at least {MIN_PASSWORD_CHARS} characters"),
        ));
    }
    Ok(())
}
