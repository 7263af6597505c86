//! Finds hundreds of short literals in one pass, ignoring ASCII case.
//!
//! An automaton waits for one table load per byte before it can start the next, and SIMD
//! searchers give up beyond a few dozen literals. This is shift-or over byte pairs instead: the
//! loads do not depend on each other, and four positions are judged with one branch.

/// Shorter literals would match almost everywhere.
pub const SHORTEST_LITERAL: usize = 3;

/// How many overlapping byte pairs of a literal the table knows.
const PAIRS: usize = 5;
/// Clears the bit that tells upper from lower case, and the top bit to keep the table small.
const FOLD: u16 = 0x5f5f;
const TABLE_SIZE: usize = FOLD as usize + 1;
const SLOTS: usize = 1024;

/// A set of literals, each with a tag that says what to do where it occurs.
pub struct Prefilter<T> {
    /// For each pair, one byte per position in a literal and one bit per bucket of literals.
    /// A set bit says that no literal of that bucket has this pair at that position.
    misfits: Box<[u64; TABLE_SIZE]>,
    /// The literals, hashed by their first bytes.
    slots: Vec<Vec<(Vec<u8>, T)>>,
}

impl<T: Copy> Prefilter<T> {
    /// Each literal must have at least [`SHORTEST_LITERAL`] bytes.
    pub fn new<'l>(literals: impl IntoIterator<Item = (&'l [u8], T)>) -> Self {
        let mut fits = vec![0u64; TABLE_SIZE];
        let mut fits_anything = 0;
        let mut slots = vec![Vec::new(); SLOTS];
        for (literal, tag) in literals {
            let slot = slot(literal).expect("a literal has three bytes or more");
            // A short literal accepts any pair past its end, so it must not share with long ones.
            let bucket = match literal.len() {
                3 => 0,
                4 => 1 + slot % 2,
                5 => 3 + slot % 2,
                _ => 5 + slot % 3,
            };
            for position in 0..PAIRS {
                let bit = 1 << (8 * position + bucket);
                match literal.get(position..position + 2) {
                    Some(bytes) => fits[pair(bytes[0], bytes[1])] |= bit,
                    None => fits_anything |= bit,
                }
            }
            slots[slot].push((literal.to_vec(), tag));
        }
        let all_positions = (1 << (8 * PAIRS)) - 1;
        let misfits: Vec<_> = fits
            .iter()
            .map(|fit| !(fit | fits_anything) & all_positions)
            .collect();
        Self {
            misfits: misfits.try_into().expect("one entry per pair"),
            slots,
        }
    }

    /// Calls `found` with the start and the tag of every occurrence, from left to right.
    pub fn find(&self, text: &str, mut found: impl FnMut(usize, T)) {
        let text = text.as_bytes();
        let (mut state, mut at) = (u64::MAX, 0);
        while let Some(mut candidates) = self.next_candidates(text, &mut at, &mut state) {
            while candidates != 0 {
                let lane = candidates.leading_zeros() / 8;
                candidates &= !(0xff00_0000 >> (8 * lane));
                self.confirm(text, at + lane as usize - 8, &mut found);
            }
        }
        for start in at.saturating_sub(4)..text.len() {
            self.confirm(text, start, &mut found);
        }
    }

    /// Moves on in steps of four until a literal may start at one of the four positions from
    /// `at - 8`, and returns a byte for each of them. Kept apart so that it runs in registers.
    #[inline(never)]
    fn next_candidates(&self, text: &[u8], at: &mut usize, state: &mut u64) -> Option<u32> {
        let (mut rest, mut shifted) = (&text[*at..], *state);
        let mut candidates = 0;
        while let (0, Some(&word)) = (candidates, rest.first_chunk()) {
            let word = u64::from_le_bytes(word);
            let misfits =
                |index: u32| self.misfits[usize::from((word >> (8 * index)) as u16 & FOLD)];
            shifted =
                shifted << 32 | misfits(0) << 24 | misfits(1) << 16 | misfits(2) << 8 | misfits(3);
            candidates = !(shifted >> 32) as u32;
            rest = &rest[4..];
        }
        (*at, *state) = (text.len() - rest.len(), shifted);
        (candidates != 0).then_some(candidates)
    }

    fn confirm(&self, text: &[u8], start: usize, found: &mut impl FnMut(usize, T)) {
        let rest = &text[start..];
        let Some(slot) = slot(rest) else { return };
        for (literal, tag) in &self.slots[slot] {
            if rest
                .get(..literal.len())
                .is_some_and(|head| head.eq_ignore_ascii_case(literal))
            {
                found(start, *tag);
            }
        }
    }
}

fn pair(first: u8, second: u8) -> usize {
    usize::from(u16::from_le_bytes([first, second]) & FOLD)
}

fn slot(bytes: &[u8]) -> Option<usize> {
    let &[a, b, c] = bytes.first_chunk::<SHORTEST_LITERAL>()?;
    let folded = u32::from_le_bytes([a, b, c, 0]) & 0x005f_5f5f;
    Some((folded.wrapping_mul(0x9e37_79b1) >> 16) as usize % SLOTS)
}
