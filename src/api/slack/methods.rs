//! The Web API's methods. Each that writes makes one draft.

use chrono::{DateTime, TimeDelta, Utc};
use serde_json::{Value, json};

use super::answer::{is_done, not_done};
use super::arguments::Arguments;
use super::{Call, files};
use crate::draft::{Invalid, State, Submission};
use crate::operations::Error;
use crate::store::Draft;

const METHODS: &str = "auth.test, chat.postMessage, chat.update, chat.delete, chat.scheduleMessage, chat.getPermalink, \
                       files.getUploadURLExternal, files.completeUploadExternal";

pub async fn answer(
    call: Call<'_>,
    method: &str,
    mut arguments: Arguments,
) -> Result<Value, Error> {
    let mut request = json!({"destination": call.destination});
    match method {
        "chat.postMessage" => {}
        "chat.update" => {
            (request["operation"], request["remote_id"]) =
                (json!("update"), json!(arguments.require("ts")?))
        }
        "chat.delete" => {
            (request["operation"], request["remote_id"]) =
                (json!("retract"), json!(arguments.require("ts")?))
        }
        "chat.scheduleMessage" => return schedule(call, arguments).await,
        "chat.getPermalink" => return permalink(call, arguments).await,
        "files.getUploadURLExternal" => return files::reserve(call, arguments).await,
        "files.completeUploadExternal" => return files::complete(call, arguments).await,
        // It names the agent, since the app behind the gateway is not the agent's to know.
        "auth.test" => {
            return Ok(
                json!({"ok": true, "url": format!("{}/", call.base_url), "team": call.destination, "user": call.agent.name, "user_id": call.agent.id, "bot_id": call.agent.id}),
            );
        }
        other => {
            // Anything else could be a credential.
            let is_plain = other.len() <= 64
                && other.split('.').all(|word| {
                    word.len() <= 24 && word.bytes().all(|byte| byte.is_ascii_alphabetic())
                });
            let name = if is_plain { other } else { "this method" };
            return Err(Invalid::new(
                "unknown_method",
                format!("pubgate does not pass {name} on. It takes: {METHODS}."),
            )
            .into());
        }
    }
    request["content"] = arguments.into_content()?;
    let draft = call
        .gateway
        .relay(
            call.agent,
            Submission::from_json(request)?,
            call.idempotency_key.clone(),
        )
        .await?;
    Ok(if is_done(&draft) {
        done(&call, &draft)
    } else {
        not_done(call.gateway, &draft)
    })
}

fn done(call: &Call<'_>, draft: &Draft) -> Value {
    let ts = draft
        .report
        .receipt
        .as_ref()
        .map(|receipt| &receipt.remote_id);
    let mut answer = json!({"ok": true, "channel": draft.channel, "ts": ts, "draft_id": draft.id});
    for (name, value) in call
        .gateway
        .destinations_answer(call.agent, draft)
        .iter()
        .filter_map(Value::as_object)
        .flatten()
    {
        answer[name] = value.clone();
    }
    answer
}

/// The gateway keeps the schedule, so that the last check comes at sending time.
async fn schedule(call: Call<'_>, mut arguments: Arguments) -> Result<Value, Error> {
    let seconds = arguments
        .require("post_at")?
        .parse::<f64>()
        .ok()
        .filter(|seconds| (0.0..1e11).contains(seconds));
    let time = seconds
        .and_then(|seconds| DateTime::from_timestamp(seconds as i64, 0))
        .ok_or_else(|| Invalid::new("invalid_time", "`post_at` is a Unix time in seconds."))?;
    // A minute allows for the clocks, and for a client's retries.
    if time < Utc::now() - TimeDelta::minutes(1) {
        return Err(Invalid::new(
            "time_in_past",
            "`post_at` has passed. Use chat.postMessage to send it now.",
        )
        .into());
    }
    let request = json!({"destination": call.destination, "content": arguments.into_content()?, "publish_at": time});
    let draft = call
        .gateway
        .relay(
            call.agent,
            Submission::from_json(request)?,
            call.idempotency_key,
        )
        .await?;
    if !(is_done(&draft) || draft.state == State::Cleared && !draft.shadow) {
        return Ok(not_done(call.gateway, &draft));
    }
    Ok(
        json!({"ok": true, "channel": draft.channel, "scheduled_message_id": draft.id, "post_at": time.timestamp(), "draft_id": draft.id}),
    )
}

async fn permalink(call: Call<'_>, mut arguments: Arguments) -> Result<Value, Error> {
    let (channel, ts) = (
        arguments.require("channel")?,
        arguments.require("message_ts")?,
    );
    let (live, _) = call
        .gateway
        .read_post(
            call.agent,
            call.destination,
            &ts,
            &json!({"channel": channel}),
        )
        .await?;
    Ok(json!({"ok": true, "channel": channel, "permalink": live.url.ok_or(Error::UnknownPost)?}))
}
