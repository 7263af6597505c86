//! Why an operation was refused. Each message tells the caller what to do next.

use crate::auth::Denied;
use crate::draft::{Invalid, State};
use crate::policy::Reason;
use crate::store::{Overdrawn, StoreError};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(
        "The token is missing, unknown or revoked. Send a valid one as `Authorization: Bearer TOKEN`."
    )]
    BadToken,
    #[error("Only agents submit drafts. Use a token from `pubgate token create --agent NAME`.")]
    AgentsOnly,
    #[error(
        "Only a person with the role reviewer or admin can decide. Wait for one to open the draft's `review_url`."
    )]
    ReviewersOnly,
    #[error("This agent has no such destination. It may use: {}.", .granted.join(", "))]
    UnknownDestination { granted: Vec<String> },
    #[error(
        "There is no such draft. Check the id, and use the token of the agent that submitted it."
    )]
    UnknownDraft,
    #[error("This Idempotency-Key was used for a different draft. Use a new key for new content.")]
    KeyReused,
    #[error("The {}'s budget of `{}` is used up. {}", .0.payer, .0.measure, .0.advice())]
    OverBudget(Overdrawn),
    #[error("Only a person with the role admin can do this.")]
    AdminsOnly,
    #[error("Only a person with the role compliance, in each tenant concerned, can do this.")]
    ComplianceOnly,
    #[error("This destination names its reviewers, and you are not among them.")]
    OtherReviewers,
    #[error("This is outside the token's scopes. GET /v1/me lists what it may do.")]
    OutOfScope,
    #[error("The query was not passed on, for this reason: {0}. Search for something else.")]
    QueryBlocked(Reason),
    #[error(
        "With this change the draft would be blocked, for this reason: {0}. It was left as it is."
    )]
    WouldBeBlocked(Reason),
    #[error("This person also has a role in a tenant that you do not administer.")]
    SharedAccount,
    #[error("An admin has stopped this. Wait until they resume it.")]
    Stopped,
    #[error("There is no such {0}. Check the name.")]
    UnknownName(&'static str),
    #[error("There is no such token. Check the id.")]
    UnknownToken,
    #[error("There is no such post, or it is not this agent's. Check the id.")]
    UnknownPost,
    #[error("The token that this draft came with has been revoked, so it cannot go on.")]
    Revoked,
    #[error(
        "The draft is {0}, so there is nothing to take back. A draft that has not left can be cancelled."
    )]
    NotDelivered(State),
    #[error(
        "This node holds no credential for the destination. Ask one with the role policy or delivery."
    )]
    NoCredential,
    #[error("The destination cannot be asked right now. Try again later. It said: {0}")]
    DestinationUnavailable(String),
    #[error("The draft is in the state `{0}`, so it waits for no such decision. Read it again.")]
    NotWaiting(State),
    #[error(
        "The draft has changed since this hash was read. Read it again, and decide on what it says now."
    )]
    StaleHash,
    #[error("You have approved this draft already. A second person must approve it.")]
    AlreadyApproved,
    #[error(
        "Approving this draft takes a fresh one-time code in `totp`. `pubgate user totp NAME` sets one up."
    )]
    TotpRequired,
    #[error(
        "The one-time code is wrong or was used before. Wait for the next one, or set up an app with `pubgate user totp NAME`."
    )]
    TotpWrong,
    #[error("There were too many wrong codes. Try again in 15 minutes.")]
    TotpThrottled,
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Error {
    /// Stable, for programs and the audit trail.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Invalid(invalid) => invalid.code,
            Self::BadToken => "bad_token",
            Self::AgentsOnly => "agents_only",
            Self::ReviewersOnly => "reviewers_only",
            Self::ComplianceOnly => "compliance_only",
            Self::AdminsOnly => "admins_only",
            Self::OtherReviewers => "other_reviewers",
            Self::OutOfScope => "out_of_scope",
            Self::QueryBlocked(_) => "query_blocked",
            Self::WouldBeBlocked(_) => "would_be_blocked",
            Self::SharedAccount => "shared_account",
            Self::Stopped => "stopped",
            Self::TotpRequired => "totp_required",
            Self::TotpWrong => "totp_wrong",
            Self::TotpThrottled => "totp_throttled",
            Self::UnknownDestination { .. } => "unknown_destination",
            Self::UnknownDraft => "unknown_draft",
            Self::UnknownName(_) => "unknown_name",
            Self::UnknownToken => "unknown_token",
            Self::UnknownPost => "unknown_post",
            Self::KeyReused => "idempotency_key_reused",
            Self::NotWaiting(_) => "not_held",
            Self::NotDelivered(_) => "not_delivered",
            Self::Revoked => "revoked",
            Self::StaleHash => "stale_hash",
            Self::AlreadyApproved => "already_approved",
            Self::OverBudget(_) => "over_budget",
            Self::NoCredential => "no_credential",
            Self::DestinationUnavailable(_) => "destination_unavailable",
            Self::Store(StoreError::Unreadable) => "unreadable",
            Self::Store(_) => "unavailable",
        }
    }

    /// Whether the caller asked for more than they may. Bad input and lost races are no denials.
    pub fn is_denial(&self) -> bool {
        use Error::*;
        match self {
            AgentsOnly
            | ReviewersOnly
            | AdminsOnly
            | OtherReviewers
            | OutOfScope
            | QueryBlocked(_)
            | SharedAccount
            | ComplianceOnly
            | Stopped
            | TotpRequired
            | TotpWrong
            | TotpThrottled
            | UnknownDestination { .. }
            | UnknownDraft
            | UnknownName(_)
            | UnknownToken
            | UnknownPost
            | Revoked
            | StaleHash
            | OverBudget(_) => true,
            Invalid(_)
            | BadToken
            | KeyReused
            | WouldBeBlocked(_)
            | NotWaiting(_)
            | NotDelivered(_)
            | AlreadyApproved
            | NoCredential
            | DestinationUnavailable(_)
            | Store(_) => false,
        }
    }

    pub(super) fn from_totp(denied: Denied) -> Self {
        match denied {
            Denied::Wrong => Self::TotpWrong,
            Denied::Throttled => Self::TotpThrottled,
            Denied::Store(error) => Self::Store(error),
        }
    }
}
