//! Finds the phrases of the word lists in a sentence.
//!
//! Each phrase is filed under its most telling word. A word of the text costs three look-ups, as
//! itself, as a stem and as the end of a compound, however long the lists are.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::concept::Concept;
use super::words::{Words, fold};

/// How many bytes of a stem or an ending are its key.
const AFFIX: usize = 5;
/// How many words a gap may skip. The long one spans the two parts of a German verb.
const GAPS: [(&str, isize); 2] = [("..", 4), ("...", 10)];
/// So frequent that a phrase is filed under any other of its words.
const COMMON: [&[u8]; 8] = [
    b"der", b"die", b"das", b"den", b"und", b"fuer", b"the", b"and",
];
const FILTER_BITS: u32 = 17;

/// A phrase that was found.
pub struct Tag {
    pub concept: Concept,
    pub span: Range<usize>,
    /// Which words of the sentence it covers.
    pub words: Range<usize>,
    pub clause: usize,
}

impl Tag {
    pub fn lies_in(&self, span: &Range<usize>) -> bool {
        span.start <= self.span.start && self.span.end <= span.end
    }
}

#[derive(Clone, Copy)]
enum Form {
    Whole,
    Stem,
    Ending,
    Number,
    Capitalised,
    Any,
}

/// One of the words that may stand at a place in a phrase.
struct Choice {
    form: Form,
    spelling: Range<usize>,
}

enum Slot {
    Choices(Range<usize>),
    Gap(isize),
}

struct Phrase {
    concept: Concept,
    slots: Range<usize>,
    /// The slot that it is filed under.
    anchor: usize,
    opens_clause: bool,
}

struct Entry {
    phrase: usize,
    choice: usize,
    /// The entry with the same key that was filed before.
    next: Option<u32>,
}

#[derive(Default)]
pub struct Lexicon {
    spellings: Vec<u8>,
    choices: Vec<Choice>,
    slots: Vec<Slot>,
    phrases: Vec<Phrase>,
    entries: Vec<Entry>,
    index: FxHashMap<u32, u32>,
    /// A bit for each key. Most look-ups end here, in the first-level cache.
    filter: Vec<u64>,
}

impl Lexicon {
    /// Adds a phrase in the notation of the word lists, unless it has no word to be filed under.
    pub fn add(&mut self, concept: Concept, phrase: &str) -> Option<()> {
        let first_slot = self.slots.len();
        for slot in phrase.trim_start_matches('<').split_ascii_whitespace() {
            if let Some(&(_, most)) = GAPS.iter().find(|(sign, _)| *sign == slot) {
                self.slots.push(Slot::Gap(most));
                continue;
            }
            let first_choice = self.choices.len();
            for choice in slot.split('/') {
                let form = match choice.as_bytes() {
                    b"#" => Form::Number,
                    b"^" => Form::Capitalised,
                    b"_" => Form::Any,
                    [.., b'*'] => Form::Stem,
                    [b'*', ..] => Form::Ending,
                    _ => Form::Whole,
                };
                let start = self.spellings.len();
                let letters = choice.trim_matches('*').chars();
                letters.for_each(|letter| fold(letter, &mut self.spellings));
                let spelling = start..self.spellings.len();
                self.choices.push(Choice { form, spelling });
            }
            self.slots
                .push(Slot::Choices(first_choice..self.choices.len()));
        }
        self.file(concept, first_slot, phrase.starts_with('<'))
    }

    /// Adds a name word for word: no sign in it is notation.
    pub fn add_name(&mut self, concept: Concept, name: &str) {
        let (first_slot, mut words, mut at) = (self.slots.len(), Words::default(), 0);
        while at < name.len() {
            at = words.read(name, at);
            for word in &words.list {
                let (start, choice) = (self.spellings.len(), self.choices.len());
                self.spellings.extend(words.spelling(word));
                self.choices.push(Choice {
                    form: Form::Whole,
                    spelling: start..self.spellings.len(),
                });
                self.slots.push(Slot::Choices(choice..choice + 1));
            }
        }
        // A name without a word occurs in no sentence.
        let _ = self.file(concept, first_slot, false);
    }

    fn file(&mut self, concept: Concept, first_slot: usize, opens_clause: bool) -> Option<()> {
        let slots = first_slot..self.slots.len();
        // Long words are rare, so the best slot is the one whose shortest choice is longest.
        let (_, anchor, choices) = slots
            .clone()
            .filter_map(|slot| {
                let Slot::Choices(choices) = &self.slots[slot] else {
                    return None;
                };
                let lengths = self.choices[choices.clone()].iter().map(|choice| {
                    let is_common = COMMON.contains(&&self.spellings[choice.spelling.clone()]);
                    choice
                        .key_length()
                        .map(|length| if is_common { 0 } else { length })
                });
                Some((lengths.min()??, slot, choices.clone()))
            })
            .max_by_key(|&(length, ..)| length)?;
        self.filter.resize(1 << (FILTER_BITS - 6), 0);
        for choice in choices {
            let Choice { form, spelling } = &self.choices[choice];
            let key = key(*form, &self.spellings[spelling.clone()]);
            let (cell, bit) = place_in_filter(key);
            self.filter[cell] |= bit;
            let next = self.index.insert(key, self.entries.len().try_into().ok()?);
            self.entries.push(Entry {
                phrase: self.phrases.len(),
                choice,
                next,
            });
        }
        self.phrases.push(Phrase {
            concept,
            slots,
            anchor,
            opens_clause,
        });
        Some(())
    }

    pub fn tag(&self, words: &Words, tags: &mut Vec<Tag>) {
        if self.filter.is_empty() {
            return;
        }
        for (at, word) in words.list.iter().enumerate() {
            let spelling = words.spelling(word);
            let mut look_up = |key| {
                let (cell, bit) = place_in_filter(key);
                if self.filter[cell] & bit != 0 {
                    self.tag_filed_under(key, words, at, tags);
                }
            };
            look_up(key(Form::Whole, spelling));
            if spelling.len() >= AFFIX {
                look_up(key(Form::Stem, spelling));
                look_up(key(Form::Ending, spelling));
            }
        }
    }

    // Kept apart, so that the loop over the words stays small.
    #[inline(never)]
    fn tag_filed_under(&self, key: u32, words: &Words, at: usize, tags: &mut Vec<Tag>) {
        let mut next = self.index.get(&key).copied();
        while let Some(entry) = next.map(|entry| &self.entries[entry as usize]) {
            if self.fits(&self.choices[entry.choice], words, at) {
                tags.extend(self.complete(&self.phrases[entry.phrase], words, at));
            }
            next = entry.next;
        }
    }

    /// The phrase whose anchor is the word at `at`, if the rest of it is there too.
    fn complete(&self, phrase: &Phrase, words: &Words, at: usize) -> Option<Tag> {
        let after = self.slots[phrase.anchor + 1..phrase.slots.end].iter();
        let before = self.slots[phrase.slots.start..phrase.anchor].iter().rev();
        let last = self.follow(after, words, at, 1)?;
        let first = self.follow(before, words, at, -1)?;
        let clause = words.list[first].clause;
        let is_inside_clause = first > 0 && words.list[first - 1].clause == clause;
        (!(phrase.opens_clause && is_inside_clause)).then(|| Tag {
            concept: phrase.concept,
            span: words.list[first].span.start..words.list[last].span.end,
            words: first..last + 1,
            clause: words.list[at].clause,
        })
    }

    /// Steps from the word at `at` through the slots and returns the word that fills the last.
    fn follow<'s>(
        &self,
        mut slots: impl Iterator<Item = &'s Slot> + Clone,
        words: &Words,
        mut at: usize,
        step: isize,
    ) -> Option<usize> {
        while let Some(slot) = slots.next() {
            let choices = match slot {
                Slot::Choices(choices) => choices,
                Slot::Gap(most) => {
                    return (0..=*most).find_map(|skipped| {
                        let from = at.checked_add_signed(skipped * step)?;
                        self.follow(slots.clone(), words, from, step)
                    });
                }
            };
            at = at.checked_add_signed(step)?;
            let mut choices = self.choices[choices.clone()].iter();
            choices.find(|choice| self.fits(choice, words, at))?;
        }
        (at < words.list.len()).then_some(at)
    }

    #[inline]
    fn fits(&self, choice: &Choice, words: &Words, at: usize) -> bool {
        let Some(word) = words.list.get(at) else {
            return false;
        };
        let found = words.spelling(word);
        let wanted = &self.spellings[choice.spelling.clone()];
        match choice.form {
            Form::Whole => is_same(found, wanted),
            Form::Stem => found
                .get(..wanted.len())
                .is_some_and(|stem| is_same(stem, wanted)),
            Form::Ending => found
                .len()
                .checked_sub(wanted.len())
                .is_some_and(|start| is_same(&found[start..], wanted)),
            Form::Number => found[0].is_ascii_digit(),
            Form::Capitalised => word.is_capitalised,
            Form::Any => true,
        }
    }
}

impl Choice {
    /// Its length, if a phrase can be filed under it.
    fn key_length(&self) -> Option<usize> {
        let length = self.spelling.len();
        match self.form {
            Form::Whole => Some(length),
            Form::Stem | Form::Ending => (length >= AFFIX).then_some(length),
            Form::Number | Form::Capitalised | Form::Any => None,
        }
    }
}

/// Most words differ in their first byte, and a call to `memcmp` costs more than finding that out.
#[inline]
fn is_same(found: &[u8], wanted: &[u8]) -> bool {
    found.len() == wanted.len() && found.iter().zip(wanted).all(|(left, right)| left == right)
}

/// A hash of the few bytes that are known of every word that fits. Keys may collide.
#[inline(always)]
fn key(form: Form, word: &[u8]) -> u32 {
    let pack = |bytes: &[u8]| bytes.iter().fold(0, |sum, &b| sum << 8 | u64::from(b));
    let packed = match (form, word) {
        (Form::Stem, _) => pack(&word[..AFFIX]) | 1 << 62,
        (Form::Ending, _) => pack(&word[word.len() - AFFIX..]) | 1 << 63,
        (_, []) => 0,
        (_, &[first, ..]) => {
            let last = word.len() - 1;
            let inner = [last.min(1), last / 2, last.saturating_sub(1), last].map(|at| word[at]);
            pack(&inner) | u64::from(first) << 32 | (last as u64) << 40
        }
    };
    (packed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

fn place_in_filter(key: u32) -> (usize, u64) {
    let place = key >> (u32::BITS - FILTER_BITS);
    (place as usize / 64, 1 << (place % 64))
}
