//! The kill switch.

use serde_json::json;
use tokio::task::JoinSet;

use crate::support::browser::Browser;
use crate::support::gateway::FOLDERS;
use crate::support::{Fake, Site};

#[tokio::test]
async fn each_switch_holds_drafts_back_until_it_is_resumed() {
    let gateway = Site::new(FOLDERS).start().await;
    let (site, agent) = (
        gateway.site.clone().without("PUBGATE_CONFIG"),
        gateway.agent("bot"),
    );
    for (n, selection) in [
        &[][..],
        &["--agent", "bot"],
        &["--destination", "notes"],
        &["--tenant", "default"],
        &["--operation", "publish"],
        &["--agent", "bot", "--destination", "notes"],
    ]
    .into_iter()
    .enumerate()
    {
        assert!(
            site.run(&[&["stop"], selection].concat())
                .ends_with("in flight: 0.")
        );
        let draft = agent
            .post(
                "/v1/drafts?wait=0.5",
                &json!({"destination": "notes", "content": {"n": n}}),
            )
            .await
            .json;
        assert_eq!(
            (&draft["state"], site.files_in("notes")),
            (&json!("cleared"), n)
        );
        site.run(&[&["resume"], selection].concat());
        agent.until(&draft, "verified").await;
    }
    for misspelt in [
        ["stop", "--agent", "bott"],
        ["stop", "--destination", "note"],
        ["stop", "--tenant", "x"],
    ] {
        assert!(
            site.try_run(&misspelt)
                .unwrap_err()
                .contains("There is no such")
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn once_a_stop_returns_no_busy_node_begins_another_send() {
    let fake = Fake::start().await;
    let site = fake.site("agents.bot.budget.drafts_per_hour = 1000000");
    let (one, two) = (site.start().await, site.start().await);
    let (agent, admin, mut writers) =
        (one.agent("bot"), one.person("ada", "admin"), JoinSet::new());
    for agent in [
        agent.at(&one),
        agent.at(&two),
        agent.at(&one),
        agent.at(&two),
    ] {
        writers.spawn(async move {
            loop {
                agent
                    .submit(
                        "crm",
                        json!({"n": rand::random::<u16>(), "m": uuid::Uuid::now_v7()}),
                    )
                    .await;
            }
        });
    }
    let count = |what: &str| {
        site.database()
            .sql(&format!("SELECT count(*) FROM {what}"))
            .parse::<usize>()
            .unwrap()
    };
    for _ in 0..4 {
        let before = fake.records().writes;
        fake.until("more sends", |records| records.writes > before + 20)
            .await;
        assert_eq!(admin.post("/v1/stop", &json!({})).await.status, 200);
        let (begun, taken) = (count("attempts"), count("drafts"));
        crate::support::eventually("more drafts", async || {
            (count("drafts") > taken + 20).then_some(())
        })
        .await;
        assert_eq!(count("attempts"), begun);
        assert!(fake.records().writes <= begun);
        assert_eq!(
            admin.post("/v1/resume", &json!({})).await.json["resumed"],
            true
        );
    }
}

#[tokio::test]
async fn stopped_drafts_are_cancelled_all_or_only_the_stale_ones() {
    let gateway = Site::new(FOLDERS).start().await;
    let (site, agent, other, admin) = (
        &gateway.site,
        gateway.agent("bot"),
        gateway.agent("other"),
        gateway.person("ada", "admin"),
    );
    assert_eq!(
        gateway
            .person("rita", "reviewer")
            .post("/v1/stop", &json!({}))
            .await
            .problem(),
        (403, "admins_only")
    );
    assert_eq!(
        agent.post("/v1/resume", &json!({})).await.problem(),
        (403, "admins_only")
    );
    assert_eq!(
        admin
            .post("/v1/stop", &json!({"agent": ""}))
            .await
            .problem(),
        (400, "invalid_value")
    );

    let not_stopped = agent.publish("website", json!({})).await;
    site.run(&["stop", "--destination", "notes"]);
    let stale = agent.submit("notes", json!({"n": 1})).await;
    site.database()
        .sql("UPDATE drafts SET due_at = due_at - interval '2 hours'");
    let (fresh, others) = (
        agent.submit("notes", json!({"n": 2})).await,
        other.submit("notes", json!({"n": 3})).await,
    );
    assert!(site.run(&["stops"]).ends_with("Drafts waiting: 3."));

    assert!(
        site.run(&["cancel", "--older-than", "1h"])
            .ends_with(": 1.")
    );
    assert_eq!(
        admin
            .post("/v1/cancel", &json!({"agent": "other", "all": true}))
            .await
            .json["cancelled"],
        1
    );
    site.run(&["resume", "--destination", "notes"]);
    for (draft, state) in [
        (&fresh, "verified"),
        (&stale, "cancelled"),
        (&others, "cancelled"),
        (&not_stopped, "held"),
    ] {
        admin.until(draft, state).await;
    }
    assert_eq!(site.files_in("notes"), 1);
}

#[tokio::test]
async fn an_admin_stops_and_resumes_in_the_browser() {
    let gateway = Site::new(FOLDERS).start().await;
    let (agent, browser) = (gateway.agent("bot"), Browser::start("de").await);
    gateway.person("ada", "admin");
    browser.open(&format!("{}/control", gateway.url)).await;
    browser.sign_in(&gateway, "ada").await;
    assert!(!browser.texts("main").await.concat().contains("Mandant"));
    browser
        .evaluate("document.querySelector('[name=agent]').value = 'bot'")
        .await;
    browser.follow("#stop").await;
    let draft = agent.submit("notes", json!({})).await;
    assert_eq!(draft["problem"]["code"], "stopped");
    browser.follow("[value=resume]").await;
    agent.until(&draft, "verified").await;
}
