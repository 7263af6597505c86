//! Names in records, where a key or the title of a column says what a value is.

use std::ops::Range;

use memchr::memmem;

use super::lexicon::Field;
use super::namesake::{is_brand, is_institution, is_product};
use super::token::{Shape, Token, Tokens};
use super::words::{Words, words};
use super::{Hit, Level, PERSON, TAGGER, cues, guess};
use crate::scan::text::{byte_at, is_among, line_around, run_end, run_start, segments, span_of};

const LONGEST_LABEL: usize = 48;
const LONGEST_VALUE: usize = 80;
const LONGEST_ROW: usize = 2048;
const MOST_WORDS: usize = 6;
/// How many bytes may lie between two fields of one record.
const RECORD: usize = 200;

/// These have families and full names too.
const THINGS: [&str; 8] = [
    "font", "os", "product", "model", "device", "package", "repo", "file",
];

/// What schemas, templates and empty forms have in place of a name.
static BLANKS: Words = words!(
    "string str text varchar nvarchar char null nil none undefined unknown true false yes no ja nein
    required optional mandatory missing empty invalid redacted masked hidden anonymous test tester
    user admin example sample dummy foo bar baz xxx tbd todo asc desc any value keyword input field
    pflicht pflichtfeld freitext zeichenkette leer fehlt unbekannt anonym erforderlich geschwärzt
    beispiel feld mustermann musterfrau doe nom cognome apellido apellidos achternaam nazwisko sn
    -name -namen"
);

#[derive(Clone, Copy, PartialEq)]
pub enum Label {
    Given,
    Surname,
    Full,
    /// Mostly a product's, a file's or a job's. Beside a first name it is the surname.
    Name,
}

impl Label {
    /// Reads `last_name`, `billingLastName`, `Vor- und Nachname` and the like.
    pub fn of(label: &str) -> Option<Self> {
        if label.len() > LONGEST_LABEL {
            return None;
        }
        let (mut before, mut last) = ("", "");
        for word in segments(label) {
            if is_among(&THINGS, word) {
                return None;
            }
            (before, last) = (last, word);
        }
        let stem = ["name", "names", "namen"].iter().find_map(|ending| {
            let (stem, rest) = last.split_at_checked(last.len().checked_sub(ending.len())?)?;
            rest.eq_ignore_ascii_case(ending).then_some(stem)
        });
        let Some(stem) = stem else {
            return match last {
                "first" | "given" => Some(Self::Given),
                "last" | "family" | "sn" => Some(Self::Name),
                _ => None,
            };
        };
        let kind = if stem.is_empty() { before } else { stem };
        let is = |kinds: &str| kinds.split(' ').any(|one| one.eq_ignore_ascii_case(kind));
        if kind.is_empty() {
            Some(Self::Name)
        } else if is("last sur family maiden birth nach familien zu geburts mädchen")
            || stem.eq_ignore_ascii_case("l")
        {
            Some(Self::Surname)
        } else if is("first given fore middle christian vor ruf") || stem.eq_ignore_ascii_case("f")
        {
            Some(Self::Given)
        } else {
            let is_full = is("full real person personen klar voller vollständiger contact kontakt")
                || is("employee patient applicant candidate passenger cardholder attendee")
                || is("mitarbeiter patienten bewerber teilnehmer");
            is_full.then_some(Self::Full)
        }
    }

    /// The name that a value starts with. A value that `is_whole` may hold nothing else.
    pub fn name_in(self, value: &str, is_whole: bool) -> Option<&str> {
        if is_whole && value.len() > LONGEST_VALUE {
            return None;
        }
        let value = &value[..value.floor_char_boundary(LONGEST_VALUE)];
        let mut words: Vec<Token> = Vec::new();
        let mut rest = None;
        for token in Tokens::new(value, TAGGER.lexicon) {
            let is_link = token.text == "+"
                || token.text == "," && is_whole
                || token.text == "." && words.last().is_some_and(is_shortened);
            if is_link && !words.is_empty() {
                continue;
            }
            let fits = token.has_capital()
                || token.shape == Shape::Initial
                || cues::is_particle(token.text)
                || token.shape == Shape::Lower
                    && (is_whole || words.is_empty())
                    && guess::is_name(&token);
            // The label of the next field.
            let is_label = matches!(byte_at(value, end_of(&token)), b':' | b'=');
            if !fits || is_label || words.len() == MOST_WORDS {
                rest = Some(token);
                break;
            }
            words.push(token);
        }
        words.retain(|word| cues::title(word.text).is_none());
        while words.pop_if(|word| cues::is_particle(word.text)).is_some() {}
        let span = words.first()?.start..end_of(words.last()?);
        let is_code = match value.as_bytes()[span.end..] {
            [b'(' | b'[' | b'{' | b'@' | b'\\', ..] => true,
            [b'.' | b'<', next, ..] => next.is_ascii_alphabetic(),
            _ => false,
        };
        let is_other = |word: &Token| {
            BLANKS.has(word)
                || cues::is_placeholder(word.text)
                || cues::is_identifier(word)
                || is_institution(word)
        };
        if is_code || is_whole && rest.is_some() || words.iter().any(is_other) || is_brand(&words) {
            return None;
        }
        words.retain(|word| word.shape != Shape::Initial && !cues::is_particle(word.text));
        let starts_sentence = rest.is_some_and(|next| next.shape == Shape::Lower);
        let is_name = match self {
            Self::Name => matches!(&words[..], [word] if guess::is_surname(word)),
            Self::Full => {
                words.len() > 1 && words.iter().any(|w| guess::is_name(w) && !is_product(w))
            }
            _ if starts_sentence || words.len() > 1 => words.iter().any(guess::is_name),
            _ => words.iter().any(|w| guess::is_name(w) || !is_common(w)),
        };
        is_name.then(|| &value[span])
    }

    /// A surname identifies someone. A first name does so with the labels of the names beside it.
    pub fn level(self, mut neighbours: impl Iterator<Item = Self>) -> Option<Level> {
        match self {
            Self::Surname | Self::Full => Some(Level::Certain),
            Self::Name => neighbours
                .any(|label| label == Self::Given)
                .then_some(Level::Certain),
            Self::Given if neighbours.any(|label| matches!(label, Self::Surname | Self::Name)) => {
                Some(Level::Certain)
            }
            Self::Given => Some(Level::Noted),
        }
    }
}

fn end_of(token: &Token) -> usize {
    token.start + token.text.len()
}

fn is_shortened(word: &Token) -> bool {
    word.shape == Shape::Initial || cues::title(word.text).is_some()
}

fn is_common(word: &Token) -> bool {
    word.shape == Shape::Upper && word.text.len() <= 4 || word.entry.get(Field::LowerCaseUse) >= 5
}

/// A name under its label, at a place in a text or a document.
pub struct Labelled {
    pub label: Label,
    pub place: usize,
    pub span: Range<usize>,
}

/// The hits among names in order, with their places. Those within `reach` are of one record.
pub fn rate(names: &[Labelled], reach: usize) -> impl Iterator<Item = (usize, Hit<'static>)> {
    names.iter().enumerate().filter_map(move |(at, name)| {
        let around = names[at.saturating_sub(2)..].iter().take(5);
        let near = around.filter(|other| other.place.abs_diff(name.place) <= reach);
        let level = name.label.level(near.map(|other| other.label))?;
        Some((name.place, PERSON.at(name.span.clone(), level)))
    })
}

pub fn detect(text: &str, hits: &mut Vec<Hit>) {
    let places = |ending| memmem::find_iter(text.as_bytes(), ending);
    let mut endings: Vec<_> = places("ame").chain(places("AME")).collect();
    endings.sort_unstable();
    let mut names = Vec::new();
    // No row is tried as titles twice, nor is one that has been read as part of a table.
    let mut tried = 0;
    for at in endings {
        let end = run_end(text, at + 3, 1, |byte| b"sSnN".contains(&byte));
        if at == 0 || text.as_bytes()[at - 1] | 0x20 != b'n' {
            continue;
        }
        let start = run_start(text, end, LONGEST_LABEL, |byte| {
            byte.is_ascii_alphanumeric() || b" _-".contains(&byte) || !byte.is_ascii()
        });
        let Some(label) = Label::of(&text[start..end]) else {
            continue;
        };
        let after = run_end(text, end, 24, |byte| b" \"'*`]\\".contains(&byte));
        let name = value_after(text, after, label).map(|name| span_of(text, name));
        if let Some(span) = name {
            let place = span.start;
            names.push(Labelled { label, place, span });
        } else if at >= tried && b"|;,\t\r\n".contains(&byte_at(text, after)) {
            tried = table(text, line_around(text, at, LONGEST_ROW), hits);
        }
    }
    hits.extend(rate(&names, RECORD).map(|(_, hit)| hit));
}

/// The name in `label: value`, `label="value"`, `<label>value<`, `| label | value |`, or below.
fn value_after(text: &str, at: usize, label: Label) -> Option<&str> {
    let links = ["value=", "ist ", "lautet ", "is "];
    let link = links.iter().find(|link| text[at..].starts_with(**link));
    // A sentence about `Nachnamen` is about names, and not about someone.
    let link = link.filter(|_| !text[..at].ends_with("namen "));
    let sign = byte_at(text, at);
    if link.is_none() && !b":=>|\t\n".contains(&sign) {
        return None;
    }
    let from = at + link.map_or(1, |link| link.len());
    let start = run_end(text, from, 24, |byte| {
        b" \t*>[\\".contains(&byte) || byte == b'\n' && sign == b'\n'
    });
    let rest = &text[start..text.floor_char_boundary(start + LONGEST_VALUE)];
    if let Some(quoted) = rest.strip_prefix(['"', '\'', '„', '“']) {
        let closes = |c| "\"“”\\".contains(c) || c == '\'' && rest.starts_with('\'');
        return label.name_in(quoted.split(closes).next()?, true);
    }
    if link.is_some() || matches!(sign, b'|' | b'\t' | b'\n') {
        // What follows may as well be the next title, or any other word.
        let name = label.name_in(rest.split(['|', '\t', '\n']).next()?, link.is_none())?;
        return has_sure_name(name).then_some(name);
    }
    label.name_in(rest, false)
}

/// Reads the rows below a line of titles, and returns where the last one ends.
fn table(text: &str, head: Range<usize>, hits: &mut Vec<Hit>) -> usize {
    let titles = &text[head.clone()];
    let Some(delimiter) = "|\t;,".chars().find(|&sign| titles.contains(sign)) else {
        return head.end;
    };
    let labels: Vec<_> = cells(titles, delimiter).map(Label::of).collect();
    let fits = |row: &str| cells(row, delimiter).count() == labels.len();
    // In a table of fields and their types, `Nachname` is a row like the others.
    let above = line_around(
        text,
        text.floor_char_boundary(head.start.saturating_sub(1)),
        LONGEST_ROW,
    );
    let above = &text[above];
    let is_inner = head.start > 0 && delimiter != ',' && fits(above) && !above.contains("+-");
    if is_inner || labels.iter().flatten().all(|&label| label == Label::Name) {
        return head.end;
    }
    // This may be a sentence that lists the fields of a form.
    let is_prose = delimiter == ',' && titles.contains(", ");
    let is_sure = |name: &&str| !is_prose || has_sure_name(name);
    let mut end = head.end;
    while byte_at(text, end) == b'\n' {
        let row = &text[end + 1..run_end(text, end + 1, LONGEST_ROW, |byte| byte != b'\n')];
        let is_rule = !row.is_empty() && row.bytes().all(|byte| b"-+=|: \r".contains(&byte));
        if !is_rule && !fits(row) {
            break;
        }
        let names = cells(row, delimiter)
            .zip(&labels)
            .filter_map(|(cell, label)| {
                let (label, place) = ((*label)?, end);
                let span = span_of(text, label.name_in(cell, true).filter(is_sure)?);
                Some(Labelled { label, place, span })
            });
        hits.extend(rate(&names.collect::<Vec<_>>(), 0).map(|(_, hit)| hit));
        end += 1 + row.len();
    }
    end
}

fn has_sure_name(name: &str) -> bool {
    Tokens::new(name, TAGGER.lexicon).any(|word| guess::is_sure_name(&word))
}

fn cells(row: &str, delimiter: char) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let cells = row.split(move |character| {
        is_quoted ^= character == '"' && delimiter != '|';
        character == delimiter && !is_quoted
    });
    cells.map(|cell| cell.trim_matches([' ', '"', '\'', '*', '\r']))
}
