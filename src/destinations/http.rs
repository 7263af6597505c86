//! One HTTP exchange with a destination, and what its failures prove.

use std::time::Duration;

use anyhow::ensure;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, StatusCode};
use serde::Deserialize;
use url::Url;

use super::Check;
use crate::draft::{Outcome, Trouble};

const MAX_ANSWER_BYTES: usize = 1 << 20;
/// For a page of Slack's history, or a post that WordPress gives twice over and in JSON escapes.
pub const MAX_POSTS_BYTES: usize = 32 << 20;
const MAX_RETRY_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

pub fn client(timeout: Duration) -> anyhow::Result<Client> {
    Ok(builder(timeout).build()?)
}

pub fn builder(timeout: Duration) -> reqwest::ClientBuilder {
    // A redirect or a system proxy would carry a draft elsewhere, and a silent retry could send it twice.
    Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .no_proxy()
        .retry(reqwest::retry::never())
        .user_agent(concat!("pubgate/", env!("CARGO_PKG_VERSION")))
        .timeout(timeout)
        // Shorter than the whole, so that a host that never answers counts as "not sent".
        .connect_timeout(timeout / 2)
        // Servers close idle connections after as little as two seconds. A request that meets
        // such a close has an unknown outcome.
        .pool_idle_timeout(Duration::from_millis(1500))
}

/// A URL from the config.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Address(Url);

impl TryFrom<String> for Address {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = Url::parse(&text)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        match url.ok_or("this is not a URL; it must start with https://")? {
            url if url.username().is_empty() && url.password().is_none() => Ok(Self(url)),
            _ => Err("the URL has a user or password in it; remove that"),
        }
    }
}

impl Address {
    pub fn from_url(url: &Url) -> anyhow::Result<Self> {
        Self::try_from(url.to_string()).map_err(anyhow::Error::msg)
    }

    /// Plain http would show the credential and the drafts to the network.
    pub fn checked(&self, allow_http: bool) -> anyhow::Result<Url> {
        ensure!(
            self.0.scheme() == "https" || is_loopback(&self.0) || allow_http,
            "url is plain http; use https, or set allow_http = true on a network that you trust"
        );
        Ok(self.0.clone())
    }
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost"
        || host
            .parse()
            .is_ok_and(|address: std::net::IpAddr| address.is_loopback())
}

pub struct Answer {
    pub status: StatusCode,
    pub retry_after: Option<Duration>,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Answer {
    pub fn trouble(&self, code: &'static str) -> Trouble {
        let start = &self.body[..self.body.len().min(2000)];
        Trouble::new(
            code,
            format!(
                "HTTP {} {}",
                self.status.as_u16(),
                String::from_utf8_lossy(start)
            ),
        )
    }

    /// What a status other than 2xx says about a write.
    pub fn failure(&self) -> Outcome {
        match self.status.as_u16() {
            401 => Outcome::Unavailable(self.trouble("credential_refused"), None),
            408 | 425 | 429 => Outcome::Unavailable(self.trouble("rate_limited"), self.retry_after),
            301 | 307 | 308 => Outcome::Failed(self.trouble("redirected")),
            400..=499 => Outcome::Failed(self.trouble("refused")),
            // 302 and 303 can follow a write that worked, and so can any 5xx.
            _ => Outcome::Unknown(self.trouble("unclear_answer")),
        }
    }
}

/// The error is the outcome that the exchange has if it was a write.
pub async fn exchange(request: RequestBuilder) -> Result<Answer, Outcome> {
    exchange_within(request, MAX_ANSWER_BYTES).await
}

pub async fn exchange_within(request: RequestBuilder, max_bytes: usize) -> Result<Answer, Outcome> {
    let mut response = request.send().await.map_err(broken)?;
    let retry_after = response
        .headers()
        .get(RETRY_AFTER)
        .and_then(|value| retry_after(value.to_str().ok()?));
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        body.extend_from_slice(&chunk);
        if body.len() > max_bytes {
            return Err(Outcome::Unknown(Trouble::new(
                "unclear_answer",
                "The answer is too long.",
            )));
        }
    }
    Ok(Answer {
        status: response.status(),
        retry_after,
        headers: std::mem::take(response.headers_mut()),
        body,
    })
}

/// For a receiver that might take any request for a post.
pub async fn knock(url: &Url) -> Check {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let connect =
        tokio::net::TcpStream::connect((host, url.port_or_known_default().unwrap_or_default()));
    match tokio::time::timeout(Duration::from_secs(10), connect).await {
        Ok(Ok(_)) => Check::Doubt(format!(
            "{host} takes connections. Only a real message could show that it takes the credential."
        )),
        Ok(Err(error)) => Check::Bad(format!("cannot connect to {host}: {error}")),
        Err(_) => Check::Bad(format!("{host} does not answer")),
    }
}

fn broken(error: reqwest::Error) -> Outcome {
    let (never_connected, timed_out) = (error.is_connect(), error.is_timeout());
    // The URL can be a credential.
    let detail = format!("{:#}", anyhow::Error::new(error.without_url()));
    match (never_connected, timed_out) {
        (true, _) => Outcome::Unavailable(Trouble::new("unreachable", detail), None),
        (false, true) => Outcome::Unknown(Trouble::new("timed_out", detail)),
        (false, false) => Outcome::Unknown(Trouble::new("connection_lost", detail)),
    }
}

/// Seconds, or an HTTP date.
fn retry_after(header: &str) -> Option<Duration> {
    let until = || {
        (chrono::DateTime::parse_from_rfc2822(header).ok()?.to_utc() - chrono::Utc::now())
            .to_std()
            .ok()
    };
    let wait = header
        .trim()
        .parse()
        .ok()
        .map(Duration::from_secs)
        .or_else(until)?;
    Some(Duration::from_secs(
        wait.min(MAX_RETRY_AFTER).as_secs().max(1),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_needs_loopback_or_consent() {
        let address = |text: &str| Address::try_from(text.to_owned()).unwrap();
        assert!(address("http://127.0.0.1:9/x").checked(false).is_ok());
        assert!(address("http://[::1]/").checked(false).is_ok());
        assert!(
            address("http://localhost.example.com/")
                .checked(false)
                .is_err()
        );
        assert!(address("http://crm.example.com/").checked(true).is_ok());
    }

    #[test]
    fn retry_after_reads_seconds_and_dates() {
        assert_eq!(retry_after("7"), Some(Duration::from_secs(7)));
        assert_eq!(
            retry_after("Fri, 01 Jan 2100 00:00:00 GMT"),
            Some(MAX_RETRY_AFTER)
        );
        assert_eq!(retry_after("soon"), None);
    }
}
