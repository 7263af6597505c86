//! The two-step create, and picking it up again after an unknown outcome.

use std::time::Duration;

use async_trait::async_trait;
use secrecy::ExposeSecret;
use serde_json::Value;

use super::api::{Api, Item};
use super::schema::{Schema, base, is_post};
use super::{media, post, terms};
use crate::destinations::{Adapter, Check, Delivery, Editor, Page, Progress, Reader};
use crate::draft::{Live, Outcome, Receipt, Trouble};

/// How many of the latest attempts are searched for what they left behind.
const MARKERS_SEARCHED: usize = 20;
const POST: &str = "post";

pub struct WordPress {
    pub api: Api,
    pub schema: Schema,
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

    async fn check(&self) -> Vec<Check> {
        self.check_account().await
    }

    async fn would_add(&self, content: &Value) -> Result<bool, Outcome> {
        terms::any_is_new(&self.api, content).await
    }

    async fn browse(
        &self,
        collection: &str,
        id: Option<u64>,
        query: Vec<(String, String)>,
        reader: Reader<'_>,
    ) -> Result<Option<Page>, Outcome> {
        self.page(collection, id, query, reader).await
    }

    async fn resolve(
        &self,
        delivery: &Delivery<'_>,
        progress: &dyn Progress,
    ) -> Result<Option<(Value, Vec<String>)>, Outcome> {
        let mut content = post::with_html(delivery.content);
        terms::resolve(&self.api, &mut content, !delivery.adds_nothing, progress)
            .await
            .map_err(Outcome::repeatable)?;
        let uploads = media::resolve(&self.api, &mut content, delivery, progress).await?;
        Ok((content != *delivery.content || !uploads.is_empty()).then_some((content, uploads)))
    }

    async fn send(&self, delivery: &Delivery<'_>, progress: &dyn Progress) -> Outcome {
        let sent = if is_post(delivery.content) {
            self.publish(delivery, progress).await
        } else {
            self.describe(delivery).await
        };
        sent.unwrap_or_else(|outcome| outcome)
    }

    async fn find(&self, delivery: &Delivery<'_>) -> Option<Outcome> {
        let settled = delivery.age >= self.settling_time;
        let may_resume = match delivery.checkpoint[POST].as_u64() {
            // Publishing twice makes one post, but would tell the site's newsletter plugin twice.
            Some(id) => match self.api.get(base(delivery.content), id).await.ok()? {
                post if is_staged(&post, delivery) => settled,
                finished => return Some(self.verify(delivery, &finished)),
            },
            None if !is_post(delivery.content) => settled,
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

    fn leaves_strays(&self) -> bool {
        true
    }

    async fn sweep(&self, delivery: &Delivery<'_>, kept: &Receipt) {
        let is_stray = |item: &Item| {
            !kept
                .remote_id
                .iter()
                .chain(&kept.parts)
                .any(|id| *id == item.id.to_string())
        };
        for post in self
            .leftovers(delivery, delivery.attempt)
            .await
            .unwrap_or_default()
            .into_iter()
            .filter(is_stray)
        {
            let _ = self.api.delete(base(delivery.content), post.id, true).await;
        }
        for index in 0..delivery.files.len() {
            for upload in media::made_by(&self.api, delivery, delivery.attempt, index)
                .await
                .unwrap_or_default()
                .into_iter()
                .filter(is_stray)
            {
                let _ = self.api.delete("media", upload.id, true).await;
            }
        }
    }
}

impl WordPress {
    async fn publish(
        &self,
        delivery: &Delivery<'_>,
        progress: &dyn Progress,
    ) -> Result<Outcome, Outcome> {
        let (content, base) = (delivery.content, base(delivery.content));
        let staged = self.stage(delivery).await?;
        if !is_staged(&staged, delivery) {
            return Ok(self.verify(delivery, &staged));
        }
        // Checked while still private, so that a damaged post never goes live.
        if let Some(difference) =
            post::difference(content, &self.schema.editable(&staged.fields, content))
        {
            let detail = format!(
                "{} The post stays a private draft in WordPress.",
                difference.detail
            );
            return Ok(Outcome::Mismatch(
                receipt(&staged),
                Trouble::new(difference.code, detail),
            ));
        }
        progress.save(POST, staged.id.into()).await?;
        let finished = self
            .api
            .update(base, staged.id, &post::finishing(content))
            .await?;
        Ok(match self.api.get(base, staged.id).await {
            Ok(stored) => self.verify(delivery, &stored),
            Err(Outcome::Failed(cause)) => {
                Outcome::Mismatch(receipt(&finished), Trouble::new("not_found", cause.detail))
            }
            Err(outcome) => outcome.not_read_back(),
        })
    }

    /// The post that an earlier attempt made, or else a new private draft.
    async fn stage(&self, delivery: &Delivery<'_>) -> Result<Item, Outcome> {
        let (content, base) = (delivery.content, base(delivery.content));
        if let Some(id) = delivery.checkpoint[POST].as_u64() {
            return self.api.get(base, id).await;
        }
        // Whatever keeps the search from working will also show in the create. A crash can leave half a post.
        let leftovers = self
            .leftovers(delivery, delivery.attempt - 1)
            .await
            .unwrap_or_default();
        if let Some(whole) = leftovers.into_iter().rfind(|post| {
            post::difference(content, &self.schema.editable(&post.fields, content)).is_none()
        }) {
            return Ok(whole);
        }
        let created = self
            .api
            .create(
                base,
                &post::staged(content, &marker(delivery, delivery.attempt)),
            )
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

    async fn leftovers(
        &self,
        delivery: &Delivery<'_>,
        last_attempt: i32,
    ) -> Result<Vec<Item>, Outcome> {
        let markers = markers(delivery, last_attempt);
        if markers.is_empty() || !is_post(delivery.content) {
            return Ok(Vec::new());
        }
        let mut posts = self
            .api
            .list(
                base(delivery.content),
                &[("slug", &markers.join(",")), ("status", "draft")],
            )
            .await?;
        posts.retain(|post| is_staged(post, delivery));
        Ok(posts)
    }

    pub(super) fn verify(&self, delivery: &Delivery<'_>, stored: &Item) -> Outcome {
        let live = Live {
            content: self.schema.editable(&stored.fields, delivery.content),
            url: None,
            answer: None,
        };
        let receipt = Receipt {
            version: Some(live.version()),
            answer: Some(stored.fields.clone().into()),
            ..receipt(stored)
        };
        match post::difference_with_status(delivery.content, &live.content) {
            Some(difference) => Outcome::Mismatch(receipt, difference),
            None => Outcome::Verified(receipt),
        }
    }
}

pub(super) fn marker(delivery: &Delivery<'_>, attempt: i32) -> String {
    format!("pubgate-{}-{attempt}", delivery.draft)
}

pub(super) fn markers(delivery: &Delivery<'_>, last_attempt: i32) -> Vec<String> {
    (1..=last_attempt)
        .rev()
        .take(MARKERS_SEARCHED)
        .map(|attempt| marker(delivery, attempt))
        .collect()
}

/// Whether this is the draft's post, untouched since the first step.
fn is_staged(post: &Item, delivery: &Delivery<'_>) -> bool {
    post.fields["status"] == "draft"
        && post.fields["slug"]
            .as_str()
            .is_some_and(|slug| slug.contains(&delivery.draft.to_string()))
}

fn receipt(post: &Item) -> Receipt {
    Receipt {
        remote_id: Some(post.id.to_string()),
        url: post.link(),
        ..Receipt::default()
    }
}
