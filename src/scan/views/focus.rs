//! Narrows the unescaped view of a long text to where it can reveal a secret.
//!
//! HTML and Markdown are full of markup that changes nothing for a secret detector. Undoing it
//! matters only near an anchor, or where the markup itself may hide one: inside a word, or as an
//! escape that spells out a character.

use std::ops::Range;

use super::unescaped::edit_at;
use super::view::{Edit, Meaning};
use crate::scan::lanes::{LANES, Lanes, bits, for_each_passing};
use crate::scan::randomness::looks_random;
use crate::scan::text::{byte_at, byte_before, is_token, is_visible, run_end, run_start};

/// How far before and after a cue markup is undone. Highlighted code spends about 40 bytes on
/// each word.
const BEHIND: usize = 128;
const AHEAD: usize = 384;

/// The parts of a text that need an unescaped view, in order, given where its anchors are.
pub fn regions(text: &str, anchors: &[usize]) -> Vec<Range<usize>> {
    let mut cues: Vec<Range<usize>> = Vec::new();
    let mut table_end = 0;
    for &at in anchors {
        // A heading speaks for every cell below it.
        let at = text.floor_char_boundary(at);
        let ahead = &text[at..text.floor_char_boundary(at + 48)];
        if at >= table_end && (ahead.contains("</th>") || ahead.contains("</td>")) {
            table_end = text[at..]
                .find("</table>")
                .map_or(text.len(), |length| at + length);
        }
        cues.push(at..at.max(table_end));
    }
    let mut done = 0;
    for_each_suspect(text.as_bytes(), |at| {
        if at >= done {
            let (end, may_hide) = inspect(text, at);
            if may_hide {
                cues.push(at..end);
                done = end + BEHIND;
            }
        }
    });

    cues.sort_unstable_by_key(|cue| cue.start);
    let mut regions: Vec<Range<usize>> = Vec::new();
    for cue in cues {
        let done = regions.last().map_or(0, |last| last.end);
        let (start, end) = (
            text.floor_char_boundary(cue.start.saturating_sub(BEHIND)),
            text.ceil_char_boundary(cue.end + AHEAD),
        );
        if end <= done {
            continue;
        }
        // A value must not be cut in two, or its span would fall short.
        let start = run_start(text, start, start.saturating_sub(done), is_inside_value);
        let end = run_end(text, end, usize::MAX, is_inside_value);
        match regions.last_mut() {
            Some(last) if start <= last.end => last.end = last.end.max(end),
            _ => regions.push(start..end),
        }
    }
    regions
}

/// Visits the positions where an edit may hide something, judging by three bytes.
fn for_each_suspect(bytes: &[u8], visit: impl FnMut(usize)) {
    let is_suspect = |[before, byte, after]: [Lanes; 3]| {
        let is_glued = !(before.is_between(0, b' ') | before.is(b'>') | after.is_between(0, b' '));
        byte.is_any(b"<*`~&") & is_glued
            | byte.is(b'\\') & !after.is(b'f')
            | byte.is(b'&') & after.is(b'#')
            | byte.is(b'=') & after.is_between(b'\n', b'F') & !after.is_between(b' ', b'/')
            | byte.is_any(b"+%@\x1b\xc2")
            | byte.is_between(0xc4, 0xff)
    };
    for_each_passing(bytes, is_suspect, visit);
}

/// Where the markup at `at` ends, and whether undoing it could bring a secret to light.
fn inspect(text: &str, at: usize) -> (usize, bool) {
    let first = byte_at(text, at);
    let end = match first {
        // The sign of a URL with a password, whose `://` a highlighter may have taken apart.
        b'@' => return (at + 1, true),
        b'<' => after_tags(text, at).max(at + 1),
        b'*' | b'`' | b'~' => run_end(text, at, 3, |byte| byte == first),
        _ => {
            return edit_at(text, at).map_or((at + 1, false), |edit| {
                (edit.span.end, may_hide(text, &edit))
            });
        }
    };
    (end, splits_word(text, at..end))
}

fn may_hide(text: &str, Edit { span, meaning }: &Edit) -> bool {
    let (before, after) = (byte_before(text, span.start), byte_at(text, span.end));
    match *meaning {
        Meaning::Str("") => true,
        // `&lt;` and `&amp;` may be the start of more markup.
        Meaning::Str("<") => is_token(before),
        Meaning::Str("&") => is_token(after) || after == b'#',
        // Markdown and manual pages put a backslash before every dash.
        Meaning::Char('-' | '&' | '*') if byte_at(text, span.start) == b'\\' => {
            touches_random_run(text, span)
        }
        Meaning::Char(' ') | Meaning::Str(" " | ">" | "\"") => touches_random_run(text, span),
        Meaning::Char(meaning) => meaning.is_ascii() && meaning != '\'' && meaning != '"',
        Meaning::Str(meaning) => meaning.is_ascii(),
    }
}

/// The end of the tags that follow one another from `at`.
fn after_tags(text: &str, mut at: usize) -> usize {
    while byte_at(text, at) == b'<' {
        let rest = &text.as_bytes()[at + 1..];
        match memchr::memchr2(b'>', b'<', rest) {
            Some(length) if rest[length] == b'>' => at += length + 2,
            _ => break,
        }
    }
    at
}

fn splits_word(text: &str, markup: Range<usize>) -> bool {
    let (before, after) = (byte_before(text, markup.start), byte_at(text, markup.end));
    let is_layout = || {
        ["</td>", "</dt>", "</th>", "</li>"]
            .iter()
            .any(|tag| text[markup.start..].starts_with(tag))
    };
    is_visible(after)
        && (is_token(before) && is_token(after) && !is_layout()
            || touches_random_run(text, &markup))
}

fn touches_random_run(text: &str, span: &Range<usize>) -> bool {
    [span.start.wrapping_sub(LANES), span.end]
        .into_iter()
        .any(|start| {
            let lanes = Lanes::at(text.as_bytes(), start);
            let odd = bits(lanes.is_between(b'0', b'9') | lanes.is_between(b'A', b'Z'));
            let small = bits(lanes.is_between(b'a', b'z') | lanes.is_any(b"-_+/"));
            odd | small == 0xffff
                && text
                    .get(start..start + LANES)
                    .is_some_and(|run| odd.count_ones() >= 3 && looks_random(run))
        })
}

fn is_inside_value(byte: u8) -> bool {
    is_visible(byte) && byte != b'<'
}
