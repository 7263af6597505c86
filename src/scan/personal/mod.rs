//! Finds personal data that has a fixed form.

mod card;
mod email;
mod iban;
mod number;
mod phone;

use self::number::Number;
use super::hit::{Hit, Kind};
use super::text::run_end;

pub const KINDS: &[&Kind] = &[&email::EMAIL, &phone::PHONE, &iban::IBAN, &card::CARD];

pub fn detect(text: &str, hits: &mut Vec<Hit>) {
    email::detect(text, hits);
    let mut from = 0;
    while let Some(offset) = text.as_bytes()[from..].iter().position(u8::is_ascii_digit) {
        let at = from + offset;
        let hit = iban::with_check_digits_at(text, at).or_else(|| {
            let number = Number::at(text, at)?;
            card::in_number(&number).or_else(|| phone::in_number(&number))
        });
        from = hit.as_ref().map_or_else(
            || run_end(text, at, usize::MAX, |byte| byte.is_ascii_digit()),
            |hit| hit.span.end,
        );
        hits.extend(hit);
    }
}

/// Whether a JSON key or a field's title could make personal data of the value it labels.
pub fn is_telling_label(label: &str, value: &str) -> bool {
    value.len() <= 32
        && value.ends_with(|c: char| c.is_ascii_digit())
        && number::cue_in(label).is_some()
}
