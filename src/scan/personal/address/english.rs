//! Addresses where the number comes before the street: British, American and French-Swiss ones.

use std::ops::Range;

use super::{Street, is_called_address, is_labelled, postcode, stands_alone, town};
use crate::scan::personal::lists::LISTS;
use crate::scan::personal::words::{
    blanks_end, can_start_at, is_capitalised, word_at, word_before,
};
use crate::scan::text::{byte_at, is_among, run_end, run_start};
use crate::scan::vocabulary::VOCABULARY;

const MOST_STREET_WORDS: usize = 5;

pub fn from(text: &str, number: &Range<usize>) -> Option<Range<usize>> {
    with_street(text, number).or_else(|| with_unit(text, number))
}

/// `Flat 3, Heron House, Ely CB7 4DA` and `Box 412, Boise, ID 83701` need no house number.
fn with_unit(text: &str, number: &Range<usize>) -> Option<Range<usize>> {
    let unit = word_before(text, number.start)
        .filter(|unit| LISTS.words.dwellings.has(&text[unit.clone()]))?;
    let lead = text[..unit.start].strip_suffix(' ').unwrap_or_default();
    let office = ["PO", "P.O.", "P. O.", "P.O", "Post Office"]
        .into_iter()
        .find_map(|office| lead.strip_suffix(office))
        .map(str::len)
        .filter(|&start| {
            can_start_at(text, start) && text[unit.clone()].eq_ignore_ascii_case("box")
        });
    let end = postcode::end_after(text, number.end, true).or(office.map(|_| number.end))?;
    Some(office.unwrap_or(unit.start)..end)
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
        if count > 0 && unit_at(text, next).is_some() {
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
        if is_french && count > 0 && is_capitalised(word) {
            typed = Some((end, Street::Vague));
        } else if count > 0 && words.clear_street_types.has(word) {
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
        let flat = unit_after(text, name_end).filter(|&(_, is_flat)| is_flat);
        let end = flat.map_or(name_end, |(end, _)| end);
        return postcode::end_after(text, name_end, false)
            .or_else(|| {
                (flat.is_some() || is_labelled(text, &(number.start..end)) && lead.len() > 3)
                    .then_some(end)
            })
            .map(|end| number.start..end);
    };
    if let Some(end) = postcode::end_after(text, end, true) {
        return Some(number.start..end);
    }
    let end = direction_end(text, end);
    let unit_end = unit_after(text, end).map(|(end, _)| end);
    let place_end = place_end(text, unit_end.unwrap_or(end)).or(unit_end);
    let flat = flat_before(text, number.start);
    if street >= Street::Vague && (place_end.is_some() || flat.is_some()) {
        return Some(flat.unwrap_or(number.start)..place_end.unwrap_or(end));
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

/// Takes in the `NW` of `Pennsylvania Avenue NW`.
fn direction_end(text: &str, end: usize) -> usize {
    let next = blanks_end(text, end);
    match word_at(text, next) {
        word @ ("NW" | "NE" | "SW" | "SE" | "North" | "South" | "East" | "West") => {
            next + word.len()
        }
        _ => end,
    }
}

/// The end of `Apt. 4B` or `Suite 400`, and whether the word can only mean a dwelling.
fn unit_at(text: &str, start: usize) -> Option<(usize, bool)> {
    let word = word_at(text, start);
    let is_flat = LISTS.words.dwellings.has(word) && !is_among(&["box", "studio"], word);
    if !is_flat && !LISTS.words.rooms.has(word) {
        return None;
    }
    let number = run_end(text, start + word.len(), 3, |byte| b" .#".contains(&byte));
    byte_at(text, number)
        .is_ascii_digit()
        .then(|| (number + token_at(text, number).len(), is_flat))
}

fn unit_after(text: &str, end: usize) -> Option<(usize, bool)> {
    unit_at(
        text,
        run_end(
            text,
            end + usize::from(byte_at(text, end) == b'.'),
            3,
            is_gap,
        ),
    )
}

/// The start of the `Flat 3` in `Flat 3, 27 Albion Wharf`.
fn flat_before(text: &str, number: usize) -> Option<usize> {
    let end = run_start(text, number, 3, is_gap);
    let unit = word_before(
        text,
        run_start(text, end, 4, |byte| byte.is_ascii_alphanumeric()),
    )?;
    (unit_at(text, unit.start) == Some((end, true))).then_some(unit.start)
}

/// The end of a town without a postcode: a well-known one, or any that is followed by its state.
fn place_end(text: &str, from: usize) -> Option<usize> {
    let mut next = from + usize::from(text[from..].starts_with(".,"));
    next += [",", "\n", "\r", " in "]
        .iter()
        .find(|link| text[next..].starts_with(**link))?
        .len();
    let (words, mut known) = (&LISTS.words, None);
    for count in 0..4 {
        let start = run_end(text, next, 3, is_gap);
        let word = word_at(text, start);
        if !is_capitalised(word) {
            break;
        }
        next = start + word.len();
        let is_spelt_as_state = word.len() > 2 || !word.ends_with(char::is_lowercase);
        if count > 0 && is_spelt_as_state && words.us_states.has(word) {
            return Some(next);
        }
        if count == 0 && words.english_towns.has(word) {
            known = Some(next);
        }
    }
    known
}

fn is_gap(byte: u8) -> bool {
    b" ,\r\n".contains(&byte)
}

/// A word, or a number with its letters, as in `5th` and `4B`.
pub fn token_at(text: &str, from: usize) -> &str {
    if byte_at(text, from).is_ascii_digit() {
        &text[from..run_end(text, from, 6, |byte| byte.is_ascii_alphanumeric())]
    } else {
        word_at(text, from)
    }
}
