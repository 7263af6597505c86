//! The view with lines joined where a mail client, a terminal or an editor cut a value in two.
//!
//! A break is closed only if the characters on its two sides could be one value. Closing every
//! break would glue sentences and settings together, and cost a second scan of every text.

use std::ops::Range;

use super::breaks::{Break, GROUP, REACH, SHORTEST_VALUE, Sign};
use super::view::{Edit, Excerpts, View};
use crate::scan::text::{
    byte_before, is_base64, is_plain_word, is_visible, is_word, line_around, run_end, run_start,
    segments,
};

/// The columns at which programs wrap.
const USUAL_WIDTHS: [usize; 9] = [60, 64, 70, 72, 76, 78, 80, 100, 120];
const WIDEST: usize = 200;

/// A break in its text.
struct Place<'t> {
    text: &'t str,
    newline: usize,
    end: usize,
    resume: usize,
}

/// The view of the breaks within the given regions of a text. Both must be in order.
pub fn view(text: &str, breaks: &[Break], regions: &[Range<usize>]) -> View {
    let mut excerpts = Excerpts::of(text);
    for region in regions {
        let first = breaks.partition_point(|found| found.newline < region.start);
        for Break {
            newline,
            span,
            sign,
        } in breaks[first..]
            .iter()
            .take_while(|found| found.newline < region.end)
        {
            let place = Place {
                text,
                newline: *newline,
                end: span.start,
                resume: span.end,
            };
            if place.is_fold(*sign) {
                excerpts.apply(Edit::remove(span.clone()));
            }
        }
    }
    excerpts.finish()
}

impl Place<'_> {
    fn is_fold(&self, sign: Sign) -> bool {
        let tail = &self.text[run_start(self.text, self.end, REACH, is_part)..self.end];
        let head = word_at(self.text, self.resume);
        if sign == Sign::FullLine {
            let line = line_around(self.text, self.newline, WIDEST);
            let is_among_settings =
                is_setting(head) && is_setting(word_at(self.text[line].trim_start(), 0));
            return !starts_sentence(head) && !is_among_settings;
        }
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

fn word_at(text: &str, start: usize) -> &str {
    &text[start..run_end(text, start, REACH, is_part)]
}

fn is_part(byte: u8) -> bool {
    is_visible(byte) && byte != b'<' && byte != b'>'
}

fn could_be_one_value(tail: &str, head: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let both = || tail.bytes().chain(head.bytes());
    let is_odd = || both().any(is_mark) || both().filter(u8::is_ascii_uppercase).count() >= 4;
    tail.ends_with(is_digit) && head.starts_with(is_digit)
        || tail.len() + head.len() >= SHORTEST_VALUE && is_odd()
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
