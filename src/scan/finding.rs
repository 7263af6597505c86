//! What a scan reports. A finding says where a value is and never holds the value.

use std::fmt;
use std::ops::{Not, Range};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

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
    VariantNames,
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
    /// Recorded for the data-flow log, and no reason to hold a draft: a lone first name.
    Noted,
    Doubtful,
    Certain,
}

/// Something found in a text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub class: Class,
    /// The id of the rule or detector, such as `github_token` or `iban`.
    pub kind: String,
    /// Which sort of its kind it is, such as `health` for `sensitive`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subkind: Option<String>,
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
    /// Whether it points into the draft's files instead of its content.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub in_files: bool,
    /// Whether the offsets are in the last key of the pointer instead of in the value.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub in_key: bool,
    #[serde(flatten)]
    pub finding: Finding,
    /// Names a secret that an admin could allow, if the scanner has a registry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<Fingerprint>,
    /// Whether an admin has done so, or the firm's policy lets it pass.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub allowed: bool,
    /// Whether the firm's policy has it replaced before sending.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub redacted: bool,
    /// Whether it is a fact about someone that was only found with their name, which has been redacted.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub outlived_name: bool,
    /// The line of that policy which decided, if it was not left to the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
}

impl FieldFinding {
    pub fn new(field: String, in_key: bool, finding: Finding) -> Self {
        Self {
            field,
            in_files: false,
            in_key,
            finding,
            fingerprint: None,
            allowed: false,
            redacted: false,
            outlived_name: false,
            rule: None,
        }
    }
}

/// Names a value without giving it away.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint(#[serde(with = "hex")] pub [u8; 16]);

impl fmt::Display for Fingerprint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

impl FromStr for Fingerprint {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        hex::FromHex::from_hex(text).map(Self)
    }
}
