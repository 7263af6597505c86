//! A concept is what the phrases of one word list have in common.

use std::ops::{BitOr, BitOrAssign};

pub type Concept = u8;

/// The concepts that the code knows, in the order of their numbers below.
pub const BUILT_IN: [&str; 7] = [
    "harmless",
    "person",
    "question",
    "brand",
    "competitor",
    "pronoun",
    "first_name",
];
/// Words inside such a phrase mean nothing else: "health check", "credit union".
pub const HARMLESS: Concept = 0;
pub const PERSON: Concept = 1;
pub const QUESTION: Concept = 2;
pub const BRAND: Concept = 3;
pub const COMPETITOR: Concept = 4;
pub const PRONOUN: Concept = 5;
/// A word that could be a first name stands where one would, and the name model found nobody.
pub const FIRST_NAME: Concept = 6;

#[derive(Clone, Copy, Default)]
pub struct Concepts([u128; 2]);

impl Concepts {
    pub fn insert(&mut self, concept: Concept) {
        self.0[usize::from(concept >> 7)] |= 1 << (concept & 127);
    }

    pub fn contains(self, concept: Concept) -> bool {
        self.0[usize::from(concept >> 7)] >> (concept & 127) & 1 != 0
    }

    /// In the order of their numbers.
    pub fn iter(mut self) -> impl Iterator<Item = Concept> {
        std::iter::from_fn(move || {
            let half = self.0.iter().position(|&bits| bits != 0)?;
            let bit = self.0[half].trailing_zeros();
            self.0[half] &= self.0[half] - 1;
            Some((half as Concept) << 7 | bit as Concept)
        })
    }

    pub fn meets(self, other: Self) -> bool {
        self.0[0] & other.0[0] | self.0[1] & other.0[1] != 0
    }
}

impl BitOr for Concepts {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }
}

impl BitOrAssign for Concepts {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl FromIterator<Concept> for Concepts {
    fn from_iter<I: IntoIterator<Item = Concept>>(concepts: I) -> Self {
        let mut set = Self::default();
        concepts.into_iter().for_each(|concept| set.insert(concept));
        set
    }
}
