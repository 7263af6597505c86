//! Judges a value that stands where a password or a token belongs.

use super::innocent::{
    encodes_stand_in, is_address, is_ciphertext, is_code, is_digest, is_figure, is_jargon,
    is_jumble, is_passphrase, is_pattern, is_public,
};
use super::shape::{Mix, SYMBOLS, Shape, has_random_part};
use super::{Setting, is_unmistakable};
use crate::scan::finding::Level;
use crate::scan::randomness::{is_symbol_soup, surprise};
use crate::scan::rules::Expect;
use crate::scan::secrets::placeholder::is_stand_in;
use crate::scan::text::{is_plain_word, is_word, segments};
use crate::scan::views::unescape;
use crate::scan::vocabulary::VOCABULARY;

/// How sure it is that a value is a secret, or `None` if it is not one.
pub fn judge(value: &str, expect: Expect, setting: Setting) -> Option<Level> {
    if value.len() < 6 || setting == Setting::Bare && is_plain_word(value) && value.len() < 16 {
        return None;
    }
    // Among this many random symbols, a `${` or a pair of brackets is chance.
    if expect != Expect::TokenOrId && is_symbol_soup(value) {
        return Some(Level::Certain);
    }
    let as_written = |value: &str| {
        let level = match expect {
            Expect::Password => password(value, setting),
            Expect::Token => token(value, setting),
            Expect::TokenOrId => token_or_id(value),
        };
        level.filter(|_| !is_no_secret(value))
    };
    // Escapes make a placeholder look random, so the value must also hold up without them.
    // One escape alone may be chance, as in a password that ends in `%5B`.
    let holds_up = |plain: String| {
        let may_be_chance = value.matches(['%', '&', '\\']).count() == 1
            && is_unmistakable(value)
            && (!plain.contains(char::is_whitespace) || value.ends_with(char::is_numeric))
            && !is_stand_in(&plain);
        may_be_chance || as_written(&plain).is_some()
    };
    as_written(value).filter(|_| unescape(value).is_none_or(holds_up))
}

fn is_no_secret(value: &str) -> bool {
    is_stand_in(value)
        || is_public(value)
        || is_digest(value)
        || is_ciphertext(value)
        || is_address(value) && !Mix::of(value).both_cases
        || is_pattern(value) && (value.contains('\\') || surprise(value) < 60.0)
        || encodes_stand_in(value)
}

fn password(value: &str, setting: Setting) -> Option<Level> {
    let length = value.chars().count();
    let is_private_name =
        || value.starts_with('_') && value.bytes().all(is_word) && !is_jumble(value);
    let is_expression =
        || value.starts_with('\\') || is_private_name() || is_code(value) && !is_passphrase(value);
    if length < 6 || setting == Setting::Bare && is_expression() {
        return None;
    }
    // A sign in front may belong to the code around a name.
    let is_name = value.starts_with(['&', '*', '+', '@', '$']);
    let mix = Mix::of(if is_name {
        value.trim_matches(['&', '*', '+', '@', '$'])
    } else {
        value
    });
    match Shape::of(value) {
        Some(Shape::Token) if length < 16 && is_jargon(value) && !is_jumble(value) => None,
        Some(_) => Some(Level::Certain),
        None if value.contains(char::is_whitespace) => phrase(value),
        None if is_figure(value) || !mix.symbols && is_jargon(value) && !is_dated(value) => None,
        None if mix.letters && mix.digits => {
            let ends_in_number = value.trim_end_matches(char::is_numeric);
            let is_numbered =
                is_plain_word(ends_in_number) && ends_in_number.len() + 2 <= value.len();
            Some(certain_if(
                length >= 8
                    && (mix.both_cases || mix.symbols || is_numbered || surprise(value) >= 18.0),
            ))
        }
        None if length >= 8
            && value.contains(char::is_lowercase)
            && value.trim_matches(SYMBOLS).contains(SYMBOLS) =>
        {
            Some(certain_if(surprise(value) >= 5.0))
        }
        None if length >= 8
            && !is_plain_word(value)
            && surprise(value) >= 12.0
            && !value.contains(['|', '(']) =>
        {
            Some(certain_if(mix.both_cases && length >= 10))
        }
        None => (setting == Setting::Literal && is_mere_word(value)).then_some(Level::Doubtful),
    }
}

/// A word and a year, which is a password whatever the word is.
fn is_dated(value: &str) -> bool {
    let (word, year) = value.split_at(value.floor_char_boundary(value.len().saturating_sub(4)));
    is_plain_word(word)
        && word.ends_with(char::is_lowercase)
        && year.starts_with("20")
        && year.bytes().all(|byte| byte.is_ascii_digit())
}

fn certain_if(is_strong: bool) -> Level {
    if is_strong {
        Level::Certain
    } else {
        Level::Doubtful
    }
}

/// A word or a number that neither names something nor speaks about a password.
fn is_mere_word(value: &str) -> bool {
    let is_name = value.contains(['_', '.', '/', ':', '=', '|', '(', '$'])
        || value.contains(char::is_uppercase) && !value.contains(char::is_lowercase);
    let is_about_passwords =
        |word| VOCABULARY.is_everyday_word(word) || VOCABULARY.password_names.has_ending_of(word);
    value.is_ascii()
        && !is_name
        && !VOCABULARY.status_words.has(value)
        && !segments(value).any(is_about_passwords)
}

/// A value with spaces is a label or a message, unless it ends as password rules demand.
fn phrase(value: &str) -> Option<Level> {
    let is_message = segments(value)
        .any(|word| VOCABULARY.names_credential(word) || VOCABULARY.technical_words.has(word));
    let ends_as_password =
        value.ends_with(SYMBOLS) && value.trim_end_matches(SYMBOLS).ends_with(char::is_numeric);
    (ends_as_password && !is_message).then_some(Level::Doubtful)
}

fn token(value: &str, setting: Setting) -> Option<Level> {
    if value.len() < 10
        || value.contains(char::is_whitespace)
        || setting == Setting::Bare && is_code(value)
    {
        return None;
    }
    match Shape::of(value) {
        Some(Shape::Password | Shape::Token | Shape::Id) => Some(Level::Certain),
        _ if value.len() >= 16 && has_random_part(value) && !is_figure(value) => {
            Some(Level::Certain)
        }
        Some(Shape::Numbered) => Some(Level::Doubtful),
        Some(Shape::Passphrase) | None => None,
    }
}

fn token_or_id(value: &str) -> Option<Level> {
    let has_hash = || {
        value
            .split(['-', '_', '/'])
            .any(|part| part.len() >= 32 && !Mix::of(part).both_cases)
    };
    match Shape::of(value)? {
        Shape::Password => Some(Level::Doubtful),
        Shape::Token => {
            (value.len() >= 24 && is_jumble(value) && !value.contains('.') && !has_hash())
                .then_some(Level::Doubtful)
        }
        Shape::Numbered | Shape::Passphrase | Shape::Id => None,
    }
}
