//! Narrows the unescaped and the unfolded view of a long text to where they can reveal a secret.
//!
//! HTML and Markdown are full of markup and line breaks that change nothing for a secret detector.
//! Undoing them matters only near an anchor, or where they may hide one.

use std::ops::Range;

use super::breaks::{Break, Sign};
use super::{Notes, cues, markup};
use crate::scan::lanes::window;
use crate::scan::prefilter::Literals;
use crate::scan::text::{byte_at, byte_before, is_token, is_visible, run_end, run_start};

/// How far before and after a cue markup is undone. Highlighted code spends about 40 bytes on
/// each word.
const BEHIND: usize = 128;
const AHEAD: usize = 384;

/// The parts of a text that need a view, in order.
pub fn regions(text: &str, notes: &Notes, breaks: &[Break]) -> Vec<Range<usize>> {
    let around = |cue: Range<usize>| cue.start.saturating_sub(BEHIND)..cue.end + AHEAD;
    let mut wanted: Vec<_> = cues::find(text, BEHIND).into_iter().map(around).collect();

    let is_telling = |found: &&Break| {
        found.sign != Sign::Oddity
            || notes
                .literals
                .is_none_or(|literals| splits_anchor(text, found, literals))
    };
    wanted.extend(
        breaks
            .iter()
            .filter(is_telling)
            .map(|found| around(found.span.clone())),
    );

    let prefixes = notes
        .prefixes
        .iter()
        .filter(|&&at| may_start_broken_token(text, at));
    wanted.extend(prefixes.map(|&at| around(at..at)));

    let mut table_end = 0;
    for &at in &notes.anchors {
        let at = text.floor_char_boundary(at);
        // The anchor goes when its tag does, so it speaks for nothing outside.
        if let Some(tag) = enclosing_tag(text, at) {
            wanted.push(tag);
            continue;
        }
        // A heading speaks for every cell below it.
        if at >= table_end && ends_cell(text, at) {
            table_end = text[at..]
                .find("</table>")
                .map_or(text.len(), |length| at + length);
        }
        wanted.push(around(at..at.max(table_end)));
    }
    merged(text, wanted)
}

fn splits_anchor(text: &str, Break { span, .. }: &Break, literals: &dyn Literals) -> bool {
    const SIDE: usize = 16;
    let sides: [[u8; SIDE]; 2] =
        [span.start.wrapping_sub(SIDE), span.end].map(|at| window(text.as_bytes(), at));
    literals.straddle(sides.as_flattened(), SIDE)
}

/// Whether the prefix at `at` is more than a part of some word, and runs into markup or a break.
fn may_start_broken_token(text: &str, at: usize) -> bool {
    if byte_before(text, at).is_ascii_alphanumeric() {
        return false;
    }
    let is_inside = |byte| is_token(byte) || b".:/".contains(&byte);
    let rest = text.ceil_char_boundary(at + 1);
    let end = run_end(text, rest, AHEAD, is_inside);
    let is_word = text[rest..end]
        .bytes()
        .all(|byte| byte.is_ascii_lowercase());
    let next = byte_at(text, end);
    next == b'\\' || !is_word && !b" \"'(),".contains(&next)
}

fn enclosing_tag(text: &str, at: usize) -> Option<Range<usize>> {
    let floor = at.saturating_sub(AHEAD);
    let start = floor + memchr::memrchr2(b'<', b'>', &text.as_bytes()[floor..at])?;
    // Without this, a tag that never ends would be read through once for each anchor in it.
    let is_near_end =
        || memchr::memchr(b'>', &text.as_bytes()[at..text.len().min(at + AHEAD)]).is_some();
    let tag =
        (byte_at(text, start) == b'<' && is_near_end()).then(|| markup::tag(text, start))??;
    Some(tag.span)
}

/// Whether a cell of an HTML table ends shortly after `at`.
fn ends_cell(text: &str, at: usize) -> bool {
    let ahead = &text.as_bytes()[at..text.len().min(at + 48)];
    memchr::memchr_iter(b'<', ahead)
        .any(|tag| matches!(ahead[tag..], [_, b'/', b't', b'h' | b'd', b'>', ..]))
}

fn merged(text: &str, mut wanted: Vec<Range<usize>>) -> Vec<Range<usize>> {
    wanted.sort_by_key(|part| part.start);
    let mut regions: Vec<Range<usize>> = Vec::new();
    for part in wanted {
        let done = regions.last().map_or(0, |last| last.end);
        let (start, end) = (
            text.floor_char_boundary(part.start),
            text.ceil_char_boundary(part.end),
        );
        if end <= done {
            continue;
        }
        // A value must not be cut in two, or its span would fall short.
        let start = run_start(text, start, start.saturating_sub(done), is_inside_value);
        let end = run_end(text, end, usize::MAX, is_inside_value);
        match regions.last_mut() {
            Some(last) if start <= last.end => last.end = end,
            _ => regions.push(start..end),
        }
    }
    regions
}

fn is_inside_value(byte: u8) -> bool {
    is_visible(byte) && byte != b'<'
}
