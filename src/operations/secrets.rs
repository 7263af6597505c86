//! Teaching the scanner about the firm's own values. Only whoever has the database and its key can
//! do this, so no agent and no draft can.

use anyhow::ensure;
use chrono::Utc;

use super::Error;
use crate::draft::Invalid;
use crate::scan::{Registry, Scanner, Skipped, secret_parts};
use crate::store::{Allowance, Store};

/// Registers what is secret in each setting, and says for each why it was skipped, if it was.
/// A value that is `vouched_for` is skipped only if it is too short.
pub async fn register(
    store: &Store,
    settings: &[(String, String)],
    vouched_for: bool,
) -> anyhow::Result<Vec<Option<Skipped>>> {
    let scanner = Scanner::built_in();
    let (mut secrets, mut skipped) = (Vec::new(), Vec::new());
    for (name, value) in settings {
        let parts = match secret_parts(&scanner, if vouched_for { "password" } else { name }, value)
        {
            Err(reason) if vouched_for && reason != Skipped::TooShort => {
                Ok(vec![value.trim().to_owned()])
            }
            parts => parts,
        };
        secrets.extend(
            parts
                .iter()
                .flatten()
                .map(|part| (name.as_str(), part.clone())),
        );
        skipped.push(parts.err());
    }
    store.register_secrets(&secrets).await?;
    Ok(skipped)
}

pub async fn unregister(store: &Store, name: &str) -> anyhow::Result<()> {
    ensure!(
        store.unregister_secret(name).await? > 0,
        "no secret is registered under that name; `pubgate secret list` shows them"
    );
    Ok(())
}

pub(super) async fn check_allowance(store: &Store, allowance: &Allowance) -> Result<(), Error> {
    // The scanner ignores such an allowance anyway. This keeps it from looking like one that works.
    let registered = Registry::new(store.fingerprinter(), &store.secret_prints().await?, []);
    let (code, problem) = if allowance.reason.trim().is_empty() {
        (
            "missing_field",
            "say why this value is harmless, with --reason",
        )
    } else if allowance.expires_at <= Utc::now() {
        ("in_the_past", "the expiry lies in the past")
    } else if registered.knows(allowance.fingerprint) {
        (
            "invalid_value",
            "this value is a registered secret, which cannot be allowed",
        )
    } else {
        return Ok(());
    };
    Err(Invalid::new(code, problem).into())
}
