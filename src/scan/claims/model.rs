//! A linear model that scores a sentence by its words, pairs of words and pairs of concepts.
//!
//! It catches wording that no rule foresaw: training spreads the weight of a word to those with a
//! like meaning. `models/claims/features.py` must find the same features.

use std::ops::{AddAssign, Range};
use std::sync::LazyLock;

use serde::Deserialize;

use super::KINDS;
use super::weights::{Key, MOST_KINDS, UNIT, for_classes, for_kinds};
use super::words::{Word, Words};
use crate::scan::finding::Class;
use crate::scan::hit::Kind;

pub const SOURCE: &str = include_str!("../../../patterns/claims/model.toml");

pub const CLASSES: [Class; 3] = [Class::Financial, Class::Statement, Class::Personal];

/// Fewer are a heading, a greeting or a piece of code, and are left to the rules.
const FEWEST_WORDS: usize = 4;
/// Shorter sentences count as this long, so that one word cannot decide.
const SHORT: usize = 12;
/// Below this score, the pairs of words are not worth looking up. Most prose is.
const HOPELESS: f32 = -3.0;
/// The least weight of a word that a reviewer could take for the fact.
const TELLING: f32 = 0.5;
/// The fewest bytes in each part of a compound, and the most in the whole.
const PART: usize = 5;
const COMPOUND: usize = 32;

pub static SETTINGS: LazyLock<Settings> =
    LazyLock::new(|| toml::from_str(SOURCE).expect("the built-in settings are valid"));

#[derive(Deserialize)]
pub struct Settings {
    #[cfg(test)]
    pub checksum: u32,
    bias: [f32; 3],
    threshold: [f32; 3],
    neighbours: [f32; 3],
}

/// The log odds of each class against a clean sentence.
#[derive(Clone, Copy)]
pub struct Scores([f32; 3]);

impl Scores {
    /// The class of the sentence, if any. Claims come in runs, and so does harmless reporting,
    /// so the likelier neighbour moves the score a little.
    pub fn class(self, neighbours: [Option<Self>; 2]) -> Option<usize> {
        let likely = (0..CLASSES.len()).filter(|&class| self.0[class] > HOPELESS);
        let class = likely.max_by(|&left, &right| self.0[left].total_cmp(&self.0[right]))?;
        let nearby = neighbours.into_iter().flatten().map(|other| other.0[class]);
        let pull = nearby
            .reduce(f32::max)
            .map_or(0.0, |best| (best + 2.0).clamp(-3.0, 3.0));
        (self.0[class] + SETTINGS.neighbours[class] * pull > SETTINGS.threshold[class])
            .then_some(class)
    }
}

/// A sentence as the model sees it.
#[derive(Clone, Copy)]
pub struct Features<'s> {
    pub words: &'s Words,
    pub concepts: &'s [Key],
}

impl Features<'_> {
    pub fn scores(self) -> Option<Scores> {
        let length = self.words.list.iter().filter(|word| !word.is_name).count();
        // The names count as one word.
        if length + usize::from(length < self.words.list.len()) < FEWEST_WORDS {
            return None;
        }
        let scale = (SHORT as f32 / length.max(SHORT) as f32).sqrt();
        let (mut wording, mut concepts) = ([0; 3], [0; 3]);
        let total = |wording: [i32; 3], concepts: [i32; 3]| {
            let sum = |class: usize| wording[class] as f32 * scale + concepts[class] as f32;
            [0, 1, 2].map(|class| SETTINGS.bias[class] + sum(class) / UNIT)
        };
        self.each_word(|_, weights, _| add(&mut wording, Some(weights)));
        self.each_concept(|key| add(&mut concepts, for_classes(key)));
        if total(wording, concepts)
            .iter()
            .any(|&score| score > HOPELESS)
        {
            if self.is_tabular() {
                return None;
            }
            self.each_pair(|key| add(&mut wording, for_classes(key)));
        }
        Some(Scores(total(wording, concepts)))
    }

    /// Rows repeat the same few words, whose weights would add up to a claim that none of them makes.
    fn is_tabular(self) -> bool {
        let (mut distinct, mut repeats) = (Vec::new(), 0);
        self.each_key(|_, key, _| {
            if distinct.contains(&key) {
                repeats += 1
            } else {
                distinct.push(key)
            }
        });
        repeats > SHORT.max(distinct.len() / 2)
    }

    /// The likeliest kind of a class.
    pub fn kind(self, class: usize) -> Option<&'static Kind> {
        let mut sums = [0; MOST_KINDS];
        let mut count = |key| add(&mut sums, for_kinds(key, class));
        self.each_word(|key, _, _| count(key));
        self.each_pair(&mut count);
        self.each_concept(&mut count);
        let kinds = KINDS.iter().filter(|kind| kind.class == CLASSES[class]);
        let (kind, _) = kinds.zip(sums).max_by_key(|&(_, sum)| sum)?;
        Some(kind)
    }

    /// From the first to the last of the words that speak most for a class, if any does clearly.
    pub fn telling_words(self, class: usize) -> Option<Range<usize>> {
        let mut words = Vec::new();
        self.each_word(|_, weights, word| words.push((weights[class], word.span.clone())));
        // "ist" and "has" lead up to many facts, and are none.
        words.retain(|(_, span)| span.len() > 3);
        let most = words.iter().map(|&(weight, _)| weight).max()?;
        let telling = words
            .into_iter()
            .filter(|&(weight, _)| 2 * weight > most && weight as f32 >= TELLING * UNIT);
        telling
            .map(|(_, span)| span)
            .reduce(|all, next| all.start..next.end)
    }

    /// Visits the words that the model knows, and the known parts of the others.
    fn each_word(self, mut visit: impl FnMut(Key, [i32; 3], &Word)) {
        self.each_key(|_, key, word| match for_classes(key) {
            Some(weights) => visit(key, weights, word),
            None => {
                let parts = parts(self.words.spelling(word)).into_iter().flatten();
                parts.for_each(|(key, weights)| visit(key, weights, word));
            }
        });
    }

    fn each_pair(self, mut visit: impl FnMut(Key)) {
        self.each_key(|previous, key, _| visit(previous.then(key)));
    }

    /// A concept on its own is paired with itself.
    fn each_concept(self, mut visit: impl FnMut(Key)) {
        for (at, first) in self.concepts.iter().enumerate() {
            self.concepts[at..]
                .iter()
                .for_each(|&second| visit(first.with(second)));
        }
    }

    /// Visits each word with the key of the word before it and its own.
    fn each_key(self, mut visit: impl FnMut(Key, Key, &Word)) {
        let (mut previous, mut has_number) = (Key::of(b""), false);
        for word in self.words.list.iter().filter(|word| !word.is_name) {
            let spelling = self.words.spelling(word);
            let is_number = spelling[0].is_ascii_digit();
            let key = Key::of(if is_number { b"#" } else { spelling });
            // A row of figures is no more about money than one figure is.
            if !(is_number && has_number) {
                visit(previous, key, word);
            }
            (previous, has_number) = (key, has_number || is_number);
        }
    }
}

fn add<T: AddAssign, const N: usize>(sums: &mut [T; N], weights: Option<[T; N]>) {
    if let Some(weights) = weights {
        sums.iter_mut()
            .zip(weights)
            .for_each(|(sum, weight)| *sum += weight);
    }
}

/// The longest known end of a compound, and what stands before it.
fn parts(word: &[u8]) -> [Option<(Key, [i32; 3])>; 2] {
    let known = |part| {
        let key = Key::of(part);
        Some((key, for_classes(key)?))
    };
    let last_cut = if word.len() <= COMPOUND {
        word.len().saturating_sub(PART)
    } else {
        0
    };
    let found = (PART - 1..=last_cut).find_map(|cut| Some((&word[..cut], known(&word[cut..])?)));
    found.map_or([None; 2], |(start, end)| {
        [
            known(start).or_else(|| known(start.strip_suffix(b"s")?)),
            Some(end),
        ]
    })
}
