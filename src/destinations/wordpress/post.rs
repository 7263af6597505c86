//! What a post may contain, and whether the stored post says the same.

use html5gum::{Token, Tokenizer};
use serde_json::{Value, json};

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

pub fn check_change(remote_id: &str, changes: &Value) -> Result<(), Invalid> {
    if !remote_id
        .parse::<u64>()
        .is_ok_and(|id| id.to_string() == remote_id)
    {
        return Err(Invalid::new(
            "invalid_value",
            "`remote_id` is the post's id, as a string of digits.",
        ));
    }
    fields::check(changes, "content.", FIELDS)
}

/// A stored post as content.
pub fn editable(stored: &Value) -> Value {
    let value = |name: &str| {
        if TEXTS.contains(&name) {
            &stored[name]["raw"]
        } else {
            &stored[name]
        }
    };
    FIELDS
        .iter()
        .map(|(name, _)| (*name, value(name).clone()))
        .filter(|(_, value)| !value.is_null())
        .collect()
}

pub fn status(content: &Value) -> &str {
    content["status"].as_str().unwrap_or("draft")
}

/// The first request: everything, but private and under `marker`.
pub fn staged(content: &Value, marker: &str) -> Value {
    request(content, "draft", marker)
}

/// The second request. It repeats the text, so that no edit made in between goes live unscanned.
/// With an empty slug, WordPress derives one from the title.
pub fn finishing(content: &Value) -> Value {
    request(
        content,
        status(content),
        content["slug"].as_str().unwrap_or_default(),
    )
}

fn request(content: &Value, status: &str, slug: &str) -> Value {
    let given = FIELDS
        .iter()
        .filter(|(name, _)| !content[name].is_null())
        .map(|(name, _)| (*name, content[name].clone()));
    let fields = TEXTS
        .map(|name| (name, json!("")))
        .into_iter()
        .chain(given)
        .chain([("status", json!(status)), ("slug", json!(slug))]);
    fields.collect()
}

pub fn difference_with_status(sent: &Value, stored: &Value) -> Option<Trouble> {
    let changed_status = || {
        Trouble::new(
            "status_differs",
            format!("The post's status is {}.", stored["status"]),
        )
    };
    difference(sent, stored).or_else(|| (stored["status"] != status(sent)).then(changed_status))
}

/// Compares all but the status and slug. WordPress drops unknown ids without a word, and its
/// filter for authors removes whole elements and any text that looks like one.
pub fn difference(sent: &Value, stored: &Value) -> Option<Trouble> {
    let differs = |(field, shape): &Field| match shape {
        Shape::Text if TEXTS.contains(field) => {
            let [sent, kept] = [&sent[field], &stored[field]]
                .map(|html| outline(html.as_str().unwrap_or_default()));
            let from = (0..sent.len().max(kept.len()))
                .find(|&index| sent.get(index) != kept.get(index))?;
            let [sent, kept] = [sent, kept].map(|pieces| {
                pieces
                    .iter()
                    .skip(from)
                    .take(6)
                    .cloned()
                    .collect::<Vec<_>>()
                    .join(" ")
            });
            Some(format!(
                "The stored {field} has \"{kept}\" where \"{sent}\" was sent."
            ))
        }
        _ if sent[field].is_null() || ["status", "slug"].contains(field) => None,
        Shape::Ids => {
            let kept = stored[field].as_array().map_or(&[][..], Vec::as_slice);
            let dropped = sent[field]
                .as_array()?
                .iter()
                .find(|id| !kept.contains(id))?;
            Some(format!("WordPress dropped {dropped} from the {field}."))
        }
        _ => (sent[field] != stored[field])
            .then(|| format!("The stored {field} is {}.", stored[field])),
    };
    FIELDS
        .iter()
        .find_map(differs)
        .map(|detail| Trouble::new("content_differs", detail))
}

/// The words and elements of a text, in a form that WordPress's own rewriting leaves alone. Of the
/// attributes it keeps addresses, and those without a value, which are often text after a stray `<`.
fn outline(html: &str) -> Vec<String> {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let html = html.replace(|c: char| c.is_control() && !c.is_whitespace(), "");
    let mut pieces = Vec::new();
    for Ok(token) in Tokenizer::new(&html) {
        match token {
            Token::String(piece) => {
                pieces.extend(text(&piece).split_whitespace().map(str::to_owned))
            }
            Token::StartTag(tag) => {
                let telling = tag.attributes.iter().filter(|(name, value)| {
                    value.is_empty() || matches!(&name[..], b"href" | b"src")
                });
                let attributes: String = telling
                    .map(|(name, value)| format!(" {}={}", text(name), text(value).trim()))
                    .collect();
                pieces.push(format!("<{}{attributes}>", text(&tag.name)));
            }
            _ => {}
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differs(sent: &str, stored: &str) -> bool {
        difference(&json!({"content": sent}), &json!({"content": stored})).is_some()
    }

    #[test]
    fn rewriting_is_no_difference() {
        assert!(!differs(
            " A & B&#39;s<br/>x\u{7}",
            "A &amp; B&#039;s<br />x"
        ));
        assert!(!differs(
            r#"<a href='/x?a&b' target="_blank">x</a>"#,
            r#"<a href="/x?a&amp;b" target="_blank" rel="noopener">x</a>"#
        ));
        assert!(!differs(
            r#"<p style="color: red;">x</p>"#,
            r#"<p style="color: red">x</p>"#
        ));
    }

    #[test]
    fn whatever_is_lost_added_or_changed_is_one() {
        for (sent, stored) in [
            ("1 < 2 > 0", "1  0"),
            ("List<String> in Java", "List in Java"),
            ("a<b gilt, dann c>d", "a<b>d"),
            (r#"<iframe src="/video"></iframe>"#, ""),
            ("10 EUR", "-10 EUR"),
            ("one two", "one two three"),
            (r#"<a href="/a">x</a>"#, r#"<a href="/b">x</a>"#),
        ] {
            assert!(differs(sent, stored), "{sent}");
        }
        assert!(
            difference(
                &json!({"title": "x"}),
                &json!({"title": "x", "excerpt": "added"})
            )
            .is_some()
        );
    }
}
