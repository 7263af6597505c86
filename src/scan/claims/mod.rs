//! Finds what a sentence says, in German and English: a financial commitment, a statement in the
//! company's name, or a sensitive fact about someone.
//!
//! One pass tags each sentence with the concepts of the word lists in `patterns/claims`. The rules
//! in the same files then combine the concepts in and around the sentence. A linear model
//! scores the sentence too, for wording that no rule knows.

mod concept;
#[cfg(test)]
mod export;
mod grammar;
mod kinds;
mod lexicon;
mod model;
mod people;
mod rules;
#[cfg(test)]
mod tests;
mod weights;
mod words;

use std::cell::OnceCell;
use std::mem;
use std::ops::Range;
use std::sync::LazyLock;

use self::concept::{
    BRAND, COMPETITOR, Concept, Concepts, FIRST_NAME, HARMLESS, PERSON, PRONOUN, QUESTION,
};
use self::grammar::Grammar;
pub use self::kinds::KINDS;
use self::lexicon::{Lexicon, Tag};
use self::model::{CLASSES, Features, Scores};
use self::people::People;
use self::rules::Context;
use self::weights::Key;
use self::words::Words;
use super::finding::{Class, Level};
use super::hit::Hit;

/// The settings of the model, then the word lists and rules.
pub const SOURCES: &[&str] = &[
    model::SOURCE,
    include_str!("../../../patterns/claims/common.toml"),
    include_str!("../../../patterns/claims/financial.toml"),
    include_str!("../../../patterns/claims/statements.toml"),
    include_str!("../../../patterns/claims/sensitive.toml"),
];

/// For how many sentences a heading or a name stays in the reader's mind.
const PASSAGE: usize = 6;

/// Bounds the pairs of concepts in a sentence that is made of keywords.
const MOST_CONCEPTS: usize = 32;

static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::load(&SOURCES[1..]).expect("the built-in rules are valid"));

/// The detector, with the names of a firm's brands and competitors.
#[derive(Default)]
pub struct Claims {
    names: Lexicon,
}

#[derive(Default)]
struct Sentence {
    words: Words,
    span: Range<usize>,
    tags: Vec<Tag>,
    concepts: Concepts,
    /// Those of the concepts that the model sees.
    keys: Vec<Key>,
    /// None if it is too short to judge.
    scores: Option<Scores>,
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
        let (mut current, mut next) = (Sentence::default(), Sentence::default());
        let mut earlier = [Concepts::default(); PASSAGE];
        let (mut at, mut scores_before) = (0, None);
        loop {
            at = next.words.read(text, at);
            self.tag(text, &people, &mut next);
            next.score();
            let context = Context {
                tags: &current.tags,
                sentence: current.concepts,
                neighbours: earlier[0] | current.concepts | next.concepts,
                passage: earlier.iter().fold(current.concepts, |all, &one| all | one),
            };
            let known = hits.len();
            if current.concepts.meets(GRAMMAR.heads) {
                judge(text, &current.span, &context, &people, hits);
            }
            let neighbours = [scores_before, next.scores];
            if let Some(class) = current.scores.and_then(|scores| scores.class(neighbours))
                && !hits[known..]
                    .iter()
                    .any(|hit| makes_needless(hit, CLASSES[class]))
                && exceptions(CLASSES[class], &context).next().is_none()
            {
                hits.extend(current.guess(class, &context));
            }
            if next.words.list.is_empty() {
                return;
            }
            earlier.copy_within(..PASSAGE - 1, 1);
            earlier[0] = current.concepts;
            scores_before = current.scores;
            mem::swap(&mut current, &mut next);
        }
    }

    fn tag(&self, text: &str, people: &People, sentence: &mut Sentence) {
        let (words, tags) = (&mut sentence.words, &mut sentence.tags);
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
        if sentence.concepts.contains(PERSON) {
            let roles = tags
                .iter()
                .filter(|tag| tag.concept == PERSON)
                .map(|tag| &tag.span);
            for span in people.within(&sentence.span).iter().chain(roles) {
                words.mark_name(span);
            }
        } else if sentence.concepts.meets(GRAMMAR.facts)
            && people::has_first_name(text, words, tags)
        {
            sentence.concepts.insert(FIRST_NAME);
        }
        if words.is_question {
            sentence.concepts.insert(QUESTION);
        }
    }
}

impl Sentence {
    fn score(&mut self) {
        let concepts = self
            .concepts
            .iter()
            .filter_map(as_feature)
            .take(MOST_CONCEPTS);
        self.keys.clear();
        self.keys
            .extend(concepts.map(|concept| GRAMMAR.keys[concept]));
        self.scores = self.features().scores();
    }

    fn features(&self) -> Features<'_> {
        Features {
            words: &self.words,
            concepts: &self.keys,
        }
    }

    /// The finding for a class that only the model sees in the sentence.
    fn guess(&self, class: usize, context: &Context) -> Option<Hit<'static>> {
        let kind = self.features().kind(class)?;
        if kind.class != Class::Personal {
            return Some(kind.at(self.span.clone(), Level::Doubtful));
        }
        let is_about_someone = self.concepts.contains(PERSON)
            || self.concepts.contains(PRONOUN) && context.passage.contains(PERSON);
        let span = self.features().telling_words(class)?;
        is_about_someone.then(|| kind.at(span, Level::Doubtful))
    }
}

/// A rule names a claim better than the model does, but says nothing about a fact beside it.
fn makes_needless(hit: &Hit, guess: Class) -> bool {
    (hit.class == Class::Personal) == (guess == Class::Personal)
}

/// The model judges what is said, whoever it is said of.
fn as_feature(concept: Concept) -> Option<usize> {
    (![PERSON, FIRST_NAME, BRAND, COMPETITOR].contains(&concept)).then_some(concept.into())
}

/// The phrases that make a sentence harmless although it reads like a finding of this class.
fn exceptions<'s>(class: Class, context: &'s Context) -> impl Iterator<Item = &'s Tag> {
    let rules = GRAMMAR.exceptions.iter();
    rules
        .filter(move |(of, rule)| *of == class && rule.head.meets(context.sentence))
        .flat_map(|(_, rule)| rule.matches(context))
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
    let excepted = OnceCell::<Vec<_>>::new();
    let find_excepted = || {
        let of = |class| exceptions(class, context).map(move |tag| (class, tag.span.clone()));
        CLASSES.into_iter().flat_map(of).collect()
    };
    let rules = GRAMMAR.rules.iter();
    for (kind, rule) in rules.filter(|(_, rule)| rule.head.meets(context.sentence)) {
        for head in rule.matches(context) {
            let span = if kind.class == Class::Personal {
                match people.cut_from(text, &head.span) {
                    Some(fact) => fact,
                    // "Krebs" and "Parkinson" are names, unless they are said of someone else.
                    None if people.within(sentence).len() > 1 => head.span.clone(),
                    None => continue,
                }
            } else {
                sentence.clone()
            };
            let is_known = |hit: &Hit| hit.class == kind.class && hit.span == span;
            let is_excepted = |(class, phrase): &(Class, Range<usize>)| {
                *class == kind.class && phrase.start < span.end && span.start < phrase.end
            };
            if !found.iter().any(is_known)
                && !excepted.get_or_init(find_excepted).iter().any(is_excepted)
            {
                found.push(kind.at(span, Level::Certain));
            }
        }
    }
    hits.append(&mut found);
}
