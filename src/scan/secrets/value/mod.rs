//! Reads a value out of a text, and judges whether it is a secret given what introduced it.

mod innocent;
mod judge;
mod shape;

use std::ops::Range;

pub use self::innocent::{is_jumble, is_ordinary};
pub use self::judge::judge;
pub use self::shape::{SYMBOLS, Shape, is_unmistakable};
use crate::scan::finding::Level;
use crate::scan::randomness::{is_symbol_soup, surprise};
use crate::scan::rules::Expect;
use crate::scan::text::{
    byte_at, byte_before, is_plain_word, is_visible, is_word, run_end, segments,
};

const LONGEST: usize = 8192;
const MOST_OPERATORS: usize = 8;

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
        let is_tripled =
            rest.starts_with("\"\"\"") || rest.starts_with("'''") || rest.starts_with("```");
        let start = at + if is_tripled { 3 } else { open.len_utf8() };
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
        let (mut operators, is_among_settings) = (0, byte_before(text, start) == b'=');
        let is_end = |&(at, character): &(usize, char)| {
            // A chain of names would otherwise be read to its end once for each of them.
            operators += usize::from(matches!(character, '=' | ':' | '|' | '?'));
            character <= ' '
                || operators > MOST_OPERATORS
                || ends_bare_value(rest, at, is_among_settings)
        };
        let value = &rest[..rest
            .char_indices()
            .find(is_end)
            .map_or(rest.len(), |(at, _)| at)];
        let value = soup(rest, value).unwrap_or_else(|| {
            std::iter::successors(Some(value), |value| without_punctuation(value))
                .last()
                .unwrap_or(value)
        });
        Self {
            span: start..start + value.len(),
            setting: Setting::Bare,
        }
    }

    pub fn judge(&self, text: &str, expect: Expect) -> Option<Level> {
        judge(&text[self.span.clone()], expect, self.setting)
    }

    pub fn shape(&self, text: &str) -> Option<Shape> {
        Shape::of(&text[self.span.clone()])
    }
}

/// The first word of `rest`, if it is a soup of symbols. What looks like syntax in it and ended
/// the value at `cut` is part of it, unless a setting or a tag follows there.
fn soup<'t>(rest: &'t str, cut: &'t str) -> Option<&'t str> {
    const LIMIT: usize = 32;
    let is_inside = |byte| is_visible(byte) && !b"\"'`\\".contains(&byte);
    let word = &rest[..run_end(rest, 0, LIMIT, is_inside)];
    let is_followed = word.get(cut.len()..).is_none_or(|tail| {
        tail.starts_with("</") || tail.starts_with(['&', ';', ',']) && tail.contains('=')
    });
    let whole = if is_followed { cut } else { word };
    (whole.len() < LIMIT)
        .then(|| whole.trim_end_matches(['.', ',']))
        .filter(|whole| is_symbol_soup(whole))
}

/// Whether the syntax around an unquoted value resumes at `at`. Passwords hold symbols too, so
/// `;`, `&` and `<` end a value only if what follows them looks like syntax.
fn ends_bare_value(word: &str, at: usize, is_among_settings: bool) -> bool {
    let then = || {
        let end = run_end(word, at + 1, 32, is_word);
        (&word[at + 1..end], byte_at(word, end))
    };
    let is_setting = || {
        let (name, sign) = then();
        let is_worded = segments(name).all(|word| word.len() > 1 && is_plain_word(word))
            && surprise(name) < 8.0;
        let is_name = name.starts_with(char::is_alphabetic)
            && (is_worded || name.bytes().all(|byte| byte.is_ascii_lowercase()));
        at > 0
            && is_name
            && (sign == b'=' && is_among_settings || sign == b':' && word.as_bytes()[at] == b',')
    };
    match word.as_bytes()[at] {
        b'"' | b'\'' | b'`' => {
            !byte_at(word, at + 1).is_ascii_alphanumeric() || word[..at].ends_with(['(', '['])
        }
        b'\\' => matches!(byte_at(word, at + 1), b'n' | b'r' | b'"' | b'\''),
        b'<' => at > 0 && matches!(then(), (_, b'>' | b'/') | ("a" | "span" | "br", b' ')),
        b'&' => {
            is_setting()
                || matches!(then(), ("amp" | "quot" | "lt" | "gt" | "nbsp", b';'))
                || word[at..].starts_with("&#x")
                || word[at..].starts_with("&#3")
        }
        b';' | b',' => {
            is_setting() || matches!(then(), ("User" | "Initial" | "Integrated" | "Data", b' '))
        }
        b')' => byte_at(word, at + 1) == b']' && byte_at(word, at + 2) == b'(',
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
