//! What a person can do with a draft.

use chrono::{Days, Utc};
use serde_json::{Value, json};

use super::{Scene, Walk, flows};
use crate::support::{EMAIL, api_key};

const TEXT: &str = "[name='/text']";

pub(super) async fn walk(walk: &Walk) {
    let scene = Scene::of(|fake| fake.site("time_zone = 'Asia/Tokyo'")).await;
    walk.enter(&scene, "rita", "reviewer").await;
    flows!(
        walk,
        &scene,
        an_approved_draft_is_traced_to_its_link_and_can_be_taken_back,
        the_reason_for_a_rejection_reaches_the_agent,
        an_edit_is_scanned_again_and_then_approved_under_a_new_hash,
        one_click_redacts_a_finding,
        a_scheduled_draft_waits_for_its_time,
        a_session_that_ends_does_not_take_the_typed_text_with_it,
        whoever_loses_a_race_is_told_and_keeps_what_they_typed,
        a_consequential_draft_names_who_is_still_needed,
        only_an_admin_allows_a_name_for_good_and_only_in_that_place,
    );
}

/// Opens a new draft that is held for the address in it.
async fn open_held(walk: &Walk, scene: &Scene, words: &str) -> Value {
    let draft = scene
        .agent
        .publish(
            "team",
            json!({"channel": "C1", "text": format!("{words} {EMAIL}")}),
        )
        .await;
    assert_eq!(draft["state"], "held");
    walk.open(&scene.page_of(&draft)).await;
    draft
}

async fn approve_and_read(walk: &Walk, scene: &Scene, draft: &Value) -> Value {
    walk.follow("#approve").await;
    scene.agent.until(draft, "verified").await;
    scene.fake.records().messages.last().unwrap()["text"].clone()
}

async fn an_approved_draft_is_traced_to_its_link_and_can_be_taken_back(walk: &Walk, scene: &Scene) {
    let draft = open_held(walk, scene, "Willkommen").await;
    assert_eq!(
        approve_and_read(walk, scene, &draft).await,
        format!("Willkommen {EMAIL}")
    );
    walk.follow("#done a").await;
    walk.says(".notice.good", "Approved by rita", "Freigegeben von rita")
        .await;
    walk.shows("#timeline a", &format!("{}/archives/C1/", scene.fake.url))
        .await;
    walk.click("#take-back").await;
    walk.audit("a delivered draft").await;

    walk.follow("#retract").await;
    scene.until_retracted(&draft).await;
    assert!(scene.fake.records().messages.is_empty());
    walk.open(&scene.page_of(&draft)).await;
    assert_eq!(
        [
            walk.count("[data-state=retracted]").await,
            walk.count("#retract").await
        ],
        [1, 0]
    );
    walk.audit("a retracted draft").await;
}

async fn the_reason_for_a_rejection_reaches_the_agent(walk: &Walk, scene: &Scene) {
    let draft = open_held(walk, scene, "Schnäppchen für alle Frühaufsteher").await;
    walk.fill("[name=comment]", "Zu reißerisch.").await;
    walk.follow("#reject").await;
    assert_eq!(
        scene.agent.until(&draft, "rejected").await["decisions"][0]["comment"],
        "Zu reißerisch."
    );
}

async fn an_edit_is_scanned_again_and_then_approved_under_a_new_hash(walk: &Walk, scene: &Scene) {
    let draft = open_held(walk, scene, "Rohfassung").await;
    let hash = async || scene.agent.read(&draft).await["action_hash"].take();
    let pasted = format!("Nimm {}", api_key());
    walk.follow("#edit").await;
    walk.paste(TEXT, &pasted).await;
    walk.follow("#save").await;
    walk.says("[role=alert]", "would be blocked", "damit blockiert")
        .await;
    assert_eq!(
        walk.evaluate("document.querySelector('textarea').value")
            .await,
        pasted
    );
    assert_eq!(hash().await, draft["action_hash"]);
    walk.audit("a refused edit").await;

    walk.fill(TEXT, "An max.roth@kunde.example").await;
    walk.follow("#save").await;
    assert_ne!(hash().await, draft["action_hash"]);
    assert_eq!(
        walk.texts("#findings .value").await,
        ["max.roth@kunde.example"]
    );
    assert_eq!(
        approve_and_read(walk, scene, &draft).await,
        "An max.roth@kunde.example"
    );
}

async fn one_click_redacts_a_finding(walk: &Walk, scene: &Scene) {
    let draft = open_held(walk, scene, "Rückfragen an").await;
    walk.fill("[name=comment]", "Ohne Adresse.").await;
    walk.follow(".redact").await;
    assert_eq!(
        walk.evaluate("document.querySelector('[name=comment]').value")
            .await,
        "Ohne Adresse."
    );
    assert_eq!(
        approve_and_read(walk, scene, &draft).await,
        "Rückfragen an █████"
    );
}

async fn a_scheduled_draft_waits_for_its_time(walk: &Walk, scene: &Scene) {
    let (draft, writes) = (
        open_held(walk, scene, "Übermorgen").await,
        scene.fake.records().writes,
    );
    let schedule = async |time: &str| {
        walk.click("#later").await;
        walk.paste("[name=publish_at]", time).await;
        walk.follow("#schedule").await;
    };
    schedule("2020-01-01T12:00").await;
    walk.says("[role=alert]", "has passed", "ist vorbei").await;

    let day = Utc::now().date_naive() + Days::new(2);
    schedule(&format!("{day}T11:00")).await;
    // A time that is only typed must not let the draft leave at once.
    walk.click("#later").await;
    walk.paste("[name=publish_at]", &format!("{day}T12:00"))
        .await;
    walk.follow("#approve").await;
    walk.says("#again", "still needs", "braucht noch").await;
    walk.shows("#scheduled", "12:00").await;
    walk.click("#later").await;
    walk.audit("scheduling").await;
    walk.follow("#approve").await;
    scene.agent.until(&draft, "cleared").await;

    walk.follow("#done a").await;
    walk.says(".decision", "scheduled for", "Geplant für").await;
    let due = "SELECT due_at AT TIME ZONE 'UTC' FROM drafts WHERE state = 'cleared'";
    assert_eq!(
        scene.gateway.site.database().sql(due),
        format!("{day} 03:00:00")
    );
    walk.audit("a scheduled draft").await;
    walk.follow("#cancel").await;
    scene.agent.until(&draft, "cancelled").await;
    assert_eq!(scene.fake.records().writes, writes);
}

async fn a_session_that_ends_does_not_take_the_typed_text_with_it(walk: &Walk, scene: &Scene) {
    let draft = open_held(walk, scene, "Mittagspause").await;
    let (name, database) = (walk.text("#account").await, scene.gateway.site.database());
    walk.fill("[name=comment]", "Lange Begründung.").await;
    database.sql("UPDATE tokens SET expires_at = now() WHERE purpose = 'session'");
    walk.follow("#reject").await;
    assert_eq!(
        walk.evaluate("document.querySelector('#typed textarea').value")
            .await,
        "Lange Begründung."
    );
    walk.audit("an ended session").await;
    walk.open(&scene.page_of(&draft)).await;
    walk.sign_in(&scene.gateway, name.trim()).await;
    walk.follow("#reject").await;
    scene.agent.until(&draft, "rejected").await;
}

async fn whoever_loses_a_race_is_told_and_keeps_what_they_typed(walk: &Walk, scene: &Scene) {
    let (rival, draft) = (
        scene.gateway.person("ralf", "reviewer"),
        open_held(walk, scene, "Wettlauf").await,
    );
    walk.fill("[name=comment]", "Passt.").await;
    let edit = json!({"action_hash": draft["action_hash"], "content": {"channel": "C1", "text": "Zweite Fassung"}});
    let edited = rival.act("revise", &draft, edit).await.json;
    let edit = json!({"action_hash": edited["action_hash"], "content": {"channel": "C1", "text": "Zweite Fassung!"}});
    let edited = rival.act("revise", &draft, edit).await.json;
    walk.until("!document.querySelector('#changed').hidden")
        .await;
    walk.shows("h1", "Wettlauf").await;
    walk.audit("a draft that has changed").await;
    walk.follow("#approve").await;
    walk.says("[role=alert]", "changed while", "inzwischen geändert")
        .await;
    walk.shows("h1", "Zweite Fassung").await;
    walk.shows("#revised del", "Wettlauf").await;
    assert_eq!(
        walk.evaluate("document.querySelector('textarea').value")
            .await,
        "Passt."
    );
    assert_eq!(scene.agent.read(&draft).await["state"], "held");

    walk.follow("#edit").await;
    walk.fill(TEXT, "Mein Text").await;
    let edit = json!({"action_hash": edited["action_hash"], "content": {"channel": "C1", "text": "Dritte Fassung"}});
    let edited = rival.act("revise", &draft, edit).await.json;
    walk.follow("#save").await;
    walk.shows(".changes ins", "Dritte").await;
    walk.audit("two edits at once").await;
    assert_eq!(rival.decide("reject", &edited).await.status, 200);
    walk.follow("#save").await;
    walk.says("main", "Rejected by ralf", "Abgelehnt von ralf")
        .await;
    assert_eq!(
        walk.evaluate("document.querySelector('#typed textarea').value")
            .await,
        "Mein Text"
    );
    walk.audit("a lost race").await;
}

async fn a_consequential_draft_names_who_is_still_needed(walk: &Walk, scene: &Scene) {
    let (site, second) = (&scene.gateway.site, scene.gateway.person("zoe", "reviewer"));
    let draft = scene
        .agent
        .ask(json!({"destination": "crm", "content": {"amount": 1200}, "labels": ["financial"]}))
        .await
        .json;
    walk.open(&scene.page_of(&draft)).await;
    walk.says(".decision", "Two people", "zwei Personen").await;
    walk.says(
        ".decision .notice",
        "authenticator app",
        "Authenticator-App",
    )
    .await;
    assert_eq!(walk.count("#approve").await, 0);

    let code = site.one_time_code("rita");
    walk.open(&scene.page_of(&draft)).await;
    walk.follow("#approve").await;
    walk.says("[role=alert]", "Enter the code", "den Code")
        .await;
    walk.audit("an approval without its code").await;
    walk.fill("[name=totp]", &code).await;
    walk.follow("#approve").await;
    walk.says("#done", "A second person", "zweite Person").await;
    walk.follow("#done a").await;
    let needed = walk.text("#needed").await;
    walk.audit("a draft with one of two approvals").await;
    assert!(
        needed.contains("zoe") && !needed.contains("rita"),
        "{needed}"
    );
    assert_eq!(walk.count("#approve").await, 0);
    assert_eq!(scene.agent.read(&draft).await["state"], "held");

    second
        .act(
            "approve",
            &draft,
            json!({"action_hash": draft["action_hash"], "totp": site.one_time_code("zoe")}),
        )
        .await;
    scene.agent.until(&draft, "accepted").await;
}

async fn only_an_admin_allows_a_name_for_good_and_only_in_that_place(walk: &Walk, scene: &Scene) {
    let draft = open_held(walk, scene, "Pressekontakt").await;
    assert_eq!(
        [walk.count(".redact").await, walk.count(".allow").await],
        [1, 0]
    );
    walk.enter(scene, "anna", "admin").await;
    walk.open(&scene.page_of(&draft)).await;
    walk.follow(".allow").await;
    for (channel, state) in [("C1", "verified"), ("C2", "held")] {
        let next = scene
            .agent
            .publish(
                "team",
                json!({"channel": channel, "text": format!("Termine macht weiterhin {EMAIL}")}),
            )
            .await;
        assert_eq!(next["state"], state, "{next}");
    }
}
