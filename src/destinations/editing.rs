//! Changing or removing a post that exists, in the same steps for every kind: look, repeat the last
//! check, write, read back.
//!
//! No destination offers a conditional write, so an edit between the look and the write can be lost.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;

use super::delivery::{resolved, with_parts};
use super::{Adapter, Delivery, Progress};
use crate::draft::{Change, Live, Outcome, Receipt, Trouble, Wish};

const WRITING: &str = "writing";

/// Each error is the outcome that the call has if it was a write.
#[async_trait]
pub trait Editor: Send + Sync {
    /// `None` if there is no such post. `content` says where to look.
    async fn fetch(&self, remote_id: &str, content: &Value) -> Result<Option<Live>, Outcome>;

    /// `content` is the whole post.
    async fn update(&self, remote_id: &str, content: &Value) -> Result<(), Outcome>;

    /// Into the trash, if there is one, unless it is `for_good`.
    async fn remove(&self, remote_id: &str, content: &Value, for_good: bool)
    -> Result<(), Outcome>;

    /// Removes a file or a further message that went with a post. One that is gone already is no error.
    async fn remove_part(&self, part: &str, content: &Value) -> Result<(), Outcome>;

    /// What `live` has lost of what was sent.
    fn difference(&self, sent: &Value, live: &Value) -> Option<Trouble>;

    /// After this long, an attempt's requests are taken to have ended on the server too.
    fn settling_time(&self) -> Duration;
}

pub async fn apply(
    adapter: &dyn Adapter,
    editor: &dyn Editor,
    change: &Change,
    delivery: &Delivery<'_>,
    progress: &dyn Progress,
) -> Result<Outcome, Outcome> {
    let id = change.remote_id.as_str();
    let before = editor
        .fetch(id, delivery.content)
        .await
        .map_err(Outcome::repeatable)?;
    let outcome = if is_untouched(change, before.as_ref()) {
        let (content, parts) = resolved(adapter, delivery, progress).await?;
        progress.save(WRITING, Value::Bool(true)).await?;
        match change.wish {
            Wish::Update => editor.update(id, &content).await?,
            Wish::Remove => editor.remove(id, &content, change.for_good).await?,
        }
        let after = editor
            .fetch(id, &content)
            .await
            .map_err(Outcome::not_read_back)?;
        with_parts(compare(editor, change, &content, after.as_ref()), parts)
    } else if change.has_only_parts_left(before.as_ref()) {
        compare(editor, change, delivery.content, None)
    } else {
        let changed = || {
            Outcome::Failed(Trouble::new(
                "post_changed",
                "The post was changed or removed after this draft was judged, so it was left as it is.",
            ))
        };
        earlier_outcome(editor, change, delivery, before.as_ref())
            .filter(|outcome| matches!(outcome, Outcome::Verified(_)))
            .ok_or_else(changed)?
    };
    for part in change
        .parts
        .iter()
        .filter(|_| matches!(outcome, Outcome::Verified(_)))
    {
        match editor.remove_part(part, delivery.content).await {
            Err(Outcome::Failed(cause)) => {
                let receipt = outcome.receipt().cloned().unwrap_or_default();
                return Ok(Outcome::Mismatch(
                    receipt,
                    Trouble::new(
                        "still_there",
                        format!(
                            "The post is taken back, but {part} is not: {}",
                            cause.detail
                        ),
                    ),
                ));
            }
            removed => removed.map_err(Outcome::repeatable)?,
        }
    }
    Ok(outcome)
}

/// What became of an attempt with an unknown outcome. Making the same change twice publishes nothing twice.
pub async fn find(
    editor: &dyn Editor,
    change: &Change,
    delivery: &Delivery<'_>,
) -> Option<Outcome> {
    let now = editor
        .fetch(&change.remote_id, delivery.content)
        .await
        .ok()?;
    let unfinished = || {
        Outcome::Retry(Trouble::new(
            "not_published",
            "The destination shows that the change is not complete.",
        ))
    };
    match earlier_outcome(editor, change, delivery, now.as_ref())
        .filter(|_| !is_untouched(change, now.as_ref()))
    {
        Some(Outcome::Verified(_)) if !change.parts.is_empty() => Some(unfinished()),
        None => (delivery.age >= editor.settling_time()).then(unfinished),
        outcome => outcome,
    }
}

/// `None` if no attempt has come as far as writing.
fn earlier_outcome(
    editor: &dyn Editor,
    change: &Change,
    delivery: &Delivery<'_>,
    now: Option<&Live>,
) -> Option<Outcome> {
    let (content, parts) = delivery.as_resolved();
    delivery
        .checkpoint
        .get(WRITING)
        .map(|_| with_parts(compare(editor, change, content, now), parts))
}

fn is_untouched(change: &Change, now: Option<&Live>) -> bool {
    now.is_some_and(|now| {
        change
            .live()
            .is_some_and(|seen| seen.version() == now.version())
    })
}

fn compare(editor: &dyn Editor, change: &Change, sent: &Value, now: Option<&Live>) -> Outcome {
    let receipt = Receipt {
        remote_id: Some(change.remote_id.clone()),
        url: now.and_then(|now| now.url.clone()),
        version: now.map(Live::version),
        parts: Vec::new(),
        answer: now.and_then(|now| now.answer.clone().map(Box::new)),
    };
    let difference = match (change.wish, now) {
        (Wish::Update, Some(now)) => editor.difference(sent, &now.content),
        (Wish::Update, None) => Some(Trouble::new("not_found", "The post is gone.")),
        (Wish::Remove, Some(_)) => Some(Trouble::new(
            "still_there",
            "The destination still shows the post.",
        )),
        (Wish::Remove, None) => None,
    };
    match difference {
        Some(difference) => Outcome::Mismatch(receipt, difference),
        None => Outcome::Verified(receipt),
    }
}
