//! `[destinations.NAME]`: the keys that every kind takes.

use std::num::NonZeroU32;

use anyhow::{Context, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::Url;

use super::tenant::default_tenant;
use super::{Country, Credential, Host, PolicyConfig, Processing, errors};

#[derive(Debug, Deserialize, Serialize)]
pub struct DestinationConfig {
    pub kind: String,
    #[serde(default = "default_tenant")]
    pub tenant: String,
    #[serde(default)]
    pub audience: Audience,
    /// Where the recipient is.
    pub country: Option<Country>,
    pub owner: Option<String>,
    /// The only people who may decide its drafts.
    pub reviewers: Option<Vec<String>>,
    /// They may decide too, and are told only when a draft is about to expire.
    #[serde(default)]
    pub deputies: Vec<String>,
    #[serde(default)]
    pub shadow: bool,
    #[serde(default, skip_serializing)]
    pub budget: DestinationBudget,
    /// Endings of files that nobody can scan, and that a reviewer may still let through.
    #[serde(default)]
    pub unscanned_types: Vec<String>,
    /// A line that each text gets, such as that an AI wrote it.
    pub disclosure: Option<String>,
    #[serde(default)]
    pub processing: Processing,
    pub timeout_seconds: Option<NonZeroU32>,
    #[serde(default)]
    pub policy: PolicyConfig,
    /// The remaining keys, which only the destination's kind can judge.
    #[serde(flatten)]
    settings: toml::Table,
}

impl DestinationConfig {
    pub(super) fn validate(&self, name: &str) -> anyhow::Result<()> {
        self.processing
            .validate()
            .with_context(|| format!("destinations.{name}.processing.categories"))?;
        ensure!(
            self.disclosure
                .as_ref()
                .is_none_or(|line| !line.trim().is_empty() && !line.contains(char::is_control)),
            "destinations.{name}.disclosure takes one line of text"
        );
        ensure!(
            self.reviewers
                .as_ref()
                .is_none_or(|reviewers| !reviewers.is_empty()),
            "destinations.{name}.reviewers is empty; name someone, or remove it to let every reviewer decide"
        );
        Ok(())
    }

    /// Unless it is a credential.
    fn url(&self) -> Option<Url> {
        self.settings.get("url")?.as_str()?.parse().ok()
    }

    /// Its kind, and its host unless that is part of a credential.
    pub fn service(&self) -> String {
        self.url().as_ref().and_then(Url::host_str).map_or_else(
            || self.kind.clone(),
            |host| format!("{} ({host})", self.kind),
        )
    }

    /// As far as the config itself shows them.
    pub fn hosts(&self) -> Vec<Host> {
        let slack = self
            .kind
            .starts_with("slack")
            .then_some("https://slack.com");
        self.url()
            .into_iter()
            .chain(slack.and_then(|url| url.parse().ok()))
            .filter_map(|url| Host::of(&url))
            .collect()
    }

    /// Of an address that is itself a credential, where that can be read.
    pub fn secret_hosts(&self, folder: &std::path::Path) -> Vec<Host> {
        let address = |credential: Credential| {
            secrecy::ExposeSecret::expose_secret(&credential.read(folder).ok()?)
                .parse()
                .ok()
        };
        self.credentials()
            .filter_map(address)
            .filter_map(|url| Host::of(&url))
            .collect()
    }

    /// What [`Self::secret_hosts`] most likely gives, for a node that reads no credential.
    pub fn usual_secret_host(&self) -> Option<Host> {
        (self.kind == "slack-webhook").then(|| Host {
            name: "hooks.slack.com".to_owned(),
            port: 443,
        })
    }

    pub fn credentials(&self) -> impl Iterator<Item = Credential> {
        self.settings
            .values()
            .filter_map(|value| value.clone().try_into().ok())
    }

    /// The keys particular to this destination's kind.
    pub fn settings<T: DeserializeOwned>(&self) -> anyhow::Result<T> {
        serde_path_to_error::deserialize(self.settings.clone()).map_err(|e| errors::of_kind(&e))
    }
}

/// For all agents together.
#[derive(Debug, Default, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct DestinationBudget {
    pub drafts_per_hour: Option<u32>,
    pub bytes_per_hour: Option<u64>,
    pub held: Option<u32>,
}

/// Who can see what a destination or channel receives, from the fewest to the most.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Deserialize,
    Serialize,
    strum::Display,
    sqlx::Type,
)]
#[sqlx(type_name = "audience", rename_all = "snake_case")]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Audience {
    Internal,
    External,
    #[default]
    Public,
}
