//! Full names with something between their halves: a comma, or the border of a cell.

use super::context::VERBS;
use super::lexicon::{Field, LISTED_SURNAME};
use super::namesake::ARTICLES;
use super::reader::{Reader, is_surname};
use super::token::{Shape, Token};
use super::{cues, guess};

/// The most tokens between two cells, as in `", "last": "`.
const MAX_BORDER: usize = 8;

impl Reader<'_> {
    /// `Winter, Marlene` as the whole of a line, a cell or a field, or `Huber, Marlene` anywhere.
    pub fn is_inverted(&self, at: usize) -> bool {
        let [before, surname, comma, given, next] =
            [at - 1, at, at + 1, at + 2, at + 3].map(|at| &self.tokens[at]);
        if comma.text != ","
            || !given.has_capital()
            || !self.is_given_name(at + 2)
            || guess::is_rather_given(surname.entry)
            || matches!(surname.text, "Best" | "Gruss" | "Gruß" | "Dank")
        {
            return false;
        }
        let is_edge = |token: &Token| {
            token.shape == Shape::Break
                || matches!(token.text, "|" | ";" | ":" | "\"" | "(" | ")" | "-" | "•")
        };
        let entry = surname.entry;
        let is_known = is_surname(entry)
            || entry.is_listed(LISTED_SURNAME) && entry.get(Field::LowerCaseUse) <= 4;
        if is_known && is_edge(before) && is_edge(next) {
            return true;
        }
        // Each may be the end or the start of another name, or one of a row of people.
        let is_in_row = next.has_capital()
            || next.shape == Shape::Initial
            || cues::is_particle(next.text)
                && self.tokens[at + 4].has_capital()
                && guess::is_surname(&self.tokens[at + 4])
            || before.text == "," && guess::is_sure_name(&self.tokens[at - 2])
            || matches!(next.text, "," | "und" | "and") && guess::is_given(&self.tokens[at + 4])
            || before.has_capital() && guess::is_sure_name(before);
        let is_subject = is_known && self.is_first_in_sentence(at) && VERBS.has(next);
        let is_place_or_thing =
            ARTICLES.has(before) || matches!(before.text, "in" | "nach" | "aus");
        !is_in_row
            && !is_place_or_thing
            && (guess::is_given(given) || matches!(given.text, "Jan" | "Max"))
            && (guess::is_surname(surname) || is_subject && entry.get(Field::Person) >= 6)
    }

    /// Whether a word fills a cell, and the other half of a name fills the one beside it.
    pub fn is_half(&self, at: usize) -> bool {
        self.fills_cell(at)
            && [1, -1].into_iter().any(|step| {
                self.next_cell(at, step).is_some_and(|other| {
                    self.fills_cell(other)
                        && guess::are_halves(&self.tokens[at], &self.tokens[other])
                })
            })
    }

    fn fills_cell(&self, at: usize) -> bool {
        let is_border = |token: &Token| {
            token.shape == Shape::Break
                || matches!(
                    token.text,
                    "|" | ";" | "," | "\"" | "'" | "+" | "=" | "&" | ")" | ">"
                )
        };
        is_border(&self.tokens[at - 1]) && is_border(&self.tokens[at + 1])
    }

    fn next_cell(&self, at: usize, step: isize) -> Option<usize> {
        let is_between = |token: &Token| {
            matches!(
                token.text,
                "|" | ";" | "," | "\t" | "\"" | "'" | "+" | ":" | "last" | "family"
            )
        };
        let mut places =
            (1..=MAX_BORDER as isize).map(|count| at.wrapping_add_signed(count * step));
        let other = places.find(|&place| !is_between(&self.tokens[place]))?;
        let (left, right) = (at.min(other), at.max(other));
        let is_tight =
            self.tokens[left].start + self.tokens[left].text.len() + 1 == self.tokens[right].start;
        let is_border = match &self.tokens[left + 1..right] {
            // With a space these join the items of a list in prose.
            [sign] => {
                matches!(sign.text, "|" | "\t") || is_tight && matches!(sign.text, "," | ";" | "+")
            }
            [first, .., last] => {
                matches!(first.text, "\"" | "'") && first.text == last.text && right - left > 3
            }
            [] => false,
        };
        is_border.then_some(other)
    }
}
