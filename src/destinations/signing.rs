//! Signatures as Standard Webhooks describes them.

use anyhow::Context;
use aws_lc_rs::hmac;
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::RequestBuilder;
use reqwest::header::CONTENT_TYPE;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

pub struct Signer {
    key: hmac::Key,
    secret: SecretString,
}

impl Signer {
    pub fn new(secret: SecretString) -> anyhow::Result<Self> {
        let key = secret
            .expose_secret()
            .strip_prefix("whsec_")
            .and_then(|key| BASE64_STANDARD.decode(key).ok());
        let key = key.filter(|key| !key.is_empty()).context("secret must be `whsec_` and then base64; make one with `echo whsec_$(openssl rand -base64 32)`")?;
        Ok(Self {
            key: hmac::Key::new(hmac::HMAC_SHA256, &key),
            secret,
        })
    }

    pub fn secret(&self) -> &str {
        self.secret.expose_secret()
    }

    /// A repeat keeps its `id`, and is signed with a new time.
    pub fn sign(&self, request: RequestBuilder, id: &str, body: &Value) -> RequestBuilder {
        let (timestamp, body) = (
            chrono::Utc::now().timestamp(),
            serde_json::to_vec(body).expect("JSON values serialise"),
        );
        let mut signature = hmac::Context::with_key(&self.key);
        signature.update(format!("{id}.{timestamp}.").as_bytes());
        signature.update(&body);
        request
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", timestamp)
            .header(
                "webhook-signature",
                format!("v1,{}", BASE64_STANDARD.encode(signature.sign())),
            )
            .body(body)
    }
}
