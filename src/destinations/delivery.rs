//! One attempt at a draft, in the same steps for every kind: create what the post refers to, then
//! make or change the post.

use std::borrow::Cow;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::{Adapter, editing};
use crate::draft::{Change, DraftId, File, Outcome, Trouble};

const RESOLVED: &str = "resolved";

#[derive(Clone, Copy)]
pub struct Delivery<'a> {
    pub draft: DraftId,
    /// Counted from 1.
    pub attempt: i32,
    /// How long ago the attempt began.
    pub age: Duration,
    pub content: &'a Value,
    /// They have their bytes only while the attempt is being made.
    pub files: &'a [File],
    pub change: Option<&'a Change>,
    /// The remote id of the message in whose thread it goes.
    pub parent: Option<&'a str>,
    /// Whether its verdict took it to create nothing public on the side.
    pub adds_nothing: bool,
    /// What earlier attempts, or the one that is being looked into, gave to [`Progress::save`].
    pub checkpoint: &'a Value,
}

impl<'a> Delivery<'a> {
    /// The content as it was last sent, and the parts that went with it.
    pub(super) fn as_resolved(&self) -> (&'a Value, Vec<String>) {
        let resolved = &self.checkpoint[RESOLVED];
        (
            resolved.get("content").unwrap_or(self.content),
            serde_json::from_value(resolved["parts"].clone()).unwrap_or_default(),
        )
    }
}

/// For adapters that write more than once.
#[async_trait]
pub trait Progress: Sync {
    /// Commits one entry of the checkpoint, and repeats the last check. After an error, write nothing more.
    async fn save(&self, key: &'static str, value: Value) -> Result<(), Outcome>;
}

/// What [`Progress::save`] answers once the last check fails.
pub fn halted() -> Outcome {
    Outcome::Retry(Trouble::new(
        "halted",
        "The last check stopped it before the next step.",
    ))
}

pub async fn send(
    adapter: &dyn Adapter,
    delivery: &Delivery<'_>,
    progress: &dyn Progress,
) -> Outcome {
    let steps = async {
        match (delivery.change, adapter.editor()) {
            (None, _) => {
                let (content, parts) = resolved(adapter, delivery, progress).await?;
                Ok(with_parts(
                    adapter
                        .send(
                            &Delivery {
                                content: &content,
                                ..*delivery
                            },
                            progress,
                        )
                        .await,
                    parts,
                ))
            }
            (Some(change), Some(editor)) => {
                editing::apply(adapter, editor, change, delivery, progress).await
            }
            (Some(_), None) => Err(Outcome::Failed(Trouble::new(
                "refused",
                "This destination cannot change posts.",
            ))),
        }
    };
    steps.await.unwrap_or_else(|outcome| outcome)
}

/// Looks for what an attempt with an unknown outcome did. `None` if that cannot be told yet.
pub async fn find(adapter: &dyn Adapter, delivery: &Delivery<'_>) -> Option<Outcome> {
    let (content, parts) = delivery.as_resolved();
    match delivery.change {
        None => Some(with_parts(
            adapter
                .find(&Delivery {
                    content,
                    ..*delivery
                })
                .await?,
            parts,
        )),
        Some(change) => editing::find(adapter.editor()?, change, delivery).await,
    }
}

/// The first attempt that gets this far decides, and later ones use what it made.
pub(super) async fn resolved<'a>(
    adapter: &dyn Adapter,
    delivery: &Delivery<'a>,
    progress: &dyn Progress,
) -> Result<(Cow<'a, Value>, Vec<String>), Outcome> {
    if delivery.checkpoint.get(RESOLVED).is_none()
        && let Some((content, parts)) = adapter.resolve(delivery, progress).await?
    {
        progress
            .save(RESOLVED, json!({"content": content, "parts": parts}))
            .await?;
        return Ok((Cow::Owned(content), parts));
    }
    let (content, parts) = delivery.as_resolved();
    Ok((Cow::Borrowed(content), parts))
}

pub(super) fn with_parts(mut outcome: Outcome, parts: Vec<String>) -> Outcome {
    if let Some(receipt) = outcome.receipt_mut() {
        receipt.parts.extend(parts);
    }
    outcome
}
