//! Slack's Web API.
//!
//! Slack takes no idempotency key, so each message carries its draft's id in the metadata. After
//! an unknown outcome, finding that marker proves delivery. Not finding it proves nothing.

mod adapter;
mod api;
mod check;
mod editor;
mod files;
mod history;
pub(super) mod message;
pub(super) mod preview;
mod split;

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::http::{self, Address};
use super::{Adapter, Changes, Kind, Place, Preview, Surroundings};
use crate::config::span::Span;
use crate::config::{Audience, Credential};
use crate::draft::{File, Invalid};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    #[serde(default = "slack_itself")]
    url: Address,
    token: Credential,
    channels: Vec<Channel>,
    #[serde(default)]
    per_second: PerSecond,
    /// How long a message is looked for before it is sent again, at the risk of a duplicate.
    resend_after: Option<Span>,
    #[serde(default)]
    allow_http: bool,
}

fn slack_itself() -> Address {
    Address::try_from("https://slack.com/api".to_owned()).expect("a valid URL")
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(
    expecting = r#"a channel is "ID" or { id = "ID", audience = "internal", "external" or "public" }"#
)]
enum Channel {
    Id(String),
    WithAudience { id: String, audience: Audience },
}

impl Channel {
    fn parts(&self) -> (&str, Option<Audience>) {
        match self {
            Self::Id(id) => (id, None),
            Self::WithAudience { id, audience } => (id, Some(*audience)),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct PerSecond(pub f64);

impl Default for PerSecond {
    fn default() -> Self {
        Self(1.0)
    }
}

impl TryFrom<f64> for PerSecond {
    type Error = &'static str;

    fn try_from(rate: f64) -> Result<Self, Self::Error> {
        if rate >= 0.001 {
            Ok(Self(rate))
        } else {
            Err("this must be 0.001 or more")
        }
    }
}

impl Settings {
    fn channel(&self, content: &Value) -> Result<Place<'_>, Invalid> {
        let wanted = content["channel"]
            .as_str()
            .ok_or_else(|| Invalid::missing("content.channel"))?;
        let listed = self
            .channels
            .iter()
            .map(Channel::parts)
            .find(|(id, _)| *id == wanted);
        Ok(listed.map_or(Place::UnlistedChannel, |(id, audience)| {
            Place::Channel(id, audience)
        }))
    }
}

impl Changes for Settings {
    fn address_fields(&self) -> &'static [&'static str] {
        &["channel"]
    }

    fn locate(&self, ts: &str, changes: &Value) -> Result<Place<'_>, Invalid> {
        message::check_change(ts, changes)?;
        self.channel(changes)
    }

    fn merged(&self, live: &Value, changes: &Value) -> Value {
        message::merged(live, changes)
    }
}

impl Kind for Settings {
    fn place(&self, content: &Value, files: &[File]) -> Result<Place<'_>, Invalid> {
        message::check(content, !files.is_empty())?;
        self.channel(content)
    }

    fn changes(&self) -> Option<&dyn Changes> {
        Some(self)
    }

    fn take_files(&self, content: &Value, is_update: bool) -> Result<bool, Invalid> {
        files::check(content, is_update).map(|()| false)
    }

    fn disclose(&self, content: &mut Value, line: &str) {
        message::disclose(content, line);
    }

    fn preview(&self, content: &Value) -> Preview {
        preview::of(content)
    }

    fn has_threads(&self) -> bool {
        true
    }

    fn channels(&self) -> Vec<(&str, Option<Audience>)> {
        self.channels.iter().map(Channel::parts).collect()
    }

    fn connect(&self, surroundings: &Surroundings) -> anyhow::Result<Box<dyn Adapter>> {
        let channels: Vec<_> = self
            .channels
            .iter()
            .map(|channel| channel.parts().0)
            .collect();
        ensure!(
            !channels.is_empty(),
            "channels is empty; list the ids of those that agents may post to"
        );
        for (index, id) in channels.iter().enumerate() {
            ensure!(
                !channels[..index].contains(id),
                "channels lists {id} twice; keep one"
            );
        }
        let api = api::Api {
            url: self
                .url
                .checked(self.allow_http)?
                .as_str()
                .trim_end_matches('/')
                .to_owned(),
            token: self.token.read(&surroundings.folder).context("token")?,
            client: http::client(surroundings.timeout())?,
        };
        Ok(Box::new(adapter::Slack {
            api,
            channels: channels.into_iter().map(str::to_owned).collect(),
            resend_after: self.resend_after.map(|span| span.0),
            per_second: self.per_second.0,
            settling_time: surroundings.settling_time(),
        }))
    }
}
