//! Tests 64 bytes at once, with the widest instructions that the processor has. The passes that
//! read every byte of a text use this to skip the parts that hold nothing for them.
//!
//! A function or closure that uses lanes must be `#[inline(always)]`. Otherwise it is compiled
//! without those instructions, and is very slow.

use std::ops::Range;

pub use fearless_simd::Simd;
use fearless_simd::prelude::*;
use fearless_simd::{u8x32, u8x64};

pub const LANES: usize = 64;

/// Evaluates an expression with the best [`Simd`] of this processor.
macro_rules! with_simd {
    ($simd:ident => $work:expr) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), $simd => $work)
    };
}
pub(super) use with_simd;

/// A window on a text. A test gives one bit for each byte, the first byte lowest, so `test << 1`
/// asks about the byte before and `test >> 1` about the byte after.
#[derive(Clone, Copy)]
pub struct Lanes<S: Simd>(u8x64<S>);

impl<S: Simd> Lanes<S> {
    /// The bytes from `at` on, with NUL for those outside the text. `at` may have wrapped below 0.
    #[inline(always)]
    pub fn at(simd: S, bytes: &[u8], at: usize) -> Self {
        match bytes.get(at..).and_then(<[u8]>::first_chunk) {
            Some(chunk) => Self(u8x64::load_array_ref(simd, chunk)),
            None => Self(u8x64::load_array(simd, padded(bytes, at))),
        }
    }

    /// The text as it would be without `gap`, with the seam in the middle of the window.
    #[inline(always)]
    pub fn joined(simd: S, bytes: &[u8], gap: &Range<usize>) -> Self {
        let before = u8x32::load_array(simd, window(bytes, gap.start.wrapping_sub(LANES / 2)));
        Self(before.combine(u8x32::load_array(simd, window(bytes, gap.end))))
    }

    #[inline(always)]
    pub fn is(self, byte: u8) -> u64 {
        self.0.simd_eq(byte).to_bitmask()
    }

    /// Both ends are included.
    #[inline(always)]
    pub fn is_between(self, low: u8, high: u8) -> u64 {
        (self.0 - low).simd_le(high - low).to_bitmask()
    }

    #[inline(always)]
    pub fn is_in(self, set: &AsciiSet) -> u64 {
        let rows = self.look_up(set.rows, self.0 & 0xf);
        let row = self.look_up(AsciiSet::ROW_BITS, self.0 >> 4);
        (rows & row).simd_ne(0).to_bitmask()
    }

    /// The bytes that follow on as they seldom do in words: a digit and a letter in either order,
    /// or a change of case that starts no further word and ends no escape such as `\nA`.
    #[inline(always)]
    pub fn jumbles(self) -> u64 {
        let (small, capital) = (self.is_between(b'a', b'z'), self.is_between(b'A', b'Z'));
        let (letter, digit) = (small | capital, self.is_between(b'0', b'9'));
        let starts_word = capital & small >> 1 & small >> 2 & small >> 3;
        let humps = capital & !starts_word & (small << 1 | capital << 1 & small >> 1);
        let escaped = self.is(b'\\') << 2;
        (letter << 1 & digit | digit << 1 & letter | humps) & !escaped
    }

    #[inline(always)]
    fn look_up(self, table: [u8; 16], indices: u8x64<S>) -> u8x64<S> {
        u8x64::block_splat(table.simd_into(self.0.simd)).swizzle_dyn_within_blocks(indices)
    }
}

/// Some ASCII characters, laid out so that [`Lanes`] can test for all of them at the same cost.
#[derive(Clone, Copy)]
pub struct AsciiSet {
    /// For each low half of a byte, one bit for each high half that it goes with.
    rows: [u8; 16],
}

impl AsciiSet {
    const ROW_BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0];

    /// Written as in a regular expression: a dash between two characters makes a range.
    pub const fn of(mut class: &[u8]) -> Self {
        let mut rows = [0; 16];
        while let [low, b'-', high, rest @ ..] | [low @ high, rest @ ..] = class {
            let mut byte = *low as usize;
            while byte <= *high as usize {
                rows[byte & 0xf] |= Self::ROW_BITS[byte >> 4];
                byte += 1;
            }
            class = rest;
        }
        Self { rows }
    }

    pub const fn has(&self, byte: u8) -> bool {
        self.rows[byte as usize & 0xf] & Self::ROW_BITS[byte as usize >> 4] != 0
    }
}

pub const TOKEN: AsciiSet = AsciiSet::of(b"A-Za-z0-9_-");
pub const BASE64: AsciiSet = AsciiSet::of(b"A-Za-z0-9+/_-");

/// A quick test for the places in a text that deserve a closer look.
pub trait Sieve {
    /// How many bytes before and after a place the test reads. Windows overlap by this much.
    const CONTEXT: (usize, usize);

    fn test<S: Simd>(lanes: Lanes<S>) -> u64;

    /// The places within `range` that pass, in order.
    fn sift(text: &str, range: Range<usize>) -> Vec<usize> {
        with_simd!(simd => sift::<_, Self>(simd, text.as_bytes(), range))
    }
}

#[inline(always)]
fn sift<S: Simd, T: Sieve + ?Sized>(simd: S, bytes: &[u8], range: Range<usize>) -> Vec<usize> {
    const BATCH: usize = 32;
    let (before, after) = T::CONTEXT;
    let stride = LANES - before - after;
    let mut places = Vec::new();
    // Whether a window has any is hard to predict, so they are collected without a branch.
    let mut windows = [(0, 0); BATCH];
    let mut start = range.start;
    while start < range.end {
        let (mut count, end) = (0, range.end.min(start + BATCH * stride));
        while start < end {
            let lanes = Lanes::at(simd, bytes, start.wrapping_sub(before));
            let passed = T::test(lanes) << after >> (after + before);
            windows[count % BATCH] = (start, passed);
            count += usize::from(passed != 0);
            start += stride;
        }
        places.reserve(4 * count);
        for &(start, passed) in &windows[..count] {
            push_places(&mut places, start, passed);
        }
    }
    places.truncate(places.partition_point(|&at| at < range.end));
    places
}

/// Appends `start` plus the number of each set bit. Writing a few too many and dropping them is
/// faster than a loop whose length cannot be predicted.
#[inline(always)]
pub fn push_places(places: &mut Vec<usize>, start: usize, mut bits: u64) {
    let length = places.len() + bits.count_ones() as usize;
    while bits != 0 {
        let mut some = [start; 4];
        for place in &mut some {
            *place += bits.trailing_zeros() as usize;
            bits &= bits.wrapping_sub(1);
        }
        places.extend_from_slice(&some);
    }
    places.truncate(length);
}

/// `Vec::retain` without a branch, for a test whose outcome cannot be predicted.
#[inline(always)]
pub fn retain(places: &mut Vec<usize>, test: impl Fn(usize) -> bool) {
    let mut kept = 0;
    for index in 0..places.len() {
        let place = places[index];
        places[kept] = place;
        kept += usize::from(test(place));
    }
    places.truncate(kept);
}

/// The bits at which sixteen set bits start.
#[inline(always)]
pub fn sixteen(bits: u64) -> u64 {
    four_every(four_every(bits, 1), 4)
}

/// The bits at which four set bits start that are `step` apart.
#[inline(always)]
pub fn four_every(bits: u64, step: u32) -> u64 {
    let two = bits & bits >> step;
    two & two >> (2 * step)
}

/// The bytes from `at` on, with NUL for those outside the text. `at` may have wrapped below 0.
#[inline(always)]
pub fn window<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    match bytes.get(at..).and_then(<[u8]>::first_chunk) {
        Some(&chunk) => chunk,
        None => padded(bytes, at),
    }
}

#[cold]
fn padded<const N: usize>(bytes: &[u8], at: usize) -> [u8; N] {
    let mut padded = [0; N];
    let missing = if at > bytes.len() {
        at.wrapping_neg().min(N)
    } else {
        0
    };
    let present = bytes.get(at.wrapping_add(missing)..).unwrap_or_default();
    let length = present.len().min(N - missing);
    padded[missing..missing + length].copy_from_slice(&present[..length]);
    padded
}
