//! Each flow of the pages in Chromium, with an accessibility audit of every page on the way.
//!
//! The flows share one browser for each language and width, since starting one takes longer than most of them.

mod account;
mod admin;
mod compliance;
mod deciding;
mod problems;
mod queue;
mod reading;

use std::cell::RefCell;
use std::ops::Deref;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::client::id;
use crate::support::clients::npm_file;
use crate::support::{Client, Fake, Gateway, Site, eventually};

const PHONE: u32 = 390;
const DESKTOP: u32 = 1280;

#[tokio::test]
async fn each_flow_works_and_is_accessible_in_german_on_a_phone() {
    each_flow("de", PHONE).await;
}

#[tokio::test]
async fn each_flow_works_and_is_accessible_in_german_on_a_desktop() {
    each_flow("de", DESKTOP).await;
}

#[tokio::test]
async fn each_flow_works_and_is_accessible_in_english_on_a_phone() {
    each_flow("en", PHONE).await;
}

#[tokio::test]
async fn each_flow_works_and_is_accessible_in_english_on_a_desktop() {
    each_flow("en", DESKTOP).await;
}

#[tokio::test]
async fn the_audit_finds_faults_in_a_preview_in_dark_mode_and_past_the_edge() {
    let (walk, scene) = (
        Walk::start("en", PHONE).await,
        Scene::of(|fake| fake.site("")).await,
    );
    walk.enter(&scene, "rita", "reviewer").await;
    let draft = scene.agent.publish("crm", json!({"text": "Hallo"})).await;
    walk.open(&scene.page_of(&draft)).await;
    for spoiler in [
        "document.querySelector('h1').style.color = 'black'",
        "document.querySelector('footer').style.minWidth = '400px'",
        "document.querySelector('#preview').srcdoc += '<img>'",
    ] {
        walk.evaluate(spoiler).await;
    }
    walk.audit("spoilt").await;
    let faults = walk.faults.take().join("\n");
    let found = [
        "dark: \"color-contrast",
        "light: \"color-contrast",
        "image-alt",
        "400 pixels wide",
    ]
    .map(|fault| faults.contains(fault));
    assert_eq!(found, [true, false, true, true], "{faults}");
}

async fn each_flow(language: &'static str, width: u32) {
    let walk = Walk::start(language, width).await;
    queue::walk(&walk).await;
    reading::walk(&walk).await;
    deciding::walk(&walk).await;
    problems::walk(&walk).await;
    admin::walk(&walk).await;
    compliance::walk(&walk).await;
    account::walk(&walk).await;
    let faults = walk.faults.take();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Runs each flow, and notes by name those that fail.
macro_rules! flows {
    ($walk:expr, $scene:expr, $($flow:ident),+ $(,)?) => {
        $($walk.flow(stringify!($flow), $flow($walk, $scene)).await;)+
    };
}
use flows;

/// A gateway, its agent `bot`, and the fake behind its destinations.
struct Scene {
    fake: Fake,
    gateway: Gateway,
    agent: Client,
}

impl Scene {
    async fn of(site: impl FnOnce(&Fake) -> Site) -> Self {
        let fake = Fake::start().await;
        let gateway = site(&fake).start().await;
        Self {
            agent: gateway.agent("bot"),
            fake,
            gateway,
        }
    }

    fn url(&self, path: &str) -> String {
        format!("{}{path}", self.gateway.url)
    }

    async fn until_retracted(&self, draft: &Value) {
        eventually("the retraction", async || {
            (self.agent.read(draft).await["state"] == "retracted").then_some(())
        })
        .await;
    }

    fn page_of(&self, draft: &Value) -> String {
        self.url(&format!("/drafts/{}", id(draft)))
    }
}

struct Walk {
    browser: Browser,
    language: &'static str,
    width: u32,
    faults: RefCell<Vec<String>>,
}

impl Deref for Walk {
    type Target = Browser;

    fn deref(&self) -> &Browser {
        &self.browser
    }
}

impl Walk {
    async fn start(language: &'static str, width: u32) -> Self {
        let browser = Browser::start(language).await;
        let screen = json!({"width": width, "height": 844, "deviceScaleFactor": 1, "mobile": width == PHONE});
        browser
            .devtools("Emulation.setDeviceMetricsOverride", screen)
            .await;
        let source = format!(
            "window.loadAxe = () => {{ {}\n}}",
            npm_file("axe-core/axe.min.js")
        );
        browser
            .devtools(
                "Page.addScriptToEvaluateOnNewDocument",
                json!({"source": source}),
            )
            .await;
        Self {
            browser,
            language,
            width,
            faults: RefCell::default(),
        }
    }

    async fn flow(&self, claim: &str, flow: impl Future<Output = ()>) {
        if AssertUnwindSafe(Box::pin(flow))
            .catch_unwind()
            .await
            .is_err()
        {
            let page = self.text("main").await;
            self.faults
                .borrow_mut()
                .push(format!("Not true: {claim}. The page says:\n{page}"));
        }
    }

    fn pick<T>(&self, english: T, german: T) -> T {
        if self.language == "de" {
            german
        } else {
            english
        }
    }

    /// Adds the person, and signs them in.
    async fn enter(&self, scene: &Scene, name: &str, role: &str) {
        scene
            .gateway
            .site
            .run(&["user", "add", name, "--password-stdin", "--role", role]);
        self.open(&scene.url("/sign-in")).await;
        self.sign_in(&scene.gateway, name).await;
    }

    async fn shows(&self, selector: &str, words: &str) {
        let text = self.text(selector).await;
        assert!(text.contains(words), "{selector} lacks {words:?}: {text:?}");
    }

    async fn says(&self, selector: &str, english: &str, german: &str) {
        self.shows(selector, self.pick(english, german)).await;
    }

    async fn count(&self, selector: &str) -> usize {
        let found = self
            .evaluate(&format!("document.querySelectorAll('{selector}').length"))
            .await;
        serde_json::from_value(found).unwrap()
    }

    async fn is_at(&self, draft: &Value) {
        assert_eq!(
            self.evaluate("location.pathname").await,
            format!("/drafts/{}", id(draft))
        );
    }

    /// Notes what is wrong with the open page in light or dark mode.
    async fn audit(&self, page: &str) {
        // axe passes over a disabled button.
        self.until("!document.querySelector('button:disabled')")
            .await;
        for scheme in ["dark", "light"] {
            let media = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
            self.devtools("Emulation.setEmulatedMedia", media).await;
            let setting = format!(
                "[document.documentElement.lang, matchMedia('(width: {}px) and (prefers-color-scheme: {scheme})').matches]",
                self.width
            );
            assert_eq!(
                self.evaluate(&setting).await,
                json!([self.language, true]),
                "{page}"
            );
            let found = self
                .evaluate(&format!("({})({})", include_str!("audit.js"), self.width))
                .await;
            let found = found.as_array().unwrap().iter();
            self.faults
                .borrow_mut()
                .extend(found.map(|fault| format!("{page}, {scheme}: {fault}")));
        }
    }
}
