//! Calls to the REST API. Each error is the outcome that the call has if it was a write.

use reqwest::header::ACCEPT;
use reqwest::{Client, Method, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::destinations::http;
use crate::draft::{Outcome, Trouble};

/// They come with the status 500, although nothing was created.
const UPLOAD_REFUSALS: [&str; 2] = ["rest_upload_sideload_error", "rest_upload_unknown_error"];

pub struct Api {
    pub client: Client,
    pub site: String,
    pub user: String,
    pub password: SecretString,
}

/// A post of any type, an upload or a term.
pub struct Item {
    pub id: u64,
    pub fields: Value,
}

impl Item {
    pub fn link(&self) -> Option<String> {
        self.fields["link"].as_str().map(str::to_owned)
    }

    fn from_json(mut fields: Value) -> Result<Self, Outcome> {
        without_password(&mut fields);
        let id = fields["id"].as_u64().ok_or_else(|| {
            Outcome::Unknown(Trouble::new("unclear_answer", "The answer names no post."))
        })?;
        Ok(Self { id, fields })
    }
}

/// Whether WordPress refused the call with this code.
pub fn refused_as(outcome: &Outcome, code: &str) -> bool {
    matches!(outcome, Outcome::Failed(cause) if cause.detail.contains(code))
}

/// `base` names a collection, such as `posts` or `media`.
impl Api {
    pub async fn create(&self, base: &str, body: &Value) -> Result<Item, Outcome> {
        self.item(self.request(Method::POST, base).json(body)).await
    }

    pub async fn update(&self, base: &str, id: u64, body: &Value) -> Result<Item, Outcome> {
        self.item(
            self.request(Method::POST, &format!("{base}/{id}"))
                .json(body),
        )
        .await
    }

    pub async fn delete(&self, base: &str, id: u64, for_good: bool) -> Result<(), Outcome> {
        call(
            self.request(Method::DELETE, &format!("{base}/{id}"))
                .query(&[("force", for_good)]),
        )
        .await
        .map(drop)
    }

    pub async fn get(&self, base: &str, id: u64) -> Result<Item, Outcome> {
        self.item(self.request(Method::GET, &format!("{base}/{id}")))
            .await
    }

    /// Up to a hundred.
    pub async fn list(&self, base: &str, query: &[(&str, &str)]) -> Result<Vec<Item>, Outcome> {
        match call(
            self.request(Method::GET, base)
                .query(&[("per_page", "100")])
                .query(query),
        )
        .await?
        {
            Value::Array(items) => items.into_iter().map(Item::from_json).collect(),
            _ => Err(Outcome::Unknown(Trouble::new(
                "unclear_answer",
                "The answer is no list.",
            ))),
        }
    }

    pub async fn item(&self, request: RequestBuilder) -> Result<Item, Outcome> {
        Item::from_json(call(request).await?)
    }

    /// An author may read terms, but not as one who edits them.
    pub fn request(&self, method: Method, route: &str) -> RequestBuilder {
        let context = if route.starts_with("tags") || route.starts_with("categories") {
            "view"
        } else {
            "edit"
        };
        self.signed(self.anonymous(method, route).query(&[("context", context)]))
    }

    /// `rest_route` works whatever the site's permalink setting; `/wp-json` does not.
    pub fn anonymous(&self, method: Method, route: &str) -> RequestBuilder {
        self.client
            .request(method, format!("{}?rest_route=/wp/v2/{route}", self.site))
            .header(ACCEPT, "application/json")
            .header("cache-control", "no-cache")
    }

    pub fn signed(&self, request: RequestBuilder) -> RequestBuilder {
        request.basic_auth(&self.user, Some(self.password.expose_secret()))
    }
}

/// Warnings from PHP can come before the JSON, which is always the last line.
pub fn json_in(answer: &http::Answer) -> Option<Value> {
    let last_line = answer
        .body
        .trim_ascii_end()
        .rsplit(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default();
    serde_json::from_slice(&answer.body)
        .or_else(|_| serde_json::from_slice(last_line))
        .ok()
}

/// A protected post's password is a credential too.
pub fn without_password(post: &mut Value) {
    post.as_object_mut()
        .into_iter()
        .for_each(|fields| drop(fields.shift_remove("password")));
}

async fn call(request: RequestBuilder) -> Result<Value, Outcome> {
    let answer = http::exchange_within(request, http::MAX_POSTS_BYTES).await?;
    match json_in(&answer) {
        Some(json) if answer.status.is_success() => Ok(json),
        None if answer.status.is_success() => {
            Err(Outcome::Unknown(answer.trouble("unclear_answer")))
        }
        Some(json) if json["code"] == "term_exists" && json["data"]["term_id"].is_u64() => {
            Ok(serde_json::json!({"id": json["data"]["term_id"]}))
        }
        Some(json) if UPLOAD_REFUSALS.iter().any(|code| json["code"] == *code) => {
            Err(Outcome::Failed(answer.trouble("refused")))
        }
        _ => Err(answer.failure()),
    }
}
