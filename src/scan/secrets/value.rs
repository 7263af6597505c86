//! Reads a value out of a text, and judges whether it is a secret given what introduced it.

use std::ops::Range;

use super::jwt;
use super::placeholder::is_stand_in;
use crate::scan::finding::Level;
use crate::scan::randomness::{is_symbol_soup, looks_random, noise};
use crate::scan::rules::Expect;
use crate::scan::text::{
    byte_at, decode_base64, is_base64, is_plain_word, is_word, run_end, segments,
};
use crate::scan::views::unescape;
use crate::scan::vocabulary::VOCABULARY;

const LONGEST: usize = 8192;
const MOST_OPERATORS: usize = 8;

/// What people add to a password. Dots, dashes and slashes say nothing, since names have them too.
const SYMBOLS: [char; 12] = ['!', '#', '$', '%', '&', '*', '+', '?', '@', '^', '§', '€'];

const QUOTES: [(char, &[char]); 8] = [
    ('"', &['"']),
    ('\'', &['\'']),
    ('`', &['`']),
    ('„', &['“', '”', '"']),
    ('“', &['”']),
    ('‘', &['’']),
    ('»', &['«']),
    ('«', &['»']),
];

/// How plainly the text says that something is a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    /// In quotes, or in a slot of some syntax. Even a word is a value here.
    Literal,
    /// After `=` or `:`, where code and prose can stand too.
    Bare,
}

/// A possible value.
pub struct Value {
    pub span: Range<usize>,
    pub setting: Setting,
}

impl Value {
    /// The quoted string or the word at `at`.
    pub fn at(text: &str, at: usize) -> Self {
        let rest = &text[at..];
        let Some(&(open, close)) = QUOTES.iter().find(|(open, _)| rest.starts_with(*open)) else {
            return Self::bare(text, at);
        };
        let start = at + open.len_utf8();
        let mut is_escaped = false;
        for (offset, character) in text[start..].char_indices().take(LONGEST) {
            if character == '\n' || character == open && !close.contains(&open) {
                break;
            } else if !is_escaped && close.contains(&character) {
                return Self {
                    span: start..start + offset,
                    setting: Setting::Literal,
                };
            }
            is_escaped = !is_escaped && character == '\\';
        }
        Self::bare(text, start)
    }

    fn bare(text: &str, start: usize) -> Self {
        let rest = &text[start..text.floor_char_boundary(start + LONGEST)];
        let mut operators = 0;
        let is_end = |&(at, character): &(usize, char)| {
            // A chain of names would otherwise be read to its end once for each of them.
            operators += usize::from(matches!(character, '=' | ':' | '|' | '?'));
            character <= ' ' || operators > MOST_OPERATORS || ends_bare_value(rest, at)
        };
        let mut value = &rest[..rest
            .char_indices()
            .find(is_end)
            .map_or(rest.len(), |(at, _)| at)];
        while let Some(shorter) = without_punctuation(value) {
            value = shorter;
        }
        Self {
            span: start..start + value.len(),
            setting: Setting::Bare,
        }
    }

    pub fn judge(&self, text: &str, expect: Expect) -> Option<Level> {
        judge(&text[self.span.clone()], expect, self.setting)
    }
}

/// Whether the syntax around an unquoted value resumes at `at`. Passwords hold symbols too, so
/// `;`, `&` and `<` end a value only if what follows them looks like syntax.
fn ends_bare_value(word: &str, at: usize) -> bool {
    let then = || {
        let end = run_end(word, at + 1, 32, is_word);
        (&word[at + 1..end], byte_at(word, end))
    };
    match word.as_bytes()[at] {
        b'"' | b'\'' | b'`' => {
            !byte_at(word, at + 1).is_ascii_alphanumeric() || word[..at].ends_with(['(', '['])
        }
        b'\\' => matches!(byte_at(word, at + 1), b'n' | b'r' | b'"' | b'\''),
        b'<' => at > 0 && matches!(then(), (_, b'>' | b'/') | ("a" | "span" | "br", b' ')),
        b'&' => matches!(then(), (_, b'=' | b';') | ("", b'#')),
        b';' | b',' => matches!(
            then(),
            (_, b'=') | ("User" | "Initial" | "Integrated" | "Data", b' ')
        ),
        _ => word[at..].starts_with(['“', '”', '«', '»']),
    }
}

/// The value without the full stop or closing bracket that belongs to the sentence around it.
fn without_punctuation(value: &str) -> Option<&str> {
    let is_outside = match value.bytes().last()? {
        b'.' => !value.ends_with("..."),
        b',' | b';' | b':' | b'|' => true,
        b')' => !value.contains('('),
        b']' => !value.contains('['),
        b'}' => !value.contains('{'),
        _ => false,
    };
    is_outside.then(|| &value[..value.len() - 1])
}

/// How sure it is that a value is a secret, or `None` if it is not one.
pub fn judge(value: &str, expect: Expect, setting: Setting) -> Option<Level> {
    // Among this many random symbols, a `${` or a pair of brackets is chance.
    if setting == Setting::Literal && expect != Expect::TokenOrId && is_symbol_soup(value) {
        return Some(Level::Certain);
    }
    let as_written = |value: &str| {
        let level = match expect {
            Expect::Password => password(value, setting),
            Expect::Token => token(value, setting),
            Expect::TokenOrId => token_or_id(value),
        };
        level.filter(|_| {
            !is_stand_in(value)
                && !is_public(value)
                && !is_digest(value)
                && !encodes_stand_in(value)
        })
    };
    // Escapes make a placeholder look random, so the value must also hold up without them.
    // One escape alone may be chance, as in a password that ends in `%5B`.
    let holds_up = |plain: String| {
        let may_be_chance = value.matches(['%', '&', '\\']).count() == 1
            && is_unmistakable(value)
            && !plain.contains(char::is_whitespace)
            && !is_stand_in(&plain);
        may_be_chance || as_written(&plain).is_some()
    };
    as_written(value).filter(|_| unescape(value).is_none_or(holds_up))
}

fn password(value: &str, setting: Setting) -> Option<Level> {
    let length = value.chars().count();
    if length < 6 || setting == Setting::Bare && is_code(value) {
        return None;
    }
    if value.contains(char::is_whitespace) {
        return phrase(value);
    }
    let mix = Mix::of(value);
    if mix.letters
        && length >= 12
        && looks_random(value)
        && !is_plain_word(value)
        && !is_figure(value)
    {
        let is_strong = mix.both_cases
            || mix.symbols
            || length >= 16
            || setting == Setting::Literal && noise(value) >= 0.5;
        return Some(certain_if(is_strong));
    }
    if !mix.symbols && is_jargon(value) || is_figure(value) {
        None
    } else if mix.letters && mix.digits {
        Some(certain_if(length >= 8 && (mix.both_cases || mix.symbols)))
    } else if length >= 8
        && (Mix::of(value.trim_end_matches(SYMBOLS)).symbols
            || mix.letters && !is_plain_word(value) && noise(value) >= 0.5)
    {
        mix.letters.then_some(Level::Doubtful)
    } else {
        let is_name = value.contains(['_', '.', '/', ':', '='])
            || mix.letters && !value.contains(char::is_lowercase);
        let is_word = !is_name && !VOCABULARY.status_words.has(value) && !names_a_password(value);
        (setting == Setting::Literal && is_word).then_some(Level::Doubtful)
    }
}

/// Whether a word could hardly be anything but a password, even with no label right before it.
pub fn is_unmistakable(word: &str) -> bool {
    let mix = Mix::of(word);
    let is_random = mix.both_cases
        && word.len() >= 12
        && noise(word) >= 0.45
        && !word.contains(['_', '/', '.']);
    is_random
        || !word.contains('\\')
            && mix.letters
            && mix.digits
            && mix.symbols
            && !word.ends_with('?')
            && (mix.both_cases || !word.contains('#'))
}

/// The sorts of character in a value.
struct Mix {
    letters: bool,
    both_cases: bool,
    digits: bool,
    symbols: bool,
}

impl Mix {
    fn of(value: &str) -> Self {
        Self {
            letters: value.contains(char::is_alphabetic),
            both_cases: value.contains(char::is_uppercase) && value.contains(char::is_lowercase),
            digits: value.contains(|c: char| c.is_ascii_digit()),
            symbols: value.contains(SYMBOLS),
        }
    }
}

fn certain_if(is_strong: bool) -> Level {
    if is_strong {
        Level::Certain
    } else {
        Level::Doubtful
    }
}

/// The name of a method, a constant, a variable or a stored secret: `Argon2id`, `MODE_V2`,
/// `newPassword2`, `db-secret-2027`.
fn is_jargon(value: &str) -> bool {
    let is_slug = value.contains(['-', '_', '.', '/']) && !Mix::of(value).both_cases;
    let is_variable = value.bytes().filter(u8::is_ascii_digit).count() < 2;
    let is_term = |word: &str| {
        VOCABULARY.technical_words.has(word) && (is_slug || word.len() > 2)
            || is_slug && VOCABULARY.generic_words.has(word)
            || is_variable && VOCABULARY.password_nouns.has(word)
    };
    segments(value).any(is_term) || value.contains('_') && !value.contains(char::is_lowercase)
}

/// A time, a date or a version, bare or behind a product's name.
fn is_figure(value: &str) -> bool {
    let figure = value.trim_start_matches(char::is_alphabetic);
    let is_numeric = figure
        .bytes()
        .all(|byte| byte.is_ascii_digit() || b".:-+TZ".contains(&byte));
    is_numeric && figure.starts_with(char::is_numeric) && figure.contains(['.', ':'])
}

/// A value with spaces is a label or a message, unless it is a row of unrelated words or ends
/// as password rules demand.
fn phrase(value: &str) -> Option<Level> {
    let is_unrelated = |word: &str| {
        let lists = [
            &VOCABULARY.generic_words,
            &VOCABULARY.status_words,
            &VOCABULARY.connectors,
        ];
        word.len() > 3
            && word.chars().all(char::is_lowercase)
            && !lists.iter().any(|list| list.has(word))
    };
    let is_passphrase = value.split(' ').count() >= 4 && value.split(' ').all(is_unrelated);
    let ends_as_password =
        value.ends_with(SYMBOLS) && value.trim_end_matches(SYMBOLS).ends_with(char::is_numeric);
    (is_passphrase || ends_as_password).then_some(Level::Doubtful)
}

fn names_a_password(value: &str) -> bool {
    !value.is_ascii() || segments(value).any(|word| VOCABULARY.password_names.has_ending_of(word))
}

fn token(value: &str, setting: Setting) -> Option<Level> {
    if value.len() < 10
        || value.contains(char::is_whitespace)
        || setting == Setting::Bare && is_code(value)
    {
        return None;
    }
    let is_long = value.len() >= 16 || value.len() >= 12 && Mix::of(value).both_cases;
    if is_long && has_random_part(value) && !is_figure(value) {
        return Some(Level::Certain);
    }
    (password(value, Setting::Bare) == Some(Level::Certain)).then_some(Level::Doubtful)
}

/// Whether a value is random or hex, or is a random part behind a prefix in words.
fn has_random_part(value: &str) -> bool {
    let is_hex = value.len() >= 32
        && value
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let mut parts = value.split(['_', '-', '.']).filter(|part| part.len() >= 16);
    is_hex && Mix::of(value).letters || looks_random(value) || parts.any(looks_random)
}

fn token_or_id(value: &str) -> Option<Level> {
    let is_token = value.len() >= 24 && value.trim_end_matches('=').bytes().all(is_base64);
    let has_hash = value
        .split(['-', '_', '/'])
        .any(|part| part.len() >= 32 && !Mix::of(part).both_cases);
    (is_token && !has_hash && Mix::of(value).both_cases && noise(value) >= 0.45)
        .then_some(Level::Doubtful)
}

/// Whether this is an expression, such as `form.get(`, `env[0]` or `self.password2`.
fn is_code(value: &str) -> bool {
    let is_path = |byte| is_word(byte) || b".:->$&*@!?".contains(&byte);
    let (head, rest) = value.split_at(run_end(value, 0, LONGEST, is_path));
    let is_call = rest.starts_with(['(', '[', '<', '{'])
        && (rest.len() == 1
            || rest.ends_with([')', ']', '>', '}', '('])
            || head.contains(['.', '_']));
    let is_member =
        rest.is_empty() && (head.contains("->") || head.contains("::") || is_dotted(head));
    (is_call || is_member) && (head.len() < 12 || noise(head) < 0.45)
}

fn is_dotted(value: &str) -> bool {
    let is_identifier = |part: &str| {
        let stem = part.trim_end_matches(['!', '?']);
        let stem = stem
            .strip_suffix(|c: char| c.is_ascii_digit())
            .unwrap_or(stem);
        !stem.is_empty() && !stem.contains(|c: char| c.is_ascii_digit())
    };
    value.contains('.') && value.split('.').all(is_identifier)
}

/// An OpenPGP fingerprint, a wallet address or a password hash.
fn is_digest(value: &str) -> bool {
    const HASH_MARKS: [&str; 12] = [
        "$2a$", "$2b$", "$2y$", "$apr1$", "$argon2", "$5$", "$6$", "$y$", "$P$", "_sha256$",
        "SHA}", "SHA-256$",
    ];
    let is_hex =
        |digits: &str| digits.len() == 40 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hex(value) && !value.contains(char::is_lowercase)
        || value.strip_prefix("0x").is_some_and(is_hex)
        || value.len() >= 28 && HASH_MARKS.iter().any(|mark| value.contains(mark))
}

fn is_public(value: &str) -> bool {
    let mut prefixes = (3..16).filter_map(|length| value.get(..length));
    let is_lower = |prefix: &str| !prefix.contains(char::is_uppercase) || prefix.ends_with(':');
    prefixes.any(|prefix| is_lower(prefix) && VOCABULARY.public_prefixes.has(prefix))
        || jwt::is_harmless(value)
}

/// Whether this is the base64 of a placeholder, as in the Basic header of a manual.
fn encodes_stand_in(value: &str) -> bool {
    let Ok(decoded) = String::from_utf8(decode_base64(value)) else {
        return false;
    };
    let password = decoded
        .trim_end()
        .split_once(':')
        .map_or(decoded.trim_end(), |(_, password)| password);
    // An API key may be sent as the user, with an empty password.
    password.len() >= 4
        && !password.contains(char::is_control)
        && decoded.len() * 2 >= value.len()
        && is_stand_in(password)
}
