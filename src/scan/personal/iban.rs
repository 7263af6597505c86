//! IBANs in any case and grouping, with their country's format and the check digits verified.

use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::text::{byte_at, byte_before, run_end};

pub const IBAN: Kind = Kind {
    id: "iban",
    class: Class::Personal,
    evidence: Evidence::Shape,
    description: "Bank account number (IBAN)",
};

const SHORTEST: usize = 15;
const LONGEST: usize = 34;

/// The IBAN whose check digits start at `at`.
pub fn with_check_digits_at(text: &str, at: usize) -> Option<Hit<'static>> {
    let country_end = at - usize::from(byte_before(text, at) == b' ');
    let start = country_end.checked_sub(2)?;
    let has_country = text.as_bytes()[start..country_end]
        .iter()
        .all(u8::is_ascii_alphabetic);
    let starts_word =
        || !byte_before(text, start).is_ascii_alphanumeric() || text[..start].ends_with("IBAN");
    if !has_country || !byte_at(text, at + 1).is_ascii_digit() || !starts_word() {
        return None;
    }
    let mut compact = String::new();
    let mut next = start;
    loop {
        let end = run_end(text, next, LONGEST + 1, |byte| byte.is_ascii_alphanumeric());
        compact.push_str(&text[next..end]);
        if end == next || compact.len() > LONGEST {
            return None;
        }
        if compact.len() >= SHORTEST && compact.to_ascii_uppercase().parse::<iban::Iban>().is_ok() {
            return Some(IBAN.at(start..end, Level::Certain));
        }
        next = run_end(text, end, 3, |byte| {
            matches!(byte, b' ' | b'-' | b'.' | b'\n' | b'\r')
        });
    }
}
