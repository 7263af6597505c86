//! The tables of weights that `models/claims/table.py` writes. They are read in place.

/// For each feature, a signed byte for each class.
static CLASSES: &[u8] = include_bytes!("classes.bin");
/// For a feature and a class, half a byte for each kind. Only a finding needs these.
static KINDS: &[u8] = include_bytes!("kinds.bin");

/// What a weight of one for a class is stored as.
pub const UNIT: f32 = 16.0;
pub const MOST_KINDS: usize = 12;

/// A hash of a feature.
#[derive(Clone, Copy, PartialEq)]
pub struct Key(u64);

impl Key {
    pub fn of(spelling: &[u8]) -> Self {
        let step = |state: u64, &byte| (state ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        Self(spelling.iter().fold(0xcbf2_9ce4_8422_2325, step))
    }

    pub fn then(self, next: Self) -> Self {
        Self(self.mixed().rotate_left(23) ^ next.0)
    }

    /// For features whose parts have no order.
    pub fn with(self, other: Self) -> Self {
        Self(self.0.min(other.0)).then(Self(self.0.max(other.0)))
    }

    /// A place in a table of `size` entries.
    fn place(self, size: usize) -> usize {
        (((self.mixed() >> 32) * size as u64) >> 32) as usize
    }

    fn mixed(self) -> u64 {
        (self.0 ^ self.0 >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }
}

/// How much a feature speaks for each class.
pub fn for_classes(key: Key) -> Option<[i32; 3]> {
    look_up(CLASSES, key).map(|weights| weights.map(|byte| byte.cast_signed().into()))
}

/// How much a feature speaks for each kind of a class.
pub fn for_kinds(key: Key, class: usize) -> Option<[u32; MOST_KINDS]> {
    let key = key.then(Key::of(&[b'0' + class as u8]));
    let packed: [u8; MOST_KINDS / 2] = look_up(KINDS, key)?;
    Some(std::array::from_fn(|kind| {
        (packed[kind / 2] >> (kind % 2 * 4) & 15).into()
    }))
}

/// A bucket holds a two-byte check for each of its eight slots, then the slots.
#[inline]
fn look_up<const SLOT: usize>(table: &[u8], key: Key) -> Option<[u8; SLOT]> {
    const LANES: u128 = u128::MAX / 0xffff;
    let size = 8 * (2 + SLOT);
    let bucket = &table[key.place(table.len() / size) * size..][..size];
    let (checks, slots) = bucket.split_first_chunk()?;
    // Zero marks an empty slot.
    let check = ((key.mixed() >> 16) as u16).max(1);
    // Compares all checks at once: the lowest lane that is zero gets its top bit set.
    let lanes = u128::from_le_bytes(*checks) ^ (LANES * u128::from(check));
    let found = lanes.wrapping_sub(LANES) & !lanes & LANES << 15;
    slots
        .as_chunks()
        .0
        .get(found.trailing_zeros() as usize / 16)
        .copied()
}

#[cfg(test)]
#[test]
fn the_settings_name_these_tables() {
    let checksum = crc32fast::hash(&[CLASSES, KINDS].concat());
    assert_eq!(checksum, super::model::SETTINGS.checksum);
}
