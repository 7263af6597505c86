//! All SQL, and encryption at rest.
//!
//! Each change of state is written with its audit event in one commit. Deadlines use the
//! database's clock, and no transaction stays open across a call to a destination.

mod accounts;
mod alerts;
mod allowed_names;
mod attempts;
mod backup;
mod batcher;
mod budgets;
mod callbacks;
mod connect;
mod decisions;
mod delegation;
mod drafts;
mod erasure;
mod events;
mod files;
mod findings;
mod flows;
mod identities;
mod inbox;
mod insertion;
mod installation;
mod intake;
mod judging;
mod legal_holds;
mod listing;
mod notices;
mod posts;
mod principals;
mod profiles;
mod queue;
mod recovery;
mod registry;
mod reloads;
mod requests;
mod retention;
mod revisions;
mod revocation;
mod runs;
mod seals;
mod sending;
mod stages;
mod staging;
mod statistics;
mod subjects;
mod switches;
mod tables;
mod timelines;
mod tokens;
mod trail;
mod upkeep;
mod verdicts;
mod visits;
mod vitals;

use std::sync::Arc;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::PgPool;
use uuid::Uuid;

use crate::crypto::{Unreadable, Vault};
use crate::draft::UserId;

pub use crate::config::Role;
pub use accounts::{NewUser, User};
pub use alerts::{Alert, AlertKind};
pub use allowed_names::ListedName;
pub use attempts::{Attempt, Opened};
pub use backup::{Age, Backup};
pub use batcher::{Batcher, Pace};
pub use budgets::{Account, Amounts, Measure, Overdrawn};
pub use callbacks::Callback;
pub use connect::Database;
pub use decisions::{Decided, Decision, NewDecision};
pub use delegation::{Delegated, NewDelegation};
pub use drafts::{Draft, Problem, Viewer};
pub use erasure::{Erased, ErasedDraft, Erasure, ErasureReceipt};
pub use events::{Actor, Event};
pub use flows::{Flow, FlowFilter, Observed, Place, Portion};
pub use identities::Standing;
pub use inbox::Letter;
pub use installation::{PolicyId, ReviewGap};
pub use intake::{Admission, NewDraft, SealedDraft};
pub use judging::{Size, Stored};
pub use legal_holds::LegalHold;
pub use listing::Filter;
pub use notices::{Backlog, Notice, NoticeKind};
pub use posts::PostKey;
pub use principals::{Agent, Delegation, Person, Principal, Strength};
pub use profiles::{Decider, Profile};
pub use queue::{Counts, Listing, Sieve};
pub use recovery::Recovered;
pub use registry::Allowance;
pub use reloads::ReloadAnswer;
pub use requests::RequestKey;
pub use retention::{Purged, Stock};
pub use revisions::NewRevision;
pub use revocation::{Revocation, Revoked};
pub use sending::{Ending, LEASE};
pub use stages::Stage;
pub use staging::{Description, Upload};
pub use statistics::{Statistics, Tally};
pub use subjects::History;
pub use switches::{Selection, Switch};
pub use timelines::{DraftOfRun, RecordedStep, Run};
pub use tokens::{Holder, Purpose, TokenInfo};
pub use trail::Record;
pub use verdicts::NewVerdict;
pub use visits::{Errand, PendingApproval, Visit, VisitKey};

/// Cheap to clone, because every member of a failed batch gets it.
#[derive(Debug, Clone, thiserror::Error)]
pub enum StoreError {
    #[error("the database request failed: {0}")]
    Database(Arc<sqlx::Error>),
    #[error("too many requests are waiting for the database")]
    Overloaded,
    #[error("the database does not answer")]
    Silent,
    #[error("stored content cannot be decrypted")]
    Unreadable,
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(Arc::new(error))
    }
}

impl From<Unreadable> for StoreError {
    fn from(_: Unreadable) -> Self {
        Self::Unreadable
    }
}

pub type Result<T> = std::result::Result<T, StoreError>;

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    vault: Arc<Vault>,
}

/// What a sealed value is. With its row's id, this is the only place where it opens.
#[derive(Clone, Copy)]
enum Sealed {
    Action = 1,
    Findings = 2,
    Comment = 3,
    Report = 4,
    Checkpoint = 5,
    TotpSeed = 6,
    SecretName = 7,
    AllowanceReason = 8,
    Sketch = 9,
    ReloadAnswer = 10,
    Visit = 11,
    Files = 12,
    Callback = 13,
    Upload = 14,
    AllowedName = 15,
    Email = 16,
    Keepsake = 17,
    SigningKey = 18,
    Index = 19,
    HoldReason = 20,
    Step = 21,
}

impl Sealed {
    fn place(self, owner: Uuid) -> [u8; 17] {
        let mut place = [self as u8; 17];
        place[1..].copy_from_slice(owner.as_bytes());
        place
    }
}

impl Store {
    pub fn fingerprint(&self, purpose: &'static str, value: &[u8]) -> [u8; 32] {
        self.vault.fingerprint(purpose, value)
    }

    /// For what a browser carries from one page to the next, and nobody else should read on the way.
    pub fn seal_for(&self, user: UserId, value: &impl Serialize) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(self.seal(Sealed::Keepsake, user.0, value))
    }

    pub fn open_for<T: DeserializeOwned>(&self, user: UserId, sealed: &str) -> Option<T> {
        self.open(
            Sealed::Keepsake,
            user.0,
            &BASE64_URL_SAFE_NO_PAD.decode(sealed).ok()?,
        )
        .ok()
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }

    fn seal(&self, what: Sealed, owner: Uuid, value: &impl Serialize) -> Vec<u8> {
        let json = serde_json::to_vec(value).expect("stored values serialise");
        self.vault.seal(&what.place(owner), &json)
    }

    fn open<T: DeserializeOwned>(&self, what: Sealed, owner: Uuid, sealed: &[u8]) -> Result<T> {
        let json = self.vault.open(&what.place(owner), sealed)?;
        serde_json::from_slice(&json).map_err(|_| StoreError::Unreadable)
    }

    fn open_optional<T: DeserializeOwned>(
        &self,
        what: Sealed,
        owner: Uuid,
        sealed: Option<Vec<u8>>,
    ) -> Result<Option<T>> {
        sealed
            .map(|sealed| self.open(what, owner, &sealed))
            .transpose()
    }
}

/// A database that has frozen, or vanished from the network, never closes its connections.
pub async fn within<T>(
    limit: std::time::Duration,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    tokio::time::timeout(limit, work)
        .await
        .unwrap_or(Err(StoreError::Silent))
}

/// One column of a batch, as an array for `unnest`.
fn column<'a, Row, Cell>(rows: &'a [Row], cell: impl FnMut(&'a Row) -> Cell) -> Vec<Cell> {
    rows.iter().map(cell).collect()
}

/// A name to look up. Postgres refuses NUL, and no stored name has one.
fn storable(name: &str) -> Option<&str> {
    Some(name).filter(|name| !name.contains('\0'))
}
