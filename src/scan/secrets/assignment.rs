//! A value given to a name, in whatever notation: `.env`, YAML, JSON, XML, INI, code, connection
//! strings, query strings, command-line options and the row of a two-column table.

use super::name::{self, Name};
use super::prose::is_ordinary;
use super::value::{Setting, Value, is_unmistakable};
use crate::scan::hit::Hit;
use crate::scan::rules::Expect;
use crate::scan::text::{
    byte_at, byte_before, is_blank, is_plain_word, is_visible, is_word, line_around, run_end,
    run_start, skip_blanks,
};

/// Longest first, where one starts with another.
const OPERATORS: [&str; 11] = [
    "===", "==", "=>", ":=", "?=", ":-", "||", "??", "=", ":", "|",
];

/// The secret given to a name, in the first notation that yields one.
pub fn value(text: &str, name: &Name, expect: Expect) -> Option<Hit<'static>> {
    let closed = run_end(text, name.span.end, 3, |byte| b"\"'`]".contains(&byte));
    let notations = [
        after_operator,
        in_value_field,
        as_argument,
        in_element,
        after_blank,
    ];
    notations.iter().find_map(|notation| {
        let value = notation(text, name, closed)?;
        let level = value.judge(text, expect)?;
        Some(name::hit(expect, value.span, level))
    })
}

/// `name = value`, `name: value`, `| name | value |`, and the fallbacks `${name:-value}` and
/// `name || "value"`.
fn after_operator(text: &str, name: &Name, closed: usize) -> Option<Value> {
    let at = skip_blanks(text, closed);
    let operator = OPERATORS
        .into_iter()
        .find(|sign| text[at..].starts_with(sign))?;
    let start = skip_blanks(text, at + operator.len());
    let touches_name = at == name.span.end;
    let touches_value = start == at + operator.len();
    let before_name = byte_before(text, name.span.start);

    let mut value = match operator {
        // The parts of a resource name, as in `arn:aws:secretsmanager:…:secret:shop`.
        ":" if touches_value && before_name == b':' => return None,
        // Outside a table row, a bar is a pipe.
        "|" if !text[line_around(text, at, 200).start..at].contains('|') => return None,
        // In `password= user=shop` the password is empty.
        "=" if touches_name && !touches_value && is_setting(text, start) => return None,
        ":" => Value::at(text, past_wrapper(text, past_type_or_line(text, start))),
        _ => Value::at(text, past_wrapper(text, start)),
    };
    // Code could have a variable here. An environment, a connection string and YAML cannot.
    let is_literal = match operator {
        "=" if touches_name && touches_value => {
            name.is_variable() || name.word.starts_with("--") || b";?&".contains(&before_name)
        }
        ":" if matches!(byte_at(text, value.span.end), 0 | b'\n' | b'\r') => {
            name.is_variable() || is_yaml_password(text, name, &text[value.span.clone()])
        }
        _ => false,
    };
    if is_literal {
        value.setting = Setting::Literal;
    }
    Some(value)
}

/// After a colon, steps over the type in `name: str = value`, or down to a value below the name.
fn past_type_or_line(text: &str, at: usize) -> usize {
    let type_end = run_end(text, at, 24, |byte| is_word(byte) || byte == b'&');
    if text[type_end..].starts_with(" = ") {
        return skip_blanks(text, type_end + " = ".len());
    }
    let block_mark_end = run_end(text, at, 2, |byte| b"|>-".contains(&byte));
    alone_below(text, block_mark_end).unwrap_or(at)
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

/// Steps over what may stand before a literal: `b"…"`, `["…"]`, `SecretStr("…")`.
fn past_wrapper(text: &str, at: usize) -> usize {
    const WRAPPERS: [&str; 8] = [
        "b",
        "r",
        "@",
        "[",
        "SecretStr(",
        "Secret(",
        "String::from(",
        "[]byte(",
    ];
    let quoted = |wrapper: &&str| {
        text[at..]
            .strip_prefix(wrapper)
            .is_some_and(|rest| rest.starts_with(['"', '\'']))
    };
    at + WRAPPERS.into_iter().find(quoted).map_or(0, str::len)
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

/// The name is itself a value, and a field called "value" follows: Kubernetes' `env`, HTTP
/// archives, `<add key="…" value="…"/>` and Terraform's `default`.
fn in_value_field(text: &str, _: &Name, closed: usize) -> Option<Value> {
    let field = run_end(text, closed, 60, |byte| {
        byte.is_ascii_whitespace() || b",\"'{".contains(&byte)
    });
    let field_end = run_end(text, field, 8, |byte| byte.is_ascii_alphabetic());
    matches!(&text[field..field_end], "value" | "Value" | "default").then_some(())?;
    let operator = run_end(text, field_end, 4, |byte| b"\"' ".contains(&byte));
    let start =
        matches!(byte_at(text, operator), b':' | b'=').then(|| skip_blanks(text, operator + 1))?;
    Some(Value::at(text, start))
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

/// `<password>value</password>`, `<entry key="password">value</entry>` and
/// `<key>password</key><string>value</string>`.
fn in_element(text: &str, _: &Name, closed: usize) -> Option<Value> {
    let after_space = |from| run_end(text, from, 40, |byte| byte.is_ascii_whitespace());
    let after_any = |at: usize, tags: &[&str]| {
        let tag = tags.iter().find(|tag| {
            text.get(at..at + tag.len())
                .is_some_and(|found| found.eq_ignore_ascii_case(tag))
        })?;
        Some(after_space(at + tag.len()))
    };
    let start = after_any(closed, &[">"]).or_else(|| {
        after_any(
            after_any(closed, &["</key>", "</name>"])?,
            &["<string>", "<value>"],
        )
    })?;
    let (start, stop, closer) = match text[start..].starts_with("<![CDATA[") {
        true => (start + "<![CDATA[".len(), b']', "]]>"),
        false => (start, b'<', "</"),
    };
    let end = run_end(text, start, 512, |byte| byte != stop);
    let length = text[start..end].trim_end().len();
    text[end..].starts_with(closer).then_some(Value {
        span: start..start + length,
        setting: Setting::Bare,
    })
}

/// `--password value`, `requirepass value`, `ENV API_KEY value`, and a label above its value.
fn after_blank(text: &str, name: &Name, closed: usize) -> Option<Value> {
    let start = skip_blanks(text, closed);
    let line = line_around(text, name.span.start, 200);
    let lead = text[line.start..name.span.start].trim();
    if let Some(below) = alone_below(text, start) {
        let is_heading = !lead.contains(' ') && name.word.split('-').all(is_plain_word);
        let value = Value::at(text, below);
        return (is_heading && is_unmistakable(&text[value.span.clone()])
            || lead.is_empty() && name.is_plain_password())
        .then_some(value);
    }
    (start > closed && byte_at(text, start) != b'-').then_some(())?;
    let mut value = Value::at(text, start);
    let is_option = name.word.starts_with('-');
    let ends_line = value.span.end + 2 >= line.end;
    let is_identifier = name.is_variable() || name.word.contains('_') || lead.is_empty();
    // Without an operator, a quoted word is as likely to be the subject of a sentence.
    if !is_option {
        value.setting = Setting::Bare;
    }
    (is_option || is_identifier && ends_line).then_some(value)
}
