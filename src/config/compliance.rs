//! `[compliance]`, `[retention]` and a destination's `processing`: what the firm declares under the DSGVO.

use std::time::Duration;

use anyhow::ensure;
use serde::{Deserialize, Serialize};

use super::span::Span;
use super::suggestion;

/// The categories of personal data, as the data-flow log counts them.
pub const PERSONAL_CATEGORIES: [&str; 18] = [
    "person",
    "email",
    "phone",
    "address",
    "iban",
    "card",
    "birth_date",
    "national_id",
    "license_plate",
    "ip",
    "sensitive",
    "art9_health",
    "art9_union",
    "art9_religion",
    "art9_sexuality",
    "art9_ethnicity",
    "art9_politics",
    "art10_criminal",
];

/// In the firm's own words, with contact details.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ComplianceConfig {
    pub controller: Option<String>,
    pub representative: Option<String>,
    pub officer: Option<String>,
    /// The technical and organisational measures of Art. 32, or where they are described.
    pub measures: Option<String>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct Processing {
    pub purpose: Option<String>,
    pub legal_basis: Option<String>,
    pub subjects: Option<String>,
    pub categories: Option<Vec<String>>,
    pub recipient: Option<String>,
    pub role: Option<RecipientRole>,
    /// What a transfer to a third country rests on.
    pub transfer: Option<String>,
    /// At the destination.
    pub retention: Option<String>,
}

#[derive(Debug, Clone, Copy, Deserialize, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RecipientRole {
    Internal,
    Processor,
    Controller,
    JointController,
    Public,
}

impl Processing {
    pub(super) fn validate(&self) -> anyhow::Result<()> {
        for category in self.categories.iter().flatten() {
            ensure!(
                PERSONAL_CATEGORIES.contains(&category.as_str()),
                "`{category}` is none of {}{}",
                PERSONAL_CATEGORIES.join(", "),
                suggestion(category, PERSONAL_CATEGORIES)
            );
        }
        Ok(())
    }
}

/// Counted from a draft's end.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Retention {
    pub content: Span,
    pub findings: Span,
    pub events: Span,
}

impl Default for Retention {
    fn default() -> Self {
        let [content, findings, events] =
            [90, 365, 3 * 365].map(|days| Span(Duration::from_hours(24 * days)));
        Self {
            content,
            findings,
            events,
        }
    }
}

impl Retention {
    pub fn spans(&self) -> [Duration; 3] {
        [self.content.0, self.findings.0, self.events.0]
    }

    pub(super) fn validate(&self) -> anyhow::Result<()> {
        ensure!(
            !self.spans().contains(&Duration::ZERO),
            "retention: a span of 0 would purge at once; for no limit, write a long one such as 100y"
        );
        ensure!(
            self.events.0 >= self.content.0.max(self.findings.0),
            "retention.events is shorter than `content` or `findings`, which go with their draft's events; shorten those too"
        );
        Ok(())
    }
}
