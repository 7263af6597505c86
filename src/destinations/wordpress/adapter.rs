//! The two-step create, and picking it up again after an unknown outcome.

use std::time::Duration;

use async_trait::async_trait;
use secrecy::ExposeSecret;
use serde_json::json;

use super::api::{Api, Post};
use super::post;
use crate::destinations::{Adapter, Delivery, Editor, Progress};
use crate::draft::{Outcome, Receipt, Trouble};

/// How many of the latest attempts are searched for what they left behind.
const MARKERS_SEARCHED: usize = 20;

pub struct WordPress {
    pub api: Api,
    /// The site and the account, since an editor may publish what an author may not.
    pub target: String,
    pub settling_time: Duration,
}

#[async_trait]
impl Adapter for WordPress {
    fn target(&self) -> &str {
        &self.target
    }

    fn credential(&self) -> Option<&str> {
        Some(self.api.password.expose_secret())
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    async fn send(&self, delivery: &Delivery<'_>, progress: &dyn Progress) -> Outcome {
        let staged = match self.stage(delivery).await {
            Ok(post) if is_staged(&post, delivery) => post,
            Ok(finished) => return verify(delivery, &finished),
            Err(outcome) => return outcome,
        };
        // Checked while still private, so that a damaged post never goes live.
        if let Some(difference) =
            post::difference(delivery.content, &post::editable(&staged.fields))
        {
            let detail = format!(
                "{} The post stays a private draft in WordPress.",
                difference.detail
            );
            return Outcome::Mismatch(receipt(&staged), Trouble::new(difference.code, detail));
        }
        if !progress
            .save(json!({"site": self.api.site, "post": staged.id}))
            .await
        {
            return Outcome::Retry(Trouble::new(
                "halted",
                "The last check stopped the post before it went live.",
            ));
        }
        let finished = match self
            .api
            .update(staged.id, &post::finishing(delivery.content))
            .await
        {
            Ok(finished) => finished,
            Err(outcome @ Outcome::Failed(_)) => {
                let _ = self.api.delete(staged.id, true).await;
                return outcome;
            }
            Err(outcome) => return outcome,
        };
        self.sweep(delivery, staged.id).await;
        match self.api.get(staged.id).await {
            Ok(stored) => verify(delivery, &stored),
            Err(Outcome::Failed(cause)) => {
                Outcome::Mismatch(receipt(&finished), Trouble::new("not_found", cause.detail))
            }
            Err(outcome) => Outcome::Unknown(Trouble::new(
                "not_read_back",
                outcome.trouble().map_or("", |cause| &cause.detail),
            )),
        }
    }

    async fn find(&self, delivery: &Delivery<'_>) -> Option<Outcome> {
        let settled = delivery.age >= self.settling_time;
        let may_resume = match self.stored_id(delivery) {
            // Publishing twice makes one post, but would tell the site's newsletter plugin twice.
            Some(id) => match self.api.get(id).await.ok()? {
                post if is_staged(&post, delivery) => settled,
                finished => return Some(verify(delivery, &finished)),
            },
            // The attempt went to another site, which only a person can look at now.
            None if delivery.checkpoint.is_some() => false,
            // Nothing is published before its id is stored. The worst case is a stray private draft.
            None => {
                !self
                    .leftovers(delivery, delivery.attempt)
                    .await
                    .ok()?
                    .is_empty()
                    || settled
            }
        };
        may_resume.then(|| {
            Outcome::Retry(Trouble::new(
                "not_published",
                "WordPress shows that the post has not gone live.",
            ))
        })
    }
}

impl WordPress {
    /// The post that an earlier attempt made, or else a new private draft.
    async fn stage(&self, delivery: &Delivery<'_>) -> Result<Post, Outcome> {
        let earlier = match self.stored_id(delivery) {
            Some(id) => Some(self.api.get(id).await?),
            // Whatever keeps the search from working will also show in the create.
            None => self
                .leftovers(delivery, delivery.attempt - 1)
                .await
                .unwrap_or_default()
                .pop(),
        };
        if let Some(post) = earlier {
            return Ok(post);
        }
        let created = self
            .api
            .create(&post::staged(
                delivery.content,
                &marker(delivery, delivery.attempt),
            ))
            .await?;
        if is_staged(&created, delivery) {
            return Ok(created);
        }
        let detail = "The site changed the new draft's status or slug, so it was left as it is.";
        Err(Outcome::Mismatch(
            receipt(&created),
            Trouble::new("content_differs", detail),
        ))
    }

    /// Deletes private drafts that earlier attempts made too late to be picked up.
    async fn sweep(&self, delivery: &Delivery<'_>, kept: u64) {
        for stray in self
            .leftovers(delivery, delivery.attempt - 1)
            .await
            .unwrap_or_default()
        {
            if stray.id != kept {
                let _ = self.api.delete(stray.id, true).await;
            }
        }
    }

    async fn leftovers(
        &self,
        delivery: &Delivery<'_>,
        last_attempt: i32,
    ) -> Result<Vec<Post>, Outcome> {
        let markers: Vec<_> = (1..=last_attempt)
            .rev()
            .take(MARKERS_SEARCHED)
            .map(|attempt| marker(delivery, attempt))
            .collect();
        if markers.is_empty() {
            return Ok(Vec::new());
        }
        let mut posts = self.api.drafts_with_slugs(&markers).await?;
        posts.retain(|post| is_staged(post, delivery));
        Ok(posts)
    }

    fn stored_id(&self, delivery: &Delivery<'_>) -> Option<u64> {
        delivery
            .checkpoint
            .filter(|checkpoint| checkpoint["site"] == self.api.site)?["post"]
            .as_u64()
    }
}

fn marker(delivery: &Delivery<'_>, attempt: i32) -> String {
    format!("pubgate-{}-{attempt}", delivery.draft)
}

/// Whether this is the draft's post, untouched since the first step.
fn is_staged(post: &Post, delivery: &Delivery<'_>) -> bool {
    post.fields["status"] == "draft"
        && post.fields["slug"]
            .as_str()
            .is_some_and(|slug| slug.contains(&delivery.draft.to_string()))
}

fn verify(delivery: &Delivery<'_>, stored: &Post) -> Outcome {
    match post::difference_with_status(delivery.content, &post::editable(&stored.fields)) {
        Some(difference) => Outcome::Mismatch(receipt(stored), difference),
        None => Outcome::Verified(receipt(stored)),
    }
}

fn receipt(post: &Post) -> Receipt {
    Receipt {
        remote_id: Some(post.id.to_string()),
        url: post.link(),
        version: None,
    }
}
