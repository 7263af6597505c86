//! Reads a name such as `dbPassword`, `STRIPE_API_KEY` or "Zugangstoken", and says what sort of
//! value it announces.

use std::ops::Range;

use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::rules::Expect;
use crate::scan::text::{byte_before, is_plain_word, is_token, run_end, run_start, segments};
use crate::scan::vocabulary::VOCABULARY;

pub const PASSWORD: Kind = Kind {
    id: "password",
    class: Class::Secret,
    evidence: Evidence::Label,
    description: "Password in a setting, a sentence or a table",
};

pub const CREDENTIAL: Kind = Kind {
    id: "credential",
    class: Class::Secret,
    evidence: Evidence::Label,
    description: "Key or token, known by the name it is given",
};

/// Every name of a credential in the vocabulary holds one of these.
pub const ANCHORS: &[&str] = &[
    "pass",
    "pwd",
    " pw",
    "_pw",
    "\npw",
    "pw:",
    "pw=",
    "pw ",
    "psk",
    " pin ",
    "pin:",
    "pin=",
    "secret",
    "token",
    "key",
    "auth",
    "credential",
    "salt",
    "pepper",
    "kennwort",
    "schlüssel",
    "geheimnis",
    "zugangscode",
];

const LONGEST: usize = 64;

pub struct Name<'t> {
    pub word: &'t str,
    pub span: Range<usize>,
    /// The word before, which may qualify the name: "public key", "API key".
    before: &'t str,
    is_in_query: bool,
}

impl<'t> Name<'t> {
    /// The name that the anchor at `at` is part of.
    pub fn around(text: &'t str, at: usize) -> Self {
        // 0xc3 leads the letters of Latin-1. Other characters beyond ASCII are mostly quotes.
        let is_letter = |byte| is_token(byte) || matches!(byte, 0xc3 | 0xa4 | 0xb6 | 0xbc);
        let inside = at + 1;
        let span =
            run_start(text, inside, LONGEST, is_letter)..run_end(text, inside, LONGEST, is_letter);
        let before = match byte_before(text, span.start) {
            b' ' | b'.' => &text[run_start(text, span.start - 1, 20, is_token)..span.start - 1],
            _ => "",
        };
        let is_in_query = matches!(byte_before(text, span.start), b'?' | b'&');
        Self {
            word: &text[span.clone()],
            span,
            before,
            is_in_query,
        }
    }

    /// Whether this is written as the name of an environment variable.
    pub fn is_variable(&self) -> bool {
        self.word.len() > 3 && !self.word.contains(char::is_lowercase)
    }

    /// Whether this is just the word for a password, which has no other use in a sentence.
    pub fn is_plain_password(&self) -> bool {
        let noun = self.word.rsplit('-').next().unwrap_or(self.word);
        is_plain_word(noun) && VOCABULARY.password_nouns.has_ending_of(noun)
    }

    /// What sort of value the name announces, if any. The last main word decides, and the words
    /// after it can weaken or undo that.
    pub fn expectation(&self) -> Option<Expect> {
        let mut qualifier = self.before;
        let mut expect = None;
        for word in segments(self.word) {
            expect = match (self.main_word(word, qualifier), expect) {
                (Some(found), _) => found,
                (None, None) => None,
                (None, Some(_)) if VOCABULARY.descriptive_suffixes.has(word) => None,
                (None, Some(_)) if VOCABULARY.neutral_suffixes.has(word) => expect,
                // `TOKEN_GITHUB` holds a token, but `password_reset_view` holds anything.
                (None, Some(Expect::Password | Expect::Token)) if self.is_variable() => {
                    Some(Expect::Token)
                }
                (None, Some(_)) => Some(Expect::TokenOrId),
            };
            qualifier = word;
        }
        expect
    }

    /// `Some` if this word names a credential, with `None` inside if its qualifier takes that back.
    fn main_word(&self, word: &str, qualifier: &str) -> Option<Option<Expect>> {
        let unless_harmless = |expect| {
            let is_harmless = VOCABULARY.harmless_qualifiers.has(qualifier)
                || word.starts_with("csrf")
                || self.word.contains("_PUBLIC_");
            Some((!is_harmless).then_some(expect))
        };
        let is = |word: &str, known: &str| word.eq_ignore_ascii_case(known);
        if is(word, "key") || is(word, "schlüssel") {
            if ["wifi", "wlan", "wpa"]
                .iter()
                .any(|network| is(qualifier, network))
            {
                return Some(Some(Expect::Password));
            }
            let is_parameter = self.is_in_query && self.word == "key";
            let is_secret =
                VOCABULARY.secret_qualifiers.has(qualifier) || self.is_variable() || is_parameter;
            unless_harmless(if is_secret {
                Expect::Token
            } else {
                Expect::TokenOrId
            })
        } else if word == "PIN" {
            Some(Some(Expect::Password))
        } else if is(word, "token") && is(qualifier, "client") {
            // AWS calls an idempotency key this.
            Some(Some(Expect::TokenOrId))
        } else if is(word, "pass") && VOCABULARY.other_passes.has(qualifier) {
            Some(None)
        } else if VOCABULARY.password_names.has_ending_of(word) {
            Some(Some(Expect::Password))
        } else if VOCABULARY.token_names.has_ending_of(word) {
            unless_harmless(Expect::Token)
        } else {
            None
        }
    }
}

/// The hit for a value that a name announced.
pub fn hit(expect: Expect, span: Range<usize>, level: Level) -> Hit<'static> {
    match expect {
        Expect::Password => PASSWORD.at(span, level),
        Expect::Token | Expect::TokenOrId => CREDENTIAL.at(span, level),
    }
}
