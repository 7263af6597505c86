//! Values that were found by their context, so that they are also found where they recur bare.

use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::hit::{Evidence, Hit};
use super::text::{byte_at, byte_before};

/// A value below this length counts only as a whole word.
const DISTINCTIVE: usize = 8;

/// The values seen so far, each with the hit that found it.
#[derive(Default)]
pub struct Sightings<'k>(BTreeMap<String, Hit<'k>>);

impl<'k> Sightings<'k> {
    pub fn note(&mut self, text: &str, hit: &Hit<'k>) {
        if hit.is_contextual_secret() {
            self.0
                .entry(text[hit.span.clone()].to_owned())
                .or_insert_with(|| hit.clone());
        }
    }

    /// A searcher for the values, if there are any.
    pub fn into_echoes(self) -> Option<Echoes<'k>> {
        if self.0.is_empty() {
            return None;
        }
        let searcher = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .dense_depth(1)
            .build(self.0.keys())
            .ok()?;
        Some(Echoes {
            searcher,
            origins: self.0.into_values().collect(),
        })
    }
}

/// Finds the sighted values again.
pub struct Echoes<'k> {
    searcher: AhoCorasick,
    origins: Vec<Hit<'k>>,
}

impl<'k> Echoes<'k> {
    pub fn detect(&self, text: &str, hits: &mut Vec<Hit<'k>>) {
        for found in self.searcher.find_iter(text) {
            let neighbours = [byte_before(text, found.start()), byte_at(text, found.end())];
            if found.len() >= DISTINCTIVE || !neighbours.iter().any(u8::is_ascii_alphanumeric) {
                let origin = self.origins[found.pattern()].clone();
                hits.push(Hit {
                    span: found.range(),
                    evidence: Evidence::Echo,
                    ..origin
                });
            }
        }
    }
}
