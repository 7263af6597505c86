//! A call's arguments, whether they came as JSON, a form or a query.

use axum::http::header::CONTENT_TYPE;
use axum::http::request::Parts;
use serde_json::{Map, Value};

use crate::api::extract::json_of;
use crate::draft::Invalid;

/// In a form these are JSON inside a string, and Python's client lets callers pass them so in JSON too.
const STRUCTURED: [&str; 4] = ["blocks", "attachments", "metadata", "files"];
const FLAGS: [&str; 6] = [
    "reply_broadcast",
    "mrkdwn",
    "link_names",
    "unfurl_links",
    "unfurl_media",
    "split",
];
/// Clients add these by themselves, and they change nothing for an app's own token.
const WITHOUT_EFFECT: [&str; 3] = ["as_user", "team_id", "timeout"];

pub struct Arguments(Map<String, Value>);

impl Arguments {
    /// The body's beat the query's. Whichever wins is what gets scanned.
    pub fn parse(parts: &Parts, body: &[u8]) -> Result<Self, Invalid> {
        let mut arguments = form(parts.uri.query().unwrap_or_default().as_bytes())?;
        let media_type = parts
            .headers
            .get(CONTENT_TYPE)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default()
            .to_lowercase();
        arguments.extend(match body {
            [] => Map::new(),
            _ if media_type.starts_with("application/json") => object(json_of(body)?)?,
            _ if media_type.starts_with("application/x-www-form-urlencoded") => form(body)?,
            _ => {
                return Err(Invalid::new(
                    "invalid_post_type",
                    "Send the arguments as JSON or as a URL-encoded form.",
                ));
            }
        });
        Ok(Self(arguments))
    }

    /// JSON, whatever it claims to be, or a form with that as its `payload`.
    pub fn of_webhook(body: &[u8]) -> Result<Self, Invalid> {
        let payload = if body.starts_with(b"payload=") {
            form(body)?.remove("payload")
        } else {
            None
        };
        Ok(Self(object(json_of(
            payload
                .as_ref()
                .and_then(Value::as_str)
                .map_or(body, str::as_bytes),
        )?)?))
    }

    /// A number counts as its digits, since clients are loose about timestamps.
    pub fn take_text(&mut self, name: &str) -> Option<String> {
        match self.0.shift_remove(name)? {
            Value::String(text) => Some(text),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    pub fn require(&mut self, name: &str) -> Result<String, Invalid> {
        self.take_text(name).ok_or_else(|| Invalid::missing(name))
    }

    pub fn or_insert(&mut self, name: &str, text: &str) {
        if self.0.get(name).is_none_or(Value::is_null) {
            self.0.insert(name.to_owned(), text.into());
        }
    }

    /// What is left, in the types that JSON would have had. The destination then refuses what it does not know.
    pub fn into_content(self) -> Result<Value, Invalid> {
        let typed = |(name, value): (String, Value)| {
            let is = |names: &[&str]| names.contains(&name.as_str());
            let value = match value {
                Value::String(json) if is(&STRUCTURED) => json_of(json.as_bytes())?,
                Value::String(word) if is(&FLAGS) => {
                    flag(&word.to_lowercase()).unwrap_or(word.into())
                }
                Value::Number(number) if is(&FLAGS) => {
                    flag(number.as_str()).unwrap_or(number.into())
                }
                Value::Number(number) if is(&["thread_ts", "text"]) => number.to_string().into(),
                value => value,
            };
            Ok((name, value))
        };
        self.0
            .into_iter()
            .filter(|(name, value)| !value.is_null() && !WITHOUT_EFFECT.contains(&name.as_str()))
            .map(typed)
            .collect()
    }
}

fn flag(word: &str) -> Option<Value> {
    match word {
        "1" | "true" => Some(true.into()),
        "0" | "false" => Some(false.into()),
        _ => None,
    }
}

fn object(value: Value) -> Result<Map<String, Value>, Invalid> {
    match value {
        Value::Object(members) => Ok(members),
        _ => Err(Invalid::new(
            "wrong_type",
            "The body must be a JSON object.",
        )),
    }
}

fn form(encoded: &[u8]) -> Result<Map<String, Value>, Invalid> {
    Ok(crate::api::extract::form_of(encoded)?
        .into_iter()
        .map(|(name, value)| (name, value.into()))
        .collect())
}
