//! Lines of a `.env` file. They describe a running system, and may hold a secret that no rule
//! knows, so a person should look at them even if nothing else was found.

use std::ops::Range;

use super::name::Name;
use super::placeholder::is_stand_in;
use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::text::{byte_at, byte_before, is_word, line_around, run_start};

pub const ENV_FRAGMENT: Kind = Kind {
    id: "env_fragment",
    class: Class::Other,
    evidence: Evidence::Syntax,
    description: "Lines of a .env file with real values",
};

const LONGEST_LINE: usize = 1024;

/// Settings that follow one another.
#[derive(Default)]
struct Fragment {
    span: Range<usize>,
    filled: usize,
    blank: usize,
    /// A credential that is left blank marks a template, whatever defaults stand beside it.
    is_template: bool,
}

impl Fragment {
    fn hit(&self) -> Option<Hit<'static>> {
        let is_real = self.filled >= 2 && self.filled > self.blank && !self.is_template;
        is_real.then(|| ENV_FRAGMENT.at(self.span.clone(), Level::Doubtful))
    }
}

pub fn detect(text: &str, hits: &mut Vec<Hit>) {
    let mut fragment = Fragment::default();
    for equals in memchr::memchr_iter(b'=', text.as_bytes()) {
        let Some(start) = variable_before(text, equals).filter(|&start| start >= fragment.span.end)
        else {
            continue;
        };
        if fragment.span.is_empty() || !continues(&text[fragment.span.end..start]) {
            hits.extend(fragment.hit());
            fragment = Fragment {
                span: start..start,
                ..Fragment::default()
            };
        }
        let rest = text[equals + 1..line_around(text, equals, LONGEST_LINE).end].trim_end();
        fragment.span.end = equals + 1 + rest.len();
        let value = rest
            .split(" #")
            .next()
            .unwrap_or(rest)
            .trim()
            .trim_matches(['"', '\'']);
        if value.is_empty() || is_blank_value(value) {
            fragment.blank += 1;
            fragment.is_template |= Name::around(text, start).expectation().is_some();
        } else {
            fragment.filled += 1;
        }
    }
    hits.extend(fragment.hit());
}

/// Ports and user names such as `3000` or `postgres` are real here, though no password would be.
fn is_blank_value(value: &str) -> bool {
    let is_short_word = value.len() <= 8 && value.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_stand_in_word =
        ["changeme", "todo", "xxx", "xxxx", "secret", "password"].contains(&&*value.to_lowercase());
    let is_location =
        value.contains("://") || value.starts_with(['/', '.']) && !value.starts_with("...");
    match (is_short_word, is_location) {
        (true, _) => is_stand_in_word,
        (_, true) => ["${", "<", "your", "example.com", ":password@"]
            .iter()
            .any(|sign| value.contains(sign)),
        _ => {
            value.contains(char::is_alphabetic) && is_stand_in(value)
                || !value.contains(char::is_alphanumeric)
        }
    }
}

fn variable_before(text: &str, equals: usize) -> Option<usize> {
    let start = run_start(text, equals, 64, |byte| {
        is_word(byte) && !byte.is_ascii_lowercase()
    });
    let is_name = equals - start >= 3 && byte_at(text, start).is_ascii_uppercase();
    (is_name && !is_word(byte_before(text, start)) && byte_at(text, equals + 1) != b'=')
        .then_some(start)
}

/// Whether only blank lines, comments and the lead of the next line lie between two settings.
fn continues(between: &str) -> bool {
    let Some((lines, lead)) = between.rsplit_once('\n') else {
        return false;
    };
    let is_skippable = |line: &str| line.trim().is_empty() || line.trim_start().starts_with('#');
    matches!(lead.trim(), "" | "export" | ">" | "-" | "+") && lines.lines().all(is_skippable)
}
