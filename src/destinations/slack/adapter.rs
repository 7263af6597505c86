//! Posting a message, reading it back, and finding it again.

use std::time::Duration;

use async_trait::async_trait;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::api::Api;
use super::message;
use crate::destinations::{Adapter, Delivery, Editor, Progress};
use crate::draft::{Outcome, Receipt, Trouble};

const MARKER: &str = "pubgate_draft";
/// A new message can take a moment to show in the history.
const READ_BACK_PAUSES: [Duration; 3] = [
    Duration::ZERO,
    Duration::from_millis(300),
    Duration::from_secs(1),
];
/// Allows for our clock being ahead of Slack's.
const CLOCK_SLACK: Duration = Duration::from_secs(300);
const MAX_PAGES: usize = 20;

pub struct Slack {
    pub api: Api,
    pub per_second: f64,
    pub settling_time: Duration,
}

#[async_trait]
impl Adapter for Slack {
    fn target(&self) -> &str {
        &self.api.url
    }

    fn credential(&self) -> Option<&str> {
        Some(self.api.token.expose_secret())
    }

    fn pace(&self) -> Option<f64> {
        Some(self.per_second)
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    async fn send(&self, delivery: &Delivery<'_>, _: &dyn Progress) -> Outcome {
        let mut body = message::body(delivery.content);
        if body["metadata"].is_null() {
            body["metadata"] = json!({"event_type": MARKER});
        }
        body["metadata"]["event_payload"][MARKER] = json!(delivery.draft);
        let answer = match self.api.write("chat.postMessage", &body).await {
            Ok(answer) => answer,
            Err(outcome) => return outcome,
        };
        match (answer["channel"].as_str(), answer["ts"].as_str()) {
            (Some(channel), Some(ts)) => self.read_back(delivery, channel, ts).await,
            _ => Outcome::Unknown(Trouble::new(
                "unclear_answer",
                "Slack said ok, but named no message.",
            )),
        }
    }

    async fn find(&self, delivery: &Delivery<'_>) -> Option<Outcome> {
        let channel = delivery.content["channel"].as_str()?;
        let oldest = (chrono::Utc::now() - delivery.age - CLOCK_SLACK)
            .timestamp()
            .to_string();
        // Everyone in the workspace can read a marker, and so copy it.
        let us = self.api.read("auth.test", &[]).await.ok()?;
        let same = |ours: &Value, theirs: &Value| ours.is_string() && ours == theirs;
        let is_ours = |message: &Value| {
            has_marker(message, delivery)
                && (same(&us["bot_id"], &message["bot_id"])
                    || same(&us["user_id"], &message["user"]))
        };
        let message = self
            .search(channel, thread(delivery), &[("oldest", &oldest)], is_ours)
            .await
            .ok()??;
        Some(compare(
            delivery,
            &message,
            self.receipt(channel, message["ts"].as_str()?).await,
        ))
    }
}

impl Slack {
    async fn read_back(&self, delivery: &Delivery<'_>, channel: &str, ts: &str) -> Outcome {
        let mut last = Ok(None);
        for pause in READ_BACK_PAUSES {
            tokio::time::sleep(pause).await;
            last = self
                .search(
                    channel,
                    thread(delivery),
                    &[("oldest", ts), ("latest", ts)],
                    |message| message["ts"] == ts,
                )
                .await;
            // A refusal, such as a missing history scope, does not mend by waiting.
            if matches!(
                last,
                Ok(Some(_)) | Err(Outcome::Failed(_) | Outcome::Unavailable(..))
            ) {
                break;
            }
        }
        let receipt = self.receipt(channel, ts).await;
        match last {
            Ok(Some(message)) => compare(delivery, &message, receipt),
            Ok(None) => Outcome::Mismatch(
                receipt,
                Trouble::new("not_found", "Slack took the message, but does not show it."),
            ),
            Err(outcome) => Outcome::Accepted(
                receipt,
                outcome
                    .trouble()
                    .map(|cause| Trouble::new("not_read_back", &cause.detail)),
            ),
        }
    }

    /// Pages through the channel, or a thread, within `period`.
    pub(super) async fn search(
        &self,
        channel: &str,
        thread: Option<&str>,
        period: &[(&str, &str)],
        wanted: impl Fn(&Value) -> bool,
    ) -> Result<Option<Value>, Outcome> {
        let method = if thread.is_some() {
            "conversations.replies"
        } else {
            "conversations.history"
        };
        let mut cursor = String::new();
        for _ in 0..MAX_PAGES {
            let mut arguments = vec![
                ("channel", channel),
                ("inclusive", "true"),
                ("include_all_metadata", "true"),
                ("limit", "200"),
            ];
            arguments.extend(period);
            arguments.extend(thread.map(|ts| ("ts", ts)));
            arguments.extend(Some(("cursor", cursor.as_str())).filter(|_| !cursor.is_empty()));
            let page = self.api.read(method, &arguments).await?;
            if let Some(message) = page["messages"]
                .as_array()
                .into_iter()
                .flatten()
                .find(|message| wanted(message))
            {
                return Ok(Some(message.clone()));
            }
            match page["response_metadata"]["next_cursor"].as_str() {
                Some(next) if !next.is_empty() => cursor = next.to_owned(),
                _ => break,
            }
        }
        Ok(None)
    }

    pub(super) async fn receipt(&self, channel: &str, ts: &str) -> Receipt {
        let link = self
            .api
            .read(
                "chat.getPermalink",
                &[("channel", channel), ("message_ts", ts)],
            )
            .await
            .unwrap_or_default();
        Receipt {
            remote_id: Some(ts.to_owned()),
            url: link["permalink"].as_str().map(str::to_owned),
            version: None,
        }
    }
}

fn thread<'a>(delivery: &Delivery<'a>) -> Option<&'a str> {
    delivery.content["thread_ts"]
        .as_str()
        .filter(|ts| !ts.is_empty())
}

fn has_marker(message: &Value, delivery: &Delivery<'_>) -> bool {
    message["metadata"]["event_payload"][MARKER] == delivery.draft.to_string()
}

fn compare(delivery: &Delivery<'_>, message: &Value, receipt: Receipt) -> Outcome {
    let difference = if has_marker(message, delivery) {
        message::difference(delivery.content, message)
    } else {
        Some("The stored message lacks this draft's marker.".to_owned())
    };
    match difference {
        Some(difference) => Outcome::Mismatch(receipt, Trouble::new("content_differs", difference)),
        None => Outcome::Verified(receipt),
    }
}
