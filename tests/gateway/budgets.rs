//! Budgets of agents, runs and destinations.

use serde_json::json;
use tokio::task::JoinSet;

use crate::support::gateway::FOLDERS;
use crate::support::{Fake, Site, api_key};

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
async fn a_destinations_budget_holds_for_all_agents_together() {
    let site = Site::new(&format!(
        "{FOLDERS}\ndestinations.notes.budget = {{ drafts_per_hour = 7 }}"
    ));
    let (one, two) = (site.start().await, site.start().await);
    let (agents, mut requests) = ([one.agent("bot"), two.agent("other")], JoinSet::new());
    for n in 0..30 {
        let agent = agents[n % 2].clone();
        requests.spawn(async move {
            agent
                .ask(json!({"destination": "notes", "content": {"n": n}}))
                .await
                .status
        });
    }
    let mut statuses = requests.join_all().await;
    statuses.sort_unstable();
    assert_eq!(statuses, [[202; 7].as_slice(), &[429; 23]].concat());
    assert_eq!(site.files_in("notes"), 7);
    assert_eq!(
        agents[0].publish("website", json!({})).await["state"],
        "held"
    );
}

#[tokio::test]
async fn bytes_held_drafts_and_dry_runs_each_have_a_budget() {
    let gateway = Site::new(&format!("{FOLDERS}\nagents.bot.budget = {{ bytes_per_hour = 1000, held = 1, dry_runs_per_hour = 3 }}")).start().await;
    let (agent, reviewer) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    let to = |destination: &str, text: &str| json!({"destination": destination, "content": {"text": text}});

    let held = agent.ask(to("website", "eins")).await.json;
    let refused = agent.ask(to("website", "zwei")).await;
    assert_eq!(
        (
            refused.problem(),
            refused.headers["retry-after"].to_str().unwrap()
        ),
        ((429, "over_budget"), "60")
    );
    assert_eq!(
        agent.ask(to("notes", &"ja ".repeat(200))).await.outcome().0,
        "verified"
    );
    reviewer.decide("approve", &held).await;
    assert_eq!(agent.ask(to("website", "zwei")).await.outcome().0, "held");
    assert!(
        agent
            .ask(to("notes", &"so ".repeat(200)))
            .await
            .text
            .contains("`bytes`")
    );

    // The refusal above gave a verdict away, and so counted as a dry run.
    for status in [200, 200, 429] {
        assert_eq!(
            agent
                .post("/v1/dry-runs", &to("notes", "drei"))
                .await
                .status,
            status
        );
    }
    assert_eq!(agent.get("/v1/me").await.json["budget_left"]["dry_runs"], 0);
}

#[tokio::test]
async fn a_run_cannot_escape_its_budget_by_delegating() {
    let gateway = Site::new(&format!("{FOLDERS}\nagents.bot.run_budget.drafts = 3"))
        .start()
        .await;
    let agent = gateway.agent("bot");
    let (run, _) = agent
        .delegate(json!({"expires_in": 600, "budget": {"drafts": 100}}))
        .await;
    let mut statuses = Vec::new();
    for n in 0..5 {
        let (child, _) = run.delegate(json!({})).await;
        statuses.push(
            child
                .ask(json!({"destination": "notes", "content": {"n": n}}))
                .await
                .status,
        );
    }
    assert_eq!(statuses, [202, 202, 202, 429, 429]);
    assert_eq!(
        agent
            .delegate(json!({}))
            .await
            .0
            .publish("notes", json!({}))
            .await["state"],
        "verified"
    );
}

#[tokio::test]
async fn admins_are_told_when_an_agent_is_stopped() {
    let fake = Fake::start().await;
    let gateway = fake
        .site("agents.bot.budget.blocked_per_hour = 0\nnotify.admins = { env = 'SLACK_URL' }")
        .start()
        .await;
    gateway
        .agent("bot")
        .publish("crm", json!({"text": api_key()}))
        .await;
    fake.until("the alert", |records| !records.hooks.is_empty())
        .await;
    assert!(fake.records().hooks[0].1.contains("stopped the agent bot"));
    let stops = gateway.person("ada", "admin").get("/v1/stops").await.json;
    assert_eq!(
        (&stops["stops"][0]["agent"], &stops["stops"][0]["cause"]),
        (&json!("bot"), &json!("blocked_per_hour"))
    );
}
