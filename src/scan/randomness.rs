//! Tells what a machine drew at random from what a person wrote.
//!
//! Entropy cannot do this for short values: `AccessDeniedException` has more of it than many
//! tokens. What differs is how often a string does something that words and identifiers do not.

use crate::scan::text::segments;

/// The share of characters that would be odd in a word: about 0.65 for random base62, 0.75 for
/// hex, 0.5 for random small letters and 0.15 for identifiers.
pub fn noise(value: &str) -> f32 {
    let (mut odd, mut counted, mut consonants) = (0u32, 0u32, 0);
    let (mut second_last, mut last) = (b' ', b' ');
    for byte in value.bytes() {
        let letter = byte.to_ascii_lowercase();
        let is_hump = last.is_ascii_lowercase() && byte.is_ascii_uppercase();
        let is_consonant = letter.is_ascii_lowercase()
            && !matches!(letter, b'a' | b'e' | b'i' | b'o' | b'u' | b'y');
        consonants = if is_consonant {
            if is_hump { 1 } else { consonants + 1 }
        } else {
            0
        };
        // Digits in a row say nothing either way.
        if byte.is_ascii_alphanumeric() && !(byte.is_ascii_digit() && last.is_ascii_digit()) {
            let is_odd = is_hump
                || last.is_ascii_alphanumeric() && last.is_ascii_digit() != byte.is_ascii_digit()
                || second_last.is_ascii_uppercase()
                    && last.is_ascii_uppercase()
                    && byte.is_ascii_lowercase()
                || consonants >= 3 && !matches!(letter, b'h' | b'l' | b'r' | b's' | b't')
                || matches!(letter, b'j' | b'q' | b'x' | b'z');
            counted += 1;
            odd += u32::from(is_odd);
        }
        (second_last, last) = (last, byte);
    }
    odd as f32 / counted.max(1) as f32
}

pub fn looks_random(value: &str) -> bool {
    noise(value) >= 0.35
}

/// Whether much of a value is typed filling, such as `xxxx`, `0000`, `1234` or `a1b2c3`.
pub fn is_filler(value: &str) -> bool {
    let bytes: Vec<u8> = value
        .bytes()
        .filter(u8::is_ascii_alphanumeric)
        .map(|byte| byte.to_ascii_lowercase())
        .collect();
    let steps_evenly = |a: u8, b: u8, c: u8| (a == b && b == c) || (a + 1 == b && b + 1 == c);
    let mut is_filling = vec![false; bytes.len()];
    for (start, window) in bytes.windows(3).enumerate() {
        if steps_evenly(window[0], window[1], window[2]) {
            is_filling[start..start + 3].fill(true);
        }
    }
    for (start, window) in bytes.windows(6).enumerate() {
        if steps_evenly(window[0], window[2], window[4])
            && steps_evenly(window[1], window[3], window[5])
        {
            is_filling[start..start + 6].fill(true);
        }
    }
    let repeats = (2..=bytes.len().min(32) / 2)
        .any(|period| bytes[period..] == bytes[..bytes.len() - period]);
    repeats || 5 * is_filling.iter().filter(|&&is| is).count() >= 3 * bytes.len()
}

/// Whether this was drawn from all of the keyboard, as the salts in `wp-config.php` are.
pub fn is_symbol_soup(value: &str) -> bool {
    let symbols = value
        .bytes()
        .filter(u8::is_ascii_punctuation)
        .fold(0u128, |seen, symbol| seen | 1 << symbol);
    let count = |test: fn(&u8) -> bool| value.bytes().filter(test).count();
    let mixes_evenly = || {
        let fewer = count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase));
        8 * fewer >= value.len() && 8 * count(u8::is_ascii_whitespace) <= value.len()
    };
    let has_words = || segments(value).filter(|word| word.len() >= 5).count() > 2;
    value.len() >= 32 && symbols.count_ones() >= 7 && mixes_evenly() && !has_words()
}
