//! A number as people type it, in groups, and what the words before it say it is.

use std::ops::Range;

use crate::scan::text::{byte_at, byte_before, is_among, is_word, run_end, run_start, segments};
use crate::scan::vocabulary::VOCABULARY;

const FEWEST_DIGITS: usize = 6;
const MOST_GROUPS: usize = 8;

/// What the text before a number calls it.
#[derive(Clone, Copy, PartialEq)]
pub enum Cue {
    Phone,
    Card,
    Id,
    /// A bare "Nr." or "no.", which is mostly an id.
    Number,
}

pub struct Number<'t> {
    pub text: &'t str,
    /// With a leading `+` or bracket.
    pub start: usize,
    /// The runs of digits. The last few may belong to whatever follows the number.
    pub groups: Vec<Range<usize>>,
}

impl<'t> Number<'t> {
    /// The number whose first digit is at `at`, unless that is inside a word or a longer figure.
    pub fn at(text: &'t str, at: usize) -> Option<Self> {
        let is_spaced = text[..at].ends_with("+ ") && is_german_speaking(&text[at..]);
        let lead_end = at - usize::from(is_spaced);
        let start = run_start(text, lead_end, 2, |byte| byte == b'+' || byte == b'(');
        let before = byte_before(text, start);
        let second_before = byte_at(text, start.wrapping_sub(2));
        let continues = match before {
            b',' if byte_at(text, start) == b'+' => false,
            b'.' | b',' | b':' => second_before.is_ascii_digit(),
            b'-' | b'/' => is_word(second_before),
            _ => {
                before.is_ascii_alphanumeric()
                    || before == b'#'
                    || before == b'_' && is_word(second_before)
            }
        };
        let reach = &text[at..run_end(text, at, 40, |byte| {
            byte.is_ascii_digit() || is_separator(byte)
        })];
        if continues || reach.bytes().filter(u8::is_ascii_digit).count() < FEWEST_DIGITS {
            return None;
        }
        let mut groups = Vec::new();
        let mut next = at;
        while groups.len() < MOST_GROUPS && byte_at(text, next).is_ascii_digit() {
            let end = run_end(text, next, 32, |byte| byte.is_ascii_digit());
            groups.push(next..end);
            next = run_end(text, end, 3, is_separator);
            // A full stop before a space ends the sentence.
            if text[end..next].contains(". ") {
                break;
            }
        }
        Some(Self {
            text,
            start,
            groups,
        })
    }

    /// The digits of the first `count` groups.
    pub fn digits(&self, count: usize) -> String {
        self.groups[..count]
            .iter()
            .map(|group| &self.text[group.clone()])
            .collect()
    }

    /// The number as written, up to the end of the first `count` groups.
    pub fn span(&self, count: usize) -> Range<usize> {
        self.start..self.groups[count - 1].end
    }

    /// Whether the number can end after `count` groups, without cutting into a word or a figure.
    pub fn can_end_after(&self, count: usize) -> bool {
        let end = self.groups[count - 1].end;
        match byte_at(self.text, end) {
            b'.' | b':' | b'-' | b'/' | b'_' => !byte_at(self.text, end + 1).is_ascii_digit(),
            // The extension of `555-0142x204`.
            b'x' => count > 2 && byte_at(self.text, end + 1).is_ascii_digit(),
            byte => !byte.is_ascii_alphanumeric() && byte != b'@',
        }
    }

    /// Whether another group of digits stands right before, so that this may be its tail.
    pub fn follows_digits(&self) -> bool {
        byte_before(self.text, self.start) == b' '
            && byte_at(self.text, self.start.wrapping_sub(2)).is_ascii_digit()
    }

    /// A word for an id is spent on the first figure after it; one for a phone may lead a list.
    pub fn cue(&self) -> Option<Cue> {
        let lead = &self.text[run_start(self.text, self.start, 48, |byte| byte != 0)..self.start];
        let has_figure_between = lead
            .trim_end_matches(|c: char| !c.is_alphanumeric())
            .ends_with(char::is_numeric);
        cue_in(lead)
            .filter(|&cue| cue != Cue::Id || !has_figure_between || self.follows_digits())
            .or_else(|| self.cue_after())
    }

    /// The name in "0301234567 ist ihre Festnetznummer".
    fn cue_after(&self) -> Option<Cue> {
        let end = self.groups.last()?.end;
        let rest = &self.text[end..self.text.floor_char_boundary(end + 40)];
        let links = [" ist ", " is ", " lautet ", " ("];
        let rest = links.iter().find_map(|link| rest.strip_prefix(link))?;
        let is_name = |word: &str| {
            let stem = word.strip_suffix("nummer").unwrap_or(word);
            VOCABULARY.phone_cues.has(stem)
        };
        segments(rest).take(3).any(is_name).then_some(Cue::Phone)
    }
}

/// The cue nearest to the end of a text. A word for an id counts only right before the number.
pub fn cue_in(lead: &str) -> Option<Cue> {
    let words: Vec<&str> = segments(lead).collect();
    let cue = |word: &str| {
        // The first segment of `WhatsApp`.
        if word == "Whats" {
            return Some(Cue::Phone);
        }
        let lists = [
            (&VOCABULARY.phone_cues, Cue::Phone),
            (&VOCABULARY.card_cues, Cue::Card),
            (&VOCABULARY.id_cues, Cue::Id),
        ];
        lists
            .into_iter()
            .find(|(list, _)| list.has_ending_of(word))
            .map(|(_, cue)| cue)
    };
    // In "Tel.-Nr." and "card no." the word before says which sort of number it is.
    let is_number_word = |word: &str| is_among(&["nr", "no"], word);
    let mut nearest = words.iter().rev().enumerate();
    nearest
        .find_map(|(distance, word)| {
            cue(word).filter(|&cue| cue != Cue::Id || distance < 2 && !is_number_word(word))
        })
        .or_else(|| {
            words
                .last()
                .filter(|word| is_number_word(word))
                .map(|_| Cue::Number)
        })
}

/// Whether a number opens with the calling code of DE, AT or CH as a group of its own.
pub fn is_german_speaking(written: &str) -> bool {
    matches!(written.as_bytes(), [b'4', b'9' | b'3' | b'1', b' ', ..])
}

fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'-' | b'/' | b'.' | b'(' | b')')
}
