//! The view of the text that base64, hex and lists of bytes stand for. Only readable stretches are
//! kept, so an image or a hash adds nothing, and a string inside a binary blob is still seen.

use std::ops::Range;

use super::view::{Text, View};
use super::{byte_list, hex_dump};
use crate::scan::lanes::{AsciiSet, BASE64, Lanes, Sieve, Simd, four_every, sixteen};
use crate::scan::text::{decode_base64, is_base64, run_end, run_start};

/// Random bytes are readable for this long about once in 100,000 positions.
pub const SHORTEST_TEXT: usize = 12;
const SHORTEST_BASE64: usize = SHORTEST_TEXT / 3 * 4;
const SHORTEST_HEX: usize = SHORTEST_TEXT * 2;

pub fn view(text: Text) -> View {
    let content = text.content;
    let mut view = View::default();
    let (mut runs_done, mut dumps_done, mut lists_done) = (0, 0, 0);
    for at in Encoded::sift(content, 0..content.len()) {
        if at + SHORTEST_BASE64 <= runs_done {
            continue;
        }
        if run_end(content, at, SHORTEST_BASE64, is_base64) < at + SHORTEST_BASE64 {
            if at >= dumps_done {
                dumps_done = hex_dump::read(content, at, dumps_done, &mut view);
            }
            if at >= lists_done {
                lists_done = byte_list::read(content, at, lists_done, &mut view);
            }
            continue;
        }
        let run = run_start(content, at, usize::MAX, is_base64)
            ..run_end(content, at, usize::MAX, is_base64);
        runs_done = run.end;
        if !text.is_unchanged(&run) {
            base64(content, run.clone(), &mut view);
            hex(content, run, &mut view);
        }
    }
    view
}

/// The places where 16 characters start that could be the base64, the hex or a dump of ASCII.
/// Most identifiers, paths and hashes fail this without being decoded.
struct Encoded;

impl Sieve for Encoded {
    const CONTEXT: (usize, usize) = (0, SHORTEST_BASE64 - 1);

    #[inline(always)]
    fn test<S: Simd>(lanes: Lanes<S>) -> u64 {
        // In a group of four, these leave the top bit of its first, second and third byte clear.
        const FIRST: AsciiSet = AsciiSet::of(b"A-Za-f");
        const SECOND: AsciiSet = AsciiSet::of(b"A-HQ-Xg-nw-z0-3");
        const THIRD: AsciiSet = AsciiSet::of(b"ABEFIJMNQRUVYZcdghklopstwx014589");
        const IN_DUMP: AsciiSet = AsciiSet::of(b"0-9A-Fa-f :,x-");

        let unbroken = sixteen(lanes.is_in(&BASE64));
        let group = lanes.is_in(&FIRST) & lanes.is_in(&SECOND) >> 1 & lanes.is_in(&THIRD) >> 2;
        let base64 = group & group >> 4 & group >> 8;
        let high_half = lanes.is_between(b'0', b'7');
        let four_bytes = four_every(high_half, 2);
        let hex = four_bytes & four_bytes >> 8;
        unbroken & base64 | sixteen(lanes.is_in(&IN_DUMP)) & high_half & (hex | !unbroken)
    }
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
