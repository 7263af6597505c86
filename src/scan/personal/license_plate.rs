//! Licence plates of Germany, Austria and Switzerland.
//!
//! Standards, rooms and products are numbered the same way, so only the usual German spelling
//! counts without a word about a vehicle.

use std::ops::Range;

use super::context::Context;
use super::lists::LISTS;
use super::words::{can_end_at, can_start_at, digits_end};
use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::text::{byte_at, byte_before, run_end, run_start};
use crate::scan::vocabulary::{VOCABULARY, Words};

pub const LICENSE_PLATE: Kind = Kind {
    id: "license_plate",
    class: Class::Personal,
    evidence: Evidence::Shape,
    description: "Licence plate",
};

/// What the text must say for a candidate to be a plate.
#[derive(Clone, Copy)]
enum Needs {
    Nothing,
    Vehicle,
    /// A word for a plate, a few words away.
    Plate,
    /// A word for a plate, right before.
    Label,
}

type Candidate = (Range<usize>, Needs);

/// The plate whose first digit is at `at`.
pub fn at(text: &str, at: usize) -> Option<Hit<'static>> {
    let digits = at..digits_end(text, at);
    if digits.len() > 6 || byte_at(text, at) == b'0' {
        return None;
    }
    let letters = letters_before(text, at, 5)?;
    let (span, _) = [german, austrian, swiss]
        .into_iter()
        .filter_map(|form| form(text, &letters, &digits))
        .find(|(span, needs)| can_end_at(text, span.end) && is_backed(text, span, *needs))?;
    Some(LICENSE_PLATE.at(span, Level::Certain))
}

fn is_backed(text: &str, span: &Range<usize>, needs: Needs) -> bool {
    let (context, cues) = (Context::around(text, span), &LISTS.cues);
    let is_backed = match needs {
        Needs::Nothing => true,
        Needs::Vehicle => context.has(&cues.plates) || context.has(&cues.vehicles),
        Needs::Plate => context.follows(&cues.plates, 4),
        Needs::Label => context.follows(&cues.plates, 0),
    };
    // A "Lieferwagen" is no delivery.
    let own = [&cues.plates, &cues.vehicles];
    is_backed
        && !own
            .iter()
            .all(|own| context.is_claimed_by(&cues.other_ids, 1, own))
}

/// The whole word of at most `most` letters before `to`, across one separator.
fn letters_before(text: &str, to: usize, most: usize) -> Option<Range<usize>> {
    let end = run_start(text, to, 3, |byte| b" -:".contains(&byte));
    let letters = text[..end].chars().rev().take_while(|c| c.is_alphabetic());
    let start = end - letters.take(most).map(char::len_utf8).sum::<usize>();
    (start < end && can_start_at(text, start)).then_some(start..end)
}

fn is_upper_case(written: &str) -> bool {
    !written.chars().any(char::is_lowercase)
}

fn is_listed(list: &Words, letters: &str) -> bool {
    list.has(letters) || !letters.is_ascii() && list.has(&letters.to_lowercase())
}

/// `HH-KT 2291`, `M AB 123E` and `MAB123`.
fn german(text: &str, letters: &Range<usize>, digits: &Range<usize>) -> Option<Candidate> {
    if digits.len() > 4 {
        return None;
    }
    let end = digits.end + usize::from(b"EHeh".contains(&byte_at(text, digits.end)));
    let series = &text[letters.clone()];
    let district = letters_before(text, letters.start, 3).filter(|_| series.len() <= 2);
    let is_known =
        |district: &Range<usize>| is_listed(&LISTS.words.districts_de, &text[district.clone()]);
    let is_hyphenated = |district: &Range<usize>| &text[district.end..letters.start] == "-";
    let Some(district) = district.filter(|district| is_known(district) || is_hyphenated(district))
    else {
        let is_run_together = series.len() >= 3 && letters.end == digits.start;
        return is_run_together.then_some((letters.start..end, Needs::Label));
    };
    let span = district.start..end;
    let is_doubtful =
        LISTS.words.not_plate_letters.has(series) || !is_known(&district) && series.len() == 1;
    let needs = if is_doubtful {
        Needs::Plate
    } else if !is_upper_case(&text[span.clone()]) {
        match (is_hyphenated(&district), is_known(&district)) {
            (true, true) if series.starts_with(char::is_lowercase) => Needs::Vehicle,
            (true, _) => Needs::Plate,
            _ if VOCABULARY.is_little_word(series) => return None,
            _ => Needs::Label,
        }
    } else if is_hyphenated(&district)
        && is_known(&district)
        && &text[letters.end..digits.start] == " "
        && byte_before(text, span.start) != b'-'
        && digits.len() >= 3
        && !matches!(text[digits.clone()].parse(), Ok(2000..2040))
    {
        Needs::Nothing
    } else {
        Needs::Vehicle
    };
    Some((span, needs))
}

/// `W-12345 A` and `GU 123AB`.
fn austrian(text: &str, district: &Range<usize>, digits: &Range<usize>) -> Option<Candidate> {
    if !LISTS.words.districts_at.has(&text[district.clone()]) {
        return None;
    }
    let start = digits.end + usize::from(b" -".contains(&byte_at(text, digits.end)));
    let end = run_end(text, start, 3, |byte| byte.is_ascii_alphabetic());
    let span = district.start..end;
    let needs = if is_upper_case(&text[span.clone()]) && digits.len() + (end - start) >= 4 {
        Needs::Vehicle
    } else {
        Needs::Label
    };
    (start < end && digits.len() <= 5).then_some((span, needs))
}

/// `ZH 604 318` and `BE-12345`.
fn swiss(text: &str, canton: &Range<usize>, digits: &Range<usize>) -> Option<Candidate> {
    if !LISTS.words.cantons.has(&text[canton.clone()]) {
        return None;
    }
    let is_grouped = digits.len() <= 3
        && b" '.".contains(&byte_at(text, digits.end))
        && digits_end(text, digits.end + 1) == digits.end + 4;
    let end = digits.end + if is_grouped { 4 } else { 0 };
    let needs = match (is_upper_case(&text[canton.clone()]), end - digits.start) {
        (true, 5..) => Needs::Vehicle,
        (true, _) | (false, 5..) => Needs::Plate,
        _ => Needs::Label,
    };
    Some((canton.start..end, needs))
}
