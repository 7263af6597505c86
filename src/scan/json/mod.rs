//! Scans a JSON document: each text alone, each value with its label, and neighbours joined.

mod leaves;
mod redact;

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value;

use self::leaves::{Leaf, Leaves};
pub use self::redact::{redact_json, redact_text};
use super::echo::Sightings;
use super::finding::{Class, FieldFinding, Level};
use super::hit::{self, Hit};
use super::scanner::{Scanner, Scope, echoes_in};
use super::text::{is_plain_word, span_of};
use super::views::DECODING_BUDGET;
use super::vocabulary::VOCABULARY;
use super::{names, outreach, personal, secrets};

/// The longest key that is read as a label, and the longest value that a label can speak for.
const LONGEST_LABEL: usize = 80;
const LONGEST_LABELLED: usize = 4096;

/// How many keys and values may lie between two fields of one record.
const RECORD: usize = 16;

/// Every finding repeats its pointer, so many findings below one huge key could fill the memory.
const POINTER_BUDGET: usize = 32 << 20;

impl Scanner {
    /// Everything found in the strings, keys and numbers of a document, in document order. A
    /// value that is spread over several fields gives one finding in each.
    pub fn scan_json(&self, content: &Value) -> Vec<FieldFinding> {
        let leaves = Leaves::of(content);
        let mut scan = Scan {
            scanner: self,
            leaves: &leaves.all,
            hits: Vec::new(),
            sightings: Sightings::default(),
        };
        scan.each_alone();
        scan.names();
        scan.neighbours();
        if let Some(echoes) = scan.sightings.into_echoes() {
            for (leaf, hits) in leaves.all.iter().zip(&mut scan.hits) {
                hits.extend(echoes_in(&leaf.text, &echoes));
            }
        }
        report(self, &leaves, scan.hits)
    }
}

fn report(scanner: &Scanner, leaves: &Leaves, hits: Vec<Vec<Hit>>) -> Vec<FieldFinding> {
    let mut findings = Vec::new();
    let mut pointer_bytes = 0;
    for (leaf, hits) in leaves
        .all
        .iter()
        .zip(hits)
        .filter(|(_, hits)| !hits.is_empty())
    {
        let (field, settled) = (leaves.pointer(leaf), hit::settle(hits));
        pointer_bytes += field.len() * settled.len();
        if pointer_bytes > POINTER_BUDGET {
            let whole = hit::settle(vec![DECODING_BUDGET.at(0..0, Level::Certain)]);
            let at_root = |finding| FieldFinding::new(String::new(), false, finding);
            return whole.into_iter().map(at_root).collect();
        }
        let in_field = |finding| {
            let (fingerprint, allowed) = scanner.identify(&leaf.text, &finding).unzip();
            FieldFinding {
                fingerprint,
                allowed: allowed == Some(true),
                ..FieldFinding::new(field.clone(), leaf.is_key, finding)
            }
        };
        findings.extend(settled.into_iter().map(in_field));
    }
    findings
}

struct Scan<'s, 'l> {
    scanner: &'s Scanner,
    leaves: &'l [Leaf<'l>],
    /// The hits of each leaf.
    hits: Vec<Vec<Hit<'s>>>,
    sightings: Sightings<'s>,
}

impl<'s> Scan<'s, '_> {
    fn each_alone(&mut self) {
        for leaf in self.leaves {
            let mut hits = self
                .scanner
                .hits(&leaf.text, Scope::Everything, &mut self.sightings);
            hits.extend(outreach::mention_element(leaf.key, &leaf.text));
            for label in leaf.name.into_iter().chain([leaf.key]) {
                hits.extend(self.labelled(label, &leaf.text));
            }
            self.hits.push(hits);
        }
    }

    /// Names that only their keys give away, and those split over two items of a list.
    fn names(&mut self) {
        let labelled = self.leaves.iter().enumerate().filter_map(|(place, leaf)| {
            let label = names::Label::of(leaf.name.unwrap_or(leaf.key))?;
            let span = span_of(&leaf.text, label.name_in(&leaf.text, true)?);
            Some(names::Labelled { label, place, span })
        });
        for (place, hit) in names::rate(&labelled.collect::<Vec<_>>(), RECORD) {
            self.hits[place].push(hit);
        }
        for (place, pair) in self.leaves.windows(2).enumerate() {
            let are_values = pair.iter().all(|leaf| !leaf.is_key);
            if are_values && names::are_one_name(&pair[0].text, &pair[1].text) {
                for (leaf, hits) in pair.iter().zip(&mut self.hits[place..]) {
                    hits.push(names::PERSON.at(0..leaf.text.len(), Level::Certain));
                }
            }
        }
    }

    /// The hits in a value when it is read as `label: "value"`.
    fn labelled(&mut self, label: &str, value: &str) -> Vec<Hit<'s>> {
        let is_telling = label.len() <= LONGEST_LABEL
            && value.len() <= LONGEST_LABELLED
            && (secrets::is_telling_label(label) || personal::is_telling_label(label, value));
        if !is_telling {
            return Vec::new();
        }
        let quote = ['"', '\'', '`']
            .into_iter()
            .find(|&quote| !value.contains(quote))
            .unwrap_or('"');
        let lead = format!("{}: {quote}", label.trim_end_matches([':', ' ']));
        let line = format!("{lead}{value}{quote}");
        let hits = self
            .scanner
            .hits(&line, Scope::Everything, &mut self.sightings);
        hits.iter()
            .filter_map(|hit| part_within(hit, &(lead.len()..lead.len() + value.len())))
            .collect()
    }

    /// Joins values the two ways a reader meets them: pieces under the same key run together, as
    /// rich text does, and fields of any sort stand on lines one below the other.
    fn neighbours(&mut self) {
        let is_shown = |leaf: &Leaf| {
            !leaf.is_key && !leaf.text.is_empty() && !VOCABULARY.structural_keys.has(leaf.key)
        };
        let shown: Vec<usize> = (0..self.leaves.len())
            .filter(|&index| is_shown(&self.leaves[index]))
            .collect();
        if shown.len() < 2 {
            return;
        }
        let mut by_key: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for &index in &shown {
            let key = self.leaves[index].key;
            by_key
                .entry(&key[..key.floor_char_boundary(LONGEST_LABEL)])
                .or_default()
                .push(index);
        }
        for (key, pieces) in by_key.into_iter().filter(|(_, pieces)| pieces.len() > 1) {
            // Other lists hold figures, which would run together into card and phone numbers.
            let scope = if key == "text" {
                Scope::Everything
            } else {
                Scope::Secrets
            };
            self.joined(&pieces, "", scope);
        }
        self.joined(&shown, "\n", Scope::Secrets);
    }

    fn joined(&mut self, pieces: &[usize], separator: &str, scope: Scope) {
        let mut text = String::new();
        let mut spans = Vec::with_capacity(pieces.len());
        for &index in pieces {
            let start = text.len();
            text.push_str(&self.leaves[index].text);
            spans.push(start..text.len());
            text.push_str(separator);
        }
        let mut parts = Vec::new();
        for hit in self.scanner.hits(&text, scope, &mut self.sightings) {
            let first = spans.partition_point(|span| span.end <= hit.span.start);
            let last = spans.partition_point(|span| span.start < hit.span.end);
            if last == first + 2 && runs_into_a_word(&text, &hit, &spans[first], &spans[first + 1])
            {
                let own = part_within(&hit, &spans[first]).map(|part| part.span);
                // Only the latest hits can reach the end of the piece.
                let mut known = self.hits[pieces[first]].iter().rev().take(8);
                if known.any(|known| Some(&known.span) == own.as_ref()) {
                    continue;
                }
            }
            for piece in first..last {
                parts.extend(part_within(&hit, &spans[piece]).map(|part| (pieces[piece], part)));
            }
        }
        for (index, part) in parts {
            self.hits[index].push(part);
        }
    }
}

/// Whether all that a hit gains from the second piece is the word that piece starts with.
fn runs_into_a_word(text: &str, hit: &Hit, first: &Range<usize>, second: &Range<usize>) -> bool {
    let gained = &text[second.start..hit.span.end.min(second.end)];
    hit.span.start >= first.start
        && (hit.class == Class::Personal || gained.len() > 2)
        && is_plain_word(gained)
}

/// The part of a hit that lies in `piece`, with offsets from the start of the piece.
fn part_within<'s>(hit: &Hit<'s>, piece: &Range<usize>) -> Option<Hit<'s>> {
    let (start, end) = (hit.span.start.max(piece.start), hit.span.end.min(piece.end));
    (start < end).then(|| Hit {
        span: start - piece.start..end - piece.start,
        ..hit.clone()
    })
}
