//! A signed-in person on the pages, without a browser.

use super::client::http;
use super::{Gateway, Reply};

pub struct Visitor {
    http: reqwest::Client,
    url: String,
    cookie: String,
}

impl Visitor {
    pub async fn sign_in(gateway: &Gateway, name: &str) -> Self {
        let (http, url) = (http(), gateway.url.clone());
        let form = [("name", name), ("password", gateway.site.password())];
        let reply = Reply::to(http.post(format!("{url}/sign-in")).form(&form)).await;
        let cookie = reply.headers["set-cookie"].to_str().unwrap();
        Self {
            http,
            url,
            cookie: cookie.split(';').next().unwrap().to_owned(),
        }
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(
            self.http
                .get(format!("{}{path}", self.url))
                .header("cookie", &self.cookie),
        )
        .await
    }

    /// With the session's form token.
    pub async fn post(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let token = self.field("/account", "csrf").await;
        self.post_as_is(path, &[&[("csrf", token.as_str())], fields].concat())
            .await
    }

    pub async fn post_as_is(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        Reply::to(
            self.http
                .post(format!("{}{path}", self.url))
                .header("cookie", &self.cookie)
                .form(fields),
        )
        .await
    }

    /// The value of a page's first field with that name.
    pub async fn field(&self, path: &str, name: &str) -> String {
        let page = self.get(path).await.text;
        let (_, rest) = page
            .split_once(&format!(r#"name="{name}" value=""#))
            .unwrap_or_else(|| panic!("no {name} in {page}"));
        rest.split('"').next().unwrap().to_owned()
    }
}
