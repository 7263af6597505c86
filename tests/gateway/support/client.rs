//! A caller of the native API.

use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{Gateway, eventually};

pub fn http() -> reqwest::Client {
    let builder = reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none());
    // Everything is on loopback, and loading the system's certificates is slow in a debug build.
    builder
        .tls_certs_only([])
        .timeout(Duration::from_secs(120))
        .build()
        .unwrap()
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    pub json: Value,
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await.unwrap();
        Self {
            status,
            headers,
            json: serde_json::from_str(&text).unwrap_or_default(),
            text,
        }
    }

    /// The draft's state and its gravest reason.
    pub fn outcome(&self) -> (&str, &str) {
        (
            self.json["state"].as_str().unwrap_or(&self.text),
            self.json["reasons"][0].as_str().unwrap_or_default(),
        )
    }

    /// The status and the problem document's code.
    pub fn problem(&self) -> (u16, &str) {
        (
            self.status,
            self.json["code"].as_str().unwrap_or(&self.text),
        )
    }
}

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    url: String,
    pub token: String,
}

impl Client {
    pub fn new(url: &str, token: &str) -> Self {
        Self {
            http: http(),
            url: url.to_owned(),
            token: token.to_owned(),
        }
    }

    /// The same caller, at another node or after a restart.
    pub fn at(&self, gateway: &Gateway) -> Self {
        Self::new(&gateway.url, &self.token)
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http
            .request(method, format!("{}{path}", self.url))
            .bearer_auth(&self.token)
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: &Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(body)).await
    }

    /// The draft once it has settled or is held.
    pub async fn publish(&self, destination: &str, content: Value) -> Value {
        self.new_draft("/v1/drafts?wait=60", destination, content)
            .await
    }

    /// The draft as the gateway first answers with it.
    pub async fn submit(&self, destination: &str, content: Value) -> Value {
        self.new_draft("/v1/drafts", destination, content).await
    }

    pub async fn read(&self, draft: &Value) -> Value {
        let reply = self.get(&format!("/v1/drafts/{}", id(draft))).await;
        assert_eq!(reply.status, 200, "{}", reply.text);
        reply.json
    }

    /// Waits for `state`, and fails if the draft ends in another.
    pub async fn until(&self, draft: &Value, state: &str) -> Value {
        let open = ["received", "held", "cleared", "sending", "unknown"];
        let reached = |draft: &Value| {
            draft["state"] == state || !open.iter().any(|open| draft["state"] == *open)
        };
        let draft = eventually(state, async || Some(self.read(draft).await).filter(reached)).await;
        assert_eq!(draft["state"], state, "{draft:#}");
        draft
    }

    pub async fn decide(&self, verb: &str, draft: &Value) -> Reply {
        self.post(
            &format!("/v1/drafts/{}/{verb}", id(draft)),
            &json!({"action_hash": draft["action_hash"]}),
        )
        .await
    }

    /// `/v1/drafts/{id}/{verb}`, waiting for what follows.
    pub async fn act(&self, verb: &str, draft: &Value, body: Value) -> Reply {
        self.post(&format!("/v1/drafts/{}/{verb}?wait=60", id(draft)), &body)
            .await
    }

    /// Submits any request, and waits as [`Self::publish`] does.
    pub async fn ask(&self, request: Value) -> Reply {
        self.post("/v1/drafts?wait=60", &request).await
    }

    /// A delegated token, and its id.
    pub async fn delegate(&self, narrowing: Value) -> (Self, String) {
        let reply = self.post("/v1/tokens", &narrowing).await;
        assert_eq!(reply.status, 201, "{}", reply.text);
        (
            Self {
                token: reply.json["token"].as_str().unwrap().to_owned(),
                ..self.clone()
            },
            id(&reply.json).to_owned(),
        )
    }

    pub async fn delete(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::DELETE, path)).await
    }

    async fn new_draft(&self, path: &str, destination: &str, content: Value) -> Value {
        let reply = self
            .post(
                path,
                &json!({"destination": destination, "content": content}),
            )
            .await;
        assert_eq!(reply.status, 202, "{}", reply.text);
        reply.json
    }
}

pub fn id(draft: &Value) -> &str {
    draft["id"].as_str().unwrap()
}
