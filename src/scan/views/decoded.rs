//! The view of the text that base64 and hex stand for. Only readable stretches are kept, so an
//! image or a hash adds nothing, and a string inside a binary blob is still seen.

use std::ops::Range;

use super::hex_dump;
use super::view::{Text, View};
use crate::scan::lanes::{LANES, Lanes, bits};
use crate::scan::text::{decode_base64, is_base64, run_end, run_start};

/// Random bytes are readable for this long about once in 100,000 positions.
pub const SHORTEST_TEXT: usize = 12;
const SHORTEST_BASE64: usize = SHORTEST_TEXT / 3 * 4;
const SHORTEST_HEX: usize = SHORTEST_TEXT * 2;

/// Windows of 64 bytes overlap, so that any 16 bytes lie wholly in one of them.
const STRIDE: usize = 3 * LANES;

pub fn view(text: Text) -> View {
    let content = text.content;
    let mut view = View::default();
    let (mut runs_done, mut dumps_done) = (0, 0);
    let mut window = Window::default();
    window.advance(content, 0);
    for start in (0..content.len().saturating_sub(SHORTEST_BASE64 - 1)).step_by(STRIDE) {
        for lane in 1..4 {
            window.advance(content, start + lane * LANES);
        }
        let (mut runs, mut dumps) = (window.encoded_runs(), window.dumps());
        while let Some(at) = first_from(&mut dumps, start, dumps_done) {
            dumps_done = hex_dump::read(content, at, dumps_done, &mut view);
        }
        while let Some(at) = first_from(&mut runs, start, runs_done) {
            let run = run_start(content, at, usize::MAX, is_base64)
                ..run_end(content, at, usize::MAX, is_base64);
            runs_done = run.end;
            if !text.is_unchanged(&run) {
                base64(content, run.clone(), &mut view);
                hex(content, run, &mut view);
            }
        }
    }
    view
}

/// The last 64 bytes read, as one bit per byte for each sort of character.
#[derive(Default)]
struct Window {
    base64: u64,
    capitals: u64,
    digits: u64,
    /// `a` to `f`.
    small_hex: u64,
    in_dump: u64,
}

impl Window {
    #[inline(always)]
    fn advance(&mut self, text: &str, at: usize) {
        let lanes = Lanes::at(text.as_bytes(), at);
        let push = |mask: &mut u64, passed| *mask = *mask >> LANES | bits(passed) << STRIDE;
        let (capitals, digits, small_hex) = (
            lanes.is_between(b'A', b'Z'),
            lanes.is_between(b'0', b'9'),
            lanes.is_between(b'a', b'f'),
        );
        push(
            &mut self.base64,
            capitals | digits | lanes.is_between(b'a', b'z') | lanes.is_any(b"+/-_"),
        );
        push(
            &mut self.in_dump,
            digits | small_hex | lanes.is_between(b'A', b'F') | lanes.is_any(b" :,-x"),
        );
        push(&mut self.capitals, capitals);
        push(&mut self.digits, digits);
        push(&mut self.small_hex, small_hex);
    }

    /// Where 16 characters start that could be the hex or the base64 of text. In the base64 of
    /// ASCII every fourth character stands for a value below 32, so it is a capital or one of
    /// `a` to `f`. Most identifiers and paths fail this without being decoded.
    fn encoded_runs(&self) -> u64 {
        let low = self.capitals | self.small_hex;
        let has_both_cases = !sixteen(!self.capitals) & !sixteen(self.capitals | self.digits);
        let base64 = low & low >> 4 & low >> 8 & low >> 12 & has_both_cases;
        sixteen(self.base64) & (base64 | self.dumps_or_hex())
    }

    fn dumps(&self) -> u64 {
        self.dumps_or_hex() & !sixteen(self.base64)
    }

    fn dumps_or_hex(&self) -> u64 {
        sixteen(self.in_dump) & self.digits
    }
}

/// The bits at which sixteen set bits start.
fn sixteen(mask: u64) -> u64 {
    [1, 2, 4, 8]
        .into_iter()
        .fold(mask, |mask, shift| mask & mask >> shift)
}

/// Takes the first position at or after `from` out of the mask of the window at `start`.
fn first_from(mask: &mut u64, start: usize, from: usize) -> Option<usize> {
    while *mask != 0 {
        let at = start + mask.trailing_zeros() as usize;
        *mask &= *mask - 1;
        if at >= from {
            return Some(at);
        }
    }
    None
}

fn base64(text: &str, run: Range<usize>, view: &mut View) {
    let padded_end = run_end(text, run.end, 2, |byte| byte == b'=');
    // A path or a prefix may be glued to the front, so the groups of four can start anywhere.
    for start in (run.start..=run.end - SHORTEST_BASE64).take(4) {
        let bytes = decode_base64(&text[start..run.end]);
        keep_readable(&bytes, view, |part| {
            let end = if part.end == bytes.len() {
                padded_end
            } else {
                start + (part.end * 4).div_ceil(3)
            };
            start + part.start * 4 / 3..end
        });
    }
}

fn hex(text: &str, run: Range<usize>, view: &mut View) {
    let mut start = run.start;
    while start + SHORTEST_HEX <= run.end {
        let end = run_end(text, start, usize::MAX, |byte| byte.is_ascii_hexdigit());
        for start in (start..start + 2).filter(|start| start + SHORTEST_HEX <= end) {
            let bytes = hex::decode(&text[start..end - (end - start) % 2]).unwrap_or_default();
            keep_readable(&bytes, view, |part| {
                start + 2 * part.start..start + 2 * part.end
            });
        }
        start = end + 1;
    }
}

/// Adds the readable stretches of decoded bytes to the view. A finding anywhere in a stretch
/// covers all of the stretch's source, so that what redaction leaves cannot be decoded further.
pub fn keep_readable(
    bytes: &[u8],
    view: &mut View,
    source_of: impl Fn(Range<usize>) -> Range<usize>,
) {
    let mut keep = |part: Range<usize>, readable: &str| {
        if readable.len() >= SHORTEST_TEXT {
            view.replace(source_of(part), readable);
            view.gap();
        }
    };
    utf8_stretches(bytes, &mut keep);
    utf16_stretches(bytes, keep);
}

/// Visits the stretches of Latin text in the UTF-16 that Windows tools encode.
fn utf16_stretches(bytes: &[u8], mut visit: impl FnMut(Range<usize>, &str)) {
    if memchr::memchr_iter(0, bytes)
        .nth(SHORTEST_TEXT - 1)
        .is_none()
    {
        return;
    }
    for mut start in [0, 1] {
        let units = bytes[start..].as_chunks::<2>().0;
        for stretch in units.split(|&[low, high]| high != 0 || is_binary(low.into())) {
            let end = start + 2 * stretch.len();
            visit(
                start..end,
                &stretch
                    .iter()
                    .map(|&[low, _]| char::from(low))
                    .collect::<String>(),
            );
            start = end + 2;
        }
    }
}

fn utf8_stretches(bytes: &[u8], mut visit: impl FnMut(Range<usize>, &str)) {
    // Most of what is tried is not text at all, and fails this quicker test.
    let mut streak = 0;
    let extend_streak = |byte: &u8| {
        streak = (streak + 1) * usize::from(byte.is_ascii_graphic() | byte.is_ascii_whitespace());
        streak >= SHORTEST_TEXT
    };
    if !bytes.iter().any(extend_streak) {
        return;
    }
    let mut offset = 0;
    for chunk in bytes.utf8_chunks() {
        let mut start = offset;
        for stretch in chunk.valid().split(is_binary) {
            visit(start..start + stretch.len(), stretch);
            start += stretch.len() + 1;
        }
        offset += chunk.valid().len() + chunk.invalid().len();
    }
}

fn is_binary(character: char) -> bool {
    character.is_ascii_control() && !character.is_ascii_whitespace() && character != '\x1b'
}
