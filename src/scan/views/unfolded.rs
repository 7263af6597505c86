//! The view with lines joined where a mail client, a terminal or an editor cut a value in two.
//!
//! A break is closed only if the characters on its two sides could be one value. Closing every
//! break would glue sentences and settings together, and cost a second scan of every text.

use std::ops::Range;

use super::view::{Edit, Excerpts, View};
use crate::scan::lanes::{LANES, Lanes, bits, for_each_passing};

use crate::scan::text::{
    byte_at, byte_before, is_base64, is_plain_word, is_visible, is_word, line_around, run_end,
    run_start, segments,
};

/// The columns at which programs wrap.
const USUAL_WIDTHS: [usize; 9] = [60, 64, 70, 72, 76, 78, 80, 100, 120];
const WIDEST: usize = 200;
/// How much of the word on each side of a break is looked at.
const REACH: usize = 2 * LANES;
/// Application passwords and account numbers are written in groups of this size.
const GROUP: usize = 4;

/// A line break between two visible characters, with the indent or `>` after it.
struct Break<'t> {
    text: &'t str,
    newline: usize,
    end: usize,
    resume: usize,
}

pub fn view(text: &str) -> View {
    let mut excerpts = Excerpts::of(text);
    let is_break_in_text = |[before, byte, after]: [Lanes; 3]| {
        byte.is(b'\n') & !before.is_any(b"\n> ") & !after.is_any(b"\n<")
    };
    for_each_passing(text.as_bytes(), is_break_in_text, |newline| {
        if let Some(found) =
            Break::at(text, newline).filter(|found| found.has_oddity_near() && found.is_fold())
        {
            excerpts.apply(Edit::remove(found.end..found.resume));
        }
    });
    excerpts.finish()
}

impl<'t> Break<'t> {
    fn at(text: &'t str, newline: usize) -> Option<Self> {
        let end = newline - usize::from(byte_before(text, newline) == b'\r');
        let last = byte_before(text, end);
        if !last.is_ascii_graphic() || last == b'>' {
            return None;
        }
        let indent_at = |at| bits(Lanes::at(text.as_bytes(), at).is_any(b" \t>"));
        let indent = indent_at(newline + 1) | indent_at(newline + 1 + LANES) << LANES;
        let resume = newline + 1 + indent.trailing_ones() as usize;
        let first = byte_at(text, resume);
        // String literals on consecutive lines are one string in C and Python.
        let quotes = usize::from(matches!(first, b'"' | b'\'') && last == first);
        let found = Self {
            text,
            newline,
            end: end - quotes,
            resume: resume + quotes,
        };
        (first.is_ascii_graphic() && first != b'<').then_some(found)
    }

    /// Whether the words at the break have digits, `@` or more capitals than prose has. This is
    /// a quick form of the tests in `is_fold`, and most breaks fail it.
    fn has_oddity_near(&self) -> bool {
        let starts = [
            self.end.wrapping_sub(2 * LANES),
            self.end.wrapping_sub(LANES),
            self.resume,
            self.resume + LANES,
        ];
        let (mut spaces, mut marks, mut capitals) = (0, 0, 0);
        for (index, start) in starts.into_iter().enumerate() {
            let lanes = Lanes::at(self.text.as_bytes(), start);
            spaces |= bits(lanes.is_between(0, b' ') | lanes.is_any(b"<>")) << (index * LANES);
            marks |= bits(lanes.is_between(b'0', b'9') | lanes.is(b'@')) << (index * LANES);
            capitals |= bits(lanes.is_between(b'A', b'Z')) << (index * LANES);
        }
        let (tail, head) = (
            (spaces as u32).leading_zeros(),
            (spaces >> 32 | 1 << 32).trailing_zeros(),
        );
        // Short words may be the groups of one value, so their neighbours count too.
        let (tail, head) = if tail + head <= GROUP as u32 {
            (10, 10)
        } else {
            (tail, head)
        };
        let words = u64::MAX << (32 - tail) & u64::MAX >> (32 - head);
        (marks & words != 0) | ((capitals & words).count_ones() >= 4)
    }

    fn is_fold(&self) -> bool {
        let is_part = |byte| is_visible(byte) && byte != b'<' && byte != b'>';
        let tail = &self.text[run_start(self.text, self.end, REACH, is_part)..self.end];
        let head = &self.text[self.resume..run_end(self.text, self.resume, REACH, is_part)];
        let is_whole_line = matches!(byte_before(self.text, self.end - tail.len()), 0 | b'\n');
        let is_heading = is_whole_line && is_ordinary_word(tail);
        if is_heading || starts_sentence(head) || is_setting(head) {
            false
        } else if could_be_one_value(tail, head) {
            ends_midway(tail, head) || self.is_at_margin()
        } else {
            tail.len() + head.len() <= GROUP && self.is_amid_random_groups() && self.is_at_margin()
        }
    }

    /// Whether a program cut the line, wherever that fell: it is as wide as programs make lines,
    /// or exactly as wide as a neighbour.
    fn is_at_margin(&self) -> bool {
        let line_at =
            |at: usize| line_around(self.text, self.text.floor_char_boundary(at), 2 * WIDEST);
        let width = |line: Range<usize>| self.text[line].trim_end_matches('\r').chars().count();
        let line = line_at(self.newline);
        let own = width(line.clone());
        let neighbours = [line.start.checked_sub(1), Some(self.newline + 1)];
        USUAL_WIDTHS.contains(&own)
            || (12..=WIDEST).contains(&own)
                && neighbours
                    .into_iter()
                    .flatten()
                    .any(|at| width(line_at(at)) == own)
    }

    fn is_amid_random_groups(&self) -> bool {
        let Self {
            text, end, resume, ..
        } = *self;
        let is_grouped = |byte: u8| byte.is_ascii_alphanumeric() || byte == b' ';
        let sides = [
            run_start(text, end, 10, is_grouped)..end,
            resume..run_end(text, resume, 10, is_grouped),
        ];
        sides
            .into_iter()
            .flat_map(|side| text[side].split(' '))
            .any(|group| group.len() > 2 && !is_plain_word(group))
    }
}

fn could_be_one_value(tail: &str, head: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let both = || tail.bytes().chain(head.bytes());
    let is_odd = || both().any(is_mark) || both().filter(u8::is_ascii_uppercase).count() >= 4;
    tail.ends_with(is_digit) && head.starts_with(is_digit)
        || tail.len() + head.len() >= 10 && is_odd()
}

/// Whether a line stops where no writer would have ended it.
fn ends_midway(tail: &str, head: &str) -> bool {
    let is_inner = |c: char| u8::try_from(c).is_ok_and(is_base64) || "=.:@!#%".contains(c);
    let is_word_then_value = is_ordinary_word(tail)
        && tail.ends_with(char::is_lowercase)
        && head.len() >= 12
        && head.starts_with(char::is_alphanumeric);
    tail.ends_with(is_inner)
        && head.starts_with(is_inner)
        && !(is_bare_mark(tail) || is_bare_mark(head))
        && !(is_word_then_value || is_ordinary_word(without_stop(head)))
}

fn starts_sentence(head: &str) -> bool {
    let word = without_stop(head);
    let is_capitalised = word.starts_with(char::is_uppercase) && word.ends_with(char::is_lowercase);
    word.len() > 3 && is_capitalised && is_ordinary_word(word)
}

fn without_stop(word: &str) -> &str {
    word.trim_end_matches(['.', ',', ':'])
}

fn is_mark(byte: u8) -> bool {
    byte.is_ascii_digit() | (byte == b'@')
}

/// Whether a line opens with `NAME=value` or `name:`, as opposed to the padded end of base64.
fn is_setting(head: &str) -> bool {
    let (name, rest) = head.split_at(run_end(head, 0, REACH, is_word));
    let is_name =
        || name.len() > 2 && (name.contains('_') || segments(name).all(|word| word.len() > 1));
    let has_value = rest
        .bytes()
        .take(3)
        .any(|byte| !b"=\"'`,.;)]}".contains(&byte));
    let is_padding = !has_value && !name.contains('_');
    (rest == ":" || rest.starts_with('=') && !is_padding) && is_name()
}

fn is_ordinary_word(word: &str) -> bool {
    word.len() > 2 && is_plain_word(word) && word.contains(|c| "aeiouyäöüAEIOU".contains(c))
}

/// A bullet or an operator, as opposed to a piece of a value.
fn is_bare_mark(word: &str) -> bool {
    !word.contains(|c: char| c.is_ascii_alphanumeric()) && !word.starts_with('=')
}
