//! Scripts and remote images do nothing on any page, whichever field they come in.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::client::id;
use crate::support::{Client, Fake, Fault, Gateway, Visitor, api_key, file, png, wordpress};

/// A browser, and the loopback address that each payload wants it to call.
struct Trap {
    browser: Browser,
    port: u16,
    connections: Arc<AtomicUsize>,
}

impl Trap {
    async fn set(gateway: &Gateway) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (port, connections) = (
            listener.local_addr().unwrap().port(),
            Arc::<AtomicUsize>::default(),
        );
        let counter = Arc::clone(&connections);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                counter.fetch_add(1, Ordering::SeqCst);
                let _ = stream.read(&mut [0; 4096]);
                let _ = stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/html\r\ncontent-length: 0\r\nconnection: close\r\n\r\n");
            }
        });
        let browser = Browser::start("en").await;
        // The pages must be safe without their policy, which would hide a slip in escaping.
        browser
            .devtools("Page.setBypassCSP", json!({"enabled": true}))
            .await;
        gateway.person("anna", "admin");
        browser.open(&gateway.url).await;
        browser.sign_in(gateway, "anna").await;
        Self {
            browser,
            port,
            connections,
        }
    }

    fn url(&self) -> String {
        format!("http://127.0.0.1:{}/x.png", self.port)
    }

    /// Fits a name, which takes 100 characters and no colon.
    fn short(&self) -> String {
        format!(
            r#""'></textarea><img src=//127.0.0.1&#58;{} onerror=top.ran=1><script>top.ran=1</script>"#,
            self.port
        )
    }

    fn long(&self) -> String {
        let (short, url) = (self.short(), self.url());
        format!(
            "{short} ![x]({url}) [x](javascript:top.ran=1) <{url}|x> <a href='javascript:top.ran=1'>x</a> \
             <svg onload=top.ran=1><image href='{url}'/></svg><link rel=stylesheet href='{url}'><video poster='{url}'></video>\
             <p style='background:url({url})'>x</p><style>@import '{url}';</style><iframe src='{url}'></iframe>\
             <img srcset='{url}' alt='\"><img src={url}>'><meta http-equiv=refresh content='0;{url}'><!-- --><img src='{url}'> -->"
        )
    }

    /// The open page has the payload as text, and has made nothing of it.
    async fn is_inert(&self, page: &str) {
        let found = self.browser.evaluate(
            "(pages => ({
                ran: window.ran ?? false,
                shown: [document.body.textContent, ...[...document.querySelectorAll('input')].map(field => field.value)].join().includes('top.ran'),
                made: pages.flatMap(page => [...page.querySelectorAll(
                    `body :is(script, style, link, meta, video, image, iframe:not(#preview), img:not([src^='/assets/'], [src^='/drafts/'])),
                     [onerror], [onload], [srcset], [href^=javascript]`
                )]).map(element => element.outerHTML),
                links: pages.slice(1).flatMap(page => [...page.links]).length,
            }))([document, ...[...document.querySelectorAll('#preview')].map(frame => frame.contentDocument)])",
        );
        assert_eq!(
            found.await,
            json!({"ran": false, "shown": true, "made": [], "links": 0}),
            "{page}"
        );
    }

    async fn visit(&self, gateway: &Gateway, path: &str) {
        self.browser.open(&format!("{}{path}", gateway.url)).await;
        self.is_inert(path).await;
    }

    /// Then springs it, to show that a script and an image would have been noticed.
    async fn assert_untouched(self) {
        assert_eq!(self.connections.load(Ordering::SeqCst), 0);
        self.browser
            .evaluate(&format!(
                "document.body.innerHTML = {}",
                json!(self.short())
            ))
            .await;
        self.browser.until("window.ran == 1").await;
        assert!(self.connections.load(Ordering::SeqCst) > 0);
    }
}

fn page_of(draft: &Value) -> String {
    format!("/drafts/{}", id(draft))
}

async fn held(agent: &Client, destination: &str, content: Value, label: &str) -> Value {
    let reply = agent
        .ask(
            json!({"destination": destination, "content": content, "labels": ["statement", label]}),
        )
        .await;
    assert_eq!(reply.outcome().0, "held", "{}", reply.text);
    reply.json
}

#[tokio::test]
async fn no_key_value_or_file_of_a_draft_runs_or_loads_anything() {
    let fake = Fake::start().await;
    let config = format!(
        "agents.writer.destinations = ['blog', 'team', 'crm']\n{}",
        wordpress::destination(30)
    );
    let gateway = fake
        .site(&config)
        .with("BLOG_PASSWORD", wordpress::password())
        .start()
        .await;
    let (agent, trap) = (gateway.agent("writer"), Trap::set(&gateway).await);
    let (short, long, url) = (&trap.short(), &trap.long(), &trap.url());
    let blocks = json!([
        {"type": "header", "text": {"type": "plain_text", "text": long}},
        {"type": "section", "text": {"type": "mrkdwn", "text": long}, "accessory": {"type": "image", "image_url": url, "alt_text": long}},
        {"type": "markdown", "text": long},
        {"type": "actions", "elements": [{"type": "button", "url": "javascript:top.ran=1", "text": {"type": "plain_text", "text": short}}]},
        {"type": "rich_text", "elements": [{"type": "link", "url": url, "text": short}, {"type": "emoji", "name": short}, {"type": "user", "user_id": short}]},
        {"type": short, short: long},
    ]);
    let attachments = json!([{"pretext": long, "title": short, "title_link": url, "image_url": url, "thumb_url": url, "color": short, "fallback": long, "fields": [{"title": short, "value": long}]}]);
    let metadata = json!({"event_type": "x", "event_payload": {short: long}});
    for (destination, content) in [
        (
            "team",
            json!({"channel": "C1", "text": long, "username": short, "icon_url": url, "blocks": blocks, "attachments": attachments, "metadata": metadata}),
        ),
        ("team", json!({"channel": "C1", "text": long})),
        ("team", json!({"channel": "C1", "markdown_text": long})),
        (
            "blog",
            json!({"title": long, "content": long, "excerpt": long, "slug": short, "template": short, "status": "publish"}),
        ),
        (
            "blog",
            json!({"title": short, "markdown": long, "status": "publish"}),
        ),
        (
            "crm",
            json!({"subject": long, "from": short, "to": [short], "html": long, long: [{short: long}]}),
        ),
        ("crm", json!({"title": long, "body": format!("<p>{long}")})),
        ("crm", json!({long: long})),
    ] {
        let page = page_of(&held(&agent, destination, content, short).await);
        trap.visit(&gateway, &format!("{page}/edit")).await;
        trap.visit(&gateway, &page).await;
    }

    let revised = held(&agent, "crm", json!({"text": short}), short).await;
    agent
        .act(
            "revise",
            &revised,
            json!({"content": {"text": long, short: short}}),
        )
        .await;
    trap.visit(&gateway, &page_of(&revised)).await;
    assert_eq!(trap.browser.texts("#revised").await.len(), 1);
    let sandbox = trap
        .browser
        .evaluate("document.querySelector('#preview').sandbox.value")
        .await;
    assert_eq!(sandbox, "allow-same-origin");

    let with_files = |files| json!({"destination": "team", "content": {"channel": "C1", "text": "Anbei"}, "files": files});
    assert_eq!(
        agent
            .ask(with_files(
                json!([{"name": format!("{short}.txt"), "text": "x"}])
            ))
            .await
            .status,
        400
    );
    let mut image = file("x onerror=top.ran=1 .png", &png(long));
    (image["alt"], image["title"]) = (json!(long), json!(long));
    let page = page_of(
        &agent
            .ask(with_files(
                json!([image, {"name": "page.html", "text": long}]),
            ))
            .await
            .json,
    );
    trap.visit(&gateway, &page).await;
    let download = Visitor::sign_in(&gateway, "anna")
        .await
        .get(&format!("{page}/files/1/1"))
        .await;
    assert_eq!(
        (
            &download.text,
            download.headers["content-type"].to_str().unwrap()
        ),
        (long, "application/octet-stream")
    );

    trap.visit(&gateway, "/").await;
    trap.visit(&gateway, "/drafts").await;
    trap.assert_untouched().await;
}

#[tokio::test]
async fn no_name_comment_search_or_answer_of_a_destination_runs_or_loads_anything() {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let (agent, trap) = (gateway.agent("bot"), Trap::set(&gateway).await);
    let (browser, short, long) = (&trap.browser, &trap.short(), &trap.long());
    let (stranger, anna) = (
        gateway.person(short, "reviewer"),
        Visitor::sign_in(&gateway, "anna").await,
    );

    for destination in ["alerts", "crm"] {
        fake.fail_next(Fault::Refuse(400, short.clone().leak()));
        let failed = agent.publish(destination, json!({"text": "Hallo"})).await;
        assert_eq!(failed["state"], "failed");
        trap.visit(&gateway, &page_of(&failed)).await;
    }

    let raced = held(&agent, "crm", json!({"text": "Harmlos"}), "other").await;
    browser
        .open(&format!("{}{}", gateway.url, page_of(&raced)))
        .await;
    browser.paste("[name=comment]", long).await;
    stranger
        .act(
            "reject",
            &raced,
            json!({"action_hash": raced["action_hash"], "comment": long}),
        )
        .await;
    browser.follow("#approve").await;
    trap.is_inert("a comment, and one that came late").await;
    assert_eq!(
        browser.texts(".notice .text, #typed .text").await,
        [long.as_str(); 2]
    );
    let successor = agent
        .act("revise", &raced, json!({"content": {"text": "Neu"}}))
        .await
        .json;
    trap.visit(&gateway, &page_of(&successor)).await;
    let payment = agent
        .ask(json!({"destination": "crm", "content": {}, "labels": ["financial"]}))
        .await
        .json;
    trap.visit(&gateway, &page_of(&payment)).await;

    browser.open(&gateway.url).await;
    browser.paste("[name=search]", short).await;
    browser.follow(".search button").await;
    trap.is_inert("a search").await;

    agent.publish("crm", json!({"text": api_key()})).await;
    let mark = anna.field("/admin/secrets", "mark").await;
    for (path, fields) in [
        (
            "/admin/secrets",
            &[("step", "allow"), ("mark", &mark), ("reason", short)][..],
        ),
        (
            "/admin/allowed",
            &[
                ("step", "add"),
                ("place", "crm"),
                ("kind", "email"),
                ("value", short),
            ],
        ),
    ] {
        assert_eq!(anna.post(path, fields).await.status, 200);
    }
    trap.visit(&gateway, "/admin/allowed").await;
    trap.visit(&gateway, "/admin/people").await;

    browser
        .open(&gateway.site.run(&["user", "reset", short]))
        .await;
    trap.is_inert("a new password").await;
    browser
        .open(&format!("{}/sign-in?next=/account", gateway.url))
        .await;
    browser.fill("[name=name]", short).await;
    browser.fill("[name=password]", "x").await;
    browser.follow("button.primary").await;
    trap.is_inert("a refused sign-in").await;
    browser.sign_in(&gateway, short).await;
    trap.is_inert("the account").await;
    trap.assert_untouched().await;
}
