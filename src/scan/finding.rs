//! What a scan reports. A finding says where a value is and never holds the value.

use std::ops::{Not, Range};

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

/// The sort of harm that publishing a finding could do.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Class {
    Secret,
    Personal,
    Financial,
    Statement,
    Code,
    Other,
}

/// How sure the scanner is. A certain secret blocks; a doubtful one goes to review.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Doubtful,
    Certain,
}

/// Something found in a text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub class: Class,
    /// The id of the rule or detector, such as `github_token` or `iban`.
    pub kind: String,
    pub level: Level,
    /// UTF-8 byte offset in the text as submitted, on a character boundary.
    pub start: usize,
    /// Like `start`, and exclusive.
    pub end: usize,
}

impl Finding {
    /// The bytes of the submitted text that the finding covers.
    pub fn span(&self) -> Range<usize> {
        self.start..self.end
    }
}

/// Something found in a JSON document.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FieldFinding {
    /// A JSON Pointer to the value.
    pub field: String,
    /// Whether the offsets are in the last key of the pointer instead of in the value.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub in_key: bool,
    #[serde(flatten)]
    pub finding: Finding,
}
