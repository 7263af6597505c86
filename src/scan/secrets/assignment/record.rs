//! A value in a field or an element of its own, beside the one that holds its name.

use crate::scan::secrets::name::Name;
use crate::scan::secrets::value::{Setting, Value};
use crate::scan::text::{byte_at, is_word, run_end, run_start, segments, skip_blanks, span_of};
use crate::scan::vocabulary::VOCABULARY;

/// The name is itself a value, and its record has a field called "value": Kubernetes' `env`, HTTP
/// archives, n8n, `<add key="…" value="…"/>` and Terraform's `default`.
pub fn in_value_field(text: &str, name: &Name, closed: usize) -> Option<Value> {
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

/// `<password>value</password>`, `<entry key="password">value</entry>` and
/// `<key>password</key><string>value</string>`.
pub fn in_element(text: &str, name: &Name, closed: usize) -> Option<Value> {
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
