//! What admins do about people. An account belongs to all of its tenants, so only an admin of each changes how it signs in.

use std::time::Duration;

use super::Error;
use super::control::Admin;
use crate::config::DEFAULT_TENANT;
use crate::crypto::Token;
use crate::draft::{Invalid, UserId};
use crate::store::{Actor, Holder, NewUser, Profile, Purpose, Role, Store, StoreError, Strength};

const INVITATION_LIFETIME: Duration = Duration::from_hours(7 * 24);
const RESET_LIFETIME: Duration = Duration::from_hours(1);

pub struct NewPerson<'a> {
    pub name: &'a str,
    pub email: Option<&'a str>,
    /// Empty for the default one.
    pub tenants: &'a [String],
    pub roles: &'a [Role],
    pub password_hash: Option<String>,
}

impl Admin<'_> {
    /// Those with a role in this admin's tenants, each with only those roles.
    pub async fn people(&self) -> Result<Vec<Profile>, Error> {
        let mut people = self.store.profiles(None).await?;
        people.retain_mut(|person| {
            person.roles.retain(|(tenant, _)| self.administers(tenant));
            !person.roles.is_empty()
        });
        Ok(people)
    }

    pub async fn add_person(&self, new: NewPerson<'_>) -> Result<UserId, Error> {
        let (name, email) = (new.name.trim(), checked_email(new.email)?);
        if name.contains(|c: char| c.is_control() || c == ':')
            || !(1..=100).contains(&name.chars().count())
        {
            return Err(Invalid::new(
                "invalid_name",
                "a name takes up to 100 characters, and no colon",
            )
            .into());
        }
        let user = NewUser {
            name,
            tenants: &self.own_tenants(new.tenants).await?,
            roles: new.roles,
            password_hash: new.password_hash,
        };
        let user = self.store.add_user(self.actor(), user).await?.ok_or_else(|| {
            Invalid::new(
                "name_taken",
                format!("there is already a user named {name}; `pubgate user grant` gives them a role, and `pubgate user password` a new password"),
            )
        })?;
        if email.is_some() {
            self.store.set_email(self.actor(), user, email).await?;
        }
        Ok(user)
    }

    /// Someone who has no role in this admin's tenants does not exist for them, unless they administer all.
    pub async fn grant(&self, name: &str, tenants: &[String], roles: &[Role]) -> Result<(), Error> {
        let person = self.profile_named(name).await?;
        if !person
            .roles
            .iter()
            .any(|(tenant, _)| self.administers(tenant))
            && !self.administers_all().await?
        {
            return Err(Error::UnknownName("user"));
        }
        Ok(self
            .store
            .grant(
                self.actor(),
                person.id,
                &self.own_tenants(tenants).await?,
                roles,
            )
            .await?)
    }

    pub async fn set_email(&self, name: &str, email: Option<&str>) -> Result<(), Error> {
        let person = self.wholly_administered(name).await?;
        Ok(self
            .store
            .set_email(self.actor(), person.id, checked_email(email)?)
            .await?)
    }

    /// `None` if it is mailed to the person instead.
    pub async fn password_link(&self, name: &str, can_mail: bool) -> Result<Option<Token>, Error> {
        let person = self.wholly_administered(name).await?;
        if person.is_from_provider {
            return Err(Invalid::new(
                "from_provider",
                "this person signs in at the identity provider",
            )
            .into());
        } else if can_mail && person.email.is_some() {
            self.store
                .raise_password_notice(Some(person.id), "")
                .await?;
            return Ok(None);
        }
        Ok(Some(
            password_token(self.store, self.actor(), &person).await?,
        ))
    }

    pub async fn remove_totp(&self, name: &str) -> Result<(), Error> {
        let person = self.wholly_administered(name).await?;
        Ok(self
            .store
            .set_totp_seed(self.actor(), person.id, None)
            .await?)
    }

    pub async fn sign_out(&self, name: &str) -> Result<(), Error> {
        let person = self.wholly_administered(name).await?;
        Ok(self
            .store
            .end_sessions(self.actor(), person.id, None)
            .await?)
    }

    pub(super) async fn profile_named(&self, name: &str) -> Result<Profile, Error> {
        let user = self
            .store
            .user_named(name)
            .await?
            .ok_or(Error::UnknownName("user"))?;
        Ok(self.store.profile(user.id).await?)
    }

    async fn wholly_administered(&self, name: &str) -> Result<Profile, Error> {
        let person = self.profile_named(name).await?;
        match person
            .roles
            .iter()
            .filter(|(tenant, _)| self.administers(tenant))
            .count()
        {
            0 => Err(Error::UnknownName("user")),
            theirs if theirs < person.roles.len() => Err(Error::SharedAccount),
            _ => Ok(person),
        }
    }

    async fn own_tenants(&self, named: &[String]) -> Result<Vec<String>, Error> {
        let known = self.tenants().await?;
        let wanted = if named.is_empty() {
            vec![DEFAULT_TENANT.to_owned()]
        } else {
            named.to_vec()
        };
        if wanted.iter().all(|tenant| known.contains(tenant)) {
            return Ok(wanted);
        }
        let message = format!(
            "choose with --tenant among the tenants in force: {}",
            known.join(", ")
        );
        Err(Invalid::new("invalid_value", message).into())
    }
}

/// An invitation if the person has no password yet.
pub async fn password_token(
    store: &Store,
    actor: Option<Actor>,
    person: &Profile,
) -> Result<Token, StoreError> {
    let lifetime = if person.has_password {
        RESET_LIFETIME
    } else {
        INVITATION_LIFETIME
    };
    store
        .issue_token(
            actor,
            Holder::User(person.id),
            Purpose::Reset,
            Strength::Link,
            Some(lifetime),
        )
        .await
}

pub fn password_url(public_url: &str, token: &Token) -> String {
    format!("{public_url}/password/{}", token.expose())
}

/// An empty one is none.
pub(super) fn checked_email(typed: Option<&str>) -> Result<Option<&str>, Invalid> {
    match typed.map(str::trim).filter(|email| !email.is_empty()) {
        Some(email) if email.parse::<lettre::Address>().is_err() => Err(Invalid::new(
            "invalid_email",
            "that is not an e-mail address",
        )),
        email => Ok(email),
    }
}
