//! The view with one layer of escapes, markup and disguised characters undone.
//!
//! All notations are undone in the same pass, whatever format the text claims to be in. That can
//! garble a value which only looks escaped, but such a value is whole in the text before.

use super::view::{Edit, Excerpts, View};
use super::{escapes, markup, unicode};

/// The bytes that an edit can start with. Among the letters beyond ASCII, those of Latin-1 are
/// left out, so that German prose is skipped as fast as English.
static MAY_START_EDIT: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte] = matches!(
            byte as u8,
            b'\\' | b'&' | b'%' | b'=' | b'+' | b'<' | b'*' | b'`' | b'~' | 0x1b | 0xc2 | 0xc4..
        );
        byte += 1;
    }
    table
};

pub fn view(text: &str) -> View {
    let mut excerpts = Excerpts::of(text);
    let mut from = 0;
    while let Some(at) = next_candidate(text.as_bytes(), from) {
        from = at + 1;
        if let Some(edit) = edit_at(text, at) {
            from = edit.span.end;
            excerpts.apply(edit);
        }
    }
    excerpts.finish()
}

/// A short value with one layer undone, if there is one.
pub fn unescape(value: &str) -> Option<String> {
    Some(view(value).text).filter(|text| !text.is_empty())
}

fn next_candidate(bytes: &[u8], from: usize) -> Option<usize> {
    let is_candidate = |byte: &u8| MAY_START_EDIT[usize::from(*byte)];
    // Tags and escapes come in clusters, so the very next byte is the best guess.
    if is_candidate(bytes.get(from)?) {
        return Some(from);
    }
    let (chunks, rest) = bytes[from..].as_chunks::<16>();
    for (index, chunk) in chunks.iter().enumerate() {
        let marks = u128::from_le_bytes(chunk.map(|byte| u8::from(is_candidate(&byte))));
        if marks != 0 {
            return Some(from + 16 * index + marks.trailing_zeros() as usize / 8);
        }
    }
    rest.iter()
        .position(is_candidate)
        .map(|found| bytes.len() - rest.len() + found)
}

fn edit_at(text: &str, at: usize) -> Option<Edit> {
    match text.as_bytes()[at] {
        b'<' => markup::tag(text, at),
        b'*' | b'`' | b'~' => markup::emphasis(text, at),
        0x1b => markup::terminal_colour(text, at),
        b'\\' => escapes::backslash(text, at),
        b'&' => escapes::entity(text, at),
        b'%' => escapes::percent(text, at),
        b'=' => escapes::quoted_printable(text, at),
        b'+' => escapes::plus(text, at),
        _ => unicode::disguise(text, at),
    }
}
