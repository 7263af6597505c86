//! A write's body, as a draft's content.

use axum::extract::Multipart;
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use bytes::Bytes;
use chrono::{DateTime, NaiveDateTime, Utc};
use serde_json::{Map, Value};

use super::route::{Route, gathered};
use crate::api::Problem;
use crate::api::extract::{bytes_of, form_of, json_of, multipart_error, multipart_of};
use crate::draft::{File, Invalid, MAX_REQUEST_BYTES};

/// A raw upload has no other place for these.
const UPLOAD_PARAMETERS: [&str; 6] = [
    "context",
    "_locale",
    "title",
    "alt_text",
    "caption",
    "description",
];
const WRAPPED: [&str; 5] = ["title", "content", "excerpt", "caption", "description"];
const NUMBERS: [&str; 5] = ["id", "featured_media", "parent", "menu_order", "author"];

pub struct Body {
    pub content: Value,
    pub file: Option<File>,
    pub publish_at: Option<DateTime<Utc>>,
}

pub async fn read(
    route: &Route,
    headers: &HeaderMap,
    body: axum::body::Body,
) -> Result<Body, Problem> {
    let header = |name| {
        headers
            .get(name)
            .map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
            .unwrap_or_default()
    };
    let (media_type, disposition) = (
        header(CONTENT_TYPE)
            .split(';')
            .next()
            .unwrap_or_default()
            .trim()
            .to_lowercase(),
        header(CONTENT_DISPOSITION),
    );
    let is_upload = route.collection == "media" && route.id.is_none();
    route.allow_only(if is_upload {
        &UPLOAD_PARAMETERS
    } else {
        &UPLOAD_PARAMETERS[..2]
    })?;
    let mut fields = text_fields(
        route
            .query
            .iter()
            .filter(|(name, _)| UPLOAD_PARAMETERS[2..].contains(&name.as_str()))
            .cloned()
            .collect(),
    );
    let mut file = None;
    if media_type == "multipart/form-data" {
        let (pairs, part) =
            multipart(multipart_of(headers, body, MAX_REQUEST_BYTES).await?).await?;
        fields.extend(text_fields(pairs));
        file = part;
    } else {
        let bytes = bytes_of(body, MAX_REQUEST_BYTES).await?;
        match media_type.as_str() {
            _ if is_upload => {
                file = Some((
                    file_name(&disposition).ok_or_else(|| {
                        Invalid::missing("Content-Disposition: attachment; filename=…")
                    })?,
                    bytes,
                ))
            }
            "application/x-www-form-urlencoded" => fields.extend(text_fields(form_of(&bytes)?)),
            json if json == "application/json" || json.ends_with("+json") => match json_of(&bytes)?
            {
                Value::Object(members) => fields.extend(members),
                _ => {
                    return Err(
                        Invalid::new("wrong_type", "The body must be a JSON object.").into(),
                    );
                }
            },
            _ => {
                return Err(Invalid::new(
                    "invalid_value",
                    "Send the fields as JSON or as a form, with that Content-Type.",
                )
                .into());
            }
        }
    }
    if file.is_some() != is_upload {
        return Err(Invalid::new(
            "invalid_value",
            "A file goes to /media, and that takes one.",
        )
        .into());
    }
    let mut fields: Map<_, _> = fields
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(typed)
        .collect();
    if fields
        .shift_remove("id")
        .is_some_and(|id| id.as_u64().is_none() || id.as_u64() != route.id)
        || fields.contains_key("type")
    {
        return Err(Invalid::new(
            "invalid_value",
            "The address names the post and its type. The body cannot name others.",
        )
        .into());
    }
    let publish_at = schedule(&mut fields)?;
    if route.collection != "posts" {
        fields.insert("type".into(), route.collection.clone().into());
    }
    Ok(Body {
        content: fields.into(),
        file: file
            .map(|(name, bytes)| File::new(&name, None, None, bytes))
            .transpose()?,
        publish_at,
    })
}

async fn multipart(
    mut form: Multipart,
) -> Result<(Vec<(String, String)>, Option<(String, Bytes)>), Problem> {
    let (mut pairs, mut file) = (Vec::new(), None);
    while let Some(part) = form.next_field().await.map_err(multipart_error)? {
        match (
            part.name().unwrap_or_default().to_owned(),
            part.file_name().map(str::to_owned),
        ) {
            (_, Some(_)) if file.is_some() => {
                return Err(Invalid::new("invalid_value", "An upload takes one file.").into());
            }
            (_, Some(name)) => file = Some((name, part.bytes().await.map_err(multipart_error)?)),
            (name, None) => pairs.push((name, part.text().await.map_err(multipart_error)?)),
        }
    }
    Ok((pairs, file))
}

/// `meta[key]` and `content[raw]` become objects.
fn text_fields(pairs: Vec<(String, String)>) -> Map<String, Value> {
    let mut fields = Map::new();
    for (name, value) in gathered(pairs) {
        match name.strip_suffix(']').and_then(|name| name.split_once('[')) {
            Some((object, key)) => match fields.entry(object).or_insert(Value::Null) {
                Value::Object(members) => drop(members.insert(key.to_owned(), value.into())),
                other => *other = serde_json::json!({key: value}),
            },
            None => drop(fields.insert(name, value.into())),
        }
    }
    fields
}

/// WordPress takes numbers and lists as text, and text as `{"raw": …}`.
fn typed((name, value): (String, Value)) -> (String, Value) {
    let number = |text: &str| {
        text.trim()
            .parse::<u64>()
            .map_or_else(|_| text.into(), Value::from)
    };
    let value = match (name.as_str(), value) {
        (name, Value::Object(mut members))
            if WRAPPED.contains(&name) && members.contains_key("raw") =>
        {
            members["raw"].take()
        }
        (name, Value::String(text)) if NUMBERS.contains(&name) => number(&text),
        ("categories" | "tags", Value::String(list)) => list
            .split(',')
            .filter(|item| !item.is_empty())
            .map(number)
            .collect(),
        ("categories" | "tags", Value::Array(items)) => items
            .into_iter()
            .map(|item| item.as_str().map(number).unwrap_or(item))
            .collect(),
        ("sticky", Value::String(word)) if ["true", "1", "false", "0"].contains(&word.as_str()) => {
            ["true", "1"].contains(&word.as_str()).into()
        }
        (_, value) => value,
    };
    (name, value)
}

/// The gateway keeps the schedule. It does not know the site's time zone, and so needs a time that names its own.
fn schedule(fields: &mut Map<String, Value>) -> Result<Option<DateTime<Utc>>, Invalid> {
    let (local, utc) = (fields.shift_remove("date"), fields.shift_remove("date_gmt"));
    let status = fields.get("status").and_then(Value::as_str);
    if local.is_none() && utc.is_none() && status != Some("future") {
        return Ok(None);
    }
    let with_offset = |date: &Value| {
        DateTime::parse_from_rfc3339(date.as_str()?)
            .ok()
            .map(|time| time.to_utc())
    };
    let in_utc = |date: &Value| {
        with_offset(date).or_else(|| Some(date.as_str()?.parse::<NaiveDateTime>().ok()?.and_utc()))
    };
    let time = local
        .as_ref()
        .and_then(with_offset)
        .or_else(|| in_utc(utc.as_ref()?));
    let time = time.filter(|time| matches!(status, Some("publish" | "future")) && *time > Utc::now() - chrono::TimeDelta::hours(1)).ok_or_else(|| {
        Invalid::new("invalid_value", "A date schedules a post: send `date_gmt`, or `date` with its offset, not in the past, and the status publish or future.")
    })?;
    fields.insert("status".into(), "publish".into());
    Ok(Some(chrono::SubsecRound::trunc_subsecs(time, 0)))
}

fn file_name(disposition: &str) -> Option<String> {
    let value = |key| {
        disposition
            .split(';')
            .find_map(|part| part.trim().strip_prefix(key))
    };
    let encoded = value("filename*=").and_then(|name| {
        percent_encoding::percent_decode_str(name.rsplit('\'').next()?)
            .decode_utf8()
            .ok()
    });
    encoded
        .map(String::from)
        .or_else(|| Some(value("filename=")?.trim_matches('"').to_owned()))
}
