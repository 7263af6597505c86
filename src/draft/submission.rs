//! A draft as an agent hands it in, and the limits on its size and shape.

use chrono::{DateTime, Utc};
use serde_json::Value;

use super::fields::{self, Field, Invalid, Shape};

/// Leaves room for [`MAX_TEXT_BYTES`] written entirely in JSON escapes.
pub const MAX_REQUEST_BYTES: usize = 8 << 20;
const MAX_TEXT_BYTES: usize = 2 << 20;
const MAX_DEPTH: usize = 64;
const MAX_VALUES: usize = 100_000;
/// Each finding repeats the path to its field.
const MAX_PATH_BYTES: usize = 1024;
const MAX_LABELS: usize = 16;
const MAX_LABEL_BYTES: usize = 128;

const FIELDS: &[Field] = &[
    ("destination", Shape::Text),
    ("content", Shape::Object),
    ("labels", Shape::Texts),
    ("publish_at", Shape::Text),
];

pub struct Submission {
    pub destination: String,
    pub content: Value,
    pub labels: Vec<String>,
    pub publish_at: Option<DateTime<Utc>>,
    /// Roughly how much work it is to scan and store.
    pub weight: usize,
}

impl Submission {
    pub fn from_json(mut request: Value) -> Result<Self, Invalid> {
        fields::check(&request, "", FIELDS)?;
        let destination = request["destination"]
            .as_str()
            .ok_or_else(|| Invalid::missing("destination"))?
            .to_owned();
        let content = request["content"].take();
        if content.is_null() {
            return Err(Invalid::missing("content"));
        }
        let mut tally = Tally::default();
        tally.add(&content, 1, 0)?;
        Ok(Self {
            destination,
            content,
            labels: labels(&request["labels"])?,
            publish_at: request["publish_at"].as_str().map(publish_at).transpose()?,
            weight: tally.text_bytes + tally.key_bytes + 8 * tally.values,
        })
    }

    /// For a request so deep that the JSON parser gives up before the limit here is checked.
    pub fn too_deep() -> Invalid {
        Invalid::new(
            "too_deep",
            format!("`content` is nested more than {MAX_DEPTH} levels deep. Flatten it."),
        )
    }
}

fn labels(given: &Value) -> Result<Vec<String>, Invalid> {
    let labels: Vec<_> = given
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect();
    if labels.len() > MAX_LABELS || labels.iter().any(|label| label.len() > MAX_LABEL_BYTES) {
        let message =
            format!("`labels` takes up to {MAX_LABELS} labels of {MAX_LABEL_BYTES} bytes each.");
        return Err(Invalid::new("invalid_value", message));
    }
    labels
        .into_iter()
        .map(|label| refuse_nul(label).map(|()| label.to_owned()))
        .collect()
}

fn publish_at(text: &str) -> Result<DateTime<Utc>, Invalid> {
    DateTime::parse_from_rfc3339(text).map(|time| time.to_utc()).map_err(|_| {
        let message = "`publish_at` must be an RFC 3339 time with its offset, such as 2030-05-01T09:00:00+02:00.";
        Invalid::new("invalid_value", message)
    })
}

fn refuse_nul(text: &str) -> Result<(), Invalid> {
    if text.contains('\0') {
        return Err(Invalid::new(
            "nul_character",
            "The draft contains a NUL character (\\u0000). Remove it.",
        ));
    }
    Ok(())
}

#[derive(Default)]
struct Tally {
    text_bytes: usize,
    key_bytes: usize,
    values: usize,
}

impl Tally {
    fn add(&mut self, value: &Value, depth: usize, path_bytes: usize) -> Result<(), Invalid> {
        self.values += 1;
        match value {
            Value::Null | Value::Bool(_) => {}
            Value::Number(number) => self.text_bytes += number.as_str().len(),
            Value::String(text) => {
                refuse_nul(text)?;
                self.text_bytes += text.len();
            }
            Value::Array(_) | Value::Object(_) if depth > MAX_DEPTH => {
                return Err(Submission::too_deep());
            }
            Value::Array(items) => {
                for item in items {
                    self.add(item, depth + 1, path_bytes)?;
                }
            }
            Value::Object(members) => {
                for (key, member) in members {
                    refuse_nul(key)?;
                    self.key_bytes += key.len();
                    self.add(member, depth + 1, path_bytes + key.len())?;
                }
            }
        }
        let excess = if self.text_bytes.max(self.key_bytes) > MAX_TEXT_BYTES {
            "more than 2 MB of text".to_owned()
        } else if self.values > MAX_VALUES {
            format!("more than {MAX_VALUES} values")
        } else if path_bytes > MAX_PATH_BYTES {
            format!("a key, or a path of keys, longer than {MAX_PATH_BYTES} bytes")
        } else {
            return Ok(());
        };
        Err(Invalid::new(
            Invalid::TOO_LARGE,
            format!("`content` is too large: it has {excess}. Shorten or split it."),
        ))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn code_for(content: Value) -> Option<&'static str> {
        Submission::from_json(json!({"destination": "d", "content": content}))
            .err()
            .map(|e| e.code)
    }

    #[test]
    fn limits_are_exact() {
        let nested = |depth| (0..depth).fold(json!(true), |inner, _| json!({"a": inner}));
        assert_eq!(code_for(nested(MAX_DEPTH)), None);
        assert_eq!(code_for(nested(MAX_DEPTH + 1)), Some("too_deep"));

        let half = "x".repeat(MAX_TEXT_BYTES / 2);
        assert_eq!(code_for(json!({"a": half, "b": half})), None);
        assert_eq!(
            code_for(json!({"a": half, "b": half, "c": "x"})),
            Some("too_large")
        );
    }

    #[test]
    fn nul_is_refused_in_keys_and_values() {
        assert_eq!(
            code_for(json!({"a": [{"b": "x\0"}]})),
            Some("nul_character")
        );
        assert_eq!(code_for(json!({"a\0": 1})), Some("nul_character"));
    }
}
