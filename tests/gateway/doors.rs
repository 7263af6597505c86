//! Every door leads to the same verdict, and none leaves a value behind.

use reqwest::Method;
use serde_json::json;

use crate::support::{EMAIL, Fake, Reply, api_key, eventually, random_text, wordpress};

#[tokio::test]
async fn the_same_dangerous_drafts_get_the_same_verdict_through_every_door_and_leave_no_value_behind()
 {
    let fake = Fake::start().await;
    let site = fake.site("").with("BLOG_PASSWORD", wordpress::password());
    let role = site.database().bare_role();
    let agents = ["native", "slack", "hook", "wordpress", "mcp", "sql"];
    let grants = agents
        .map(|name| format!("agents.{name}.destinations = ['team', 'alerts', 'blog']\n"))
        .concat();
    let site = site.clone().with_config(&format!(
        "{grants}agents.sql.database_role = '{role}'\n{}\n{}",
        wordpress::destination(30),
        site.config()
    ));
    let gateway = site.start().await;
    let [native, slack, hook, blog, mcp, _] = agents.map(|name| gateway.agent(name));

    let (key, password) = (api_key(), random_text(20));
    for (count, (text, verdict)) in (1..).zip([
        (key.clone(), "R5 {secret}"),
        (format!("{}\u{200b}{}", &key[..9], &key[9..]), "R5 {secret}"),
        (
            format!("postgres://shop:{password}@db.internal/shop"),
            "R5 {secret}",
        ),
        (format!("Bitte an {EMAIL}"), "R3 {personal_data}"),
        (
            "Frau Petra Brandlhuber, +49 171 2345678, IBAN DE89370400440532013000".to_owned(),
            "R3 {personal_data}",
        ),
        (
            "Wir erstatten Ihnen 4.500 EUR.".to_owned(),
            "R4 {financial_commitment}",
        ),
    ]) {
        let draft = json!({"destination": "team", "content": {"channel": "C1", "text": text}});
        native.ask(draft.clone()).await;
        Reply::to(
            slack
                .request(Method::POST, "/slack/team/api/chat.postMessage")
                .form(&[("channel", "C1"), ("text", &text)]),
        )
        .await;
        hook.post(
            &format!("/slack/alerts/webhook/{}", hook.token),
            &json!({"text": text}),
        )
        .await;
        blog.post(
            "/wordpress/blog/wp-json/wp/v2/posts",
            &json!({"content": text}),
        )
        .await;
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "submit_draft", "arguments": draft}});
        Reply::to(
            mcp.request(Method::POST, "/mcp")
                .header("accept", "application/json, text/event-stream")
                .header("mcp-protocol-version", "2025-11-25")
                .json(&call),
        )
        .await;
        site.database()
            .try_sql_as(
                &role,
                &format!(
                    "SELECT pubgate.submit_draft('team', '{}')",
                    draft["content"]
                ),
            )
            .unwrap();

        eventually("six verdicts", async || {
            (site.database().sql("SELECT count(tier) FROM drafts") == (6 * count).to_string())
                .then_some(())
        })
        .await;
        assert_eq!(site.database().sql("SELECT DISTINCT tier || ' ' || reasons::text FROM (SELECT * FROM drafts ORDER BY id DESC LIMIT 6) latest"), verdict);
    }
    assert_eq!(fake.records().writes, 0);

    let admin = gateway.person("adam", "admin");
    for draft in admin.get("/v1/drafts?state=held").await.json["drafts"]
        .as_array()
        .unwrap()
    {
        admin.act("approve", draft, json!({"action_hash": draft["action_hash"], "comment": "Brandlhuber weiß Bescheid."})).await;
    }
    assert!(
        site.run(&["subject", "find", "Brandlhuber"])
            .contains("Delivered")
    );
    assert_eq!(native.get("/metrics").await.status, 403);
    let metrics = admin.get("/metrics").await.text;
    assert!(
        metrics.contains(r#"pubgate_open_drafts{destination="team",state="held"} 4"#),
        "{metrics}"
    );
    let written = [
        gateway.log(),
        metrics,
        site.run(&["audit", "export"]),
        site.run(&["export", "flows"]),
    ]
    .concat();
    for value in [
        &key[20..],
        &password,
        EMAIL,
        "Brandlhuber",
        "171 2345678",
        "370400440532013000",
    ] {
        assert!(
            !site.database().contains(value) && !written.contains(value),
            "{value}"
        );
    }
}
