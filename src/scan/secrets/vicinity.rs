//! "Key" and "token" are common words, and seldom have a key or a token anywhere near them.

use crate::scan::lanes::{AsciiSet, Lanes, Sieve, Simd, four_every, sixteen};

/// How far from its name a token can stand, if there is markup between the two.
const BEHIND: usize = 128;
const AHEAD: usize = 384;

/// Whether any word near `at` is more than a word of some language.
pub fn may_hold_token(text: &str, at: usize) -> bool {
    UnusualWords::any(text, at.saturating_sub(BEHIND)..text.len().min(at + AHEAD))
}

/// Eight characters with a digit, a symbol or jumbled case among them, or sixteen letters.
struct UnusualWords;

impl Sieve for UnusualWords {
    const CONTEXT: (usize, usize) = (0, 15);

    #[inline(always)]
    fn test<S: Simd>(lanes: Lanes<S>) -> u64 {
        const BETWEEN_WORDS: AsciiSet = AsciiSet::of(b"\0- <>\"'`");
        const UNUSUAL: AsciiSet = AsciiSet::of(b"0-9!$%*+?@^");
        const LETTER: AsciiSet = AsciiSet::of(b"A-Za-z");

        let eight = |bits| four_every(bits & bits >> 1, 2);
        let usual = !(lanes.is_in(&UNUSUAL) | lanes.jumbles());
        eight(!lanes.is_in(&BETWEEN_WORDS)) & !eight(usual) | sixteen(lanes.is_in(&LETTER))
    }
}
