//! Private keys in PEM, OpenSSH, OpenPGP and PuTTY form, whole or with either end cut off.

use super::placeholder::is_made_up;
use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::randomness::looks_random;
use crate::scan::text::{
    byte_at, byte_before, decode_base64, is_plain_word, line_around, run_end, run_start,
};

pub const PRIVATE_KEY: Kind = Kind {
    id: "private_key",
    class: Class::Secret,
    evidence: Evidence::Shape,
    description: "Private key",
};

pub const ARMOUR_ANCHORS: &[&str] = &[
    "PRIVATE KEY-",
    "PRIVATE KEY -",
    "PRIVATE KEY BLOCK-",
    "Private-Lines:",
];

/// How the base64 of a DER sequence of a key's size starts, and that of OpenSSH's magic string.
pub const BODY_ANCHORS: &[&str] = &[
    "MII",
    "MIG",
    "MIH",
    "MHcCAQ",
    "MHQCAQ",
    "MC4CAQ",
    "MEECAQ",
    "MEcCAQ",
    "MFECAQ",
    "b3BlbnNzaC1rZXkt",
];

/// A word this long that looks random is a line of a key.
const SHORTEST_LINE: usize = 20;
/// Room for `Proc-Type`, `Version` and `Comment` lines before the body.
const LONGEST_PREAMBLE: usize = 200;

/// The key that the BEGIN or END line at `at` belongs to.
pub fn armoured(text: &str, at: usize) -> Option<Hit<'static>> {
    let label_start = run_start(text, at, 32, |byte| {
        byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' '
    });
    let start = run_start(text, label_start, 5, |byte| byte == b'-');
    let label_end = run_end(text, at, 20, |byte| {
        byte.is_ascii_alphabetic() || byte == b' '
    });
    let end = run_end(text, label_end, 5, |byte| byte == b'-');
    let span = match text[label_start..at].split_whitespace().next() {
        Some("BEGIN") => start..end_of_key(text, first_line(text, end)?),
        Some("END") => start_of_body(text, start)?..end,
        _ if text[at..].starts_with("Private-Lines:") => {
            at..end_of_key(text, first_line(text, end)?)
        }
        _ => return None,
    };
    Some(PRIVATE_KEY.at(span, Level::Certain))
}

/// The key whose body starts at `at`, known by its first bytes alone.
pub fn bare(text: &str, at: usize) -> Option<Hit<'static>> {
    let head = &text[at..run_end(text, at, 40, is_digit)];
    if head.len() < 40
        || is_digit(byte_before(text, at))
        || !opens_private_key(&decode_base64(head))
    {
        return None;
    }
    let end = end_of_key(text, at);
    // The first 64 characters of an OpenSSH key are the same for everyone.
    let shortest = if head.starts_with('M') { 60 } else { 100 };
    (end - at >= shortest).then(|| PRIVATE_KEY.at(at..end, Level::Certain))
}

/// PKCS #1, #8 and #12 and SEC 1 open with a version number, or else with the PBES2 identifier.
/// Certificates, requests and public keys do neither.
fn opens_private_key(bytes: &[u8]) -> bool {
    const PBES2: &[u8] = b"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x05\x0d";
    let opens_with_version = |content: &[u8]| {
        matches!(
            content,
            [0x02, 0x01, 0x00 | 0x01 | 0x03, 0x02 | 0x04 | 0x30, ..]
        )
    };
    bytes.starts_with(b"openssh-key-v1\0")
        || inside_sequence(bytes).is_some_and(|content| {
            opens_with_version(content)
                || inside_sequence(content).is_some_and(|inner| inner.starts_with(PBES2))
        })
}

fn inside_sequence(der: &[u8]) -> Option<&[u8]> {
    match der {
        [0x30, 0x82, _, _, content @ ..]
        | [0x30, 0x81, _, content @ ..]
        | [0x30, _, content @ ..] => Some(content),
        _ => None,
    }
}

/// The start of the first line of key material after a BEGIN line.
fn first_line(text: &str, from: usize) -> Option<usize> {
    let mut at = from;
    while at < (from + LONGEST_PREAMBLE).min(text.len()) && !text[at..].starts_with("-----") {
        let end = run_end(text, at, 80, is_digit);
        let is_cut_short = text[end..].starts_with("...") || text[end..].starts_with('…');
        let is_hex = text[at..end].bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_line(&text[at..end]) && !is_hex && !(is_cut_short && end - at < 60) {
            return Some(at);
        }
        at = text.ceil_char_boundary(end + 1);
    }
    None
}

/// The end of the lines of base64 that start at `from`, with the END line if one follows.
fn end_of_key(text: &str, from: usize) -> usize {
    let mut end = from;
    loop {
        if let Some(start) = behind_prefix(text, end) {
            end = start;
        }
        let start = after_line_break(text, end);
        if text[start..].starts_with("-----END") {
            let label_end = run_end(text, start + 5, 48, |byte| {
                byte.is_ascii_alphanumeric() || byte == b' '
            });
            return run_end(text, label_end, 5, |byte| byte == b'-');
        }
        let word = &text[start..run_end(text, start, usize::MAX, is_digit)];
        let next = after_line_break(text, start + word.len());
        let has_line_to_itself = byte_at(text, start + word.len()) != b' ' && !is_plain_word(word);
        let is_body = word.len() >= SHORTEST_LINE
            || word.ends_with('=')
            || has_line_to_itself
            || text[next..].starts_with("-----END");
        if word.is_empty() || !is_body {
            return end;
        }
        end = start + word.len();
    }
}

/// Where the key goes on in the next line, if that starts with something else, as in the output of grep or a log.
fn behind_prefix(text: &str, end: usize) -> Option<usize> {
    let rest = text[end..].trim_start_matches('\r').strip_prefix('\n')?;
    let mut lines = rest[..rest.floor_char_boundary(2 * LONGEST_PREAMBLE + 160)].lines();
    let line = lines.next()?.trim_end();
    let word = line
        .trim_end_matches(|c: char| c.is_ascii() && is_digit(c as u8))
        .len();
    let is_last = word < line.len() && lines.next().is_some_and(|next| next.contains("-----END"));
    let start = line
        .find("-----END")
        .or((is_last || line.len() - word >= 60).then_some(word))?;
    Some(text.len() - rest.len() + start)
}

/// Steps over white space, `\n` escapes, and the quotes and marks that lines of a string carry.
fn after_line_break(text: &str, from: usize) -> usize {
    let mut at = from;
    while at < from + 80 {
        at += match text.as_bytes()[at..] {
            [b'\\', b'n' | b'r', ..] => 2,
            [b' ', b'+', b' ' | b'\n', ..] => 2,
            [
                b' ' | b'\t' | b'\r' | b'\n' | b'\\' | b'"' | b'\'' | b',' | b'>' | b'#',
                ..,
            ] => 1,
            _ => break,
        };
    }
    at
}

/// The start of the lines of base64 that stand before an END line.
fn start_of_body(text: &str, end_line: usize) -> Option<usize> {
    let mut body = None;
    let mut at = end_line;
    for index in 0.. {
        let end = run_start(text, at, 40, |byte| {
            byte.is_ascii_whitespace() || byte == b'>'
        });
        at = run_start(text, end, usize::MAX, is_digit);
        let is_whole_line = line_around(text, at, 8).start + 4 >= at;
        if is_line(&text[at..end]) {
            body = Some(at);
        } else if at == end || index > 1 || !is_whole_line {
            break;
        }
    }
    body
}

fn is_line(word: &str) -> bool {
    word.len() >= SHORTEST_LINE
        && (word.starts_with("b3BlbnNzaC1r") || looks_random(word) && !is_made_up(word))
}

fn is_digit(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}
