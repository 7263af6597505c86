//! The vocabulary: what a draft asks for, the states it passes and how an attempt can end. No I/O.

mod action;
mod change;
pub mod difference;
pub mod fields;
mod file;
mod ids;
mod image;
mod outcome;
mod sketch;
pub mod spelling;
mod state;
pub mod step;
mod submission;

pub use action::{Action, ActionHash, Lane, hash_canonical};
pub use change::{Basis, Change, Live, Wish};
pub use fields::Invalid;
pub use file::{FIELDS as FILE_FIELDS, File, Nature};
pub use ids::{AgentId, DraftId, TokenId, UserId};
pub use outcome::{Outcome, Receipt, Trouble};
pub use sketch::Sketch;
pub use state::{State, Tier, Verdict};
pub use submission::{FIELDS as DRAFT_FIELDS, MAX_REQUEST_BYTES, REVISION_FIELDS, Submission};
