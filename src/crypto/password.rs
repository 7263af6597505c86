//! Password hashing with Argon2id. Both functions block for some tens of milliseconds.

use argon2::Argon2;
use argon2::password_hash::phc::PasswordHash;
use argon2::password_hash::{PasswordHasher, PasswordVerifier};

pub fn hash(password: &str) -> String {
    Argon2::default()
        .hash_password(password.as_bytes())
        .expect("the default parameters are valid")
        .to_string()
}

/// Takes as long without a stored hash as with one, so that timing does not tell who has an account.
pub fn verify(password: &str, stored: Option<&str>) -> bool {
    match stored.and_then(|stored| PasswordHash::new(stored).ok()) {
        Some(stored) => Argon2::default()
            .verify_password(password.as_bytes(), &stored)
            .is_ok(),
        None => {
            std::hint::black_box(hash(password));
            false
        }
    }
}
