//! The review pages, in Chromium and over plain HTTP.

use serde_json::json;

use crate::support::browser::Browser;
use crate::support::client::{http, id};
use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Fake, Fault, Gateway, Reply, Site};

async fn sign_in(gateway: &Gateway, name: &str, password: &str, next: &str) -> Reply {
    Reply::to(http().post(format!("{}/sign-in", gateway.url)).form(&[
        ("name", name),
        ("password", password),
        ("next", next),
    ]))
    .await
}

fn cookie(reply: &Reply) -> &str {
    reply.headers["set-cookie"]
        .to_str()
        .unwrap()
        .split(';')
        .next()
        .unwrap()
}

#[tokio::test]
async fn a_reviewer_rejects_hostile_text_loses_a_race_and_settles_an_unknown_outcome() {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let (agent, ralf) = (gateway.agent("bot"), gateway.person("ralf", "reviewer"));
    gateway.person("rita", "reviewer");
    let browser = Browser::start("en").await;

    // A link to a draft leads there after signing in, and all of the draft shows as text.
    let hostile = format!(
        "<script>window.ran = 1</script><img src='{}/hook/img' onerror='window.ran = 1'>",
        fake.url
    );
    let held = agent.publish("crm", json!({"title": hostile, &hostile: [{"deep": format!("Grüße an {EMAIL}!")}], EMAIL: true})).await;
    browser.open(held["review_url"].as_str().unwrap()).await;
    browser.sign_in(&gateway, "rita").await;
    browser.click("#source summary").await;
    assert_eq!(browser.texts("#source mark").await, [EMAIL, EMAIL]);
    assert_eq!(browser.texts(".fields .text").await[0], hostile);
    assert_eq!(
        browser
            .evaluate("[window.ran, document.querySelectorAll('main img, body script').length]")
            .await,
        json!([null, 0])
    );
    browser.fill("textarea", "Not like this.").await;
    browser.follow("#reject").await;
    assert_eq!(
        agent.until(&held, "rejected").await["decisions"][0]["comment"],
        "Not like this."
    );

    // Someone else decides first.
    let raced = agent.publish("crm", json!({"text": EMAIL})).await;
    browser.open(raced["review_url"].as_str().unwrap()).await;
    ralf.decide("reject", &raced).await;
    browser.fill("textarea", "Fine by me.").await;
    browser.follow("#approve").await;
    let page = browser.texts("main").await.concat();
    assert!(
        [
            "settled or changed in the meantime",
            "Rejected by ralf",
            "Fine by me."
        ]
        .iter()
        .all(|part| page.contains(part)),
        "{page}"
    );
    assert_eq!(fake.records().writes, 0);

    // Only a person's word moves a draft that a webhook may or may not have taken.
    for (fault, button, writes) in [
        (Fault::WriteThen(502, ""), "#arrived", 1),
        (Fault::Refuse(502, ""), "#resend", 3),
    ] {
        fake.fail_next(fault);
        let unknown = agent.publish("crm", json!({"text": button})).await;
        browser.open(&format!("{}/trouble", gateway.url)).await;
        browser.follow(".drafts a").await;
        browser.follow(button).await;
        agent.until(&unknown, "accepted").await;
        assert_eq!(fake.records().writes, writes);
    }

    browser.follow("header button").await;
    browser.open(&gateway.url).await;
    assert_eq!(browser.texts("h1").await, ["Sign in"]);
}

#[tokio::test]
async fn a_decision_needs_the_session_its_form_token_and_the_current_hash() {
    let gateway = Site::new(FOLDERS).start().await;
    let agent = gateway.agent("bot");
    gateway.person("rita", "reviewer");
    gateway.person("dora", "compliance");
    let held = agent
        .publish("website", json!({"text": "Vertraulich"}))
        .await;
    let url = format!("{}/drafts/{}", gateway.url, id(&held));
    let open = async |cookie: &str| Reply::to(http().get(&url).header("cookie", cookie)).await;

    assert_eq!(open("").await.status, 303);
    assert_eq!(
        open(&format!("pubgate_session={}", agent.token))
            .await
            .status,
        303
    );
    assert_eq!(
        open(cookie(
            &sign_in(&gateway, "dora", gateway.site.password(), "").await
        ))
        .await
        .status,
        403
    );

    let session = sign_in(&gateway, "rita", gateway.site.password(), "").await;
    assert!(
        session.headers["set-cookie"]
            .to_str()
            .unwrap()
            .contains("HttpOnly")
    );
    let page = open(cookie(&session)).await;
    assert_eq!(page.headers["cache-control"], "no-store");
    assert!(
        page.headers["content-security-policy"]
            .to_str()
            .unwrap()
            .starts_with("default-src 'none'")
    );
    let csrf = &page.text.split_once(r#"name="csrf" value=""#).unwrap().1[..64];
    let hash = held["action_hash"].as_str().unwrap();
    let approve = async |csrf: &str, hash: &str, site: &str| {
        let request = http()
            .post(format!("{url}/decide"))
            .header("cookie", cookie(&session))
            .header("sec-fetch-site", site);
        Reply::to(request.form(&[("csrf", csrf), ("action_hash", hash), ("approves", "true")]))
            .await
            .status
    };
    assert_eq!(approve(hash, hash, "same-origin").await, 403);
    assert_eq!(approve(csrf, hash, "cross-site").await, 403);
    assert_eq!(approve(csrf, csrf, "same-origin").await, 409);
    assert_eq!(agent.read(&held).await["state"], "held");
    assert_eq!(approve(csrf, hash, "same-origin").await, 303);

    gateway
        .site
        .run(&["user", "password", "rita", "--password-stdin"]);
    assert_eq!(open(cookie(&session)).await.status, 303);
}

#[tokio::test]
async fn signing_in_leads_to_no_other_site_and_is_throttled() {
    let gateway = Site::new(FOLDERS).start().await;
    gateway.person("rita", "reviewer");
    for elsewhere in ["//example.com", "https://example.com", "/\\example.com"] {
        assert_eq!(
            sign_in(&gateway, "rita", gateway.site.password(), elsewhere)
                .await
                .headers["location"],
            "/"
        );
    }
    assert_eq!(sign_in(&gateway, "no\0body", "x", "").await.status, 401);
    for _ in 0..10 {
        assert_eq!(sign_in(&gateway, "rita", "wrong", "").await.status, 401);
    }
    assert_eq!(
        sign_in(&gateway, "RITA", gateway.site.password(), "")
            .await
            .status,
        429
    );
}

#[tokio::test]
async fn a_long_queue_is_paged_without_gaps() {
    let gateway = Site::new(FOLDERS).start().await;
    let agent = gateway.agent("bot");
    gateway.person("rita", "reviewer");
    for n in 0..30 {
        agent
            .submit("website", json!({"text": format!("Nummer {n}.")}))
            .await;
    }
    let session = sign_in(&gateway, "rita", gateway.site.password(), "").await;
    let open = async |path: &str| {
        Reply::to(
            http()
                .get(format!("{}{path}", gateway.url))
                .header("cookie", cookie(&session)),
        )
        .await
        .text
    };
    let first = open("/").await;
    let next = first
        .split_once(r#"class="more" href=""#)
        .unwrap()
        .1
        .split('"')
        .next()
        .unwrap();
    let both = format!("{first}{}", open(next).await);
    assert!((0..30).all(|n| both.matches(&format!("Nummer {n}.")).count() == 1));
}

#[tokio::test]
async fn a_link_preview_does_not_spend_a_sign_in_link() {
    let gateway = Site::new(&format!(
        "public_url = 'https://pubgate.example.com'\n{FOLDERS}"
    ))
    .start()
    .await;
    gateway.person("rita", "reviewer");
    let link = gateway
        .site
        .run(&["user", "link", "rita"])
        .replace("https://pubgate.example.com", &gateway.url);
    assert!(
        !Reply::to(http().get(&link))
            .await
            .headers
            .contains_key("set-cookie")
    );
    assert!(
        Reply::to(http().post(&link)).await.headers["set-cookie"]
            .to_str()
            .unwrap()
            .contains("Secure")
    );
    assert_eq!(Reply::to(http().post(&link)).await.status, 401);
}
