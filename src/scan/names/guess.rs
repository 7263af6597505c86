//! What a word is likely to be by itself, for places where there is no sentence to ask the tagger
//! about.

use super::lexicon::{Entry, Field, LISTED_GIVEN, LISTED_SURNAME, PERSON};
use super::namesake::{is_institution, is_product};
use super::token::{Shape, Token, Tokens};
use super::{TAGGER, context, cues, reader, spelling};

/// The log-odds above which a word that is in no lexicon is spelt like a name.
const SPELT_SO: f32 = -1.5;

fn entry(word: &Token) -> Entry {
    match word.shape {
        Shape::Lower => TAGGER.lexicon.get(word.hash, true),
        _ => word.entry,
    }
}

/// Whether a word is on a list of names or reads like one. It may be an everyday word too.
pub fn is_name(word: &Token) -> bool {
    let entry = entry(word);
    match entry.get(Field::Person) {
        _ if word.shape == Shape::Lower && word.entry.get(Field::Rarity) == 1 => false,
        _ if entry.get(Field::Listed) != 0 => true,
        0 => spelling::odds(TAGGER.lexicon.spelling, word.text) > SPELT_SO,
        odds => odds >= 8,
    }
}

/// Whether a word is a name rather than a noun, a place or a product.
pub fn is_sure_name(word: &Token) -> bool {
    let entry = entry(word);
    let is_word = (1..=8).contains(&entry.get(Field::Person)) || context::is_everyday_word(entry);
    let is_surname_too = entry.get(Field::Surname) >= 11 && entry.is_listed(LISTED_SURNAME);
    word.has_capital()
        && is_name(word)
        && (!is_word || is_surname_too)
        && entry.get(Field::Referent) <= PERSON
        && entry.get(Field::Place) <= entry.get(Field::Person).max(9)
        && cues::title(word.text).is_none()
        && !cues::is_identifier(word)
        && !is_product(word)
        && !is_institution(word)
}

/// The scores hardly tell a foreign first name from a surname, so the lists come first.
pub fn is_rather_given(entry: Entry) -> bool {
    reader::is_given(entry) && entry.get(Field::Listed) != LISTED_SURNAME
}

pub fn is_surname(word: &Token) -> bool {
    !is_rather_given(word.entry)
        && is_sure_name(word)
        && (word.shape != Shape::Upper || word.entry.is_listed(LISTED_SURNAME))
}

pub fn is_given(word: &Token) -> bool {
    is_rather_given(word.entry) && is_sure_name(word) && !context::MODIFIERS.has(word)
}

/// Whether two neighbouring cells are a first name and a surname, in either order.
pub fn are_halves(left: &Token, right: &Token) -> bool {
    is_given(left) && is_surname(right) || is_given(right) && is_surname(left)
}

fn only_word(text: &str) -> Option<Token<'_>> {
    let word = Tokens::new(text.get(..text.len().min(48))?, TAGGER.lexicon).next()?;
    (word.text.len() == text.len()).then_some(word)
}

/// Like [`are_halves`], for two values of a list.
pub fn are_one_name(left: &str, right: &str) -> bool {
    let words = only_word(left).zip(only_word(right));
    words.is_some_and(|(left, right)| are_halves(&left, &right))
}

/// Whether a word could be a first name, even if it is rare or mostly means something else.
pub fn may_be_first_name(word: &str) -> bool {
    only_word(word).is_some_and(|word| {
        let entry = word.entry;
        let is_rare = matches!(entry.get(Field::Rarity), 0 | 4..) && is_name(&word);
        let is_listed = entry.is_listed(LISTED_GIVEN)
            && entry.get(Field::Given) >= 6
            && entry.get(Field::Rarity) != 1;
        cues::EVERYDAY_GIVEN.has(&word)
            || (is_listed || is_rare && entry.get(Field::Referent) <= PERSON)
                && word.shape == Shape::Capitalised
                && !is_product(&word)
    })
}
