//! Signed status callbacks. They hold no content, and no link, since a slug can hold a name.

use std::collections::BTreeMap;

use anyhow::Context;
use reqwest::Client;
use serde_json::json;
use url::Url;

use crate::config::Config;
use crate::destinations::http::{self, Address};
use crate::destinations::signing::Signer;
use crate::store::Callback;

/// By agent.
pub(super) struct Callbacks(pub BTreeMap<String, Signer>);

impl Callbacks {
    pub fn new(config: &Config) -> anyhow::Result<Self> {
        let mut signers = BTreeMap::new();
        for (name, callback) in config
            .agents
            .iter()
            .filter_map(|(name, agent)| Some((name, agent.callback.as_ref()?)))
        {
            let read = || {
                for url in callback.url.iter().chain(&callback.prefixes) {
                    Address::from_url(url)?.checked(callback.allow_http)?;
                }
                Signer::new(callback.secret.read(&config.folder).context("secret")?)
            };
            signers.insert(
                name.clone(),
                read().with_context(|| format!("agents.{name}.callback"))?,
            );
        }
        Ok(Self(signers))
    }

    /// False if it should be tried again.
    pub async fn send(&self, client: &Client, url: &Url, callback: &Callback) -> bool {
        let Some(signer) = self.0.get(&callback.agent) else {
            return true;
        };
        let Callback {
            draft_id,
            state,
            verdict,
            tier,
            reasons,
            changes,
            ..
        } = callback;
        let body = json!({
            "type": format!("draft.{state}"),
            "timestamp": chrono::Utc::now(),
            "data": {"id": draft_id, "state": state, "verdict": verdict, "tier": tier, "reasons": reasons},
        });
        let request = signer.sign(
            client.post(url.clone()),
            &format!("{draft_id}_{changes}"),
            &body,
        );
        http::exchange(request)
            .await
            .is_ok_and(|answer| answer.status.is_success())
    }
}
