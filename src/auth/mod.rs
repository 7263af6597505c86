//! Who is calling. Identity comes from a credential, and is looked up afresh for every request.

pub mod oidc;

use std::time::Duration;

use tokio::sync::Semaphore;

use crate::crypto::{Token, TokenHash, password, totp};
use crate::draft::UserId;
use crate::store::{Batcher, Holder, Person, Principal, Purpose, Store, StoreError, Strength};

pub const SESSION_LIFETIME: Duration = Duration::from_secs(12 * 60 * 60);
/// Tries at one account's password, or its one-time codes, within a quarter of an hour.
const MAX_GUESSES: i32 = 10;

#[derive(Debug, thiserror::Error)]
pub enum Denied {
    #[error("the credential is wrong")]
    Wrong,
    #[error("there were too many wrong tries")]
    Throttled,
    #[error(transparent)]
    Store(#[from] StoreError),
}

pub struct Auth {
    store: Store,
    look_ups: Batcher<(TokenHash, Purpose), Option<Principal>>,
    /// Each password check takes 19 MB and a core.
    hashing: Semaphore,
}

impl Auth {
    pub fn new(store: Store) -> Self {
        let look_ups = store.batcher(|store, tokens| async move { store.principals(tokens).await });
        Self {
            store,
            look_ups,
            hashing: Semaphore::new(1),
        }
    }

    pub async fn principal(
        &self,
        token: &Token,
        purpose: Purpose,
    ) -> Result<Option<Principal>, StoreError> {
        self.look_ups.call((token.hash(), purpose)).await
    }

    /// Returns a session.
    pub async fn sign_in(&self, name: &str, given: String) -> Result<Token, Denied> {
        self.count_guess("password", name).await?;
        let user = self.store.user_named(name).await?;
        let stored = user.as_ref().and_then(|user| user.password_hash.clone());
        let turn = self.hashing.acquire().await;
        let matches =
            tokio::task::spawn_blocking(move || password::verify(&given, stored.as_deref())).await;
        drop(turn);
        let user = user
            .filter(|_| matches.unwrap_or(false))
            .ok_or(Denied::Wrong)?;
        self.store.forget_guesses("password", name).await?;
        Ok(self.start_session(user.id, Strength::Password).await?)
    }

    /// Returns a session, and uses up the link.
    pub async fn sign_in_by_link(&self, link: &Token) -> Result<Token, Denied> {
        let user = self
            .store
            .spend_token(link, Purpose::Link)
            .await?
            .ok_or(Denied::Wrong)?;
        Ok(self.start_session(user, Strength::Link).await?)
    }

    pub async fn sign_out(&self, session: &Token) -> Result<(), StoreError> {
        self.store
            .spend_token(session, Purpose::Session)
            .await
            .map(drop)
    }

    /// Each code works once.
    pub async fn check_totp(&self, person: &Person, code: &str) -> Result<(), Denied> {
        self.count_guess("totp", &person.name).await?;
        let seed = self.store.totp_seed(person.id).await?;
        let step = seed
            .and_then(|seed| totp::step_of(seed, code))
            .ok_or(Denied::Wrong)?;
        if !self.store.use_totp_step(person.id, step).await? {
            return Err(Denied::Wrong);
        }
        Ok(self.store.forget_guesses("totp", &person.name).await?)
    }

    async fn count_guess(&self, what: &'static str, name: &str) -> Result<(), Denied> {
        if self.store.count_guess(what, name).await? > MAX_GUESSES {
            return Err(Denied::Throttled);
        }
        Ok(())
    }

    pub async fn start_session(
        &self,
        user: UserId,
        strength: Strength,
    ) -> Result<Token, StoreError> {
        self.store
            .issue_token(
                Holder::User(user),
                Purpose::Session,
                strength,
                Some(SESSION_LIFETIME),
            )
            .await
    }
}
