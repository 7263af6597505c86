//! What people do about their own account. A session alone changes nothing that would outlast it.

use super::accounts::check_new_password;
use super::people::checked_email;
use super::{Error, Gateway};
use crate::auth::Denied;
use crate::crypto::{Token, totp};
use crate::draft::Invalid;
use crate::store::{Person, Principal, Profile, Purpose, Strength};

impl Gateway {
    /// Whom an invitation or reset link is for. Looking does not use it up.
    pub async fn holder_of_link(&self, link: &Token) -> Result<Person, Error> {
        match self.authenticate(link, Purpose::Reset).await? {
            Principal::Person(person) => Ok(person),
            Principal::Agent(_) => Err(Error::BadToken),
        }
    }

    /// Returns a session, unless the person has an authenticator app, which a link does not replace.
    pub async fn set_password_by_link(
        &self,
        link: &Token,
        password: String,
    ) -> Result<Option<Token>, Error> {
        let person = self.holder_of_link(link).await?;
        check_new_password(&password)?;
        self.store
            .spend_token(link, Purpose::Reset)
            .await?
            .ok_or(Error::BadToken)?;
        self.store_password(&person, password).await?;
        Ok(match self.store.profile(person.id).await?.has_totp {
            true => None,
            false => Some(
                self.auth
                    .start_session(person.id, Strength::Password)
                    .await?,
            ),
        })
    }

    pub async fn change_password(
        &self,
        person: &Person,
        current: String,
        new: String,
    ) -> Result<(), Error> {
        check_new_password(&new)?;
        self.confirm_local(person, current).await?;
        self.store_password(person, new).await
    }

    pub async fn change_email(
        &self,
        person: &Person,
        password: String,
        email: &str,
    ) -> Result<(), Error> {
        let email = checked_email(Some(email))?;
        if self.store.profile(person.id).await?.email.as_deref() != email {
            self.confirm(person, password).await?;
            self.store
                .set_email(Some(person.into()), person.id, email)
                .await?;
        }
        Ok(())
    }

    /// `code` shows that the app has taken `seed`. Only an admin replaces an app that is set up.
    pub async fn enrol_app(
        &self,
        person: &Person,
        password: String,
        seed: totp::Seed,
        code: &str,
    ) -> Result<(), Error> {
        if self.confirm_local(person, password).await?.has_totp {
            return Err(Error::AdminsOnly);
        }
        let step = totp::step_of(seed, code).ok_or(Error::TotpWrong)?;
        self.store
            .set_totp_seed(Some(person.into()), person.id, Some(seed))
            .await?;
        self.store.use_totp_step(person.id, step).await?;
        Ok(())
    }

    async fn store_password(&self, person: &Person, password: String) -> Result<(), Error> {
        let hash = self.auth.hash(password).await?;
        self.store
            .set_password(Some(person.into()), person.id, &hash)
            .await?;
        Ok(self.store.forget_guesses("password", &person.name).await?)
    }

    /// A password or an app of their own would let someone past the identity provider.
    async fn confirm_local(&self, person: &Person, password: String) -> Result<Profile, Error> {
        match self.confirm(person, password).await? {
            profile if profile.is_from_provider => {
                Err(Invalid::new("from_provider", "This is up to the identity provider.").into())
            }
            profile => Ok(profile),
        }
    }

    async fn confirm(&self, person: &Person, password: String) -> Result<Profile, Error> {
        let profile = self.store.profile(person.id).await?;
        if profile.has_password {
            self.auth
                .check_password(&person.name, password)
                .await
                .map_err(|denied| match denied {
                    Denied::Wrong => {
                        Invalid::new("wrong_password", "The password is wrong.").into()
                    }
                    Denied::Throttled => {
                        Invalid::new("throttled", "There were too many wrong tries.").into()
                    }
                    Denied::Store(error) => Error::Store(error),
                })?;
        }
        Ok(profile)
    }
}
