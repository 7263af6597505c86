//! Checks an object's fields by name and type. Unlike serde's, these errors never repeat a value,
//! because input that is refused has not been scanned.

use chrono::{DateTime, SubsecRound, Utc};
use serde_json::{Value, json};

/// Input that is refused before anything is stored.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Invalid {
    pub code: &'static str,
    pub message: String,
}

impl Invalid {
    pub const TOO_LARGE: &str = "too_large";

    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
        }
    }

    pub fn missing(path: &str) -> Self {
        Self::new("missing_field", format!("`{path}` is missing. Add it."))
    }
}

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    /// Text, which [`time`] reads.
    Time,
    Flag,
    Id,
    Count,
    Object,
    Texts,
    /// Numeric ids or names.
    Terms,
    Any,
    Objects,
    OneOf(&'static [&'static str]),
}

impl Shape {
    fn fits(self, value: &Value) -> bool {
        let all = |shape: Self| {
            value
                .as_array()
                .is_some_and(|items| items.iter().all(|item| shape.fits(item)))
        };
        match self {
            Self::Text | Self::Time => value.is_string(),
            Self::Flag => value.is_boolean(),
            Self::Id | Self::Count => value.is_u64(),
            Self::Object => value.is_object(),
            Self::Texts => all(Self::Text),
            Self::Terms => value.as_array().is_some_and(|items| {
                items
                    .iter()
                    .all(|item| item.is_u64() || is_filled(item) && item.is_string())
            }),
            Self::Any => true,
            Self::Objects => all(Self::Object),
            Self::OneOf(words) => value.as_str().is_some_and(|word| words.contains(&word)),
        }
    }

    pub fn json_schema(self) -> Value {
        match self {
            Self::Text => json!({"type": "string"}),
            Self::Time => json!({"type": "string", "format": "date-time"}),
            Self::Flag => json!({"type": "boolean"}),
            Self::Id | Self::Count => json!({"type": "integer", "minimum": 0}),
            Self::Object => json!({"type": "object"}),
            Self::Texts => json!({"type": "array", "items": {"type": "string"}}),
            Self::Terms => json!({"type": "array", "items": {"type": ["integer", "string"]}}),
            Self::Objects => json!({"type": "array", "items": {"type": "object"}}),
            Self::Any => json!({}),
            Self::OneOf(words) => json!({"type": "string", "enum": words}),
        }
    }

    fn in_words(self) -> String {
        match self {
            Self::Text | Self::Time => "a string".into(),
            Self::Flag => "true or false".into(),
            Self::Id => "a numeric id".into(),
            Self::Count => "a whole number".into(),
            Self::Object => "an object".into(),
            Self::Texts => "an array of strings".into(),
            Self::Terms => "an array of numeric ids or names".into(),
            Self::Any => "any value".into(),
            Self::Objects => "an array of objects".into(),
            Self::OneOf(words) => format!("one of: {}", words.join(", ")),
        }
    }
}

pub type Field = (&'static str, Shape);

/// Every field is optional, and `null` counts as left out. `prefix` leads each name in messages.
pub fn check(object: &Value, prefix: &str, known: &[(&str, Shape)]) -> Result<(), Invalid> {
    let members = object
        .as_object()
        .ok_or_else(|| Invalid::new("wrong_type", "The body must be a JSON object."))?;
    for (name, value) in members {
        let Some((_, shape)) = known.iter().find(|(known, _)| known == name) else {
            let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
            let which =
                quotable(name).map_or_else(|| "A field".into(), |name| format!("`{prefix}{name}`"));
            let message = format!(
                "{which} is not known here. The fields are: {}.",
                names.join(", ")
            );
            return Err(Invalid::new("unknown_field", message));
        };
        if !value.is_null() && !shape.fits(value) {
            return Err(Invalid::new(
                "wrong_type",
                format!("`{prefix}{name}` must be {}.", shape.in_words()),
            ));
        }
    }
    Ok(())
}

/// To the microsecond, as Postgres keeps it.
pub fn time(object: &Value, name: &str) -> Result<Option<DateTime<Utc>>, Invalid> {
    let invalid = |_| {
        Invalid::new(
            "invalid_value",
            format!(
                "`{name}` must be an RFC 3339 time with its offset, such as 2030-05-01T09:00:00+02:00."
            ),
        )
    };
    object[name]
        .as_str()
        .map(|text| {
            DateTime::parse_from_rfc3339(text)
                .map(|time| time.to_utc().trunc_subsecs(6))
                .map_err(invalid)
        })
        .transpose()
}

/// The name, if it is too plain to be a credential and so may be repeated in an error.
pub fn quotable(name: &str) -> Option<&str> {
    let plain_word =
        |word: &str| word.len() <= 15 && word.bytes().all(|byte| byte.is_ascii_alphabetic());
    (name.len() <= 32 && name.split(['_', '-']).all(plain_word)).then_some(name)
}

/// One or more ASCII letters, digits, `_` and `-`.
pub fn is_slug(name: &str) -> bool {
    !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

/// Whether a string or array field is there and has something in it.
pub fn is_filled(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.trim().is_empty())
        || value.as_array().is_some_and(|items| !items.is_empty())
}

/// The JSON Pointer of a member, from that of its object.
pub fn pointer_to(object: &str, key: &str) -> String {
    format!("{object}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// Each value that has none inside it, by its JSON Pointer.
pub fn leaves(content: &Value) -> Vec<(String, &Value)> {
    fn collect<'a>(value: &'a Value, pointer: String, found: &mut Vec<(String, &'a Value)>) {
        match value {
            Value::Object(members) if !members.is_empty() => members
                .iter()
                .for_each(|(key, member)| collect(member, pointer_to(&pointer, key), found)),
            Value::Array(items) if !items.is_empty() => items
                .iter()
                .enumerate()
                .for_each(|(index, item)| collect(item, format!("{pointer}/{index}"), found)),
            leaf => found.push((pointer, leaf)),
        }
    }
    let mut found = Vec::new();
    collect(content, String::new(), &mut found);
    found
}
