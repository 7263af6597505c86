//! Changing and deleting a message.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::{Value, json};

use super::adapter::Slack;
use super::{api, message};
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
                        answer: Some(json!({"text": message["text"], "message": message})),
                    }));
                }
                Ok(None) => {}
                Err(Outcome::Failed(cause)) if cause.detail == "thread_not_found" => {}
                Err(outcome) if api::lacks_scope(&outcome) => {
                    return Err(Outcome::Failed(Trouble::new("refused", "missing_scope")));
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

    async fn remove_part(&self, part: &str, content: &Value) -> Result<(), Outcome> {
        let removed = if part.starts_with('F') {
            self.api
                .write("files.delete", &json!({"file": part}))
                .await
                .map(drop)
        } else {
            self.remove(part, content, true).await
        };
        match removed {
            Err(Outcome::Failed(cause))
                if ["message_not_found", "file_not_found", "file_deleted"]
                    .contains(&&*cause.detail) =>
            {
                Ok(())
            }
            removed => removed,
        }
    }

    fn difference(&self, sent: &Value, live: &Value) -> Option<Trouble> {
        message::difference(sent, live)
            .or_else(|| message::surplus(sent, live))
            .map(|difference| Trouble::new("content_differs", difference))
    }

    fn settling_time(&self) -> Duration {
        self.settling_time
    }
}
