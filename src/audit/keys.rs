//! The Ed25519 keys of the trail. Each two in a row vouch for each other, so any one of them vouches for all.

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use serde::{Deserialize, Serialize};

pub struct SigningKey(Ed25519KeyPair);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct PublicKey(#[serde(with = "hex")] [u8; 32]);

/// Oldest first.
#[derive(Serialize, Deserialize)]
pub struct KeyChain(Vec<Link>);

#[derive(Serialize, Deserialize)]
struct Link {
    key: PublicKey,
    /// The signatures of the key before and of this one, over both. Empty for the first.
    #[serde(with = "hex")]
    succession: Vec<u8>,
}

impl SigningKey {
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        Self(Ed25519KeyPair::from_seed_unchecked(seed).expect("any 32 bytes are a seed"))
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(
            self.0
                .public_key()
                .as_ref()
                .try_into()
                .expect("a public key has 32 bytes"),
        )
    }

    pub(super) fn sign(&self, message: &[u8]) -> Vec<u8> {
        self.0.sign(message).as_ref().to_vec()
    }
}

impl PublicKey {
    pub(super) fn has_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        UnparsedPublicKey::new(&ED25519, self.0)
            .verify(message, signature)
            .is_ok()
    }
}

impl std::fmt::Display for PublicKey {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

impl std::str::FromStr for PublicKey {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        hex::FromHex::from_hex(text.trim()).map(Self).or(Err(
            "a public key is 64 hex digits, as `pubgate audit key` prints it",
        ))
    }
}

impl KeyChain {
    pub fn of(keys: &[SigningKey]) -> Self {
        let first = keys.first().map(|key| Link {
            key: key.public(),
            succession: Vec::new(),
        });
        let later = keys.array_windows().map(|[old, new]| {
            let message = succession(old.public(), new.public());
            Link {
                key: new.public(),
                succession: [old.sign(&message), new.sign(&message)].concat(),
            }
        });
        Self(first.into_iter().chain(later).collect())
    }

    /// The keys, and the place of `trusted` among them. `None` unless it vouches for all.
    pub(super) fn vouched_for_by(&self, trusted: PublicKey) -> Option<(Vec<PublicKey>, usize)> {
        let holds = self.0.array_windows().all(|[old, new]| {
            let (message, (by_old, by_new)) = (
                succession(old.key, new.key),
                new.succession.split_at(new.succession.len() / 2),
            );
            old.key.has_signed(&message, by_old) && new.key.has_signed(&message, by_new)
        });
        let keys: Vec<_> = self.0.iter().map(|link| link.key).collect();
        let place = keys
            .iter()
            .position(|key| *key == trusted)
            .filter(|_| holds)?;
        Some((keys, place))
    }
}

fn succession(old: PublicKey, new: PublicKey) -> Vec<u8> {
    format!("pubgate key {new} follows {old}").into_bytes()
}
