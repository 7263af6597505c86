//! A draft as an agent hands it in, and the limits on its size and shape.

use serde_json::{Value, json};
use url::Url;

use super::fields::{self, Field, Invalid, Shape};
use super::file::MAX_FILE_BYTES;
use super::{Action, Change, DraftId, File, Live, Wish, hash_canonical};

/// Leaves room for files in base64, and for [`MAX_TEXT_BYTES`] written in JSON escapes.
pub const MAX_REQUEST_BYTES: usize = MAX_FILE_BYTES / 2 * 3 + 4 * MAX_TEXT_BYTES;
const MAX_CALLBACK_BYTES: usize = 2048;
const MAX_TEXT_BYTES: usize = 2 << 20;
const MAX_DEPTH: usize = 64;
const MAX_VALUES: usize = 100_000;
/// Each finding repeats the path to its field.
const MAX_PATH_BYTES: usize = 1024;
const MAX_LABELS: usize = 16;
const MAX_LABEL_BYTES: usize = 128;

pub const REVISION_FIELDS: &[Field] = FIELDS.split_at(6).0.split_at(1).1;
pub const FIELDS: &[Field] = &[
    ("destination", Shape::Text),
    ("content", Shape::Object),
    ("labels", Shape::Texts),
    ("publish_at", Shape::Time),
    ("expires_at", Shape::Time),
    ("files", Shape::Objects),
    ("reply_to", Shape::Text),
    ("callback_url", Shape::Text),
    ("operation", Shape::OneOf(&["create", "update", "retract"])),
    ("remote_id", Shape::Text),
    ("version", Shape::Text),
];

pub struct Submission {
    pub destination: String,
    pub action: Action,
    pub callback_url: Option<Url>,
    /// Of its text, keys and files, for budgets.
    pub bytes: usize,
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
        let change = change(&request)?;
        let content = match request["content"].take() {
            Value::Null
                if change
                    .as_ref()
                    .is_some_and(|change| change.wish == Wish::Remove) =>
            {
                json!({})
            }
            Value::Null => return Err(Invalid::missing("content")),
            content => content,
        };
        let action = Action {
            content,
            labels: labels(&request["labels"])?,
            publish_at: fields::time(&request, "publish_at")?,
            expires_at: fields::time(&request, "expires_at")?,
            change,
            files: File::all_from_json(&request["files"])?,
            reply_to: request["reply_to"].as_str().map(draft_id).transpose()?,
            follows: None,
            adds_nothing: false,
            hash_key: rand::random(),
        };
        let callback_url = request["callback_url"]
            .as_str()
            .map(callback_url)
            .transpose()?;
        Ok(Self {
            callback_url,
            ..Self::new(destination, action)?
        })
    }

    /// `action` with the fields of `request` in place of its own.
    pub fn revising(
        destination: String,
        mut action: Action,
        mut request: Value,
    ) -> Result<Self, Invalid> {
        fields::check(&request, "", REVISION_FIELDS)?;
        if REVISION_FIELDS
            .iter()
            .all(|(name, _)| request[name].is_null())
        {
            return Err(Invalid::missing("content"));
        } else if request["content"].is_object() {
            action.content = request["content"].take();
        }
        if !request["labels"].is_null() {
            action.labels = labels(&request["labels"])?;
        }
        if !request["files"].is_null() {
            action.files = File::all_from_json(&request["files"])?;
        }
        action.publish_at = fields::time(&request, "publish_at")?.or(action.publish_at);
        action.expires_at = fields::time(&request, "expires_at")?.or(action.expires_at);
        Self::new(destination, action)
    }

    pub fn new(destination: String, action: Action) -> Result<Self, Invalid> {
        if action
            .expires_at
            .is_some_and(|end| Some(end) <= action.publish_at)
        {
            return Err(Invalid::new(
                "invalid_value",
                "`expires_at` must be later than `publish_at`.",
            ));
        }
        File::check_all(&action.files)?;
        let mut tally = Tally::default();
        tally.add(&action.content, 1, 0)?;
        let bytes = tally.text_bytes
            + tally.key_bytes
            + action.files.iter().map(|file| file.size).sum::<usize>();
        Ok(Self {
            destination,
            action,
            callback_url: None,
            bytes,
            weight: bytes + 8 * tally.values,
        })
    }

    /// An unkeyed hash of all that was asked for, by which a repeat is recognised. A repeat may bring another callback.
    pub fn request_hash(&self) -> [u8; 32] {
        let Action {
            content,
            labels,
            publish_at,
            expires_at,
            change,
            files,
            reply_to,
            ..
        } = &self.action;
        hash_canonical(
            content,
            (
                &self.destination,
                labels,
                publish_at,
                expires_at,
                change,
                files,
                reply_to,
            ),
        )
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

fn change(request: &Value) -> Result<Option<Change>, Invalid> {
    let (remote_id, version) = (request["remote_id"].as_str(), request["version"].as_str());
    let wish = match request["operation"].as_str() {
        Some("update") => Wish::Update,
        Some("retract") => Wish::Remove,
        _ if remote_id.or(version).is_none() => return Ok(None),
        _ => {
            return Err(Invalid::new(
                "invalid_value",
                "`remote_id` and `version` go with the `operation` update or retract.",
            ));
        }
    };
    if version.is_some_and(|version| !Live::could_have_version(version)) {
        return Err(Invalid::new(
            "invalid_value",
            "`version` must be the one that pubgate gave for the post.",
        ));
    }
    let remote_id = remote_id.ok_or_else(|| Invalid::missing("remote_id"))?;
    Ok(Some(Change::new(
        wish,
        remote_id.to_owned(),
        version.map(str::to_owned),
    )))
}

fn draft_id(text: &str) -> Result<DraftId, Invalid> {
    text.parse()
        .map(DraftId)
        .map_err(|_| Invalid::new("invalid_value", "`reply_to` is the id of an earlier draft."))
}

fn callback_url(text: &str) -> Result<Url, Invalid> {
    let url = Some(text)
        .filter(|text| text.len() <= MAX_CALLBACK_BYTES)
        .and_then(|text| text.parse().ok());
    url.ok_or_else(|| {
        Invalid::new(
            "invalid_value",
            format!("`callback_url` must be a URL of up to {MAX_CALLBACK_BYTES} bytes."),
        )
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
