//! Letters and digits as people type them, in groups.

use std::ops::Range;

use crate::scan::personal::words::{can_end_at, can_start_at};
use crate::scan::text::byte_at;

const SHORTEST: usize = 8;
const LONGEST: usize = 13;

pub struct Code<'t> {
    text: &'t str,
    /// In upper case. The last few may belong to whatever follows.
    characters: [u8; LONGEST],
    places: [usize; LONGEST],
    length: usize,
}

impl<'t> Code<'t> {
    pub fn at(text: &'t str, start: usize) -> Option<Self> {
        let (mut characters, mut places) = ([0; LONGEST], [0; LONGEST]);
        let (mut length, mut next) = (0, start);
        while length < LONGEST && byte_at(text, next).is_ascii_alphanumeric() {
            (characters[length], places[length]) = (byte_at(text, next).to_ascii_uppercase(), next);
            length += 1;
            next += 1;
            next += match &text.as_bytes()[next..] {
                [b' ', b'-' | b'/', b' ', ..] => 3,
                [b' ', b' ', ..] => 2,
                [b' ' | b'.' | b'-' | b'/', ..] => 1,
                _ => 0,
            };
        }
        // Single digits in a row are a table's, and too many of them to try each.
        let is_spread = length >= SHORTEST
            && characters[0].is_ascii_digit()
            && places[SHORTEST - 1] - start >= 2 * (SHORTEST - 1);
        (length >= SHORTEST && !is_spread && can_start_at(text, start)).then_some(Self {
            text,
            characters,
            places,
            length,
        })
    }

    /// The leading characters, if they fit a template of `9` (digit), `A` (letter) and `X` (either).
    pub fn fitting(&self, template: &str) -> Option<&[u8]> {
        let id = self.characters[..self.length].get(..template.len())?;
        let fits = id.iter().zip(template.bytes()).all(|(character, wanted)| {
            wanted == b'X' || character.is_ascii_digit() == (wanted == b'9')
        });
        (fits && can_end_at(self.text, self.span(id.len()).end)).then_some(id)
    }

    pub fn span(&self, length: usize) -> Range<usize> {
        self.places[0]..self.places[length - 1] + 1
    }

    /// The sizes of the groups that the leading characters are written in.
    pub fn groups(&self, length: usize) -> Vec<usize> {
        let groups = self.places[..length].chunk_by(|left, right| left + 1 == *right);
        groups.map(<[usize]>::len).collect()
    }
}
