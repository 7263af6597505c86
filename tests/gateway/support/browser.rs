//! Headless Chromium, through the few WebDriver commands that the tests need.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, geteuid};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::client::http;
use super::{Gateway, Reply, eventually, free_port};

pub const ENTER: &str = "\u{e007}";
pub const ESCAPE: &str = "\u{e00c}";

pub struct Browser {
    driver: Child,
    http: reqwest::Client,
    session: String,
    _profile: TempDir,
}

impl Browser {
    pub async fn start(language: &str) -> Self {
        let (port, profile) = (free_port(), tempfile::tempdir().unwrap());
        let mut command = Command::new("chromedriver");
        command
            .arg(format!("--port={port}"))
            .env("TMPDIR", profile.path())
            .stdout(Stdio::null())
            .process_group(0);
        let driver = command
            .spawn()
            .expect("chromedriver is missing; `make test` installs it");
        let mut browser = Self {
            driver,
            http: http(),
            session: format!("http://127.0.0.1:{port}"),
            _profile: profile,
        };
        eventually("chromedriver", async || {
            browser
                .http
                .get(format!("{}/status", browser.session))
                .send()
                .await
                .ok()
        })
        .await;

        let mut arguments = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE 127.0.0.2",
        ];
        arguments.extend(geteuid().is_root().then_some("--no-sandbox"));
        let options = json!({"args": arguments, "prefs": {"intl.accept_languages": language}});
        // The TLS proxy's certificate is its own.
        let capabilities = json!({"goog:chromeOptions": options, "acceptInsecureCerts": true, "timeouts": {"implicit": 30_000, "script": 120_000}});
        let session = browser
            .call(
                "session",
                json!({"capabilities": {"alwaysMatch": capabilities}}),
            )
            .await;
        browser.session = format!(
            "{}/session/{}",
            browser.session,
            session["sessionId"].as_str().unwrap()
        );
        browser
    }

    pub async fn open(&self, url: &str) {
        self.call("url", json!({"url": url})).await;
    }

    /// Fills in the sign-in form that is showing.
    pub async fn sign_in(&self, gateway: &Gateway, name: &str) {
        self.fill("[name=name]", name).await;
        self.fill("[name=password]", gateway.site.password()).await;
        self.follow("button.primary").await;
    }

    /// Replaces what the field holds.
    pub async fn fill(&self, selector: &str, text: &str) {
        let field = self.element(selector).await;
        self.call(&format!("element/{field}/clear"), json!({}))
            .await;
        self.call(&format!("element/{field}/value"), json!({"text": text}))
            .await;
    }

    /// For long texts, and for fields whose keys depend on the language.
    pub async fn paste(&self, selector: &str, text: &str) {
        self.evaluate(&format!(
            "document.querySelector({}).value = {}",
            json!(selector),
            json!(text)
        ))
        .await;
    }

    /// One key for each character.
    pub async fn press(&self, keys: &str) {
        let strokes: Vec<_> = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|way| json!({"type": way, "value": key})))
            .collect();
        self.call(
            "actions",
            json!({"actions": [{"type": "key", "id": "keyboard", "actions": strokes}]}),
        )
        .await;
    }

    /// Waits until it is enabled.
    pub async fn click(&self, selector: &str) {
        let enabled = format!(":is({selector}):not(:disabled)");
        self.call(
            &format!("element/{}/click", self.element(&enabled).await),
            json!({}),
        )
        .await;
    }

    /// Clicks a link or button, and waits for the page that it leads to.
    pub async fn follow(&self, selector: &str) {
        self.leave_by(self.click(selector)).await;
    }

    /// Waits for the page that `step` leads to.
    pub async fn leave_by(&self, step: impl Future<Output = ()>) {
        self.evaluate("window.left = true").await;
        step.await;
        self.until("!window.left && document.readyState == 'complete'")
            .await;
    }

    pub async fn until(&self, condition: &str) {
        eventually(condition, async || {
            (self.evaluate(condition).await == true).then_some(())
        })
        .await;
    }

    /// The visible text of all that matches.
    pub async fn text(&self, selector: &str) -> String {
        self.texts(selector).await.join("\n")
    }

    /// The text of each element that matches in the preview's frame.
    pub async fn previewed(&self, selector: &str) -> Vec<String> {
        let found = format!(
            "[...document.querySelector('#preview').contentDocument.querySelectorAll('{selector}')]"
        );
        serde_json::from_value(
            self.evaluate(&format!("{found}.map(e => e.textContent)"))
                .await,
        )
        .unwrap()
    }

    /// A command of Chromium's DevTools protocol.
    pub async fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.call(
            "goog/cdp/execute",
            json!({"cmd": command, "params": parameters}),
        )
        .await
    }

    /// The visible text of each element that matches.
    pub async fn texts(&self, selector: &str) -> Vec<String> {
        serde_json::from_value(
            self.evaluate(&format!(
                "[...document.querySelectorAll('{selector}')].map(e => e.innerText)"
            ))
            .await,
        )
        .unwrap()
    }

    pub async fn evaluate(&self, expression: &str) -> Value {
        self.call(
            "execute/sync",
            json!({"script": format!("return {expression}"), "args": []}),
        )
        .await
    }

    async fn element(&self, selector: &str) -> String {
        let found = self
            .call(
                "element",
                json!({"using": "css selector", "value": selector}),
            )
            .await;
        found
            .as_object()
            .unwrap()
            .values()
            .next()
            .unwrap()
            .as_str()
            .unwrap()
            .to_owned()
    }

    async fn call(&self, command: &str, body: Value) -> Value {
        let mut reply = Reply::to(
            self.http
                .post(format!("{}/{command}", self.session))
                .json(&body),
        )
        .await;
        assert_eq!(reply.status, 200, "{command} {body}: {}", reply.text);
        reply.json["value"].take()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = killpg(
            Pid::from_raw(self.driver.id().cast_signed()),
            Signal::SIGKILL,
        );
        let _ = self.driver.wait();
    }
}
