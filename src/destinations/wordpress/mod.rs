//! WordPress's REST API.
//!
//! WordPress takes no idempotency key, and a request keeps running after its client gives up. So a
//! post is first created as a private draft under a marker slug, and then published by its id. The
//! only step that can happen twice is the one that nobody sees.

mod adapter;
mod api;
mod editor;
mod post;

use anyhow::Context;
use serde::Deserialize;
use serde_json::Value;

use super::http::{self, Address};
use super::{Adapter, Changes, Kind, Place, Surroundings, overlaid};
use crate::config::Credential;
use crate::draft::Invalid;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The site's front page.
    url: Address,
    user: String,
    /// An application password.
    password: Credential,
    #[serde(default)]
    allow_http: bool,
}

impl Changes for Settings {
    fn locate(&self, remote_id: &str, changes: &Value) -> Result<Place<'_>, Invalid> {
        post::check_change(remote_id, changes).map(|()| Place::Open)
    }

    fn merged(&self, live: &Value, changes: &Value) -> Value {
        overlaid(live, changes)
    }
}

impl Kind for Settings {
    fn place(&self, content: &Value) -> Result<Place<'_>, Invalid> {
        post::check(content)?;
        Ok(if post::status(content) == "publish" {
            Place::Open
        } else {
            Place::Unpublished
        })
    }

    fn changes(&self) -> Option<&dyn Changes> {
        Some(self)
    }

    fn keeps_drafts(&self) -> bool {
        true
    }

    fn connect(&self, surroundings: &Surroundings) -> anyhow::Result<Box<dyn Adapter>> {
        let url = self.url.checked(self.allow_http)?;
        let api = api::Api {
            site: format!(
                "{}/",
                url.as_str()
                    .trim_end_matches('/')
                    .trim_end_matches("/wp-json")
            ),
            user: self.user.clone(),
            password: self
                .password
                .read(&surroundings.folder)
                .context("password")?,
            client: http::client(surroundings.timeout())?,
        };
        Ok(Box::new(adapter::WordPress {
            target: format!("{} as {}", api.site, api.user),
            api,
            settling_time: surroundings.settling_time(),
        }))
    }
}
