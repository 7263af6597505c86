//! Text that a program cut at a narrow column. The pieces are too short to tell from words, but
//! three lines of exactly one width give it away.

use std::ops::RangeInclusive;

use super::breaks::{Break, Sign, is_indent};
use crate::scan::text::{byte_at, run_end};

/// With the line break. Wider lines have words that are long enough to speak for themselves.
const WIDTHS: RangeInclusive<usize> = 5..=60;

/// The breaks after such lines, given the line breaks in a text. One may be listed repeatedly.
pub fn breaks(text: &str, newlines: &[usize]) -> Vec<Break> {
    let mut breaks = Vec::new();
    for &[first, second] in newlines.array_windows() {
        let width = second - first;
        let (start, third) = ((first + 1).wrapping_sub(width), second + width);
        let is_line_start = (start == 0) | (byte_at(text, start.wrapping_sub(1)) == b'\n');
        if is_line_start & (byte_at(text, third) == b'\n') & WIDTHS.contains(&width)
            && let Some(indent) = shared_indent(&text[start..third], width)
        {
            breaks.extend(
                [first, second, third]
                    .into_iter()
                    .filter_map(|newline| after(text, newline, indent)),
            );
        }
    }
    breaks
}

/// The indent of three lines, unless they are a list, a table or an underlined title.
fn shared_indent(block: &str, width: usize) -> Option<usize> {
    let mut lines = block
        .split('\n')
        .map(|line| (line.len() + 1 == width).then(|| line.trim_end_matches('\r')));
    let lines = [lines.next()??, lines.next()??, lines.next()??];
    let indent = lines
        .map(|line| run_end(line, 0, width, is_indent))
        .into_iter()
        .min()?;
    let [first, second, third] = lines.map(|line| &line.as_bytes()[indent..]);
    let are_alike = |a: &[u8], b: &[u8]| a.first() == b.first() || a.last() == b.last();
    let has_words = lines
        .iter()
        .all(|line| line.bytes().any(|byte| byte.is_ascii_alphanumeric()));
    (has_words && !(are_alike(first, second) && are_alike(second, third))).then_some(indent)
}

fn after(text: &str, newline: usize, indent: usize) -> Option<Break> {
    let end = newline - usize::from(text[..newline].ends_with('\r'));
    let resume = run_end(text, newline + 1, indent, is_indent);
    (byte_at(text, resume) >= b' ').then_some(Break {
        newline,
        span: end..resume,
        sign: Sign::FullLine,
    })
}
