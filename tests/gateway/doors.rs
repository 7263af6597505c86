//! Every door leads to the same verdict.

use reqwest::Method;
use serde_json::json;

use crate::support::{EMAIL, Fake, Reply, api_key, eventually, random_text, wordpress};

#[tokio::test]
async fn the_same_dangerous_drafts_get_the_same_verdict_through_every_door() {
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

    let key = api_key();
    for (count, (text, verdict)) in (1..).zip([
        (key.clone(), "R5 {secret}"),
        (format!("{}\u{200b}{}", &key[..9], &key[9..]), "R5 {secret}"),
        (
            format!("postgres://shop:{}@db.internal/shop", random_text(20)),
            "R5 {secret}",
        ),
        (format!("Bitte an {EMAIL}"), "R3 {personal_data}"),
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
}
