//! Finding a message again.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde_json::Value;

use super::adapter::Slack;
use crate::draft::{Outcome, Receipt, Trouble};

/// Allows for our clock being ahead of Slack's.
const CLOCK_SLACK: Duration = Duration::from_secs(300);
const MAX_PAGES: usize = 20;

impl Slack {
    /// A message of this app from that time on. Everyone in the workspace can read a marker, and so copy it.
    pub(super) async fn own_message(
        &self,
        channel: &str,
        thread: Option<&str>,
        since: DateTime<Utc>,
        wanted: impl Fn(&Value) -> bool,
    ) -> Result<Option<Value>, Outcome> {
        let (us, oldest) = (
            self.api.read("auth.test", &[]).await?,
            (since - CLOCK_SLACK).timestamp().to_string(),
        );
        let same = |ours: &Value, theirs: &Value| ours.is_string() && ours == theirs;
        let is_ours = |message: &Value| {
            wanted(message)
                && (same(&us["bot_id"], &message["bot_id"])
                    || same(&us["user_id"], &message["user"]))
        };
        self.search(channel, thread, &[("oldest", &oldest)], is_ours)
            .await
    }

    /// Pages through the channel, or a thread, within `period`. `None` means that all of it was read.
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
        let unclear = |why| Outcome::Unknown(Trouble::new("unclear_answer", why));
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
            let messages = page["messages"]
                .as_array()
                .ok_or_else(|| unclear("The answer lists no messages."))?;
            if let Some(message) = messages.iter().find(|message| wanted(message)) {
                return Ok(Some(message.clone()));
            }
            match page["response_metadata"]["next_cursor"].as_str() {
                Some(next) if !next.is_empty() => cursor = next.to_owned(),
                _ => return Ok(None),
            }
        }
        Err(unclear("The channel has too many messages to search."))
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
            ..Receipt::default()
        }
    }
}

/// Repeats `look` after each pause until it finds something, since a new message can take a moment to show.
pub(super) async fn patiently<Look: Future<Output = Result<Option<Value>, Outcome>>>(
    pauses_ms: &[u64],
    look: impl Fn() -> Look,
) -> Result<Option<Value>, Outcome> {
    let mut last = look().await;
    for &pause in pauses_ms {
        // A refusal, such as a missing history scope, does not mend by waiting.
        if matches!(
            last,
            Ok(Some(_)) | Err(Outcome::Failed(_) | Outcome::Unavailable(..))
        ) {
            break;
        }
        tokio::time::sleep(Duration::from_millis(pause)).await;
        last = look().await;
    }
    last
}
