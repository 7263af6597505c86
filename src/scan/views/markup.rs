//! Markup that a reader does not see: HTML tags, Markdown emphasis and terminal colours.

use super::view::Edit;
use crate::scan::text::{byte_at, byte_before, is_token, is_visible, line_around, run_end};

/// An HTML tag or comment, replaced by the layout it causes. Table cells become Markdown's.
pub fn tag(text: &str, at: usize) -> Option<Edit> {
    let bytes = text.as_bytes();
    let is_closing = byte_at(text, at + 1) == b'/';
    let name_start = at + 1 + usize::from(is_closing);
    if !byte_at(text, name_start).is_ascii_alphabetic() {
        return comment(text, at);
    }
    let mut name = [0; 12];
    let mut length = 0;
    while length < name.len() && is_token(byte_at(text, name_start + length)) {
        name[length] = bytes[name_start + length] | 0x20;
        length += 1;
    }
    let name_end = name_start + length;
    let end = match byte_at(text, name_end) {
        b'>' => name_end + 1,
        b' ' | b'/' | b'\n' | b'\r' | b'\t' => end_of_attributes(text, name_end)?,
        _ => return None,
    };
    let layout = match &name[..length] {
        b"a" | b"span" | b"code" | b"em" | b"strong" | b"b" | b"i" | b"u" | b"s" | b"wbr"
        | b"tt" | b"kbd" | b"samp" | b"var" | b"mark" | b"small" | b"sub" | b"sup" | b"font"
        | b"abbr" | b"acronym" | b"cite" | b"del" | b"ins" | b"q" | b"bdi" | b"label" | b"img"
        | b"thead" | b"tbody" => "",
        b"td" | b"th" if is_closing => {
            return Some(Edit::to_str(at..after_white_space(text, end), " "));
        }
        b"td" | b"th" => return Some(Edit::to_str(at..after_white_space(text, end), "| ")),
        b"tr" => {
            return Some(Edit::to_str(
                at..after_white_space(text, end),
                if is_closing { "|\n" } else { "" },
            ));
        }
        b"br" => "\n",
        b"p" | b"div" | b"li" | b"dt" | b"dd" | b"pre" | b"ul" | b"ol" | b"dl" | b"table"
        | b"hr" | b"blockquote" | b"h1" | b"h2" | b"h3" | b"h4" | b"h5" | b"h6" => "\n",
        // Anything else may be an XML name or a `<placeholder>`, unless it cuts a word in two.
        _ if is_token(byte_before(text, at)) && is_token(byte_at(text, end)) => "",
        _ => return None,
    };
    Some(Edit::to_str(at..end, layout))
}

fn end_of_attributes(text: &str, from: usize) -> Option<usize> {
    let rest = &text.as_bytes()[from..];
    let length = memchr::memchr2(b'>', b'<', rest)?;
    (rest[length] == b'>').then_some(from + length + 1)
}

fn comment(text: &str, at: usize) -> Option<Edit> {
    let end = text[at..]
        .starts_with("<!--")
        .then(|| end_of_attributes(text, at + 1))??;
    text[..end].ends_with("-->").then(|| Edit::remove(at..end))
}

fn after_white_space(text: &str, from: usize) -> usize {
    run_end(text, from, 80, |byte| byte.is_ascii_whitespace())
}

/// A run of Markdown's or Slack's `*`, `~~` or backticks.
pub fn emphasis(text: &str, at: usize) -> Option<Edit> {
    let mark = byte_at(text, at);
    let end = run_end(text, at, 4, |byte| byte == mark);
    let (before, after) = (byte_before(text, at), byte_at(text, end));
    let is_emphasis = match (mark, end - at) {
        _ if before == mark => false,
        // Detectors read backticks as quotes, so they matter only inside a word.
        (b'`', 1 | 2) => is_token(before) && is_token(after),
        (b'~', 2) | (b'*', 2) => is_visible(before) || is_visible(after),
        // Without a partner, these mask a part of a value or stand for "any".
        (b'*', 1 | 3) => (is_visible(before) || is_visible(after)) && has_partner(text, at, end),
        _ => false,
    };
    is_emphasis.then(|| Edit::remove(at..end))
}

fn has_partner(text: &str, at: usize, end: usize) -> bool {
    let line = line_around(text, at, 256);
    text[line.start..at].contains('*') || text[end..line.end].contains('*')
}

/// An ANSI control sequence, as in the pasted output of a command.
pub fn terminal_colour(text: &str, at: usize) -> Option<Edit> {
    let parameters = (byte_at(text, at + 1) == b'[').then_some(at + 2)?;
    let last = run_end(text, parameters, 32, |byte| {
        byte.is_ascii_digit() || byte == b';'
    });
    byte_at(text, last)
        .is_ascii_alphabetic()
        .then(|| Edit::remove(at..last + 1))
}
