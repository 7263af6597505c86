//! Addresses where the number comes before the street: British, American and French-Swiss ones.

use std::ops::Range;

use super::{Street, is_called_address, stands_alone, town};
use crate::scan::personal::lists::LISTS;
use crate::scan::personal::words::{
    blanks_end, can_end_at, can_start_at, digits_end, is_capitalised, word_at, word_before,
};
use crate::scan::text::{byte_at, run_end};
use crate::scan::vocabulary::VOCABULARY;

const MOST_STREET_WORDS: usize = 5;
const MOST_TOWN_WORDS: usize = 8;

pub fn from(text: &str, number: &Range<usize>) -> Option<Range<usize>> {
    with_street(text, number).or_else(|| with_unit(text, number))
}

/// `Flat 3, Heron House, Ely CB7 4DA` and `Box 412, Boise, ID 83701` need no house number.
fn with_unit(text: &str, number: &Range<usize>) -> Option<Range<usize>> {
    let unit = word_before(text, number.start)
        .filter(|unit| LISTS.words.dwellings.has(&text[unit.clone()]))?;
    Some(unit.start..postcode_end(text, number.end, true)?)
}

fn with_street(text: &str, number: &Range<usize>) -> Option<Range<usize>> {
    let first = blanks_end(
        text,
        number.end + usize::from(byte_at(text, number.end) == b','),
    );
    if first == number.end || !can_start_at(text, number.start) {
        return None;
    }
    // In `Flat 2, 14 Mill Close` the house number is still to come.
    let lead = token_at(text, first);
    if !lead.is_empty() && lead.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let words = &LISTS.words;
    let is_french = words.romance_streets.has(word_at(text, first));
    let (mut next, mut is_name) = (first, true);
    let (mut typed, mut name_end) = (None, None);
    for count in 0..MOST_STREET_WORDS {
        let word = token_at(text, next);
        let end = next + word.len();
        if word.is_empty() || !is_french && !is_capitalised(word) && VOCABULARY.is_little_word(word)
        {
            break;
        }
        is_name &= !word.starts_with(char::is_lowercase);
        name_end = if is_name { Some(end) } else { name_end };
        if is_french
            && let Some(town) = town::after(text, end)
                .filter(|town| town.is_evident || count > 0 && is_capitalised(word))
        {
            return Some(number.start..town.span.end);
        }
        if count > 0 && words.clear_street_types.has(word) {
            typed = Some((
                end,
                if is_name {
                    Street::Clear
                } else {
                    Street::Vague
                },
            ));
        } else if count > 0 && words.vague_street_types.has(word) {
            typed = typed.filter(|_| !is_name).or(Some((
                end,
                if is_name {
                    Street::Vague
                } else {
                    Street::Unmarked
                },
            )));
        }
        next = blanks_end(
            text,
            end + usize::from(word.len() <= 2 && byte_at(text, end) == b'.'),
        );
    }
    let Some((end, street)) = typed else {
        let name_end = name_end.filter(|_| is_capitalised(lead) && !words.months.has(lead))?;
        return postcode_end(text, name_end, false).map(|end| number.start..end);
    };
    if let Some(end) = postcode_end(text, end, true) {
        return Some(number.start..end);
    }
    let span = number.start..end;
    // "the 2027 Product Road Map", "3 Wall Street Journal articles"
    let is_title = is_capitalised(word_at(text, blanks_end(text, end)))
        || matches!(text[number.clone()].parse(), Ok(1990..2040))
        || text[span.clone()].ends_with("Wall Street")
        || text[..number.start].ends_with("Top ");
    (stands_alone(text, &span, street) && (!is_title || is_called_address(text, &span)))
        .then_some(span)
}

/// A word, or a number with its letters, as in `5th` and `4B`.
fn token_at(text: &str, from: usize) -> &str {
    if byte_at(text, from).is_ascii_digit() {
        &text[from..run_end(text, from, 6, |byte| byte.is_ascii_alphanumeric())]
    } else {
        word_at(text, from)
    }
}

/// The end of the postcode that follows a street, past flat, town and county.
fn postcode_end(text: &str, from: usize, is_street: bool) -> Option<usize> {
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
        let end = uk_postcode_end(text, start).or_else(|| zip_end(text, start, word));
        next = start + word.len();
        if end.is_some() && is_laid_out && (is_street || !matches!(word, "ID" | "PR" | "DE")) {
            return end;
        }
    }
    None
}

/// `NW1 6XE`, `M1 1AE` and `SW1A2AA`.
fn uk_postcode_end(text: &str, start: usize) -> Option<usize> {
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
    let code = run_end(text, start + state.len(), 3, |byte| b" ,".contains(&byte));
    let end = digits_end(text, code);
    if end - code != 5 || !LISTS.words.us_states.has(state) {
        return None;
    }
    let has_route = byte_at(text, end) == b'-' && digits_end(text, end + 1) == end + 5;
    Some(if has_route { end + 5 } else { end })
}
