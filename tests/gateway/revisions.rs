//! An agent cannot reword its way out of a review, and time limits hold.

use std::fs;

use chrono::{TimeDelta, Utc};
use serde_json::json;

use crate::support::client::id;
use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Site, api_key};

#[tokio::test]
async fn a_revision_of_a_held_draft_is_reviewed_under_a_new_hash() {
    let gateway = Site::new(FOLDERS).start().await;
    let (agent, reviewer) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    let first = agent.publish("notes", json!({"text": EMAIL})).await;
    let second = agent
        .act("revise", &first, json!({"content": {"text": "Harmlos"}}))
        .await;
    assert_eq!(
        (second.outcome(), &second.json["id"]),
        (("held", "revised"), &first["id"])
    );
    assert_eq!(
        reviewer.decide("approve", &first).await.problem(),
        (409, "stale_hash")
    );

    let edit = |seen: &serde_json::Value| json!({"action_hash": seen["action_hash"], "content": {"text": "Von Rita"}});
    assert_eq!(
        reviewer.act("revise", &first, edit(&first)).await.problem(),
        (409, "stale_hash")
    );
    let third = reviewer
        .act("revise", &first, edit(&second.json))
        .await
        .json;
    gateway.site.run(&["stop"]);
    reviewer.decide("approve", &third).await;
    assert_eq!(
        agent
            .act(
                "revise",
                &first,
                json!({"content": {"text": "Nach der Freigabe"}})
            )
            .await
            .problem(),
        (409, "not_held")
    );
    gateway.site.run(&["resume"]);
    agent.until(&first, "verified").await;
    assert!(
        fs::read_to_string(gateway.site.path(&format!("notes/{}.json", id(&first))))
            .unwrap()
            .contains("Von Rita")
    );

    let held = agent.publish("website", json!({})).await;
    assert_eq!(
        agent
            .act("revise", &held, json!({"content": {"text": api_key()}}))
            .await
            .outcome(),
        ("blocked", "secret")
    );
}

#[tokio::test]
async fn rewording_a_consequential_draft_keeps_its_tier() {
    let gateway = Site::new(FOLDERS).start().await;
    let agent = gateway.agent("bot");
    let draft = agent
        .ask(json!({"destination": "notes", "content": {}, "labels": ["financial"]}))
        .await
        .json;
    for _ in 0..2 {
        let revised = agent
            .act(
                "revise",
                &draft,
                json!({"content": {"text": "Harmlos"}, "labels": []}),
            )
            .await;
        assert_eq!(
            (revised.outcome(), &revised.json["tier"]),
            (("held", "follows_consequential"), &json!("R4"))
        );
    }
}

#[tokio::test]
async fn what_follows_a_rejection_is_reviewed_and_other_drafts_are_not() {
    let gateway = Site::new(FOLDERS).start().await;
    let (agent, reviewer) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    let text =
        "Der Import für den Großkunden ist dreimal fehlgeschlagen, wir verschieben den Start";
    let rejected = agent.publish("website", json!({"text": text})).await;
    reviewer.decide("reject", &rejected).await;

    let to_notes = |text: String| json!({"destination": "notes", "content": {"text": text}});
    let (run, _) = agent.delegate(json!({})).await;
    assert_eq!(
        run.ask(to_notes(text.replace("dreimal", "*öfter*")))
            .await
            .outcome(),
        ("held", "like_rejected")
    );
    assert_eq!(
        agent
            .ask(to_notes("Der Import ist durchgelaufen.".into()))
            .await
            .outcome()
            .0,
        "verified"
    );

    let revise = async || {
        agent
            .act(
                "revise",
                &rejected,
                json!({"content": {"text": "Ganz anders"}}),
            )
            .await
    };
    let (revised, again) = (revise().await, revise().await);
    assert!(
        revised.json["reasons"]
            .as_array()
            .unwrap()
            .contains(&json!("revised"))
            && revised.json["id"] != rejected["id"]
    );
    assert_eq!(
        (again.status, &again.json["id"]),
        (200, &revised.json["id"])
    );
}

#[tokio::test]
async fn a_draft_never_leaves_after_its_own_expiry_unless_a_person_reopens_it() {
    let gateway = Site::new(FOLDERS).start().await;
    let (site, agent, reviewer) = (
        &gateway.site,
        gateway.agent("bot"),
        gateway.person("rita", "reviewer"),
    );
    let until = |destination, end| json!({"destination": destination, "content": {"text": "Heute"}, "expires_at": end});
    let late = agent
        .ask(until("notes", Utc::now() - TimeDelta::seconds(1)))
        .await;
    assert_eq!(late.outcome().0, "expired");

    site.run(&["stop"]);
    let approved = agent
        .ask(until("website", Utc::now() + TimeDelta::hours(1)))
        .await
        .json;
    assert_eq!(
        reviewer.decide("approve", &approved).await.json["expires_at"],
        approved["expires_at"]
    );
    site.database()
        .sql("UPDATE drafts SET deadline = now(), expires_at = now()");
    site.run(&["resume"]);
    agent.until(&approved, "expired").await;
    assert_eq!((site.files_in("notes"), site.files_in("website")), (0, 0));

    assert_eq!(
        agent.act("reopen", &approved, json!({})).await.problem(),
        (403, "reviewers_only")
    );
    let reopened = reviewer.act("reopen", &approved, json!({})).await.json;
    assert_eq!(
        (&reopened["state"], &reopened["decisions"]),
        (&json!("held"), &json!([]))
    );
    assert_ne!(reopened["action_hash"], approved["action_hash"]);
    site.run(&["revoke", "--agent", "bot"]);
    assert_eq!(
        reviewer
            .act("reopen", &late.json, json!({}))
            .await
            .problem(),
        (409, "revoked")
    );
}

#[tokio::test]
async fn a_scheduled_draft_can_be_cancelled_until_it_leaves() {
    let gateway = Site::new(FOLDERS).start().await;
    let agent = gateway.agent("bot");
    let scheduled = agent.post("/v1/drafts", &json!({"destination": "notes", "content": {}, "publish_at": Utc::now() + TimeDelta::hours(1)})).await.json;
    assert_eq!(
        gateway
            .agent("other")
            .act("cancel", &scheduled, json!({}))
            .await
            .problem(),
        (404, "unknown_draft")
    );
    assert_eq!(
        agent.act("cancel", &scheduled, json!({})).await.outcome().0,
        "cancelled"
    );
    let sent = agent.publish("notes", json!({})).await;
    assert_eq!(
        agent.act("cancel", &sent, json!({})).await.problem(),
        (409, "not_held")
    );
}

#[tokio::test]
async fn cancelling_a_held_draft_is_no_way_round_its_review() {
    let gateway = Site::new(FOLDERS).start().await;
    let agent = gateway.agent("bot");
    let request = |labels: &[&str]| json!({"destination": "notes", "content": {"text": "Es werden 700 Stück, 50k, für das Team in Graz."}, "labels": labels});
    agent
        .act(
            "cancel",
            &agent.ask(request(&["financial"])).await.json,
            json!({}),
        )
        .await;
    assert_eq!(
        agent.ask(request(&[])).await.outcome(),
        ("held", "follows_consequential")
    );
}
