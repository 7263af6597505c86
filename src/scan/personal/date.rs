//! Calendar dates as they are written in German and English.

use std::ops::Range;

use super::lists::LISTS;
use super::words::{blanks_end, can_end_at, can_start_at, digits_end, word_before};
use crate::scan::text::{byte_at, run_end};

/// Two-digit years from here on are in the last century.
const PIVOT: u32 = 35;

pub struct Date {
    pub span: Range<usize>,
    pub year: Option<u32>,
    /// Written as `19681107`, which most often is some other number.
    pub is_bare: bool,
}

/// The date whose first digit is at `at`.
pub fn at(text: &str, at: usize) -> Option<Date> {
    let end = digits_end(text, at);
    if !matches!(end - at, 1 | 2 | 4 | 6 | 8) || !can_start_at(text, at) {
        return None;
    }
    let first: u32 = text[at..end].parse().ok()?;
    let date = match end - at {
        1 | 2 => in_figures(text, at, first, end).or_else(|| with_month_name(text, at, first, end)),
        4 => year_first(text, at, first, end),
        _ => bare(at..end, first),
    }?;
    (can_end_at(text, date.span.end) || text[date.span.end..].starts_with("T00")).then_some(date)
}

pub fn is_day_and_month(day: u32, month: u32) -> bool {
    (1..=31).contains(&day) && (1..=12).contains(&month)
}

fn date(span: Range<usize>, year: Option<u32>) -> Date {
    Date {
        span,
        year,
        is_bare: false,
    }
}

/// The number after the separator at `from`, and where it lies.
fn next_part(text: &str, from: usize, separator: u8) -> Option<(u32, Range<usize>)> {
    if byte_at(text, from) != separator || !b"./- ".contains(&separator) {
        return None;
    }
    let start = blanks_end(text, from + 1);
    let end = digits_end(text, start);
    Some((text[start..end].parse().ok()?, start..end))
}

fn full_year(year: u32, digits: usize) -> Option<u32> {
    match (digits, year) {
        (2, PIVOT..) => Some(1900 + year),
        (2, _) => Some(2000 + year),
        (4, 1900..2100) => Some(year),
        _ => None,
    }
}

fn in_figures(text: &str, at: usize, first: u32, end: usize) -> Option<Date> {
    let separator = byte_at(text, end);
    let (second, middle) = next_part(text, end, separator)?;
    if !is_day_and_month(first, second) && !is_day_and_month(second, first) {
        return None;
    }
    match next_part(text, middle.end, separator) {
        Some((year, last)) => Some(date(at..last.end, Some(full_year(year, last.len())?))),
        None => (separator == b'.' && byte_at(text, middle.end) == b'.')
            .then(|| date(at..middle.end + 1, None)),
    }
}

fn year_first(text: &str, at: usize, year: u32, end: usize) -> Option<Date> {
    let separator = byte_at(text, end);
    let (month, middle) = next_part(text, end, separator)?;
    let (day, last) = next_part(text, middle.end, separator)?;
    let year = full_year(year, 4)?;
    is_day_and_month(day, month).then(|| date(at..last.end, Some(year)))
}

fn bare(span: Range<usize>, digits: u32) -> Option<Date> {
    let year_length = span.len() - 4;
    let scale = 10u32.pow(year_length as u32);
    let year_last = full_year(digits % scale, year_length)
        .filter(|_| is_day_and_month(digits / scale / 100, digits / scale % 100));
    let year_first = full_year(digits / 10_000, year_length)
        .filter(|_| is_day_and_month(digits % 100, digits / 100 % 100));
    Some(Date {
        span,
        year: Some(year_last.or(year_first)?),
        is_bare: true,
    })
}

/// `9. Jänner 2009`, `9th of March 1980`, `09-MAR-80` and `March 9, 1980`.
fn with_month_name(text: &str, at: usize, day: u32, end: usize) -> Option<Date> {
    if !is_day_and_month(day, 1) {
        return None;
    }
    let months = &LISTS.words.months;
    let is_ordinal = matches!(text.get(end..end + 2), Some("st" | "nd" | "rd" | "th"));
    let day_end = end + if is_ordinal { 2 } else { 0 };
    let gap_end = |from| run_end(text, from, 2, |byte| b" .,-/".contains(&byte));
    let next = gap_end(day_end);
    let next = next
        + if text[next..].starts_with("of ") {
            3
        } else {
            0
        };
    let letters = text[next..]
        .chars()
        .take(12)
        .take_while(|c| c.is_alphabetic());
    let month_end = next + letters.map(char::len_utf8).sum::<usize>();
    let span = if months.has(&text[next..month_end]) {
        at..month_end
    } else {
        word_before(text, at)
            .filter(|word| months.has(&text[word.clone()]))?
            .start..day_end
    };
    let year_start = gap_end(span.end);
    let year_end = digits_end(text, year_start);
    let year = text[year_start..year_end].parse().ok();
    let year = year
        .and_then(|year| full_year(year, year_end - year_start))
        .filter(|_| byte_at(text, year_end) != b':');
    Some(date(span.start..year.map_or(span.end, |_| year_end), year))
}
