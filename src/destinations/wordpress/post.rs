//! What a post may contain, and whether the stored post says the same.

use html5gum::{Token, Tokenizer};
use serde_json::{Map, Value, json};

use crate::destinations::{first_lost, words};
use crate::draft::fields::{self, Field, Shape, is_filled};
use crate::draft::{Invalid, Trouble};

const OPEN_OR_CLOSED: Shape = Shape::OneOf(&["open", "closed"]);
const FIELDS: &[Field] = &[
    ("title", Shape::Text),
    ("content", Shape::Text),
    ("excerpt", Shape::Text),
    // No `future`: the gateway keeps the schedule, so that the last check comes at sending time.
    (
        "status",
        Shape::OneOf(&["draft", "pending", "private", "publish"]),
    ),
    ("slug", Shape::Text),
    ("categories", Shape::Ids),
    ("tags", Shape::Ids),
    ("featured_media", Shape::Id),
    ("comment_status", OPEN_OR_CLOSED),
    ("ping_status", OPEN_OR_CLOSED),
    ("sticky", Shape::Flag),
];
const TEXTS: [&str; 3] = ["title", "content", "excerpt"];

pub fn check(content: &Value) -> Result<(), Invalid> {
    fields::check(content, "content.", FIELDS)?;
    if !TEXTS.iter().any(|field| is_filled(&content[field])) {
        return Err(Invalid::new(
            "missing_field",
            "The post is empty. Add `content.title` or `content.content`.",
        ));
    }
    Ok(())
}

pub fn status(content: &Value) -> &str {
    content["status"].as_str().unwrap_or("draft")
}

/// The first request: everything, but private and under `marker`.
pub fn staged(content: &Value, marker: &str) -> Value {
    let given = FIELDS.iter().filter(|(name, _)| !content[name].is_null());
    let mut body: Map<_, _> = given
        .map(|(name, _)| ((*name).to_owned(), content[name].clone()))
        .collect();
    body.extend([
        ("status".to_owned(), json!("draft")),
        ("slug".to_owned(), json!(marker)),
    ]);
    body.into()
}

/// The second request. With an empty slug, WordPress derives one from the title.
pub fn finishing(content: &Value) -> Value {
    json!({"status": status(content), "slug": content["slug"].as_str().unwrap_or_default()})
}

/// Compares all but the status and slug. WordPress drops unknown ids without a word, and its
/// filter for authors can swallow text between `<` and `>`.
pub fn difference(sent: &Value, stored: &Value) -> Option<Trouble> {
    let differs = |detail: String| Some(Trouble::new("content_differs", detail));
    for (field, shape) in FIELDS
        .iter()
        .filter(|(field, _)| !sent[field].is_null() && !["status", "slug"].contains(field))
    {
        match shape {
            Shape::Text => {
                let text = readable(sent[field].as_str().unwrap_or_default());
                let kept = readable(stored[field]["raw"].as_str().unwrap_or_default());
                if let Some(word) = first_lost(words(&text), &kept) {
                    return differs(format!("The stored {field} differs from \"{word}\" on."));
                }
            }
            Shape::Ids => {
                let kept = stored[field].as_array().map_or(&[][..], Vec::as_slice);
                if let Some(id) = sent[field]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .find(|id| !kept.contains(id))
                {
                    return differs(format!("WordPress dropped {id} from the {field}."));
                }
            }
            _ if sent[field] != stored[field] => {
                return differs(format!("The stored {field} is {}.", stored[field]));
            }
            _ => {}
        }
    }
    None
}

/// The text without its tags, and with entities resolved.
fn readable(html: &str) -> String {
    let mut text = Vec::new();
    for Ok(token) in Tokenizer::new(html) {
        if let Token::String(piece) = token {
            text.extend_from_slice(&piece);
        }
    }
    String::from_utf8_lossy(&text).replace(|c: char| c.is_control() && !c.is_whitespace(), "")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differs(sent: &str, stored: &str) -> bool {
        difference(
            &json!({"content": sent}),
            &json!({"content": {"raw": stored}}),
        )
        .is_some()
    }

    #[test]
    fn rewriting_is_no_difference_but_lost_text_is() {
        assert!(!differs("A & B&#39;s<br/>x", "A &amp; B&#039;s<br />x"));
        assert!(!differs(
            r#"<a target="_blank">x</a>"#,
            r#"<a target="_blank" rel="noopener">x</a>"#
        ));
        assert!(!differs("AB<x>CD<script></script>EF", "ABCDEF"));
        assert!(differs("1 < 2 > 0", "1  0"));
        assert!(differs("one two", ""));
    }
}
