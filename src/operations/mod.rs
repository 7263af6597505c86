//! What can be done with pubgate. Each operation is written once and authorised here; doors and
//! commands only parse, call one, and render the answer.

pub mod accounts;
mod assess;
pub mod attachments;
mod browse;
mod budgets;
pub mod control;
mod decide;
mod delegate;
mod eligibility;
mod engine;
mod error;
pub mod export;
mod gateway;
mod inbox;
mod judge;
mod look;
pub mod oidc;
mod read;
pub mod recall;
pub mod replay;
mod retract;
mod review;
mod revise;
mod rulebook;
pub mod secrets;
mod staging;
mod submit;
pub mod tokens;

pub use assess::{Assessment, Assessor};
pub use browse::Browse;
pub use decide::Choice;
pub use delegate::Narrowing;
pub use engine::Engine;
pub use error::Error;
pub use gateway::{Equipment, Gateway, Node, Parts};
pub use read::Until;
pub use review::{Dossier, Overview};
pub use rulebook::{Rulebook, Scanners, scanner_with};
pub use staging::Behind;
pub use submit::Submitted;
