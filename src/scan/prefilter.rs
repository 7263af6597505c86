//! Finds hundreds of short literals in one pass, ignoring ASCII case.
//!
//! An automaton waits for one table load per byte before it can start the next, and SIMD
//! searchers give up beyond a few dozen literals. This is shift-or over byte pairs instead: the
//! loads do not depend on each other, and no branch depends on the text. The few places that
//! pass are then looked up by their first bytes.

use rustc_hash::FxHashSet;

use super::lanes::{LANES, Lanes, Simd, push_places, window, with_simd};

/// Shorter literals would match almost everywhere.
pub const SHORTEST_LITERAL: usize = 3;

/// How many overlapping byte pairs of a literal the table knows.
const PAIRS: usize = 5;
/// Clears the bit that tells upper from lower case, and the top bit to keep the table small.
const FOLD: u8 = 0x5f;
/// How many places are judged before those that pass are collected.
const CHUNK: usize = 4 * LANES;
const SLOTS: usize = 1 << 13;
/// Any `u16` is in bounds, which saves a check. Pages that no folded pair has stay untouched.
const TABLE_SIZE: usize = 8 + (8 << 16);

/// A set of literals, each with a tag that says what to do where it occurs.
pub struct Prefilter<T> {
    pairs: PairTable,
    /// Ordered by slot.
    literals: Vec<Literal<T>>,
    /// Where the literals of each slot start.
    slots: Vec<u32>,
    /// Any three neighbouring bytes of a literal, folded.
    triples: FxHashSet<[u8; SHORTEST_LITERAL]>,
}

struct Literal<T> {
    tag: T,
    bytes: Vec<u8>,
    /// The first bytes as [`head`] gives them, and a mask for as many as there are.
    head: u64,
    mask: u64,
}

impl<T: Copy> Prefilter<T> {
    /// Each literal must have at least [`SHORTEST_LITERAL`] bytes.
    pub fn new<'l>(literals: impl IntoIterator<Item = (&'l [u8], T)>) -> Self {
        let mut literals: Vec<_> = literals
            .into_iter()
            .map(|(bytes, tag)| Literal {
                tag,
                bytes: bytes.to_ascii_lowercase(),
                head: head(bytes, 0),
                mask: u64::MAX >> (8 * 8usize.saturating_sub(bytes.len())),
            })
            .collect();
        literals.sort_by_key(|literal| slot(literal.head));
        let triples = literals
            .iter()
            .flat_map(|literal| literal.bytes.array_windows().copied().map(fold))
            .collect();
        let start_of = |wanted| literals.partition_point(|literal| slot(literal.head) < wanted);
        Self {
            pairs: PairTable::new(literals.iter().map(|literal| &*literal.bytes).collect()),
            slots: (0..=SLOTS).map(|slot| start_of(slot) as u32).collect(),
            literals,
            triples,
        }
    }

    /// Calls `found` with the start and the tag of every occurrence, from left to right.
    pub fn find(&self, text: &str, mut found: impl FnMut(usize, T)) {
        let text = text.as_bytes();
        for start in with_simd!(simd => self.pairs.candidates(simd, text)) {
            self.starting_at(text, start)
                .for_each(|literal| found(start, literal.tag));
        }
    }

    #[inline(always)]
    fn starting_at(&self, text: &[u8], start: usize) -> impl Iterator<Item = &Literal<T>> {
        let head = head(text, start);
        let slot = slot(head);
        let sharing = &self.literals[self.slots[slot] as usize..self.slots[slot + 1] as usize];
        sharing.iter().filter(move |literal| {
            head & literal.mask == literal.head
                && text
                    .get(start..start + literal.bytes.len())
                    .is_some_and(|found| found.eq_ignore_ascii_case(&literal.bytes))
        })
    }
}

/// A [`Prefilter`], for those to whom its tags mean nothing.
pub trait Literals {
    /// Whether a literal starts before `seam` and ends after it.
    fn straddle(&self, text: &[u8], seam: usize) -> bool;
}

impl<T: Copy> Literals for Prefilter<T> {
    fn straddle(&self, text: &[u8], seam: usize) -> bool {
        let is_known = |at: usize| self.triples.contains(&fold(window(text, at)));
        (is_known(seam.wrapping_sub(2)) || is_known(seam.wrapping_sub(1)))
            && (0..seam).any(|start| {
                self.starting_at(text, start)
                    .any(|literal| start + literal.bytes.len() > seam)
            })
    }
}

#[inline(always)]
fn fold<const N: usize>(mut bytes: [u8; N]) -> [u8; N] {
    for byte in &mut bytes {
        *byte &= FOLD;
    }
    bytes
}

/// Eight folded bytes.
fn head(text: &[u8], start: usize) -> u64 {
    u64::from_le_bytes(window(text, start)) & u64::from_le_bytes([FOLD; 8])
}

fn slot(head: u64) -> usize {
    let shortest = head << (64 - 8 * SHORTEST_LITERAL);
    (shortest.wrapping_mul(0x9e_3779) >> (64 - SLOTS.ilog2())) as usize
}

/// Eight bytes for each pair: one for each of its [`PAIRS`] positions in a literal, the last
/// position first, and three zeros. Literals are grouped in eight buckets, and a set bit says
/// that no literal of that bucket has this pair at that position.
struct PairTable(Box<[u8; TABLE_SIZE]>);

impl PairTable {
    const fn offset(pair: [u8; 2]) -> usize {
        8 + 8 * u16::from_le_bytes(pair) as usize
    }

    fn new(mut literals: Vec<&[u8]>) -> Self {
        // A short literal accepts any pair past its end, so it must not share with long ones.
        // Among those of one length, neighbours in the alphabet have the most pairs in common.
        let pair_count = |literal: &[u8]| PAIRS.min(literal.len() - 1);
        literals.sort_by_key(|literal| (pair_count(literal), *literal));
        literals.dedup();
        let mut bucketed = Vec::new();
        for group in literals.chunk_by(|a, b| pair_count(a) == pair_count(b)) {
            let buckets = [0..2, 2..4, 4..5, 5..8][pair_count(group[0]) - 2].clone();
            bucketed.extend(
                buckets
                    .clone()
                    .zip(group.chunks(group.len().div_ceil(buckets.len()))),
            );
        }

        let mut misfits = [0; 8];
        for (bucket, literals) in &bucketed {
            for position in 0..pair_count(literals[0]) {
                misfits[PAIRS - 1 - position] |= 1 << bucket;
            }
        }
        // An empty bucket must fit nowhere.
        misfits[PAIRS - 1] = u8::MAX;
        let mut table = vec![0; TABLE_SIZE];
        table[8..Self::offset([FOLD; 2]) + 8]
            .as_chunks_mut()
            .0
            .fill(misfits);
        for (bucket, literals) in bucketed {
            for literal in literals {
                for (position, pair) in literal.array_windows().take(PAIRS).enumerate() {
                    let entry = Self::offset(fold(*pair));
                    table[entry + PAIRS - 1 - position] &= !(1 << bucket);
                }
            }
        }
        Self(table.try_into().expect("the table has its size"))
    }

    /// The places where some bucket fits all pairs.
    #[inline(always)]
    fn candidates<S: Simd>(&self, simd: S, text: &[u8]) -> Vec<usize> {
        /// A place is judged once its last pair has been read.
        const DELAY: usize = PAIRS - 1;
        let mut places = Vec::with_capacity(text.len() / 128);
        let mut pending = u32::MAX;
        let mut verdicts = [0; CHUNK];
        for start in (0..text.len() + DELAY).step_by(CHUNK) {
            let folded = fold(window(text, start));
            let blocks = CHUNK.min(text.len() + DELAY - start).div_ceil(LANES);
            self.judge(&folded, &mut verdicts, blocks, &mut pending);
            for block in 0..blocks {
                let fitting = !Lanes::at(simd, &verdicts, block * LANES).is(u8::MAX);
                push_places(&mut places, start + block * LANES, fitting);
            }
        }
        for place in &mut places {
            *place -= DELAY;
        }
        places
    }

    /// Writes the buckets that do not fit, for each place in the first `blocks` of a chunk.
    #[inline(never)]
    fn judge(
        &self,
        folded: &[u8; CHUNK + 1],
        verdicts: &mut [u8; CHUNK],
        blocks: usize,
        pending: &mut u32,
    ) {
        let mut carried = *pending;
        let steps = verdicts
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip((0..CHUNK).step_by(4));
        for (verdict, at) in steps.take(blocks * LANES / 4) {
            // Reading an entry early shifts it for free, with the zeros of the one before.
            let shifted = |by: usize| {
                let entry = Self::offset([folded[at + by], folded[at + by + 1]]);
                u64::from_le_bytes(window(&*self.0, entry - by))
            };
            let misfits = shifted(0) | shifted(1) | shifted(2) | shifted(3);
            *verdict = (misfits as u32 | carried).to_le_bytes();
            carried = (misfits >> 32) as u32;
        }
        *pending = carried;
    }
}
