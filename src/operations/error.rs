//! Why an operation was refused. Each message tells the caller what to do next.

use std::time::Duration;

use crate::auth::Denied;
use crate::draft::{Invalid, State};
use crate::store::StoreError;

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
    #[error("This agent has used up its drafts for the hour. Try again in {} seconds.", .retry_after.as_secs())]
    OverBudget { retry_after: Duration },
    #[error("The draft is {0}, so it waits for no such decision. Read it again.")]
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
    #[error("The one-time code is wrong or was used before. Wait for the next one.")]
    TotpWrong,
    #[error("There were too many wrong codes. Try again in 15 minutes.")]
    TotpThrottled,
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Error {
    pub(super) fn from_totp(denied: Denied) -> Self {
        match denied {
            Denied::Wrong => Self::TotpWrong,
            Denied::Throttled => Self::TotpThrottled,
            Denied::Store(error) => Self::Store(error),
        }
    }
}
