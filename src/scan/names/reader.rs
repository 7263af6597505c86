//! Joins tagged words into names, and decides which of them identify someone.

use std::ops::Range;

use super::cues::{self, Title};
use super::features::is_candidate;
use super::lexicon::{Entry, Field, LISTED_GIVEN, LISTED_SURNAME};
use super::tagger::Tagger;
use super::token::{Shape, Token};

/// How far a reader may look to either side of where it starts.
pub const MARGIN: usize = 32;
/// The tokens of the longest name, with its initials and particles.
const MAX_NAME: usize = 12;
/// The log-odds above which a word starts a name.
const START: f32 = -0.5;

pub struct Name {
    /// Which tokens it covers.
    pub tokens: Range<usize>,
    /// Whether it is a full name or has a title.
    pub identifies: bool,
}

pub struct Reader<'a> {
    pub tagger: Tagger<'a>,
    pub tokens: &'a [Token<'a>],
}

impl Reader<'_> {
    /// The name whose first word is at `at`, which needs [`MARGIN`] tokens on each side.
    pub fn name_at(&self, at: usize) -> Option<Name> {
        match self.tokens[at].shape {
            Shape::Lower => self.in_lower_case(at),
            Shape::Capitalised | Shape::Mixed | Shape::Upper => self.capitalised(at),
            _ => None,
        }
    }

    /// Whether a name is that of a firm, a place or a product after all.
    pub fn is_namesake(&self, name: &Name) -> bool {
        let Range { start, end } = name.tokens;
        let (last, next) = (&self.tokens[end - 1], &self.tokens[end]);
        if let Some((at, Title::Address)) = self.title_before(start) {
            let is_doctor = self.tokens[at].text == "Dr" && self.title_before(at).is_none();
            return cues::is_namesake(&self.tokens[at..end])
                || is_doctor && cues::is_institution(next.text);
        }
        let has_partners = next.text == "&"
            && (matches!(
                self.tokens[end + 1].text,
                "Co" | "Söhne" | "Sohn" | "Sons" | "Partner" | "Cie"
            ) || cues::is_institution(self.tokens[end + 2].text));
        has_partners
            || cues::is_venue(self.tokens[start - 1].text)
            || cues::is_street(next.text) && self.tokens[end + 1].shape == Shape::Code
            || cues::is_institution(next.text)
            || cues::is_institution(last.text)
            || name.identifies && cues::is_namesake(&self.tokens[start..end])
    }

    fn capitalised(&self, at: usize) -> Option<Name> {
        let token = &self.tokens[at];
        let title = self.title_before(at).map(|(_, title)| title);
        let is_name = match title {
            Some(Title::Address) => token.shape != Shape::Upper || self.odds(at) > -4.0,
            Some(Title::Role) => self.odds(at) > START - 1.0,
            None => {
                if self.is_inverted(at) {
                    return Some(Name {
                        tokens: at..at + 3,
                        identifies: true,
                    });
                }
                is_candidate(&self.tokens[at - 1], token) && self.odds(at) > START
            }
        };
        if !is_name
            || cues::title(token.text).is_some()
            || cues::is_placeholder(token.text)
            || self.is_in_code(at)
        {
            return None;
        }
        let mut end = at + 1;
        while let Some(next) = self.next_word(end).filter(|next| next - at < MAX_NAME) {
            end = next + 1;
        }
        let mut start = at;
        while at - start < 6 && self.is_initial(start - 2) && !self.ends_phrase(start - 2) {
            start -= 2;
        }
        let has_surname = !self.is_given_name(at);
        let is_full = end > at + 1 && self.is_full_name(at, end - 1);
        let is_titled = title == Some(Title::Address) || title.is_some() && has_surname;
        Some(Name {
            tokens: start..end,
            identifies: is_full || is_titled || start < at && has_surname,
        })
    }

    /// Two tagged words are not always one person: `Jenkins Pipeline`, `gibt Jonas Bescheid`.
    fn is_full_name(&self, first: usize, last: usize) -> bool {
        let is_sure = |at: usize| self.odds(at) > 2.0;
        let is_given = |at: usize| {
            let entry = self.tokens[at].entry;
            entry.is_listed(LISTED_GIVEN) || matches!(entry.get(Field::Given), 0 | 9..)
        };
        (first..=last).any(is_given) || is_sure(first) && is_sure(last)
    }

    /// The next word of a name that so far ends before `end`, past initials and particles.
    fn next_word(&self, end: usize) -> Option<usize> {
        let mut at = end;
        while at < end + 4 {
            match &self.tokens[at] {
                _ if self.is_initial(at) => at += 2,
                token if token.shape == Shape::Initial || cues::is_particle(token.text) => at += 1,
                _ => break,
            }
        }
        let (token, first) = (&self.tokens[at], self.tokens[end].text);
        let least = match first {
            "van" if self.is_given_name(end - 1) => f32::MIN,
            _ if is_plain_noun(token.entry) => 2.0,
            _ if at == end && self.is_given_name(end - 1) => START - 1.0,
            _ if at == end => START,
            // These are everyday German words too: `Jonas von Siemens`, `weil Anna der Lena hilft`.
            "der" | "den" => return None,
            "von" | "zu" | "da" | "bin" if self.is_given_name(at) => return None,
            "von" | "zu" | "da" | "bin" => 0.5,
            _ => START,
        };
        let is_name = token.has_capital()
            && cues::title(token.text).is_none()
            && !cues::is_institution(token.text);
        let is_asked = at > end || is_candidate(&self.tokens[at - 1], token);
        (is_name && is_asked && self.odds(at) > least).then_some(at)
    }

    /// The title before a word and where it is, past a full stop and particles.
    fn title_before(&self, word: usize) -> Option<(usize, Title)> {
        let mut at = word - 1;
        while word - at < 3 && cues::is_particle(self.tokens[at].text) {
            at -= 1;
        }
        let has_particle = at < word - 1;
        let has_stop = self.tokens[at].text == ".";
        at -= usize::from(has_stop);
        let text = self.tokens[at].text;
        let title = cues::title(text).filter(|_| !has_stop || cues::is_abbreviation(text))?;
        let is_noun = !cues::is_abbreviation(text) && cues::is_determiner(self.tokens[at - 1].text);
        let is_degree =
            self.tokens[at - 1].text == "." && cues::title(self.tokens[at - 2].text).is_some();
        match title {
            Title::Role if is_degree && has_stop => Some((at, Title::Address)),
            Title::Role if has_particle => None,
            _ if has_particle && matches!(self.tokens[at + 1].text, "der" | "den") => None,
            _ if is_noun || has_particle => Some((at, Title::Role)),
            _ => Some((at, title)),
        }
    }

    /// `Winter, Marlene`, as the whole of a line, a cell or a field.
    fn is_inverted(&self, at: usize) -> bool {
        let is_edge = |token: &Token| {
            token.shape == Shape::Break
                || matches!(token.text, "|" | ";" | ":" | "\"" | "(" | ")" | "-" | "•")
        };
        let entry = self.tokens[at].entry;
        self.tokens[at + 1].text == ","
            && is_edge(&self.tokens[at - 1])
            && is_edge(&self.tokens[at + 3])
            && self.tokens[at + 2].has_capital()
            && self.is_given_name(at + 2)
            && !self.is_given_name(at)
            && (is_surname(entry)
                || entry.is_listed(LISTED_SURNAME) && entry.get(Field::LowerCaseUse) <= 4)
            && !matches!(self.tokens[at].text, "Best" | "Gruss" | "Gruß" | "Dank")
    }

    /// Chat is often all in lower case. Without capitals, only unmistakable names count.
    fn in_lower_case(&self, at: usize) -> Option<Name> {
        let token = &self.tokens[at];
        let capitalised = |token: &Token| self.tagger.lexicon.get(token.hash, true);
        let is_no_word = |entry: Entry| entry.get(Field::LowerCaseUse) <= 3;
        let is_last_name = |at: usize| {
            let token = &self.tokens[at];
            token.shape == Shape::Lower && token.text.len() > 3 && !self.is_in_code(at) && {
                let entry = capitalised(token);
                is_no_word(entry) && is_surname(entry)
            }
        };
        let (tokens, is_name) = if matches!(
            self.tokens[at - 1].text,
            "herr" | "herrn" | "frau" | "mr" | "mrs"
        ) {
            (at..at + 1, is_last_name(at))
        } else {
            let is_first = token.entry.is_listed(LISTED_GIVEN)
                && token.entry.get(Field::Given) >= 10
                && is_no_word(token.entry);
            (
                at..at + 2,
                is_first && token.text.len() > 2 && is_last_name(at + 1) && !self.is_in_code(at),
            )
        };
        is_name.then_some(Name {
            tokens,
            identifies: true,
        })
    }

    fn is_given_name(&self, at: usize) -> bool {
        let entry = self.tokens[at].entry;
        let (given, surname) = (entry.get(Field::Given), entry.get(Field::Surname));
        given > surname && (given >= 10 || entry.is_listed(LISTED_GIVEN))
            || given == 0 && entry.get(Field::Listed) == LISTED_GIVEN
    }

    fn is_initial(&self, at: usize) -> bool {
        self.tokens[at].shape == Shape::Initial && self.tokens[at + 1].text == "."
    }

    /// Whether a lone letter belongs to the words before it: `z. B.`, `Halle B.`
    fn ends_phrase(&self, letter: usize) -> bool {
        let before = &self.tokens[letter - 1];
        let is_label = before.shape == Shape::Capitalised
            && before.entry.get(Field::LowerCaseUse) <= 3
            && cues::title(before.text).is_none();
        is_label
            || before.text == "." && matches!(self.tokens[letter - 2].text, "z" | "Z" | "i" | "u")
    }

    /// Whether a word is part of an address, a path or a call.
    fn is_in_code(&self, at: usize) -> bool {
        let [token, next, after] = [at, at + 1, at + 2].map(|at| &self.tokens[at]);
        let is_joined = token.start + token.text.len() + next.text.len() == after.start;
        is_joined
            && (next.text == "@"
                || next.text == "." && matches!(after.shape, Shape::Lower | Shape::Code))
    }

    fn odds(&self, at: usize) -> f32 {
        self.tagger.odds(self.tokens, at)
    }
}

/// German capitalises nouns, and puts them right after names: `dann macht Sven Inventur`.
fn is_plain_noun(entry: Entry) -> bool {
    (1..=6).contains(&entry.get(Field::Person)) && entry.get(Field::Listed) == 0
}

fn is_surname(entry: Entry) -> bool {
    match entry.get(Field::Surname) {
        0 | 9..=10 => entry.is_listed(LISTED_SURNAME),
        odds => odds > 10 && entry.get(Field::Person) >= 9,
    }
}
