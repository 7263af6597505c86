//! The view with lines joined where a mail client, a terminal or an editor cut a value in two.
//!
//! A break is closed only if the characters on its two sides could be one value. Closing every
//! break would glue sentences and settings together, and cost a second scan of every text.

use super::view::{Edit, Excerpts, View};
use crate::scan::text::{
    byte_at, byte_before, is_blank, is_plain_word, is_token, is_visible, is_word, run_end,
    run_start,
};

/// The columns at which programs wrap.
const USUAL_WIDTHS: [usize; 9] = [60, 64, 70, 72, 76, 78, 80, 100, 120];
/// How much of the word on each side of a break is looked at.
const REACH: usize = 32;

pub fn view(text: &str) -> View {
    let mut excerpts = Excerpts::of(text);
    let (mut line_start, mut previous_width) = (0, 0);
    for newline in memchr::memchr_iter(b'\n', text.as_bytes()) {
        let end = newline - usize::from(byte_before(text, newline) == b'\r');
        let width = end - line_start;
        if width >= 4 && may_end_part(byte_before(text, end)) {
            let is_full = width == previous_width || USUAL_WIDTHS.contains(&width);
            if let Some(fold) = fold(text, end, newline + 1, is_full) {
                excerpts.apply(fold);
            }
        }
        (line_start, previous_width) = (newline + 1, width);
    }
    excerpts.finish()
}

fn may_end_part(byte: u8) -> bool {
    byte.is_ascii_graphic() && byte != b'>'
}

/// The edit that closes the break from `end` to `next_line`, with the indent or `>` after it.
fn fold(text: &str, mut end: usize, next_line: usize, is_full: bool) -> Option<Edit> {
    let mut resume = run_end(text, next_line, 40, |byte| is_blank(byte) || byte == b'>');
    let first = byte_at(text, resume);
    if matches!(first, b'"' | b'\'') && byte_before(text, end) == first {
        // String literals on consecutive lines are one string in C and Python.
        (end, resume) = (end - 1, resume + 1);
    } else if !first.is_ascii_graphic()
        || !is_full && !is_token(first) && !b"+/=.:@!#%".contains(&first)
    {
        return None;
    }
    let is_part = |byte| is_visible(byte) && byte != b'<' && byte != b'>';
    let tail = &text[run_start(text, end, REACH, is_part)..end];
    let head = &text[resume..run_end(text, resume, REACH, is_part)];
    let is_one_value =
        could_be_one_value(tail, head) || is_full && is_amid_mixed_case(text, end, resume);
    let starts_afresh = || {
        let word = head.trim_end_matches(['.', ',', ':']);
        is_setting(head)
            || !is_full && word.len() > 2 && is_plain_word(word) && is_pronounceable(word)
    };
    (is_one_value && !starts_afresh()).then(|| Edit::remove(end..resume))
}

fn could_be_one_value(tail: &str, head: &str) -> bool {
    let ends_with_digit = tail.ends_with(|c: char| c.is_ascii_digit());
    if ends_with_digit && head.starts_with(|c: char| c.is_ascii_digit()) {
        return true;
    }
    let has_mark = |part: &str| {
        part.bytes().fold(false, |has, byte| {
            has | byte.is_ascii_digit() | (byte == b'@')
        })
    };
    tail.len() + head.len() >= 8
        && (has_mark(tail) || has_mark(head) || humps(tail) + humps(head) >= 3)
}

/// Whether the break is among random letters, even if those come in short groups.
fn is_amid_mixed_case(text: &str, end: usize, resume: usize) -> bool {
    let is_grouped = |byte: u8| byte.is_ascii_alphanumeric() || byte == b' ';
    let before = &text[run_start(text, end, 20, is_grouped)..end];
    humps(before) + humps(&text[resume..run_end(text, resume, 20, is_grouped)]) >= 2
}

/// How often a capital follows a small letter or a digit.
fn humps(part: &str) -> usize {
    let is_hump = |pair: &&[u8]| {
        (pair[0].is_ascii_lowercase() | pair[0].is_ascii_digit()) & pair[1].is_ascii_uppercase()
    };
    part.as_bytes().windows(2).filter(is_hump).count()
}

/// Whether a line opens with `NAME=value` or `name:`, as opposed to the padded end of base64.
fn is_setting(head: &str) -> bool {
    let (name, rest) = head.split_at(run_end(head, 0, REACH, is_word));
    let is_name = name.len() > 2 && name.split('_').all(is_plain_word);
    is_name
        && (rest == ":" || rest.starts_with('=') && (name.contains('_') || !rest.ends_with('=')))
}

fn is_pronounceable(word: &str) -> bool {
    word.contains(|c| "aeiouyäöüAEIOU".contains(c))
}
