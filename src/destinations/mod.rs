//! Where drafts go. A kind of destination is one module and one line in [`KINDS`].
//!
//! A [`Kind`] knows a destination's settings and what content it takes. Only its [`Adapter`]
//! holds the credential, and it builds each request from the content that was scanned.

mod destination;
pub mod editing;
mod folder;
pub mod http;
mod slack;
mod slack_webhook;
mod webhook;
mod wordpress;

use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::config::{Audience, DestinationConfig};
use crate::draft::{DraftId, Invalid, Outcome};
pub use destination::{Destination, Placement};
pub use editing::Editor;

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

    /// `None` if its posts cannot be changed or removed.
    fn changes(&self) -> Option<&dyn Changes> {
        None
    }

    /// The channels that agents may post to, if this kind has any.
    fn channels(&self) -> Vec<(&str, Option<Audience>)> {
        Vec::new()
    }

    /// Whether it can store a post that its audience does not see.
    fn keeps_drafts(&self) -> bool {
        false
    }

    /// Reads the credential. Sends nothing.
    fn connect(&self, context: &Surroundings) -> anyhow::Result<Box<dyn Adapter>>;
}

/// How a kind's posts are named and changed.
trait Changes {
    /// The fields of a post's content that it takes to find it again.
    fn address_fields(&self) -> &'static [&'static str] {
        &[]
    }

    /// Checks the id, of which each post must have only one spelling, and the fields to change.
    fn locate(&self, remote_id: &str, changes: &Value) -> Result<Place<'_>, Invalid>;

    /// The whole post as it would be after the update.
    fn merged(&self, live: &Value, changes: &Value) -> Value;
}

/// `base`, with each field that `changes` sets.
fn overlaid(base: &Value, changes: &Value) -> Value {
    let fields = [base, changes]
        .into_iter()
        .filter_map(Value::as_object)
        .flatten();
    fields
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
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

    /// After this long, an attempt's requests are taken to have ended on the server too.
    fn settling_time(&self) -> Duration {
        self.timeout() * 4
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

    fn editor(&self) -> Option<&dyn Editor> {
        None
    }

    /// Makes a new post.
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
