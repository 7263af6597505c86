//! A firm's own rules. Unlike a built-in rule, a pattern here is taken at its word: it may have any
//! shape, and no match is excused as a placeholder.

use std::collections::HashSet;

use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use serde::Deserialize;
use toml::Spanned;

use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit};
use crate::scan::rules::{RuleError, RuleFile, check_id};

/// A group of this name narrows a match down to the secret.
const GROUP: &str = "secret";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(default)]
    rule: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    id: Spanned<String>,
    pub description: String,
    pattern: Spanned<String>,
    #[serde(default)]
    ignore_case: bool,
    level: Option<Level>,
    pub rotate: Option<String>,
}

#[derive(Default)]
pub struct Patterns(Vec<(Entry, Regex)>);

impl Patterns {
    pub fn load<'t>(
        files: &[RuleFile],
        taken: impl IntoIterator<Item = &'t str>,
    ) -> Result<Self, RuleError> {
        let mut ids: HashSet<String> = taken.into_iter().map(str::to_owned).collect();
        let mut patterns = Vec::new();
        for file in files {
            for entry in file.parse::<Document>()?.rule {
                check_id(entry.id.get_ref(), &mut ids)
                    .map_err(|problem| file.error_at(entry.id.span().start, problem))?;
                let regex = compile(&entry)
                    .map_err(|problem| file.error_at(entry.pattern.span().start, problem))?;
                patterns.push((entry, regex));
            }
        }
        Ok(Self(patterns))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(entry, _)| entry.id.get_ref().as_str())
    }

    pub fn entry(&self, id: &str) -> Option<&Entry> {
        self.0
            .iter()
            .map(|(entry, _)| entry)
            .find(|entry| entry.id.get_ref() == id)
    }

    pub fn detect<'s>(&'s self, text: &str, hits: &mut Vec<Hit<'s>>) {
        for (entry, regex) in &self.0 {
            let spans = regex
                .captures_iter(text)
                .filter_map(|found| found.get_group_by_name(GROUP).or(found.get_group(0)));
            hits.extend(spans.filter(|span| !span.is_empty()).map(|span| Hit {
                class: Class::Secret,
                kind: entry.id.get_ref(),
                evidence: Evidence::Shape,
                level: entry.level.unwrap_or(Level::Certain),
                span: span.range(),
            }));
        }
    }
}

fn compile(entry: &Entry) -> Result<Regex, String> {
    let config = syntax::Config::new()
        .case_insensitive(entry.ignore_case)
        .multi_line(true)
        .crlf(true);
    let parsed = syntax::parse_with(entry.pattern.get_ref(), &config)
        .map_err(|error| format!("`pattern` is not valid: {error}"))?;
    if parsed.properties().minimum_len() == Some(0) {
        return Err("`pattern` also matches an empty text; write + instead of * or ?".into());
    }
    Regex::builder()
        .build_from_hir(&parsed)
        .map_err(|_| "`pattern` is too large; split it, or use smaller counts".into())
}
