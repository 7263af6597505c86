//! Telling reviewers, admins and agents. A notice holds names from the config and a link, and never a draft's text.

mod callbacks;
mod letters;
mod mail;

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, anyhow};
use reqwest::Client;
use secrecy::ExposeSecret;
use serde_json::json;
use url::Url;

use crate::config::{Config, Credential, Notify};
use crate::destinations::http::{self, Address};
use crate::store::{Alert, AlertKind, Callback};
use callbacks::Callbacks;
pub use letters::Letter;
use mail::Mailer;

const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Circle {
    Admins,
    Reviewers,
    Deputies,
}

pub struct Notifier {
    /// `None` if there is no webhook and no callback.
    client: Option<Client>,
    /// By tenant. The top level's hear about every one.
    webhooks: BTreeMap<String, Vec<(Circle, Url)>>,
    callbacks: Callbacks,
    mailer: Option<Mailer>,
}

impl Notifier {
    pub fn new(config: &Config) -> anyhow::Result<Self> {
        let (general, mut webhooks) = (
            read_webhooks(&config.notify, config, "notify")?,
            BTreeMap::new(),
        );
        for (name, tenant) in &config.tenants {
            let own = read_webhooks(&tenant.notify, config, &format!("tenants.{name}.notify"))?;
            webhooks.insert(name.clone(), [&general[..], &own].concat());
        }
        let callbacks = Callbacks::new(config)?;
        let client = (webhooks.values().any(|urls| !urls.is_empty()) || !callbacks.0.is_empty())
            .then(|| http::client(TIMEOUT))
            .transpose()?;
        let mailer = config
            .mail
            .as_ref()
            .map(|mail| Mailer::new(mail, &config.folder))
            .transpose()
            .context("mail")?;
        Ok(Self {
            client,
            webhooks,
            callbacks,
            mailer,
        })
    }

    /// So that the scanner can catch them in drafts.
    pub fn credentials(&self) -> impl Iterator<Item = (&str, &str)> {
        let urls = self
            .webhooks
            .values()
            .flatten()
            .map(|(_, url)| ("notify", url.as_str()));
        let password = self.mailer.iter().flat_map(|mailer| &mailer.password);
        urls.chain(
            self.callbacks
                .0
                .iter()
                .map(|(agent, signer)| (agent.as_str(), signer.secret())),
        )
        .chain(password.map(|password| ("mail", password.expose_secret())))
    }

    /// False if it should be tried again.
    pub async fn call_back(&self, url: &Url, callback: &Callback) -> bool {
        match &self.client {
            Some(client) => self.callbacks.send(client, url, callback).await,
            None => true,
        }
    }

    pub async fn tell_admins(&self, alert: &Alert, public_url: &str) -> Result<(), String> {
        let subject = &alert.subject;
        let text = match alert.kind {
            AlertKind::AgentStopped => format!(
                "pubgate has stopped the agent {subject}: too many of its drafts were blocked. Its drafts wait. {public_url}/control"
            ),
            AlertKind::CredentialRefused => format!(
                "The destination {subject} refuses pubgate's credential. Its drafts wait until that is mended. {public_url}/"
            ),
        };
        self.post(&alert.tenant, &[Circle::Admins], &text).await
    }

    pub fn reaches(&self, tenant: &str, circles: &[Circle]) -> bool {
        self.urls(tenant, circles).next().is_some()
    }

    /// Fails only if no webhook took it, so that a broken one does not flood the others with repeats.
    pub async fn post(&self, tenant: &str, circles: &[Circle], text: &str) -> Result<(), String> {
        let mut results = Vec::new();
        for (client, url) in self.client.iter().cycle().zip(self.urls(tenant, circles)) {
            let answer = http::exchange(
                client
                    .post(url.clone())
                    .json(&json!({"text": text, "unfurl_links": false})),
            )
            .await;
            results.push(match answer {
                Ok(answer) if answer.status.is_success() => Ok(()),
                Ok(answer) => Err(format!("the webhook answers {}", answer.status)),
                Err(_) => Err("the webhook cannot be reached".to_owned()),
            });
        }
        if results.iter().any(Result::is_ok) {
            results
                .iter()
                .filter_map(|result| result.as_ref().err())
                .for_each(|error| {
                    tracing::warn!(tenant, error, "One of the webhooks was not told.")
                });
        }
        results.into_iter().reduce(Result::or).unwrap_or(Ok(()))
    }

    pub fn can_mail(&self) -> bool {
        self.mailer.is_some()
    }

    pub async fn mail(&self, to: &str, letter: Letter) -> Result<(), String> {
        let mailer = self.mailer.as_ref().ok_or("no mail server is set up")?;
        mailer
            .send(to, &format!("pubgate: {}", letter.subject), letter.body)
            .await
    }

    fn urls(&self, tenant: &str, circles: &[Circle]) -> impl Iterator<Item = &Url> {
        let of_tenant = self.webhooks.get(tenant).into_iter().flatten();
        let urls = of_tenant
            .filter(|(circle, _)| circles.contains(circle))
            .map(|(_, url)| url);
        urls.collect::<std::collections::BTreeSet<_>>().into_iter()
    }
}

fn read_webhooks(
    notify: &Notify,
    config: &Config,
    table: &str,
) -> anyhow::Result<Vec<(Circle, Url)>> {
    let read = |credential: &Credential| {
        let text = credential.read(&config.folder)?.expose_secret().to_owned();
        Address::try_from(text)
            .map_err(|cause| anyhow!(cause))?
            .checked(notify.allow_http)
    };
    [
        (Circle::Admins, &notify.admins),
        (Circle::Reviewers, &notify.reviewers),
        (Circle::Deputies, &notify.deputies),
    ]
    .into_iter()
    .filter_map(|(circle, credential)| Some((circle, credential.as_ref()?)))
    .map(|(circle, credential)| {
        Ok((
            circle,
            read(credential).with_context(|| format!("{table}.{circle}"))?,
        ))
    })
    .collect()
}
