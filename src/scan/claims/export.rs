//! Hands the training its sentences as the scanner reads them. See `models/claims/train`.

use std::{env, fs};

use serde_json::{Value, json};

use super::people::People;
use super::{Claims, GRAMMAR, KINDS, Sentence};
use crate::scan::names;

fn sentences(text: &str) -> Vec<Value> {
    let mut hits = Vec::new();
    names::detect(text, &mut hits);
    let (claims, people) = (Claims::default(), People::among(&hits));
    let mut sentence = Sentence::default();
    let (mut at, mut found) = (sentence.words.read(text, 0), Vec::new());
    while !sentence.words.list.is_empty() {
        claims.tag(text, &people, &mut sentence);
        let words = &sentence.words;
        let spellings = words
            .list
            .iter()
            .filter(|word| !word.is_name)
            .map(|word| words.spelling(word));
        let spellings: Vec<_> = spellings.map(String::from_utf8_lossy).collect();
        let concepts = sentence.concepts.iter().filter_map(super::as_feature);
        let concepts: Vec<_> = concepts.map(|concept| &GRAMMAR.names[concept]).collect();
        found.push(json!({ "words": spellings, "concepts": concepts }));
        at = sentence.words.read(text, at);
    }
    found
}

#[test]
#[ignore = "a step of the training"]
fn export() {
    let path = env::var("CLAIMS_TEXTS").unwrap();
    let texts: Vec<String> = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    let texts: Vec<_> = texts.iter().map(|text| sentences(text)).collect();
    let kinds: Vec<_> = KINDS
        .iter()
        .map(|kind| json!([kind.class, kind.id]))
        .collect();
    fs::write(path, json!({ "kinds": kinds, "texts": texts }).to_string()).unwrap();
}
