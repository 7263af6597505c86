//! The fake's Web API.
//!
//! Like Slack, it answers most failures with 200, escapes and links text, gives metadata only when
//! asked, keeps replies out of the history, and deduplicates nothing.

use std::collections::HashMap;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::fake::{Fake, Fault, Records};

pub async fn upload(State(fake): State<Fake>, Path(id): Path<String>, bytes: Bytes) {
    fake.records().files.insert(id, bytes.to_vec());
}

pub async fn web_api(
    State(fake): State<Fake>,
    Path(method): Path<String>,
    headers: HeaderMap,
    body: String,
) -> Response {
    let error = |error: &str| Json(json!({"ok": false, "error": error})).into_response();
    if headers
        .get("authorization")
        .is_none_or(|given| *given != format!("Bearer {}", fake.token))
    {
        return error("invalid_auth");
    }
    let form: HashMap<_, _> = url::form_urlencoded::parse(body.as_bytes())
        .into_owned()
        .collect();
    let answer = match method.as_str() {
        "chat.postMessage" => {
            return fake
                .write(move |records, fault| {
                    post_message(records, serde_json::from_str(&body).unwrap(), fault)
                })
                .await;
        }
        "chat.update" | "chat.delete" => {
            let change = move |records: &mut Records, fault| {
                change_message(
                    records,
                    &method,
                    &serde_json::from_str(&body).unwrap(),
                    fault,
                )
            };
            return fake.write(change).await;
        }
        "files.getUploadURLExternal" => {
            let id = format!("F{}", rand::random::<u32>());
            json!({"ok": true, "file_id": id, "upload_url": format!("{}/upload/{id}", fake.records().upload_host.as_ref().unwrap_or(&fake.url))})
        }
        "files.completeUploadExternal" => {
            return fake
                .write(move |records, fault| {
                    share(records, &serde_json::from_str(&body).unwrap(), fault)
                })
                .await;
        }
        "files.delete" => match fake.records().files.remove(
            serde_json::from_str::<Value>(&body).unwrap()["file"]
                .as_str()
                .unwrap(),
        ) {
            Some(_) => json!({"ok": true}),
            None => return error("file_not_found"),
        },
        "auth.test" => {
            return (
                [("x-oauth-scopes", "chat:write,channels:history")],
                Json(json!({"ok": true, "bot_id": "B1", "user_id": "U1"})),
            )
                .into_response();
        }
        "chat.getPermalink" => {
            json!({"ok": true, "permalink": format!("{}/archives/{}/p{}", fake.url, form["channel"], form["message_ts"])})
        }
        "conversations.history" | "conversations.replies" if fake.records().lacks_history_scope => {
            return error("missing_scope");
        }
        "conversations.history" => history(&mut fake.records(), &form, None),
        "conversations.replies" => history(&mut fake.records(), &form, Some(&form["ts"])),
        _ => return error("unknown_method"),
    };
    Json(answer).into_response()
}

fn post_message(records: &mut Records, mut message: Value, fault: Option<Fault>) -> Response {
    if message["username"] == "needs a scope" {
        return Json(json!({"ok": false, "error": "missing_scope"})).into_response();
    }
    records.stamps += 1;
    message["ts"] = json!(format!(
        "{}.{:06}",
        chrono::Utc::now().timestamp(),
        records.stamps
    ));
    message["bot_id"] = json!("B1");
    let answer =
        json!({"ok": true, "channel": message["channel"], "ts": message["ts"], "message": message});
    if matches!(fault, Some(Fault::Truncate)) {
        message["text"] = json!(message["text"].as_str().unwrap()[..5]);
    }
    if !matches!(fault, Some(Fault::Forget)) {
        records.messages.push(message);
    }
    Json(answer).into_response()
}

fn share(records: &mut Records, call: &Value, fault: Option<Fault>) -> Response {
    let files: Value = call["files"].as_array().unwrap().iter().map(|file| json!({"id": file["id"], "title": file["title"], "size": records.files[file["id"].as_str().unwrap()].len()})).collect();
    post_message(
        records,
        json!({"channel": call["channel_id"], "text": call["initial_comment"], "thread_ts": call["thread_ts"], "files": files}),
        fault,
    );
    Json(json!({"ok": true, "files": files})).into_response()
}

fn change_message(
    records: &mut Records,
    method: &str,
    change: &Value,
    fault: Option<Fault>,
) -> Response {
    let is_meant =
        |message: &Value| message["ts"] == change["ts"] && message["channel"] == change["channel"];
    let Some(index) = records.messages.iter().position(is_meant) else {
        return Json(json!({"ok": false, "error": "message_not_found"})).into_response();
    };
    match method {
        _ if matches!(fault, Some(Fault::Forget)) => {}
        "chat.delete" => drop(records.messages.remove(index)),
        _ => change
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(name, value)| records.messages[index][name] = value.clone()),
    }
    Json(json!({"ok": true, "ts": change["ts"]})).into_response()
}

/// Newest first, and in small pages unless there are too many for that.
fn history(records: &mut Records, form: &HashMap<String, String>, thread: Option<&str>) -> Value {
    records.history_reads += 1;
    let within = |ts: &str| {
        form.get("oldest")
            .is_none_or(|oldest| ts >= oldest.as_str())
            && form
                .get("latest")
                .is_none_or(|latest| ts <= latest.as_str())
    };
    let matching = records.messages.iter().rev().filter(|message| {
        within(message["ts"].as_str().unwrap())
            && message["channel"] == form["channel"]
            && (message["thread_ts"].as_str() == thread || message["ts"].as_str() == thread)
    });
    let size = if records.chaos.is_some() { 200 } else { 2 };
    let start = form
        .get("cursor")
        .map_or(0, |cursor| cursor.parse().unwrap());
    let page: Vec<_> = matching
        .skip(start)
        .take(size)
        .map(|message| as_stored(message, form.contains_key("include_all_metadata")))
        .collect();
    let next_cursor = if page.len() == size {
        (start + size).to_string()
    } else {
        String::new()
    };
    json!({"ok": true, "messages": page, "response_metadata": {"next_cursor": next_cursor}})
}

fn as_stored(message: &Value, with_metadata: bool) -> Value {
    let mut stored = message.clone();
    let escaped = message["text"]
        .as_str()
        .unwrap_or_default()
        .replace("&amp;", "&")
        .replace('&', "&amp;")
        .replace('🎉', ":tada:");
    let linked = escaped.split(' ').map(|word| {
        if word.starts_with("https://") {
            format!("<{word}>")
        } else {
            word.to_owned()
        }
    });
    stored["text"] = json!(linked.collect::<Vec<_>>().join(" "));
    if !with_metadata {
        stored["metadata"] = Value::Null;
    }
    stored
}
