//! Terms that must not leave the firm, such as code names and internal hosts, one on each line.
//!
//! A term matches whole words in any case, with umlauts spelt either way. A space in it stands for
//! any run of spaces, hyphens, underscores and quotes, or for none, and a closing `*` for the rest of a word.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit, Kind};
use crate::scan::rules::{RuleError, RuleFile};

pub const BLOCK_LISTED: Kind = Kind {
    id: "block_listed",
    class: Class::Other,
    evidence: Evidence::Shape,
    description: "Term on a block-list",
};

pub const EMBARGOED: Kind = Kind {
    id: "embargoed",
    class: Class::Statement,
    evidence: Evidence::Shape,
    description: "Term that is under embargo",
};

/// A shorter term would block almost any text.
const FEWEST_CHARS: usize = 3;
/// The longest run of separators that still joins two words.
const LONGEST_GAP: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum End {
    Word,
    Prefix,
}

/// A trie over folded characters. The root is node 0.
#[derive(Default)]
pub struct BlockList {
    edges: FxHashMap<(usize, char), usize>,
    ends: FxHashMap<usize, End>,
}

impl BlockList {
    pub fn load(files: &[RuleFile]) -> Result<Self, RuleError> {
        let mut list = Self::default();
        for file in files {
            let text = file
                .text
                .trim_start_matches('\u{feff}')
                .replace("\r\n", "\n");
            for (index, line) in text.split(['\n', '\r']).enumerate() {
                let error = |problem: &str| RuleError {
                    file: file.name.to_owned(),
                    line: index + 1,
                    problem: problem.to_owned(),
                };
                let term = line.split_once(" #").map_or(line, |(term, _)| term).trim();
                if !term.is_empty() && !term.starts_with('#') {
                    list.add(term).map_err(error)?;
                }
            }
        }
        Ok(list)
    }

    /// From a list in the config, where `#` starts no comment. An error's line is the term's number.
    pub fn of(key: &str, terms: &[String]) -> Result<Self, RuleError> {
        let mut list = Self::default();
        for (line, term) in (1..).zip(terms) {
            list.add(term.trim()).map_err(|problem| RuleError {
                file: key.to_owned(),
                line,
                problem: problem.to_owned(),
            })?;
        }
        Ok(list)
    }

    fn add(&mut self, line: &str) -> Result<(), &'static str> {
        let line = line.trim_matches(is_quote);
        // `*.corp.example` is found by its whole words `corp.example`.
        let line = line.strip_prefix("*.").unwrap_or(line);
        let (term, end) = line
            .strip_suffix('*')
            .map_or((line, End::Word), |stem| (stem, End::Prefix));
        if term.contains('*') {
            return Err("`*` can only end a term, or start one as in `*.corp.example`");
        }
        if term.contains([',', ';', '\t']) {
            return Err("write one term on each line, without commas, semicolons or tabs");
        }
        let term = term.trim_start_matches(|c: char| !c.is_alphanumeric());
        if term.chars().count() < FEWEST_CHARS {
            return Err("a term takes three characters or more");
        }
        let words: Vec<_> = term
            .split(is_separator)
            .filter(|word| !word.is_empty())
            .collect();
        for spelling in [words.join(" "), words.concat()] {
            // macOS keeps an accent apart from its letter.
            self.insert(spelling.nfc(), end);
            self.insert(spelling.nfd(), end);
        }
        Ok(())
    }

    fn insert(&mut self, term: impl Iterator<Item = char>, end: End) {
        let node = term.flat_map(fold).fold(0, |node, c| {
            let fresh = self.edges.len() + 1;
            *self.edges.entry((node, c)).or_insert(fresh)
        });
        if self.ends.get(&node) != Some(&End::Prefix) {
            self.ends.insert(node, end);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn detect(&self, kind: &Kind, text: &str, hits: &mut Vec<Hit>) {
        if self.is_empty() {
            return;
        }
        let mut in_word = false;
        for (start, c) in text.char_indices() {
            let was_in_word = std::mem::replace(&mut in_word, c.is_alphanumeric());
            if in_word && !was_in_word {
                hits.extend(
                    self.longest_term(&text[start..])
                        .map(|length| kind.at(start..start + length, Level::Certain)),
                );
            }
        }
    }

    fn longest_term(&self, text: &str) -> Option<usize> {
        let (mut node, mut gap, mut longest) = (0, 0, None);
        for (at, c) in text.char_indices() {
            gap = if is_separator(c) { gap + 1 } else { 0 };
            let next = match gap {
                0 => fold(c).try_fold(node, |node, c| self.edges.get(&(node, c)).copied()),
                1 => self.edges.get(&(node, ' ')).copied(),
                2..=LONGEST_GAP => continue,
                _ => None,
            };
            let Some(next) = next else { break };
            node = next;
            let rest = &text[at + c.len_utf8()..];
            match self.ends.get(&node) {
                Some(End::Word)
                    if c.is_alphanumeric() && rest.starts_with(char::is_alphanumeric) => {}
                Some(End::Word) => longest = Some(text.len() - rest.len()),
                Some(End::Prefix) => {
                    longest =
                        Some(text.len() - rest.trim_start_matches(char::is_alphanumeric).len())
                }
                None => {}
            }
        }
        longest
    }
}

fn is_quote(c: char) -> bool {
    matches!(
        c,
        '"' | '\'' | '`' | '«' | '»' | '‹' | '›' | '\u{2018}'..='\u{201f}'
    )
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || is_quote(c) || matches!(c, '-' | '_' | '\u{2010}'..='\u{2013}')
}

fn fold(c: char) -> impl Iterator<Item = char> {
    let (first, second) = match c.to_lowercase().next().unwrap_or(c) {
        'ä' => ('a', Some('e')),
        'ö' => ('o', Some('e')),
        'ü' => ('u', Some('e')),
        'ß' => ('s', Some('s')),
        // An umlaut as macOS writes it: the plain letter, then this mark.
        '\u{308}' => ('e', None),
        lower => (lower, None),
    };
    std::iter::once(first).chain(second)
}
