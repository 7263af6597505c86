//! Joins tagged words into names, and decides which of them identify someone.

use std::cell::Cell;
use std::ops::Range;

use super::cues::{self, Title};
use super::features::is_candidate;
use super::guess;
use super::lexicon::{Entry, Field, LISTED_GIVEN, LISTED_SURNAME, PERSON, hash};
use super::namesake::{is_institution, is_product};
use super::tagger::Tagger;
use super::token::{Shape, Token};

/// How far a reader may look to either side of where it starts.
pub const MARGIN: usize = 32;
/// The tokens of the longest name, with its initials and particles.
const MAX_NAME: usize = 12;
/// The log-odds above which a word starts a name.
const START: f32 = -0.5;
/// The same for the sum of two words that may be nothing but names.
const PAIR: f32 = -1.5;

pub struct Name {
    /// Which tokens it covers.
    pub tokens: Range<usize>,
    /// Whether it is a full name or has a title.
    pub identifies: bool,
}

pub struct Reader<'a> {
    pub tagger: Tagger<'a>,
    pub tokens: &'a [Token<'a>],
    /// The tagger's last answers, by place. Several rules ask about the same word.
    answers: [Cell<(usize, f32)>; 4],
}

impl<'a> Reader<'a> {
    pub fn new(tagger: Tagger<'a>, tokens: &'a [Token<'a>]) -> Self {
        Self {
            tagger,
            tokens,
            answers: Default::default(),
        }
    }
}

impl Reader<'_> {
    /// The name whose first word is at `at`, which needs [`MARGIN`] tokens on each side.
    #[inline]
    pub fn name_at(&self, at: usize) -> Option<Name> {
        match self.tokens[at].shape {
            Shape::Lower => self.in_lower_case(at),
            Shape::Capitalised | Shape::Mixed | Shape::Upper => self.capitalised(at),
            _ => None,
        }
    }

    // Most tokens never get here, and the loop over them is faster without this in it.
    #[inline(never)]
    fn capitalised(&self, at: usize) -> Option<Name> {
        let token = &self.tokens[at];
        let title = self.title_before(at).map(|(_, title)| title);
        let is_pair = match self.tokens[at + 1].shape {
            Shape::Capitalised => self.is_everyday_name(at) || self.is_rare_name(at),
            Shape::Lower => self.starts_lower_name(at),
            _ => false,
        };
        if !is_pair && title.is_none() && self.is_inverted(at) {
            return Some(Name {
                tokens: at..at + 3,
                identifies: true,
            });
        }
        if title.is_none() && self.is_half(at) {
            return Some(Name {
                tokens: at..at + 1,
                identifies: true,
            });
        }
        if !(is_pair || self.starts_name(at, title))
            || cues::title(token.text).is_some()
            || cues::is_placeholder(token.text)
            || self.is_in_code(at)
        {
            return None;
        }
        let mut end = at + 1 + usize::from(is_pair);
        while let Some(next) = self.next_word(end).filter(|next| next - at < MAX_NAME) {
            end = next + 1;
        }
        if title.is_none() && self.is_false_start(at, end) {
            return None;
        }
        let mut start = at;
        while at - start < 6 && self.is_initial(start - 2) && !self.ends_phrase(start - 2, end) {
            start -= 2;
        }
        let has_surname = !self.is_given_name(at);
        let is_full = is_pair || end > at + 1 && self.is_full_name(at, end - 1);
        let is_titled = title == Some(Title::Address) || title.is_some() && has_surname;
        Some(Name {
            tokens: start..end,
            identifies: is_full || is_titled || start < at && has_surname,
        })
    }

    fn starts_name(&self, at: usize, title: Option<Title>) -> bool {
        let token = &self.tokens[at];
        match title {
            Some(Title::Address) if cues::is_office(token) => false,
            Some(Title::Address) => token.shape != Shape::Upper || self.odds(at) > -4.0,
            Some(Title::Role) => self.odds(at) > START - 1.0,
            None => {
                // A lone first name holds nothing, but a sensitive fact about it does.
                let is_first_name = token.entry.is_listed(LISTED_GIVEN)
                    && token.entry.get(Field::Given) >= 12
                    && token.entry.get(Field::Person) >= 11;
                let least = if is_first_name { START - 1.0 } else { START };
                is_candidate(&self.tokens[at - 1], token) && self.odds(at) > least
                    || self.is_initial(at - 2)
                        && !self.ends_phrase(at - 2, at + 1)
                        && guess::is_surname(token)
                    || self.is_ruler(at)
                    || self.is_in_compound(at)
                    || self.is_human_subject(at)
            }
        }
    }

    /// `PagerDuty`, `KYC`, or the first word of `Kontoinhaberin Samira Haddad`.
    fn is_false_start(&self, at: usize, end: usize) -> bool {
        let token = &self.tokens[at];
        let is_listed = token.entry.get(Field::Listed) != 0;
        let longest = if is_listed { 3 } else { 5 };
        let is_acronym =
            token.shape == Shape::Upper && end == at + 1 && token.text.len() <= longest;
        let is_label =
            !is_listed && end > at + 2 && token.text.len() > 10 && self.is_given_name(at + 1);
        cues::is_identifier(token) || (is_acronym || is_label) && !self.is_given_name(at)
    }

    /// Two rare words that are each doubtful alone: `Teoman Arslanoğlu`.
    fn is_rare_name(&self, at: usize) -> bool {
        let is_rare = |token: &Token| {
            let entry = token.entry;
            matches!(entry.get(Field::Person), 0 | 9..)
                && matches!(entry.get(Field::Rarity), 0 | 3..)
                && entry.get(Field::Referent) <= PERSON
                && token.shape == Shape::Capitalised
                && cues::title(token.text).is_none()
                && !is_institution(token)
                && !is_product(token)
        };
        self.tokens[at..at + 2].iter().all(is_rare) && self.odds(at) + self.odds(at + 1) > PAIR
    }

    /// `Heinrich IV.`
    fn is_ruler(&self, at: usize) -> bool {
        self.tokens[at + 1].shape == Shape::Upper
            && cues::is_numeral(self.tokens[at + 1].text)
            && self.tokens[at + 2].text == "."
            && self.tokens[at].entry.get(Field::Person) >= 8
    }

    /// `Merkel-Vertraute`.
    fn is_in_compound(&self, at: usize) -> bool {
        let token = &self.tokens[at];
        token.shape == Shape::Mixed
            && token.text.split_once('-').is_some_and(|(first, rest)| {
                cues::CIRCLES.has_hash(hash(rest)) && {
                    let entry = self.tagger.lexicon.get(hash(first), true);
                    entry.get(Field::Referent) == PERSON || entry.get(Field::Person) >= 13
                }
            })
    }

    /// Two tagged words are not always one person: `Jenkins Pipeline`, `gibt Jonas Bescheid`.
    fn is_full_name(&self, first: usize, last: usize) -> bool {
        let is_sure = |at: usize| self.odds(at) > 2.0;
        let may_be_given = |at: usize| {
            let entry = self.tokens[at].entry;
            entry.is_listed(LISTED_GIVEN) || matches!(entry.get(Field::Given), 0 | 9..)
        };
        (first..=last).any(may_be_given) || is_sure(first) && is_sure(last)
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
            _ if at == end && self.is_given_name(end - 1) => START - 1.25,
            _ if at == end => START,
            // These are everyday German words too: `Jonas von Siemens`, `weil Anna der Lena hilft`.
            "der" | "den" => return None,
            "von" if self.is_von_der(end) => f32::MIN,
            "von" | "zu" | "da" | "bin" if self.is_given_name(at) => return None,
            "von" | "zu" | "da" | "bin" => 0.5,
            _ => START,
        };
        let is_name = token.has_capital()
            && cues::title(token.text).is_none()
            && !cues::is_identifier(token)
            && !is_institution(token);
        let is_asked = at > end || is_candidate(&self.tokens[at - 1], token);
        (is_name && is_asked && self.odds(at) > least).then_some(at)
    }

    /// `Ursula von der Heide`, but not `Ursula von der Buchhaltung`.
    fn is_von_der(&self, von: usize) -> bool {
        let entry = self.tokens[von + 2].entry;
        self.tokens[von + 1].text == "der"
            && self.is_given_name(von - 1)
            && entry.is_listed(LISTED_SURNAME)
            && entry.get(Field::Person) >= 8
    }

    /// The title before a word and where it is, past a full stop and particles.
    pub fn title_before(&self, word: usize) -> Option<(usize, Title)> {
        let mut at = word - 1;
        while word - at < 3 && cues::is_particle(self.tokens[at].text) {
            at -= 1;
        }
        let has_particle = at < word - 1;
        let has_stop = self.tokens[at].text == ".";
        at -= usize::from(has_stop);
        let text = self.tokens[at].text;
        let is_office = at == word - 1
            && matches!(self.tokens[at - 1].text, "Herr" | "Herrn" | "Frau")
            && cues::is_office(&self.tokens[at]);
        if is_office {
            return Some((at, Title::Role));
        }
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

    pub fn is_given_name(&self, at: usize) -> bool {
        is_given(self.tokens[at].entry)
    }

    fn is_initial(&self, at: usize) -> bool {
        self.tokens[at].shape == Shape::Initial && self.tokens[at + 1].text == "."
    }

    /// Whether a lone letter belongs to the words before it: `z. B.`, `Halle B.` The name after it,
    /// which stops before `end`, would then start a sentence.
    fn ends_phrase(&self, letter: usize, end: usize) -> bool {
        let before = &self.tokens[letter - 1];
        let is_noun = before.shape == Shape::Capitalised
            && before.entry.get(Field::LowerCaseUse) <= 3
            && cues::title(before.text).is_none()
            && !cues::INTRODUCERS.has(before);
        let is_early = matches!(self.tokens[letter].text, "A" | "B" | "C");
        let goes_on = self.tokens[end].is_word() || self.tokens[end].text == ",";
        goes_on && (cues::LETTERED.has(before) || is_noun && is_early)
            || before.text == "." && matches!(self.tokens[letter - 2].text, "z" | "Z" | "i" | "u")
    }

    /// Whether a word is part of an address, a path or a call.
    pub fn is_in_code(&self, at: usize) -> bool {
        let [token, next, after] = [at, at + 1, at + 2].map(|at| &self.tokens[at]);
        let is_joined = token.start + token.text.len() + next.text.len() == after.start;
        is_joined
            && (next.text == "@"
                || next.text == "." && matches!(after.shape, Shape::Lower | Shape::Code))
    }

    fn odds(&self, at: usize) -> f32 {
        let answer = &self.answers[at % self.answers.len()];
        if answer.get().0 != at {
            answer.set((at, self.tagger.odds(self.tokens, at)));
        }
        answer.get().1
    }
}

/// German capitalises nouns, and puts them right after names: `dann macht Sven Inventur`.
fn is_plain_noun(entry: Entry) -> bool {
    (1..=6).contains(&entry.get(Field::Person)) && entry.get(Field::Listed) == 0
}

pub fn is_given(entry: Entry) -> bool {
    let (given, surname) = (entry.get(Field::Given), entry.get(Field::Surname));
    given > surname && (given >= 10 || entry.is_listed(LISTED_GIVEN))
        || given == 0 && entry.get(Field::Listed) == LISTED_GIVEN
}

pub fn is_surname(entry: Entry) -> bool {
    match entry.get(Field::Surname) {
        0 | 9..=10 => entry.is_listed(LISTED_SURNAME),
        odds => odds > 10 && entry.get(Field::Person) >= 9,
    }
}
