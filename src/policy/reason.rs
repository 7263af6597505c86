//! Why a draft is held or blocked.

use serde::Serialize;

use crate::draft::Tier;

/// Listed gravest first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, sqlx::Type,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "reason", rename_all = "snake_case")]
pub enum Reason {
    Secret,
    BlockListed,
    DecodingBudget,
    Unreadable,
    DestinationNotAllowed,
    ChannelNotAllowed,
    ForbiddenByPolicy,
    FinancialCommitment,
    SpecialCategory,
    ManyPeople,
    DoubtfulSecret,
    EnvFragment,
    PersonalData,
    BrandStatement,
    RiskyCode,
    UnlistedLink,
    MassMention,
    FlaggedByPolicy,
    PublicAudience,
    HeldEarlier,
}

impl Reason {
    pub fn tier(self) -> Tier {
        use Reason::*;
        match self {
            Secret
            | BlockListed
            | DecodingBudget
            | Unreadable
            | DestinationNotAllowed
            | ChannelNotAllowed
            | ForbiddenByPolicy => Tier::R5,
            FinancialCommitment | SpecialCategory | ManyPeople => Tier::R4,
            DoubtfulSecret | EnvFragment | PersonalData | BrandStatement | RiskyCode
            | UnlistedLink | MassMention | FlaggedByPolicy | PublicAudience | HeldEarlier => {
                Tier::R3
            }
        }
    }
}
