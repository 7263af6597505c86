//! Tokens that an agent makes for a sub-agent or a run.

use serde_json::json;

use crate::support::client::id;
use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Site};

#[tokio::test]
async fn a_delegated_token_is_never_wider_or_longer_lived_than_its_parent() {
    let gateway = Site::new(FOLDERS).start().await;
    let agent = gateway.agent("bot");
    let elsewhere = agent.publish("website", json!({})).await;
    let (run, _) = agent.delegate(json!({"expires_in": 60, "scopes": [{"destination": "notes", "operations": ["publish"]}]})).await;
    for (scope, problem) in [
        (
            json!({"destination": "website"}),
            (404, "unknown_destination"),
        ),
        (
            json!({"destination": "notes", "operations": ["update"]}),
            (403, "out_of_scope"),
        ),
        (
            json!({"destination": "notes", "others_posts": true}),
            (403, "out_of_scope"),
        ),
        (
            json!({"destination": "notes", "channels": ["C1"]}),
            (403, "out_of_scope"),
        ),
        (
            json!({"destination": "notes", "operations": ["approve"]}),
            (400, "invalid_value"),
        ),
    ] {
        assert_eq!(
            run.post("/v1/tokens", &json!({"scopes": [scope]}))
                .await
                .problem(),
            problem
        );
    }
    let (child, _) = run
        .delegate(json!({"expires_in": 86400, "scopes": [{"destination": "notes"}]}))
        .await;
    let (theirs, ours) = (run.get("/v1/me").await.json, child.get("/v1/me").await.json);
    assert_eq!(
        (&ours["token"]["expires_at"], &ours["destinations"]),
        (&theirs["token"]["expires_at"], &theirs["destinations"])
    );
    assert_eq!(
        child
            .get(&format!("/v1/drafts/{}", id(&elsewhere)))
            .await
            .problem(),
        (404, "unknown_draft")
    );
    assert_eq!(
        child.act("cancel", &elsewhere, json!({})).await.problem(),
        (404, "unknown_draft")
    );

    // The policy worker judges this one, and must know the token's scopes too.
    let own = child.publish("notes", json!({"n": 1})).await;
    assert_eq!(
        child.act("retract", &own, json!({})).await.outcome(),
        ("blocked", "operation_not_allowed")
    );
}

#[tokio::test]
async fn every_event_of_a_draft_names_the_chain_and_an_expired_run_keeps_its_drafts() {
    let gateway = Site::new(FOLDERS).start().await;
    let (agent, reviewer, database) = (
        gateway.agent("bot"),
        gateway.person("rita", "reviewer"),
        gateway.site.database(),
    );
    let (run, run_id) = agent.delegate(json!({})).await;
    let (child, child_id) = run.delegate(json!({})).await;
    let draft = child.publish("notes", json!({"text": EMAIL})).await;
    database.sql("UPDATE tokens SET expires_at = now() WHERE delegation IS NOT NULL");
    assert_eq!(child.get("/v1/me").await.problem(), (401, "bad_token"));
    reviewer.decide("approve", &draft).await;
    agent.until(&draft, "verified").await;

    let root = agent.get("/v1/me").await.json["token"]["id"].take();
    assert_eq!(
        database
            .sql("SELECT chain, count(*) FROM events WHERE draft_id IS NOT NULL GROUP BY chain"),
        format!("{{{},{run_id},{child_id}}}|6", root.as_str().unwrap())
    );
}

#[tokio::test]
async fn revoking_a_token_ends_those_delegated_from_it_and_no_others() {
    let gateway = Site::new(FOLDERS).start().await;
    let agent = gateway.agent("bot");
    let ((run, run_id), (sibling, _)) = (
        agent.delegate(json!({})).await,
        agent.delegate(json!({})).await,
    );
    let (child, _) = run.delegate(json!({})).await;
    let (doomed, spared) = (
        child.publish("website", json!({"n": 1})).await,
        sibling.publish("website", json!({"n": 2})).await,
    );
    let path = format!("/v1/tokens/{run_id}");
    for stranger in [&child, &sibling, &gateway.agent("other")] {
        assert_eq!(
            stranger.delete(&path).await.problem(),
            (404, "unknown_token")
        );
    }
    for verb in ["revise", "cancel"] {
        assert_eq!(
            sibling
                .act(verb, &doomed, json!({"content": {}}))
                .await
                .problem(),
            (403, "out_of_scope")
        );
    }
    // A revision by an ancestor does not take the draft out from under its token.
    assert_eq!(
        agent
            .act("revise", &doomed, json!({"content": {"n": 3}}))
            .await
            .status,
        202
    );
    assert_eq!(agent.delete(&path).await.json["tokens"], 2);
    assert_eq!(child.get("/v1/me").await.status, 401);
    assert_eq!(
        (
            &agent.read(&doomed).await["state"],
            &sibling.read(&spared).await["state"]
        ),
        (&json!("cancelled"), &json!("held"))
    );
}
