//! A fake Slack (Web API and incoming webhook) and a webhook receiver, with faults on request.
//!
//! Like Slack, it answers most failures with 200, escapes and links text, gives metadata only when
//! asked, keeps replies out of the history, and deduplicates nothing.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::{Site, eventually, random_text};

/// What happens to the next write.
#[derive(Clone, Copy)]
pub enum Fault {
    /// Writes nothing, and answers so.
    Refuse(u16, &'static str),
    /// Writes, and then answers so.
    WriteThen(u16, &'static str),
    /// Writes, and answers only after [`Fake::release`].
    Stall,
    /// Says that it wrote, and did not.
    Forget,
    /// Stores only the start of the text.
    Truncate,
}

#[derive(Default)]
pub struct Records {
    /// As they were posted, with `ts` added.
    pub messages: Vec<Value>,
    /// What the incoming webhook and the plain receiver got.
    pub hooks: Vec<(HeaderMap, String)>,
    /// Every request to write, whatever came of it.
    pub writes: usize,
    pub history_reads: usize,
    pub lacks_history_scope: bool,
    faults: VecDeque<Fault>,
}

#[derive(Clone)]
pub struct Fake {
    pub url: String,
    pub token: String,
    pub signing_key: [u8; 24],
    records: Arc<Mutex<Records>>,
    released: Arc<Notify>,
}

impl Fake {
    pub async fn start() -> Self {
        Self::start_on(0).await
    }

    pub async fn start_on(port: u16) -> Self {
        let listener = tokio::net::TcpListener::bind(("127.0.0.1", port))
            .await
            .unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let fake = Self {
            url,
            token: random_text(40),
            signing_key: rand::random(),
            records: Arc::default(),
            released: Arc::default(),
        };
        let router = Router::new()
            .route("/api/{method}", post(web_api))
            .route("/hook/{*path}", post(hook))
            .with_state(fake.clone());
        // On a runtime of its own, so that it answers while a test waits for a command.
        let listener = listener.into_std().unwrap();
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
                .unwrap();
            runtime.block_on(async {
                axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router).await
            })
        });
        fake
    }

    /// A site with the destinations `team`, `alerts` and `crm` here, and `more` in its config.
    pub fn site(&self, more: &str) -> Site {
        let url = &self.url;
        let config = format!(
            r#"
            agents.bot.destinations = ["team", "alerts", "crm"]
            destinations.alerts = {{ kind = "slack-webhook", audience = "internal", url = {{ env = "SLACK_URL" }} }}
            destinations.crm = {{ kind = "webhook", audience = "internal", url = "{url}/hook/crm", secret = {{ env = "SIGNING" }} }}
            {more}
            [destinations.team]
            kind = "slack"
            audience = "internal"
            url = "{url}/api"
            token = {{ env = "SLACK_TOKEN" }}
            channels = ["C1", "C2", {{ id = "COPEN", audience = "public" }}]
            per_second = 1000
            "#
        );
        Site::new(&config)
            .with("SLACK_TOKEN", &self.token)
            .with("SLACK_URL", &format!("{url}/hook/{}", self.token))
            .with(
                "SIGNING",
                &format!("whsec_{}", BASE64_STANDARD.encode(self.signing_key)),
            )
    }

    pub fn records(&self) -> MutexGuard<'_, Records> {
        self.records.lock().unwrap()
    }

    pub fn fail_next(&self, fault: Fault) {
        self.records().faults.push_back(fault);
    }

    pub fn release(&self) {
        self.released.notify_one();
    }

    pub async fn until(&self, what: &str, condition: impl Fn(&Records) -> bool) {
        eventually(what, async || condition(&self.records()).then_some(())).await;
    }

    async fn write(&self, store: impl FnOnce(&mut Records, Option<Fault>) -> Response) -> Response {
        let (fault, answer) = {
            let mut records = self.records();
            records.writes += 1;
            let fault = records.faults.pop_front();
            (
                fault,
                (!matches!(fault, Some(Fault::Refuse(..)))).then(|| store(&mut records, fault)),
            )
        };
        match fault {
            Some(Fault::Refuse(status, body) | Fault::WriteThen(status, body)) => {
                let headers = [
                    ("retry-after", "1".to_owned()),
                    ("location", format!("{}/hook/elsewhere", self.url)),
                ];
                return (StatusCode::from_u16(status).unwrap(), headers, body).into_response();
            }
            Some(Fault::Stall) => self.released.notified().await,
            Some(Fault::Forget | Fault::Truncate) | None => {}
        }
        answer.unwrap()
    }
}

async fn hook(State(fake): State<Fake>, headers: HeaderMap, body: String) -> Response {
    fake.write(|records, _| {
        records.hooks.push((headers, body));
        "ok".into_response()
    })
    .await
}

async fn web_api(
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
                .write(|records, fault| {
                    post_message(records, serde_json::from_str(&body).unwrap(), fault)
                })
                .await;
        }
        "chat.update" | "chat.delete" => {
            let change = |records: &mut Records, fault| {
                change_message(
                    records,
                    &method,
                    &serde_json::from_str(&body).unwrap(),
                    fault,
                )
            };
            return fake.write(change).await;
        }
        "auth.test" => json!({"ok": true, "bot_id": "B1", "user_id": "U1"}),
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
    message["ts"] = json!(format!(
        "{}.{:06}",
        chrono::Utc::now().timestamp(),
        records.writes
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

/// Newest first, two to a page.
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
        message["channel"] == form["channel"]
            && (message["thread_ts"].as_str() == thread || message["ts"].as_str() == thread)
            && within(message["ts"].as_str().unwrap())
    });
    let start = form
        .get("cursor")
        .map_or(0, |cursor| cursor.parse().unwrap());
    let page: Vec<_> = matching
        .skip(start)
        .take(2)
        .map(|message| as_stored(message, form.contains_key("include_all_metadata")))
        .collect();
    let next_cursor = if page.len() == 2 {
        (start + 2).to_string()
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
