//! Repeats, schedules, the policy worker, and nodes that run only some parts.

use reqwest::Method;
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::support::client::id;
use crate::support::gateway::FOLDERS;
use crate::support::{Client, EMAIL, Fake, Reply, Site, api_key};

async fn with_key(agent: &Client, key: &str, content: Value) -> Reply {
    let body = json!({"destination": "notes", "content": content});
    Reply::to(
        agent
            .request(Method::POST, "/v1/drafts?wait=60")
            .header("idempotency-key", key)
            .json(&body),
    )
    .await
}

#[tokio::test]
async fn one_key_makes_one_draft_even_from_two_nodes_at_once() {
    let site = Site::new(FOLDERS);
    let (one, two) = tokio::join!(site.start(), site.start());
    let agent = one.agent("bot");
    let mut requests = JoinSet::new();
    for index in 0..16 {
        let agent = agent.at(if index % 2 == 0 { &one } else { &two });
        requests.spawn(async move { with_key(&agent, "k", json!({"a": 1, "b": 2})).await });
    }
    let replies = requests.join_all().await;
    assert_eq!(
        replies.iter().filter(|reply| reply.status == 202).count(),
        1
    );
    assert!(replies.iter().all(
        |reply| reply.json["id"] == replies[0].json["id"] && reply.json["state"] == "verified"
    ));
    assert_eq!(site.files_in("notes"), 1);

    assert_eq!(
        with_key(&agent, "k", json!({"b": 2, "a": 1})).await.status,
        200
    );
    assert_eq!(
        with_key(&agent, "k", json!({"a": 2})).await.problem(),
        (409, "idempotency_key_reused")
    );
    assert_eq!(
        with_key(&one.agent("other"), "k", json!({"a": 2}))
            .await
            .status,
        202
    );
}

#[tokio::test]
async fn without_a_key_a_resend_joins_but_red_green_red_does_not() {
    let gateway = Site::new(FOLDERS).start().await;
    let agent = gateway.agent("bot");
    let send = async |destination, text| {
        agent
            .post(
                "/v1/drafts?wait=60",
                &json!({"destination": destination, "content": {"text": text}}),
            )
            .await
    };
    let mut statuses = Vec::new();
    for text in ["red", "red", "green", "red"] {
        statuses.push(send("notes", text).await.status);
    }
    assert_eq!(statuses, [202, 200, 202, 202]);

    let held = send("website", "red").await;
    gateway
        .site
        .database()
        .sql("UPDATE drafts SET created_at = now() - interval '1 minute'");
    assert_eq!(send("notes", "red").await.status, 202);
    let again = send("website", "red").await;
    assert_eq!(
        (&again.json["id"], &again.json["joined"]),
        (&held.json["id"], &json!(true))
    );

    // An agent that loses patience with a draft that cannot leave yet does not double it.
    gateway.site.run(&["stop"]);
    let waiting = agent.submit("notes", json!({"text": "blue"})).await;
    assert_eq!(waiting["problem"]["code"], "stopped");
    gateway
        .site
        .database()
        .sql("UPDATE drafts SET created_at = now() - interval '10 minutes'");
    assert_eq!(
        agent
            .post(
                "/v1/drafts",
                &json!({"destination": "notes", "content": {"text": "blue"}})
            )
            .await
            .json["id"],
        waiting["id"]
    );
}

#[tokio::test]
async fn every_string_and_key_is_scanned_whatever_the_size() {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let (agent, key) = (gateway.agent("bot"), api_key());
    let filler = "Alles ruhig heute. ".repeat(5000);
    for (content, field) in [
        (json!({"a": [{"b/c": ["x", key]}]}), "/a/0/b~1c/1"),
        (
            json!({"outer": {&key: {"mail": EMAIL}}}),
            "/outer/[REDACTED",
        ),
        (json!({"text": format!("{filler}{key}")}), "/text"),
    ] {
        let draft = agent.publish("crm", content).await;
        assert_eq!(draft["state"], "blocked");
        assert!(
            draft["findings"][0]["field"]
                .as_str()
                .unwrap()
                .starts_with(field),
            "{draft}"
        );
        assert!(!draft.to_string().contains(&key[20..40]));
    }
    let labelled = agent
        .post(
            "/v1/drafts",
            &json!({"destination": "crm", "content": {}, "labels": [key]}),
        )
        .await;
    assert_eq!(labelled.json["state"], "blocked");
    assert_eq!(fake.records().writes, 0);
    assert_eq!(
        agent.publish("crm", json!({"text": filler})).await["state"],
        "accepted"
    );
}

#[tokio::test]
async fn a_draft_waits_in_the_queue_for_the_policy_and_delivery_workers() {
    let site = Site::new(FOLDERS);
    let door = site.try_start(&["--roles", "api"]).await.unwrap();
    let (agent, key) = (door.agent("bot"), api_key());
    let (clean, leak) = tokio::join!(
        agent.submit("notes", json!({"text": "ok"})),
        agent.submit("notes", json!({"text": key}))
    );
    assert_eq!(
        (&clean["state"], &clean["verdict"], &clean["action_hash"]),
        (&json!("received"), &Value::Null, &Value::Null)
    );
    assert!(!site.database().contains(&key[20..40]));
    let sealed = || {
        site.database()
            .sql(&format!(
                "SELECT length(sealed_action) FROM revisions WHERE draft_id = '{}'",
                id(&leak)
            ))
            .parse::<usize>()
            .unwrap()
    };
    let unredacted = sealed();

    let _policy = site.try_start(&["--roles", "policy"]).await.unwrap();
    agent.until(&leak, "blocked").await;
    agent.until(&clean, "cleared").await;
    assert!(sealed() < unredacted - key.len() / 2);
    assert_eq!(site.files_in("notes"), 0);

    let delivery = site.try_start(&["--roles", "delivery"]).await.unwrap();
    assert_eq!(
        agent
            .get(&format!("/v1/drafts/{}?wait=60", id(&clean)))
            .await
            .json["state"],
        "verified"
    );
    assert_eq!(
        agent
            .at(&delivery)
            .get(&format!("/v1/drafts/{}", id(&clean)))
            .await
            .status,
        404
    );
}

#[tokio::test]
async fn a_scheduled_draft_leaves_at_its_time_and_delays_no_other() {
    let gateway = Site::new(FOLDERS).start().await;
    let agent = gateway.agent("bot");
    let schedule = async |time: chrono::DateTime<chrono::Utc>| {
        agent
            .post(
                "/v1/drafts",
                &json!({"destination": "notes", "content": {}, "publish_at": time}),
            )
            .await
            .json
    };
    let soon = chrono::Utc::now() + chrono::TimeDelta::seconds(1);
    let (far, near) = (
        schedule(soon + chrono::TimeDelta::days(1)).await,
        schedule(soon).await,
    );
    agent.until(&near, "verified").await;
    assert!(chrono::Utc::now() >= soon);
    assert_eq!(agent.read(&far).await["state"], "cleared");
}

#[tokio::test]
async fn a_damaged_draft_is_not_sent_and_holds_up_no_other() {
    let site = Site::new(FOLDERS);
    let door = site.try_start(&["--roles", "api"]).await.unwrap();
    let agent = door.agent("bot");
    let (damaged, sound) = tokio::join!(
        agent.submit("notes", json!({"n": 1})),
        agent.submit("notes", json!({"n": 2}))
    );
    // Another draft's body is valid ciphertext, but not in this place.
    site.database().sql(&format!(
        "UPDATE revisions SET sealed_action = (SELECT sealed_action FROM revisions WHERE draft_id = '{}') WHERE draft_id = '{}'",
        id(&sound),
        id(&damaged)
    ));
    let _workers = site.start().await;
    assert_eq!(
        agent.until(&damaged, "blocked").await["reasons"],
        json!(["unreadable"])
    );
    agent.until(&sound, "verified").await;
}
