//! Bearer tokens, for the API, browser sessions and sign-in links alike.

use rand::distr::{Alphanumeric, SampleString};
use secrecy::{ExposeSecret, SecretString};

pub type TokenHash = [u8; 32];

#[derive(Debug)]
pub struct Token(SecretString);

impl Token {
    /// The prefix lets the scanner recognise a token that an agent pastes into a draft.
    pub fn generate() -> Self {
        Self(format!("pgt_{}", random_text(40)).into())
    }

    /// A token has 238 random bits, so a fast hash is enough.
    pub fn hash(&self) -> TokenHash {
        blake3::hash(self.expose().as_bytes()).into()
    }

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl From<&str> for Token {
    fn from(presented: &str) -> Self {
        Self(presented.into())
    }
}

/// Letters and digits from a cryptographic generator.
pub fn random_text(length: usize) -> String {
    Alphanumeric.sample_string(&mut rand::rng(), length)
}
