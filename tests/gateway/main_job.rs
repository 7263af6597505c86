//! The whole job in one run: draft in, scanned, approved, published, logged.

use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::client::id;
use crate::support::{EMAIL, Fake, api_key, random_text, wordpress};

#[tokio::test]
async fn drafts_are_published_blocked_approved_kept_and_logged() {
    let slack = Fake::start().await;
    let more = format!(
        "{}\nagents.writer.destinations = ['team', 'blog']",
        wordpress::destination(30)
    );
    let site = slack
        .site(&more)
        .with("BLOG_PASSWORD", wordpress::password());
    let gateway = site.start().await;
    let agent = gateway.agent("writer");
    gateway.person("Änne", "reviewer");

    // A clean draft reaches Slack once.
    let clean = agent
        .publish(
            "team",
            json!({"channel": "C1", "text": "Der Nachtimport ist durchgelaufen."}),
        )
        .await;
    assert_eq!(
        (&clean["state"], &clean["verdict"], &clean["tier"]),
        (&json!("verified"), &json!("allow"), &json!("R2"))
    );
    assert_eq!(
        clean["result"]["remote_id"],
        slack.records().messages[0]["ts"]
    );

    // A draft with a key reaches nothing. The agent learns where the key is, and not what it is.
    let key = api_key();
    let leak = agent
        .publish(
            "team",
            json!({"channel": "C1", "text": format!("Läuft jetzt mit {key}.")}),
        )
        .await;
    assert_eq!(
        (&leak["state"], &leak["reasons"]),
        (&json!("blocked"), &json!(["secret"]))
    );
    let finding = &leak["findings"][0];
    assert_eq!(
        (&finding["class"], &finding["field"]),
        (&json!("secret"), &json!("/text"))
    );
    assert_eq!(
        (&finding["start"], &finding["end"]),
        (&json!(17), &json!(17 + key.len()))
    );

    // A WordPress post waits, and survives `kill -9`.
    let word = random_text(12).to_lowercase();
    let post = json!({"title": format!("Neu: {word}"), "content": format!("<p>Fragen an {EMAIL} & Team</p>"), "status": "publish"});
    let held = agent.publish("blog", post).await;
    assert_eq!(
        (&held["state"], &held["reasons"]),
        (&json!("held"), &json!(["personal_data", "public_audience"]))
    );
    let first_log = gateway.log();
    let gateway = gateway.crash_and_restart().await;
    let agent = agent.at(&gateway);
    assert_eq!(agent.read(&held).await["action_hash"], held["action_hash"]);
    assert!(wordpress::all_posts(&word).await.is_empty());

    // It is approved in the browser, and is then live.
    let browser = Browser::start("de-AT").await;
    browser.open(&gateway.url).await;
    browser.sign_in(&gateway, "änne").await;
    assert_eq!(browser.texts(".headline").await, [format!("Neu: {word}")]);
    browser.follow(".drafts a").await;
    assert_eq!(browser.previewed("mark").await, [EMAIL]);
    assert_eq!(browser.texts("#approve").await, ["Freigeben"]);
    browser.follow("#approve").await;
    let live = agent.until(&held, "verified").await;
    let posts = wordpress::public_posts(&word).await;
    assert_eq!(posts.len(), 1);
    assert_eq!(posts[0]["slug"], format!("neu-{word}"));
    assert_eq!(posts[0]["link"], live["result"]["url"]);
    assert_eq!(slack.records().writes, 1);

    // The export lists all of them.
    let export = site.run(&["export", "flows", "--format", "jsonl"]);
    let rows: Vec<Value> = export
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let columns = [
        "draft_id",
        "agent",
        "destination",
        "categories",
        "verdict",
        "approvers",
        "state",
    ];
    assert_eq!(
        rows.iter()
            .map(|row| json!(columns.map(|column| &row[column])))
            .collect::<Vec<_>>(),
        [
            json!([clean["id"], "writer", "team", {}, "allow", [], "verified"]),
            json!([leak["id"], "writer", "team", {"secret": 1}, "block", [], "blocked"]),
            json!([held["id"], "writer", "blog", {"email": 1}, "review", ["Änne"], "verified"]),
        ]
    );

    // Every step has its audit event.
    let events = |draft| {
        site.database().sql(&format!(
            "SELECT string_agg(substr(kind, 7), ' ' ORDER BY id) FROM events WHERE draft_id = '{}' AND kind LIKE 'draft.%'",
            id(draft)
        ))
    };
    assert_eq!(events(&clean), "received cleared sending verified");
    assert_eq!(events(&leak), "received blocked");
    assert_eq!(
        events(&held),
        "received held approved cleared sending verified"
    );

    // Only the redacted text is kept, and no table, log or answer holds a key, content or credential.
    browser
        .open(&format!("{}/drafts/{}", gateway.url, id(&leak)))
        .await;
    browser.click("#source summary").await;
    let kept = browser.texts(".fields .text").await.pop().unwrap();
    assert_eq!(
        kept,
        format!(
            "Läuft jetzt mit [REDACTED:{}].",
            finding["kind"].as_str().unwrap()
        )
    );
    // The export's link has the post's slug in it, and nothing else there is from a draft.
    let export = export.replace(live["result"]["url"].as_str().unwrap(), "");
    let told = [
        first_log,
        gateway.log(),
        leak.to_string(),
        agent.read(&leak).await.to_string(),
        export,
    ]
    .concat();
    for private in [
        &key[20..40],
        EMAIL,
        "Nachtimport",
        &word,
        &agent.token,
        site.password(),
        &slack.token,
        wordpress::password(),
    ] {
        assert!(
            !site.database().contains(private),
            "a table holds {private}"
        );
        assert!(
            !told.contains(private),
            "a log or an answer holds {private}"
        );
    }
}
