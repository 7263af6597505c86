//! What makes the audit trail prove itself: seals, the keys that sign them, and their verification. No I/O.
//!
//! A seal lists a digest of each event in its batch and names the seal before it. Ids are given out before their
//! events commit, so a seal also lists the ids that it has passed over and that may still come.

mod keys;
mod verify;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

pub use keys::{KeyChain, PublicKey, SigningKey};
pub use verify::{Fault, Finding, Verifier};

/// The event that a node writes when a seal which it has seen is gone.
pub const CUT: &str = "audit.cut";

type Digest = [u8; 16];
const ENTRY_BYTES: usize = size_of::<i64>() + size_of::<Digest>();

/// What is signed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Statement {
    pub number: i64,
    pub at: DateTime<Utc>,
    #[serde(with = "hex")]
    pub previous: [u8; 32],
    /// Of the seal's entries.
    #[serde(with = "hex")]
    pub entries: [u8; 32],
    pub key: usize,
    pub last_event: i64,
    pub gaps: Vec<Gap>,
    /// The seal up to which retention has removed the events. It stays, as the chain's first.
    pub purged_through: i64,
}

/// Ids that were taken by transactions which had not committed.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Gap {
    pub first: i64,
    pub last: i64,
    pub since: DateTime<Utc>,
    /// Each of those transactions is older than this one.
    pub horizon: i64,
}

/// A seal without its entries. Kept elsewhere, it shows that the trail once reached this far.
#[derive(Clone, PartialEq, Serialize, Deserialize, sqlx::FromRow)]
pub struct Checkpoint {
    /// As it was signed.
    pub statement: String,
    #[serde(with = "hex")]
    pub signature: Vec<u8>,
}

#[derive(Serialize, Deserialize, sqlx::FromRow)]
pub struct Seal {
    #[serde(flatten)]
    #[sqlx(flatten)]
    pub head: Checkpoint,
    /// Each event's id, big-endian, and the first half of its line's BLAKE3 hash.
    #[serde(with = "hex")]
    pub entries: Vec<u8>,
}

/// A bundle's first line.
#[derive(Serialize, Deserialize)]
pub struct Header {
    pub pubgate_audit: u8,
    pub keys: KeyChain,
    pub purged_through: i64,
}

impl Header {
    pub const FORMAT: u8 = 1;
}

impl Statement {
    /// Whether no later seal can take this event in.
    pub fn has_passed(&self, event: i64) -> bool {
        event <= self.last_event
            && !self
                .gaps
                .iter()
                .any(|gap| (gap.first..=gap.last).contains(&event))
    }
}

impl Checkpoint {
    /// Whoever has signed it.
    pub fn claim(&self) -> Option<Statement> {
        serde_json::from_str(&self.statement).ok()
    }

    pub fn verified(&self, keys: &[PublicKey]) -> Option<Statement> {
        self.claim().filter(|claim| {
            keys.get(claim.key)
                .is_some_and(|key| key.has_signed(self.statement.as_bytes(), &self.signature))
        })
    }

    pub fn hash(&self) -> [u8; 32] {
        blake3::hash(self.statement.as_bytes()).into()
    }
}

impl Seal {
    /// `events` are ids and lines.
    pub fn new(statement: Statement, events: &[(i64, String)], key: &SigningKey) -> Self {
        let entries: Vec<u8> = events
            .iter()
            .flat_map(|(id, line)| id.to_be_bytes().into_iter().chain(digest(line)))
            .collect();
        let statement = Statement {
            entries: blake3::hash(&entries).into(),
            ..statement
        };
        let statement = serde_json::to_string(&statement).expect("a statement serialises");
        Self {
            head: Checkpoint {
                signature: key.sign(statement.as_bytes()),
                statement,
            },
            entries,
        }
    }

    fn listed(&self) -> impl Iterator<Item = (i64, &[u8])> {
        let entries = self.entries.as_chunks::<ENTRY_BYTES>().0.iter();
        entries
            .filter_map(|entry| entry.split_first_chunk())
            .map(|(id, digest)| (i64::from_be_bytes(*id), digest))
    }
}

impl Gap {
    /// What is left of it without `ids`, which are sorted.
    pub fn without(self, ids: &[i64]) -> Vec<Self> {
        let inside = ids[ids.partition_point(|&id| id < self.first)..]
            .iter()
            .take_while(|&&id| id <= self.last);
        let (mut rest, mut first) = (Vec::new(), self.first);
        for &id in inside {
            rest.extend((first < id).then_some(Self {
                first,
                last: id - 1,
                ..self
            }));
            first = id.saturating_add(1);
        }
        rest.extend((first <= self.last).then_some(Self { first, ..self }));
        rest
    }
}

fn digest(line: &str) -> Digest {
    *blake3::hash(line.as_bytes())
        .as_bytes()
        .first_chunk()
        .expect("a hash has 32 bytes")
}

#[cfg(test)]
mod tests;
