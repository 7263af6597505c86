//! Where drafts go. A kind of destination is one module and one line in [`KINDS`].
//!
//! A [`Kind`] knows a destination's settings and what content it takes. Only its [`Adapter`]
//! holds the credential, and it builds each request from the content that was scanned.

mod folder;
mod http;
mod slack;
mod slack_webhook;
mod webhook;
mod wordpress;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use async_trait::async_trait;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::config::{Audience, Config, DestinationConfig, suggestion};
use crate::draft::{DraftId, Invalid, Lane, Outcome};

type Reader = fn(&DestinationConfig) -> anyhow::Result<Box<dyn Kind>>;

const KINDS: &[(&str, Reader)] = &[
    ("folder", read::<folder::Settings>),
    ("slack", read::<slack::Settings>),
    ("slack-webhook", read::<slack_webhook::Settings>),
    ("webhook", read::<webhook::Settings>),
    ("wordpress", read::<wordpress::Settings>),
];

fn read<K: Kind + DeserializeOwned + 'static>(
    config: &DestinationConfig,
) -> anyhow::Result<Box<dyn Kind>> {
    Ok(Box::new(config.settings::<K>()?))
}

trait Kind: Send + Sync {
    /// Checks that this kind can send `content`, and says where it would appear.
    fn place(&self, content: &Value) -> Result<Place<'_>, Invalid>;

    /// The channels that agents may post to, if this kind has any.
    fn channels(&self) -> Vec<&str> {
        Vec::new()
    }

    /// Reads the credential. Sends nothing.
    fn connect(&self, context: &Surroundings) -> anyhow::Result<Box<dyn Adapter>>;
}

enum Place<'a> {
    /// Wherever the destination's audience looks.
    Open,
    /// Stored there, but not shown to its audience.
    Unpublished,
    Channel(&'a str, Option<Audience>),
    UnlistedChannel,
}

struct Surroundings {
    /// Where relative paths start.
    folder: PathBuf,
    timeout: Option<Duration>,
}

impl Surroundings {
    /// For each request.
    fn timeout(&self) -> Duration {
        self.timeout.unwrap_or(Duration::from_secs(30))
    }
}

#[async_trait]
pub trait Adapter: Send + Sync {
    /// Where requests really go. An approval holds for one target only. It can be a credential.
    fn target(&self) -> &str;

    /// The credential, so that the scanner can catch it in drafts.
    fn credential(&self) -> Option<&str>;

    /// Messages a second and lane, for destinations that want them slowly and in order.
    fn pace(&self) -> Option<f64> {
        None
    }

    async fn send(&self, delivery: &Delivery<'_>, progress: &dyn Progress) -> Outcome;

    /// Looks for what an attempt with an unknown outcome did. `None` if that cannot be told yet.
    /// It changes nothing at the destination.
    async fn find(&self, _delivery: &Delivery<'_>) -> Option<Outcome> {
        None
    }
}

pub struct Delivery<'a> {
    pub draft: DraftId,
    /// Counted from 1.
    pub attempt: i32,
    /// How long ago the attempt began.
    pub age: Duration,
    pub content: &'a Value,
    /// What this or an earlier attempt last gave to [`Progress::save`].
    pub checkpoint: Option<&'a Value>,
}

/// For adapters that write more than once.
#[async_trait]
pub trait Progress: Sync {
    /// Commits `checkpoint` and repeats the last check. False means: write nothing more.
    async fn save(&self, checkpoint: Value) -> bool;
}

/// Where a draft would appear, as far as policy cares.
pub struct Placement<'a> {
    /// `None` where the kind has no channels, or this one is not listed.
    pub channel: Option<&'a str>,
    pub listed: bool,
    pub audience: Audience,
    pub visible: bool,
}

pub struct Destination {
    kind: Box<dyn Kind>,
    audience: Audience,
    surroundings: Surroundings,
}

impl Destination {
    pub fn all_in(config: &Config) -> anyhow::Result<BTreeMap<String, Self>> {
        let build = |(name, settings): (&String, &DestinationConfig)| {
            let destination =
                Self::new(settings, config).with_context(|| format!("destinations.{name}"))?;
            Ok((name.clone(), destination))
        };
        config.destinations.iter().map(build).collect()
    }

    fn new(settings: &DestinationConfig, config: &Config) -> anyhow::Result<Self> {
        let (_, read) = KINDS
            .iter()
            .find(|(name, _)| *name == settings.kind)
            .with_context(|| {
                let names: Vec<_> = KINDS.iter().map(|(name, _)| *name).collect();
                format!(
                    "unknown kind `{}`; the kinds are {}{}",
                    settings.kind,
                    names.join(", "),
                    suggestion(&settings.kind, names.clone())
                )
            })?;
        let timeout = settings
            .timeout_seconds
            .map(|seconds| Duration::from_secs(seconds.get().into()));
        Ok(Self {
            kind: read(settings)?,
            audience: settings.audience,
            surroundings: Surroundings {
                folder: config.folder.clone(),
                timeout,
            },
        })
    }

    pub fn place(&self, content: &Value) -> Result<Placement<'_>, Invalid> {
        let open = Placement {
            channel: None,
            listed: true,
            audience: self.audience,
            visible: true,
        };
        Ok(match self.kind.place(content)? {
            Place::Open => open,
            Place::Unpublished => Placement {
                visible: false,
                ..open
            },
            Place::Channel(id, audience) => Placement {
                channel: Some(id),
                audience: audience.unwrap_or(self.audience),
                ..open
            },
            Place::UnlistedChannel => Placement {
                listed: false,
                ..open
            },
        })
    }

    pub fn lanes(&self, name: &str) -> Vec<Lane> {
        match self.kind.channels().as_slice() {
            [] => vec![Lane::new(name, None)],
            channels => channels
                .iter()
                .map(|channel| Lane::new(name, Some(channel)))
                .collect(),
        }
    }

    pub fn connect(&self) -> anyhow::Result<Box<dyn Adapter>> {
        self.kind.connect(&self.surroundings)
    }
}
