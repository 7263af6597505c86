//! Steps from word to word within a line.

use std::ops::Range;

use crate::scan::text::{byte_at, byte_before, is_blank, is_word, run_end, run_start};

const LONGEST: usize = 48;

fn is_name_part(character: char) -> bool {
    character.is_alphabetic() || matches!(character, '-' | '\'' | '’')
}

/// The word at `from`, with its hyphens and apostrophes. It may be empty.
pub fn word_at(text: &str, from: usize) -> &str {
    let letters = text[from..].chars().take(LONGEST);
    let length: usize = letters
        .take_while(|&c| is_name_part(c))
        .map(char::len_utf8)
        .sum();
    text[from..from + length].trim_end_matches(|c: char| !c.is_alphabetic())
}

/// The word before `to`, from which only blanks and an abbreviation's dot may part it.
pub fn word_before(text: &str, to: usize) -> Option<Range<usize>> {
    let end = run_start(text, to, 2, is_blank);
    let end = end - usize::from(byte_before(text, end) == b'.');
    let letters = text[..end].chars().rev().take(LONGEST);
    let length: usize = letters
        .take_while(|&c| is_name_part(c))
        .map(char::len_utf8)
        .sum();
    let word = text[end - length..end].trim_start_matches(|c: char| !c.is_alphabetic());
    (!word.is_empty()).then(|| end - word.len()..end)
}

pub fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

/// The end of the digits at `from`, or of the first few if there are more than any form has.
pub fn digits_end(text: &str, from: usize) -> usize {
    run_end(text, from, 10, |byte| byte.is_ascii_digit())
}

pub fn blanks_end(text: &str, from: usize) -> usize {
    run_end(text, from, 2, is_blank)
}

/// Whether a value can start here without being the tail of a word or a figure.
pub fn can_start_at(text: &str, at: usize) -> bool {
    match byte_before(text, at) {
        b'.' | b'-' | b'/' => !byte_at(text, at.wrapping_sub(2)).is_ascii_digit(),
        b'_' => !is_word(byte_at(text, at.wrapping_sub(2))),
        _ => !text[..at].ends_with(char::is_alphanumeric),
    }
}

/// Whether a value can end here without cutting into a word or a figure.
pub fn can_end_at(text: &str, at: usize) -> bool {
    match byte_at(text, at) {
        b'.' | b'-' | b'/' | b':' => !byte_at(text, at + 1).is_ascii_digit(),
        b'_' => !is_word(byte_at(text, at + 1)),
        _ => !text[at..].starts_with(char::is_alphanumeric),
    }
}
