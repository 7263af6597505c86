//! The view of the text that base64 and hex stand for. Only readable stretches are kept, so an
//! image or a hash adds nothing, and a string inside a binary blob is still seen.

use std::ops::Range;

use super::hex_dump;
use super::view::{Text, View};
use crate::scan::text::{decode_base64, is_base64, run_end, run_start};

/// Random bytes are readable for this long about once in 100,000 positions.
pub const SHORTEST_TEXT: usize = 12;
const SHORTEST_BASE64: usize = SHORTEST_TEXT / 3 * 4;
const SHORTEST_HEX: usize = SHORTEST_TEXT * 2;

/// A run of 16 characters holds a whole chunk, wherever it starts.
const CHUNK: usize = 8;

const NOT_BASE64: u8 = 1;
const NOT_DUMP: u8 = 2;
const CAPITAL: u8 = 4;
const DIGIT: u8 = 8;

static TRAITS: [u8; 256] = {
    let mut table = [0; 256];
    let mut index = 0;
    while index < table.len() {
        let byte = index as u8;
        let is_dump = byte.is_ascii_hexdigit() || hex_dump::is_separator(byte) || byte == b'x';
        table[index] = (!is_base64(byte) as u8 * NOT_BASE64)
            | (!is_dump as u8 * NOT_DUMP)
            | (byte.is_ascii_uppercase() as u8 * CAPITAL)
            | (byte.is_ascii_digit() as u8 * DIGIT);
        index += 1;
    }
    table
};

pub fn view(text: Text) -> View {
    let content = text.content;
    let mut view = View::default();
    let (mut runs_done, mut dumps_done) = (0, 0);
    for (index, chunk) in content.as_bytes().as_chunks::<CHUNK>().0.iter().enumerate() {
        let traits = chunk
            .iter()
            .fold(0, |traits, &byte| traits | TRAITS[usize::from(byte)]);
        let may_be_run = (traits & NOT_BASE64 == 0) & (traits & (CAPITAL | DIGIT) != 0);
        let may_be_dump = traits & (NOT_DUMP | DIGIT) == DIGIT;
        if !(may_be_run | may_be_dump) {
            continue;
        }
        let at = index * CHUNK;
        if may_be_dump && at >= dumps_done {
            dumps_done = hex_dump::read(content, at, dumps_done, &mut view);
        }
        if may_be_run && at >= runs_done {
            let run = run_start(content, at, usize::MAX, is_base64)
                ..run_end(content, at, usize::MAX, is_base64);
            runs_done = run.end;
            if run.len() >= SHORTEST_BASE64 && !text.is_unchanged(&run) {
                base64(content, run.clone(), &mut view);
                hex(content, run, &mut view);
            }
        }
    }
    view
}

fn base64(text: &str, run: Range<usize>, view: &mut View) {
    if !could_be_base64_of_text(&text.as_bytes()[run.clone()]) {
        return;
    }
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

/// In the base64 of ASCII, every fourth character stands for a value below 32, and so is one of
/// `A` to `Z` or `a` to `f`. Most identifiers and paths fail this without being decoded.
fn could_be_base64_of_text(run: &[u8]) -> bool {
    let mut streaks = [0u8; 4];
    let has_streak = run.iter().enumerate().any(|(index, byte)| {
        let streak = &mut streaks[index % 4];
        *streak = (*streak + 1) * u8::from(matches!(byte, b'A'..=b'Z' | b'a'..=b'f'));
        usize::from(*streak) >= SHORTEST_BASE64 / 4
    });
    has_streak && run.iter().any(u8::is_ascii_lowercase) && run.iter().any(u8::is_ascii_uppercase)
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
    if let Some(readable) = utf16(bytes) {
        return keep(0..bytes.len(), &readable);
    }
    let is_binary = |c: char| c.is_ascii_control() && !c.is_ascii_whitespace() && c != '\x1b';
    let mut offset = 0;
    for chunk in bytes.utf8_chunks() {
        if chunk.valid().len() >= SHORTEST_TEXT {
            let mut start = offset;
            for readable in chunk.valid().split(is_binary) {
                keep(start..start + readable.len(), readable);
                start += readable.len() + 1;
            }
        }
        offset += chunk.valid().len() + chunk.invalid().len();
    }
}

/// Latin text in the UTF-16 that Windows tools encode.
fn utf16(bytes: &[u8]) -> Option<String> {
    let units = bytes
        .strip_prefix(b"\xff\xfe")
        .unwrap_or(bytes)
        .as_chunks::<2>()
        .0;
    let is_latin = units.iter().all(|&[low, high]| low != 0 && high == 0);
    is_latin.then(|| units.iter().map(|&[low, _]| char::from(low)).collect())
}
