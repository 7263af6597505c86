//! Finds secrets, personal data, financial commitments and brand statements in text and in JSON. No I/O.
//!
//! A scan looks at the text and at its views, which is what a reader could recover from it by
//! undoing markup, escapes, line folds and encodings. Every detector runs on every view, and what
//! it finds is mapped back to the submitted text. Time is linear in the input, no input causes a
//! panic, and nothing in a text can switch a check off.
//!
//! ```
//! use pubgate::scan::{Class, Scanner};
//!
//! let text = "Bitte an m.keller (at) kornblum.example schicken.";
//! let findings = Scanner::built_in().scan(text);
//! assert_eq!(findings[0].class, Class::Personal);
//! assert_eq!(&text[findings[0].span()], "m.keller (at) kornblum.example");
//! ```

mod claims;
pub mod code;
mod echo;
mod finding;
mod hit;
mod json;
mod lanes;
mod names;
mod outreach;
mod own;
mod personal;
mod prefilter;
mod randomness;
mod rules;
mod scanner;
mod secrets;
mod settings;
#[cfg(test)]
mod tests;
mod text;
mod views;
mod vocabulary;

pub use self::finding::{Class, FieldFinding, Finding, Fingerprint, Level};
pub use self::json::{redact_json, redact_text};
pub use self::own::{Fingerprinter, Registry};
pub use self::rules::{RuleError, RuleFile};
pub use self::scanner::{Firm, Scanner};
pub use self::settings::{Skipped, secret_parts};

/// The kind of a finding that covers text too deeply encoded to be searched.
pub const DECODING_BUDGET: &str = views::DECODING_BUDGET.id;
/// The kind of a finding that is on one of the firm's block-lists.
pub const BLOCK_LISTED: &str = own::BLOCK_LISTED.id;
/// The kind of a finding that covers a link up to the end of its host.
pub const LINK: &str = outreach::LINK.id;
/// The kind of a finding that notifies a whole channel or group.
pub const MASS_MENTION: &str = outreach::MASS_MENTION.id;
