//! Picks the words near a name that stand out from prose and code. This runs wherever a name
//! occurs, so it looks at each byte once and allocates nothing.

use std::ops::Range;

use crate::scan::secrets::value::Value;
use crate::scan::text::{
    byte_at, byte_before, is_visible, is_word, line_around, run_end, run_start, span_of,
};

/// How far from its name a value may start.
const AHEAD: usize = 160;
const BEHIND: usize = 80;
/// How much of a word is looked at.
const LONGEST_WORD: usize = 128;

const MOST_CANDIDATES: usize = 6;

/// A value that is worth weighing.
pub struct Candidate {
    /// Where it starts, with its opening quote.
    pub at: usize,
    pub value: Value,
}

impl Candidate {
    pub fn is_quoted(&self) -> bool {
        self.at < self.value.span.start
    }
}

/// The candidates after a name, up to the next tag. The unescaped view has no tags.
pub fn after(text: &str, from: usize) -> impl Iterator<Item = Candidate> {
    let ahead = &text.as_bytes()[from..text.floor_char_boundary(from + AHEAD)];
    let is_stop = |at: &usize| {
        let (before, after) = (byte_before(text, from + at), byte_at(text, from + at + 1));
        match ahead[*at] {
            b'<' => after == b'/' || after.is_ascii_lowercase() && b" >\n".contains(&before),
            b'>' => before == b'"',
            _ => true,
        }
    };
    let end = match memchr::memchr3_iter(b'<', b'>', 0, ahead).find(is_stop) {
        Some(stop) => from + stop,
        None => run_end(text, from + ahead.len(), LONGEST_WORD, is_visible),
    };
    within(text, from..end, true).take(MOST_CANDIDATES)
}

/// The candidates before a name in its line.
pub fn before(text: &str, to: usize) -> impl Iterator<Item = Candidate> {
    let start = line_around(text, to, BEHIND).start;
    let start = memchr::memrchr2(b'>', 0, &text.as_bytes()[start..to]).map_or_else(
        || run_start(text, start, LONGEST_WORD, is_visible),
        |stop| start + stop + 1,
    );
    within(text, start..to, false).filter(move |candidate| candidate.value.span.end <= to)
}

fn within(text: &str, span: Range<usize>, follows_name: bool) -> impl Iterator<Item = Candidate> {
    let mut previous = "";
    let words = text[span.clone()]
        .split_ascii_whitespace()
        .filter_map(move |word| {
            // Here even a plain word may be the password.
            let is_called = match std::mem::replace(&mut previous, word) {
                "lautet" => true,
                "is" | "ist" => !word.starts_with(char::is_alphabetic),
                _ => false,
            };
            let may_open_phrase = matches!(
                word.as_bytes(),
                [b'"' | b'\'', .., b'a'..=b'z'] | [0xe2, 0x80, 0x9e, ..]
            );
            (is_called || may_open_phrase || stands_out(word))
                .then_some((span_of(text, word), is_called))
        });
    words.flat_map(move |(word, is_called)| {
        let is_rest_of_name = follows_name && word.start == span.start;
        starts(text, word, is_rest_of_name)
            .map(|at| Candidate {
                at,
                value: Value::at(text, at),
            })
            .filter(move |candidate| is_called || stands_out(&text[candidate.value.span.clone()]))
    })
}

/// Where a value may start in a word: at its head, and at the quotes in `call("…","…")`.
fn starts(text: &str, word: Range<usize>, is_rest_of_name: bool) -> impl Iterator<Item = usize> {
    let head = word.start + usize::from(b"([>".contains(&byte_at(text, word.start)));
    let quotes = (head + 1..word.end).filter(|&at| {
        matches!(byte_at(text, at), b'"' | b'\'' | b'`')
            && b"([{=,:".contains(&byte_before(
                text,
                at - usize::from(byte_before(text, at) == b'b'),
            ))
    });
    (!is_rest_of_name)
        .then(|| past_label(text, head))
        .into_iter()
        .chain(quotes)
}

/// Steps to the value in `label=value`, and to the password in `user:password`.
fn past_label(text: &str, at: usize) -> usize {
    let is_option = text[at..].starts_with("--");
    let end = run_end(text, at, 48, |byte| {
        is_word(byte) || is_option && b"-.".contains(&byte)
    });
    let (label, next) = (&text[at..end], byte_at(text, end + 1));
    let is_label = match byte_at(text, end) {
        b':' => !label.contains(char::is_uppercase),
        b'=' => {
            !label.contains(char::is_uppercase)
                || !label.contains(|c: char| c.is_lowercase() || c.is_numeric())
        }
        _ => false,
    };
    let has_value = is_visible(next) && !b"/:=\"'`".contains(&next);
    if is_label && label.len() > 2 && has_value {
        end + 1
    } else {
        at
    }
}

/// Whether a word has a digit, or more capitals and signs than words have.
fn stands_out(word: &str) -> bool {
    const WEIGHTS: [i8; 256] = {
        let mut weights = [0; 256];
        let mut byte = 0;
        while byte < 256 {
            weights[byte] = match byte as u8 {
                b'0'..=b'9' => 3,
                b'A'..=b'Z' | b'-' | b' ' | b'!' | b'#' | b'@' | b'%' => 1,
                // An escape is undone in a view, and the word is looked at there.
                b'\\' => i8::MIN,
                _ => 0,
            };
            byte += 1;
        }
        weights
    };
    let weights = word
        .bytes()
        .map(|byte| i32::from(WEIGHTS[usize::from(byte)]));
    word.len() >= 6 && weights.sum::<i32>() >= 3
}
