//! Where other detectors have found someone.

use std::ops::Range;

use super::GRAMMAR;
use super::lexicon::Tag;
use super::words::Words;
use crate::scan::hit::Hit;
use crate::scan::names;
use crate::scan::text::span_of;

/// A first name stands before one of these, or after it where German turns the sentence round.
const VERBS: &str = "ist hat war hatte wird wurde muss liegt leidet bekommt kommt faellt bleibt sitzt \
    is has was had s got needs suffers will";
/// After one of these, a word is a noun.
const ARTICLES: &str = "der die das dem den des ein eine im am unser unsere the a an our this";

/// Whether a word that could be a first name is what the sentence speaks of.
pub fn has_first_name(text: &str, words: &Words, tags: &[Tag]) -> bool {
    let is_among = |list: &str, at: usize| {
        let spelling = words.list.get(at).map(|word| words.spelling(word));
        list.split(' ')
            .any(|known| Some(known.as_bytes()) == spelling)
    };
    let facts = || {
        tags.iter()
            .filter(|tag| GRAMMAR.facts.contains(tag.concept))
    };
    let mut capitalised = words
        .list
        .iter()
        .enumerate()
        .filter(|(_, word)| word.is_capitalised);
    capitalised.any(|(at, word)| {
        let (before, word) = (at.wrapping_sub(1), &text[word.span.clone()]);
        let is_subject =
            is_among(VERBS, at + 1) || is_among(VERBS, before) || is_among("bei", before);
        // `Beats Diabetes`.
        let owner = word
            .strip_suffix('s')
            .filter(|_| facts().any(|fact| fact.words.start == at + 1));
        (is_subject.then_some(word).into_iter().chain(owner)).any(names::may_be_first_name)
            && !is_among(ARTICLES, before)
            && !facts().any(|fact| fact.words == (at..at + 1))
    })
}

/// The spans of names and e-mail addresses, sorted and apart.
pub struct People(Vec<Range<usize>>);

impl People {
    pub fn among(hits: &[Hit]) -> Self {
        let mut spans: Vec<_> = hits
            .iter()
            .filter(|hit| matches!(hit.kind.split('.').next(), Some("person" | "email")))
            .map(|hit| hit.span.clone())
            .collect();
        spans.sort_unstable_by_key(|span| span.start);
        spans.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
        Self(spans)
    }

    /// Those that reach into a span.
    pub fn within(&self, span: &Range<usize>) -> &[Range<usize>] {
        let rest = &self.0[self.0.partition_point(|name| name.end <= span.start)..];
        &rest[..rest.partition_point(|name| name.start < span.end)]
    }

    /// The longer of the parts of a phrase before and after the names in it, if any is left.
    pub fn cut_from(&self, text: &str, phrase: &Range<usize>) -> Option<Range<usize>> {
        let names = self.within(phrase);
        let Some((first, last)) = names.first().zip(names.last()) else {
            return Some(phrase.clone());
        };
        [phrase.start..first.start, last.end..phrase.end]
            .into_iter()
            .filter_map(|part| text.get(part).map(str::trim))
            .filter(|part| !part.is_empty())
            .max_by_key(|part| part.len())
            .map(|part| span_of(text, part))
    }
}
