//! Slack's Web API, with the faults that it is known to have.

use serde_json::{Value, json};

use crate::support::{Client, Fake, Fault, Gateway, eventually};

async fn start() -> (Fake, Gateway, Client) {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let agent = gateway.agent("bot");
    (fake, gateway, agent)
}

fn message(text: &str) -> Value {
    json!({"channel": "C1", "text": text})
}

#[tokio::test]
async fn a_message_is_sent_as_written_and_verified_despite_slacks_rewriting() {
    let (fake, _gateway, agent) = start().await;
    let content = json!({
        "channel": "C1",
        "text": "Q&A fertig 🎉 https://docs.example.com/a",
        "blocks": [{"type": "divider"}],
        "metadata": {"event_type": "release", "event_payload": {"build": 7}},
    });
    let draft = agent.publish("team", content.clone()).await;
    assert_eq!(draft["state"], "verified", "{draft}");
    assert!(
        draft["result"]["url"]
            .as_str()
            .unwrap()
            .contains("/archives/C1/")
    );
    let posted = fake.records().messages[0].clone();
    assert_eq!(
        (&posted["text"], &posted["blocks"]),
        (&content["text"], &content["blocks"])
    );
    assert_eq!(
        posted["metadata"],
        json!({"event_type": "release", "event_payload": {"build": 7, "pubgate_draft": draft["id"]}})
    );
    assert_eq!(
        (&posted["unfurl_links"], &posted["unfurl_media"]),
        (&json!(false), &json!(false))
    );

    let reply = agent
        .publish(
            "team",
            json!({"channel": "C1", "text": "Danke", "thread_ts": posted["ts"]}),
        )
        .await;
    assert_eq!(reply["state"], "verified");
}

#[tokio::test]
async fn the_channel_decides_scope_and_audience() {
    let (fake, gateway, agent) = start().await;
    let unlisted = agent
        .publish(
            "team",
            json!({"channel": "#geschaeftsleitung", "text": "Hallo"}),
        )
        .await;
    assert_eq!(
        (&unlisted["state"], &unlisted["reasons"]),
        (&json!("blocked"), &json!(["channel_not_allowed"]))
    );
    assert!(!gateway.site.database().contains("geschaeftsleitung"));
    assert_eq!(
        agent
            .publish("team", json!({"channel": "COPEN", "text": "Hallo"}))
            .await["reasons"],
        json!(["public_audience"])
    );
    assert_eq!(fake.records().writes, 0);
}

#[tokio::test]
async fn verified_means_read_back() {
    let (fake, _gateway, agent) = start().await;
    let outcome = async |text| {
        let draft = agent.publish("team", message(text)).await;
        json!([draft["state"], draft["problem"]["code"]])
    };
    fake.fail_next(Fault::Forget);
    assert_eq!(outcome("eins").await, json!(["mismatch", "not_found"]));
    fake.fail_next(Fault::Truncate);
    assert_eq!(
        outcome("zwei und mehr").await,
        json!(["mismatch", "content_differs"])
    );
    fake.fail_next(Fault::Refuse(
        200,
        r#"{"ok": false, "error": "is_archived"}"#,
    ));
    assert_eq!(outcome("drei").await, json!(["failed", "refused"]));
    fake.records().lacks_history_scope = true;
    assert_eq!(outcome("vier").await, json!(["accepted", "not_read_back"]));
    assert_eq!(fake.records().writes, 4);
}

#[tokio::test]
async fn a_message_that_was_written_despite_an_error_is_found_and_not_sent_again() {
    let (fake, _gateway, agent) = start().await;
    let faults = [
        Fault::WriteThen(500, ""),
        Fault::WriteThen(200, r#"{"ok": false, "error": "internal_error"}"#),
        Fault::WriteThen(200, "<html>"),
    ];
    faults.into_iter().for_each(|fault| fake.fail_next(fault));
    let mut drafts = Vec::new();
    for text in ["eins", "zwei", "drei", "vier", "fünf"] {
        drafts.push(agent.submit("team", message(text)).await);
    }
    for draft in &drafts {
        agent.until(draft, "verified").await;
    }
    assert_eq!(fake.records().writes, 5);
}

#[tokio::test]
async fn a_message_that_is_not_found_stays_unknown_even_if_someone_copies_its_marker() {
    let (fake, _gateway, agent) = start().await;
    fake.fail_next(Fault::Refuse(503, ""));
    let draft = agent.publish("team", message("Hallo")).await;
    assert_eq!(draft["state"], "unknown");
    let reads = {
        let mut records = fake.records();
        let metadata = json!({"event_payload": {"pubgate_draft": draft["id"]}});
        records.messages.push(json!({"channel": "C1", "ts": "9999999999.1", "text": "Hallo", "bot_id": "B2", "metadata": metadata}));
        records.history_reads
    };
    fake.until("two more looks", |records| {
        records.history_reads >= reads + 2
    })
    .await;
    assert_eq!(
        (&agent.read(&draft).await["state"], fake.records().writes),
        (&json!("unknown"), 1)
    );
}

#[tokio::test]
async fn a_crash_in_the_middle_of_a_send_makes_no_second_message() {
    let (fake, gateway, agent) = start().await;
    fake.fail_next(Fault::Stall);
    let draft = agent.submit("team", message("Hallo")).await;
    fake.until("the write", |records| records.writes == 1).await;
    let gateway = gateway.crash_and_restart().await;
    agent.at(&gateway).until(&draft, "verified").await;
    assert_eq!(fake.records().writes, 1);
}

#[tokio::test]
async fn a_rate_limit_pauses_one_channel_and_keeps_its_order() {
    let (fake, gateway, agent) = start().await;
    fake.fail_next(Fault::Refuse(429, ""));
    let mut last = Value::Null;
    for text in ["eins", "zwei", "drei"] {
        last = agent.submit("team", message(text)).await;
    }
    agent.until(&last, "verified").await;
    assert_eq!(
        fake.records()
            .messages
            .iter()
            .map(|message| message["text"].clone())
            .collect::<Vec<_>>(),
        ["eins", "zwei", "drei"]
    );
    let waited = "SELECT max(started_at) - min(finished_at) >= interval '1 second' FROM attempts GROUP BY draft_id HAVING count(*) = 2";
    assert_eq!(gateway.site.database().sql(waited), "t");

    fake.fail_next(Fault::Stall);
    agent.submit("team", message("vier")).await;
    fake.until("the stalled write", |records| records.writes == 5)
        .await;
    assert_eq!(
        agent
            .publish("team", json!({"channel": "C2", "text": "nebenan"}))
            .await["state"],
        "verified"
    );
}

#[tokio::test]
async fn a_wrong_credential_loses_no_draft() {
    let fake = Fake::start().await;
    let site = fake.site("");
    let gateway = site.clone().with("SLACK_TOKEN", "outdated").start().await;
    let agent = gateway.agent("bot");
    let draft = agent.submit("team", message("Hallo")).await;
    eventually("the refusal", async || {
        (agent.read(&draft).await["problem"]["code"] == "credential_refused").then_some(())
    })
    .await;
    gateway.signal(nix::sys::signal::Signal::SIGTERM);
    gateway.exit_status().await;
    let gateway = site.start().await;
    agent.at(&gateway).until(&draft, "verified").await;
}

#[tokio::test]
async fn a_scope_that_only_one_message_needs_does_not_pause_its_channel() {
    let (_fake, _gateway, agent) = start().await;
    let customised = json!({"channel": "C1", "text": "Hallo", "username": "needs a scope"});
    assert_eq!(agent.publish("team", customised).await["state"], "failed");
    assert_eq!(
        agent.publish("team", message("Hallo")).await["state"],
        "verified"
    );
}
