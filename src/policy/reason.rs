//! Why a draft is held or blocked.

use serde::Serialize;

use crate::draft::Tier;

/// Listed gravest first.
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
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    sqlx::Type,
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
    OperationNotAllowed,
    NotOwnPost,
    PostNotFound,
    PostChanged,
    ContentNotAccepted,
    ForbiddenByPolicy,
    ForbiddenInCountry,
    FileTypeNotAllowed,
    UnreadableFile,
    FinancialCommitment,
    SpecialCategory,
    ManyPeople,
    FollowsConsequential,
    DoubtfulSecret,
    EnvFragment,
    PersonalData,
    BrandStatement,
    RiskyCode,
    Image,
    UnscannedFile,
    UnlistedLink,
    MassMention,
    FlaggedByPolicy,
    PublicAudience,
    EditedByOthers,
    Revised,
    LikeRejected,
    HeldEarlier,
}

impl Reason {
    /// This reason for a draft that follows one of `tier`, so that rewording never lowers the bar.
    pub fn after(self, tier: Tier) -> Self {
        if tier.is_consequential() {
            Self::FollowsConsequential
        } else {
            self
        }
    }

    pub fn tier(self) -> Tier {
        use Reason::*;
        match self {
            Secret
            | BlockListed
            | DecodingBudget
            | Unreadable
            | DestinationNotAllowed
            | ChannelNotAllowed
            | OperationNotAllowed
            | NotOwnPost
            | PostNotFound
            | PostChanged
            | ContentNotAccepted
            | ForbiddenByPolicy
            | ForbiddenInCountry
            | FileTypeNotAllowed
            | UnreadableFile => Tier::R5,
            FinancialCommitment | SpecialCategory | ManyPeople | FollowsConsequential => Tier::R4,
            DoubtfulSecret | EnvFragment | PersonalData | BrandStatement | RiskyCode | Image
            | UnscannedFile | UnlistedLink | MassMention | FlaggedByPolicy | PublicAudience
            | EditedByOthers | Revised | LikeRejected | HeldEarlier => Tier::R3,
        }
    }
}
