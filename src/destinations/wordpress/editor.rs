//! Updating and trashing a post.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;

use super::adapter::WordPress;
use super::post;
use crate::destinations::Editor;
use crate::draft::{Live, Outcome, Trouble};

#[async_trait]
impl Editor for WordPress {
    /// A post in the trash counts as gone, since an update would bring it back.
    async fn fetch(&self, remote_id: &str, _: &Value) -> Result<Option<Live>, Outcome> {
        match self.api.get(id(remote_id)).await {
            Ok(stored) if stored.fields["status"] == "trash" => Ok(None),
            Ok(stored) => Ok(Some(Live {
                content: post::editable(&stored.fields),
                url: stored.link(),
            })),
            Err(Outcome::Failed(cause)) if cause.detail.contains("rest_post_invalid_id") => {
                Ok(None)
            }
            Err(outcome) => Err(outcome),
        }
    }

    async fn update(&self, remote_id: &str, content: &Value) -> Result<(), Outcome> {
        self.api
            .update(id(remote_id), &post::finishing(content))
            .await
            .map(drop)
    }

    async fn remove(&self, remote_id: &str, _: &Value, for_good: bool) -> Result<(), Outcome> {
        self.api.delete(id(remote_id), for_good).await
    }

    fn difference(&self, sent: &Value, live: &Value) -> Option<Trouble> {
        post::difference_with_status(sent, live)
    }

    fn settling_time(&self) -> Duration {
        self.settling_time
    }
}

/// No post has the id 0.
fn id(remote_id: &str) -> u64 {
    remote_id.parse().unwrap_or(0)
}
