//! Ruling on a draft's files.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::destinations::Destination;
use crate::draft::{File, Nature};
use crate::policy::{Case, Reason, Ruling};
use crate::scan::{FieldFinding, Scanner, code};

/// All the text that the files have, as findings point into it.
pub fn readable(files: &[File]) -> Value {
    let text = |file: &File| {
        file.text()
            .filter(|_| file.nature == Nature::Text)
            .map(String::from)
    };
    files
        .iter()
        .map(|file| json!({"name": file.name, "title": file.title, "alt": file.alt, "caption": file.caption, "description": file.description, "text": text(file)}))
        .collect()
}

/// Whether any text has a `data:` address that carries more than text.
pub(super) fn embeds_a_file(value: &Value) -> bool {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        // However its start is written, a picture or a PDF shows in its first bytes.
        Regex::new(concat!(
            r"(?i-u)data:\s*(image|audio|video|application)/[\w.+-]+(;\s*[\w=-]+)*,\s*[\w+/%<]{2}",
            r"|base64\s*,\s*(iVBORw|/9j/|R0lGOD|UklGR|JVBERi|PHN2Z)"
        ))
        .expect("a valid pattern")
    });
    match value {
        Value::String(text) => ADDRESS.is_match(text),
        Value::Array(items) => items.iter().any(embeds_a_file),
        Value::Object(members) => members.values().any(embeds_a_file),
        _ => false,
    }
}

/// `case` is the draft's own.
pub(super) fn rule(
    files: &[File],
    destination: Option<&Destination>,
    scanner: &Scanner,
    case: Case<'_>,
) -> (Ruling, Vec<FieldFinding>) {
    let (mut content, mut findings) = (readable(files), Vec::new());
    // With its ending, a name that is an e-mail address would pass for a file's name and nothing more.
    for (index, file) in files.iter().enumerate() {
        content[index]["name"] = file
            .name
            .rsplit_once('.')
            .map_or(&*file.name, |(stem, _)| stem)
            .into();
    }
    // One by one, so that the end of one file and the start of the next do not read as one value.
    for (index, file) in content.as_array().into_iter().flatten().enumerate() {
        let placed = |found: FieldFinding| FieldFinding {
            field: format!("/{index}{}", found.field),
            in_files: true,
            ..found
        };
        let sinks = code::sinks(
            &files[index].name,
            file["text"].as_str().unwrap_or_default(),
        );
        let sinks = sinks
            .into_iter()
            .map(|sink| FieldFinding::new("/text".to_owned(), false, sink));
        findings.extend(scanner.scan_json(file).into_iter().chain(sinks).map(placed));
    }
    let mut ruling = Ruling::on(
        &Case {
            content: &content,
            ..case
        },
        &mut findings,
    );
    // Redacting would break a file's format.
    for found in findings.iter_mut().filter(|found| found.redacted) {
        found.redacted = false;
        ruling.add(Reason::ForbiddenByPolicy);
    }
    if embeds_a_file(&content) {
        ruling.add(Reason::UnscannedFile);
    }
    for file in files {
        match file.nature {
            Nature::Text => {}
            Nature::Image => ruling.add(Reason::Image),
            Nature::Unreadable => ruling.add(Reason::UnreadableFile),
            Nature::Other
                if destination.is_some_and(|destination| destination.takes_unscanned(file)) =>
            {
                ruling.add(Reason::UnscannedFile)
            }
            Nature::Other => ruling.add(Reason::FileTypeNotAllowed),
        }
    }
    (ruling, findings)
}
