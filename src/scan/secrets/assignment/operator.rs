//! A value after an operator: `name = value`, `name: value`, `| name | value |`, and the fallbacks
//! `${name:-value}` and `name || "value"`.

use super::starts_line;
use crate::scan::secrets::name::Name;
use crate::scan::secrets::value::{Setting, Shape, Value, is_ordinary};
use crate::scan::text::{
    byte_at, is_plain_word, is_visible, is_word, line_around, run_end, segments, skip_blanks,
};
use crate::scan::vocabulary::VOCABULARY;

/// Longest first, where one starts with another.
const OPERATORS: [&str; 12] = [
    "<- ", "===", "==", "=>", ":=", "?=", ":-", "||", "??", "=", ":", "|",
];

/// The value after the operator that follows a name and the quotes that end at `closed`.
pub fn after_operator(text: &str, name: &Name, closed: usize) -> Option<Value> {
    let at = skip_blanks(text, closed);
    let touches_name = at == name.span.end;
    let is_for_shell = || name.is_variable() || name.word.starts_with("--");
    let operator = match OPERATORS
        .into_iter()
        .find(|sign| text[at..].starts_with(sign))?
    {
        // In `NAME==x`, the second sign is part of the value.
        "==" if touches_name && is_for_shell() => "=",
        operator => operator,
    };
    let start = skip_blanks(text, at + operator.len());
    let touches_value = start == at + operator.len();

    let mut value = match operator {
        ":" if touches_value && is_in_path(text, name, touches_name, start) => return None,
        "|" if !is_in_row(text, name, at) => return None,
        // In `password= user=shop` the password is empty.
        "=" if touches_name && !touches_value && is_setting(text, start) => return None,
        ":" => unwrapped(text, past_line_break(text, start)),
        _ => unwrapped(text, start),
    };
    let word = &text[value.span.clone()];
    if !can_follow(operator, name, word, value.setting) {
        return None;
    }
    // Code could have a variable here. An environment, a connection string and YAML cannot.
    let is_literal = match operator {
        "=" if touches_name && touches_value => is_for_shell() || b";?&".contains(&name.sign),
        ":" if matches!(byte_at(text, value.span.end), 0 | b'\n' | b'\r') => {
            name.is_variable() || is_yaml_password(text, name, word)
        }
        _ => false,
    };
    if is_literal {
        value.setting = Setting::Literal;
    }
    Some(value)
}

/// A declaration with a type in it: `name: &str = "…"`, `name string = "…"`, `name[] = "…"`.
pub fn after_type(text: &str, _: &Name, closed: usize) -> Option<Value> {
    let end = run_end(text, closed, 32, |byte| {
        is_word(byte) || b" :&'[]<>?|()".contains(&byte)
    });
    let is_type = || end > closed + 1 && text[closed..end].split_ascii_whitespace().count() <= 4;
    let start = (text[end..].starts_with("= ") && is_type()).then(|| skip_blanks(text, end + 1))?;
    let mut value = unwrapped(text, start);
    let is_quoted = value.setting == Setting::Literal;
    // `WHERE password IS NULL AND role = 'editor'` has this form too.
    value.setting = Setting::Bare;
    let last = segments(&text[closed..end]).last();
    (is_quoted && !last.is_some_and(|word| VOCABULARY.id_nouns.has(word))).then_some(value)
}

/// Whether a colon only separates the parts of `Secret::new`, of `arn:…:secret:shop` or of a key
/// in a cache such as `"token:4f2a…"`.
fn is_in_path(text: &str, name: &Name, touches_name: bool, start: usize) -> bool {
    let is_cache_key = touches_name && name.sign == b'"' && !name.is_plain_password();
    is_cache_key || name.sign == b':' || byte_at(text, start) == b':'
}

/// Outside a table row, a bar is a pipe or a choice.
fn is_in_row(text: &str, name: &Name, bar: usize) -> bool {
    let lead = text[line_around(text, bar, 200).start..bar].trim_start_matches([' ', '>']);
    lead.starts_with('|') || bar > name.span.end && starts_line(text, name)
}

fn can_follow(operator: &str, name: &Name, word: &str, setting: Setting) -> bool {
    let is_prose = || setting == Setting::Bare && is_ordinary(word);
    // As in a file of translations.
    let is_caption =
        || is_plain_word(word) && (word.starts_with(char::is_uppercase) || !name.is_unambiguous());
    match operator {
        "=" | ":-" | "?=" => true,
        ":" | "|" | "=>" => name.is_variable() || !is_caption() && !is_prose(),
        // Only code has the other operators, and it quotes its literals.
        _ => setting == Setting::Literal,
    }
}

/// After a colon, steps to a value that stands below its name or in the next cell.
fn past_line_break(text: &str, at: usize) -> usize {
    let mark_end = run_end(text, at, 2, |byte| b"|>-".contains(&byte));
    let next_cell = text[at..]
        .starts_with("| ")
        .then(|| skip_blanks(text, mark_end));
    alone_below(text, mark_end).or(next_cell).unwrap_or(at)
}

/// If the line ends at `from`, the start of a word that has the next line to itself.
fn alone_below(text: &str, from: usize) -> Option<usize> {
    matches!(byte_at(text, from), b'\n' | b'\r').then_some(())?;
    let is_space = |byte: u8| byte.is_ascii_whitespace();
    let mut start = run_end(text, from, 80, is_space);
    if text[start..].starts_with("```") {
        start = run_end(text, start + 3, 80, is_space);
    }
    let end = run_end(text, start, 512, is_visible);
    let is_alone = matches!(byte_at(text, skip_blanks(text, end)), 0 | b'\n' | b'\r');
    let word = &text[start..end];
    (is_alone && !word.ends_with(':') && !is_ordinary(word)).then_some(start)
}

/// A line that is nothing but `password: smallletters`.
fn is_yaml_password(text: &str, name: &Name, value: &str) -> bool {
    let lead = &text[line_around(text, name.span.start, 40).start..name.span.start];
    let is_small = value.chars().all(|c| c.is_lowercase() || c == '-');
    name.is_plain_password() && lead.trim().is_empty() && value.len() >= 8 && is_small
}

fn is_setting(text: &str, at: usize) -> bool {
    let end = run_end(text, at, 32, is_word);
    byte_at(text, end) == b'=' && byte_at(text, end + 1).is_ascii_alphanumeric()
}

/// The value at `at`, or the literal inside `b"…"`, `["…"]` or a call such as `Some("…")`.
fn unwrapped(text: &str, at: usize) -> Value {
    let start = text.len() - text[at..].strip_prefix("new ").unwrap_or(&text[at..]).len();
    let quote = run_end(text, start, 48, |byte| {
        is_word(byte) || b".:@[](#".contains(&byte)
    });
    if quote > start && matches!(byte_at(text, quote), b'"' | b'\'') {
        let (wrapper, inner) = (&text[start..quote], Value::at(text, quote));
        let is_prefix =
            (wrapper.len() == 1 || wrapper == "r#") && inner.setting == Setting::Literal;
        // Many calls look a secret up by its name, so the literal must look like one itself.
        let looks_secret = |shape| match shape {
            Shape::Password | Shape::Token => true,
            Shape::Numbered | Shape::Id => {
                !segments(wrapper).any(|word| VOCABULARY.lookup_verbs.has(word))
            }
            Shape::Passphrase => false,
        };
        if is_prefix || wrapper.ends_with('(') && inner.shape(text).is_some_and(looks_secret) {
            return inner;
        }
    }
    Value::at(text, at)
}
