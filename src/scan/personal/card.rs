//! Payment card numbers: a scheme's prefix and length, and the Luhn digit.

use std::ops::Range;

use super::number::{Cue, Number};
use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::text::{byte_at, byte_before, run_start};

pub const CARD: Kind = Kind {
    id: "card",
    class: Class::Personal,
    evidence: Evidence::Shape,
    description: "Payment card number",
};

pub fn in_number(number: &Number) -> Option<Hit<'static>> {
    let sizes: Vec<usize> = number.groups.iter().map(|group| group.len()).collect();
    let counts: &[usize] = match sizes[..] {
        [13..=19, ..] => &[1],
        [8, 8, ..] => &[2],
        [2, 2, 2, 2, 2, 2, 2, 2] if number.cue() == Some(Cue::Card) => &[8],
        [4, 6, 4 | 5, ..] => &[3],
        [4, 4, 4, 4, 3, ..] => &[4, 5],
        // More groups of four make it an account number or a row of figures.
        [4, 4, 4, 4, 4, ..] if number.cue() != Some(Cue::Card) => return None,
        [4, 4, 4, 1..=4, ..] => &[4],
        _ => return None,
    };
    let is_card = |&count: &usize| {
        let digits = number.digits(count);
        number.can_end_after(count) && is_issued(&digits) && passes_luhn(&digits)
    };
    let count = counts.iter().copied().find(is_card)?;
    // One number in ten passes the Luhn test, so one that nothing calls a card is in doubt.
    let level = match number.cue() {
        Some(Cue::Card) => Level::Certain,
        Some(Cue::Id) => return None,
        Some(Cue::Number) if count == 1 => return None,
        _ if count > 1 && continues_a_row(number) => return None,
        _ if count > 1 => Level::Certain,
        _ => Level::Doubtful,
    };
    Some(CARD.at(number.groups[0].start..number.span(count).end, level))
}

/// Whether the groups are the tail of a longer row of such groups, as in an account number.
fn continues_a_row(number: &Number) -> bool {
    let before = number.start.saturating_sub(1);
    number.follows_digits()
        && before - run_start(number.text, before, 5, |byte| byte.is_ascii_digit()) <= 4
}

/// A card that starts in `span`, which a phone number before it has run into.
pub fn starting_within(text: &str, span: Range<usize>) -> Option<Hit<'static>> {
    let mut starts =
        span.filter(|&at| byte_before(text, at) == b' ' && byte_at(text, at).is_ascii_digit());
    starts.find_map(|at| in_number(&Number::at(text, at)?))
}

fn is_issued(digits: &str) -> bool {
    let prefix: u32 = digits[..4].parse().unwrap_or(0);
    match prefix {
        // Visa. Its old numbers of 13 digits look like German article numbers.
        4000..=4999 => matches!(digits.len(), 16 | 19),
        // Mastercard
        2221..=2720 | 5100..=5599 => digits.len() == 16,
        // American Express
        3400..=3499 | 3700..=3799 => digits.len() == 15,
        // Diners Club
        3000..=3059 | 3600..=3699 | 3800..=3999 => matches!(digits.len(), 14 | 16),
        // JCB, Maestro, Discover and UnionPay
        3528..=3589 | 5018 | 5020 | 5038 | 5893 | 6011 | 6200..=6799 => digits.len() >= 16,
        _ => false,
    }
}

fn passes_luhn(digits: &str) -> bool {
    const DOUBLED: [usize; 10] = [0, 2, 4, 6, 8, 1, 3, 5, 7, 9];
    let weigh = |(place, digit)| {
        if place % 2 == 1 {
            DOUBLED[digit]
        } else {
            digit
        }
    };
    let sum: usize = digits
        .bytes()
        .rev()
        .map(|digit| usize::from(digit - b'0'))
        .enumerate()
        .map(weigh)
        .sum();
    sum.is_multiple_of(10)
}
