//! Hex in groups: the rows of `xxd`, `hexdump`, `od` and Wireshark, and lists such as `0x67, 0x68`.

use std::ops::Range;

use super::decoded::keep_readable;
use super::view::View;
use crate::scan::text::{byte_at, byte_before, is_blank, line_around, run_end, run_start};

/// The most that an offset column or a text column can take up.
const COLUMN: usize = 96;

fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b':' | b',' | b'-')
}

/// The bytes on one line, and all of the line that shows them.
struct Row {
    bytes: Vec<u8>,
    shown: Range<usize>,
    /// Plain `hexdump` prints 16-bit words, low byte last.
    may_be_swapped: bool,
}

/// Adds the dump around `at` to the view, if there is one, and returns how far it has looked.
/// It never looks before `floor`.
pub fn read(text: &str, at: usize, floor: usize, view: &mut View) -> usize {
    let is_inside = |byte: u8| byte.is_ascii_hexdigit() || is_separator(byte) || byte == b'x';
    let start = run_start(text, at, at - floor, is_inside);
    let end = run_end(text, at, usize::MAX, is_inside);
    if end - start < 23 {
        return end;
    }
    // The run may begin with the last letters of the word before it.
    let is_cut = byte_before(text, start).is_ascii_alphanumeric();
    let start = if is_cut {
        run_end(text, start, end - start, |byte| !is_separator(byte))
    } else {
        start
    };
    let Some(first) = row(text, start, usize::MAX).filter(|row| row.bytes.len() >= 8) else {
        return end;
    };

    let (width, may_be_swapped) = (first.bytes.len(), first.may_be_swapped);
    let mut rows = vec![first];
    while let Some(next) = rows
        .last()
        .filter(|last| last.bytes.len() == width)
        .and_then(|last| row_below(text, last, width))
    {
        rows.push(next);
    }
    let mut bytes: Vec<u8> = rows.iter().flat_map(|row| &row.bytes).copied().collect();
    let source_of = |part: Range<usize>| {
        rows[part.start / width].shown.start..rows[(part.end - 1) / width].shown.end
    };
    keep_readable(&bytes, view, source_of);
    if may_be_swapped {
        bytes
            .as_chunks_mut::<2>()
            .0
            .iter_mut()
            .for_each(|word| word.reverse());
        keep_readable(&bytes, view, source_of);
    }
    rows.last().map_or(end, |last| last.shown.end.max(end))
}

fn row_below(text: &str, above: &Row, width: usize) -> Option<Row> {
    let line_end = line_around(text, above.shown.end, COLUMN).end;
    let start = (byte_at(text, line_end) == b'\n').then_some(line_end + 1)?;
    row(
        text,
        run_end(text, start, 40, |byte| is_blank(byte) || byte == b'>'),
        width,
    )
}

/// Reads an optional offset, then groups of one size up to `limit` bytes, then the text column.
fn row(text: &str, from: usize, limit: usize) -> Option<Row> {
    let start = run_end(text, from, usize::MAX, is_separator);
    let first = group(text, start)?;
    let second = group(text, run_end(text, first.end, 4, is_separator));
    let is_offset = second.as_ref().is_some_and(|second| {
        first.len() >= 4 && (first.len() > second.len() || text[first.end..].starts_with(": "))
    });
    let mut digits = if is_offset { second? } else { first.clone() };
    let size = digits.len();
    if size > 8 {
        return None;
    }
    // `xxd` puts two spaces before its text column; others also put two in the middle of a row.
    let widest_gap = if size == 2 { 2 } else { 1 };
    let limit = if is_offset && size == 2 {
        limit.min(16)
    } else {
        limit
    };

    let (mut bytes, mut end) = (Vec::new(), start);
    while let Ok(group_bytes) = hex::decode(&text[digits.clone()]) {
        if digits.len() > size || bytes.len() + group_bytes.len() > limit {
            break;
        }
        bytes.extend(group_bytes);
        end = digits.end;
        let gap = widest_gap + usize::from(byte_at(text, end) == b',');
        match group(text, run_end(text, end, gap, is_separator)) {
            Some(next) => digits = next,
            None => break,
        }
    }
    if is_offset {
        end = line_around(text, end, COLUMN).end;
    }
    let may_be_swapped = is_offset && size == 4 && byte_at(text, first.end) != b':';
    (!bytes.is_empty()).then_some(Row {
        bytes,
        shown: start..end,
        may_be_swapped,
    })
}

/// The hex digits of the word at `at`, if it consists of nothing else but a leading `0x`.
fn group(text: &str, at: usize) -> Option<Range<usize>> {
    let start = if text[at..].starts_with("0x") {
        at + 2
    } else {
        at
    };
    let end = run_end(text, start, 16, |byte| byte.is_ascii_hexdigit());
    (end > start && !byte_at(text, end).is_ascii_alphanumeric()).then_some(start..end)
}
