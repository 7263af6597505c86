//! What is known about each word: a hash table that is read where it lies.

/// What the lexicon holds for a word. Zero always means "unknown".
#[derive(Clone, Copy)]
pub enum Field {
    /// A class of similar words. Without its low four bits it is a coarser class.
    GermanCluster,
    EnglishCluster,
    /// This and the next three are log-odds from 1 to 15, where 10 is even.
    Person,
    Given,
    Surname,
    Place,
    Rarity,
    /// From 1, hardly ever in lower case, through 4, as often as not, to 7.
    LowerCaseUse,
    /// [`LISTED_GIVEN`] and [`LISTED_SURNAME`].
    Listed,
    /// What a well-known name stands for: [`PERSON`], 2 for a place, 3 for a firm or a thing.
    Referent,
}

pub const LISTED_GIVEN: u64 = 1;
pub const LISTED_SURNAME: u64 = 2;
pub const PERSON: u64 = 1;

/// The first bit of each field, and of the bits of the key that tell entries apart.
pub const OFFSETS: [u32; 11] = [0, 10, 20, 24, 28, 32, 36, 39, 42, 44, 46];
const CHECK: u32 = OFFSETS[10];
pub const SLOTS: usize = 670_000;
pub const MAX_PROBES: usize = 64;

/// A word's fields, packed.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Entry(pub u64);

impl Entry {
    pub fn get(self, field: Field) -> u64 {
        let (from, to) = (OFFSETS[field as usize], OFFSETS[field as usize + 1]);
        self.0 >> from & ((1 << (to - from)) - 1)
    }

    pub fn is_known(self) -> bool {
        self.0 != 0
    }

    pub fn is_listed(self, list: u64) -> bool {
        self.get(Field::Listed) & list != 0
    }
}

#[derive(Clone, Copy)]
pub struct Lexicon<'m> {
    /// Little-endian entries, with linear probing. Common words were put in first.
    pub slots: &'m [[u8; 8]],
    /// The weights that [`super::spelling`] reads.
    pub spelling: &'m [u8],
}

impl Lexicon<'_> {
    pub fn get(self, word: u64, capitalised: bool) -> Entry {
        self.probe(word, capitalised, MAX_PROBES)
            .map_or(Entry(0), |(slot, _)| {
                Entry(u64::from_le_bytes(self.slots[slot]))
            })
    }

    /// A capitalised word, if it is common. Those are found at once, so a miss costs little.
    pub fn get_common(self, word: u64) -> Option<Entry> {
        let (slot, _) = self.probe(word, true, 4)?;
        let entry = Entry(u64::from_le_bytes(self.slots[slot]));
        (1..=4).contains(&entry.get(Field::Rarity)).then_some(entry)
    }

    /// The slot that a word has or would get, and the check bits of its entry.
    pub fn probe(self, word: u64, capitalised: bool, limit: usize) -> Option<(usize, u64)> {
        let key = mix(word, u64::from(capitalised));
        let check = key >> CHECK;
        let first = ((u64::from(key as u32) * SLOTS as u64) >> 32) as usize;
        let offset = self
            .slots
            .get(first..)?
            .iter()
            .take(limit)
            .position(|slot| {
                let entry = u64::from_le_bytes(*slot);
                entry == 0 || entry >> CHECK == check
            })?;
        Some((first + offset, check << CHECK))
    }
}

/// The hash of a word, whatever its case.
#[inline]
pub fn hash(word: &str) -> u64 {
    let step = |state: u64, letter: char| {
        (state.rotate_left(5) ^ u64::from(letter)).wrapping_mul(0x517c_c1b7_2722_0a95)
    };
    if word.is_ascii() {
        let letters = word.bytes().map(|byte| byte.to_ascii_lowercase().into());
        return letters.fold(1, step);
    }
    word.chars().fold(1, |state, letter| match letter {
        _ if letter.is_ascii() => step(state, letter.to_ascii_lowercase()),
        'ß'..='ÿ' => step(state, letter),
        '’' => step(state, '\''),
        _ => letter.to_lowercase().fold(state, step),
    })
}

/// Joins two values into a hash. It is part of the model's format, so it must never change.
pub fn mix(first: u64, second: u64) -> u64 {
    let product =
        u128::from(first ^ 0x2d35_8dcc_aa6c_78a5) * u128::from(second ^ 0x9e37_79b9_7f4a_7c15);
    product as u64 ^ (product >> 64) as u64
}
