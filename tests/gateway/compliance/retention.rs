//! What is purged when, and what never is.

use serde_json::json;

use super::{approved, flows, found, report};
use crate::support::client::id;
use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Site, eventually};

#[tokio::test]
async fn content_findings_and_events_go_in_turn_and_nothing_open_or_on_hold_does() {
    let gateway = Site::new(FOLDERS).start().await;
    let (site, agent, rita) = (
        &gateway.site,
        gateway.agent("bot"),
        gateway.person("rita", "reviewer"),
    );
    let note = |text: String| json!({"destination": "notes", "content": {"text": text}});
    let old = approved(&agent, &rita, note(format!("Vertrag von {EMAIL}"))).await;
    site.run(&["audit", "checkpoint"]);
    let on_hold = approved(&agent, &rita, note(format!("Klage von {EMAIL}"))).await;
    let open = agent
        .publish("notes", json!({"text": format!("Frage von {EMAIL}")}))
        .await;
    site.run(&[
        "legal-hold",
        "add",
        "--draft",
        id(&on_hold),
        "--reason",
        "Klage",
    ]);
    let all = [&old, &on_hold, &open].map(|draft| draft["id"].clone());
    let keep = async |spans: &str, what: &str| {
        site.reload(&format!("retention = {{ {spans} }}\n{FOLDERS}"));
        let recorded = format!(
            "SELECT count(*) > 0 FROM events WHERE kind = 'retention.purged' AND detail->>'what' = '{what}'"
        );
        eventually(what, async || {
            (site.database().sql(&recorded) == "t").then_some(())
        })
        .await;
    };

    keep("content = '1s'", "content").await;
    assert_eq!(
        (
            found(site, "Vertrag").len(),
            found(site, "Klage").len(),
            found(site, "Frage").len()
        ),
        (0, 1, 1)
    );
    assert_eq!(found(site, EMAIL), all);
    assert!(
        report(site, &["subject", "find", EMAIL])["texts_searched"]
            .as_str()
            .unwrap()
            .starts_with("drafts that ended after")
    );

    keep("content = '1s', findings = '1s'", "findings").await;
    assert_eq!(found(site, EMAIL), all[1..]);
    assert_eq!(flows(site, &[])[0]["categories"], json!({"email": 1}));

    keep("content = '1s', findings = '1s', events = '1s'", "events").await;
    let events = |draft| {
        site.database().sql(&format!(
            "SELECT count(*) FROM events WHERE draft_id = '{}' AND kind <> 'draft.judged_again'",
            id(draft)
        ))
    };
    eventually("the old draft's events to go", async || {
        (events(&old) == "0").then_some(())
    })
    .await;
    assert_eq!([&on_hold, &open].map(events), ["6", "2"]);
    assert!(
        flows(site, &[])
            .iter()
            .map(|row| &row["draft_id"])
            .eq(&all[1..])
    );
    site.run(&["audit", "verify"]);
    assert_eq!(
        rita.decide("approve", &agent.read(&open).await)
            .await
            .status,
        200
    );
}

#[tokio::test]
async fn a_post_is_still_its_agents_and_can_be_taken_back_once_its_text_is_purged() {
    let gateway = Site::new(&format!("retention.content = '1s'\n{FOLDERS}"))
        .start()
        .await;
    let (site, agent) = (&gateway.site, gateway.agent("bot"));
    let post = agent.publish("notes", json!({"text": "Fertig."})).await;
    eventually("the purge", async || {
        agent.read(&post).await["result"]["url"]
            .is_null()
            .then_some(())
    })
    .await;
    assert_eq!(
        agent.act("retract", &post, json!({})).await.json["state"],
        "verified"
    );
    assert_eq!(site.files_in("notes"), 0);
}
