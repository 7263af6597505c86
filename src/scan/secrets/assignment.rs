//! A value given to a name, in whatever notation: `.env`, YAML, JSON, XML, INI, code, connection
//! strings, query strings, command-line options and the row of a two-column table.

use super::name::{self, Name};
use super::value::{Setting, Shape, Value, is_ordinary};
use crate::scan::hit::Hit;
use crate::scan::rules::Expect;
use crate::scan::text::{
    byte_at, byte_before, is_blank, is_plain_word, is_visible, is_word, line_around, run_end,
    run_start, segments, skip_blanks, span_of,
};
use crate::scan::vocabulary::VOCABULARY;

/// Longest first, where one starts with another.
const OPERATORS: [&str; 12] = [
    "<- ", "===", "==", "=>", ":=", "?=", ":-", "||", "??", "=", ":", "|",
];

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
        value.span.end = successor(text, &value).map_or(value.span.end, |new| new.span.end);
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

/// The second value in `"old" -> "new"`, as a plan shows a change, or in the next cell of a row.
fn successor(text: &str, old: &Value) -> Option<Value> {
    let rest = text[old.span.end..].trim_start_matches(['"', '\'']);
    let new = [" -> ", " => ", " → ", " | "]
        .iter()
        .find_map(|arrow| rest.strip_prefix(arrow))?;
    Some(Value::at(text, text.len() - new.len()))
        .filter(|new| new.shape(text).is_some_and(|shape| shape != Shape::Id))
}

/// `name = value`, `name: value`, `| name | value |`, and the fallbacks `${name:-value}` and
/// `name || "value"`.
fn after_operator(text: &str, name: &Name, closed: usize) -> Option<Value> {
    let at = skip_blanks(text, closed);
    let operator = OPERATORS
        .into_iter()
        .find(|sign| text[at..].starts_with(sign))?;
    // In `NAME==x`, the second sign is part of the value.
    let operator = if operator == "=="
        && at == name.span.end
        && (name.is_variable() || name.word.starts_with("--"))
    {
        "="
    } else {
        operator
    };
    let start = skip_blanks(text, at + operator.len());
    let touches_name = at == name.span.end;
    let touches_value = start == at + operator.len();
    let before_name = byte_before(text, name.span.start);

    let mut value = match operator {
        // The parts of a resource name, as in `arn:aws:secretsmanager:…:secret:shop`.
        ":" if touches_value && before_name == b':' => return None,
        // A key in a cache, as in `"token:4f2a…"`.
        ":" if touches_name
            && touches_value
            && before_name == b'"'
            && !name.is_plain_password() =>
        {
            return None;
        }
        ":" if byte_at(text, start) == b':' => return None,
        // Outside a table row, a bar is a pipe or a choice.
        "|" if !text[line_around(text, at, 200).start..at]
            .trim_start_matches([' ', '>'])
            .starts_with('|')
            && (touches_name || !starts_line(text, name)) =>
        {
            return None;
        }
        // In `password= user=shop` the password is empty.
        "=" if touches_name && !touches_value && is_setting(text, start) => return None,
        ":" => unwrapped(text, past_line_break(text, start)),
        _ => unwrapped(text, start),
    };
    let word = &text[value.span.clone()];
    let is_bare = value.setting == Setting::Bare;
    let is_caption =
        is_plain_word(word) && (word.starts_with(char::is_uppercase) || !name.is_unambiguous());
    let is_no_value = match operator {
        // Prose may follow, or the translation of a caption.
        ":" | "|" | "=>" => !name.is_variable() && (is_bare && is_ordinary(word) || is_caption),
        "=" | ":-" | "?=" => false,
        // Only code has the other operators, and it quotes its literals.
        _ => is_bare,
    };
    if is_no_value {
        return None;
    }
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

/// After a colon, steps to a value that stands below its name or in the next cell.
fn past_line_break(text: &str, at: usize) -> usize {
    let mark_end = run_end(text, at, 2, |byte| b"|>-".contains(&byte));
    let next_cell = text[at..]
        .starts_with("| ")
        .then(|| skip_blanks(text, mark_end));
    alone_below(text, mark_end).or(next_cell).unwrap_or(at)
}

/// A declaration with a type in it: `name: &str = "…"`, `name string = "…"`, `name[] = "…"`.
fn after_type(text: &str, _: &Name, closed: usize) -> Option<Value> {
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

/// A line that is nothing but `password: smallletters`.
fn is_yaml_password(text: &str, name: &Name, value: &str) -> bool {
    let lead = &text[line_around(text, name.span.start, 40).start..name.span.start];
    let is_small = value.chars().all(|c| c.is_lowercase() || c == '-');
    name.is_plain_password() && lead.trim().is_empty() && value.len() >= 8 && is_small
}

fn starts_line(text: &str, name: &Name) -> bool {
    matches!(
        byte_before(text, run_start(text, name.span.start, 40, is_blank)),
        0 | b'\n'
    )
}

fn is_setting(text: &str, at: usize) -> bool {
    let end = run_end(text, at, 32, is_word);
    byte_at(text, end) == b'=' && byte_at(text, end + 1).is_ascii_alphanumeric()
}

/// The value at `at`, or the literal inside `b"…"`, `["…"]` or a call such as `Some("…")`.
fn unwrapped(text: &str, at: usize) -> Value {
    let start = at
        + if text[at..].starts_with("new ") {
            "new ".len()
        } else {
            0
        };
    let quote = run_end(text, start, 48, |byte| {
        is_word(byte) || b".:@[](".contains(&byte)
    });
    if quote > start && matches!(byte_at(text, quote), b'"' | b'\'') {
        let (wrapper, inner) = (&text[start..quote], Value::at(text, quote));
        let is_prefix = wrapper.len() == 1 && inner.setting == Setting::Literal;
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

/// The name is itself a value, and its record has a field called "value": Kubernetes' `env`, HTTP
/// archives, n8n, `<add key="…" value="…"/>` and Terraform's `default`.
fn in_value_field(text: &str, name: &Name, closed: usize) -> Option<Value> {
    const REACH: usize = 200;
    let is_sign = |byte| b"\"' :=".contains(&byte);
    let path = run_start(text, name.span.start, 64, |byte| {
        is_word(byte) || b"./".contains(&byte)
    });
    let label_end = run_start(text, path, 6, is_sign);
    let label = &text[run_start(text, label_end, 16, is_word)..label_end];
    (label_end < path && VOCABULARY.naming_fields.has(label)).then_some(())?;

    let ahead = &text[closed..text.floor_char_boundary(closed + REACH)];
    let behind = &text[text.ceil_char_boundary(label_end.saturating_sub(REACH))..label_end];
    let ends = ["}", "/>", "\n\n", "- ", "name", "\"key\""]
        .iter()
        .filter_map(|end| ahead.find(end));
    let rest_of_record = &ahead[..ends.min().unwrap_or(ahead.len())];
    let start_of_record = behind
        .rfind(['{', '}'])
        .map(|brace| &behind[brace..])
        .filter(|part| part.starts_with('{') && !part.contains("name"));
    let field = segments(rest_of_record)
        .chain(start_of_record.into_iter().flat_map(segments))
        .find(|word| matches!(*word, "value" | "Value" | "default"))?;
    let field_end = span_of(text, field).end;
    let sign = run_end(text, field_end, 24, |byte| b"\"' ".contains(&byte));
    matches!(byte_at(text, sign), b':' | b'=' | b'>')
        .then(|| Value::at(text, skip_blanks(text, sign + 1)))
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
fn in_element(text: &str, name: &Name, closed: usize) -> Option<Value> {
    let after_space = |from| run_end(text, from, 40, |byte| byte.is_ascii_whitespace());
    let after_any = |at: usize, tags: &[&str]| {
        let tag = tags.iter().find(|tag| {
            text.get(at..at + tag.len())
                .is_some_and(|found| found.eq_ignore_ascii_case(tag))
        })?;
        Some(after_space(at + tag.len()))
    };
    let has_attributes = name.sign == b'<' && byte_at(text, closed) == b' ';
    let tag_end = if has_attributes {
        run_end(text, closed, 160, |byte| byte != b'>')
    } else {
        closed
    };
    let start = after_any(tag_end, &[">"]).or_else(|| {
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

/// `--password value`, `requirepass value` and `ENV API_KEY value`.
fn after_blank(text: &str, name: &Name, closed: usize) -> Option<Value> {
    // Java libraries lead the eye to a value with dots.
    let start = run_end(text, closed, 80, |byte| is_blank(byte) || byte == b'.');
    let has_leader = text[closed..start].starts_with("....");
    ((has_leader || !text[closed..start].contains('.'))
        && start > closed
        && byte_at(text, start) != b'-'
        && name.sign != b'$')
        .then_some(())?;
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
