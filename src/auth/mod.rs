//! Who is calling. Identity comes from a credential, which every request checks in the database.

pub mod oidc;
mod regulars;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;

use crate::crypto::{Token, TokenHash, password, totp};
use crate::draft::UserId;
use crate::store::{
    Batcher, Holder, Pace, Person, Principal, Purpose, Store, StoreError, Strength, User,
};

use regulars::Regulars;

const SESSION_LIFETIME: Duration = Duration::from_secs(12 * 60 * 60);
const SECOND_STEP_LIFETIME: Duration = Duration::from_mins(5);
const LONGEST_WAIT: Duration = Duration::from_secs(20);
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

pub enum SignedIn {
    Session(Token),
    /// The token goes with the person's one-time code.
    NeedsCode(Token),
}

pub struct Auth {
    store: Store,
    look_ups: Batcher<(TokenHash, Purpose), Option<Principal>>,
    pub regulars: Regulars,
    /// Each password check takes 19 MB and a core.
    hashing: Arc<Semaphore>,
}

impl Auth {
    pub fn new(store: Store) -> Self {
        let look_ups = store.batcher(Pace::Prompt, |store, connection, tokens| {
            Box::pin(store.principals(connection, tokens))
        });
        Self {
            store,
            look_ups,
            regulars: Regulars::default(),
            hashing: Arc::new(Semaphore::new(1)),
        }
    }

    pub async fn principal(
        &self,
        token: &Token,
        purpose: Purpose,
    ) -> Result<Option<Principal>, StoreError> {
        self.holder_of(token.hash(), purpose).await
    }

    pub async fn holder_of(
        &self,
        token: TokenHash,
        purpose: Purpose,
    ) -> Result<Option<Principal>, StoreError> {
        let holder = self.look_ups.call((token, purpose)).await?;
        if purpose == Purpose::Api {
            self.regulars.note(token, holder.as_ref());
        }
        Ok(holder)
    }

    pub async fn sign_in(&self, name: &str, given: String) -> Result<SignedIn, Denied> {
        let user = self.check_password(name, given).await?;
        if !user.has_totp {
            return Ok(SignedIn::Session(
                self.start_session(user.id, Strength::Password).await?,
            ));
        }
        let (holder, lifetime) = (Holder::User(user.id), Some(SECOND_STEP_LIFETIME));
        Ok(SignedIn::NeedsCode(
            self.store
                .issue_token(
                    None,
                    holder,
                    Purpose::SecondStep,
                    Strength::Password,
                    lifetime,
                )
                .await?,
        ))
    }

    /// Returns a session. `None` if the password was given too long ago.
    pub async fn finish_sign_in(&self, step: &Token, code: &str) -> Result<Option<Token>, Denied> {
        let Some(Principal::Person(person)) = self.principal(step, Purpose::SecondStep).await?
        else {
            return Ok(None);
        };
        self.check_totp(&person, code).await?;
        Ok(
            match self.store.spend_token(step, Purpose::SecondStep).await? {
                Some(user) => Some(self.start_session(user, Strength::Password).await?),
                None => None,
            },
        )
    }

    pub async fn check_password(&self, name: &str, given: String) -> Result<User, Denied> {
        self.count_guess("password", name).await?;
        let user = self.store.user_named(name).await?;
        let stored = user.as_ref().and_then(|user| user.password_hash.clone());
        let matches = self
            .in_turn(move || password::verify(&given, stored.as_deref()))
            .await?;
        let user = user.filter(|_| matches).ok_or(Denied::Wrong)?;
        self.store.forget_guesses("password", name).await?;
        Ok(user)
    }

    pub async fn hash(&self, new: String) -> Result<String, StoreError> {
        self.in_turn(move || password::hash(&new)).await
    }

    /// The turn lasts as long as the work, also if the caller goes away.
    async fn in_turn<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, StoreError> {
        let turn =
            tokio::time::timeout(LONGEST_WAIT, Arc::clone(&self.hashing).acquire_owned()).await;
        let turn = turn.or(Err(StoreError::Overloaded))?;
        let done = tokio::task::spawn_blocking(move || (work(), turn).0);
        done.await.or(Err(StoreError::Overloaded))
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
                None,
                Holder::User(user),
                Purpose::Session,
                strength,
                Some(SESSION_LIFETIME),
            )
            .await
    }
}
