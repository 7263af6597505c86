//! Bad input gets a 4xx that names the cause, and harms no other draft.

use reqwest::Method;
use serde_json::json;

use crate::support::client::{http, id};
use crate::support::{Client, Fake, Reply, api_key};

#[tokio::test]
async fn each_kind_of_bad_body_is_refused_by_name_while_good_drafts_go_through() {
    let fake = Fake::start().await;
    let gateway = fake
        .site("destinations.secret-plans = { kind = 'folder', path = 'plans' }")
        .start()
        .await;
    let agent = gateway.agent("bot");
    let key = api_key();
    let to_crm =
        |content: &str| format!(r#"{{"destination": "crm", "content": {content}}}"#).into_bytes();
    let to_team = |content| {
        json!({"destination": "team", "content": content})
            .to_string()
            .into_bytes()
    };
    let nested = |depth| {
        to_crm(&format!(
            "{}1{}",
            r#"{"a":"#.repeat(depth),
            "}".repeat(depth)
        ))
    };
    let long = |bytes| to_crm(&format!(r#"{{"text": "{}"}}"#, "x".repeat(bytes)));
    let cases = [
        (b"".to_vec(), 400, "invalid_json", "line 1"),
        (
            format!(r#"{{"destination": "{key}"#).into_bytes(),
            400,
            "invalid_json",
            "EOF",
        ),
        (
            b"{\"destination\": \"\xff\"}".to_vec(),
            400,
            "invalid_json",
            "UTF-8",
        ),
        (
            to_crm(r#"{"text": "\ud800"}"#),
            400,
            "invalid_json",
            "escape",
        ),
        (b"[]".to_vec(), 400, "wrong_type", "object"),
        (
            br#"{"content": {}}"#.to_vec(),
            400,
            "missing_field",
            "`destination`",
        ),
        (
            br#"{"destination": "crm"}"#.to_vec(),
            400,
            "missing_field",
            "`content`",
        ),
        (
            to_crm(&format!(r#""{key}""#)),
            400,
            "wrong_type",
            "`content` must be an object",
        ),
        (
            to_crm(r#"{}, "approved": true"#),
            400,
            "unknown_field",
            "`approved`",
        ),
        (
            to_crm(r#"{}, "labels": "x""#),
            400,
            "wrong_type",
            "`labels`",
        ),
        (
            to_crm(r#"{}, "publish_at": "morgen""#),
            400,
            "invalid_value",
            "RFC 3339",
        ),
        (
            to_crm(r#"{"text": "a\u0000b"}"#),
            400,
            "nul_character",
            "NUL",
        ),
        (nested(65), 400, "too_deep", "64"),
        (nested(100_000), 400, "too_deep", "64"),
        (long((2 << 20) + 1), 413, "too_large", "2 MB"),
        (long(50 << 20), 413, "too_large", "2 MB"),
        (
            json!({"destination": key, "content": {}})
                .to_string()
                .into_bytes(),
            404,
            "unknown_destination",
            "alerts, crm, team",
        ),
        (
            br#"{"destination": "secret-plans", "content": {}}"#.to_vec(),
            404,
            "unknown_destination",
            "no such destination",
        ),
        (
            to_team(json!({"text": "x"})),
            400,
            "missing_field",
            "`content.channel`",
        ),
        (
            to_team(json!({"channel": "C1"})),
            400,
            "missing_field",
            "`content.text`",
        ),
        (
            to_team(json!({"channel": "C1", "text": 5})),
            400,
            "wrong_type",
            "`content.text`",
        ),
        (
            to_team(json!({"channel": "C1", "txet": "x"})),
            400,
            "unknown_field",
            "`content.txet`",
        ),
        (
            to_team(json!({"channel": "C1", "text": "x", &key: 1})),
            400,
            "unknown_field",
            "A field",
        ),
        (
            to_team(json!({"channel": "C1", "text": "ä".repeat(4001)})),
            400,
            "too_long_for_destination",
            "4000",
        ),
    ];
    let count = cases.len();
    for (index, (body, status, code, cause)) in cases.into_iter().enumerate() {
        let bad = Reply::to(agent.request(Method::POST, "/v1/drafts").body(body));
        let (bad, good) = tokio::join!(bad, agent.publish("crm", json!({"index": index})));
        assert_eq!(bad.problem(), (status, code), "case {index}");
        assert_eq!(bad.headers["content-type"], "application/problem+json");
        assert!(
            bad.json["detail"].as_str().unwrap().contains(cause)
                && !bad.text.contains(&key[20..40]),
            "{}",
            bad.text
        );
        assert_eq!(good["state"], "accepted");
    }
    assert_eq!(
        gateway.site.database().sql("SELECT count(*) FROM drafts"),
        count.to_string()
    );
}

#[tokio::test]
async fn tokens_routes_and_parameters_are_checked() {
    let gateway = Fake::start()
        .await
        .site("agents.other.destinations = []")
        .start()
        .await;
    let (agent, reviewer) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    let body = json!({"destination": "crm", "content": {}});

    let anonymous = Reply::to(
        http()
            .post(format!("{}/v1/drafts", gateway.url))
            .json(&body),
    )
    .await;
    assert_eq!(anonymous.problem(), (401, "bad_token"));
    assert_eq!(anonymous.headers["www-authenticate"], "Bearer");
    assert_eq!(
        Client::new(&gateway.url, "wrong")
            .post("/v1/drafts", &body)
            .await
            .problem(),
        (401, "bad_token")
    );
    let link = gateway.site.run(&["user", "link", "rita"]);
    assert_eq!(
        Client::new(&gateway.url, link.rsplit('/').next().unwrap())
            .post("/v1/drafts", &body)
            .await
            .problem(),
        (401, "bad_token")
    );
    assert_eq!(
        reviewer.post("/v1/drafts", &body).await.problem(),
        (403, "agents_only")
    );

    for query in ["wait=soon", "wait=-1", "wait=NaN", "skip_scan=1"] {
        assert_eq!(
            agent
                .post(&format!("/v1/drafts?{query}"), &body)
                .await
                .problem(),
            (400, "invalid_query")
        );
    }
    assert_eq!(
        agent.get("/v1/dry-runs").await.problem(),
        (405, "wrong_method")
    );
    assert_eq!(
        agent.get("/v1/nothing").await.problem(),
        (404, "unknown_route")
    );
    assert_eq!(
        agent.get("/v1/drafts/42").await.problem(),
        (404, "unknown_draft")
    );

    let path = format!("/v1/drafts/{}", id(&agent.publish("crm", json!({})).await));
    assert_eq!(
        gateway.agent("other").get(&path).await.problem(),
        (404, "unknown_draft")
    );
    assert_eq!(reviewer.get(&path).await.status, 200);
}

#[tokio::test]
async fn a_body_saved_on_windows_is_read_like_any_other() {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let body = "\u{feff}{\r\n\"destination\": \"crm\",\r\n\"content\": {\"text\": \"Grüße\"}}\r\n";
    let reply = Reply::to(
        gateway
            .agent("bot")
            .request(Method::POST, "/v1/drafts?wait=60")
            .body(body),
    )
    .await;
    assert_eq!(reply.json["state"], "accepted");
    assert_eq!(fake.records().hooks[0].1, r#"{"text":"Grüße"}"#);
}
