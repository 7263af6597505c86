//! What can be done with pubgate. Each operation is written once and authorised here; doors and
//! commands only parse, call one, and render the answer.

pub mod accounts;
mod admission;
mod assess;
pub mod attachments;
mod browse;
mod budgets;
pub mod compliance;
pub mod control;
mod decide;
mod delegate;
pub mod edit;
mod eligibility;
mod engine;
mod error;
mod figures;
mod gateway;
mod inbox;
mod intake;
mod judge;
mod look;
pub mod oidc;
pub mod oversight;
mod own_account;
pub mod people;
mod queue;
mod read;
pub mod recall;
pub mod replay;
mod retract;
mod review;
mod revise;
mod rulebook;
pub mod runs;
pub mod secrets;
mod staging;
mod submit;
pub mod tokens;

pub use admission::Submitted;
pub use assess::{Assessment, Assessor};
pub use browse::Browse;
pub use decide::Choice;
pub use delegate::Narrowing;
pub use engine::Engine;
pub use error::Error;
pub use gateway::{Equipment, Gateway, Node, Parts};
pub use queue::{QueuePage, Warnings};
pub use read::Until;
pub use review::Dossier;
pub use rulebook::{Rulebook, Scanners, scanner_with};
pub use staging::Behind;

/// Lets the thread's other requests move to another while it works on megabytes.
pub fn heavy_if<T>(is_heavy: bool, work: impl FnOnce() -> T) -> T {
    if is_heavy {
        tokio::task::block_in_place(work)
    } else {
        work()
    }
}
