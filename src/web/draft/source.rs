//! A draft's content as it is: every key and value, with its findings marked.

use std::collections::HashMap;

use maud::{Markup, html};
use serde_json::Value;

use super::text;
use crate::config::Language;
use crate::draft::fields::pointer_to;
use crate::scan::{FieldFinding, Finding};

/// A JSON Pointer as people would say it.
pub fn field_name(language: Language, pointer: &str) -> String {
    let step = |step: &str| {
        let (english, german) = match step {
            "title" => ("Title", "Titel"),
            "text" | "body" => ("Text", "Text"),
            "content" => ("Content", "Inhalt"),
            "excerpt" => ("Excerpt", "Auszug"),
            "slug" => ("Address (slug)", "Adresse (Slug)"),
            "status" => ("Status", "Status"),
            "tags" => ("Tags", "Schlagwörter"),
            "categories" => ("Categories", "Kategorien"),
            "featured_media" => ("Featured image", "Beitragsbild"),
            "blocks" => ("Block", "Block"),
            "attachments" => ("Attachment", "Anhang"),
            "notification" => ("Text in notifications", "Text in Benachrichtigungen"),
            "url" | "image_url" | "icon_url" => ("Link", "Link"),
            "elements" => ("Part", "Teil"),
            "comment_status" => ("Comments", "Kommentare"),
            "ping_status" => ("Pingbacks", "Pingbacks"),
            "sticky" => ("Pinned", "Angeheftet"),
            "disclosure" => ("AI disclosure", "KI-Hinweis"),
            "fallback" => ("Fallback text", "Ersatztext"),
            "metadata" | "meta" => ("Metadata", "Metadaten"),
            "from" => ("From", "Von"),
            "to" => ("To", "An"),
            "cc" => ("Cc", "Kopie"),
            "bcc" => ("Bcc", "Blindkopie"),
            "reply_to" => ("Reply to", "Antwort an"),
            "subject" => ("Subject", "Betreff"),
            "publish_at" => ("Sending time", "Sendezeit"),
            "files" => ("Files", "Dateien"),
            "labels" => ("Labels", "Angaben"),
            _ => match step.parse::<u16>() {
                Ok(index) if index < 1000 => return (index + 1).to_string(),
                _ => return step.replace("~1", "/").replace("~0", "~"),
            },
        };
        language.pick(english, german).to_owned()
    };
    pointer
        .split('/')
        .skip(1)
        .map(step)
        .collect::<Vec<_>>()
        .join(" › ")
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
                        @let pointer = pointer_to(pointer, key);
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
        let findings = self.marks.get(&(pointer, in_key)).into_iter().flatten();
        text::marked(
            self.language,
            text,
            findings.map(|finding| (finding.span(), *finding)).collect(),
        )
    }
}

#[cfg(test)]
mod tests {
    use regex::Regex;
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
