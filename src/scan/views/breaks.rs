//! The line breaks that may have cut a value in two, by a quick look at the words beside them.

use std::ops::Range;

use super::columns;
use crate::scan::lanes::{AsciiSet, LANES, Lanes, Sieve, Simd, retain, with_simd};
use crate::scan::text::{byte_at, byte_before};

/// How much of the word on each side of a break is looked at.
pub const REACH: usize = LANES / 2;
/// Application passwords and account numbers are written in groups of this size.
pub const GROUP: usize = 4;
/// Two words that are shorter together are not taken for one value.
pub const SHORTEST_VALUE: usize = 10;

const INDENT: AsciiSet = AsciiSet::of(b" \t>");
const BETWEEN_WORDS: AsciiSet = AsciiSet::of(b"\0- <>");
const MARK: AsciiSet = AsciiSet::of(b"0-9@");

/// A line break within a paragraph.
pub struct Break {
    pub newline: usize,
    /// The break with the indent or `>` after it.
    pub span: Range<usize>,
    pub sign: Sign,
}

/// What speaks for a break being a cut, from the most to the least telling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    /// The line is exactly as wide as those around it.
    FullLine,
    /// The words beside it could be random, encoded or part of an address.
    Data,
    /// They have digits or more capitals than prose has.
    Oddity,
}

pub fn is_indent(byte: u8) -> bool {
    INDENT.has(byte)
}

/// The breaks that have some [`Sign`], in order.
pub fn find(text: &str) -> Vec<Break> {
    let mut newlines = Newlines::sift(text, 0..text.len());
    let mut breaks = columns::breaks(text, &newlines);
    with_simd!(simd => {
        retain(&mut newlines, #[inline(always)] |at| Joint::at(simd, text, at).is_odd());
        breaks.reserve(newlines.len());
        for newline in newlines {
            breaks.extend(Joint::at(simd, text, newline).into_break(text, newline));
        }
    });
    breaks.sort_by_key(|found| (found.newline, found.sign));
    breaks.dedup_by_key(|found| found.newline);
    breaks
}

/// Line breaks, except those beside a blank line or a tag.
struct Newlines;

impl Sieve for Newlines {
    const CONTEXT: (usize, usize) = (1, 1);

    #[inline(always)]
    fn test<S: Simd>(lanes: Lanes<S>) -> u64 {
        let newline = lanes.is(b'\n');
        let ends_no_word = newline | lanes.is(b'>');
        newline & !(ends_no_word << 1) & !((newline | lanes.is(b'<')) >> 1)
    }
}

/// The text on both sides of a break as it would be joined, with the seam in the middle.
struct Joint<S: Simd> {
    gap: Range<usize>,
    lanes: Lanes<S>,
    /// The lanes of the two words that meet.
    words: u64,
    /// Too short together for a value, and too long for one group of a value.
    is_short: bool,
}

impl<S: Simd> Joint<S> {
    #[inline(always)]
    fn at(simd: S, text: &str, newline: usize) -> Self {
        let indent = Lanes::at(simd, text.as_bytes(), newline + 1).is_in(&INDENT);
        let end = newline - usize::from(byte_before(text, newline) == b'\r');
        let gap = end..newline + 1 + (indent as u32).trailing_ones() as usize;
        let lanes = Lanes::joined(simd, text.as_bytes(), &gap);
        let spaces = lanes.is_in(&BETWEEN_WORDS);
        let (tail, head) = (
            (spaces as u32).leading_zeros(),
            ((spaces >> REACH) as u32).trailing_zeros(),
        );
        let is_short = (GROUP as u32 + 1..SHORTEST_VALUE as u32).contains(&(tail + head));
        // Short words may be the groups of one value, so their neighbours count too.
        let (tail, head) = if tail + head <= GROUP as u32 {
            (10, 10)
        } else {
            (tail, head)
        };
        let words = u64::MAX << (REACH as u32 - tail) & u64::MAX >> (REACH as u32 - head);
        Self {
            gap,
            lanes,
            words,
            is_short,
        }
    }

    /// A quick form of the tests for a fold. Most breaks fail it.
    #[inline(always)]
    fn is_odd(&self) -> bool {
        let escaped = self.lanes.is(b'\\') << 2;
        let capitals = self.lanes.is_between(b'A', b'Z') & self.words & !escaped;
        let marks = self.lanes.is_in(&MARK) & self.words;
        let splits_number = marks >> (REACH - 1) & 0b11 == 0b11;
        splits_number | !self.is_short & ((marks != 0) | (capitals.count_ones() >= 4))
    }

    #[inline(always)]
    fn into_break(self, text: &str, newline: usize) -> Option<Break> {
        let (last, first) = (
            byte_before(text, self.gap.start),
            byte_at(text, self.gap.end),
        );
        let is_in_text = last.is_ascii_graphic() & first.is_ascii_graphic();
        // String literals on consecutive lines are one string in C and Python.
        let quotes = usize::from((last == first) & ((first == b'"') | (first == b'\'')));
        (is_in_text & (last != b'>') & (first != b'<')).then_some(Break {
            newline,
            span: self.gap.start.saturating_sub(quotes)..self.gap.end + quotes,
            sign: if self.is_data() {
                Sign::Data
            } else {
                Sign::Oddity
            },
        })
    }

    #[inline(always)]
    fn is_data(&self) -> bool {
        let Self { lanes, words, .. } = *self;
        let digits = lanes.is_between(b'0', b'9') & words;
        (lanes.jumbles() & words).count_ones() >= 3
            || digits.count_ones() >= 12
            || lanes.is(b'@') & words != 0
    }
}
