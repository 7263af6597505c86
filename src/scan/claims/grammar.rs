//! Reads the word lists and rules in `patterns/claims`.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::KINDS;
use super::concept::{self, Concept, Concepts};
use super::lexicon::Lexicon;
use super::rules::Rule;
use super::weights::Key;
use crate::scan::finding::Class;
use crate::scan::hit::Kind;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    concepts: BTreeMap<String, String>,
    groups: BTreeMap<String, String>,
    rules: BTreeMap<String, Vec<String>>,
    exceptions: BTreeMap<Class, Vec<String>>,
}

pub struct Grammar {
    pub lexicon: Lexicon,
    /// In the order of their kinds.
    pub rules: Vec<(&'static Kind, Rule)>,
    /// Where one holds, its first concept is part of no finding of the class.
    pub exceptions: Vec<(Class, Rule)>,
    /// The concepts that the rules for sensitive facts are about.
    pub facts: Concepts,
    /// A sentence with none of these needs no look at the rules.
    pub heads: Concepts,
    /// The model knows a concept by its name, so that adding one does not shift the others.
    pub keys: Vec<Key>,
    #[cfg(test)]
    pub names: Vec<String>,
}

impl Grammar {
    pub fn load(sources: &[&str]) -> Result<Self, String> {
        let files = sources.iter().map(|source| toml::from_str(source));
        let files: Vec<File> = files
            .collect::<Result<_, _>>()
            .map_err(|error| error.to_string())?;

        let mut lexicon = Lexicon::default();
        let mut numbers: FxHashMap<&str, Concept> =
            concept::BUILT_IN.into_iter().zip(0..).collect();
        for (name, list) in files.iter().flat_map(|file| &file.concepts) {
            let unused = Concept::try_from(numbers.len()).or(Err("too many concepts"))?;
            let concept = *numbers.entry(name).or_insert(unused);
            let phrases = list.lines().flat_map(|line| line.split(','));
            for phrase in phrases.map(str::trim).filter(|phrase| !phrase.is_empty()) {
                lexicon
                    .add(concept, phrase)
                    .ok_or_else(|| format!("`{phrase}` needs a whole word or a longer stem"))?;
            }
        }

        let mut numbered = vec![String::new(); numbers.len()];
        for (name, &concept) in &numbers {
            numbered[usize::from(concept)] = format!("<{name}>");
        }

        let mut names: Names = numbers
            .into_iter()
            .map(|(name, concept)| (name, Concepts::from_iter([concept])))
            .collect();
        for (name, members) in files.iter().flat_map(|file| &file.groups) {
            if names.insert(name, resolve(&names, members)?).is_some() {
                return Err(format!("`{name}` is defined twice"));
            }
        }

        let parse = |text| Rule::parse(text, |term| resolve(&names, term));
        let mut rules = Vec::new();
        for (id, texts) in files.iter().flat_map(|file| &file.rules) {
            let kind = KINDS.iter().find(|kind| kind.id == id);
            let kind = kind.ok_or_else(|| format!("`{id}` is no kind"))?;
            for text in texts {
                rules.push((*kind, parse(text)?));
            }
        }
        rules.sort_by_cached_key(|(own, _)| KINDS.iter().position(|kind| kind.id == own.id));
        let mut exceptions = Vec::new();
        for (class, texts) in files.iter().flat_map(|file| &file.exceptions) {
            for text in texts {
                exceptions.push((*class, parse(text)?));
            }
        }
        let (mut heads, mut facts) = (Concepts::default(), Concepts::default());
        for (kind, rule) in &rules {
            heads |= rule.head;
            if kind.class == Class::Personal {
                facts |= rule.head;
            }
        }
        Ok(Self {
            lexicon,
            rules,
            exceptions,
            facts,
            heads,
            keys: numbered
                .iter()
                .map(|name| Key::of(name.as_bytes()))
                .collect(),
            #[cfg(test)]
            names: numbered,
        })
    }
}

type Names<'f> = FxHashMap<&'f str, Concepts>;

fn resolve(names: &Names, term: &str) -> Result<Concepts, String> {
    term.split('|').try_fold(Concepts::default(), |all, name| {
        let found = names.get(name);
        Ok(all | *found.ok_or_else(|| format!("`{name}` is no concept"))?)
    })
}
