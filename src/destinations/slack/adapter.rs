//! Posting a message, reading it back, and finding it again.
//!
//! A split text is several messages: the first, and the others in its thread. Each has its own
//! marker, and the checkpoint says how many are out.

use std::time::Duration;

use async_trait::async_trait;
use chrono::Utc;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::api::{self, Api};
use super::history::patiently;
use super::{message, split};
use crate::destinations::{Adapter, Check, Delivery, Editor, Progress};
use crate::draft::{Outcome, Receipt, Trouble};

const MARKER: &str = "pubgate_draft";
const PART: &str = "pubgate_part";
const POSTED: &str = "posted";
const READ_BACK_PAUSES_MS: [u64; 2] = [300, 1000];

pub struct Slack {
    pub api: Api,
    pub channels: Vec<String>,
    pub per_second: f64,
    pub resend_after: Option<Duration>,
    pub settling_time: Duration,
}

#[async_trait]
impl Adapter for Slack {
    fn target(&self) -> &str {
        &self.api.url
    }

    fn credential(&self) -> Option<&str> {
        Some(self.api.token.expose_secret())
    }

    /// An id means the same channel in every workspace, and a name does not.
    fn account_for(&self, channel: &str) -> Option<&str> {
        self.credential().filter(|_| {
            !channel
                .bytes()
                .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        })
    }

    fn pace(&self) -> Option<f64> {
        Some(self.per_second)
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    async fn check(&self) -> Vec<Check> {
        self.check_app().await
    }

    async fn send(&self, delivery: &Delivery<'_>, progress: &dyn Progress) -> Outcome {
        let sent = if delivery.files.is_empty() {
            self.post_all(delivery, progress).await
        } else {
            self.share(delivery, progress).await
        };
        sent.unwrap_or_else(|outcome| outcome)
    }

    async fn find(&self, delivery: &Delivery<'_>) -> Option<Outcome> {
        let found = if delivery.files.is_empty() {
            self.find_message(delivery).await
        } else {
            self.find_share(delivery).await
        };
        let resend = || {
            Outcome::Retry(Trouble::new(
                "resending",
                "The message was not found within resend_after, so it is sent again.",
            ))
        };
        found.ok()?.or_else(|| {
            self.resend_after
                .filter(|&wait| delivery.age >= wait)
                .map(|_| resend())
        })
    }
}

impl Slack {
    async fn post_all(
        &self,
        delivery: &Delivery<'_>,
        progress: &dyn Progress,
    ) -> Result<Outcome, Outcome> {
        let (bodies, mut posted) = (bodies(delivery), posted(delivery));
        let (mut unread, mut first_answer, resumes_at) = (None, None, posted.len());
        for body in &bodies[resumes_at.min(bodies.len())..] {
            let body = in_thread(body, &posted);
            if !posted.is_empty() {
                tokio::time::sleep(Duration::from_secs_f64(self.per_second.recip())).await;
                progress.save(POSTED, json!(posted)).await?;
            }
            // The last attempt may have got this part out, and no further.
            let may_be_out = bodies.len() > 1 && delivery.attempt > 1 && posted.len() == resumes_at;
            let (channel, ts, answer) = match self.post(delivery, &body, may_be_out).await {
                Err(Outcome::Failed(cause)) if !posted.is_empty() => {
                    let trouble = Trouble::new(
                        "content_differs",
                        format!("Slack refused part {}: {}", posted.len() + 1, cause.detail),
                    );
                    return Ok(Outcome::Mismatch(
                        self.receipt_of_all(channel(delivery), &posted).await,
                        trouble,
                    ));
                }
                sent => sent?,
            };
            first_answer = first_answer.or(Some(answer).filter(|_| posted.is_empty()));
            let period = [("oldest", &*ts), ("latest", &*ts)];
            let stored = patiently(&READ_BACK_PAUSES_MS, || {
                self.search(&channel, body["thread_ts"].as_str(), &period, |message| {
                    message["ts"] == ts
                })
            })
            .await;
            posted.push(ts);
            let difference = match stored {
                Ok(Some(stored)) => difference(&body, &stored),
                Ok(None) => Some(Trouble::new(
                    "not_found",
                    "Slack took the message, but does not show it.",
                )),
                Err(outcome) => {
                    unread = outcome
                        .trouble()
                        .map(|cause| Trouble::new("not_read_back", &cause.detail));
                    None
                }
            };
            if difference.is_some() || posted.len() == bodies.len() {
                let receipt = Receipt {
                    answer: first_answer.map(Box::new),
                    ..self.receipt_of_all(&channel, &posted).await
                };
                return Ok(match (difference, unread) {
                    (Some(difference), _) => Outcome::Mismatch(receipt, difference),
                    (None, None) => Outcome::Verified(receipt),
                    (None, unread) => Outcome::Accepted(receipt, unread),
                });
            }
        }
        Err(Outcome::Failed(Trouble::new(
            "refused",
            "The message is empty.",
        )))
    }

    /// The message's channel, as an id, its `ts`, and Slack's whole answer.
    async fn post(
        &self,
        delivery: &Delivery<'_>,
        body: &Value,
        may_be_out: bool,
    ) -> Result<(String, String, Value), Outcome> {
        let earlier = if may_be_out {
            self.with_marker(body, delivery.draft.created_at()).await
        } else {
            Ok(None)
        };
        let answer = match earlier {
            Ok(Some(message)) => {
                json!({"channel": body["channel"], "ts": message["ts"], "message": message})
            }
            Err(outcome) if !api::lacks_scope(&outcome) => return Err(outcome.repeatable()),
            Ok(None) | Err(_) => self.api.write("chat.postMessage", body).await?,
        };
        let named = answer["channel"]
            .as_str()
            .zip(answer["ts"].as_str())
            .map(|(channel, ts)| (channel.to_owned(), ts.to_owned(), answer.clone()));
        named.ok_or_else(|| {
            Outcome::Unknown(Trouble::new(
                "unclear_answer",
                "Slack said ok, but named no message.",
            ))
        })
    }

    async fn find_message(&self, delivery: &Delivery<'_>) -> Result<Option<Outcome>, Outcome> {
        let (bodies, mut posted) = (bodies(delivery), posted(delivery));
        let body = in_thread(bodies.get(posted.len()).unwrap_or(&Value::Null), &posted);
        let Some(stored) = self.with_marker(&body, Utc::now() - delivery.age).await? else {
            return Ok(None);
        };
        posted.extend(stored["ts"].as_str().map(str::to_owned));
        Ok(Some(match difference(&body, &stored) {
            Some(difference) => Outcome::Mismatch(
                self.receipt_of_all(channel(delivery), &posted).await,
                difference,
            ),
            None if posted.len() < bodies.len() => Outcome::Retry(Trouble::new(
                "not_published",
                "The first parts are out, and the rest will follow.",
            )),
            None => Outcome::Verified(Receipt {
                answer: Some(Box::new(json!({"message": stored}))).filter(|_| posted.len() == 1),
                ..self.receipt_of_all(channel(delivery), &posted).await
            }),
        }))
    }

    async fn with_marker(
        &self,
        body: &Value,
        since: chrono::DateTime<Utc>,
    ) -> Result<Option<Value>, Outcome> {
        self.own_message(
            body["channel"].as_str().unwrap_or_default(),
            body["thread_ts"].as_str(),
            since,
            |stored| has_marker(body, stored),
        )
        .await
    }

    async fn receipt_of_all(&self, channel: &str, posted: &[String]) -> Receipt {
        match posted.split_first() {
            Some((first, rest)) => Receipt {
                parts: rest.to_vec(),
                ..self.receipt(channel, first).await
            },
            None => Receipt::default(),
        }
    }
}

pub(super) fn channel<'a>(delivery: &Delivery<'a>) -> &'a str {
    delivery.content["channel"].as_str().unwrap_or_default()
}

pub(super) fn thread<'a>(delivery: &Delivery<'a>) -> Option<&'a str> {
    delivery.content["thread_ts"]
        .as_str()
        .filter(|ts| !ts.is_empty())
        .or(delivery.parent)
}

fn posted(delivery: &Delivery<'_>) -> Vec<String> {
    serde_json::from_value(delivery.checkpoint[POSTED].clone()).unwrap_or_default()
}

/// The request for each message, with its marker.
fn bodies(delivery: &Delivery<'_>) -> Vec<Value> {
    let mut body = message::body(delivery.content);
    match thread(delivery) {
        Some(ts) => body["thread_ts"] = json!(ts),
        None => drop(
            body.as_object_mut()
                .map(|fields| fields.shift_remove("thread_ts")),
        ),
    }
    if body["metadata"].is_null() {
        body["metadata"] = json!({"event_type": MARKER});
    }
    body["metadata"]["event_payload"][MARKER] = json!(delivery.draft);
    if delivery.content["split"] != true {
        return vec![body];
    }
    let part = |(number, text): (usize, String)| {
        let mut body = body.clone();
        (body["text"], body["metadata"]["event_payload"][PART]) =
            (json!(text), json!(number.to_string()));
        body
    };
    (1..)
        .zip(split::pieces(
            delivery.content["text"].as_str().unwrap_or_default(),
        ))
        .map(part)
        .collect()
}

fn in_thread(body: &Value, posted: &[String]) -> Value {
    let mut body = body.clone();
    if let Some(first) = posted.first().filter(|_| body["thread_ts"].is_null()) {
        body["thread_ts"] = json!(first);
    }
    body
}

fn has_marker(body: &Value, stored: &Value) -> bool {
    let (sent, stored) = (
        &body["metadata"]["event_payload"],
        &stored["metadata"]["event_payload"],
    );
    sent[MARKER].is_string() && sent[MARKER] == stored[MARKER] && sent[PART] == stored[PART]
}

fn difference(body: &Value, stored: &Value) -> Option<Trouble> {
    let difference = if has_marker(body, stored) {
        message::difference(body, stored)
    } else {
        Some("The stored message lacks this draft's marker.".to_owned())
    };
    difference.map(|difference| Trouble::new("content_differs", difference))
}
