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

/// `name = value`, `name: value`, `name: str = value`, `| name | value |`, and the fallbacks
/// `${name:-value}` and `name || "value"`.
fn after_operator(text: &str, name: &Name, closed: usize) -> Option<Value> {
    let at = skip_blanks(text, closed);
    let operator = [
        "===", "==", "=>", ":=", "?=", ":-", "||", "??", "=", ":", "|",
    ]
    .into_iter()
    .find(|sign| text[at..].starts_with(sign))?;
    let mut start = skip_blanks(text, at + operator.len());
    if operator == ":" {
        let after_type = skip_blanks(
            text,
            run_end(text, start, 24, |byte| is_word(byte) || byte == b'&'),
        );
        if text[after_type..].starts_with("= ") && byte_before(text, after_type) == b' ' {
            start = skip_blanks(text, after_type + 1);
        } else if let Some(below) =
            alone_below(text, run_end(text, start, 2, |byte| b"|>-".contains(&byte)))
        {
            start = below;
        }
    }
    // The parts of a resource name, as in `arn:aws:secretsmanager:…:secret:shop`.
    if operator == ":" && start == at + 1 && byte_before(text, name.span.start) == b':' {
        return None;
    }
    // Outside a table row, a bar is a pipe.
    if operator == "|" && !text[line_around(text, at, 200).start..at].contains('|') {
        return None;
    }
    let is_tight = operator == "=" && at == name.span.end && start == at + 1;
    // In `user= password=x` the first value is empty.
    if operator == "=" && at == name.span.end && start > at + 1 && is_setting(text, start) {
        return None;
    }
    let mut value = Value::at(text, past_wrapper(text, start));
    // Code would put a variable here, but an environment or a connection string cannot.
    let is_in_string = matches!(byte_before(text, name.span.start), b';' | b'?' | b'&')
        || name.word.starts_with("--");
    let is_whole = matches!(byte_at(text, value.span.end), 0 | b'\n' | b'\r');
    let is_yaml_word = || {
        let lead = &text[line_around(text, name.span.start, 40).start..name.span.start];
        let word = &text[value.span.clone()];
        name.is_plain_password()
            && lead.trim().is_empty()
            && word.len() >= 8
            && word.chars().all(|c| c.is_lowercase() || c == '-')
    };
    if operator == ":" && is_whole && is_yaml_word()
        || is_tight && is_in_string
        || name.is_variable() && (is_tight || operator == ":" && is_whole)
    {
        value.setting = Setting::Literal;
    }
    Some(value)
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
    let mut value = is_call.then(|| Value::at(text, skip_blanks(text, at + 1)))?;
    let is_quoted = value.setting == Setting::Literal;
    // `get_secret("billing")` names a secret, so a mere word does not count in a call.
    if !name.is_variable() {
        value.setting = Setting::Bare;
    }
    is_quoted.then_some(value)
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
