//! Guesses from its letters whether a rare word is a name. The trainer shares this file.

use super::lexicon::mix;

/// Runs of letters are hashed into this many weights.
pub const GRAMS: usize = 100_000;
/// A stored weight is this many times the real one.
pub const SCALE: f32 = 64.0;

/// Calls `gram` for each run of three and of five bytes in a word and its two ends.
pub fn each(word: &str, mut gram: impl FnMut(usize)) {
    let mut last = u64::from(b'^');
    for byte in word.bytes().chain([b'$']) {
        last = last << 8 | u64::from(byte.to_ascii_lowercase());
        gram(mix(last & 0xff_ffff, 3) as usize % GRAMS);
        gram(mix(last & 0xff_ffff_ffff, 5) as usize % GRAMS);
    }
}

/// The log-odds that a word spelt so is a name.
pub fn odds(weights: &[u8], word: &str) -> f32 {
    let mut sum = 0;
    each(word, |gram| sum += i32::from(weights[gram].cast_signed()));
    sum as f32 / SCALE
}
