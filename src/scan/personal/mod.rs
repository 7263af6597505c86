//! Finds personal data that has a fixed form.
//!
//! All of it but mail addresses holds a digit, so prose is only searched for those. Each detector
//! checks the form first, reads the context last, and looks a bounded way to either side.

mod address;
mod birth_date;
mod card;
mod context;
mod date;
mod email;
mod iban;
mod ip;
mod license_plate;
mod lists;
mod national_id;
mod number;
mod phone;
mod words;

use self::context::Context;
use self::lists::LISTS;
use self::number::Number;
use super::hit::{Hit, Kind};
use super::text::run_end;

/// The text of the word lists, which verdicts depend on.
pub const SOURCE: &str = include_str!("../../../patterns/personal.toml");

pub const KINDS: &[&Kind] = &[
    &email::EMAIL,
    &phone::PHONE,
    &iban::IBAN,
    &card::CARD,
    &address::ADDRESS,
    &birth_date::BIRTH_DATE,
    &ip::IP,
    &license_plate::LICENSE_PLATE,
    &national_id::STEUER_ID,
    &national_id::RENTENVERSICHERUNG,
    &national_id::KVNR,
    &national_id::PERSONALAUSWEIS,
    &national_id::REISEPASS,
    &national_id::SVNR,
    &national_id::AHV,
    &national_id::SSN,
    &national_id::NINO,
];

pub fn detect(text: &str, hits: &mut Vec<Hit>) {
    email::detect(text, hits);
    let mut from = 0;
    while let Some(offset) = text.as_bytes()[from..].iter().position(u8::is_ascii_digit) {
        let at = from + offset;
        let mut hit = with_first_digit_at(text, at);
        let phone = hit.as_ref().filter(|hit| hit.kind == phone::PHONE.id);
        if let Some(card) = phone.and_then(|phone| card::starting_within(text, phone.span.clone()))
        {
            hits.extend(hit.replace(card));
        }
        from = hit.as_ref().map_or_else(
            || run_end(text, at, usize::MAX, |byte| byte.is_ascii_digit()),
            |hit| hit.span.end,
        );
        hits.extend(hit);
    }
}

/// The stricter forms come first, since almost any of them could also be dialled.
fn with_first_digit_at(text: &str, at: usize) -> Option<Hit<'static>> {
    iban::with_check_digits_at(text, at)
        .or_else(|| national_id::at(text, at))
        .or_else(|| ip::at(text, at))
        .or_else(|| birth_date::at(text, at))
        .or_else(|| license_plate::at(text, at))
        .or_else(|| {
            let number = Number::at(text, at)?;
            card::in_number(&number).or_else(|| phone::in_number(&number))
        })
        .or_else(|| address::at(text, at))
}

/// Whether a JSON key or a field's title could make personal data of the value it labels.
pub fn is_telling_label(label: &str, value: &str) -> bool {
    let has_cue = || {
        let context = Context::of_label(label);
        LISTS.cues.telling().iter().any(|cues| context.has(cues))
    };
    value.len() <= 96
        && value.contains(|c: char| c.is_ascii_digit())
        && (number::cue_in(label).is_some() || has_cue())
}
