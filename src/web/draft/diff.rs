//! What differs between two versions, field by field and word by word.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use maud::{Markup, html};
use serde_json::{Value, json};
use similar::{DiffTag, TextDiff};

use super::source::{field_name, leaves};
use super::text::revealed;
use crate::config::Language;
use crate::draft::Action;
use crate::web::session::Session;

/// After this the difference gets coarser, and stays complete.
const PATIENCE: Duration = Duration::from_millis(200);
const CONTEXT_WORDS: usize = 24;

/// All of an action that a revision can change.
pub fn comparable(session: &Session, action: &Action) -> [Value; 2] {
    let files: Vec<_> = action
        .files
        .iter()
        .map(|file| format!("{} ({})", file.name, hex::encode(&file.digest[..3])))
        .collect();
    let publish_at = action.publish_at.map(|time| session.exact_time(time));
    [
        action.content.clone(),
        json!({"publish_at": publish_at, "files": files.join(", "), "labels": action.labels.join(", ")}),
    ]
}

pub fn render(language: Language, title: &str, before: &[Value], after: &[Value]) -> Markup {
    let deadline = Instant::now() + PATIENCE;
    let changes: Vec<_> = before
        .iter()
        .zip(after)
        .flat_map(|(before, after)| changed_fields(before, after))
        .collect();
    html! {
        section.card.changes {
            h2 { (title) }
            @if changes.is_empty() { p.muted.lead { (language.pick("The text is the same.", "Der Text ist unverändert.")) } } @else {
                dl.pairs {
                    @for (pointer, old, new) in changes {
                        dt { (revealed(&field_name(language, &pointer))) }
                        dd.text { (words(&old, &new, deadline)) }
                    }
                }
            }
        }
    }
}

fn changed_fields(before: &Value, after: &Value) -> Vec<(String, String, String)> {
    let text = |value: Option<&&Value>| match value {
        None | Some(Value::Null) => String::new(),
        Some(Value::Array(none)) if none.is_empty() => String::new(),
        Some(Value::String(text)) => text.clone(),
        Some(other) => other.to_string(),
    };
    let sides = [after, before].map(leaves);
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
    pointers
        .map(|pointer| {
            (
                pointer.clone(),
                text(old.get(pointer)),
                text(new.get(pointer)),
            )
        })
        .filter(|(_, old, new)| old != new)
        .collect()
}

fn words(old: &str, new: &str, deadline: Instant) -> Markup {
    let [old, new] = [old, new].map(tokens);
    let diff = TextDiff::configure()
        .deadline(deadline)
        .diff_slices(&old, &new);
    html! {
        @for (tag, gone, come) in diff.ops().iter().map(similar::DiffOp::as_tag_tuple) {
            @let (gone, come) = (&old[gone], &new[come]);
            @if tag != DiffTag::Equal {
                @if !gone.is_empty() { del { (revealed(&gone.concat())) } }
                @if !come.is_empty() { ins { (revealed(&come.concat())) } }
            } @else if come.len() > 3 * CONTEXT_WORDS {
                (revealed(&come[..CONTEXT_WORDS].concat())) span.gap { " […] " } (revealed(&come[come.len() - CONTEXT_WORDS..].concat()))
            } @else { (revealed(&come.concat())) }
        }
    }
}

/// Words with the space after them. A tag is a word of its own.
fn tokens(text: &str) -> Vec<&str> {
    text.split_inclusive([' ', '\n', '>'])
        .flat_map(|word| <[&str; 2]>::from(word.split_at(word.find('<').unwrap_or(0))))
        .filter(|word| !word.is_empty())
        .collect()
}
