//! Phone numbers: international ones, and the national forms of DE, AT, CH, the UK and the US.
//!
//! Almost any row of digits is a valid number in some plan, so the way it is written decides.

use super::number::{Cue, Number, is_german_speaking};
use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::text::byte_at;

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
    "0049", "0043", "0041", "0044", "00423", "0031", "0032", "0033", "0034", "0039", "0045", "0048",
];

pub fn in_number(number: &Number) -> Option<Hit<'static>> {
    if !opens_like_phone(number) {
        return None;
    }
    let mut counts = (1..=number.groups.len())
        .rev()
        .filter(|&count| number.can_end_after(count));
    let cue = number.cue();
    let (count, level) = counts.find_map(|count| Some((count, judge(number, count, cue)?)))?;
    let mut span = number.span(count);
    // A bracket that does not close inside the number belongs to the sentence.
    if byte_at(number.text, span.start) == b'(' && !number.text[span.clone()].contains(')') {
        span.start += 1;
    }
    Some(PHONE.at(span, level))
}

/// Spares rows of figures the closer look.
fn opens_like_phone(number: &Number) -> bool {
    let first = &number.groups[0];
    let rest = &number.text[first.start..];
    let is_american = matches!(first.len(), 3 | 10 | 11)
        || rest.starts_with('1') && number.groups.get(1).is_some_and(|area| area.len() == 3);
    number.start < first.start || rest.starts_with('0') || is_american || is_german_speaking(rest)
}

/// How sure it is that the first `count` groups are a phone number.
fn judge(number: &Number, count: usize, cue: Option<Cue>) -> Option<Level> {
    let candidate = Candidate {
        written: &number.text[number.span(count)],
        digits: number.digits(count),
        sizes: number.groups[..count]
            .iter()
            .map(|group| group.len())
            .collect(),
        is_called_phone: cue == Some(Cue::Phone),
    };
    let lacks_plus = candidate.is_called_phone && is_german_speaking(candidate.written);
    if lacks_plus || number.text[number.start..number.groups[0].start].contains('+') {
        return candidate.is_international().then_some(Level::Certain);
    }
    let has_leftovers = number.groups.get(count).is_some_and(|next| {
        next.len() >= 3
            && byte_at(number.text, next.start) != b'0'
            && number.can_end_after(count + 1)
    });
    let is_part_of_more =
        has_leftovers || number.follows_digits() && !candidate.is_typical_mobile();
    let is_zip_code = candidate.sizes == [5, 4] && follows_state(&number.text[..number.start]);
    let is_id = cue == Some(Cue::Id) || cue == Some(Cue::Number) && !candidate.is_typical_mobile();
    let is_other = is_id || candidate.is_date() || candidate.starts_with_any(&SERVICE_PREFIXES);
    if is_other || !candidate.is_called_phone && (is_part_of_more || is_zip_code) {
        return None;
    }
    let is_phone = match candidate.digits.as_bytes() {
        [b'0', b'0', ..] => candidate.is_dialled_abroad(),
        [b'0', ..] => candidate.is_european(),
        _ => candidate.is_north_american(),
    };
    let is_bare = count == 1 && !candidate.is_called_phone;
    is_phone.then_some(if is_bare {
        Level::Doubtful
    } else {
        Level::Certain
    })
}

/// Whether a text ends like the "Boston, MA " of an American address.
fn follows_state(lead: &str) -> bool {
    let lead = lead
        .strip_suffix("  ")
        .or(lead.strip_suffix(' '))
        .unwrap_or(lead);
    matches!(lead.as_bytes(), [.., b',', b' ', b'A'..=b'Z', b'A'..=b'Z'])
}

/// Some leading groups of a number.
struct Candidate<'t> {
    written: &'t str,
    digits: String,
    sizes: Vec<usize>,
    is_called_phone: bool,
}

impl Candidate<'_> {
    fn is_international(&self) -> bool {
        let lengths = match self.digits.as_bytes() {
            [b'0', ..] | [b'1', b'0' | b'1', ..] => return false,
            [b'1', ..] => 11..=11,
            [b'4', b'1', ..] => 11..=12,
            [b'4', b'4', ..] => 12..=13,
            [b'4', b'3' | b'9', ..] => 9..=15,
            _ if self.sizes.len() == 1 && !self.is_called_phone => 11..=14,
            _ => 10..=14,
        };
        // `+12.345.678` and `+48.137154` are an amount and a coordinate.
        let is_figure = matches!(self.sizes[..], [_, ..9] | [_, 3, 3] | [_, 3, 3, 3])
            && self.written.contains('.');
        !is_figure
            && lengths.contains(&(self.digits.len() - usize::from(self.written.contains("(0)"))))
    }

    fn is_dialled_abroad(&self) -> bool {
        let is_american = self.sizes == [3, 3, 3, 4] && self.digits.starts_with("001");
        let is_believable =
            is_american || self.sizes.len() > 1 && self.starts_with_any(&NEARBY_COUNTRIES);
        (12..=16).contains(&self.digits.len()) && (self.is_called_phone || is_believable)
    }

    fn is_european(&self) -> bool {
        let length = self.digits.len();
        let is_mobile = self.starts_with_any(&MOBILE_PREFIXES) && self.sizes[0] >= 3;
        self.is_called_phone && (7..=14).contains(&length)
            || is_mobile && (10..=12).contains(&length)
            || self.has_area_code() && (9..=13).contains(&length)
    }

    /// A mobile prefix and one long group, which little else is written like.
    fn is_typical_mobile(&self) -> bool {
        self.starts_with_any(&MOBILE_PREFIXES) && matches!(self.sizes[..], [4 | 5, 6..=8])
    }

    /// Whether the groups are an area code and a subscriber's number, and not the parts of a
    /// version or a tax number.
    fn has_area_code(&self) -> bool {
        let is_dotted =
            self.written.contains('.') && !matches!(self.sizes[..], [3, 3, 2, 2] | [4, 3..=8, ..]);
        let is_tax_number = self.written.matches('/').count() > 1;
        let fits = match self.sizes[..] {
            [3..=6, _, ..] => true,
            // Vienna
            [2, 3..=8, ..] if self.digits.starts_with("01") => true,
            // In pairs, as in (0 30) 23 12 50 42
            [1 | 2, _, _, _, ..] => self.written.contains(['/', ')']),
            _ => false,
        };
        fits && !is_dotted && !is_tax_number
    }

    fn is_north_american(&self) -> bool {
        let national = self
            .digits
            .strip_prefix('1')
            .unwrap_or(&self.digits)
            .as_bytes();
        let is_valid = matches!(national, [b'2'..=b'9', _, _, b'2'..=b'9', _, _, _, _, _, _]);
        let is_toll_free = matches!(national, [b'8', second, third, ..] if second == third);
        let fits = match self.sizes[..] {
            [3, 3, 4] | [1, 3, 3, 4] => {
                self.is_called_phone || self.written.contains(['-', '.', ')'])
            }
            [_] => self.is_called_phone,
            _ => false,
        };
        fits && is_valid && !is_toll_free
    }

    /// `03.04.2027`, `03/04/27` and `03-2027`, with whatever follows.
    fn is_date(&self) -> bool {
        let separator = self.written.get(2..3);
        match self.sizes[..] {
            [1 | 2, 1 | 2, 4, ..] => true,
            [2, 2, 2, ..] => separator == self.written.get(5..6) && separator != Some(" "),
            [2, 4, ..] => self.written.get(3..5) == Some("20"),
            _ => false,
        }
    }

    fn starts_with_any(&self, prefixes: &[&str]) -> bool {
        prefixes
            .iter()
            .any(|prefix| self.digits.starts_with(prefix))
    }
}
