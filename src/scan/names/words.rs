//! A set of cue words that a token can be looked up in by the hash it already has.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::lexicon::hash;
use super::token::{Shape, Token};

pub type Words = LazyLock<WordSet>;

/// Words of any case, apart by white space. `-raum` stands for the compounds that end so.
macro_rules! words {
    ($list:literal) => {
        std::sync::LazyLock::new(|| super::words::WordSet::new($list))
    };
}
pub(super) use words;

impl Token<'_> {
    pub fn is_word(&self) -> bool {
        !matches!(self.shape, Shape::Break | Shape::Sign | Shape::Code)
    }
}

pub struct WordSet {
    whole: FxHashSet<u64>,
    endings: Vec<&'static str>,
}

impl WordSet {
    pub fn new(list: &'static str) -> Self {
        let words = list.split_whitespace();
        Self {
            endings: words.clone().filter_map(|w| w.strip_prefix('-')).collect(),
            whole: words.map(hash).collect(),
        }
    }

    pub fn has(&self, token: &Token) -> bool {
        let ends_with = |ending: &&str| {
            let stem = token.text.strip_suffix(ending);
            stem.is_some_and(|stem| stem.len() > 2)
        };
        token.is_word() && (self.has_hash(token.hash) || self.endings.iter().any(ends_with))
    }

    pub fn has_hash(&self, word: u64) -> bool {
        self.whole.contains(&word)
    }
}
