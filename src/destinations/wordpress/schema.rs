//! What a post may contain on one site.

use anyhow::ensure;
use serde_json::Value;

use crate::draft::Invalid;
use crate::draft::fields::{self, Field, Shape, is_filled, is_slug};

const OPEN_OR_CLOSED: Shape = Shape::OneOf(&["open", "closed"]);
const FIELDS: &[Field] = &[
    ("title", Shape::Text),
    ("content", Shape::Text),
    ("excerpt", Shape::Text),
    // No `future`: the gateway keeps the schedule, so that the last check comes at sending time.
    (
        "status",
        Shape::OneOf(&["draft", "pending", "private", "publish"]),
    ),
    ("slug", Shape::Text),
    ("categories", Shape::Terms),
    ("tags", Shape::Terms),
    ("featured_media", Shape::Any),
    ("parent", Shape::Id),
    ("menu_order", Shape::Count),
    ("format", Shape::Text),
    ("template", Shape::Text),
    ("comment_status", OPEN_OR_CLOSED),
    ("ping_status", OPEN_OR_CLOSED),
    ("sticky", Shape::Flag),
];
/// pubgate's own, which are not sent as they are.
const OWN_FIELDS: &[Field] = &[("type", Shape::Text), ("markdown", Shape::Text)];
const MEDIA_FIELDS: &[Field] = &[
    ("type", Shape::Text),
    ("title", Shape::Text),
    ("alt_text", Shape::Text),
    ("caption", Shape::Text),
    ("description", Shape::Text),
];
const TERM_FIELDS: &[Field] = &[("type", Shape::Text), ("name", Shape::Text)];
/// WordPress would take these for something other than a field of this post, or they decide who sees it when.
const RESERVED: [&str; 8] = [
    "id",
    "date",
    "date_gmt",
    "password",
    "rest_route",
    "context",
    "force",
    "guid",
];
/// Collections that are no post type.
const NO_TYPES: [&str; 9] = [
    "users",
    "media",
    "comments",
    "settings",
    "plugins",
    "themes",
    "tags",
    "categories",
    "widgets",
];
pub const TEXTS: [&str; 3] = ["title", "content", "excerpt"];
pub const TAXONOMIES: [&str; 2] = ["categories", "tags"];
const MAX_TERMS: usize = 50;

#[derive(Clone)]
pub struct Schema {
    /// Their REST bases.
    pub types: Vec<String>,
    /// A field, or with a second name one key of an object such as `meta` or `acf`.
    extra: Vec<(String, Option<String>)>,
}

impl Schema {
    pub fn new(custom_types: &[String], extra_fields: &[String]) -> anyhow::Result<Self> {
        for name in custom_types {
            ensure!(
                is_slug(name) && !NO_TYPES.contains(&name.to_lowercase().as_str()),
                "types: `{name}` is not the REST base of a post type"
            );
        }
        let mut extra = Vec::new();
        for path in extra_fields {
            let (field, key) = path
                .split_once('.')
                .map_or((path.as_str(), None), |(field, key)| (field, Some(key)));
            let is_taken = RESERVED.contains(&field)
                || FIELDS
                    .iter()
                    .chain(OWN_FIELDS)
                    .any(|(name, _)| *name == field);
            ensure!(
                is_slug(field) && !field.starts_with('_') && key.is_none_or(is_slug) && !is_taken,
                "extra_fields: `{path}` cannot be an extra field; write one such as meta.seo_title"
            );
            extra.push((field.to_owned(), key.map(str::to_owned)));
        }
        Ok(Self {
            types: ["posts", "pages"]
                .map(str::to_owned)
                .into_iter()
                .chain(custom_types.iter().cloned())
                .collect(),
            extra,
        })
    }

    pub fn has_type(&self, base: &str) -> bool {
        self.types.iter().any(|known| known == base)
    }

    pub fn check_post(&self, content: &Value) -> Result<(), Invalid> {
        self.check_fields(content)?;
        if !is_post(content) {
            return if base(content) == "media" || is_filled(&content["name"]) {
                Ok(())
            } else {
                Err(Invalid::missing("content.name"))
            };
        }
        if !TEXTS
            .iter()
            .chain(&["markdown"])
            .any(|field| is_filled(&content[field]))
        {
            return Err(Invalid::new(
                "missing_field",
                "The post is empty. Add `content.title` or `content.content`.",
            ));
        }
        Ok(())
    }

    pub fn check_fields(&self, content: &Value) -> Result<(), Invalid> {
        if !is_post(content) {
            return fields::check(
                content,
                "content.",
                if base(content) == "media" {
                    MEDIA_FIELDS
                } else {
                    TERM_FIELDS
                },
            );
        }
        let invalid = |message: String| Err(Invalid::new("invalid_value", message));
        let extra = self.extra.iter().map(|(field, key)| {
            (
                field.as_str(),
                if key.is_some() {
                    Shape::Object
                } else {
                    Shape::Any
                },
            )
        });
        let mut known: Vec<_> = FIELDS
            .iter()
            .chain(OWN_FIELDS)
            .copied()
            .chain(extra)
            .collect();
        known.dedup_by_key(|(name, _)| *name);
        fields::check(content, "content.", &known)?;
        for (field, _) in self
            .extra
            .iter()
            .filter(|(field, key)| key.is_some() && content[field].is_object())
        {
            let keys: Vec<_> = self
                .extra
                .iter()
                .filter(|(other, _)| other == field)
                .filter_map(|(_, key)| Some((key.as_deref()?, Shape::Any)))
                .collect();
            fields::check(&content[field], &format!("content.{field}."), &keys)?;
        }
        let featured = &content["featured_media"];
        if !self.has_type(base(content)) {
            invalid(format!(
                "`content.type` is one of: {}, media, categories, tags.",
                self.types.join(", ")
            ))
        } else if !content["markdown"].is_null() && !content["content"].is_null() {
            invalid("Send either `content.content` or `content.markdown`.".into())
        } else if !(featured.is_null()
            || featured.is_u64()
            || featured
                .as_str()
                .is_some_and(|name| name.starts_with(super::media::SCHEME)))
        {
            invalid("`content.featured_media` is a numeric id, or `attachment:` and the name of one of the draft's files.".into())
        } else if TAXONOMIES.iter().any(|field| {
            content[field]
                .as_array()
                .is_some_and(|terms| terms.len() > MAX_TERMS)
        }) {
            invalid(format!(
                "A post takes up to {MAX_TERMS} categories, and as many tags."
            ))
        } else {
            Ok(())
        }
    }

    /// A stored post as content. `asked` says its type.
    pub fn editable(&self, stored: &Value, asked: &Value) -> Value {
        if base(asked) == "media" {
            let text = |name: &str| stored[name].get("raw").unwrap_or(&stored[name]).clone();
            return MEDIA_FIELDS
                .iter()
                .map(|(name, _)| {
                    (
                        *name,
                        if *name == "type" {
                            "media".into()
                        } else {
                            text(name)
                        },
                    )
                })
                .collect();
        }
        let value = |name: &str| {
            if TEXTS.contains(&name) {
                &stored[name]["raw"]
            } else {
                &stored[name]
            }
        };
        let mut content: Value = FIELDS
            .iter()
            .map(|(name, _)| (*name, value(name).clone()))
            .filter(|(_, value)| !value.is_null())
            .collect();
        if base(asked) != "posts" {
            content["type"] = base(asked).into();
        }
        for (field, key) in &self.extra {
            match key {
                Some(key) if !stored[field][key].is_null() => {
                    content[field][key] = stored[field][key].clone()
                }
                None if !stored[field].is_null() => content[field] = stored[field].clone(),
                _ => {}
            }
        }
        content
    }
}

/// False for an upload or a term.
pub fn is_post(content: &Value) -> bool {
    base(content) != "media" && !TAXONOMIES.contains(&base(content))
}

/// The collection that the post is in.
pub fn base(content: &Value) -> &str {
    match content["type"].as_str() {
        None | Some("post") => "posts",
        Some("page") => "pages",
        Some(base) => base,
    }
}
