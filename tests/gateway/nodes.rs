//! Several processes on one database, and the shortcut that one process takes.

use futures_util::future::join_all;
use serde_json::json;

use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Fake, Site, api_key};

#[tokio::test]
async fn nodes_that_agents_talk_to_need_no_credential_and_each_draft_leaves_once() {
    let fake = Fake::start().await;
    let site = fake.site("");
    let bare = site
        .clone()
        .without("SLACK_TOKEN")
        .without("SLACK_URL")
        .without("SIGNING");
    let start = async |site: &Site, role| site.try_start(&["--roles", role]).await.unwrap();
    let fronts = [start(&bare, "api").await, start(&bare, "api").await];
    let _workers = [
        start(&site, "policy").await,
        start(&site, "policy").await,
        start(&site, "delivery").await,
        start(&site, "delivery").await,
    ];
    let agent = fronts[0].agent("bot");
    let doors = fronts.each_ref().map(|front| agent.at(front));

    let drafts =
        join_all((0..60).map(|number| doors[number % 2].publish("crm", json!({"number": number}))))
            .await;
    assert!(drafts.iter().all(|draft| draft["state"] == "accepted"));
    let mut arrived = Vec::from_iter(fake.records().hooks.iter().map(|(_, body)| body.clone()));
    arrived.sort();
    arrived.dedup();
    assert_eq!((arrived.len(), fake.records().writes), (60, 60));
    for text in [api_key(), fake.token.clone()] {
        assert_eq!(
            agent.publish("crm", json!({"text": text})).await["state"],
            "blocked"
        );
    }
    assert!(
        bare.try_start(&["--roles", "delivery"])
            .await
            .unwrap_err()
            .contains("is not set")
    );
}

#[tokio::test]
async fn a_token_that_a_node_has_just_seen_is_still_checked_for_each_draft() {
    let site = Site::new(FOLDERS);
    let gateway = site.start().await;
    let requests = [
        json!({"destination": "notes", "content": {"text": "Danach."}}),
        json!({"destination": "notes", "content": {"text": "Davor."}}),
        json!({"destination": "notes", "content": {"text": "Lang. ".repeat(10_000)}}),
        json!({"destination": "nowhere", "content": {}}),
        json!({"no": "draft"}),
    ];
    for ending in ["revoked_at = now()", "expires_at = now()"] {
        for request in &requests {
            let agent = gateway.agent("bot");
            assert_eq!(agent.ask(requests[1].clone()).await.outcome().0, "verified");
            site.database().sql(&format!("UPDATE tokens SET {ending}"));
            assert_eq!(agent.ask(request.clone()).await.status, 401, "{ending}");
        }
    }
    assert_eq!(
        site.database()
            .sql("SELECT count(*) FROM drafts WHERE state <> 'verified'"),
        "0"
    );
}

#[tokio::test]
async fn a_draft_whose_commit_outlasts_half_its_lease_is_sent_by_a_fresh_attempt() {
    let site = Site::new(FOLDERS);
    let gateway = site.start().await;
    let agent = gateway.agent("bot");
    site.database().sql(
        "CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(4.5); RETURN NULL; END';
         CREATE TRIGGER dawdle AFTER INSERT ON drafts EXECUTE FUNCTION dawdle()",
    );
    let draft = agent.publish("notes", json!({"text": "Spät."})).await;
    assert_eq!(
        (
            draft["state"].as_str(),
            draft["attempt"].as_i64(),
            site.files_in("notes")
        ),
        (Some("verified"), Some(2), 1)
    );
}

#[tokio::test]
async fn a_rejection_at_another_node_counts_for_the_very_next_draft() {
    let site = Site::new(FOLDERS);
    let (one, other) = (site.start().await, site.start().await);
    let (agent, text) = (
        one.agent("bot"),
        "Der Umzug der Buchhaltung in den dritten Stock ist für die kommende Woche geplant und vorbereitet.",
    );
    let held = agent
        .publish("notes", json!({"text": format!("{text} {EMAIL}")}))
        .await;
    assert_eq!(
        other
            .person("rita", "reviewer")
            .decide("reject", &held)
            .await
            .status,
        200
    );
    let copy = agent
        .ask(json!({"destination": "notes", "content": {"text": text}}))
        .await;
    assert_eq!(copy.outcome(), ("held", "like_rejected"));
}

#[tokio::test]
async fn a_draft_that_leaves_as_it_is_stored_has_the_events_of_one_that_waited() {
    let site = Site::new(FOLDERS);
    let gateway = site.start().await;
    let agent = gateway.agent("bot");
    let trail = |draft: &serde_json::Value| {
        let id = draft["id"].as_str().unwrap();
        site.database().sql(&format!(
            "SELECT string_agg(kind, ' ' ORDER BY id), count(DISTINCT at), count(DISTINCT action_hash) FROM events WHERE draft_id = '{id}'"
        ))
    };
    let at_once = agent.publish("notes", json!({"text": "Sofort."})).await;
    site.run(&["stop"]);
    let later = agent.submit("notes", json!({"text": "Später."})).await;
    assert_eq!(
        (later["problem"]["code"].as_str(), site.files_in("notes")),
        (Some("stopped"), 1)
    );
    site.run(&["resume"]);
    agent.until(&later, "verified").await;

    let kinds = "draft.received draft.cleared draft.sending draft.verified";
    assert_eq!(
        [trail(&at_once), trail(&later)],
        [format!("{kinds}|2|1"), format!("{kinds}|3|1")]
    );
}

#[tokio::test]
async fn only_a_node_that_reads_credentials_names_a_host_from_one() {
    let site = Site::new(
        r#"
        agents.bot.destinations = ["alerts"]
        destinations.alerts = { kind = "slack-webhook", url = { env = "SLACK_URL" } }
        "#,
    );
    let fake = Fake::start().await;
    let site = site.with("SLACK_URL", &format!("{}/hook/{}", fake.url, fake.token));
    for (roles, named, unnamed) in [
        ("api", "hooks.slack.com", "localhost"),
        ("api,policy", "localhost", "hooks.slack.com"),
    ] {
        let node = site.try_start(&["--roles", roles]).await.unwrap();
        let hosts = node.agent("bot").get("/v1/rules").await.json["hosts"].to_string();
        assert!(
            hosts.contains(named) && !hosts.contains(unnamed),
            "{roles}: {hosts}"
        );
    }
}
