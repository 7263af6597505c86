//! Bounded steps through a text. Each takes a limit, which is what keeps the detectors linear,
//! and each returns a character boundary.

use std::ops::Range;

/// Where the run of accepted bytes that starts at `from` ends, at most `limit` bytes on.
pub fn run_end(text: &str, from: usize, limit: usize, accept: impl Fn(u8) -> bool) -> usize {
    let ahead = text.as_bytes()[from..].iter().take(limit);
    text.floor_char_boundary(from + ahead.take_while(|&&byte| accept(byte)).count())
}

/// Where the run of accepted bytes that ends at `to` starts, at most `limit` bytes back.
pub fn run_start(text: &str, to: usize, limit: usize, accept: impl Fn(u8) -> bool) -> usize {
    let behind = text.as_bytes()[..to].iter().rev().take(limit);
    text.ceil_char_boundary(to - behind.take_while(|&&byte| accept(byte)).count())
}

/// The line around `at` without its line break, cut off `limit` bytes to either side.
pub fn line_around(text: &str, at: usize, limit: usize) -> Range<usize> {
    let bytes = text.as_bytes();
    let (floor, ceiling) = (
        at.saturating_sub(limit),
        at.saturating_add(limit).min(text.len()),
    );
    let start = memchr::memrchr(b'\n', &bytes[floor..at]).map_or(floor, |found| floor + found + 1);
    let end = memchr::memchr(b'\n', &bytes[at..ceiling]).map_or(ceiling, |found| at + found);
    text.ceil_char_boundary(start)..text.floor_char_boundary(end)
}

/// The position after the spaces and tabs at `from`.
pub fn skip_blanks(text: &str, from: usize) -> usize {
    run_end(text, from, 80, is_blank)
}

/// The byte at `at`, or NUL past the end.
pub fn byte_at(text: &str, at: usize) -> u8 {
    text.as_bytes().get(at).copied().unwrap_or(0)
}

/// The byte before `at`, or NUL at the start.
pub fn byte_before(text: &str, at: usize) -> u8 {
    byte_at(text, at.wrapping_sub(1))
}

/// Where `part`, which must be a slice of `text`, lies in it.
pub fn span_of(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// The runs of letters in a text.
fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
}

/// The words of an identifier: `dbPassword2`, `DB_PASSWORD` and `db-password` have the same two.
pub fn segments(identifier: &str) -> impl Iterator<Item = &str> {
    words(identifier).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let bytes = rest.as_bytes();
            let starts_word = |at: &usize| {
                bytes[*at].is_ascii_uppercase()
                    && (!bytes[at - 1].is_ascii_uppercase() && bytes[at - 1].is_ascii()
                        || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase))
            };
            let (word, tail) =
                rest.split_at((1..bytes.len()).find(starts_word).unwrap_or(bytes.len()));
            rest = tail;
            (!word.is_empty()).then_some(word)
        })
    })
}

/// Whether `word` is one of `known`, ignoring ASCII case.
pub fn is_among(known: &[&str], word: &str) -> bool {
    known.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// Whether this is written as a word of a sentence is: `word`, `Word` or `WORD`.
pub fn is_plain_word(word: &str) -> bool {
    let mut letters = word.chars();
    letters.next().is_some_and(char::is_alphabetic)
        && (letters.all(char::is_lowercase) || word.chars().all(char::is_uppercase))
}

pub const fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Each of the three classes below takes in the one before. A look-up needs no branch, which in
/// random text would go the wrong way half of the time.
const RANKS: [u8; 256] = {
    let mut ranks = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        ranks[byte] = match byte as u8 {
            b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'_' => 3,
            b'-' => 2,
            b'+' | b'/' => 1,
            _ => 0,
        };
        byte += 1;
    }
    ranks
};

/// A letter, digit or underscore.
pub const fn is_word(byte: u8) -> bool {
    RANKS[byte as usize] >= 3
}

/// A character of the URL-safe base64 alphabet, which most tokens are made of.
pub const fn is_token(byte: u8) -> bool {
    RANKS[byte as usize] >= 2
}

/// A character of either base64 alphabet, padding aside.
pub const fn is_base64(byte: u8) -> bool {
    RANKS[byte as usize] >= 1
}

/// Anything but ASCII white space and control characters.
pub const fn is_visible(byte: u8) -> bool {
    byte > b' '
}

/// Decodes either base64 alphabet as far as it goes: padding and a cut-off end do not matter.
pub fn decode_base64(encoded: &str) -> Vec<u8> {
    use base64::Engine;
    use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};

    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        NO_PAD.with_decode_allow_trailing_bits(true),
    );
    let standard = |byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        _ => byte,
    };
    let mut digits: Vec<u8> = encoded
        .bytes()
        .take_while(|&byte| is_base64(byte))
        .map(standard)
        .collect();
    if digits.len() % 4 == 1 {
        digits.pop();
    }
    LENIENT.decode(digits).unwrap_or_default()
}
