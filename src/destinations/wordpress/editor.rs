//! Updating and trashing a post.

use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;

use super::adapter::WordPress;
use super::api::refused_as;
use super::post;
use super::schema::base;
use crate::destinations::Editor;
use crate::draft::{Live, Outcome, Trouble};

const NO_SUCH_POST: &str = "rest_post_invalid_id";

#[async_trait]
impl Editor for WordPress {
    /// A post in the trash counts as gone, since an update would bring it back.
    async fn fetch(&self, remote_id: &str, content: &Value) -> Result<Option<Live>, Outcome> {
        match self.api.get(base(content), id(remote_id)).await {
            Ok(stored) if stored.fields["status"] == "trash" => Ok(None),
            Ok(stored) => Ok(Some(Live {
                content: self.schema.editable(&stored.fields, content),
                url: stored.link(),
                answer: Some(stored.fields),
            })),
            Err(outcome) if refused_as(&outcome, NO_SUCH_POST) => Ok(None),
            Err(outcome) => Err(outcome),
        }
    }

    async fn update(&self, remote_id: &str, content: &Value) -> Result<(), Outcome> {
        self.api
            .update(base(content), id(remote_id), &post::finishing(content))
            .await
            .map(drop)
    }

    async fn remove(
        &self,
        remote_id: &str,
        content: &Value,
        for_good: bool,
    ) -> Result<(), Outcome> {
        self.api
            .delete(
                base(content),
                id(remote_id),
                for_good || base(content) == "media",
            )
            .await
    }

    /// Uploads have no trash, and stay public when their post goes there.
    async fn remove_part(&self, upload: &str, _: &Value) -> Result<(), Outcome> {
        self.api
            .delete("media", id(upload), true)
            .await
            .or_else(|outcome| {
                if refused_as(&outcome, NO_SUCH_POST) {
                    Ok(())
                } else {
                    Err(outcome)
                }
            })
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
