//! What a Slack message may contain, for the Web API and webhooks alike.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::split;
use crate::destinations::{disclosure, overlaid};
use crate::draft::Invalid;
use crate::draft::fields::{self, Field, Shape, is_filled};

const FIELDS: &[Field] = &[
    ("channel", Shape::Text),
    ("text", Shape::Text),
    ("markdown_text", Shape::Text),
    ("blocks", Shape::Objects),
    ("attachments", Shape::Objects),
    ("thread_ts", Shape::Text),
    ("reply_broadcast", Shape::Flag),
    ("metadata", Shape::Object),
    ("mrkdwn", Shape::Flag),
    ("parse", Shape::OneOf(&["none", "full"])),
    ("link_names", Shape::Flag),
    ("unfurl_links", Shape::Flag),
    ("unfurl_media", Shape::Flag),
    ("username", Shape::Text),
    ("icon_emoji", Shape::Text),
    ("icon_url", Shape::Text),
    // pubgate's own.
    ("split", Shape::Flag),
];
/// What `chat.update` takes.
const CHANGEABLE: [&str; 7] = [
    "channel",
    "text",
    "markdown_text",
    "blocks",
    "attachments",
    "parse",
    "link_names",
];
/// The keys in blocks and attachments whose words Slack keeps.
const SHOWN: [&str; 7] = [
    "text",
    "title",
    "pretext",
    "value",
    "footer",
    "author_name",
    "alt_text",
];
const METADATA: &[Field] = &[
    ("event_type", Shape::Text),
    ("event_payload", Shape::Object),
];

/// Past these Slack refuses, cuts or splits a message.
const LIMITS: [(&str, usize, &str); 4] = [
    ("text", split::MAX_CHARS, "characters"),
    ("markdown_text", 12_000, "characters"),
    ("blocks", 50, "blocks"),
    ("attachments", 100, "attachments"),
];

pub fn check(content: &Value, has_files: bool) -> Result<(), Invalid> {
    fields::check(content, "content.", FIELDS)?;
    if !has_files && !LIMITS.iter().any(|(field, ..)| is_filled(&content[field])) {
        return Err(Invalid::new(
            "missing_field",
            "The message is empty. Add `content.text` or `content.blocks`.",
        ));
    }
    if is_filled(&content["markdown_text"])
        && (is_filled(&content["text"]) || is_filled(&content["blocks"]))
    {
        return Err(Invalid::new(
            "invalid_value",
            "Slack takes `content.markdown_text` only without `text` and `blocks`.",
        ));
    }
    let splits = content["split"] == true;
    if splits
        && LIMITS[1..]
            .iter()
            .any(|(field, ..)| is_filled(&content[field]))
    {
        return Err(Invalid::new(
            "invalid_value",
            "`content.split` goes with `text` alone.",
        ));
    }
    for (field, limit, unit) in LIMITS {
        let limit = if splits {
            split::MAX_TOTAL_CHARS
        } else {
            limit
        };
        let value = &content[field];
        let length = value
            .as_str()
            .map(|text| text.chars().count())
            .or(value.as_array().map(Vec::len));
        if length > Some(limit) {
            let message = format!(
                "`content.{field}` is too long: Slack takes {limit} {unit}. Shorten it, or send it as `text` with `\"split\": true`, up to 40000."
            );
            return Err(Invalid::new("too_long_for_destination", message));
        }
    }
    check_metadata(&content["metadata"])
}

pub fn check_change(ts: &str, changes: &Value) -> Result<(), Invalid> {
    let digits =
        |part: &str, length| part.len() == length && part.bytes().all(|byte| byte.is_ascii_digit());
    if !ts
        .split_once('.')
        .is_some_and(|(seconds, rest)| digits(seconds, 10) && digits(rest, 6))
    {
        return Err(Invalid::new(
            "invalid_value",
            "`remote_id` is the message's `ts`, such as 1767225600.000100.",
        ));
    }
    let known: Vec<_> = FIELDS
        .iter()
        .copied()
        .filter(|(name, _)| CHANGEABLE.contains(name))
        .collect();
    fields::check(changes, "content.", &known)
}

/// A stored message as content. Slack adds link previews as attachments later, so those are left out.
pub fn editable(channel: &str, stored: &Value) -> Value {
    let list = |field: &str| stored[field].as_array().into_iter().flatten();
    let attachments: Vec<_> = list("attachments")
        .filter(|attachment| attachment["from_url"].is_null())
        .collect();
    json!({"channel": channel, "text": stored["text"].as_str().unwrap_or_default(), "blocks": list("blocks").collect::<Vec<_>>(), "attachments": attachments})
}

/// As in Slack, new text replaces the blocks too.
pub fn merged(live: &Value, changes: &Value) -> Value {
    let mut kept = live.clone();
    if !changes["markdown_text"].is_null() {
        (kept["text"], kept["blocks"]) = (Value::Null, Value::Null);
    } else if !changes["text"].is_null() {
        kept["blocks"] = json!([]);
    }
    overlaid(&kept, changes)
}

pub fn disclose(content: &mut Value, line: &str) {
    const BLOCK_ID: &str = "pubgate_disclosure";
    if is_filled(&content["markdown_text"]) {
        disclosure::append(&mut content["markdown_text"], line);
    } else if let Some(blocks) = content
        .get_mut("blocks")
        .and_then(Value::as_array_mut)
        .filter(|blocks| !blocks.is_empty())
    {
        blocks.retain(|block| block["block_id"] != BLOCK_ID);
        blocks.push(json!({"type": "context", "block_id": BLOCK_ID, "elements": [{"type": "plain_text", "text": line}]}));
    } else {
        disclosure::append(&mut content["text"], &htmlize::escape_text(line));
    }
}

/// Slack drops metadata with any other event type, and the marker with it.
fn check_metadata(metadata: &Value) -> Result<(), Invalid> {
    if metadata.is_null() {
        return Ok(());
    }
    fields::check(metadata, "content.metadata.", METADATA)?;
    if !metadata["event_type"].as_str().is_some_and(fields::is_slug) {
        return Err(Invalid::new(
            "invalid_value",
            "`content.metadata.event_type` takes letters, digits, `_` and `-`.",
        ));
    }
    Ok(())
}

/// The request for checked content. Previews are off unless asked for, because Slack would fetch
/// each link, and whatever its address holds would reach that host.
pub fn body(content: &Value) -> Value {
    let given = FIELDS
        .iter()
        .map(|(name, _)| (*name, &content[name]))
        .filter(|(name, value)| !value.is_null() && *name != "split");
    let defaults = [
        ("unfurl_links", &Value::Bool(false)),
        ("unfurl_media", &Value::Bool(false)),
    ];
    defaults
        .into_iter()
        .chain(given)
        .map(|(name, value)| (name, value.clone()))
        .collect()
}

/// What the stored message has lost. Slack adds markup and regroups blocks, but keeps the words.
pub fn difference(sent: &Value, stored: &Value) -> Option<String> {
    let mut in_order = words(stored["text"].as_str().unwrap_or_default());
    if let Some(word) = stable_words(&sent["text"]).find(|word| !in_order.any(|kept| kept == *word))
    {
        return Some(format!("The stored text differs from \"{word}\" on."));
    }
    let count = |message: &Value, field: &str| message[field].as_array().map_or(0, Vec::len);
    if let Some(field) = ["blocks", "attachments"]
        .into_iter()
        .find(|field| count(sent, field) > 0 && count(stored, field) == 0)
    {
        return Some(format!("The stored message has no {field}."));
    }
    let kept: HashSet<_> = members(stored)
        .into_iter()
        .filter_map(|(_, value)| value.as_str())
        .flat_map(words)
        .collect();
    let shown = [&sent["blocks"], &sent["attachments"]]
        .into_iter()
        .flat_map(members)
        .filter(|(key, _)| SHOWN.contains(key));
    // Markdown's list numbers become formatting.
    let markdown =
        stable_words(&sent["markdown_text"]).filter(|word| word.contains(char::is_alphabetic));
    let lost = shown
        .flat_map(|(_, value)| stable_words(value))
        .chain(markdown)
        .find(|word| !kept.contains(word))?;
    Some(format!("The stored message lacks \"{lost}\"."))
}

/// What the stored text has beyond what was sent. A shortening that Slack did not apply has lost no word.
pub fn surplus(sent: &Value, stored: &Value) -> Option<String> {
    let sent: HashSet<_> = words(sent["text"].as_str().filter(|text| !text.is_empty())?).collect();
    // Slack's own additions are `<links and mentions>` and `&entities;`.
    let outside_markup: Vec<_> = stored["text"]
        .as_str()?
        .split('<')
        .map(|piece| piece.split_once('>').map_or(piece, |(_, rest)| rest))
        .collect();
    let plain = Value::from(outside_markup.join(" "));
    let word = stable_words(&plain)
        .find(|word| !sent.contains(word) && !["amp", "lt", "gt"].contains(word))?;
    Some(format!("The stored text still has \"{word}\"."))
}

/// Every key and value, at any depth.
fn members(value: &Value) -> Vec<(&str, &Value)> {
    match value {
        Value::Object(object) => object
            .iter()
            .flat_map(|(key, value)| [vec![(key.as_str(), value)], members(value)])
            .flatten()
            .collect(),
        Value::Array(items) => items.iter().flat_map(members).collect(),
        _ => Vec::new(),
    }
}

/// Slack turns `@name` and `#channel` into ids, and may rename an `:emoji:` or a code block's language.
fn stable_words(text: &Value) -> impl Iterator<Item = &str> {
    let is_stable = |piece: &&str| {
        let names_a_channel = piece
            .split('#')
            .skip(1)
            .any(|rest| rest.starts_with(char::is_alphabetic));
        !piece.contains('@')
            && !names_a_channel
            && !piece.starts_with(':')
            && !piece.starts_with("```")
    };
    text.as_str()
        .unwrap_or_default()
        .split_whitespace()
        .filter(is_stable)
        .flat_map(words)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lost_field_or_ticket_number_is_a_difference() {
        let attached = |attachment| json!({"attachments": [attachment]});
        let sent =
            attached(json!({"title": "Bilanz", "fields": [{"title": "Umsatz", "value": "12"}]}));
        assert!(
            difference(
                &sent,
                &attached(json!({"title": "Bilanz", "fields": [{"title": "Umsatz"}]}))
            )
            .is_some()
        );
        let sent = json!({"text": "Ticket #4711 in #support"});
        assert_eq!(
            difference(&sent, &json!({"text": "Ticket #4711 in <#C1>"})),
            None
        );
        assert!(difference(&sent, &json!({"text": "Ticket in <#C1>"})).is_some());
    }

    #[test]
    fn a_shortening_that_was_not_applied_is_a_difference() {
        let sent = json!({"text": "Q&A mit @anna auf example.com ist heute"});
        let stored = |end| json!({"text": format!("Q&amp;A mit <@U1> auf <http://example.com|example.com> ist {end}")});
        assert_eq!(surplus(&sent, &stored("heute")), None);
        assert!(surplus(&sent, &stored("nicht heute")).is_some());
    }

    #[test]
    fn words_lost_from_blocks_or_markdown_are_a_difference() {
        let blocks = json!({"blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": "Q&A *heute*"}}]});
        assert_eq!(
            difference(
                &blocks,
                &json!({"blocks": [{"block_id": "x", "text": {"text": "Q&amp;A *heute*"}}]})
            ),
            None
        );
        assert!(difference(&blocks, &json!({"blocks": [{"type": "divider"}]})).is_some());

        let markdown = json!({"markdown_text": "1. **Fertig**"});
        assert_eq!(
            difference(
                &markdown,
                &json!({"blocks": [{"elements": [{"text": "Fertig"}]}]})
            ),
            None
        );
        assert!(difference(&markdown, &json!({"text": ""})).is_some());
    }
}
