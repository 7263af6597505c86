//! A column of an SQL insert: `INSERT INTO users (name, password) VALUES ('shop', '…')`.

use crate::scan::hit::Hit;
use crate::scan::rules::Expect;
use crate::scan::secrets::name::{self, Name};
use crate::scan::secrets::value::{Setting, Value};
use crate::scan::text::{byte_at, byte_before, is_word, run_end, run_start};

const LONGEST_LIST: usize = 256;
/// How much of the rows is read.
const REACH: usize = 4096;

/// The secrets in the column that a name heads, in every row.
pub fn column(text: &str, name: &Name, expect: Expect, hits: &mut Vec<Hit>) {
    let Some((position, mut at)) = position_and_rows(text, name) else {
        return;
    };
    let end = text.len().min(at + REACH);
    let (mut depth, mut column) = (0, 0);
    while at < end {
        match byte_at(text, at) {
            b'(' => depth += 1,
            b')' if depth == 1 => (depth, column) = (0, 0),
            b')' => depth -= 1,
            b',' if depth == 1 => column += 1,
            b'\'' => {
                let value = Value::at(text, at);
                // Inside a call, a mere word is an option such as a cipher's name.
                let setting = if depth == 1 {
                    value.setting
                } else {
                    Setting::Bare
                };
                let value = Value { setting, ..value };
                at = value.span.end;
                if column == position
                    && let Some(level) = value.judge(text, expect)
                {
                    hits.push(name::hit(expect, value.span, level));
                }
            }
            byte if depth <= 0 && byte != b',' && !byte.is_ascii_whitespace() => return,
            _ => {}
        }
        at += 1;
    }
}

/// The name's position in a list of columns, and where the rows after `VALUES` start.
fn position_and_rows(text: &str, name: &Name) -> Option<(usize, usize)> {
    const KEYWORD: &str = "values";
    let is_in_list =
        |byte: u8| is_word(byte) || byte.is_ascii_whitespace() || b",`\"[]".contains(&byte);
    b",)`\"]"
        .contains(&byte_at(text, name.span.end))
        .then_some(())?;
    let close = run_end(text, name.span.end, LONGEST_LIST, is_in_list);
    (byte_at(text, close) == b')').then_some(())?;
    let keyword = run_end(text, close + 1, 16, |byte| byte.is_ascii_whitespace());
    text.get(keyword..keyword + KEYWORD.len())
        .filter(|word| word.eq_ignore_ascii_case(KEYWORD))?;
    let start = run_start(text, name.span.start, LONGEST_LIST, is_in_list);
    let position = text[start..name.span.start].matches(',').count();
    (byte_before(text, start) == b'(').then_some((position, keyword + KEYWORD.len()))
}
