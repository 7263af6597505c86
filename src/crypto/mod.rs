//! Keys, tokens, passwords and one-time codes, each a thin layer over one library.

pub mod password;
mod token;
pub mod totp;
mod vault;

pub use token::{Token, TokenHash, random_text};
pub use vault::{MasterKey, Unreadable, Vault};
