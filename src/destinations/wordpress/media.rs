//! A draft's files as uploads. An upload is public at once, so each follows a last check, and has a
//! marker slug by which a later attempt finds it.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use reqwest::Method;
use serde_json::Value;

use super::adapter::{marker, markers};
use super::api::{Api, Item};
use crate::destinations::{Delivery, Progress};
use crate::draft::{File, Invalid, Outcome};

/// `attachment:NAME` stands for a file of the draft: its address in the text, its id as the featured image.
pub const SCHEME: &str = "attachment:";

const ESCAPED: &AsciiSet = &CONTROLS.add(b' ');

/// A reference to a file that is not there would go live as a broken link.
pub fn check(content: &Value, files: &[File]) -> Result<(), Invalid> {
    let is_known = |rest: &str| {
        files
            .iter()
            .any(|file| spellings(file).iter().any(|name| rest.starts_with(name)))
    };
    let text = ["content", "markdown"]
        .into_iter()
        .find_map(|field| content[field].as_str())
        .unwrap_or_default();
    let mut addresses = text.match_indices(SCHEME).filter(|(start, _)| {
        ["=\"", "='", "]("]
            .iter()
            .any(|lead| text[..*start].ends_with(lead))
    });
    let featured = content["featured_media"]
        .as_str()
        .and_then(|name| name.strip_prefix(SCHEME));
    if addresses.any(|(start, _)| !is_known(&text[start + SCHEME.len()..]))
        || featured.is_some_and(|name| files.iter().all(|file| file.name != name))
    {
        return Err(Invalid::new(
            "invalid_value",
            "An `attachment:` names no file of this draft. Add it to `files`.",
        ));
    }
    Ok(())
}

/// Replaces each reference in `content`, and returns the uploads' ids in the order of the files.
pub async fn resolve(
    api: &Api,
    content: &mut Value,
    delivery: &Delivery<'_>,
    progress: &dyn Progress,
) -> Result<Vec<String>, Outcome> {
    let mut uploads = Vec::new();
    for (index, file) in delivery.files.iter().enumerate() {
        let upload = match made_by(api, delivery, delivery.attempt - 1, index)
            .await
            .map_err(Outcome::repeatable)?
            .pop()
        {
            Some(earlier) => earlier,
            None => {
                progress.save("uploading", Value::Bool(true)).await?;
                upload(api, file, &slug(&marker(delivery, delivery.attempt), index)).await?
            }
        };
        uploads.push((file, upload));
    }
    if let (Some((_, upload)), "media") = (uploads.first(), super::schema::base(content)) {
        content["id"] = upload.id.into();
        return Ok(Vec::new());
    }
    let ids = uploads
        .iter()
        .map(|(_, upload)| upload.id.to_string())
        .collect();
    // So that `a.png` does not take the start of `a.png.txt`.
    uploads.sort_by_key(|(file, _)| std::cmp::Reverse(file.name.len()));
    for (file, upload) in &uploads {
        if content["featured_media"] == format!("{SCHEME}{}", file.name) {
            content["featured_media"] = upload.id.into();
        }
        if let Some(Value::String(html)) = content.get_mut("content") {
            let address = htmlize::escape_all_quotes(
                upload.fields["source_url"].as_str().unwrap_or_default(),
            );
            spellings(file)
                .iter()
                .for_each(|name| *html = html.replace(&format!("{SCHEME}{name}"), &address));
        }
    }
    Ok(ids)
}

/// What attempts up to that one have uploaded of one file.
pub async fn made_by(
    api: &Api,
    delivery: &Delivery<'_>,
    last_attempt: i32,
    index: usize,
) -> Result<Vec<Item>, Outcome> {
    let slugs: Vec<_> = markers(delivery, last_attempt)
        .iter()
        .map(|marker| slug(marker, index))
        .collect();
    if slugs.is_empty() {
        return Ok(Vec::new());
    }
    let mut found = api.list("media", &[("slug", &slugs.join(","))]).await?;
    found.retain(|item| slugs.iter().any(|slug| item.fields["slug"] == *slug));
    Ok(found)
}

async fn upload(api: &Api, file: &File, slug: &str) -> Result<Item, Outcome> {
    let request = api
        .request(Method::POST, "media")
        .query(&[("slug", slug)])
        .query(&[
            ("alt_text", &file.alt),
            ("title", &file.title),
            ("caption", &file.caption),
            ("description", &file.description),
        ])
        .header(
            "content-type",
            file.image_type().unwrap_or("application/octet-stream"),
        )
        .header(
            "content-disposition",
            format!("attachment; filename=\"{}\"", file.name).into_bytes(),
        );
    api.item(request.body(file.bytes.clone())).await
}

fn slug(marker: &str, index: usize) -> String {
    format!("{marker}-file-{index}")
}

/// As it is, and as Markdown writes it into an address.
fn spellings(file: &File) -> [String; 2] {
    [
        file.name.clone(),
        utf8_percent_encode(&file.name, ESCAPED).to_string(),
    ]
}
