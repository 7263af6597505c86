//! The cells below a heading such as "Passwort", in Markdown, CSV and aligned text. HTML tables
//! arrive here as Markdown, through the unescaped view.

mod insert;
mod list;

use super::name::{self, Name};
use super::value::{Setting, Shape, is_ordinary, judge};
use crate::scan::hit::Hit;
use crate::scan::rules::Expect;
use crate::scan::text::{byte_at, line_around, span_of};

const DELIMITERS: [&str; 6] = ["|", "│", "\t", ";", ",", "  "];
const LONGEST_ROW: usize = 512;
const LONGEST_HEADING: usize = 32;
const MOST_COLUMNS: usize = 16;

/// The secrets in the column or the list that a name heads.
pub fn column(text: &str, name: &Name, expect: Expect, hits: &mut Vec<Hit>) {
    insert::column(text, name, expect, hits);
    list::items(text, name, expect, hits);
    cells_below(text, name, expect, hits);
}

fn cells_below(text: &str, name: &Name, expect: Expect, hits: &mut Vec<Hit>) {
    let rest = text[name.span.end..]
        .strip_prefix(['"', '`'])
        .unwrap_or(&text[name.span.end..]);
    if !matches!(
        rest.as_bytes(),
        [b'|' | b'\t' | b';' | b',' | b'\n' | b'\r', ..]
            | [b' ', b' ' | b'|' | b'(' | b'\n' | 0xe2, ..]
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
    let headings = || cells(header, delimiter);
    let is_heading = |cell: &str| cell.len() <= LONGEST_HEADING && !cell.contains(['=', '{']);
    let position = headings().position(|cell| span_of(text, cell).contains(&name.span.start));
    let Some(position) = position.filter(|_| headings().all(is_heading)) else {
        return;
    };

    let (width, mut end) = (headings().count(), line.end);
    while byte_at(text, end) == b'\n' {
        let line = line_around(text, end + 1, LONGEST_ROW);
        end = line.end;
        let is_rule = |c| matches!(c, '-' | '+' | '=' | '|' | ':' | ' ' | '\r' | '─'..='╿');
        if !line.is_empty() && text[line.clone()].chars().all(is_rule) {
            continue;
        }
        // A quoted cell may hold the delimiter.
        let row = || cells(&text[line.clone()], delimiter);
        let cell = row().nth(position).filter(|_| {
            row().count() == width || row().count() > width && text[line.clone()].contains('"')
        });
        // A repeated heading reads the rows below it by itself.
        let Some(cell) = cell.filter(|cell| !names_credential(cell)) else {
            return;
        };
        // One cell may hold a user and a password.
        let cell = cell
            .rsplit_once(" / ")
            .map_or(cell, |(_, last)| last.trim_matches('`'));
        if let Some(level) = judge(cell, expect, Setting::Bare).filter(|_| !is_ordinary(cell)) {
            hits.push(name::hit(expect, span_of(text, cell), level));
        }
    }
}

fn cells<'t>(row: &'t str, delimiter: &'t str) -> impl Iterator<Item = &'t str> {
    row.split(delimiter)
        .map(|cell| cell.trim().trim_matches(['"', '`']))
        .filter(move |cell| delimiter != "  " || !cell.is_empty())
        .take(MOST_COLUMNS)
}

fn names_credential(cell: &str) -> bool {
    let is_heading = cell.len() <= LONGEST_HEADING && super::is_telling_label(cell);
    is_heading
        && Shape::of(cell).is_none()
        && cell
            .split(' ')
            .any(|word| word.is_char_boundary(1) && Name::around(word, 0).expectation().is_some())
}
