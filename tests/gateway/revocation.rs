//! Revoking takes the pending work with it, and granting again brings none of it back.

use serde_json::json;
use tokio::task::JoinSet;

use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Fake, Fault, Site};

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

#[tokio::test]
async fn revoking_a_reviewer_holds_again_what_they_approved() {
    let gateway = Site::new(FOLDERS).start().await;
    let (site, agent, rita, ralf) = (
        &gateway.site,
        gateway.agent("bot"),
        gateway.person("rita", "reviewer"),
        gateway.person("ralf", "reviewer"),
    );
    site.run(&["stop"]);
    let (hers, his) = (
        agent.publish("website", json!({"n": 1})).await,
        agent.publish("website", json!({"n": 2})).await,
    );
    let consequential = agent
        .ask(json!({"destination": "notes", "content": {}, "labels": ["financial"]}))
        .await
        .json;
    rita.decide("approve", &hers).await;
    ralf.decide("approve", &his).await;
    let with_code = |name| json!({"action_hash": consequential["action_hash"], "totp": site.one_time_code(name)});
    assert_eq!(
        rita.act("approve", &consequential, with_code("rita"))
            .await
            .json["decisions"][0]["strength"],
        "totp"
    );

    assert!(
        site.run(&["revoke", "--user", "Rita"])
            .contains("Approvals withdrawn: 2.")
    );
    site.run(&["user", "grant", "rita", "--role", "reviewer"]);
    site.run(&["resume"]);
    agent.until(&his, "verified").await;
    let hers = agent.read(&hers).await;
    assert_eq!(
        (&hers["state"], &hers["decisions"]),
        (&json!("held"), &json!([]))
    );
    assert_eq!(
        ralf.act("approve", &consequential, with_code("ralf"))
            .await
            .outcome()
            .0,
        "held"
    );
    assert_eq!(
        rita.decide("approve", &hers).await.problem(),
        (401, "bad_token")
    );
    assert_eq!((site.files_in("website"), site.files_in("notes")), (1, 0));
}

#[tokio::test]
async fn a_draft_that_comes_back_from_an_attempt_does_not_leave_on_a_revoked_approval() {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let (agent, rita, ada) = (
        gateway.agent("bot"),
        gateway.person("rita", "reviewer"),
        gateway.person("ada", "admin"),
    );
    let draft = agent.publish("crm", json!({"text": EMAIL})).await;
    fake.fail_next(Fault::Refuse(500, ""));
    rita.decide("approve", &draft).await;
    agent.until(&draft, "unknown").await;

    let token = rita.get("/v1/me").await.json["token"]["id"].take();
    assert_eq!(
        ada.delete(&format!("/v1/tokens/{}", token.as_str().unwrap()))
            .await
            .json["approvals_withdrawn"],
        1
    );
    assert_eq!(
        ada.act("settle", &draft, json!({"attempt": 1, "arrived": false}))
            .await
            .status,
        200
    );
    agent.until(&draft, "held").await;
    assert_eq!(fake.records().writes, 1);
}

#[tokio::test]
async fn a_rotated_token_ends_after_its_grace_and_its_drafts_carry_on() {
    let gateway = Site::new(FOLDERS).start().await;
    let (site, old, reviewer) = (
        &gateway.site,
        gateway.agent("bot"),
        gateway.person("rita", "reviewer"),
    );
    let line = || {
        site.run(&["token", "list"])
            .lines()
            .find(|line| line.ends_with("agent bot"))
            .unwrap()
            .to_owned()
    };
    assert_eq!(
        line().matches("never").count(),
        1,
        "it expires, and has not been used"
    );
    let (held, (run, _)) = (
        old.publish("website", json!({})).await,
        old.delegate(json!({})).await,
    );
    assert!(!line().contains("never"));

    let new = crate::support::Client::new(
        &gateway.url,
        &site.run(&["token", "rotate", &line()[..36], "--grace", "0s"]),
    );
    assert_eq!(
        (
            old.get("/v1/me").await.status,
            run.get("/v1/me").await.status
        ),
        (401, 401)
    );
    reviewer.decide("approve", &held).await;
    new.until(&held, "verified").await;
}
