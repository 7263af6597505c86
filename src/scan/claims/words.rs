//! Splits a text into sentences of words, in one spelling.

use std::ops::Range;

use crate::scan::text::{byte_at, byte_before};

/// A longer sentence is cut, which bounds the work on text without punctuation.
const MAX_WORDS: usize = 120;

const ABBREVIATIONS: &[&str] = &[
    "approx", "bzw", "ca", "co", "dr", "eur", "evtl", "exkl", "fr", "gem", "ggf", "hr", "inc",
    "incl", "inkl", "mio", "mr", "mrd", "mrs", "ms", "mwst", "nr", "prof", "vs", "zzgl",
];

/// A run of letters, a number, or one of the signs that the word lists use.
pub struct Word {
    pub span: Range<usize>,
    folded: Range<usize>,
    /// Counts the commas, colons and dashes before it in its sentence.
    pub clause: usize,
    pub is_capitalised: bool,
    /// Whether it is part of a name, or of a role that stands for one.
    pub is_name: bool,
}

/// One sentence at a time, so that the buffers serve a whole text.
#[derive(Default)]
pub struct Words {
    pub list: Vec<Word>,
    pub is_question: bool,
    folded: Vec<u8>,
}

impl Words {
    pub fn spelling(&self, word: &Word) -> &[u8] {
        &self.folded[word.folded.clone()]
    }

    pub fn mark_name(&mut self, span: &Range<usize>) {
        let first = self
            .list
            .partition_point(|word| word.span.end <= span.start);
        let inside = self.list[first..]
            .iter_mut()
            .take_while(|word| word.span.start < span.end);
        inside.for_each(|word| word.is_name = true);
    }

    /// Reads the sentence at `at` and returns where the next begins.
    pub fn read(&mut self, text: &str, mut at: usize) -> usize {
        self.list.clear();
        self.folded.clear();
        self.is_question = false;
        let mut clause = 0;
        while self.list.len() < MAX_WORDS {
            at += usize::from(byte_at(text, at) == b' ');
            let Some(first) = text[at..].chars().next() else {
                break;
            };
            let (start, from) = (at, self.folded.len());
            at += first.len_utf8();
            match first {
                _ if is_letter(first) => at = self.letters(text, start),
                '0'..='9' => at = self.number(text, start),
                '%' | '$' | '€' | '£' => fold(first, &mut self.folded),
                ':' if !byte_at(text, at).is_ascii_alphanumeric() => self.folded.push(b':'),
                '@' if !byte_before(text, start).is_ascii_alphanumeric()
                    && byte_at(text, at).is_ascii_alphabetic() =>
                {
                    self.folded.push(b'@')
                }
                ',' | ';' | '–' | '—' | '(' | ')' | '"' | '„' | '“' | '«' | '>' => {
                    clause += 1
                }
                '-' if byte_before(text, start) == b' ' => clause += 1,
                '.' | '!' | '?' | '\n' if self.ends_at(text, start) => {
                    self.is_question = first == '?';
                    break;
                }
                _ => {}
            }
            if self.folded.len() > from {
                self.list.push(Word {
                    span: start..at,
                    folded: from..self.folded.len(),
                    clause,
                    is_capitalised: first.is_uppercase(),
                    is_name: false,
                });
                clause += usize::from(first == ':');
            }
        }
        at
    }

    fn letters(&mut self, text: &str, mut at: usize) -> usize {
        loop {
            let rest = &text.as_bytes()[at..];
            for &letter in rest.iter().take_while(|byte| byte.is_ascii_alphabetic()) {
                self.folded.push(letter | 0x20);
                at += 1;
            }
            match text[at..].chars().next() {
                // `refund_amount` is an identifier, and no refund.
                Some('_') if byte_at(text, at + 1).is_ascii_alphabetic() => {
                    self.folded.push(b'_');
                    at += 1;
                }
                Some(next) if !next.is_ascii() && (is_letter(next) || next == '\u{308}') => {
                    fold(next, &mut self.folded);
                    at += next.len_utf8();
                }
                _ => return at,
            }
        }
    }

    fn number(&mut self, text: &str, mut at: usize) -> usize {
        loop {
            match byte_at(text, at) {
                digit @ b'0'..=b'9' => self.folded.push(digit),
                b'.' | b',' | b'\'' if byte_at(text, at + 1).is_ascii_digit() => {
                    self.folded.push(b'.')
                }
                _ => return at,
            }
            at += 1;
        }
    }

    /// Whether the punctuation or line break at `at` ends the sentence.
    fn ends_at(&self, text: &str, at: usize) -> bool {
        let Some(last) = self.list.last() else {
            return false;
        };
        let (word, next) = (self.spelling(last), byte_at(text, at + 1));
        match byte_at(text, at) {
            // A wrapped line goes on, and so does one that introduces the next.
            b'\n' => !next.is_ascii_lowercase() && word != b":",
            _ if next.is_ascii_alphanumeric() || text[at + 1..].starts_with(['-', '–', ',']) => {
                false
            }
            b'.' if last.span.end == at && next == b' ' => {
                let is_ordinal = word[0].is_ascii_digit()
                    && (word.len() <= 2 || byte_at(text, at + 2).is_ascii_lowercase());
                let is_initial = word.len() == 1 && word[0].is_ascii_alphabetic();
                let is_short = ABBREVIATIONS.iter().any(|short| short.as_bytes() == word);
                !(is_ordinal || is_initial || is_short)
            }
            _ => true,
        }
    }
}

/// Knows the German letters without a search of the Unicode tables.
fn is_letter(character: char) -> bool {
    matches!(character, 'ä' | 'ö' | 'ü' | 'ß') || character.is_alphabetic()
}

/// Appends a character in lower case, with umlauts and ß as they are typed without those keys.
pub fn fold(character: char, folded: &mut Vec<u8>) {
    match character {
        _ if character.is_ascii() => folded.push(character.to_ascii_lowercase() as u8),
        'ä' | 'Ä' => folded.extend(b"ae"),
        'ö' | 'Ö' => folded.extend(b"oe"),
        'ü' | 'Ü' => folded.extend(b"ue"),
        'ß' | 'ẞ' => folded.extend(b"ss"),
        '\u{308}' => folded.push(b'e'),
        _ => character
            .to_lowercase()
            .for_each(|lower| folded.extend(lower.encode_utf8(&mut [0; 4]).bytes())),
    }
}
