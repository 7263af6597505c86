//! What a value looks like by itself. The less its surroundings say, the more its shape must.

use super::innocent::{is_code, is_jargon, is_jumble, is_ordinary, is_passphrase, is_pattern};
use crate::scan::lanes::AsciiSet;
use crate::scan::randomness::{is_symbol_soup, is_wordy, looks_random, surprise};
use crate::scan::text::{is_base64, is_plain_word, segments};
use crate::scan::vocabulary::VOCABULARY;

/// What people add to a password. Dots, dashes and slashes say nothing, since names have them too.
pub const SYMBOLS: [char; 12] = ['!', '#', '$', '%', '&', '*', '+', '?', '@', '^', '§', '€'];

/// The ways in which a value can look like a secret.
#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Words, digits and a symbol, or random with symbols. Hardly anything else looks like this.
    Password,
    /// Words and a number, as products, hosts and accounts are named too.
    Numbered,
    /// Unrelated words in a row.
    Passphrase,
    /// Random letters and digits, as many ids are too.
    Token,
    /// Hex, a UUID or random in one case, which is more often an id or a hash.
    Id,
}

impl Shape {
    pub fn of(value: &str) -> Option<Self> {
        if value.len() < 8 || !could_have_shape(value) {
            return None;
        }
        if is_hex(value) {
            return Some(Self::Id);
        }
        if value.len() >= 14 && is_passphrase(value) {
            return Some(Self::Passphrase);
        }
        if value
            .as_bytes()
            .windows(3)
            .any(|three| three[1] == b' ' || three == b"://")
        {
            return None;
        }
        if value.len() < 32 && is_symbol_soup(value) {
            return Some(Self::Password);
        }
        Self::by_characters(value)
            .filter(|_| !is_ordinary(value) && !is_code(value) && !is_pattern(value))
    }

    fn by_characters(value: &str) -> Option<Self> {
        let mix = Mix::of(value);
        let is_encoded = value
            .trim_end_matches('=')
            .bytes()
            .all(|byte| is_base64(byte) || byte == b'.' || byte == b':' && value.len() >= 48);
        if is_encoded
            && (value.len() >= 16 && has_random_part(value)
                || value.len() >= 10 && is_jumble(value))
        {
            return Some(if mix.both_cases {
                Self::Token
            } else {
                Self::Id
            });
        }
        if mix.symbols
            && value.len() <= 64
            && !value.contains(['\\', '"'])
            && is_jumble(value.trim_start_matches(['&', '#', '*', '!']))
            && (!value.ends_with(')') || surprise(value) >= 20.0)
        {
            return Some(Self::Password);
        }
        let is_typed = value
            .chars()
            .all(|c| c.is_alphanumeric() || SYMBOLS.contains(&c) || "-_.".contains(c));
        if !mix.digits || !is_typed || !value.contains(char::is_lowercase) || value.len() > 40 {
            return None;
        }
        // At the edge of a word these are a sigil, a pointer, "or later" and a question.
        let core = value
            .trim_start_matches(['$', '@', '#', '&', '*'])
            .trim_end_matches(['+', '?', '*', '&']);
        let number = value
            .split(|c: char| !c.is_ascii_digit())
            .max_by_key(|run| run.len())?;
        let digits = value.bytes().filter(u8::is_ascii_digit).count();
        let is_adorned = match core.trim_end_matches('!').contains(SYMBOLS) {
            true => mix.both_cases && (digits >= 2 || core.matches(SYMBOLS).count() >= 2),
            false
                if value.ends_with(['!', '+', '*', '&'])
                    && (mix.both_cases || value.ends_with('!')) =>
            {
                number.len() == 4 || number.len() >= 2 && !is_jargon(value)
            }
            false => value.starts_with(['$', '&', '*']) && mix.both_cases && number.len() == 4,
        };
        // Hosts and accounts are numbered from 01, and a long number is an id.
        let is_chosen = number.len() <= 6
            && !(number.starts_with('0')
                && (2..4).contains(&number.len())
                && (value.ends_with(number) || !value.ends_with(char::is_uppercase)));
        let has_version = value
            .as_bytes()
            .windows(3)
            .any(|three| matches!(three, [b'0'..=b'9', b'.', b'0'..=b'9']));
        let is_numbered =
            mix.both_cases && is_chosen && !has_version && (digits >= 2 || core.ends_with('!'));
        match is_adorned {
            _ if has_version && is_jargon(value) => None,
            true => Some(Self::Password),
            false => (is_numbered && !is_jargon(value) && !is_everyday_name(value))
                .then_some(Self::Numbered),
        }
    }
}

/// Whether a word could hardly be anything but a secret, once something has announced one.
pub fn is_unmistakable(word: &str) -> bool {
    matches!(Shape::of(word), Some(Shape::Password | Shape::Token))
}

/// A quick test that most words, numbers and pieces of code fail.
fn could_have_shape(value: &str) -> bool {
    let (mut letters, mut capitals, mut marks, mut separators) = (0, 0, 0, 0);
    for byte in value.bytes() {
        letters += usize::from(byte.is_ascii_alphabetic());
        capitals += usize::from(byte.is_ascii_uppercase());
        marks += usize::from(
            matches!(byte, b'0'..=b'9' | b'!' | b'#'..=b'&' | b'*' | b'+' | b'?' | b'@' | b'^'),
        );
        separators += usize::from(matches!(byte, b' ' | b'-'));
    }
    // A timestamp has its `T` and `Z`.
    letters >= 2 + usize::from(value.len() >= 20)
        && (marks > 0
            || separators >= 3
            || capitals >= 2
            || letters == value.len() && letters >= 16)
}

/// `InvalidInput401`, `testCase12` and `4Jan2027`, as opposed to a word that someone picked.
fn is_everyday_name(value: &str) -> bool {
    let everyday = segments(value)
        .filter(|word| VOCABULARY.is_everyday_word(word))
        .count();
    let is_date = value.starts_with(char::is_numeric)
        && segments(value).all(|word| word.len() == 3 && is_plain_word(word));
    is_date || value.ends_with(char::is_numeric) && 2 * everyday > segments(value).count()
}

fn is_hex(value: &str) -> bool {
    const HEX: AsciiSet = AsciiSet::of(b"-0-9A-Fa-f");
    value.len() >= 16
        && value.bytes().all(|byte| HEX.has(byte))
        && value.contains(char::is_alphabetic)
}

/// Whether a value is random or hex, or is a random part behind a short prefix in words. With
/// words all around it, a random part is what makes the name of a pod or a file unique.
pub fn has_random_part(value: &str) -> bool {
    let is_random = |part: &str| {
        let bits = surprise(part);
        // In one case, a word turns up by chance, and a name would have signs between its words.
        let is_unbroken = part.len() >= 20
            && part.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && !Mix::of(part).both_cases;
        is_hex(part)
            || bits >= 28.0
            || is_unbroken && bits >= 10.0
            || (bits >= 20.0 || bits >= 5.0 && looks_random(part)) && !is_wordy(part)
    };
    let parts = || value.split(['_', '-', '.', ':', '/']);
    let is_known = |part: &&str| {
        part.len() >= 4
            && segments(part).all(|word| word.len() > 2 && VOCABULARY.is_everyday_word(word))
    };
    parts().any(|part| part.len() >= 16 && is_random(part))
        || is_random(value)
            && !parts()
                .filter(|part| part.starts_with(char::is_alphabetic))
                .any(|part| is_known(&part))
}

/// The sorts of character in a value.
pub struct Mix {
    pub letters: bool,
    pub both_cases: bool,
    pub digits: bool,
    pub symbols: bool,
}

impl Mix {
    pub fn of(value: &str) -> Self {
        let (mut capitals, mut small, mut digits, mut symbols) = (false, false, false, false);
        for character in value.chars() {
            capitals |= character.is_uppercase();
            small |= character.is_lowercase();
            digits |= character.is_ascii_digit();
            symbols |= !character.is_ascii_alphanumeric() && SYMBOLS.contains(&character);
        }
        Self {
            letters: capitals || small,
            both_cases: capitals && small,
            digits,
            symbols,
        }
    }
}
