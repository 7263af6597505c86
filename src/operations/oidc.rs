//! Signing in at the identity provider, and approving by a fresh login there.
//!
//! What a browser has set out to do is kept in the database, and used up before the provider's
//! answer is looked at. After a crash in between, the person starts again.

use chrono::{DateTime, Utc};
use url::Url;

use super::people::checked_email;
use super::{Choice, Error, Gateway};
use crate::auth::oidc::{Identity, Provider, error_code};
use crate::config::OidcConfig;
use crate::crypto::{Token, random_text};
use crate::draft::UserId;
use crate::store::{
    Draft, Errand, PendingApproval, Person, Standing, StoreError, Strength, Visit, VisitKey,
};

pub const CALLBACK_PATH: &str = "/oidc/callback";

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("no identity provider is set up")]
    NoProvider,
    #[error("the identity provider failed")]
    Provider(#[source] anyhow::Error),
    #[error("this browser did not begin this sign-in, or it is over")]
    UnknownVisit,
    #[error("the identity provider declined with `{0}`")]
    Declined(String),
    #[error("none of the person's groups gives a role")]
    NoGroup,
    #[error("an admin has revoked the person's roles")]
    Withheld,
    #[error("the person's name is taken")]
    NameTaken,
    #[error("someone else signed in than began the approval")]
    OtherPerson,
    #[error("the ID token's auth_time is missing, or earlier than the approval began")]
    NotFresh,
    #[error(transparent)]
    Operation(#[from] Error),
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        Self::Operation(error.into())
    }
}

/// What the provider sends the browser back with.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
pub struct Callback {
    state: String,
    code: String,
    error: Option<String>,
}

/// A visit that is over, and has not been checked yet.
pub struct Return {
    pub visit: Visit,
    began_at: DateTime<Utc>,
    callback: Callback,
}

impl Gateway {
    /// Returns where to send the browser. `browser` is a secret that only it can present again.
    pub async fn begin_visit(&self, browser: &str, errand: Errand) -> Result<Url, Refusal> {
        let (provider, config) = self.oidc()?;
        let state = random_text(32);
        let visit = Visit {
            nonce: random_text(32),
            verifier: random_text(64),
            redirect_uri: format!("{}{CALLBACK_PATH}", self.public_url),
            errand,
        };
        let url = provider
            .authorization_url(&visit, &state)
            .await
            .map_err(Refusal::Provider)?;
        let key = VisitKey {
            issuer: &config.issuer,
            browser,
            state: &state,
        };
        self.store.begin_visit(key, &visit).await?;
        Ok(url)
    }

    pub async fn end_visit(&self, browser: &str, callback: Callback) -> Result<Return, Refusal> {
        let key = VisitKey {
            issuer: &self.oidc()?.1.issuer,
            browser,
            state: &callback.state,
        };
        let ended = self.store.end_visit(key).await?;
        let (visit, began_at) = ended.ok_or(Refusal::UnknownVisit)?;
        Ok(Return {
            visit,
            began_at,
            callback,
        })
    }

    /// Returns a session.
    pub async fn sign_in_by_provider(&self, back: &Return) -> Result<Token, Refusal> {
        let (config, identity) = (self.oidc()?.1, self.identify(back).await?);
        let key = self.store.identity_key(&config.issuer, &identity.subject);
        let user = match self.store.user_with_identity(key).await? {
            Some(user) => user,
            None if config.roles_of(&identity.groups).is_empty() => return Err(Refusal::NoGroup),
            None => self
                .store
                .ensure_identity(key, &identity.name)
                .await?
                .ok_or(Refusal::NameTaken)?,
        };
        self.follow_groups(user, &identity).await?;
        // Where notices go, unless the person has chosen another address.
        if let Ok(Some(email)) = checked_email(identity.email.as_deref())
            && self.store.profile(user).await?.email.is_none()
        {
            self.store.set_email(None, user, Some(email)).await?;
        }
        Ok(self.auth.start_session(user, Strength::Oidc).await?)
    }

    /// `approval` is the errand of `back`.
    pub async fn approve_by_provider(
        &self,
        person: &Person,
        back: &Return,
        approval: &PendingApproval,
    ) -> Result<Draft, Refusal> {
        if person.token != approval.session {
            return Err(Refusal::OtherPerson);
        }
        let (config, identity) = (self.oidc()?.1, self.identify(back).await?);
        let key = self.store.identity_key(&config.issuer, &identity.subject);
        if self.store.user_with_identity(key).await? != Some(person.id) {
            return Err(Refusal::OtherPerson);
        }
        self.follow_groups(person.id, &identity).await?;
        // `prompt` and `max_age` pass through the browser, which can drop them.
        if identity
            .auth_time
            .is_none_or(|time| time < back.began_at.timestamp())
        {
            return Err(Refusal::NotFresh);
        }
        let choice = Choice {
            approves: true,
            action_hash: &approval.action_hash,
            comment: Some(&approval.comment),
            totp: None,
            expires_at: None,
        };
        Ok(self
            .decide_with(person, approval.draft, choice, Some(Strength::OidcFresh))
            .await?)
    }

    async fn identify(&self, back: &Return) -> Result<Identity, Refusal> {
        if let Some(error) = &back.callback.error {
            return Err(Refusal::Declined(error_code(error)));
        }
        let (provider, _) = self.oidc()?;
        provider
            .identify(&back.visit, &back.callback.code)
            .await
            .map_err(Refusal::Provider)
    }

    async fn follow_groups(&self, user: UserId, identity: &Identity) -> Result<(), Refusal> {
        let roles = self.oidc()?.1.roles_of(&identity.groups);
        match self.store.follow_groups(user, &roles).await? {
            Standing::HasRoles => Ok(()),
            Standing::NoGroup => Err(Refusal::NoGroup),
            Standing::Withheld => Err(Refusal::Withheld),
        }
    }

    fn oidc(&self) -> Result<(&Provider, &OidcConfig), Refusal> {
        self.provider
            .as_ref()
            .zip(self.config.oidc.as_ref())
            .ok_or(Refusal::NoProvider)
    }
}
