//! Several values under one name: the items of a list, and the entries of a map.

use crate::scan::hit::Hit;
use crate::scan::rules::Expect;
use crate::scan::secrets::name::{self, Name};
use crate::scan::secrets::value::{Shape, Value};
use crate::scan::text::{byte_at, line_around, run_end, segments, skip_blanks, span_of};
use crate::scan::vocabulary::VOCABULARY;

const MOST_ITEMS: usize = 32;
const LONGEST_LINE: usize = 512;

/// The secrets in `api_keys = ["…", "…"]`, or in the lines below `passwords:`.
pub fn items(text: &str, name: &Name, expect: Expect, hits: &mut Vec<Hit>) {
    let operator = run_end(text, name.span.end, 3, |byte| b"\"' ".contains(&byte));
    if !name.is_plural()
        || expect == Expect::TokenOrId
        || !matches!(byte_at(text, operator), b':' | b'=')
    {
        return;
    }
    let start = skip_blanks(text, operator + 1);
    let rest = &text[start..text.floor_char_boundary(start + 4 * LONGEST_LINE)];
    let mut weigh = |item: &str| hits.extend(secret(text, item, name, expect));
    match byte_at(text, start) {
        b'[' | b'{' => {
            let inside = rest[1..]
                .split([']', '}', '[', '{'])
                .next()
                .unwrap_or_default();
            inside
                .split([',', '\n'])
                .take(MOST_ITEMS)
                .for_each(&mut weigh);
        }
        b'\n' | b'\r' => {
            let indent = |line: &str| line.len() - line.trim_start().len();
            let depth = indent(&text[line_around(text, operator, LONGEST_LINE)]);
            let is_item = |line: &&str| {
                indent(line) > depth || line[indent(line)..].starts_with(['-', '•', '*'])
            };
            rest.lines()
                .skip(1)
                .take_while(is_item)
                .take(MOST_ITEMS)
                .for_each(&mut weigh);
        }
        _ => {}
    }
}

fn secret(text: &str, item: &str, name: &Name, expect: Expect) -> Option<Hit<'static>> {
    let item = item.trim().trim_start_matches(['-', '•', '*']).trim_start();
    let (label, written) = item
        .split_once(": ")
        .or_else(|| item.split_once(" = "))
        .unwrap_or((&item[..0], item));
    let is_other = segments(label).last().is_some_and(|word| {
        VOCABULARY.descriptive_suffixes.has(word)
            || VOCABULARY.id_nouns.has(word)
            || word.eq_ignore_ascii_case("key")
    });
    let value = Value::at(text, span_of(text, written.trim_start()).start);
    let is_secret = match value.shape(text)? {
        Shape::Password => true,
        Shape::Token => !is_other,
        Shape::Numbered | Shape::Passphrase | Shape::Id => !is_other && name.is_unambiguous(),
    };
    let level = is_secret.then(|| value.judge(text, expect))??;
    Some(name::hit(expect, value.span, level))
}
