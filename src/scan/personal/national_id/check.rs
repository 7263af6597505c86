//! The structure and check digits of national ids. Each takes upper-case characters that
//! already fit the id's template.

use crate::scan::personal::date::is_day_and_month;

fn digit(byte: u8) -> u32 {
    u32::from(byte - b'0')
}

fn number(digits: &[u8]) -> u32 {
    digits.iter().fold(0, |sum, &byte| sum * 10 + digit(byte))
}

fn digits(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.iter().map(|&byte| digit(byte))
}

/// A letter's place in the alphabet, as two digits.
fn place(letter: u8) -> [u32; 2] {
    let place = u32::from(letter - b'A') + 1;
    [place / 10, place % 10]
}

fn products(values: impl Iterator<Item = u32>, weights: &[u32]) -> impl Iterator<Item = u32> {
    values
        .zip(weights.iter().cycle())
        .map(|(value, weight)| value * weight)
}

fn cross_sum(product: u32) -> u32 {
    product / 10 + product % 10
}

/// Exactly one of the first ten digits repeats. The last is by ISO 7064, MOD 11,10.
pub fn steuer_id(id: &[u8]) -> bool {
    let mut counts = [0; 10];
    digits(&id[..10]).for_each(|digit| counts[digit as usize] += 1);
    let mut repeats = counts.into_iter().filter(|&count| count > 1);
    let product = digits(&id[..10]).fold(10, |product, digit| {
        ((digit + product + 9) % 10 + 1) * 2 % 11
    });
    id[0] != b'0'
        && matches!((repeats.next(), repeats.next()), (Some(2 | 3), None))
        && (11 - product) % 10 == digit(id[10])
}

/// Area, date of birth, initial, serial number and check digit. Crowded days count on past 31.
pub fn rentenversicherung(id: &[u8]) -> bool {
    let values = digits(&id[..8])
        .chain(place(id[8]))
        .chain(digits(&id[9..11]));
    let sum: u32 = products(values, &[2, 1, 2, 5, 7, 1, 2, 1, 2, 1, 2, 1])
        .map(cross_sum)
        .sum();
    number(&id[4..6]) <= 12 && sum % 10 == digit(id[11])
}

pub fn kvnr(id: &[u8]) -> bool {
    let values = place(id[0]).into_iter().chain(digits(&id[1..9]));
    products(values, &[1, 2]).map(cross_sum).sum::<u32>() % 10 == digit(id[9])
}

/// The serial number of a German document has no vowels and no letters that look like digits.
fn is_serial(id: &[u8]) -> bool {
    !id.iter().any(|byte| b"ABDEIOQSU".contains(byte))
}

/// Whether this has the length, the series and the mix of letters and digits of a German serial.
pub fn is_german_serial(id: &[u8]) -> bool {
    let digits = id.iter().filter(|byte| byte.is_ascii_digit()).count();
    id.len() == 9 && is_serial(id) && id[0].is_ascii_alphabetic() && (2..=7).contains(&digits)
}

/// A serial number and its check digit by ICAO 9303.
pub fn document(id: &[u8]) -> bool {
    let values = id[..9]
        .iter()
        .filter_map(|&byte| char::from(byte).to_digit(36));
    is_serial(id) && products(values, &[7, 3, 1]).sum::<u32>() % 10 == digit(id[9])
}

/// All that can be asked of a number that is printed without a check digit.
pub fn is_no_date(id: &[u8]) -> bool {
    id.len() != "20270112".len() || !id.starts_with(b"20")
}

pub fn is_passport_series(id: &[u8]) -> bool {
    b"CFGHJK".contains(&id[0])
}

/// The fourth digit checks the rest. Months past 12 are given where the birthday is unknown.
pub fn svnr(id: &[u8]) -> bool {
    let sum: u32 = products(digits(id), &[3, 7, 9, 0, 5, 8, 4, 2, 1, 6]).sum();
    let month = number(&id[6..8]);
    id[0] != b'0'
        && sum % 11 == digit(id[3])
        && month <= 15
        && is_day_and_month(number(&id[4..6]), month.min(12))
}

/// An EAN-13 with Switzerland's country number.
pub fn ahv(id: &[u8]) -> bool {
    id.starts_with(b"756")
        && products(digits(id), &[1, 3])
            .sum::<u32>()
            .is_multiple_of(10)
}

/// There is no check digit, only parts that are never issued.
pub fn ssn(id: &[u8]) -> bool {
    !matches!(number(&id[..3]), 0 | 666 | 900..) && number(&id[3..5]) > 0 && number(&id[5..]) > 0
}

/// There is no check digit, only letters that are never issued.
pub fn nino(id: &[u8]) -> bool {
    let unused: [&[u8]; 7] = [b"BG", b"GB", b"KN", b"NK", b"NT", b"TN", b"ZZ"];
    !id[..2].iter().any(|letter| b"DFIQUV".contains(letter))
        && id[1] != b'O'
        && !unused.contains(&&id[..2])
        && id.get(8).is_none_or(|suffix| b"ABCD".contains(suffix))
}
