//! A draft's content as a reviewer sees it: every key and value, with findings marked and
//! invisible characters brought out.

use std::collections::HashMap;
use std::sync::LazyLock;

use maud::{Markup, html};
use regex::Regex;
use serde_json::Value;

use super::words::Language;
use crate::config::DEFAULT_TENANT;
use crate::scan::{FieldFinding, Finding};
use crate::store::Draft;

const HEADLINE_CHARS: usize = 140;

/// Characters that show as nothing or reorder their neighbours. The selector that makes a symbol an emoji is left alone.
static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}]--[\t\r\n\u{FE0F}]]")
        .expect("a valid pattern")
});

/// The title, or else the longest text.
pub fn headline(content: &Value) -> String {
    fn longest(value: &Value) -> Option<&str> {
        match value {
            Value::String(text) => Some(text),
            Value::Array(items) => items
                .iter()
                .filter_map(longest)
                .max_by_key(|text| text.len()),
            Value::Object(members) => members
                .values()
                .filter_map(longest)
                .max_by_key(|text| text.len()),
            Value::Null | Value::Bool(_) | Value::Number(_) => None,
        }
    }
    let named = ["title", "subject", "text"].into_iter().find_map(|field| {
        content[field]
            .as_str()
            .filter(|text| !text.trim().is_empty())
    });
    let start: String = named
        .or_else(|| longest(content))
        .unwrap_or("…")
        .trim()
        .chars()
        .take(HEADLINE_CHARS)
        .collect();
    INVISIBLE.replace_all(&start, "").into_owned()
}

/// From which agent, to where, and when.
pub fn route(language: Language, draft: &Draft) -> Markup {
    html! {
        @if draft.tenant != DEFAULT_TENANT { strong { (draft.tenant) } " · " }
        (draft.agent) " → " (draft.destination)
        @if let Some(channel) = &draft.channel { " / " (channel) }
        " · " (language.time(draft.created_at))
    }
}

/// What sets a draft apart from a new post that will be sent.
pub fn marks(language: Language, draft: &Draft) -> Markup {
    html! {
        @if draft.operation.changes_a_post() { span.badge.warn { (language.operation(draft.operation)) } " " }
        @if draft.shadow && !draft.state.is_final() { span.badge.calm { (language.pick("Rehearsal: nothing is sent", "Probelauf: nichts wird gesendet")) } " " }
    }
}

/// The fields that an update changes, as they are and as they would be.
pub fn changes(language: Language, before: &Value, after: &Value) -> Markup {
    let differing = |side: &Value, other: &Value| -> Value {
        side.as_object()
            .into_iter()
            .flatten()
            .filter(|(name, value)| other[name] != **value)
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect()
    };
    html! {
        div.sides {
            div { h3 { (language.pick("Now", "Bisher")) } (render(language, &differing(before, after), &[])) }
            div { h3 { (language.pick("Afterwards", "Danach")) } (render(language, &differing(after, before), &[])) }
        }
    }
}

pub fn render(language: Language, content: &Value, findings: &[FieldFinding]) -> Markup {
    let mut marks: HashMap<_, Vec<_>> = HashMap::new();
    for found in findings
        .iter()
        .filter(|found| !found.allowed && !found.redacted && !found.in_files)
    {
        marks
            .entry((found.field.as_str(), found.in_key))
            .or_default()
            .push(&found.finding);
    }
    Marker { language, marks }.value(content, "")
}

struct Marker<'a> {
    language: Language,
    /// By JSON Pointer, and whether the key or the value there is meant.
    marks: HashMap<(&'a str, bool), Vec<&'a Finding>>,
}

impl Marker<'_> {
    fn value(&self, value: &Value, pointer: &str) -> Markup {
        match value {
            Value::Object(members) if !members.is_empty() => html! {
                dl.fields {
                    @for (key, member) in members {
                        @let pointer = format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
                        dt { (self.text(key, &pointer, true)) }
                        dd { (self.value(member, &pointer)) }
                    }
                }
            },
            Value::Array(items) if !items.is_empty() => html! {
                ol.items { @for (index, item) in items.iter().enumerate() { li { (self.value(item, &format!("{pointer}/{index}"))) } } }
            },
            Value::String(text) => html! { div.text { (self.text(text, pointer, false)) } },
            other => html! { code { (self.text(&other.to_string(), pointer, false)) } },
        }
    }

    fn text(&self, text: &str, pointer: &str, in_key: bool) -> Markup {
        let mut findings = self
            .marks
            .get(&(pointer, in_key))
            .cloned()
            .unwrap_or_default();
        findings.sort_by_key(|finding| (finding.start, std::cmp::Reverse(finding.end)));
        let (mut pieces, mut shown) = (Vec::new(), 0);
        for finding in findings {
            // Findings can overlap; each character still shows exactly once.
            let start = finding.start.max(shown);
            if let (Some(before), Some(marked)) =
                (text.get(shown..start), text.get(start..finding.end))
                && !marked.is_empty()
            {
                pieces.push((before, marked, finding));
                shown = finding.end;
            }
        }
        html! {
            @for (before, marked, finding) in pieces {
                (revealed(before))
                mark.(finding.class) data-label=(self.language.finding(finding)) { (revealed(marked)) }
            }
            (revealed(&text[shown..]))
        }
    }
}

fn revealed(text: &str) -> Markup {
    let mut hidden = INVISIBLE
        .find_iter(text)
        .flat_map(|found| found.as_str().chars());
    html! {
        @for visible in INVISIBLE.split(text) {
            (visible)
            @if let Some(character) = hidden.next() { span.invisible { (format!("U+{:04X}", u32::from(character))) } }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::scan::{Class, Level};

    fn at(field: &str, start: usize, end: usize) -> FieldFinding {
        let finding = Finding {
            class: Class::Personal,
            kind: "email".into(),
            subkind: None,
            level: Level::Certain,
            start,
            end,
        };
        FieldFinding::new(field.into(), false, finding)
    }

    #[test]
    fn overlapping_findings_show_each_character_once() {
        let page = render(
            Language::English,
            &json!({"a/b": "0123456789"}),
            &[at("/a~1b", 2, 6), at("/a~1b", 3, 4), at("/a~1b", 5, 8)],
        );
        let marked = Regex::new("<mark[^>]*>")
            .unwrap()
            .replace_all(&page.0, "[")
            .replace("</mark>", "]");
        assert!(marked.contains("01[2345][67]89"), "{marked}");
    }

    #[test]
    fn markup_stays_text_and_invisible_characters_show() {
        let page = render(
            Language::English,
            &json!({"<i>": "<b>a\u{200b}\u{202e}b"}),
            &[],
        )
        .0;
        assert!(
            page.contains("&lt;i&gt;") && page.contains("&lt;b&gt;a<span"),
            "{page}"
        );
        assert!(
            page.contains("U+200B") && page.contains("U+202E") && !page.contains('\u{202e}'),
            "{page}"
        );
    }
}
