//! WordPress's REST API.
//!
//! WordPress takes no idempotency key, and a request keeps running after its client gives up. So a
//! post is first created as a private draft under a marker slug, and then published by its id. The
//! only step that can happen twice is the one that nobody sees.

mod adapter;
mod api;
mod browse;
mod check;
mod editor;
mod library;
mod media;
mod post;
pub(super) mod preview;
mod schema;
mod shortcodes;
mod terms;

use anyhow::Context;
use serde::Deserialize;
use serde_json::Value;

use super::http::{self, Address};
use super::{Adapter, Changes, Kind, Place, Preview, Rendered, Surroundings, disclosure, overlaid};
use crate::config::{Credential, DestinationConfig};
use crate::draft::{File, Invalid};
use schema::Schema;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// The site's front page.
    url: Address,
    user: String,
    /// An application password.
    password: Credential,
    /// The REST bases of custom post types.
    #[serde(default)]
    types: Vec<String>,
    #[serde(default)]
    extra_fields: Vec<String>,
    #[serde(default)]
    allow_http: bool,
}

struct Site {
    settings: Settings,
    schema: Schema,
}

pub(super) fn read(config: &DestinationConfig) -> anyhow::Result<Box<dyn Kind>> {
    let settings: Settings = config.settings()?;
    Ok(Box::new(Site {
        schema: Schema::new(&settings.types, &settings.extra_fields)?,
        settings,
    }))
}

impl Changes for Site {
    fn address_fields(&self) -> &'static [&'static str] {
        &["type"]
    }

    fn locate(&self, remote_id: &str, changes: &Value) -> Result<Place<'_>, Invalid> {
        if schema::TAXONOMIES.contains(&schema::base(changes)) {
            return Err(Invalid::new(
                "not_offered",
                "Categories and tags cannot be changed or removed through pubgate.",
            ));
        }
        if !remote_id
            .parse::<u64>()
            .is_ok_and(|id| id.to_string() == remote_id)
        {
            return Err(Invalid::new(
                "invalid_value",
                "`remote_id` is the post's id, as a string of digits.",
            ));
        }
        self.schema.check_fields(changes).map(|()| Place::Open)
    }

    /// As in WordPress, an object such as `meta` keeps the keys that an update leaves out.
    fn merged(&self, live: &Value, changes: &Value) -> Value {
        let mut kept = live.clone();
        if !changes["markdown"].is_null() {
            kept["content"] = Value::Null;
        }
        let mut merged = overlaid(&kept, changes);
        for (name, members) in changes
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| value.is_object())
        {
            merged[name] = overlaid(&live[name], members);
        }
        merged
    }
}

impl Kind for Site {
    fn place(&self, content: &Value, files: &[File]) -> Result<Place<'_>, Invalid> {
        self.schema.check_post(content)?;
        media::check(content, files)?;
        Ok(
            if post::status(content) == "publish" || schema::base(content) == "media" {
                Place::Open
            } else {
                Place::Unpublished
            },
        )
    }

    fn changes(&self) -> Option<&dyn Changes> {
        Some(self)
    }

    fn check_new(&self, content: &Value, files: &[File]) -> Result<(), Invalid> {
        match (schema::base(content), files.len()) {
            ("media", 0 | 2..) | ("tags" | "categories", 1..) => Err(Invalid::new(
                "invalid_value",
                "An upload takes exactly one file, and a term none.",
            )),
            _ => Ok(()),
        }
    }

    fn disclose(&self, content: &mut Value, line: &str) {
        if content["markdown"].is_string() {
            disclosure::append(&mut content["markdown"], &disclosure::paragraph(line));
        } else if schema::is_post(content) {
            disclosure::append(&mut content["content"], &disclosure::paragraph(line));
        }
    }

    fn preview(&self, content: &Value) -> Preview {
        preview::of(content)
    }

    fn keeps_drafts(&self) -> bool {
        true
    }

    fn take_files(&self, content: &Value, is_update: bool) -> Result<bool, Invalid> {
        if is_update && !schema::is_post(content) {
            return Err(Invalid::new(
                "not_offered",
                "An upload cannot get another file. Upload a new one.",
            ));
        }
        Ok(true)
    }

    fn rendered(&self, content: &Value) -> Option<Rendered> {
        Some(match post::html_of_markdown(content) {
            Some(html) => Rendered {
                source: "/markdown",
                text: shortcodes::expanded(&html)
                    .map_or_else(|| html.clone(), |expanded| format!("{html}\n\n{expanded}")),
            },
            None => ["/content", "/description"]
                .into_iter()
                .find_map(|source| {
                    Some(Rendered {
                        source,
                        text: shortcodes::expanded(content.pointer(source)?.as_str()?)?,
                    })
                })?,
        })
    }

    /// A post that is public itself is reviewed anyway.
    fn may_add(&self, content: &Value) -> bool {
        post::status(content) != "publish" && !terms::named_in(content).is_empty()
    }

    fn connect(&self, surroundings: &Surroundings) -> anyhow::Result<Box<dyn Adapter>> {
        let Self { settings, schema } = self;
        let url = settings.url.checked(settings.allow_http)?;
        let api = api::Api {
            site: format!(
                "{}/",
                url.as_str()
                    .trim_end_matches('/')
                    .trim_end_matches("/wp-json")
            ),
            user: settings.user.clone(),
            password: settings
                .password
                .read(&surroundings.folder)
                .context("password")?,
            client: http::client(surroundings.timeout())?,
        };
        Ok(Box::new(adapter::WordPress {
            target: format!("{} as {}", api.site, api.user),
            api,
            schema: schema.clone(),
            settling_time: surroundings.settling_time(),
        }))
    }
}
