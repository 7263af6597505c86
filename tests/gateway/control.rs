//! Budgets, the kill switch and revocation.

use serde_json::json;
use tokio::task::JoinSet;

use crate::support::gateway::FOLDERS;
use crate::support::{Site, api_key};

#[tokio::test]
async fn the_hourly_budget_holds_across_nodes_and_restarts() {
    let site = Site::new(&format!("{FOLDERS}\nagents.bot.budget.drafts_per_hour = 5"));
    let (one, two) = (site.start().await, site.start().await);
    let agent = one.agent("bot");
    let body = |n: i32| json!({"destination": "notes", "content": {"n": n}});
    let mut requests = JoinSet::new();
    for n in 0..20 {
        let (agent, body) = (agent.at(if n % 2 == 0 { &one } else { &two }), body(n));
        requests.spawn(async move { agent.post("/v1/drafts", &body).await.status });
    }
    assert_eq!(
        requests
            .join_all()
            .await
            .into_iter()
            .filter(|&status| status == 202)
            .count(),
        5
    );

    let one = one.crash_and_restart().await;
    let refused = agent.at(&one).post("/v1/drafts", &body(99)).await;
    assert_eq!(refused.problem(), (429, "over_budget"));
    assert!(
        (3000..=3600).contains(
            &refused.headers["retry-after"]
                .to_str()
                .unwrap()
                .parse::<u32>()
                .unwrap()
        )
    );
    assert_eq!(
        one.agent("other")
            .post("/v1/drafts", &body(99))
            .await
            .status,
        202
    );
    site.database()
        .sql("UPDATE usage SET minute = minute - interval '1 hour'");
    assert_eq!(
        agent.at(&one).post("/v1/drafts", &body(99)).await.status,
        202
    );
}

#[tokio::test]
async fn an_agent_past_its_blocked_budget_is_stopped_until_resumed() {
    let gateway = Site::new(&format!(
        "{FOLDERS}\nagents.bot.budget.blocked_per_hour = 2"
    ))
    .start()
    .await;
    let (agent, other) = (gateway.agent("bot"), gateway.agent("other"));
    let leak = async || agent.publish("notes", json!({"text": api_key()})).await;
    leak().await;
    leak().await;
    assert_eq!(
        agent.publish("notes", json!({"n": 1})).await["state"],
        "verified"
    );

    leak().await;
    let waiting = agent.submit("notes", json!({"n": 2})).await;
    // A later draft in the same lane has left, so this one has been passed over.
    assert_eq!(
        other.publish("notes", json!({"n": 3})).await["state"],
        "verified"
    );
    assert_eq!(agent.read(&waiting).await["state"], "cleared");
    assert!(gateway.log().contains("blocked_per_hour"));

    gateway.site.run(&["resume", "--agent", "bot"]);
    agent.until(&waiting, "verified").await;
    leak().await;
    assert_eq!(
        agent.publish("notes", json!({"n": 4})).await["state"],
        "verified"
    );
}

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
        assert!(site.try_run(&misspelt).unwrap_err().contains("there is no"));
    }
}

#[tokio::test]
async fn revoking_an_agent_ends_its_tokens_and_cancels_its_drafts() {
    let gateway = Site::new(FOLDERS).start().await;
    let (agent, reviewer) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    let held = agent.publish("website", json!({"text": "Hallo"})).await;
    assert!(
        gateway
            .site
            .run(&["revoke", "--agent", "bot"])
            .ends_with("Tokens ended: 1. Drafts cancelled: 1.")
    );
    assert_eq!(
        agent
            .post(
                "/v1/drafts",
                &json!({"destination": "notes", "content": {}})
            )
            .await
            .problem(),
        (401, "bad_token")
    );
    assert_eq!(
        reviewer.decide("approve", &held).await.problem(),
        (409, "not_held")
    );
    assert_eq!(gateway.agent("bot").read(&held).await["state"], "cancelled");
}

#[tokio::test(flavor = "multi_thread")]
async fn revoking_a_busy_agent_leaves_none_of_its_drafts_waiting() {
    let gateway = Site::new(&format!(
        "{FOLDERS}\nagents.bot.budget.drafts_per_hour = 1000000"
    ))
    .start()
    .await;
    for _ in 0..3 {
        let (agent, mut writers) = (gateway.agent("bot"), JoinSet::new());
        agent
            .submit("website", json!({"n": rand::random::<u32>()}))
            .await;
        for _ in 0..8 {
            let agent = agent.clone();
            writers.spawn(async move {
                loop {
                    let draft =
                        json!({"destination": "website", "content": {"n": rand::random::<u32>()}});
                    match agent.post("/v1/drafts", &draft).await.status {
                        202 => {}
                        status => return status,
                    }
                }
            });
        }
        gateway.site.run(&["revoke", "--agent", "bot"]);
        assert_eq!(writers.join_all().await, [401; 8]);
        assert_eq!(
            gateway
                .site
                .database()
                .sql("SELECT DISTINCT state FROM drafts"),
            "cancelled"
        );
    }
}
