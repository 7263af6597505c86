//! The requests for a post, and whether the stored post says the same.

use html5gum::{Token, Tokenizer};
use pulldown_cmark::{Options, Parser};
use serde_json::{Value, json};

use super::schema::{TAXONOMIES, TEXTS, is_post};
use crate::draft::Trouble;

/// CommonMark, with tables and strike-through.
pub fn html_of_markdown(content: &Value) -> Option<String> {
    let mut html = String::new();
    pulldown_cmark::html::push_html(
        &mut html,
        Parser::new_ext(
            content["markdown"].as_str()?,
            Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH,
        ),
    );
    Some(html)
}

/// The content, with its Markdown turned into the field `content`.
pub fn with_html(content: &Value) -> Value {
    let mut converted = content.clone();
    if let Some(html) = html_of_markdown(content) {
        (converted["content"], converted["markdown"]) = (html.into(), Value::Null);
    }
    converted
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
    if !is_post(content) {
        return sent_fields(content)
            .map(|(name, value)| (name, value.clone()))
            .collect();
    }
    request(
        content,
        status(content),
        content["slug"].as_str().unwrap_or_default(),
    )
}

fn request(content: &Value, status: &str, slug: &str) -> Value {
    let given = sent_fields(content).map(|(name, value)| (name, value.clone()));
    let fields = TEXTS
        .map(|name| (name, json!("")))
        .into_iter()
        .chain(given)
        .chain([("status", json!(status)), ("slug", json!(slug))]);
    fields.collect()
}

fn sent_fields(content: &Value) -> impl Iterator<Item = (&str, &Value)> {
    content
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, value)| (name.as_str(), value))
        .filter(|(name, value)| !["type", "id"].contains(name) && !value.is_null())
}

pub fn difference_with_status(sent: &Value, stored: &Value) -> Option<Trouble> {
    let changed_status = || {
        Trouble::new(
            "status_differs",
            format!("The post's status is {}.", stored["status"]),
        )
    };
    difference(sent, stored)
        .or_else(|| (is_post(sent) && stored["status"] != status(sent)).then(changed_status))
}

/// Compares all but the status and slug. WordPress drops unknown ids without a word, and its
/// filter for authors removes whole elements and any text that looks like one.
pub fn difference(sent: &Value, stored: &Value) -> Option<Trouble> {
    let in_text = |field: &&str| {
        let [sent, kept] =
            [sent, stored].map(|post| outline(post[field].as_str().unwrap_or_default()));
        let from =
            (0..sent.len().max(kept.len())).find(|&index| sent.get(index) != kept.get(index))?;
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
    };
    let in_other = |(field, sent): (&str, &Value)| match sent {
        _ if TEXTS.contains(&field) || ["status", "slug"].contains(&field) => None,
        Value::Array(ids) if TAXONOMIES.contains(&field) => {
            let dropped = ids.iter().find(|id| {
                stored[field]
                    .as_array()
                    .is_none_or(|kept| !kept.contains(id))
            })?;
            Some(format!("WordPress dropped {dropped} from the {field}."))
        }
        Value::Object(members) => {
            let (key, _) = members
                .iter()
                .find(|(key, value)| !value.is_null() && !is_same(value, &stored[field][key]))?;
            Some(format!(
                "The stored {field}.{key} is {}.",
                stored[field][key]
            ))
        }
        _ => (!is_same(sent, &stored[field]))
            .then(|| format!("The stored {field} is {}.", stored[field])),
    };
    TEXTS
        .iter()
        .filter(|field| is_post(sent) || !sent[field].is_null())
        .find_map(in_text)
        .or_else(|| sent_fields(sent).find_map(in_other))
        .map(|detail| Trouble::new("content_differs", detail))
}

/// Plugins escape and trim text, and keep numbers as text.
fn is_same(sent: &Value, stored: &Value) -> bool {
    let words = |value: &Value| {
        outline(
            &value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned),
        )
    };
    sent == stored || stored.is_string() && words(sent) == words(stored)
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
