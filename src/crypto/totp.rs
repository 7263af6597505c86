//! Six-digit codes from an authenticator app (RFC 6238).

pub type Seed = [u8; 20];

fn builder(seed: Seed) -> totp_rs::Builder {
    totp_rs::Builder::new().with_secret(totp_rs::Secret::new_stack(seed))
}

/// The `otpauth://` link that authenticator apps import.
pub fn enrolment_link(seed: Seed, account: &str) -> Result<String, totp_rs::TotpError> {
    builder(seed)
        .with_issuer(Some("pubgate"))
        .with_account_name(account)
        .build()?
        .to_url()
}

/// The time step of a valid code. Callers record it, so that each code works once.
pub fn step_of(seed: Seed, code: &str) -> Option<u64> {
    builder(seed)
        .build()
        .ok()?
        .check_current(&code.replace(' ', ""))
}
