//! Reads a name such as `dbPassword`, `STRIPE_API_KEY` or "Zugangstoken", and says what sort of
//! value it announces.

use std::ops::Range;

use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::rules::Expect;
use crate::scan::text::{
    byte_at, byte_before, is_among, is_plain_word, is_token, line_around, run_end, run_start,
    segments,
};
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
    ";pw",
    ",pw",
    "\"pw",
    "'pw",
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
    /// The sign before the name.
    pub sign: u8,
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
            b' ' | b'.' | b'/' => {
                &text[run_start(text, span.start - 1, 20, |byte| {
                    byte.is_ascii_alphanumeric() || byte >= 0x80
                })..span.start - 1]
            }
            _ => "",
        };
        let sign = byte_before(text, span.start);
        Self {
            word: &text[span.clone()],
            span,
            before,
            sign,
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

    /// Whether this has no use but for a credential, unlike "secret", "pass", "auth" or "key".
    pub fn is_unambiguous(&self) -> bool {
        let (qualifier, last) =
            segments(self.word).fold(("", self.before), |(_, last), word| (last, word));
        let is_qualified = VOCABULARY.secret_qualifiers.has(qualifier)
            || last.len() < self.word.len() && !self.is_plural();
        last == "PIN"
            || !VOCABULARY.vague_names.has_ending_of(last)
            || is_qualified && !last.eq_ignore_ascii_case("auth")
    }

    pub fn is_plural(&self) -> bool {
        self.word.ends_with(['s', 'S']) && !self.word.ends_with("ss")
            || self.word.ends_with("wörter")
    }

    /// Whether this stands between other words, and not in code.
    pub fn is_in_sentence(&self, text: &str) -> bool {
        byte_at(text, self.span.end) == b' ' && !self.word.contains('_') && !self.is_plural()
    }

    /// What a mere "key" is, going by its line: an API's key is a token, a network's a password.
    pub fn sharpen(&self, text: &str, expect: Expect) -> Expect {
        let is_unqualified = || {
            self.sign == b' '
                && (VOCABULARY.is_little_word(self.before)
                    || VOCABULARY.code_roots.has(self.before))
        };
        if expect != Expect::TokenOrId
            || !is_key(self.word)
            || !is_unqualified() && !self.before.is_empty()
        {
            return expect;
        }
        let sharpened = segments(&text[line_around(text, self.span.start, 100)]).find_map(|word| {
            let is_api = VOCABULARY.key_cues.has(word) && self.sign != b'"';
            VOCABULARY
                .typed_keys
                .has(word)
                .then_some(Expect::Password)
                .or(is_api.then_some(Expect::Token))
        });
        sharpened.unwrap_or(expect)
    }

    /// What sort of value the name announces, if any. The last main word decides, and the words
    /// after it can weaken or undo that.
    pub fn expectation(&self) -> Option<Expect> {
        if VOCABULARY.password_prompts.has(self.word) {
            return Some(Expect::Password);
        }
        let mut qualifier = self.before;
        let mut expect = None;
        for word in segments(self.word) {
            expect = match (self.main_word(word, qualifier), expect) {
                (Some(found), _) => found,
                (None, None) => None,
                (None, Some(_)) if VOCABULARY.descriptive_suffixes.has(word) => None,
                (None, Some(_)) if VOCABULARY.neutral_suffixes.has(word) => expect,
                // `TOKEN_GITHUB` holds a token, but `TOKEN_TENANT` and `password_view` anything.
                (None, Some(Expect::Token)) if VOCABULARY.id_nouns.has(word) => {
                    Some(Expect::TokenOrId)
                }
                (None, Some(_)) if self.is_variable() && !VOCABULARY.topics.has(word) => expect,
                (None, Some(_)) => Some(Expect::TokenOrId),
            };
            qualifier = word;
        }
        // What `get_password` is given names the password.
        let is_lookup = || {
            VOCABULARY
                .lookup_verbs
                .has(segments(self.word).next().unwrap_or_default())
        };
        expect.map(|expect| {
            if is_lookup() {
                Expect::TokenOrId
            } else {
                expect
            }
        })
    }

    /// `Some` if this word names a credential, with `None` inside if its qualifier takes that back.
    fn main_word(&self, word: &str, qualifier: &str) -> Option<Option<Expect>> {
        let unless_harmless = |expect| {
            let is_harmless = VOCABULARY.harmless_qualifiers.has(qualifier)
                || word.starts_with("csrf")
                || self.word.contains("_PUBLIC_")
                || self.word.starts_with("PublicKey");
            Some((!is_harmless).then_some(expect))
        };
        let is = |word: &str, known: &str| word.eq_ignore_ascii_case(known);
        if is_key(word) {
            if VOCABULARY.typed_keys.has(qualifier) || is(qualifier, "shared") {
                return Some(Some(Expect::Password));
            }
            let is_parameter = matches!(self.sign, b'?' | b'&') && self.word == "key";
            let is_secret =
                VOCABULARY.secret_qualifiers.has(qualifier) || self.is_variable() || is_parameter;
            unless_harmless(if is_secret {
                Expect::Token
            } else {
                Expect::TokenOrId
            })
        } else if is_qualified_key(word) {
            Some(Some(Expect::Token))
        } else if word == "PIN" {
            Some(Some(Expect::Password))
        } else if is(word, "token") && is(qualifier, "client") && word.len() < self.word.len() {
            // AWS calls an idempotency key this.
            Some(Some(Expect::TokenOrId))
        } else if is(word, "pass") && VOCABULARY.other_passes.has(qualifier) {
            Some(None)
        } else if VOCABULARY.password_names.has_ending_of(word) || is_clipped_password(word) {
            // SQL's `ENCRYPTED PASSWORD` is followed by the password itself.
            let is_stored_form = (qualifier != self.before || self.sign != b' ')
                && VOCABULARY.stored_forms.has(qualifier);
            Some((!is_stored_form).then_some(Expect::Password))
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

fn is_key(word: &str) -> bool {
    is_among(&["key", "keys", "schlüssel"], word)
}

/// "Sicherheitsschlüssel" and `apikey`: a qualifier and "key" written as one word.
fn is_qualified_key(word: &str) -> bool {
    stem(word, &["key", "schlüssel"]).is_some_and(|stem| VOCABULARY.secret_qualifiers.has(stem))
}

/// `userpwd` and `smtppass`, but not "compass".
fn is_clipped_password(word: &str) -> bool {
    stem(word, &["pass", "pwd", "pw"]).is_some_and(|stem| VOCABULARY.password_owners.has(stem))
}

/// What stands before one of these endings.
fn stem<'w>(word: &'w str, endings: &[&str]) -> Option<&'w str> {
    endings.iter().find_map(|known| {
        let (stem, ending) = word.split_at_checked(word.len().checked_sub(known.len())?)?;
        ending.eq_ignore_ascii_case(known).then_some(stem)
    })
}
