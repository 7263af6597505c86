//! Which parts of a setting are worth registering. A `.env` file mixes secrets with values such as
//! `production`, and registering one of those would block every draft that mentions it.

use percent_encoding::percent_decode_str;

use super::finding::Class;
use super::own::{SHORTEST, WINDOW};
use super::randomness::noise;
use super::scanner::Scanner;
use super::text::{is_among, is_plain_word, segments};
use super::vocabulary::VOCABULARY;

/// Names that end in these hold what is meant to be known, on top of the vocabulary's.
const PUBLIC_ENDINGS: [&str; 12] = [
    "channel", "host", "region", "bucket", "user", "model", "project", "domain", "commit", "tag",
    "tenant", "database",
];
const ENVIRONMENTS: [&str; 6] = [
    "production",
    "development",
    "staging",
    "localhost",
    "enabled",
    "disabled",
];
/// These name a credential as often as a column, a mode or a file.
const VAGUE_NAMES: [&str; 4] = ["key", "auth", "credential", "credentials"];

/// Why a value was not registered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Skipped {
    #[strum(to_string = "shorter than 6 characters")]
    TooShort,
    #[strum(to_string = "a common word or a placeholder")]
    Common,
    #[strum(to_string = "an address or path with no secret in it")]
    PlainAddress,
    #[strum(to_string = "its name says that it is no secret")]
    PublicName,
    #[strum(to_string = "an ordinary setting")]
    Ordinary,
}

/// What a setting's name says about its value.
#[derive(Clone, Copy, PartialEq)]
enum Claim {
    Secret,
    /// It is a secret if it looks like one.
    Perhaps,
    Nothing,
    Public,
}

/// The texts to register for the setting `name`. The name `password` vouches for a value.
pub fn secret_parts(scanner: &Scanner, name: &str, value: &str) -> Result<Vec<String>, Skipped> {
    let value = value.trim();
    if value.len() < SHORTEST {
        return Err(Skipped::TooShort);
    }
    if is_common(value) || segments(name).any(|word| word.eq_ignore_ascii_case(value)) {
        return Err(Skipped::Common);
    }
    let found = scanner.scan_secrets(value);
    let inner = found
        .iter()
        .filter(|found| found.class == Class::Secret)
        .map(|found| &value[found.span()]);
    let inner: Vec<_> = inner.filter(|part| could_be_password(part)).collect();
    let claim = claim_of(name);

    if is_address(value) {
        // A finding that is a whole URL would take the host with it.
        let parts = value
            .split(',')
            .flat_map(secrets_in_address)
            .chain(inner.into_iter().filter(|part| !part.contains('/')));
        let spellings = parts.flat_map(|part| {
            [
                part.to_owned(),
                percent_decode_str(part).decode_utf8_lossy().into_owned(),
            ]
        });
        return Some(distinct(spellings))
            .filter(|parts| !parts.is_empty())
            .ok_or(Skipped::PlainAddress);
    }
    // In a connection string or a key file, the host and the field names are no secret.
    let is_document = value.starts_with('{')
        || value.contains('=') && value.contains([';', ' ']) && noise(value) < 0.45;
    if is_document && !inner.is_empty() {
        return Ok(distinct(inner.into_iter().map(str::to_owned)));
    }
    match claim {
        _ if !inner.is_empty() => {}
        _ if is_path(value) => return Err(Skipped::PlainAddress),
        Claim::Secret => {}
        Claim::Perhaps if is_labelled_secret(scanner, name, value) => {}
        Claim::Perhaps if is_random(value) || value.split([':', ',']).any(is_mixed) => {}
        Claim::Nothing if looks_secret(value) => {}
        Claim::Perhaps | Claim::Nothing => return Err(Skipped::Ordinary),
        Claim::Public => return Err(Skipped::PublicName),
    }
    // `user:password`, or a list of tokens.
    let pieces = value.split([':', ',', ';']).filter(|piece| {
        !value.contains(char::is_whitespace) && is_mixed(piece) && could_be_password(piece)
    });
    Ok(distinct(
        [value].into_iter().chain(pieces).map(str::to_owned),
    ))
}

/// Whether the scanner would object to this line in a draft.
fn is_labelled_secret(scanner: &Scanner, name: &str, value: &str) -> bool {
    !is_plain_word(value)
        && !scanner
            .scan_secrets(&format!("{name}='{value}'"))
            .is_empty()
}

fn claim_of(name: &str) -> Claim {
    let words: Vec<_> = segments(name).collect();
    let is_credential = |word: &&str| {
        let word = word
            .strip_suffix(['s', 'S'])
            .filter(|stem| stem.len() > 4)
            .unwrap_or(word);
        VOCABULARY.password_names.has_ending_of(word)
            || VOCABULARY.token_names.has_ending_of(word)
            || is_among(&["key", "pin"], word)
    };
    let ends_plainly = words.last().is_some_and(|last| {
        VOCABULARY.descriptive_suffixes.has(last) || is_among(&PUBLIC_ENDINGS, last)
    });
    match words.iter().rposition(is_credential) {
        Some(index)
            if words[..index]
                .iter()
                .any(|word| is_among(&["public", "publishable"], word)) =>
        {
            Claim::Public
        }
        // `TOKEN_LIFETIME` is about a token; `DB_PASSWORD_PROD` holds a password.
        Some(index) if index + 1 < words.len() || is_among(&VAGUE_NAMES, words[index]) => {
            Claim::Perhaps
        }
        Some(_) => Claim::Secret,
        None if ends_plainly || words.iter().any(|word| is_among(&["public"], word)) => {
            Claim::Public
        }
        None => Claim::Nothing,
    }
}

/// A URL, or a login and a host as Go's database drivers take them.
fn is_address(value: &str) -> bool {
    let has_login = value.rsplit_once('@').is_some_and(|(login, place)| {
        login.contains(':') && place.contains(['/', '(']) && !is_random(place)
    });
    !value.contains(char::is_whitespace) && (value.contains("://") || has_login)
}

/// The password, parameters that are named as secrets, and anything random but the host.
fn secrets_in_address(address: &str) -> Vec<&str> {
    let address = address.split_once("://").map_or(address, |(_, rest)| rest);
    let (login, place) = match address.rsplit_once('@') {
        Some((login, place)) if !login.split(':').next().unwrap_or(login).contains('/') => {
            (login, place)
        }
        _ => ("", address),
    };
    let (user, password) = login.split_once(':').unwrap_or((login, ""));
    let path = place
        .split_once(['/', '?', ';'])
        .map_or("", |(_, path)| path);
    let secret_in = |piece| {
        let (name, value) = str::split_once(piece, '=').unwrap_or(("", piece));
        let is_secret = match claim_of(name) {
            Claim::Secret => could_be_password(value),
            Claim::Perhaps => is_mixed(value) || is_random(value),
            Claim::Nothing => is_random(value),
            Claim::Public => false,
        };
        is_secret.then_some(value)
    };
    let pieces = path
        .split(['/', '?', '&', ';', '#'])
        .chain([user])
        .filter_map(secret_in);
    pieces
        .chain(Some(password).filter(|password| could_be_password(password)))
        .collect()
}

fn could_be_password(value: &str) -> bool {
    value.len() >= SHORTEST && !is_common(value)
}

fn is_common(value: &str) -> bool {
    let is_reference = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '('])
            || name
                .bytes()
                .all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    });
    let is_placeholder =
        |word: &str| VOCABULARY.placeholder_markers.has(word) || VOCABULARY.generic_words.has(word);
    let is_made_of_fillers = value.split(['-', '_', ' ']).all(is_placeholder);
    is_reference
        || is_made_of_fillers
        || is_among(&ENVIRONMENTS, value)
        || value.starts_with('<') && value.ends_with('>')
}

/// Base64 can start with a slash too.
fn is_path(value: &str) -> bool {
    let is_rooted = ["/", "./", "../", "~/"]
        .iter()
        .any(|root| value.starts_with(root))
        || value.get(1..3) == Some(":\\");
    is_rooted && noise(value) < 0.45
}

fn is_random(piece: &str) -> bool {
    piece.len() >= WINDOW && noise(piece) >= 0.3
}

/// Letters with digits, as people make up a password.
fn is_mixed(piece: &str) -> bool {
    piece.len() >= 8 && piece.contains(char::is_alphabetic) && piece.contains(char::is_numeric)
}

/// With no name to go by, it takes randomness or a password's punctuation. A UUID is an id.
fn looks_secret(value: &str) -> bool {
    let is_uuid = value.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    let is_object_id = value
        .split_once('_')
        .is_some_and(|(prefix, _)| VOCABULARY.public_prefixes.has(prefix));
    let is_mailbox = value.contains('@')
        && value
            .trim_end_matches('>')
            .rsplit('.')
            .next()
            .is_some_and(is_plain_word);
    let is_punctuated = is_mixed(value)
        && value.contains(['!', '#', '$', '%', '&', '*', '?'])
        && !value.contains(' ');
    let is_noisy = value.split(['.', ',', ':', ' ']).any(is_random)
        || value.len() >= WINDOW && noise(value) >= 0.45;
    !(is_uuid || is_object_id || is_mailbox) && (is_noisy || is_punctuated)
}

fn distinct(parts: impl Iterator<Item = String>) -> Vec<String> {
    let mut parts: Vec<_> = parts.collect();
    parts.sort();
    parts.dedup();
    parts
}
