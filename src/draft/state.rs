//! States, verdicts and tiers. `docs/architecture.md` draws the transitions.

use serde::Serialize;
use strum::Display;

#[derive(
    schemars::JsonSchema,
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
    strum::VariantNames,
    sqlx::Type,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "state", rename_all = "snake_case")]
pub enum State {
    Received,
    Held,
    Cleared,
    Sending,
    Unknown,
    Verified,
    Accepted,
    Mismatch,
    Retracted,
    Shadowed,
    Failed,
    Blocked,
    Rejected,
    Expired,
    Cancelled,
}

impl State {
    /// Whether the destination has something that could be taken back.
    pub fn is_delivered(self) -> bool {
        matches!(self, Self::Verified | Self::Accepted | Self::Mismatch)
    }

    /// Whether it went wrong, and a person should look at it.
    pub fn is_trouble(self) -> bool {
        matches!(
            self,
            Self::Unknown | Self::Mismatch | Self::Failed | Self::Expired
        )
    }

    pub fn is_final(self) -> bool {
        use State::*;
        match self {
            Received | Held | Cleared | Sending | Unknown => false,
            Verified | Accepted | Mismatch | Retracted | Shadowed | Failed | Blocked | Rejected
            | Expired | Cancelled => true,
        }
    }
}

#[derive(
    schemars::JsonSchema,
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Display,
    strum::IntoStaticStr,
    sqlx::Type,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "verdict", rename_all = "snake_case")]
pub enum Verdict {
    Allow,
    Review,
    Block,
}

/// How much is at stake. R0 (reading) and R1 (dry runs) publish nothing, so no draft has them.
#[derive(
    schemars::JsonSchema,
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Display,
    sqlx::Type,
)]
#[sqlx(type_name = "tier")]
pub enum Tier {
    R2,
    R3,
    R4,
    R5,
}

impl Tier {
    pub fn verdict(self) -> Verdict {
        match self {
            Self::R2 => Verdict::Allow,
            Self::R3 | Self::R4 => Verdict::Review,
            Self::R5 => Verdict::Block,
        }
    }

    /// Whether each approver must have just proved who they are.
    pub fn is_consequential(self) -> bool {
        self == Self::R4
    }
}
