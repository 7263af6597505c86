//! The cells below a heading such as "Passwort", in Markdown, CSV and aligned text. HTML tables
//! arrive here as Markdown, through the unescaped view.

use super::name::{self, Name};
use super::prose::is_ordinary;
use super::value::{Setting, judge};
use crate::scan::hit::Hit;
use crate::scan::rules::Expect;
use crate::scan::text::{byte_at, line_around, span_of};

const DELIMITERS: [&str; 5] = ["|", "\t", ";", ",", "  "];
const LONGEST_ROW: usize = 512;
const LONGEST_HEADING: usize = 32;
const MOST_COLUMNS: usize = 16;

pub fn column(text: &str, name: &Name, expect: Expect, hits: &mut Vec<Hit>) {
    let rest = text[name.span.end..]
        .strip_prefix(['"', '`'])
        .unwrap_or(&text[name.span.end..]);
    if !matches!(
        rest.as_bytes(),
        [b'|' | b'\t' | b';' | b',' | b'\n' | b'\r', ..] | [b' ', b' ' | b'|' | b'(', ..]
    ) {
        return;
    }
    let line = line_around(text, name.span.start, LONGEST_ROW);
    let header = &text[line.clone()];
    let Some(delimiter) = DELIMITERS
        .into_iter()
        .find(|delimiter| header.trim().contains(delimiter))
    else {
        return;
    };
    let headings = cells(header, delimiter);
    let is_heading = |cell: &&str| cell.len() <= LONGEST_HEADING && !cell.contains(['=', '{']);
    let position = headings
        .iter()
        .position(|cell| span_of(text, cell).contains(&name.span.start));
    let Some(position) = position.filter(|_| headings.iter().all(is_heading)) else {
        return;
    };

    let mut end = line.end;
    while byte_at(text, end) == b'\n' {
        let line = line_around(text, end + 1, LONGEST_ROW);
        end = line.end;
        let row = cells(&text[line], delimiter);
        // A repeated heading reads the rows below it by itself.
        if row.len() != headings.len() || names_credential(row[position]) {
            return;
        }
        let cell = row[position];
        if let Some(level) = judge(cell, expect, Setting::Bare).filter(|_| !is_ordinary(cell)) {
            hits.push(name::hit(expect, span_of(text, cell), level));
        }
    }
}

fn cells<'t>(row: &'t str, delimiter: &str) -> Vec<&'t str> {
    let cells = row
        .split(delimiter)
        .map(|cell| cell.trim().trim_matches(['"', '`']));
    cells
        .filter(|cell| delimiter != "  " || !cell.is_empty())
        .take(MOST_COLUMNS)
        .collect()
}

fn names_credential(cell: &str) -> bool {
    let is_heading = cell.len() <= LONGEST_HEADING && super::is_telling_label(cell);
    is_heading
        && cell
            .split(' ')
            .any(|word| word.is_char_boundary(1) && Name::around(word, 0).expectation().is_some())
}
