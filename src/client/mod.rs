//! The native API from the agent's side. It knows no database.

use std::time::Duration;

use anyhow::{Context, bail};
use reqwest::{Method, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::destinations::http;

/// Longer than the gateway's longest wait.
const TIMEOUT: Duration = Duration::from_secs(90);

pub struct Client {
    http: reqwest::Client,
    url: String,
    token: SecretString,
}

impl Client {
    /// From `PUBGATE_URL` and `PUBGATE_TOKEN`. A token as an argument would show in the list of processes.
    pub fn from_environment() -> anyhow::Result<Self> {
        let url = std::env::var("PUBGATE_URL").unwrap_or_else(|_| "http://127.0.0.1:8080".into());
        http::Address::try_from(url.trim().to_owned())
            .map_err(anyhow::Error::msg)
            .context("PUBGATE_URL")?;
        let token = std::env::var("PUBGATE_TOKEN")
            .context("set PUBGATE_TOKEN to a token from `pubgate token create --agent NAME`")?;
        Ok(Self {
            // Loading the system's certificates would be most of a hook's time.
            http: if url.trim().starts_with("http://") {
                http::builder(TIMEOUT).tls_certs_only([]).build()?
            } else {
                http::client(TIMEOUT)?
            },
            url: url.trim().trim_end_matches('/').to_owned(),
            token: token.trim().into(),
        })
    }

    /// Tells gateways and tokens apart, and gives neither away.
    pub fn identity(&self) -> String {
        blake3::hash(format!("{} {}", self.url, self.token.expose_secret()).as_bytes()).to_hex()
            [..16]
            .to_owned()
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http
            .request(method, format!("{}{path}", self.url))
            .bearer_auth(self.token.expose_secret())
    }

    /// A request that can be repeated without harm, tried a few times while the gateway is away.
    pub async fn send(&self, request: RequestBuilder) -> anyhow::Result<Value> {
        let mut pauses = [250, 1000, 3000].map(Duration::from_millis).into_iter();
        loop {
            let sent = request
                .try_clone()
                .context("cannot build the request; check PUBGATE_TOKEN")?
                .send()
                .await;
            let is_away = sent.as_ref().map_or(true, |answer| answer.status() == 503);
            if let Some(pause) = pauses.next().filter(|_| is_away) {
                tokio::time::sleep(pause).await;
                continue;
            }
            let answer = sent.with_context(|| {
                format!(
                    "cannot reach the gateway at {}; check PUBGATE_URL",
                    self.url
                )
            })?;
            let (status, body) = (
                answer.status(),
                answer.json::<Value>().await.with_context(|| {
                    format!(
                        "{} does not answer like pubgate; check PUBGATE_URL",
                        self.url
                    )
                })?,
            );
            if !status.is_success() {
                bail!(
                    "{} ({})",
                    body["detail"]
                        .as_str()
                        .unwrap_or("The request was refused."),
                    body["code"].as_str().unwrap_or(status.as_str())
                );
            }
            return Ok(body);
        }
    }
}
