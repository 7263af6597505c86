//! Changing or removing a post that exists, in the same steps for every kind: look, repeat the last
//! check, write, read back.
//!
//! No destination offers a conditional write, so an edit between the look and the write can be lost.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;

use super::{Delivery, Progress};
use crate::draft::{Change, Live, Outcome, Receipt, Trouble, Wish};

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

    /// What `live` has lost of what was sent.
    fn difference(&self, sent: &Value, live: &Value) -> Option<Trouble>;

    /// After this long, an attempt's requests are taken to have ended on the server too.
    fn settling_time(&self) -> Duration;
}

pub async fn apply(
    editor: &dyn Editor,
    change: &Change,
    delivery: &Delivery<'_>,
    progress: &dyn Progress,
) -> Outcome {
    let (id, content) = (change.remote_id.as_str(), delivery.content);
    let before = match editor.fetch(id, content).await {
        Ok(before) => before,
        // Nothing has been written.
        Err(Outcome::Unknown(trouble)) => return Outcome::Retry(trouble),
        Err(outcome) => return outcome,
    };
    if !is_untouched(change, before.as_ref()) {
        let earlier_attempt = delivery
            .checkpoint
            .map(|_| compare(editor, change, content, before.as_ref()));
        return earlier_attempt.filter(|outcome| matches!(outcome, Outcome::Verified(_))).unwrap_or_else(|| {
            Outcome::Failed(Trouble::new("post_changed", "The post was changed or removed after this draft was judged, so it was left as it is."))
        });
    }
    if !progress.save(Value::Bool(true)).await {
        return Outcome::Retry(Trouble::new("halted", "The last check stopped the change."));
    }
    let written = match change.wish {
        Wish::Update => editor.update(id, content).await,
        Wish::Remove => editor.remove(id, content, change.for_good).await,
    };
    if let Err(outcome) = written {
        return outcome;
    }
    match editor.fetch(id, content).await {
        Ok(after) => compare(editor, change, content, after.as_ref()),
        Err(outcome) => Outcome::Unknown(Trouble::new(
            "not_read_back",
            outcome.trouble().map_or("", |cause| &cause.detail),
        )),
    }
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
    if delivery.checkpoint.is_some() && !is_untouched(change, now.as_ref()) {
        return Some(compare(editor, change, delivery.content, now.as_ref()));
    }
    (delivery.age >= editor.settling_time()).then(|| {
        Outcome::Retry(Trouble::new(
            "not_published",
            "The destination shows that the change was not made.",
        ))
    })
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
