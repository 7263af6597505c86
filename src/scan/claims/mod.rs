//! Finds what a sentence says, in German and English: a financial commitment, a statement in the
//! company's name, or a sensitive fact about someone.
//!
//! One pass tags each sentence with the concepts of the word lists in `patterns/claims`. The rules
//! in the same files then combine the concepts in and around the sentence.

mod concept;
mod grammar;
mod kinds;
mod lexicon;
mod people;
mod rules;
#[cfg(test)]
mod tests;
mod words;

use std::mem;
use std::ops::Range;
use std::sync::LazyLock;

use self::concept::{BRAND, COMPETITOR, Concepts, HARMLESS, PERSON, QUESTION};
use self::grammar::Grammar;
pub use self::kinds::KINDS;
use self::lexicon::{Lexicon, Tag};
use self::people::People;
use self::rules::Context;
use self::words::Words;
use super::finding::{Class, Level};
use super::hit::Hit;

pub const SOURCES: &[&str] = &[
    include_str!("../../../patterns/claims/common.toml"),
    include_str!("../../../patterns/claims/financial.toml"),
    include_str!("../../../patterns/claims/statements.toml"),
    include_str!("../../../patterns/claims/sensitive.toml"),
];

/// For how many sentences a heading or a name stays in the reader's mind.
const PASSAGE: usize = 6;

static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::load(SOURCES).expect("the built-in rules are valid"));

/// The detector, with the names of a firm's brands and competitors.
#[derive(Default)]
pub struct Claims {
    names: Lexicon,
}

#[derive(Default)]
struct Sentence {
    span: Range<usize>,
    tags: Vec<Tag>,
    concepts: Concepts,
}

impl Claims {
    pub fn new(brands: &[String], competitors: &[String]) -> Self {
        let mut names = Lexicon::default();
        for (concept, list) in [(BRAND, brands), (COMPETITOR, competitors)] {
            list.iter().for_each(|name| names.add_name(concept, name));
        }
        Self { names }
    }

    /// Adds to `hits`, which must already hold the names and e-mail addresses in `text`.
    pub fn detect(&self, text: &str, hits: &mut Vec<Hit>) {
        let people = People::among(hits);
        let mut words = Words::default();
        let (mut current, mut next) = (Sentence::default(), Sentence::default());
        let mut earlier = [Concepts::default(); PASSAGE];
        let mut at = 0;
        loop {
            at = words.read(text, at);
            self.tag(&words, &people, &mut next);
            if current.concepts.meets(GRAMMAR.heads) {
                let context = Context {
                    tags: &current.tags,
                    sentence: current.concepts,
                    neighbours: earlier[0] | current.concepts | next.concepts,
                    passage: earlier.iter().fold(current.concepts, |all, &one| all | one),
                };
                judge(text, &current.span, &context, &people, hits);
            }
            if words.list.is_empty() {
                return;
            }
            earlier.copy_within(..PASSAGE - 1, 1);
            earlier[0] = current.concepts;
            mem::swap(&mut current, &mut next);
        }
    }

    fn tag(&self, words: &Words, people: &People, sentence: &mut Sentence) {
        let tags = &mut sentence.tags;
        tags.clear();
        GRAMMAR.lexicon.tag(words, tags);
        let harmless = tags.iter().filter(|tag| tag.concept == HARMLESS);
        let harmless: Vec<_> = harmless.map(|tag| tag.span.clone()).collect();
        tags.retain(|tag| !harmless.iter().any(|span| tag.lies_in(span)));
        self.names.tag(words, tags);

        let ends = words.list.first().zip(words.list.last());
        sentence.span = ends.map_or(0..0, |(first, last)| first.span.start..last.span.end);
        sentence.concepts = tags.iter().map(|tag| tag.concept).collect();
        if !people.within(&sentence.span).is_empty() {
            sentence.concepts.insert(PERSON);
        }
        if words.is_question {
            sentence.concepts.insert(QUESTION);
        }
    }
}

/// A sensitive fact is found word by word. A commitment or statement is its whole sentence.
fn judge(
    text: &str,
    sentence: &Range<usize>,
    context: &Context,
    people: &People,
    hits: &mut Vec<Hit>,
) {
    let mut found: Vec<Hit> = Vec::new();
    let rules = GRAMMAR.rules.iter();
    for rule in rules.filter(|rule| rule.head.meets(context.sentence)) {
        for head in rule.matches(context) {
            let span = if rule.kind.class == Class::Personal {
                match people.cut_from(text, &head.span) {
                    Some(fact) => fact,
                    // "Krebs" and "Parkinson" are names, unless they are said of someone else.
                    None if people.within(sentence).len() > 1 => head.span.clone(),
                    None => continue,
                }
            } else {
                sentence.clone()
            };
            let is_known = |hit: &Hit| hit.class == rule.kind.class && hit.span == span;
            if !found.iter().any(is_known) {
                found.push(rule.kind.at(span, Level::Certain));
            }
        }
    }
    hits.append(&mut found);
}
