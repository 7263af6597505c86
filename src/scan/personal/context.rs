//! The words around a value, and how near to it a telling phrase stands.

use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use serde::Deserialize;

use crate::scan::text::{line_around, segments};

const REACH_BEFORE: usize = 120;
const REACH_AFTER: usize = 80;
const LONGEST_ROW: usize = 400;
const LONGEST_TABLE: usize = 4096;

/// Phrases to look for. Most texts need few of the lists, so each is compiled on first use.
#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Phrases {
    list: String,
    searcher: OnceLock<AhoCorasick>,
}

impl From<String> for Phrases {
    fn from(list: String) -> Self {
        let searcher = OnceLock::new();
        Self { list, searcher }
    }
}

impl Phrases {
    fn places(&self, words: &str) -> impl Iterator<Item = Range<usize>> {
        let searcher = self.searcher.get_or_init(|| {
            let padded = |phrase: &str| format!(" {} ", phrase.trim());
            let pattern = |phrase| padded(phrase).replace(" *", "").replace("* ", "");
            AhoCorasick::new(self.list.split(',').map(pattern)).expect("the lists are small")
        });
        searcher
            .find_overlapping_iter(words)
            .map(|found| found.range())
    }
}

/// Both sides are lower-case words between single spaces, with `#` for a number.
pub struct Context {
    before: String,
    after: String,
    /// The next sentence, if it says what this one's value is.
    sequel: String,
    pub has_title: bool,
}

impl Context {
    /// The paragraph up to a value, and the rest of its sentence. In a table, the title of its
    /// column counts as standing right before it.
    pub fn around(text: &str, span: &Range<usize>) -> Self {
        let floor = text.ceil_char_boundary(span.start.saturating_sub(REACH_BEFORE));
        let lead = &text[floor..span.start];
        // A label may stand a paragraph above its value, as in converted HTML.
        let lead = lead.trim_end();
        let lead = lead.rsplit_once("\n\n").map_or(lead, |(_, last)| last);
        let title = column_title(text, span);
        // The titles of the other columns say nothing about this one.
        let row = text[floor..span.start].rsplit('\n').next();
        let lead = title.and(row).unwrap_or(lead);
        let rest = &text[span.end..text.floor_char_boundary(span.end + REACH_AFTER)];
        let rest = rest.split(['\n', '!', '?']).next().unwrap_or(rest);
        let mut stops = rest.match_indices(". ").map(|(stop, _)| stop);
        let end = stops.find(|stop| !points_back(&rest[stop + 2..]));
        let rest = &rest[..end.unwrap_or(rest.len())];
        let (rest, sequel) = rest.split_once(". ").unwrap_or((rest, ""));
        Self {
            before: simplify(&[lead, title.unwrap_or("")]),
            after: simplify(&[rest]),
            sequel: simplify(&[sequel]),
            has_title: title.is_some(),
        }
    }

    pub fn of_label(label: &str) -> Self {
        Self {
            before: simplify(&[label]),
            after: String::new(),
            sequel: String::new(),
            has_title: false,
        }
    }

    /// How many words lie between the value and the nearest of these phrases before it.
    pub fn before(&self, phrases: &Phrases) -> Option<usize> {
        let end = phrases.places(&self.before).map(|place| place.end).max()?;
        Some(spaces(&self.before[end - usize::from(self.before[..end].ends_with(' '))..]) - 1)
    }

    /// Likewise after it.
    pub fn after(&self, phrases: &Phrases) -> Option<usize> {
        let start = phrases.places(&self.after).map(|place| place.start).min()?;
        Some(spaces(&self.after[..self.after.ceil_char_boundary(start + 1)]) - 1)
    }

    /// Whether one of the phrases stands before the value with at most `words` between.
    pub fn follows(&self, phrases: &Phrases, words: usize) -> bool {
        self.before(phrases).is_some_and(|found| found <= words)
    }

    pub fn is_explained_by(&self, phrases: &Phrases) -> bool {
        phrases
            .places(&self.sequel)
            .any(|place| spaces(&self.sequel[..place.start]) <= 4)
    }

    pub fn has(&self, phrases: &Phrases) -> bool {
        self.before(phrases).is_some() || self.after(phrases).is_some()
    }

    /// Whether one of `rivals` stands at most `words` before the value, and nearer than any of `own`.
    pub fn is_claimed_by(&self, rivals: &Phrases, words: usize, own: &Phrases) -> bool {
        self.before(rivals)
            .is_some_and(|rival| rival <= words && !self.follows(own, rival))
    }
}

/// "That's her SSN" still speaks of the sentence before.
fn points_back(sentence: &str) -> bool {
    let openers = [
        "That's ",
        "That’s ",
        "That is ",
        "This is ",
        "Das ist ",
        "Dies ist ",
    ];
    openers.iter().any(|opener| sentence.starts_with(opener))
}

fn spaces(words: &str) -> usize {
    words.bytes().filter(|&byte| byte == b' ').count()
}

fn simplify(parts: &[&str]) -> String {
    let mut words = String::with_capacity(REACH_BEFORE + 16);
    words.push(' ');
    let chunks = parts
        .iter()
        .flat_map(|part| part.split(|c: char| !c.is_alphanumeric()));
    for chunk in chunks {
        if chunk.starts_with(|c: char| c.is_ascii_digit()) {
            words.push_str("# ");
            continue;
        }
        for word in segments(chunk) {
            if word.is_ascii() {
                words.push_str(word);
            } else {
                words.extend(word.chars().flat_map(char::to_lowercase));
            }
            words.push(' ');
        }
    }
    words.make_ascii_lowercase();
    words
}

/// The title above a value that fills a cell of a CSV or Markdown table.
fn column_title<'t>(text: &'t str, span: &Range<usize>) -> Option<&'t str> {
    let line = line_around(text, span.start, LONGEST_ROW);
    let (lead, rest) = (&text[line.start..span.start], text.get(span.end..line.end)?);
    let padding = [' ', '"', '\r'];
    let left = lead.trim_end_matches(padding).chars().next_back();
    let right = rest.trim_start_matches(padding).chars().next();
    let delimiter = left.or(right).filter(|&c| "|;,\t".contains(c))?;
    if right.is_some_and(|right| right != delimiter) {
        return None;
    }
    let count = |row| cells(row, delimiter).count();
    let (column, width) = (count(lead) - 1, count(&text[line.clone()]));
    // A sentence above the table may happen to have as many commas.
    let is_spaced = |row| {
        cells(row, delimiter)
            .skip(1)
            .any(|cell| cell.starts_with(' '))
    };
    let is_prose = |row| delimiter == ',' && is_spaced(row) && !is_spaced(&text[line.clone()]);
    let floor = text.ceil_char_boundary(line.start.saturating_sub(LONGEST_TABLE));
    let above = &text[floor..line.start];
    let start = memchr::memmem::rfind(above.as_bytes(), b"\n\n").unwrap_or(0);
    let header = above[start..]
        .lines()
        .take(8)
        .find(|row| count(row) == width && !is_prose(row))?;
    cells(header, delimiter)
        .nth(column)
        .filter(|title| title.len() <= 64)
}

fn cells(row: &str, delimiter: char) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    row.split(move |character| {
        is_quoted ^= character == '"' && delimiter != '|';
        character == delimiter && !is_quoted
    })
}
