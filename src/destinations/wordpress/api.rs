//! Calls to the posts route. Each error is the outcome that the call has if it was a write.

use reqwest::header::ACCEPT;
use reqwest::{Client, Method, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::destinations::http;
use crate::draft::{Outcome, Trouble};

pub struct Api {
    pub client: Client,
    pub site: String,
    pub user: String,
    pub password: SecretString,
}

pub struct Post {
    pub id: u64,
    pub fields: Value,
}

impl Post {
    pub fn link(&self) -> Option<String> {
        self.fields["link"].as_str().map(str::to_owned)
    }

    fn from_json(fields: Value) -> Result<Self, Outcome> {
        let id = fields["id"].as_u64().ok_or_else(|| {
            Outcome::Unknown(Trouble::new("unclear_answer", "The answer names no post."))
        })?;
        Ok(Self { id, fields })
    }
}

impl Api {
    pub async fn create(&self, body: &Value) -> Result<Post, Outcome> {
        Post::from_json(call(self.request(Method::POST, None).json(body)).await?)
    }

    pub async fn update(&self, id: u64, body: &Value) -> Result<Post, Outcome> {
        Post::from_json(call(self.request(Method::POST, Some(id)).json(body)).await?)
    }

    pub async fn delete(&self, id: u64, for_good: bool) -> Result<(), Outcome> {
        call(
            self.request(Method::DELETE, Some(id))
                .query(&[("force", for_good)]),
        )
        .await
        .map(drop)
    }

    pub async fn get(&self, id: u64) -> Result<Post, Outcome> {
        Post::from_json(call(self.request(Method::GET, Some(id))).await?)
    }

    pub async fn drafts_with_slugs(&self, slugs: &[String]) -> Result<Vec<Post>, Outcome> {
        let query = [
            ("slug", slugs.join(",")),
            ("status", "draft".to_owned()),
            ("per_page", "100".to_owned()),
        ];
        match call(self.request(Method::GET, None).query(&query)).await? {
            Value::Array(posts) => posts.into_iter().map(Post::from_json).collect(),
            _ => Err(Outcome::Unknown(Trouble::new(
                "unclear_answer",
                "The answer is no list of posts.",
            ))),
        }
    }

    /// `rest_route` works whatever the site's permalink setting; `/wp-json` does not.
    fn request(&self, method: Method, id: Option<u64>) -> RequestBuilder {
        let route = id.map_or_else(
            || "/wp/v2/posts".to_owned(),
            |id| format!("/wp/v2/posts/{id}"),
        );
        self.client
            .request(
                method,
                format!("{}?rest_route={route}&context=edit", self.site),
            )
            .basic_auth(&self.user, Some(self.password.expose_secret()))
            .header(ACCEPT, "application/json")
            .header("cache-control", "no-cache")
    }
}

async fn call(request: RequestBuilder) -> Result<Value, Outcome> {
    let answer = http::exchange(request).await?;
    if !answer.status.is_success() {
        return Err(answer.failure());
    }
    // Warnings from PHP can come before the JSON, which is always the last line.
    let last_line = answer
        .body
        .trim_ascii_end()
        .rsplit(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default();
    serde_json::from_slice(&answer.body)
        .or_else(|_| serde_json::from_slice(last_line))
        .map_err(|_| Outcome::Unknown(answer.trouble("unclear_answer")))
}
