//! Changing and deleting a message.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::adapter::Slack;
use super::message;
use crate::destinations::Editor;
use crate::draft::{Live, Outcome, Trouble};

#[async_trait]
impl Editor for Slack {
    /// The history has no replies, and a thread can be asked for by any of its messages.
    async fn fetch(&self, ts: &str, content: &Value) -> Result<Option<Live>, Outcome> {
        let channel = content["channel"].as_str().unwrap_or_default();
        let period = [("oldest", ts), ("latest", ts)];
        for thread in [None, Some(ts)] {
            match self
                .search(channel, thread, &period, |message| message["ts"] == ts)
                .await
            {
                // What is left of a deleted message that has replies.
                Ok(Some(message)) if message["subtype"] == "tombstone" => break,
                Ok(Some(message)) => {
                    return Ok(Some(Live {
                        content: message::editable(channel, &message),
                        url: self.receipt(channel, ts).await.url,
                    }));
                }
                Ok(None) => {}
                Err(Outcome::Failed(cause)) if cause.detail == "thread_not_found" => {}
                Err(Outcome::Unavailable(cause, _)) if cause.detail == "missing_scope" => {
                    return Err(Outcome::Failed(cause));
                }
                Err(outcome) => return Err(outcome),
            }
        }
        Ok(None)
    }

    async fn update(&self, ts: &str, content: &Value) -> Result<(), Outcome> {
        let mut body = content.clone();
        body["ts"] = json!(ts);
        self.api.write("chat.update", &body).await.map(drop)
    }

    async fn remove(&self, ts: &str, content: &Value, _: bool) -> Result<(), Outcome> {
        self.api
            .write(
                "chat.delete",
                &json!({"channel": content["channel"], "ts": ts}),
            )
            .await
            .map(drop)
    }

    fn difference(&self, sent: &Value, live: &Value) -> Option<Trouble> {
        message::difference(sent, live)
            .map(|difference| Trouble::new("content_differs", difference))
    }

    fn settling_time(&self) -> Duration {
        self.settling_time
    }
}
