//! Postal addresses, found from their house number.

mod continental;
mod english;
mod postcode;
mod town;

use std::ops::Range;

use super::context::Context;
use super::lists::LISTS;
use super::words::{can_end_at, digits_end};
use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::text::{byte_at, byte_before};

pub const ADDRESS: Kind = Kind {
    id: "address",
    class: Class::Personal,
    evidence: Evidence::Shape,
    description: "Postal address",
};

const LONGEST_LABEL: usize = 28;

/// How much a name says by itself that it is a street's.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Street {
    /// `Oberdorf`
    Unmarked,
    /// `Am Anger`
    Opened,
    /// `Marienplatz`, `Mill Close`
    Vague,
    /// `Hauptstraße`, `Baker Street`
    Clear,
}

/// The address whose house number, or for want of one whose postcode, has its first digit at `at`.
pub fn at(text: &str, at: usize) -> Option<Hit<'static>> {
    let with_number = house_number(text, at).and_then(|number| {
        continental::around(text, &number)
            .or_else(|| english::from(text, &number))
            .or_else(|| has_own_field(text, &number).then_some(number))
    });
    let span = with_number.or_else(|| postcode::without_number(text, at))?;
    Some(ADDRESS.at(span, Level::Certain))
}

/// `12`, `12a`, `12 b`, `12-14` and `12/3/7`.
fn house_number(text: &str, at: usize) -> Option<Range<usize>> {
    let mut end = digits_end(text, at);
    if end - at > 5 || byte_before(text, at) == b'-' {
        return None;
    }
    for _ in 0..4 {
        let letter = end + usize::from(byte_at(text, end) == b' ');
        let is_suffix = matches!(byte_at(text, letter), b'a'..=b'h' | b'A'..=b'H')
            && (letter == end || !matches!(byte_at(text, letter + 1), b'-' | b'\''))
            && !text[letter + 1..].starts_with(char::is_alphanumeric);
        if is_suffix {
            end = letter + 1;
        }
        if !matches!(byte_at(text, end), b'-' | b'/')
            || !matches!(digits_end(text, end + 1) - end, 2..=4)
        {
            break;
        }
        end = digits_end(text, end + 1);
    }
    (can_end_at(text, end) || text[end..].starts_with("/Top")).then_some(at..end)
}

/// Whether a street and number without a town are someone's address.
fn stands_alone(text: &str, span: &Range<usize>, street: Street) -> bool {
    let reach = match street {
        Street::Unmarked => return is_labelled(text, span),
        Street::Opened => 1,
        Street::Vague | Street::Clear => 6,
    };
    let (context, cues) = (Context::around(text, span), &LISTS.cues);
    (street == Street::Clear || context.follows(&cues.homes, reach))
        && context.after(&cues.units) != Some(0)
        && !context.is_claimed_by(&cues.sites, 3, &cues.homes)
}

/// Whether the words right before say that an address follows, whatever its street is called.
fn is_labelled(text: &str, span: &Range<usize>) -> bool {
    // A label is short, and reading only that far saves time on every "Kapitel 3".
    let lead = &text[text.ceil_char_boundary(span.start.saturating_sub(LONGEST_LABEL))..span.start];
    let is_label = |context: &Context| context.follows(&LISTS.cues.address_labels, 0);
    (is_label(&Context::of_label(lead)) || lead.ends_with([';', '\t']) || lead.ends_with("| ")) && {
        let context = Context::around(text, span);
        is_label(&context) && context.after(&LISTS.cues.units) != Some(0)
    }
}

/// Whether the number is all that a field for house numbers holds.
fn has_own_field(text: &str, number: &Range<usize>) -> bool {
    let lead = text.as_bytes()[..number.start]
        .iter()
        .rev()
        .take(4)
        .find(|byte| !b" \"'*\\".contains(byte));
    lead.is_some_and(|mark| b":=;,|\t".contains(mark))
        && !text[number.end..]
            .trim_start_matches(' ')
            .starts_with(char::is_alphabetic)
        && Context::around(text, number).follows(&LISTS.cues.house_numbers, 0)
}

fn is_called_address(text: &str, span: &Range<usize>) -> bool {
    Context::around(text, span).follows(&LISTS.cues.homes, 8)
}
