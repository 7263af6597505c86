//! Shadow mode and replay: judged, and nothing sent.

use serde_json::json;

use crate::support::client::id;
use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Site, api_key};

#[tokio::test]
async fn a_draft_from_shadow_mode_is_never_sent_even_after_the_mode_ends() {
    for shadowed in ["agents.bot", "destinations.notes"] {
        let gateway = Site::new(&format!("{FOLDERS}\n{shadowed}.shadow = true"))
            .start()
            .await;
        let (site, agent, reviewer) = (
            &gateway.site,
            gateway.agent("bot"),
            gateway.person("rita", "reviewer"),
        );
        let clean = agent.publish("notes", json!({"text": "Hallo"})).await;
        assert_eq!(
            (&clean["state"], &clean["verdict"]),
            (&json!("shadowed"), &json!("allow"))
        );
        assert_eq!(
            agent.publish("notes", json!({"text": api_key()})).await["state"],
            "blocked"
        );
        let held = agent.publish("notes", json!({"text": EMAIL})).await;

        site.reload(FOLDERS);
        reviewer.decide("approve", &held).await;
        agent.until(&held, "shadowed").await;
        assert_eq!(site.files_in("notes"), 0);
        assert_eq!(
            agent.publish("notes", json!({"text": "Hallo"})).await["state"],
            "verified"
        );
    }
}

#[tokio::test]
async fn a_replay_names_the_drafts_that_would_fare_otherwise_and_changes_none() {
    let gateway = Site::new(FOLDERS).start().await;
    let agent = gateway.agent("bot");
    let held = agent.publish("notes", json!({"text": EMAIL})).await;
    agent.publish("notes", json!({"text": "Hallo"})).await;
    agent.publish("notes", json!({"text": api_key()})).await;
    let proposed = gateway.site.path("proposed.toml");
    std::fs::write(&proposed, format!("{FOLDERS}\npolicy.block = ['email']")).unwrap();
    assert_eq!(
        gateway
            .site
            .run(&["policy", "replay", "--config", proposed.to_str().unwrap()]),
        format!(
            "{}  bot → notes: review (R3) → block (R5)\n    forbidden_by_policy, by policy.block\nreview (R3) → block (R5): 1\n\
             Unchanged: 1. Not replayed, since only their redacted text is kept: 1.",
            id(&held)
        )
    );
    assert_eq!(agent.read(&held).await, {
        let mut held = held.clone();
        held.as_object_mut().unwrap().shift_remove("joined");
        held
    });
}
