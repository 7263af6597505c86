//! A draft that concerns a post or message which exists.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::hash_canonical;

const VERSION_BYTES: usize = 16;

#[derive(Clone, Serialize, Deserialize)]
pub struct Change {
    pub wish: Wish,
    pub remote_id: String,
    /// The version that the post must have when the gateway first looks at it.
    pub version: Option<String>,
    /// For a removal: past the trash, on request, or because a request that would bring it back may still be running.
    pub for_good: bool,
    /// What else is to go: further messages and files that were sent with the post.
    pub parts: Vec<String>,
    /// The version in which pubgate last left the post, if it knows.
    pub left_as: Option<String>,
    pub basis: Basis,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wish {
    Update,
    Remove,
}

/// What the gateway found at the destination before it judged the draft.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    #[default]
    NotSeen,
    Missing,
    /// From now on an update's content is the whole post, of which only the fields `asked` were sent.
    Live {
        live: Live,
        asked: Vec<String>,
    },
}

/// A post as its destination has it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Live {
    /// In the form that a draft's content has.
    pub content: Value,
    pub url: Option<String>,
    /// In the destination's own words. It goes into a receipt, and not into a draft.
    #[serde(skip)]
    pub answer: Option<Value>,
}

impl Change {
    pub fn new(wish: Wish, remote_id: String, version: Option<String>) -> Self {
        Self {
            wish,
            remote_id,
            version,
            for_good: false,
            parts: Vec::new(),
            left_as: None,
            basis: Basis::NotSeen,
        }
    }

    /// Whether it removes a post that is gone `now`, but whose files or further messages may not be.
    pub fn has_only_parts_left(&self, now: Option<&Live>) -> bool {
        self.wish == Wish::Remove && now.is_none() && !self.parts.is_empty()
    }

    /// The post that the reviewer sees, and that must be unchanged when the draft leaves.
    pub fn live(&self) -> Option<&Live> {
        match &self.basis {
            Basis::Live { live, .. } => Some(live),
            Basis::NotSeen | Basis::Missing => None,
        }
    }
}

impl Live {
    /// A hash, since WordPress's own time of modification misses two edits within a second.
    pub fn version(&self) -> String {
        hex::encode(&hash_canonical(&self.content, ())[..VERSION_BYTES])
    }

    pub(super) fn could_have_version(text: &str) -> bool {
        hex::decode(text).is_ok_and(|bytes| bytes.len() == VERSION_BYTES)
    }
}
