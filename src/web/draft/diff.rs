//! What differs between two versions.

use maud::{Markup, html};
use serde_json::{Value, json};

use super::source::field_name;
use super::text::revealed;
use crate::config::Language;
use crate::draft::difference::{self, Stretch};
use crate::draft::{Action, File, Nature};
use crate::web::session::Session;

const MOST_FILE_BYTES: usize = 100_000;

/// All of an action that a revision can change.
pub fn comparable(session: &Session, action: &Action) -> [Value; 2] {
    let described = |file: &File| match file
        .text()
        .filter(|text| text.len() <= MOST_FILE_BYTES && file.nature == Nature::Text)
    {
        Some(text) => text.into_owned(),
        None => format!(
            "{} kB, {}",
            file.size.div_ceil(1000),
            hex::encode(&file.digest[..4])
        ),
    };
    let files: Value = action
        .files
        .iter()
        .map(|file| (&file.name, described(file)))
        .collect();
    let files = Some(files).filter(|_| !action.files.is_empty());
    let publish_at = action.publish_at.map(|time| session.exact_time(time));
    [
        action.content.clone(),
        json!({"publish_at": publish_at, "files": files, "labels": action.labels.join(", ")}),
    ]
}

pub fn render(language: Language, title: &str, before: &[Value], after: &[Value]) -> Markup {
    let changes: Vec<_> = before
        .iter()
        .zip(after)
        .flat_map(|(before, after)| difference::between(before, after))
        .collect();
    html! {
        section.card.changes {
            h2 { (title) }
            @if changes.is_empty() { p.muted.lead { (language.pick("The text is the same.", "Der Text ist unverändert.")) } } @else {
                dl.pairs {
                    @for (pointer, stretches) in changes {
                        dt { (revealed(&field_name(language, &pointer))) }
                        dd.text { @for stretch in stretches { @match stretch {
                            Stretch::Same(text) => (revealed(&text)),
                            Stretch::Skipped => span.gap { " […] " },
                            Stretch::Removed(text) => del { (revealed(&text)) },
                            Stretch::Added(text) => ins { (revealed(&text)) },
                        } } }
                    }
                }
            }
        }
    }
}
