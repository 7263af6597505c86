//! Which part of a setting is worth registering. A `.env` file mixes secrets with values such as
//! `production`, and registering one of those would block every draft that mentions it.

use super::finding::Class;
use super::own::{SHORTEST, WINDOW};
use super::randomness::noise;
use super::scanner::Scanner;
use super::text::{is_plain_word, segments};
use super::vocabulary::VOCABULARY;

/// Names that end in these hold what is meant to be known, on top of the vocabulary's.
const PUBLIC_ENDINGS: [&str; 10] = [
    "channel", "host", "region", "bucket", "user", "model", "project", "domain", "commit", "tag",
];
const ENVIRONMENTS: [&str; 7] = [
    "production",
    "development",
    "staging",
    "localhost",
    "enabled",
    "disabled",
    "changeme",
];

/// Why a value was not registered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Skipped {
    #[strum(to_string = "shorter than 6 characters")]
    TooShort,
    #[strum(to_string = "a common word or a reference")]
    Common,
    #[strum(to_string = "an address with no secret in it")]
    PlainAddress,
    #[strum(to_string = "its name says that it is no secret")]
    PublicName,
    #[strum(to_string = "an ordinary setting")]
    Ordinary,
}

/// The texts to register for the setting `name`. The name `password` vouches for a value.
pub fn secret_parts<'v>(
    scanner: &Scanner,
    name: &str,
    value: &'v str,
) -> Result<Vec<&'v str>, Skipped> {
    let value = value.trim();
    if value.len() < SHORTEST {
        return Err(Skipped::TooShort);
    }
    if is_common(value) {
        return Err(Skipped::Common);
    }
    let found = scanner.scan_secrets(value);
    let mut inner: Vec<_> = found
        .iter()
        .filter(|found| found.class == Class::Secret)
        .map(|found| &value[found.span()])
        .collect();
    if let Some((_, address)) = value
        .split_once("://")
        .filter(|_| !value.contains(char::is_whitespace))
    {
        let parts = secrets_in_address(address);
        return if parts.is_empty() {
            Err(Skipped::PlainAddress)
        } else {
            Ok(parts)
        };
    }
    // In a connection string or a key file, the host and the field names are no secret.
    inner.retain(|part| part.len() >= SHORTEST && !is_common(part));
    let is_document = value.starts_with('{')
        || value.contains('=') && value.contains([';', ' ']) && noise(value) < 0.45;
    if is_document && !inner.is_empty() {
        return Ok(inner);
    }

    let words: Vec<_> = segments(name).collect();
    let last = words.last().copied().unwrap_or_default();
    let is_public = words
        .iter()
        .any(|word| is_among(&["public", "publishable"], word));
    let names_a_secret = VOCABULARY.password_names.has_ending_of(last)
        || VOCABULARY.token_names.has_ending_of(last)
        || is_among(&["key"], last);
    if !inner.is_empty() || names_a_secret && !is_public {
        Ok(vec![value])
    } else if is_public
        || VOCABULARY.descriptive_suffixes.has(last)
        || is_among(&PUBLIC_ENDINGS, last)
    {
        Err(Skipped::PublicName)
    } else if looks_secret(value) {
        Ok(vec![value])
    } else {
        Err(Skipped::Ordinary)
    }
}

/// The password, and any random user name, path segment or parameter.
fn secrets_in_address(address: &str) -> Vec<&str> {
    let (login, place) = match address.rsplit_once('@') {
        Some((login, place))
            if login
                .split_once(':')
                .map_or(login, |(user, _)| user)
                .bytes()
                .all(|byte| byte != b'/') =>
        {
            (login, place)
        }
        _ => ("", address),
    };
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let path = place
        .split_once(['/', '?', ';'])
        .map_or("", |(_, path)| path);
    let is_password = |value: &&str| value.len() >= SHORTEST && !is_common(value);
    let secret_in = |piece| match str::split_once(piece, '=') {
        Some((name, value)) if VOCABULARY.password_names.has_ending_of(name) => {
            Some(value).filter(is_password)
        }
        Some((_, value)) => Some(value).filter(|value| is_random(value)),
        None => Some(piece).filter(|piece| is_random(piece)),
    };
    let pieces = path.split(['/', '?', '&', ';', '#']).chain([user]);
    Some(password)
        .filter(is_password)
        .into_iter()
        .chain(pieces.filter_map(secret_in))
        .collect()
}

fn is_common(value: &str) -> bool {
    let is_word = VOCABULARY.generic_words.has(value)
        || VOCABULARY.placeholder_markers.has(value)
        || is_among(&ENVIRONMENTS, value);
    is_word
        || value.starts_with("${") && value.ends_with('}')
        || value.starts_with('<') && value.ends_with('>')
}

fn is_random(piece: &str) -> bool {
    piece.len() >= WINDOW && noise(piece) >= 0.3
}

/// Random, or mixed as people mix a password.
fn looks_secret(value: &str) -> bool {
    let has = |test: fn(char) -> bool| value.contains(test);
    let is_place = value.starts_with(['/', '.', '~'])
        || value.contains('@') && value.rsplit('.').next().is_some_and(is_plain_word);
    let is_mixed = has(char::is_uppercase)
        && has(char::is_lowercase)
        && has(char::is_numeric)
        && !has(char::is_whitespace);
    let has_random_piece = value.split(['.', ',', ':', ' ']).any(is_random);
    is_random(&value.replace(' ', "")) && noise(value) >= 0.45
        || !is_place
            && (has_random_piece || is_mixed && value.len() >= 10 && !value.contains(['/', '.']))
}

fn is_among(known: &[&str], word: &str) -> bool {
    known.iter().any(|known| known.eq_ignore_ascii_case(word))
}
