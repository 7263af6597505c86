//! The view with one layer of escapes, markup and disguised characters undone.
//!
//! All notations are undone in the same pass, whatever format the text claims to be in. That can
//! garble a value which only looks escaped, but such a value is whole in the text before.

use std::ops::Range;

use super::view::{Edit, Excerpts, View};
use super::{escapes, markup, unicode};
use crate::scan::lanes::{LANES, Lanes, bits};

/// The view of the given regions of a text, which must be in order.
pub fn view(text: &str, regions: &[Range<usize>]) -> View {
    let mut excerpts = Excerpts::of(text);
    let mut from = 0;
    for region in regions {
        from = from.max(region.start);
        excerpts.move_to(from..region.end);
        while let Some(at) = next_candidate(text.as_bytes(), from, region.end) {
            from = at + 1;
            if let Some(edit) = edit_at(text, at) {
                from = edit.span.end;
                excerpts.apply(edit);
            }
        }
    }
    excerpts.finish()
}

pub fn whole_view(text: &str) -> View {
    view(text, std::slice::from_ref(&(0..text.len())))
}

/// A short value with one layer undone, if there is one.
pub fn unescape(value: &str) -> Option<String> {
    Some(whole_view(value).text).filter(|text| !text.is_empty())
}

/// The next byte that an edit can start with. The letters of Latin-1 are not among them, so
/// German prose is skipped as fast as English.
fn next_candidate(bytes: &[u8], from: usize, to: usize) -> Option<usize> {
    let found = (from..to).step_by(LANES).find_map(|at| {
        let lanes = Lanes::at(bytes, at);
        let is_attribute = Lanes::at(bytes, at + 1).is(b'"');
        let signs = lanes.is_any(b"\\&%+<*`~\x1b\xc2") | lanes.is(b'=') & !is_attribute;
        let candidates = bits(signs | lanes.is_between(0xc4, 0xff));
        (candidates != 0).then(|| at + candidates.trailing_zeros() as usize)
    });
    found.filter(|&at| at < to)
}

/// The edit that the byte at `at` starts, if any.
pub fn edit_at(text: &str, at: usize) -> Option<Edit> {
    match text.as_bytes()[at] {
        // A tag with edits inside stays until the next layer, so that they are searched first.
        b'<' => markup::tag(text, at).filter(|tag| !has_edit(text, at + 1..tag.span.end)),
        b'*' | b'`' | b'~' => markup::emphasis(text, at),
        0x1b => markup::terminal_colour(text, at),
        b'\\' => escapes::backslash(text, at),
        b'&' => escapes::entity(text, at),
        b'%' => escapes::percent(text, at),
        b'=' => escapes::quoted_printable(text, at),
        b'+' => escapes::plus(text, at),
        0xc2.. => unicode::disguise(text, at),
        _ => None,
    }
}

fn has_edit(text: &str, span: Range<usize>) -> bool {
    let next = |from| next_candidate(text.as_bytes(), from, span.end);
    std::iter::successors(next(span.start), |at| next(at + 1)).any(|at| edit_at(text, at).is_some())
}
