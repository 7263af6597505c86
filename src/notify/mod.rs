//! Telling admins and agents. A notice holds names from the config and a link, and never a draft's text.

mod callbacks;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, anyhow};
use reqwest::Client;
use secrecy::ExposeSecret;
use serde_json::json;
use url::Url;

use crate::config::{Config, Notify};
use crate::destinations::http::{self, Address};
use crate::store::{Alert, AlertKind, Callback};
use callbacks::Callbacks;

const TIMEOUT: Duration = Duration::from_secs(10);

pub struct Notifier {
    /// `None` if nobody is told.
    client: Option<Client>,
    /// By tenant.
    admins: BTreeMap<String, Vec<Url>>,
    callbacks: Callbacks,
}

impl Notifier {
    /// The top level's admins hear about every tenant.
    pub fn new(config: &Config) -> anyhow::Result<Self> {
        let read = |notify: &Notify| {
            let Some(credential) = &notify.admins else {
                return Ok(None);
            };
            let address =
                Address::try_from(credential.read(&config.folder)?.expose_secret().to_owned())
                    .map_err(|cause| anyhow!(cause))?;
            address.checked(notify.allow_http).map(Some)
        };
        let (general, mut admins) = (
            read(&config.notify).context("notify.admins")?,
            BTreeMap::<_, Vec<_>>::new(),
        );
        for (name, tenant) in &config.tenants {
            let own =
                read(&tenant.notify).with_context(|| format!("tenants.{name}.notify.admins"))?;
            admins.insert(
                name.clone(),
                general.clone().into_iter().chain(own).collect(),
            );
        }
        let callbacks = Callbacks::new(config)?;
        let client = (admins.values().any(|urls| !urls.is_empty()) || !callbacks.0.is_empty())
            .then(|| http::client(TIMEOUT))
            .transpose()?;
        Ok(Self {
            client,
            admins,
            callbacks,
        })
    }

    /// So that the scanner can catch them in drafts.
    pub fn credentials(&self) -> impl Iterator<Item = (&str, &str)> {
        let urls = self
            .admins
            .values()
            .flatten()
            .map(|url| ("notify.admins", url.as_str()));
        urls.chain(
            self.callbacks
                .0
                .iter()
                .map(|(agent, signer)| (agent.as_str(), signer.secret())),
        )
    }

    /// False if it should be tried again.
    pub async fn call_back(&self, url: &Url, callback: &Callback) -> bool {
        match &self.client {
            Some(client) => self.callbacks.send(client, url, callback).await,
            None => true,
        }
    }

    /// False if it should be tried again.
    pub async fn tell_admins(&self, alert: &Alert, public_url: &str) -> bool {
        let subject = &alert.subject;
        let text = match alert.kind {
            AlertKind::AgentStopped => format!(
                "pubgate has stopped the agent {subject}: too many of its drafts were blocked. Its drafts wait. {public_url}/control"
            ),
            AlertKind::CredentialRefused => format!(
                "The destination {subject} refuses pubgate's credential. Its drafts wait until that is mended. {public_url}/"
            ),
        };
        let mut told = true;
        for (client, url) in self
            .client
            .iter()
            .cycle()
            .zip(self.admins.get(&alert.tenant).into_iter().flatten())
        {
            let answer = http::exchange(
                client
                    .post(url.clone())
                    .json(&json!({"text": text, "unfurl_links": false})),
            )
            .await;
            told &= answer.is_ok_and(|answer| answer.status.is_success());
        }
        told
    }
}
