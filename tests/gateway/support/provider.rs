//! A real OpenID provider for each test, and a browser made of plain requests.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Command, Stdio};

use reqwest::RequestBuilder;
use serde_json::{Value, json};
use tempfile::TempDir;
use url::Url;

use super::client::{http, id};
use super::gateway::FOLDERS;
use super::{Reply, Site, random_text, script};

/// Another site than the gateway's, so that Chromium applies `SameSite`.
const HOST: &str = "127.0.0.2";

pub struct Provider {
    pub issuer: String,
    secret: String,
    folder: TempDir,
    /// Keeps the port until the provider starts.
    reserved: Option<TcpListener>,
    process: Option<Child>,
}

impl Provider {
    /// It is not running yet, since it must be told the gateway's address.
    pub fn new() -> Self {
        let reserved = TcpListener::bind((HOST, 0)).unwrap();
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("accounts"), "{}").unwrap();
        Self {
            issuer: format!("http://{}", reserved.local_addr().unwrap()),
            // With characters that Basic authentication must encode.
            secret: format!("{}+%:{}", random_text(16), random_text(16)),
            folder,
            reserved: Some(reserved),
            process: None,
        }
    }

    /// [`FOLDERS`], then `more`, with the groups `editors` as reviewers and `it` as admins.
    pub fn site(&self, more: &str) -> Site {
        let config = format!(
            r#"{FOLDERS}
            {more}
            [oidc]
            issuer = "{}"
            client_id = "pubgate"
            client_secret = {{ env = "OIDC_SECRET" }}
            roles = [{{ group = "editors", role = "reviewer" }}, {{ group = "it", role = "admin" }}]"#,
            self.issuer
        );
        Site::new(&config).with("OIDC_SECRET", &self.secret)
    }

    /// Without `groups_in_id_token`, they are only in the user info.
    pub fn start(&mut self, public_url: &str, groups_in_id_token: bool) {
        let path = self.folder.path().join("settings");
        let settings = json!({
            "issuer": self.issuer,
            "secret": self.secret,
            "redirect_uri": format!("{public_url}/oidc/callback"),
            "accounts": self.folder.path().join("accounts"),
            "groups_in_id_token": groups_in_id_token,
        });
        fs::write(&path, settings.to_string()).unwrap();
        self.reserved = None;
        let mut process = Command::new("node")
            .arg(script("provider/server.mjs"))
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/target/provider"))
            .arg(path)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("node is missing; `make test` installs it");
        let ready = BufReader::new(process.stdout.as_mut().unwrap())
            .lines()
            .any(|line| line.unwrap() == "ready");
        self.process = Some(process);
        assert!(ready, "the provider did not start; `make test` installs it");
    }

    pub fn stop(&mut self) {
        self.reserved = None;
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    pub fn set_account(&self, subject: &str, name: &str, groups: &[&str]) {
        let path = self.folder.path().join("accounts");
        let mut accounts: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        accounts[subject] = json!({"preferred_username": name, "groups": groups});
        fs::write(path, accounts.to_string()).unwrap();
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Keeps cookies, and takes a flow one step at a time.
#[derive(Clone)]
pub struct Visitor {
    /// The node that it talks to, whatever the public address is.
    pub node: String,
    cookies: BTreeMap<(String, String), String>,
}

impl Visitor {
    pub fn at(node: &str) -> Self {
        Self {
            node: node.to_owned(),
            cookies: BTreeMap::new(),
        }
    }

    pub async fn get(&mut self, path: &str) -> Reply {
        self.send(http().get(format!("{}{path}", self.node))).await
    }

    /// The provider's address for a new sign-in.
    pub async fn begin(&mut self) -> String {
        header(&self.get("/oidc/start").await, "location")
    }

    /// Logs in if the provider asks for it, and returns the path that it sends the browser back to.
    /// An empty `subject` cancels.
    pub async fn log_in(&mut self, url: &str, subject: &str) -> String {
        let mut url = Url::parse(url).unwrap();
        while url.host_str() == Some(HOST) {
            let request = if url.path().starts_with("/interaction/") {
                http().post(url.clone()).form(&[("subject", subject)])
            } else {
                http().get(url.clone())
            };
            url = url
                .join(&header(&self.send(request).await, "location"))
                .unwrap();
        }
        url[url::Position::BeforePath..].to_owned()
    }

    pub async fn sign_in(&mut self, subject: &str) -> Reply {
        self.leave_provider();
        let url = self.begin().await;
        let callback = self.log_in(&url, subject).await;
        self.get(&callback).await
    }

    pub fn leave_provider(&mut self) {
        self.cookies.retain(|(host, _), _| host != HOST);
    }

    /// Presses "Approve" on the draft's page.
    pub async fn approve(&mut self, draft: &Value, comment: &str) -> Reply {
        let path = format!("/drafts/{}", id(draft));
        let page = self.get(&path).await.text;
        let (_, rest) = page.split_once(r#"name="csrf" value=""#).expect(&page);
        let form = [
            ("csrf", rest.split_once('"').unwrap().0),
            ("action_hash", draft["action_hash"].as_str().unwrap()),
            ("approves", "true"),
            ("comment", comment),
        ];
        let url = format!("{}{path}/decide", self.node);
        self.send(http().post(url).form(&form)).await
    }

    /// The provider's address for approving a consequential draft.
    pub async fn begin_approval(&mut self, draft: &Value, comment: &str) -> String {
        header(&self.approve(draft, comment).await, "refresh").replace("0; url=", "")
    }

    async fn send(&mut self, request: RequestBuilder) -> Reply {
        let built = request.try_clone().unwrap().build().unwrap();
        let host = built.url().host_str().unwrap();
        let cookies: Vec<_> = self
            .cookies
            .iter()
            .filter(|((owner, _), value)| owner == host && !value.is_empty())
            .map(|((_, name), value)| format!("{name}={value}"))
            .collect();
        let reply = Reply::to(request.header("cookie", cookies.join("; "))).await;
        for cookie in reply.headers.get_all("set-cookie") {
            let pair = cookie.to_str().unwrap().split(';').next().unwrap();
            let (name, value) = pair.split_once('=').unwrap();
            self.cookies
                .insert((host.into(), name.into()), value.into());
        }
        reply
    }
}

pub fn header(reply: &Reply, name: &str) -> String {
    let value = reply.headers.get(name);
    let value = value.unwrap_or_else(|| panic!("no {name} in {reply:?}"));
    value.to_str().unwrap().to_owned()
}
