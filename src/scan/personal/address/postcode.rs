//! British postcodes and American ZIP codes.

use std::ops::Range;

use super::english::token_at;
use crate::scan::personal::context::Context;
use crate::scan::personal::lists::LISTS;
use crate::scan::personal::words::{
    can_end_at, can_start_at, digits_end, is_capitalised, word_before,
};
use crate::scan::text::{byte_at, run_end, run_start};

const MOST_TOWN_WORDS: usize = 10;

/// A British address whose house has only a name, or a postcode that is called one. Either leads
/// to a handful of doors.
pub fn without_number(text: &str, digit: usize) -> Option<Range<usize>> {
    let start = run_start(text, digit, 2, |byte| byte.is_ascii_uppercase());
    let end = british_end(text, start).filter(|_| start < digit && can_start_at(text, start))?;
    let street = street_before(text, start);
    let is_named = || Context::around(text, &(start..end)).follows(&LISTS.cues.postcodes, 2);
    (street.is_some() || is_named()).then(|| street.unwrap_or(start)..end)
}

/// The start of the capitalised words before a postcode, if a street's type is among them.
fn street_before(text: &str, mut start: usize) -> Option<usize> {
    let (words, mut found, mut is_typed) = (&LISTS.words, None, false);
    for _ in 0..MOST_TOWN_WORDS {
        let end = run_start(text, start, 3, |byte| b" ,\r\n".contains(&byte));
        let Some(place) = word_before(text, end)
            .filter(|place| place.end == end && is_capitalised(&text[place.clone()]))
        else {
            break;
        };
        start = place.start;
        found = is_typed.then_some(start);
        is_typed |= words.clear_street_types.has(&text[place.clone()])
            || words.vague_street_types.has(&text[place]);
    }
    found
}

/// The end of the postcode that follows a street, past flat, town and county.
pub fn end_after(text: &str, from: usize, is_street: bool) -> Option<usize> {
    let mut next = from;
    for _ in 0..MOST_TOWN_WORDS {
        let start = run_end(text, next, 8, |byte| b" ,.#\r\n>".contains(&byte));
        let word = token_at(text, start);
        let is_lower_case = word.starts_with(char::is_lowercase);
        if word.is_empty() || is_lower_case && !is_street {
            return None;
        }
        // Without a street's type, only a new line or a comma shows an address.
        let is_laid_out = is_street || text[from..start].contains([',', '\n']);
        let end = british_end(text, start).or_else(|| zip_end(text, start, word));
        next = start + word.len();
        if end.is_some() && is_laid_out && (is_street || !matches!(word, "ID" | "PR" | "DE")) {
            return end;
        }
    }
    None
}

/// `NW1 6XE`, `M1 1AE` and `SW1A2AA`.
fn british_end(text: &str, start: usize) -> Option<usize> {
    let area_end = run_end(text, start, 2, |byte| byte.is_ascii_alphabetic());
    if area_end == start || !byte_at(text, area_end).is_ascii_digit() {
        return None;
    }
    let word_end = |from| run_end(text, from, 6, |byte| byte.is_ascii_alphanumeric());
    let mut end = word_end(area_end);
    if end - area_end <= 2 && byte_at(text, end) == b' ' {
        end = word_end(end + 1);
    }
    let is_unit =
        |byte: &u8| byte.is_ascii_alphabetic() && !b"CIKMOV".contains(&byte.to_ascii_uppercase());
    match &text.as_bytes()[area_end..end] {
        [_, .., sector, first, second]
            if sector.is_ascii_digit() && is_unit(first) && is_unit(second) =>
        {
            can_end_at(text, end).then_some(end)
        }
        _ => None,
    }
}

/// `MA 02110` and `Ohio, 43004-1234`.
fn zip_end(text: &str, start: usize, state: &str) -> Option<usize> {
    let code = run_end(text, start + state.len(), 3, |byte| {
        b" ,\r\n".contains(&byte)
    });
    let end = digits_end(text, code);
    let is_military = matches!(state, "AA" | "AE" | "AP");
    if end - code != 5 || !(is_military || LISTS.words.us_states.has(state)) {
        return None;
    }
    let has_route = byte_at(text, end) == b'-' && digits_end(text, end + 1) == end + 5;
    Some(if has_route { end + 5 } else { end })
}
