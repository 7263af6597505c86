//! What differs between two versions of a draft's content, field by field and word by word.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use serde_json::Value;
use similar::{DiffOp, DiffTag, TextDiff};

use super::fields::leaves;

/// After this the difference gets coarser, and stays complete.
const PATIENCE: Duration = Duration::from_millis(200);
const CONTEXT_WORDS: usize = 24;

pub enum Stretch {
    Same(String),
    /// More of the same.
    Skipped,
    Removed(String),
    Added(String),
}

/// The fields that differ, by JSON Pointer.
pub fn between(before: &Value, after: &Value) -> Vec<(String, Vec<Stretch>)> {
    let (sides, deadline) = ([after, before].map(leaves), Instant::now() + PATIENCE);
    let [new, old] = sides.each_ref().map(|side| {
        side.iter()
            .map(|(pointer, value)| (pointer, *value))
            .collect::<HashMap<_, _>>()
    });
    let mut known = HashSet::new();
    let pointers = sides
        .iter()
        .flatten()
        .map(|(pointer, _)| pointer)
        .filter(|pointer| known.insert(*pointer));
    let changed = |pointer: &String| {
        let [old, new] = [&old, &new].map(|side| {
            side.get(pointer)
                .map(|value| as_text(value))
                .unwrap_or_default()
        });
        (old != new).then(|| (pointer.clone(), words(&old, &new, deadline)))
    };
    pointers.filter_map(changed).collect()
}

pub fn as_text(leaf: &Value) -> String {
    match leaf {
        Value::Null => String::new(),
        Value::Array(none) if none.is_empty() => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

fn words(old: &str, new: &str, deadline: Instant) -> Vec<Stretch> {
    let ([old, new], mut stretches) = ([old, new].map(tokens), Vec::new());
    for (tag, gone, come) in TextDiff::configure()
        .deadline(deadline)
        .diff_slices(&old, &new)
        .ops()
        .iter()
        .map(DiffOp::as_tag_tuple)
    {
        let (gone, come) = (&old[gone], &new[come]);
        if tag != DiffTag::Equal {
            stretches.extend((!gone.is_empty()).then(|| Stretch::Removed(gone.concat())));
            stretches.extend((!come.is_empty()).then(|| Stretch::Added(come.concat())));
        } else if come.len() > 3 * CONTEXT_WORDS {
            let [start, end] = [&come[..CONTEXT_WORDS], &come[come.len() - CONTEXT_WORDS..]]
                .map(|words| Stretch::Same(words.concat()));
            stretches.extend([start, Stretch::Skipped, end]);
        } else {
            stretches.push(Stretch::Same(come.concat()));
        }
    }
    stretches
}

/// Words with the space after them. A tag is a word of its own.
fn tokens(text: &str) -> Vec<&str> {
    let words = text
        .split_inclusive([' ', '\n', '>'])
        .flat_map(|word| <[&str; 2]>::from(word.split_at(word.find('<').unwrap_or(0))));
    words.filter(|word| !word.is_empty()).collect()
}
