//! The view with one layer of escapes, markup and disguised characters undone.
//!
//! All notations are undone in the same pass, whatever format the text claims to be in. That can
//! garble a value which only looks escaped, but such a value is whole in the text before.

use std::ops::Range;

use super::view::{Edit, Excerpts, View};
use super::{escapes, markup, unicode};
use crate::scan::lanes::{AsciiSet, Lanes, Sieve, Simd};

/// The view of the given regions of a text, which must be in order.
pub fn view(text: &str, regions: &[Range<usize>]) -> View {
    let mut excerpts = Excerpts::of(text);
    let mut from = 0;
    for region in regions {
        from = from.max(region.start);
        excerpts.move_to(from..region.end);
        let signs = Signs::sift(text, from..region.end);
        for (index, &at) in signs.iter().enumerate() {
            if at >= from
                && let Some(edit) = edit_at(text, at)
                && !is_tag_around_edit(text, &edit, &signs[index + 1..])
            {
                from = edit.span.end;
                excerpts.apply(edit);
            }
        }
    }
    excerpts.finish()
}

/// A short value with one layer undone, if there is one.
pub fn unescape(value: &str) -> Option<String> {
    let whole = 0..value.len();
    Some(view(value, &[whole]).text).filter(|text| !text.is_empty())
}

/// The bytes that an edit can start with. The letters of Latin-1 are not among them, so German
/// prose is skipped as fast as English.
struct Signs;

impl Sieve for Signs {
    const CONTEXT: (usize, usize) = (0, 1);

    #[inline(always)]
    fn test<S: Simd>(lanes: Lanes<S>) -> u64 {
        const SIGNS: AsciiSet = AsciiSet::of(b"\\&%+<*`~\x1b");
        let outside_attribute = lanes.is(b'=') & !(lanes.is(b'"') >> 1);
        lanes.is_in(&SIGNS) | outside_attribute | lanes.is(0xc2) | lanes.is_between(0xc4, 0xff)
    }
}

/// The edit that the byte at `at` starts, if any.
pub fn edit_at(text: &str, at: usize) -> Option<Edit> {
    match text.as_bytes()[at] {
        b'<' => markup::tag(text, at),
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

/// A tag with edits inside stays until the next layer, so that they are searched first.
fn is_tag_around_edit(text: &str, Edit { span, .. }: &Edit, later_signs: &[usize]) -> bool {
    let mut inside = later_signs.iter().take_while(|&&at| at < span.end);
    text.as_bytes()[span.start] == b'<' && inside.any(|&at| edit_at(text, at).is_some())
}
