//! A fake Slack (Web API and incoming webhook) and a webhook receiver, with faults on request.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use base64::prelude::{BASE64_STANDARD, Engine};
use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::Value;
use tokio::sync::Notify;

use super::fake_slack::{upload, web_api};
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
    /// Closes the connection without an answer.
    HangUp { after_writing: bool },
    /// Takes a second and a half, whether or not the caller still waits.
    Dawdle { after_writing: bool },
}

/// What can go wrong without the destination lying.
const MISHAPS: [Fault; 8] = [
    Fault::HangUp {
        after_writing: false,
    },
    Fault::HangUp {
        after_writing: true,
    },
    Fault::Dawdle {
        after_writing: false,
    },
    Fault::Dawdle {
        after_writing: true,
    },
    Fault::WriteThen(500, "Internal Server Error"),
    Fault::Refuse(502, "<html>Bad Gateway"),
    Fault::Refuse(429, ""),
    Fault::WriteThen(200, "\u{0}garbage"),
];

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
    /// What was uploaded, by id.
    pub files: HashMap<String, Vec<u8>>,
    pub upload_host: Option<String>,
    /// Gives that share of all writes a random mishap.
    pub chaos: Option<(StdRng, f64)>,
    pub(super) stamps: usize,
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
            .route(
                "/upload/{id}",
                post(upload).layer(DefaultBodyLimit::disable()),
            )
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

    pub(super) async fn write(
        &self,
        store: impl FnOnce(&mut Records, Option<Fault>) -> Response + Send + 'static,
    ) -> Response {
        let fault = {
            let mut records = self.records();
            records.writes += 1;
            let mishap = |(random, share): &mut (StdRng, f64)| {
                random
                    .random_bool(*share)
                    .then(|| MISHAPS[random.random_range(0..MISHAPS.len())])
            };
            records
                .faults
                .pop_front()
                .or_else(|| mishap(records.chaos.as_mut()?))
        };
        let (fake, dawdle) = (self.clone(), || {
            tokio::time::sleep(Duration::from_millis(1500))
        });
        // In a task of its own, since a real server carries on when its client has gone.
        let written = tokio::spawn(async move {
            match fault {
                Some(
                    Fault::Refuse(..)
                    | Fault::HangUp {
                        after_writing: false,
                    },
                ) => return None,
                Some(Fault::Dawdle {
                    after_writing: false,
                }) => dawdle().await,
                _ => {}
            }
            Some(store(&mut fake.records(), fault))
        });
        let answer = written.await.unwrap();
        match fault {
            Some(Fault::Refuse(status, body) | Fault::WriteThen(status, body)) => {
                let headers = [
                    ("retry-after", "1".to_owned()),
                    ("location", format!("{}/hook/elsewhere", self.url)),
                ];
                return (StatusCode::from_u16(status).unwrap(), headers, body).into_response();
            }
            Some(Fault::Stall) => self.released.notified().await,
            Some(Fault::HangUp { .. }) => std::panic::resume_unwind(Box::new(())),
            Some(Fault::Dawdle {
                after_writing: true,
            }) => dawdle().await,
            Some(Fault::Forget | Fault::Truncate | Fault::Dawdle { .. }) | None => {}
        }
        answer.unwrap()
    }
}

async fn hook(State(fake): State<Fake>, headers: HeaderMap, body: String) -> Response {
    fake.write(move |records, _| {
        records.hooks.push((headers, body));
        "ok".into_response()
    })
    .await
}
