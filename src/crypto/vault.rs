//! Encryption at rest.
//!
//! The operator's master key wraps a random data key, which the database keeps. Content is sealed
//! with the data key. A rotation adds a new one and wraps all anew, so no draft is rewritten.

use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use chacha20poly1305::{XChaCha20Poly1305, XNonce};

const NONCE_LENGTH: usize = 24;

/// Sealed bytes were changed, moved to another row, or sealed under another key.
#[derive(Debug, thiserror::Error)]
#[error("stored content cannot be decrypted")]
pub struct Unreadable;

pub struct MasterKey(Vault);

impl MasterKey {
    pub const MIN_LENGTH: usize = 32;

    /// Any text that is long enough serves, so hex, base64 and a password manager's output all do.
    pub fn from_text(text: &str) -> Option<Self> {
        let text = text.trim();
        (text.len() >= Self::MIN_LENGTH).then(|| Self(Vault::new(text.as_bytes())))
    }

    pub fn wrap_new_data_key(&self) -> Vec<u8> {
        self.0.seal(b"data key", &rand::random::<[u8; 32]>())
    }

    pub fn unwrap_data_key(&self, wrapped: &[u8]) -> Result<Vault, Unreadable> {
        let keys = self.0.open(b"data key", wrapped)?;
        let (first, later) = keys.split_at_checked(32).ok_or(Unreadable)?;
        let mut vault = Vault::new(first);
        vault
            .ciphers
            .extend(later.chunks(32).flat_map(|key| Vault::new(key).ciphers));
        Ok(vault)
    }

    /// The data keys and one more, under `next`.
    pub fn rotate(&self, wrapped: &[u8], next: &Self) -> Result<Vec<u8>, Unreadable> {
        let keys = [
            self.0.open(b"data key", wrapped)?,
            rand::random::<[u8; 32]>().to_vec(),
        ]
        .concat();
        Ok(next.0.seal(b"data key", &keys))
    }
}

pub struct Vault {
    /// The last one seals.
    ciphers: Vec<XChaCha20Poly1305>,
    /// From the first key, since what is stored must stay comparable.
    fingerprint_key: [u8; 32],
}

impl Vault {
    fn new(key: &[u8]) -> Self {
        Self {
            ciphers: vec![XChaCha20Poly1305::new(
                &blake3::derive_key("pubgate encryption", key).into(),
            )],
            fingerprint_key: blake3::derive_key("pubgate fingerprints", key),
        }
    }

    /// `place` says where the result is kept; it opens nowhere else.
    pub fn seal(&self, place: &[u8], plain: &[u8]) -> Vec<u8> {
        let nonce: [u8; NONCE_LENGTH] = rand::random();
        let payload = Payload {
            msg: plain,
            aad: place,
        };
        let mut sealed = self.ciphers[self.ciphers.len() - 1]
            .encrypt(&nonce.into(), payload)
            .expect("only messages over 256 GB fail to encrypt");
        sealed.extend_from_slice(&nonce);
        sealed
    }

    pub fn open(&self, place: &[u8], sealed: &[u8]) -> Result<Vec<u8>, Unreadable> {
        let (msg, nonce) = sealed
            .split_last_chunk::<NONCE_LENGTH>()
            .ok_or(Unreadable)?;
        let open = |cipher: &XChaCha20Poly1305| {
            cipher
                .decrypt(&XNonce::from(*nonce), Payload { msg, aad: place })
                .ok()
        };
        self.ciphers.iter().rev().find_map(open).ok_or(Unreadable)
    }

    /// A hash that can be compared, but not guessed from a database dump.
    pub fn fingerprint(&self, purpose: &'static str, value: &[u8]) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new_keyed(&self.fingerprint_key);
        hasher.update(purpose.as_bytes()).update(&[0]).update(value);
        hasher.finalize().into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crypto::random_text;

    #[test]
    fn sealed_bytes_open_only_in_their_place_and_unchanged() {
        let vault = Vault::new(random_text(32).as_bytes());
        let mut sealed = vault.seal(b"here", b"Guten Tag");
        assert_eq!(vault.open(b"here", &sealed).unwrap(), b"Guten Tag");
        assert!(vault.open(b"there", &sealed).is_err());
        assert!(vault.open(b"here", &sealed[..10]).is_err());
        sealed[0] ^= 1;
        assert!(vault.open(b"here", &sealed).is_err());
    }

    #[test]
    fn a_data_key_unwraps_only_under_its_master_key() {
        let text = random_text(43);
        let wrapped = MasterKey::from_text(&text).unwrap().wrap_new_data_key();
        let saved_on_windows = MasterKey::from_text(&format!("{text}\r\n")).unwrap();
        assert!(saved_on_windows.unwrap_data_key(&wrapped).is_ok());
        let other = MasterKey::from_text(&random_text(43)).unwrap();
        assert!(other.unwrap_data_key(&wrapped).is_err());
    }
}
