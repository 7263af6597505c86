//! Rules as data: reads the TOML files in `patterns/`. `docs/reference/rules.md` describes the format.
//!
//! Reading a rule only parses its pattern. The pattern is compiled when one of the rule's
//! anchors first turns up, so a large catalogue costs little at start-up.

mod checksum;

use std::collections::HashSet;
use std::sync::OnceLock;

use regex_automata::meta::Regex;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::Hir;
use regex_syntax::hir::literal::Extractor;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

pub use self::checksum::Checksum;
use super::finding::Level;
use super::prefilter::SHORTEST_LITERAL;

/// A pattern is tried at every anchor, so only a bounded one keeps the scan linear.
const LONGEST_MATCH: usize = 2048;

/// The name and the text of a rule file.
#[derive(Clone, Copy, Debug)]
pub struct RuleFile<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

impl RuleFile<'_> {
    pub(super) fn parse<T: DeserializeOwned>(&self) -> Result<T, RuleError> {
        toml::from_str(self.text).map_err(|error| {
            self.error_at(
                error.span().map_or(0, |span| span.start),
                error.message().to_owned(),
            )
        })
    }

    pub(super) fn error_at(&self, offset: usize, problem: String) -> RuleError {
        let line = 1 + self
            .text
            .bytes()
            .take(offset)
            .filter(|&byte| byte == b'\n')
            .count();
        RuleError {
            file: self.name.to_owned(),
            line,
            problem,
        }
    }
}

/// A rule file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{file}:{line}: {problem}")]
pub struct RuleError {
    pub file: String,
    pub line: usize,
    pub problem: String,
}

/// What a value is expected to look like, given what introduces it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Expect {
    /// Chosen by a person, so it may be short or a word.
    Password,
    /// Made by a machine, so it is long and random.
    Token,
    /// As often an id as a credential.
    TokenOrId,
}

/// One entry of a rule file, as written.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub id: String,
    pub description: String,
    pub pattern: String,
    #[serde(default)]
    pub ignore_case: bool,
    /// Literals that must be close by, for a pattern that does not start with one.
    #[serde(default)]
    pub near: Vec<String>,
    /// Set if the pattern describes a syntax and its first group holds the value.
    pub value: Option<Expect>,
    /// Whether a match must jumble small and capital letters, which hashes and words do not.
    #[serde(default)]
    pub mixed_case: bool,
    pub checksum: Option<Checksum>,
    /// The highest level the rule reports.
    pub level: Option<Level>,
    /// A pattern that generates valid examples, if `pattern` is too loose for that.
    pub example: Option<String>,
    /// A pattern that generates texts which must pass.
    pub near_miss: String,
    pub rotate: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    rule: Vec<Spanned<Entry>>,
}

/// A checked entry, ready to be matched.
pub struct Rule {
    pub entry: Entry,
    /// The rule is tried only where one of these occurs.
    pub anchors: Vec<Vec<u8>>,
    syntax: Hir,
    regex: OnceLock<Regex>,
}

impl Rule {
    fn new(entry: Entry) -> Result<Self, String> {
        let syntax = parse("pattern", &entry.pattern, entry.ignore_case)?;
        parse("near_miss", &entry.near_miss, false)?;
        if let Some(example) = &entry.example {
            parse("example", example, false)?;
        }
        let properties = syntax.properties();
        if properties
            .maximum_len()
            .is_none_or(|longest| longest > LONGEST_MATCH)
        {
            return Err(format!(
                "`pattern` may match {LONGEST_MATCH} bytes at most: write {{1,64}} instead of + or *"
            ));
        }
        if entry.value.is_some() && properties.explicit_captures_len() == 0 {
            return Err("with `value`, `pattern` needs a group around the value".into());
        }
        let anchors = if !entry.near.is_empty() {
            entry
                .near
                .iter()
                .map(|word| word.clone().into_bytes())
                .collect()
        } else if entry.ignore_case {
            prefixes(&parse("pattern", &entry.pattern, false)?)
        } else {
            prefixes(&syntax)
        };
        if anchors.is_empty() || anchors.iter().any(|anchor| anchor.len() < SHORTEST_LITERAL) {
            return Err(format!(
                "`pattern` must start with {SHORTEST_LITERAL} fixed characters, or `near` must list words that long"
            ));
        }
        Ok(Self {
            entry,
            anchors,
            syntax,
            regex: OnceLock::new(),
        })
    }

    pub fn longest_match(&self) -> usize {
        self.syntax
            .properties()
            .maximum_len()
            .unwrap_or(LONGEST_MATCH)
    }

    /// The length of the anchor that a text starts with, or 0.
    pub fn anchor_length(&self, text: &str) -> usize {
        let head = |length| text.as_bytes().get(..length).unwrap_or_default();
        self.anchors
            .iter()
            .find(|anchor| head(anchor.len()).eq_ignore_ascii_case(anchor))
            .map_or(0, Vec::len)
    }

    /// Whether a text starts with an anchor that no word ends in and no base64 holds by chance.
    pub fn has_distinctive_anchor(&self, text: &str) -> bool {
        let anchor = &text.as_bytes()[..self.anchor_length(text)];
        anchor.len() >= 4 && anchor.iter().any(|byte| b"_-.".contains(byte))
    }

    pub fn regex(&self) -> &Regex {
        self.regex.get_or_init(|| {
            let config = Regex::config()
                .nfa_size_limit(None)
                .utf8_empty(false)
                .auto_prefilter(false);
            let built = Regex::builder()
                .configure(config)
                .build_from_hir(&self.syntax);
            built.expect("a parsed pattern of bounded length compiles")
        })
    }
}

/// Reads rule files. An id may be used once, and not at all if it is `reserved`.
pub fn load<'r>(
    files: &[RuleFile],
    reserved: impl IntoIterator<Item = &'r str>,
) -> Result<Vec<Rule>, RuleError> {
    let mut ids: HashSet<String> = reserved.into_iter().map(str::to_owned).collect();
    let mut rules = Vec::new();
    for file in files {
        for entry in file.parse::<Document>()?.rule {
            let (offset, entry) = (entry.span().start, entry.into_inner());
            let rule = check_id(&entry.id, &mut ids).and_then(|()| Rule::new(entry));
            rules.push(rule.map_err(|problem| file.error_at(offset, problem))?);
        }
    }
    Ok(rules)
}

/// Checks the form of a new id, and adds it to those that are `taken`.
pub fn check_id(id: &str, taken: &mut HashSet<String>) -> Result<(), String> {
    let is_snake_case = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
    if id.is_empty() || !id.bytes().all(is_snake_case) {
        return Err("an id is made of lower-case letters, digits and underscores".into());
    }
    if !taken.insert(id.to_owned()) {
        return Err(format!("the id `{id}` is taken"));
    }
    Ok(())
}

fn parse(key: &str, pattern: &str, ignore_case: bool) -> Result<Hir, String> {
    let mut parser = ParserBuilder::new()
        .unicode(false)
        .utf8(false)
        .case_insensitive(ignore_case)
        .build();
    parser
        .parse(pattern)
        .map_err(|error| format!("`{key}` is not valid: {error}"))
}

/// The literals that every match starts with, none of them a prefix of another.
fn prefixes(syntax: &Hir) -> Vec<Vec<u8>> {
    let extracted = Extractor::new()
        .limit_class(6)
        .limit_repeat(1)
        .limit_literal_len(12)
        .extract(syntax);
    let literals = extracted.literals().unwrap_or_default();
    let mut prefixes: Vec<_> = literals
        .iter()
        .map(|literal| literal.as_bytes().to_ascii_lowercase())
        .collect();
    prefixes.sort();
    prefixes.dedup_by(|later, earlier| later.starts_with(earlier));
    prefixes
}
