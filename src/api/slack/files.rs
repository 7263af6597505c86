//! The upload flow. The gateway hands out its own address, so that no file reaches Slack unscanned.

use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use serde_json::{Value, json};
use uuid::Uuid;

use super::Call;
use super::answer::{is_done, not_done};
use super::arguments::Arguments;
use crate::api::extract::{bytes_of, multipart_error, multipart_of};
use crate::api::{Problem, Shared};
use crate::draft::{Action, File, Invalid, Submission, hash_canonical};
use crate::operations::Error;
use crate::store::{Description, Draft, Upload};

pub async fn reserve(call: Call<'_>, mut arguments: Arguments) -> Result<Value, Error> {
    let description = Description {
        name: arguments.require("filename")?,
        alt: arguments
            .take_text("alt_txt")
            .or_else(|| arguments.take_text("alt_text")),
    };
    let length = arguments
        .require("length")?
        .parse()
        .map_err(|_| Invalid::new("wrong_type", "`length` must be a whole number."))?;
    let (id, ticket) = call
        .gateway
        .reserve_upload(call.agent, call.destination, description, length)
        .await?;
    Ok(
        json!({"ok": true, "file_id": file_id(id), "upload_url": format!("{}/upload/{}", call.base_url, ticket.expose())}),
    )
}

/// Python's client sends the bare bytes and no token, and Node's one part of a form.
pub async fn receive(
    State(gateway): Shared,
    Path((_, ticket)): Path<(String, String)>,
    request: Request,
) -> Result<String, Problem> {
    let unknown = || {
        Problem::new(
            StatusCode::NOT_FOUND,
            "unknown_upload",
            "This address has expired or been used. Ask for another.",
        )
    };
    let (id, length) = gateway
        .store
        .reserved_upload(&ticket.as_str().into())
        .await
        .map_err(Error::from)?
        .ok_or_else(unknown)?;
    let (length, (parts, body)) = (length.unsigned_abs() as usize, request.into_parts());
    let bytes = if parts
        .headers
        .get(CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/form-data"))
    {
        let mut form = multipart_of(&parts.headers, body, length + 16_384).await?;
        loop {
            match form.next_field().await.map_err(multipart_error)? {
                Some(part) if part.file_name().is_some() => {
                    break part.bytes().await.map_err(multipart_error)?;
                }
                Some(_) => {}
                None => return Err(Invalid::missing("file").into()),
            }
        }
    } else {
        bytes_of(body, length).await?
    };
    if bytes.len() != length {
        return Err(Invalid::new(
            "invalid_value",
            "The file does not have the `length` that was announced.",
        )
        .into());
    }
    gateway
        .store
        .fill_upload(id, &bytes)
        .await
        .map_err(Error::from)?;
    Ok(format!("OK - {length}"))
}

pub async fn complete(call: Call<'_>, mut arguments: Arguments) -> Result<Value, Error> {
    let Call { gateway, agent, .. } = call;
    for (theirs, ours) in [
        ("channel_id", "channel"),
        ("channels", "channel"),
        ("initial_comment", "text"),
    ] {
        arguments
            .take_text(theirs)
            .iter()
            .for_each(|text| arguments.or_insert(ours, text));
    }
    let mut content = arguments.into_content()?;
    let request = hash_canonical(&content, call.destination);
    let named = content
        .as_object_mut()
        .and_then(|fields| fields.shift_remove("files"));
    let named = named
        .as_ref()
        .and_then(Value::as_array)
        .filter(|named| !named.is_empty())
        .ok_or_else(|| Invalid::missing("files"))?;
    let (mut ids, mut files) = (Vec::new(), Vec::new());
    for entry in named.iter().take(File::MOST + 1) {
        let not_found = || {
            Invalid::new(
                "file_not_found",
                "A file has not been uploaded, or that was over an hour ago.",
            )
        };
        let id = entry["id"]
            .as_str()
            .and_then(|id| id.strip_prefix('F')?.parse().ok())
            .ok_or_else(not_found)?;
        match gateway
            .store
            .upload(agent.id, id)
            .await?
            .ok_or_else(not_found)?
        {
            Upload::Taken => {
                return match gateway
                    .store
                    .earlier_call(agent.id, &completion(id), &request)
                    .await?
                {
                    Some((draft, true)) => Ok(shared(
                        &call,
                        &gateway.await_outcome(agent, draft).await?,
                        named,
                    )),
                    _ => Err(Invalid::new(
                        "file_already_completed",
                        "An earlier call has used one of these files. Upload it again.",
                    )
                    .into()),
                };
            }
            Upload::Whole(Description { name, alt }, bytes) => files.push(File::new(
                &name,
                alt,
                entry["title"].as_str().map(str::to_owned),
                bytes.into(),
            )?),
        }
        ids.push(id);
    }
    let submission = Submission::new(
        call.destination.to_owned(),
        Action {
            content,
            files,
            hash_key: rand::random(),
            ..Action::default()
        },
    )?;
    let draft = gateway
        .relay(agent, submission, call.idempotency_key.clone())
        .await?;
    // The draft is stored. If this fails, the bytes go within the hour.
    if gateway
        .store
        .note_call(agent.id, &completion(ids[0]), &request, draft.id)
        .await
        .is_ok()
    {
        let _ = gateway.store.hand_uploads_to(draft.id, &ids).await;
    }
    Ok(shared(&call, &draft, named))
}

/// With Slack's own ids for the files.
fn shared(call: &Call<'_>, draft: &Draft, named: &[Value]) -> Value {
    let Some(receipt) = draft.report.receipt.as_ref().filter(|_| is_done(draft)) else {
        return not_done(call.gateway, draft);
    };
    let files: Value = receipt
        .parts
        .iter()
        .zip(named)
        .map(|(id, entry)| json!({"id": id, "title": entry["title"]}))
        .collect();
    json!({"ok": true, "files": files, "draft_id": draft.id})
}

/// The key by which a repeated completion finds its draft.
fn completion(first_file: Uuid) -> String {
    format!("completion of {first_file}")
}

fn file_id(id: Uuid) -> String {
    format!("F{:X}", id.simple())
}
