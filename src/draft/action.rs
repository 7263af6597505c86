//! What a draft asks for, in one form for every door and destination.

use std::io::{BufWriter, Write};

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::{Basis, Change, DraftId, File, Wish};

/// The stored body of a revision. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Action {
    /// A JSON object, in the destination's own field names.
    pub content: Value,
    pub labels: Vec<String>,
    pub publish_at: Option<DateTime<Utc>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<DateTime<Utc>>,
    /// Set if it concerns a post that exists.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<File>,
    /// The draft in whose thread this one goes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<DraftId>,
    /// The rejected draft of which this is a new version.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<DraftId>,
    /// Set once the destination has shown that sending this would create nothing public on the side, such as a tag.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub adds_nothing: bool,
    /// Keys the action hash, which therefore says nothing once the content is erased.
    #[serde(with = "hex")]
    pub hash_key: [u8; 32],
}

impl Action {
    /// Binds this action to `circumstances`: who asks, where it goes and why it needs approval.
    pub fn hash(&self, circumstances: &Value) -> ActionHash {
        let parts = (
            Canonical(circumstances),
            Canonical(&self.content),
            &self.labels,
            self.publish_at,
            self.expires_at,
            (&self.files, self.reply_to, self.adds_nothing),
            self.change.as_ref().map(|change| {
                (
                    change.wish,
                    &change.remote_id,
                    &change.parts,
                    change.for_good,
                    change.live().map(|live| live.version()),
                )
            }),
        );
        ActionHash(hash_json(blake3::Hasher::new_keyed(&self.hash_key), &parts))
    }

    /// The text that it is about: for a removal, the post's.
    pub fn subject(&self) -> &Value {
        let removed = self
            .change
            .as_ref()
            .filter(|change| change.wish == Wish::Remove)
            .and_then(Change::live);
        removed.map_or(&self.content, |live| &live.content)
    }

    /// What stays when it is erased: the fields by which its post is found again, if they are no free text.
    pub fn erased(&self, channel: Option<&str>) -> Self {
        let is_code = |text: &&str| {
            text.len() <= 20
                && text
                    .bytes()
                    .all(|byte| byte.is_ascii_lowercase() || b"_-".contains(&byte))
        };
        let address = [
            ("channel", channel),
            ("type", self.content["type"].as_str().filter(is_code)),
        ];
        Self {
            content: address
                .into_iter()
                .filter_map(|(name, value)| Some((name, value?)))
                .collect(),
            ..Self::default()
        }
    }

    /// The same request as a new revision: under a new hash, and with its post still to be looked at.
    pub fn afresh(mut self) -> Self {
        if let Some(change) = &mut self.change
            && let (Basis::Live { asked, .. }, Some(fields)) = (
                std::mem::take(&mut change.basis),
                self.content.as_object_mut(),
            )
        {
            fields.retain(|name, _| asked.contains(name));
        }
        Self {
            hash_key: rand::random(),
            adds_nothing: false,
            ..self
        }
    }
}

/// Names exactly one action. Approvals and audit events refer to it.
#[derive(schemars::JsonSchema, Debug, Clone, Copy, PartialEq, Eq, Serialize, sqlx::Type)]
#[sqlx(transparent)]
pub struct ActionHash(
    #[serde(with = "hex")]
    #[schemars(with = "String")]
    [u8; 32],
);

impl std::fmt::Display for ActionHash {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&hex::encode(self.0))
    }
}

/// Drafts that queue together: those for one channel, or one destination without channels.
#[derive(Debug, Clone, PartialEq, Eq, Hash, sqlx::Type)]
#[sqlx(transparent)]
pub struct Lane(String);

impl std::fmt::Display for Lane {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Lane {
    pub fn new(destination: &str, channel: Option<&str>) -> Self {
        Self(channel.map_or_else(
            || destination.to_owned(),
            |channel| format!("{destination}/{channel}"),
        ))
    }
}

/// An unkeyed hash of `value` and `rest` that ignores the order of `value`'s keys.
pub fn hash_canonical(value: &Value, rest: impl Serialize) -> [u8; 32] {
    hash_json(blake3::Hasher::new(), &(Canonical(value), rest))
}

fn hash_json(hasher: blake3::Hasher, value: &impl Serialize) -> [u8; 32] {
    let mut writer = BufWriter::with_capacity(4096, hasher);
    serde_json::to_writer(&mut writer, value).expect("JSON values serialise");
    writer.flush().expect("hashing cannot fail");
    writer.get_ref().finalize().into()
}

/// Serialises with sorted keys.
struct Canonical<'a>(&'a Value);

impl Serialize for Canonical<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => serializer.collect_seq(items.iter().map(Canonical)),
            Value::Object(members) => {
                let mut members: Vec<_> = members
                    .iter()
                    .map(|(key, value)| (key, Canonical(value)))
                    .collect();
                members.sort_unstable_by_key(|(key, _)| *key);
                serializer.collect_map(members)
            }
            scalar => scalar.serialize(serializer),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn action(content: Value) -> Action {
        Action {
            content,
            hash_key: [7; 32],
            ..Action::default()
        }
    }

    #[test]
    fn the_hash_ignores_key_order_and_nothing_else() {
        let here = json!({"target": "a"});
        let original = action(json!({"a": 1, "b": [{"c": 2, "d": 3}]}));
        let hash = original.hash(&here);
        assert_eq!(
            hash,
            action(json!({"b": [{"d": 3, "c": 2}], "a": 1})).hash(&here)
        );

        assert_ne!(hash, original.hash(&json!({"target": "b"})));
        for changed in [
            action(json!({"a": 1, "b": [{"c": 3, "d": 2}]})),
            Action {
                labels: vec!["statement".into()],
                ..original.clone()
            },
            Action {
                publish_at: Some(Utc::now()),
                ..original.clone()
            },
            Action {
                expires_at: Some(Utc::now()),
                ..original.clone()
            },
            Action {
                change: Some(Change::new(Wish::Update, "7".into(), None)),
                ..original.clone()
            },
            Action {
                hash_key: [8; 32],
                ..original.clone()
            },
        ] {
            assert_ne!(hash, changed.hash(&here));
        }
    }
}
