//! What a Slack message may contain, for the Web API and webhooks alike.

use serde_json::{Map, Value};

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
];
const METADATA: &[Field] = &[
    ("event_type", Shape::Text),
    ("event_payload", Shape::Object),
];

/// Past these Slack refuses, cuts or splits a message.
const LIMITS: [(&str, usize, &str); 4] = [
    ("text", 4000, "characters"),
    ("markdown_text", 12_000, "characters"),
    ("blocks", 50, "blocks"),
    ("attachments", 100, "attachments"),
];

pub fn check(content: &Value) -> Result<(), Invalid> {
    fields::check(content, "content.", FIELDS)?;
    if !LIMITS.iter().any(|(field, ..)| is_filled(&content[field])) {
        return Err(Invalid::new(
            "missing_field",
            "The message is empty. Add `content.text` or `content.blocks`.",
        ));
    }
    for (field, limit, unit) in LIMITS {
        let value = &content[field];
        let length = value
            .as_str()
            .map(|text| text.chars().count())
            .or(value.as_array().map(Vec::len));
        if length > Some(limit) {
            let message = format!(
                "`content.{field}` is too long: Slack takes {limit} {unit}. Send it as several messages."
            );
            return Err(Invalid::new("too_long_for_destination", message));
        }
    }
    check_metadata(&content["metadata"])
}

/// Slack drops metadata with any other event type, and the marker with it.
fn check_metadata(metadata: &Value) -> Result<(), Invalid> {
    if metadata.is_null() {
        return Ok(());
    }
    fields::check(metadata, "content.metadata.", METADATA)?;
    let plain = |name: &str| {
        !name.is_empty()
            && name
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
    };
    if !metadata["event_type"].as_str().is_some_and(plain) {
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
        .filter(|(_, value)| !value.is_null());
    let defaults = [
        ("unfurl_links", &Value::Bool(false)),
        ("unfurl_media", &Value::Bool(false)),
    ];
    Value::Object(
        defaults
            .into_iter()
            .chain(given)
            .map(|(name, value)| (name.to_owned(), value.clone()))
            .collect::<Map<_, _>>(),
    )
}
