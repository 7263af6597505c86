//! Rules say which concepts together make a finding.

use super::concept::Concepts;
use super::lexicon::Tag;

const LEAD: usize = 2;

/// Where a term looks for its concepts.
#[derive(Clone, Copy)]
enum Reach {
    /// In the clause of the first concept and before it, with at most [`LEAD`] words between.
    Before,
    /// Right after it.
    After,
    /// In the clause of the rule's first concept.
    Clause,
    Sentence,
    /// Also in the sentences before and after.
    Neighbours,
    /// Also in the last few sentences, where a heading or a name would stand.
    Passage,
}

struct Term {
    any_of: Concepts,
    reach: Reach,
    is_veto: bool,
}

/// The concepts in and around a sentence.
pub struct Context<'s> {
    pub tags: &'s [Tag],
    pub sentence: Concepts,
    pub neighbours: Concepts,
    pub passage: Concepts,
}

pub struct Rule {
    /// What the rule is about. The terms are tested for each phrase of these concepts.
    pub head: Concepts,
    terms: Vec<Term>,
}

impl Rule {
    pub fn parse(
        rule: &str,
        resolve: impl Fn(&str) -> Result<Concepts, String>,
    ) -> Result<Self, String> {
        let mut terms = rule.split_ascii_whitespace();
        let head = resolve(terms.next().unwrap_or_default())?;
        let terms = terms.map(|term| {
            let names = term.strip_prefix('!').unwrap_or(term);
            let (reach, names) = match names.split_at_checked(1) {
                Some(("<", names)) => (Reach::Before, names),
                Some((">", names)) => (Reach::After, names),
                Some((".", names)) => (Reach::Clause, names),
                Some(("~", names)) => (Reach::Neighbours, names),
                Some(("^", names)) => (Reach::Passage, names),
                _ => (Reach::Sentence, names),
            };
            Ok(Term {
                any_of: resolve(names)?,
                reach,
                is_veto: term.starts_with('!'),
            })
        });
        let terms = terms.collect::<Result<_, String>>()?;
        Ok(Self { head, terms })
    }

    /// The phrases of the head for which the rule holds.
    pub fn matches<'s>(&'s self, context: &'s Context) -> impl Iterator<Item = &'s Tag> {
        let heads = context.tags.iter();
        heads.filter(|head| {
            self.head.contains(head.concept)
                && self.terms.iter().all(|term| term.holds(head, context))
        })
    }
}

impl Term {
    fn holds(&self, head: &Tag, context: &Context) -> bool {
        let in_clause = |is_placed: &dyn Fn(&Tag) -> bool| {
            self.any_of.meets(context.sentence)
                && context.tags.iter().any(|tag| {
                    tag.clause == head.clause && self.any_of.contains(tag.concept) && is_placed(tag)
                })
        };
        let is_there = match self.reach {
            Reach::Before => {
                in_clause(&|tag| (tag.words.end..=tag.words.end + LEAD).contains(&head.words.start))
            }
            Reach::After => in_clause(&|tag| tag.words.start == head.words.end),
            // The "no" of "at no cost" is part of the offer and does not deny it.
            Reach::Clause => in_clause(&|tag| !(self.is_veto && tag.lies_in(&head.span))),
            Reach::Sentence => self.any_of.meets(context.sentence),
            Reach::Neighbours => self.any_of.meets(context.neighbours),
            Reach::Passage => self.any_of.meets(context.passage),
        };
        is_there != self.is_veto
    }
}
