//! A draft that is an upload or a term on its own. Either exists once it has been resolved, so what is
//! left to do can be repeated without harm.

use super::adapter::WordPress;
use super::post;
use super::schema::base;
use crate::destinations::Delivery;
use crate::draft::{Outcome, Receipt};

impl WordPress {
    pub(super) async fn describe(&self, delivery: &Delivery<'_>) -> Result<Outcome, Outcome> {
        let (content, base) = (delivery.content, base(delivery.content));
        let id = content["id"].as_u64().unwrap_or_default();
        if base == "media" {
            self.api
                .update(base, id, &post::finishing(content))
                .await
                .map_err(Outcome::repeatable)?;
        }
        let stored = self.api.get(base, id).await.map_err(Outcome::repeatable)?;
        Ok(match base {
            "media" => self.verify(delivery, &stored),
            // Terms are numbered apart from posts, so a bare id would pass for a post's.
            _ => Outcome::Verified(Receipt {
                remote_id: Some(format!("{base}/{id}")),
                url: stored.link(),
                answer: Some(stored.fields.into()),
                ..Receipt::default()
            }),
        })
    }
}
