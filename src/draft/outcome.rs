//! How an attempt to deliver can end.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::State;

/// What the destination calls the thing it made.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Receipt {
    pub remote_id: Option<String>,
    pub url: Option<String>,
    /// Of the post as this draft left it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The ids of further messages and files that belong to it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<String>,
    /// The post in the destination's own words, for clients that expect those.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<Box<serde_json::Value>>,
}

impl Receipt {
    /// Only what it takes to change the post. A folder's parts are named after the draft's files, and are found without.
    pub fn erased(self) -> Self {
        let is_an_id = |part: &String| part.len() <= 20;
        Self {
            url: None,
            answer: None,
            parts: self.parts.into_iter().filter(is_an_id).collect(),
            ..self
        }
    }
}

/// `code` is pubgate's own and may be logged. `detail` can quote the destination, so it is content.
#[derive(Clone)]
pub struct Trouble {
    pub code: &'static str,
    pub detail: String,
}

impl Trouble {
    pub fn new(code: &'static str, detail: impl AsRef<str>) -> Self {
        const MAX_DETAIL_CHARS: usize = 500;
        Self {
            code,
            detail: detail
                .as_ref()
                .trim()
                .chars()
                .take(MAX_DETAIL_CHARS)
                .collect(),
        }
    }
}

#[derive(Clone)]
pub enum Outcome {
    /// Read back, and it matches.
    Verified(Receipt),
    /// Taken, but not read back. If the destination normally allows that, the trouble says why not.
    Accepted(Receipt, Option<Trouble>),
    /// Read back, and it differs.
    Mismatch(Receipt, Trouble),
    /// Certainly not published, and another attempt would fare no better.
    Failed(Trouble),
    /// Another attempt at this draft cannot publish it twice.
    Retry(Trouble),
    /// Certainly not published, for a reason that holds for the whole lane: it is down, refuses
    /// the credential, or asks for a pause of the given length.
    Unavailable(Trouble, Option<Duration>),
    /// It may or may not be published.
    Unknown(Trouble),
}

impl Outcome {
    pub fn state(&self) -> State {
        match self {
            Self::Verified(_) => State::Verified,
            Self::Accepted(..) => State::Accepted,
            Self::Mismatch(..) => State::Mismatch,
            Self::Failed(_) => State::Failed,
            Self::Retry(_) | Self::Unavailable(..) => State::Cleared,
            Self::Unknown(_) => State::Unknown,
        }
    }

    pub fn receipt(&self) -> Option<&Receipt> {
        match self {
            Self::Verified(receipt) | Self::Accepted(receipt, _) | Self::Mismatch(receipt, _) => {
                Some(receipt)
            }
            Self::Failed(_) | Self::Retry(_) | Self::Unavailable(..) | Self::Unknown(_) => None,
        }
    }

    pub fn receipt_mut(&mut self) -> Option<&mut Receipt> {
        match self {
            Self::Verified(receipt) | Self::Accepted(receipt, _) | Self::Mismatch(receipt, _) => {
                Some(receipt)
            }
            Self::Failed(_) | Self::Retry(_) | Self::Unavailable(..) | Self::Unknown(_) => None,
        }
    }

    /// For a step that only reads, or that can be repeated without harm.
    pub fn repeatable(self) -> Self {
        match self {
            Self::Unknown(trouble) => Self::Retry(trouble),
            outcome => outcome,
        }
    }

    /// The trouble's detail, or nothing. It is content, as that is.
    pub fn detail(&self) -> &str {
        self.trouble().map_or("", |trouble| &trouble.detail)
    }

    /// For a write whose reading back has ended like this.
    pub fn not_read_back(self) -> Self {
        Self::Unknown(Trouble::new("not_read_back", self.detail()))
    }

    pub fn trouble_mut(&mut self) -> Option<&mut Trouble> {
        match self {
            Self::Verified(_) => None,
            Self::Accepted(_, trouble) => trouble.as_mut(),
            Self::Mismatch(_, trouble)
            | Self::Failed(trouble)
            | Self::Retry(trouble)
            | Self::Unavailable(trouble, _)
            | Self::Unknown(trouble) => Some(trouble),
        }
    }

    pub fn trouble(&self) -> Option<&Trouble> {
        match self {
            Self::Verified(_) => None,
            Self::Accepted(_, trouble) => trouble.as_ref(),
            Self::Mismatch(_, trouble)
            | Self::Failed(trouble)
            | Self::Retry(trouble)
            | Self::Unavailable(trouble, _)
            | Self::Unknown(trouble) => Some(trouble),
        }
    }
}
