//! What can be done with pubgate. Each operation is written once and authorised here; doors and
//! commands only parse, call one, and render the answer.

pub mod accounts;
mod assess;
pub mod control;
mod decide;
mod engine;
mod error;
pub mod export;
mod gateway;
mod judge;
mod read;
mod review;
pub mod secrets;
mod submit;

pub use assess::{Assessment, Assessor, Route};
pub use decide::Choice;
pub use engine::{Engine, Rulebook, scanner_for, scanner_with};
pub use error::Error;
pub use gateway::{Gateway, Parts};
pub use read::Until;
pub use review::{Dossier, Overview};
pub use submit::Submitted;
