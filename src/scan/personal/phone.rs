//! Phone numbers: international ones, and the national forms of DE, AT, CH, the UK and the US.
//!
//! Almost any row of digits is a valid number in some plan, so the way it is written decides.

use super::number::{Cue, Number};
use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::text::{byte_at, byte_before};

pub const PHONE: Kind = Kind {
    id: "phone",
    class: Class::Personal,
    evidence: Evidence::Shape,
    description: "Phone number",
};

/// Free and shared-cost lines belong to firms.
const SERVICE_PREFIXES: [&str; 7] = ["0800", "0180", "0900", "0810", "0820", "0848", "00800"];
const MOBILE_PREFIXES: [&str; 14] = [
    "015", "016", "017", "065", "066", "067", "068", "069", "074", "075", "076", "077", "078",
    "079",
];
/// After `00`, which also pads ids, only the countries that users call most are believed.
const NEARBY_COUNTRIES: [&str; 12] = [
    "49", "43", "41", "44", "423", "31", "32", "33", "34", "39", "45", "48",
];

pub fn in_number(number: &Number) -> Option<Hit<'static>> {
    let counts = (1..=number.groups.len())
        .rev()
        .filter(|&count| number.can_end_after(count));
    let cue = number.cue();
    let (count, level) = counts
        .into_iter()
        .find_map(|count| Some((count, judge(number, count, cue)?)))?;
    let mut span = number.span(count);
    // A bracket that does not close inside the number belongs to the sentence.
    if byte_at(number.text, span.start) == b'(' && !number.text[span.clone()].contains(')') {
        span.start += 1;
    }
    Some(PHONE.at(span, level))
}

/// How sure it is that the first `count` groups are a phone number.
fn judge(number: &Number, count: usize, cue: Option<Cue>) -> Option<Level> {
    let written = &number.text[number.span(count)];
    let digits = number.digits(count);
    let sizes: Vec<usize> = number.groups[..count]
        .iter()
        .map(|group| group.len())
        .collect();
    let starts_with_any =
        |digits: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| digits.starts_with(prefix));
    let is_called_phone = cue == Some(Cue::Phone);

    if byte_before(number.text, number.groups[0].start) == b'+' {
        return is_international(written, &digits, &sizes).then_some(Level::Certain);
    }
    if cue == Some(Cue::Id)
        || number.follows_digits() && !is_called_phone
        || is_date(written, &sizes)
        || starts_with_any(&digits, &SERVICE_PREFIXES)
    {
        return None;
    }
    // Leftover groups of the same number make it too long to be dialled.
    let is_whole = number
        .groups
        .get(count)
        .is_none_or(|next| next.len() < 3 || !number.can_end_after(count + 1));
    let is_phone = if let Some(abroad) = digits.strip_prefix("00") {
        (10..=14).contains(&abroad.len())
            && (is_called_phone || count > 1 && starts_with_any(abroad, &NEARBY_COUNTRIES))
    } else if digits.starts_with('0') {
        let is_mobile =
            starts_with_any(&digits, &MOBILE_PREFIXES) && (10..=12).contains(&digits.len());
        let is_grouped =
            count > 1 && has_area_code(written, &sizes) && (9..=13).contains(&digits.len());
        (is_called_phone && (7..=14).contains(&digits.len()))
            || is_whole && (is_grouped || is_mobile && sizes[0] >= 3)
    } else {
        is_north_american(written, &digits, &sizes, is_called_phone)
    };
    is_phone.then_some(if is_called_phone || count > 1 {
        Level::Certain
    } else {
        Level::Doubtful
    })
}

fn is_international(written: &str, digits: &str, sizes: &[usize]) -> bool {
    let length = digits.len() - usize::from(written.contains("(0)"));
    // `+12.345.678` and `+48.137154` are an amount and a coordinate.
    let is_figure = written.contains('.')
        && (sizes.len() == 2 && sizes[1] < 9 || sizes[1..].iter().all(|&size| size == 3));
    let lengths = match digits.as_bytes() {
        [b'0', ..] | [b'1', b'0' | b'1', ..] => return false,
        [b'1', ..] => 11..=11,
        [b'4', b'1', ..] => 11..=12,
        [b'4', b'4', ..] => 12..=13,
        [b'4', b'3' | b'9', ..] => 9..=15,
        _ => 10..=14,
    };
    lengths.contains(&length) && !is_figure
}

/// Whether the groups are an area code and a subscriber's number, and not a postcode and a house
/// number or the parts of a version.
fn has_area_code(written: &str, sizes: &[usize]) -> bool {
    let is_vienna =
        written.trim_start_matches('(').starts_with("01") && sizes[0] == 2 && sizes[1] >= 3;
    let is_din_5008 = sizes[0] == 2 && sizes.len() >= 4 && written.contains(['/', ')']);
    let is_dotted = written.contains('.') && sizes != [3, 3, 2, 2];
    let is_tax_number = written.matches('/').count() > 1;
    ((3..=6).contains(&sizes[0]) || is_vienna || is_din_5008) && !is_dotted && !is_tax_number
}

fn is_north_american(written: &str, digits: &str, sizes: &[usize], is_called_phone: bool) -> bool {
    let national = digits.strip_prefix('1').unwrap_or(digits);
    let is_valid = matches!(
        national.as_bytes(),
        [b'2'..=b'9', _, _, b'2'..=b'9', _, _, _, _, _, _]
    );
    let is_toll_free = matches!(national.as_bytes(), [b'8', second, third, ..] if second == third);
    let is_grouped = matches!(sizes, [3, 3, 4] | [1, 3, 3, 4]);
    let is_punctuated = written.contains(['-', '.', ')']);
    is_valid
        && !is_toll_free
        && (is_grouped && is_punctuated || is_called_phone && (is_grouped || sizes.len() == 1))
}

/// `03.04.2027`, `03/04/27`, `03-2027` and ranges of times such as `0900-1700`.
fn is_date(written: &str, sizes: &[usize]) -> bool {
    match sizes {
        [1 | 2, 1 | 2, 4, ..] => true,
        [2, 2, 2, ..] => written.get(2..3) == written.get(5..6) && written.get(2..3) != Some(" "),
        [2, 4, ..] => written.get(3..5) == Some("20"),
        _ => false,
    }
}
