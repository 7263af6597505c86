//! Recognises what stands in the place of a secret without being one.
//!
//! Only the value is looked at. Nothing near it, such as a comment that calls it an example, can
//! make a real secret pass.

use super::value::{SYMBOLS, is_jumble};
use crate::scan::randomness::{is_filler, looks_random, noise};
use crate::scan::text::{is_plain_word, is_word, segments};
use crate::scan::vocabulary::VOCABULARY;

/// Whether this is a placeholder, a masked value or a reference to a secret kept elsewhere.
pub fn is_stand_in(value: &str) -> bool {
    is_made_up(value)
        || is_reference(value)
        || is_masked(value)
        || is_worded(value)
        || is_stock_word(value)
}

/// Whether something in the shape of a token was typed to show the shape.
pub fn is_made_up(value: &str) -> bool {
    const MARKERS: [&str; 7] = [
        "EXAMPLE", "example", "Example", "REDACTED", "xxxxxx", "XXXXXX", "YOUR_",
    ];
    // A marker that was added to a whole token does not unmake the token.
    let is_marked = |marker: &&str| {
        value.contains(marker)
            && value
                .split(marker)
                .all(|part| part.len() < 32 || !looks_random(part))
    };
    is_filler(value) || MARKERS.iter().any(is_marked)
}

fn is_reference(value: &str) -> bool {
    const BRACKETS: [(&str, &str); 8] = [
        ("<", ">"),
        ("[", "]"),
        ("{", "}"),
        ("(", ")"),
        ("%", "%"),
        ("__", "__"),
        ("@", "@"),
        ("‹", "›"),
    ];
    const OPENERS: [&str; 13] = [
        "sops:",
        "ssm:",
        "env:",
        "file:",
        "<",
        "[REDACTED",
        "%(",
        "%s",
        "#{",
        "@Microsoft.",
        "vault:",
        "ENC[",
        "ENC(",
    ];
    let is_variable = |name: &str| {
        let name = name.trim_start_matches("env:");
        let is_identifier = name
            .bytes()
            .all(|byte| is_word(byte) || b".->[]'\"".contains(&byte));
        is_identifier
            && (!name.contains(char::is_lowercase)
                || segments(name).any(|word| VOCABULARY.password_names.has(word))
                || !looks_random(name) && !has_number(name))
    };
    let inside = BRACKETS
        .iter()
        .find_map(|(open, close)| value.strip_prefix(open)?.strip_suffix(close));
    if let Some(inside) = inside {
        // ODBC quotes with braces, and people fill in a template without removing its brackets.
        let is_random = inside.len() >= 12 && inside.bytes().all(is_word) && noise(inside) >= 0.45;
        let is_password = has_number(inside)
            && !inside.contains(' ')
            && (inside.contains(['!', '$', '*', '#'])
                || inside.contains(SYMBOLS) && is_jumble(inside));
        return !is_random && !is_password;
    }
    OPENERS.iter().any(|opener| value.starts_with(opener))
        && (value.contains(['[', '(', ':']) || !is_jumble(value))
        || ["${", "{{", "$(", "://", "→"]
            .iter()
            .any(|sign| value.contains(sign))
        || value.strip_prefix('$').is_some_and(is_variable)
        || is_path(value)
}

fn has_number(text: &str) -> bool {
    text.bytes().filter(u8::is_ascii_digit).count() > 1
}

fn is_path(value: &str) -> bool {
    let is_rooted = ["/", "./", "../", "~/"]
        .iter()
        .any(|root| value.starts_with(root))
        || value.contains(":\\");
    let is_word_like = |step: &str| step.len() > 2 && step.split(['-', '_']).all(is_plain_word);
    let is_file = value.rsplit_once('.').is_some_and(|(_, ending)| {
        [
            "pem", "key", "gz", "zip", "csv", "pdf", "png", "sql", "log", "js", "ts", "tsx", "py",
            "php", "pfx", "jks", "crt", "pub", "kdbx", "xml", "toml", "txt", "json", "yaml", "yml",
            "env", "p12", "conf", "html", "md",
        ]
        .contains(&ending)
    });
    is_file
        || (is_rooted || value.split('/').filter(|step| is_word_like(step)).count() > 1)
            && noise(value) < 0.4
}

fn is_masked(value: &str) -> bool {
    ["...", "…", "***", "•••", "●●", "###", "???"]
        .iter()
        .any(|mask| value.contains(mask))
}

/// Whether the value says in words that it is not the real one.
fn is_worded(value: &str) -> bool {
    let only_counts = value
        .split(|c: char| !c.is_ascii_digit())
        .all(|digits| "01234567890".contains(digits));
    let is_unadorned = value
        .chars()
        .all(|c| c.is_alphanumeric() || " _-.:".contains(c));
    let mut words = segments(value).peekable();
    let is_generic = words.peek().is_some() && words.all(|word| VOCABULARY.generic_words.has(word));
    let is_marked = || segments(value).any(|word| VOCABULARY.placeholder_markers.has(word));
    only_counts && (is_generic && is_unadorned || is_marked() && !is_jumble(value))
}

/// The passwords of manuals, however they are spelt: `s3cr3t`, `hunter2`, `MyStr0ngP@ssword!`.
fn is_stock_word(value: &str) -> bool {
    let plain = |sign| {
        "01345@$"
            .find(sign)
            .map_or(sign, |index| char::from(b"oieasas"[index]))
    };
    let spelt = |value: &str| value.chars().map(plain).collect::<String>();
    let describes_itself = || {
        let stem = value.trim_end_matches(['!', '#', '$']);
        let stem = ["1234", "123", "1"]
            .iter()
            .find_map(|count| stem.strip_suffix(count))
            .unwrap_or(stem);
        let words = spelt(stem);
        segments(&words).all(|word| {
            VOCABULARY.generic_words.has(word) || VOCABULARY.self_descriptions.has(word)
        }) && segments(&words).any(|word| VOCABULARY.self_descriptions.has(word))
            && !words.contains(char::is_numeric)
    };
    value.len() <= 32
        && (VOCABULARY.generic_words.has(value)
            || VOCABULARY.generic_words.has(&spelt(value))
            || describes_itself())
}
