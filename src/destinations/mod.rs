//! Where drafts go. A kind of destination is one module and one line in [`KINDS`].
//!
//! A [`Kind`] knows a destination's settings and what content it takes. Only its [`Adapter`]
//! holds the credential, and it builds each request from the content that was scanned.

pub mod delivery;
mod destination;
mod disclosure;
mod editing;
mod folder;
pub mod http;
pub mod preview;
pub mod signing;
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
use crate::draft::{File, Invalid, Outcome, Receipt};
use delivery::{Delivery, Progress};
pub use destination::{Destination, Placement};
use editing::Editor;
use preview::Preview;

type Parser = fn(&DestinationConfig) -> anyhow::Result<Box<dyn Kind>>;

const KINDS: &[(&str, Parser)] = &[
    ("folder", read::<folder::Settings>),
    ("slack", read::<slack::Settings>),
    ("slack-webhook", read::<slack_webhook::Settings>),
    ("webhook", read::<webhook::Settings>),
    ("wordpress", wordpress::read),
];

fn read<K: Kind + DeserializeOwned + 'static>(
    config: &DestinationConfig,
) -> anyhow::Result<Box<dyn Kind>> {
    Ok(Box::new(config.settings::<K>()?))
}

trait Kind: Send + Sync {
    /// Checks that this kind can send `content`, and says where it would appear.
    fn place(&self, content: &Value, files: &[File]) -> Result<Place<'_>, Invalid>;

    /// What only a new post needs.
    fn check_new(&self, _content: &Value, _files: &[File]) -> Result<(), Invalid> {
        Ok(())
    }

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

    /// Checks that files can go with `content`, and says whether they are public even if the post is not.
    fn take_files(&self, _content: &Value, _is_update: bool) -> Result<bool, Invalid> {
        Err(Invalid::new(
            "not_offered",
            "This destination takes no files.",
        ))
    }

    fn has_threads(&self) -> bool {
        false
    }

    /// What the destination is sent, if that is made from `content`. It is scanned too.
    fn rendered(&self, _content: &Value) -> Option<Rendered> {
        None
    }

    /// Puts `line` at the end of the text, where readers see it. Doing so twice changes nothing.
    fn disclose(&self, content: &mut Value, line: &str) {
        disclosure::by_field_names(content, line);
    }

    fn preview(&self, content: &Value) -> Preview {
        preview::by_field_names(content)
    }

    /// Whether sending `content` might create something public beside the post.
    fn may_add(&self, _content: &Value) -> bool {
        false
    }

    /// Reads the credential. Sends nothing.
    fn connect(&self, surroundings: &Surroundings) -> anyhow::Result<Box<dyn Adapter>>;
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

pub struct Rendered {
    /// The field of the content that it was made from.
    pub source: &'static str,
    pub text: String,
}

/// Whose eyes a read has.
#[derive(Clone, Copy)]
pub enum Reader<'a> {
    Visitor,
    /// The account's, for the posts with these ids only.
    AuthorOf(&'a [String]),
    Account,
}

/// The destination's answer to a read.
pub struct Page {
    pub status: u16,
    pub body: Value,
    /// How many items and pages there are.
    pub totals: Option<(u64, u64)>,
}

/// One line of `pubgate doctor`.
pub enum Check {
    Good(String),
    /// It works, but not as well as it could, or that cannot be told.
    Doubt(String),
    Bad(String),
}

impl Check {
    fn failed(what: &str, outcome: &Outcome) -> Self {
        Self::Bad(format!("{what}: {}", outcome.detail()))
    }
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

    /// The credential, where that decides which place `channel` means. An approval then holds for it only.
    fn account_for(&self, _channel: &str) -> Option<&str> {
        None
    }

    /// Messages a second and lane, for destinations that want them slowly and in order.
    fn pace(&self) -> Option<f64> {
        None
    }

    fn editor(&self) -> Option<&dyn Editor> {
        None
    }

    /// Checks the login and its permissions, and publishes nothing.
    async fn check(&self) -> Vec<Check>;

    /// Where the kind may add something public: whether it would.
    async fn would_add(&self, _content: &Value) -> Result<bool, Outcome> {
        Ok(true)
    }

    /// Creates what the post refers to, such as tags and media. Returns the content that names them
    /// as the destination does, and the ids of those that go with the post.
    async fn resolve(
        &self,
        _delivery: &Delivery<'_>,
        _progress: &dyn Progress,
    ) -> Result<Option<(Value, Vec<String>)>, Outcome> {
        Ok(None)
    }

    /// Reads a collection, or one item of it. `None` if it has no such collection.
    async fn browse(
        &self,
        _collection: &str,
        _id: Option<u64>,
        _query: Vec<(String, String)>,
        _reader: Reader<'_>,
    ) -> Result<Option<Page>, Outcome> {
        Ok(None)
    }

    /// Makes a new post.
    async fn send(&self, delivery: &Delivery<'_>, progress: &dyn Progress) -> Outcome;

    /// Looks for what an attempt with an unknown outcome did. `None` if that cannot be told yet.
    /// It changes nothing at the destination.
    async fn find(&self, _delivery: &Delivery<'_>) -> Option<Outcome> {
        None
    }

    /// Whether an attempt that goes wrong can leave something behind.
    fn leaves_strays(&self) -> bool {
        false
    }

    /// Deletes what the draft's attempts left, but for `kept`. What fails is tried again later.
    async fn sweep(&self, _delivery: &Delivery<'_>, _kept: &Receipt) {}
}
