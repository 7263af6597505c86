//! Tests sixteen bytes at once. The passes that read every byte of a text use this to skip the
//! parts that hold nothing for them.

use wide::u8x16;

pub const LANES: usize = 16;

/// Sixteen bytes of a text. A test gives all ones in the lanes that pass, so that tests can be
/// combined with `&`, `|` and `!`.
#[derive(Clone, Copy)]
pub struct Lanes(u8x16);

impl Lanes {
    /// The bytes from `at` on, with NUL for those before the start or past the end.
    #[inline(always)]
    pub fn at(bytes: &[u8], at: usize) -> Self {
        match bytes.get(at..).and_then(<[u8]>::first_chunk) {
            Some(&chunk) => Self(u8x16::from_array(chunk)),
            None => Self(u8x16::from_array(padded(bytes, at))),
        }
    }

    #[inline(always)]
    pub fn is(self, byte: u8) -> u8x16 {
        self.0.simd_eq(u8x16::splat(byte))
    }

    #[inline(always)]
    pub fn is_any<const N: usize>(self, bytes: &[u8; N]) -> u8x16 {
        bytes
            .iter()
            .fold(u8x16::splat(0), |passed, &byte| passed | self.is(byte))
    }

    /// Both ends are included.
    #[inline(always)]
    pub fn is_between(self, low: u8, high: u8) -> u8x16 {
        let above = self.0 - u8x16::splat(low);
        above.min(u8x16::splat(high - low)).simd_eq(above)
    }
}

/// The outcome of a test as one bit per lane, the first lane lowest.
#[inline(always)]
pub fn bits(passed: u8x16) -> u64 {
    passed.to_bitmask().into()
}

/// Visits the positions in a text that pass a test, from left to right. The test is given the
/// bytes before, at and after sixteen positions.
#[inline(always)]
pub fn for_each_passing(
    bytes: &[u8],
    test: impl Fn([Lanes; 3]) -> u8x16,
    mut visit: impl FnMut(usize),
) {
    const BLOCK: usize = 4 * LANES;
    let mut edge;
    for start in (0..bytes.len()).step_by(BLOCK) {
        let block: &[u8; BLOCK + 2] = match bytes
            .get(start.wrapping_sub(1)..)
            .and_then(<[u8]>::first_chunk)
        {
            Some(block) => block,
            None => {
                edge = padded(bytes, start.wrapping_sub(1));
                &edge
            }
        };
        let mut passed = 0;
        for at in (0..BLOCK).step_by(LANES) {
            passed |= bits(test([
                Lanes::at(block, at),
                Lanes::at(block, at + 1),
                Lanes::at(block, at + 2),
            ])) << at;
        }
        while passed != 0 {
            visit(start + passed.trailing_zeros() as usize);
            passed &= passed - 1;
        }
    }
}

/// The bytes from `at` on, with NUL for those outside the text. `at` may have wrapped below 0.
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
