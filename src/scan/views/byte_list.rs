//! Bytes as decimal numbers, which is how Rust, Go, Java and Node.js print a buffer.

use super::decoded::{SHORTEST_TEXT, keep_readable};
use super::view::View;
use crate::scan::text::{run_end, run_start, span_of};

/// Adds the list around `at` to the view, if there is one, and returns how far it has looked.
/// It never looks before `floor`.
pub fn read(text: &str, at: usize, floor: usize, view: &mut View) -> usize {
    let is_inside = |byte: u8| byte.is_ascii_digit() || byte == b',' || byte.is_ascii_whitespace();
    let list = run_start(text, at, at - floor, is_inside)..run_end(text, at, usize::MAX, is_inside);
    if list.len() >= 3 * SHORTEST_TEXT - 1 {
        let numbers = text[list.clone()].split(|c: char| !c.is_ascii_digit());
        let numbers: Vec<_> = numbers.filter(|number| !number.is_empty()).collect();
        let bytes: Vec<_> = numbers
            .iter()
            .map(|number| number.parse().unwrap_or(0))
            .collect();
        keep_readable(&bytes, view, |part| {
            span_of(text, numbers[part.start]).start..span_of(text, numbers[part.end - 1]).end
        });
    }
    list.end
}
