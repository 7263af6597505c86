//! A value given to a name, in whatever notation: `.env`, YAML, JSON, XML, INI, code, connection
//! strings, query strings, command-line options and the row of a two-column table.

mod operator;
mod record;

use self::operator::{after_operator, after_type};
use self::record::{in_element, in_value_field};
use super::name::{self, Name};
use super::prose::past_successor;
use super::value::{Setting, Value, is_ordinary};
use crate::scan::hit::Hit;
use crate::scan::rules::Expect;
use crate::scan::text::{
    byte_at, byte_before, is_blank, is_word, line_around, run_end, run_start, segments, skip_blanks,
};

/// The secret given to a name, in the first notation that yields one.
pub fn value(text: &str, name: &Name, expect: Expect) -> Option<Hit<'static>> {
    let closed = run_end(text, name.span.end, 3, |byte| b"\"'`]".contains(&byte));
    let notations = [
        after_operator,
        after_type,
        in_value_field,
        as_argument,
        in_element,
        after_blank,
    ];
    notations.iter().find_map(|notation| {
        let value = notation(text, name, closed).filter(|value| value.span.len() >= 6)?;
        let expect = name.sharpen(text, expect);
        let (mut value, expect) = match password_of_pair(text, name, &value) {
            Some(password) => (password, Expect::Password),
            None => (value, expect),
        };
        let level = value.judge(text, expect)?;
        value.span.end = past_successor(text, value.span.end);
        Some(name::hit(expect, value.span, level))
    })
}

/// The password in `auth = user:password` and `AUTH=user/password`.
fn password_of_pair(text: &str, name: &Name, value: &Value) -> Option<Value> {
    let user_end = run_end(text, value.span.start, 32, |byte| {
        is_word(byte) && !byte.is_ascii_uppercase()
    });
    let is_pair = user_end > value.span.start + 2
        && user_end < value.span.end
        && b":/".contains(&byte_at(text, user_end));
    let password = is_pair.then(|| Value {
        span: user_end + 1..value.span.end,
        setting: Setting::Bare,
    })?;
    let is_login = segments(name.word)
        .last()
        .is_some_and(|word| word.eq_ignore_ascii_case("auth"));
    (is_login && password.shape(text).is_some()).then_some(password)
}

fn starts_line(text: &str, name: &Name) -> bool {
    matches!(
        byte_before(text, run_start(text, name.span.start, 40, is_blank)),
        0 | b'\n'
    )
}

/// `define('NAME', 'value')`, `setPassword("value")` and `["--password", "value"]`.
fn as_argument(text: &str, name: &Name, closed: usize) -> Option<Value> {
    let is_first_argument = || {
        let quote = run_start(text, name.span.start, 64, |byte| {
            is_word(byte) || byte == b'.'
        })
        .saturating_sub(1);
        let bracket = text
            .is_char_boundary(quote)
            .then(|| run_start(text, quote, 4, is_blank));
        closed > name.span.end && bracket.is_some_and(|bracket| byte_before(text, bracket) == b'(')
    };
    let at = skip_blanks(text, closed);
    let is_call = match byte_at(text, at) {
        b',' => name.word.starts_with("--") || is_first_argument(),
        b'(' => at == name.span.end,
        _ => false,
    };
    let start = is_call.then(|| skip_blanks(text, at + 1))?;
    let mut value =
        matches!(byte_at(text, start), b'"' | b'\'' | b'`').then(|| Value::at(text, start))?;
    // `get_secret("billing")` names a secret, so a mere word does not count in a call.
    if !name.is_variable() {
        value.setting = Setting::Bare;
    }
    Some(value)
}

/// `--password value`, `requirepass value` and `ENV API_KEY value`.
fn after_blank(text: &str, name: &Name, closed: usize) -> Option<Value> {
    // Java libraries lead the eye to a value with dots.
    let start = run_end(text, closed, 80, |byte| is_blank(byte) || byte == b'.');
    let has_leader = text[closed..start].starts_with("....");
    let is_apart = start > closed && (has_leader || !text[closed..start].contains('.'));
    (is_apart && byte_at(text, start) != b'-' && name.sign != b'$').then_some(())?;
    if name.word.starts_with('-') {
        return Some(Value::at(text, start)).filter(|_| !name.word.ends_with("stdin"));
    }
    (has_leader || name.is_variable() || name.word.contains('_') || starts_line(text, name))
        .then_some(())?;
    let span = Value::at(text, start).span;
    let ends_line = span.end + 2 >= line_around(text, span.end, 4).end;
    // Without an operator, a quoted word is as likely to be the subject of a sentence.
    (ends_line && !is_ordinary(&text[span.clone()])).then_some(Value {
        span,
        setting: Setting::Bare,
    })
}
