//! The list of what waits.

use serde_json::json;

use super::{Scene, Walk, flows};
use crate::support::browser::{ENTER, ESCAPE};
use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Site, eventually};

const HEADLINES: &str = ".drafts .headline";

pub(super) async fn walk(walk: &Walk) {
    let scene = Scene::of(|_| Site::new(FOLDERS)).await;
    walk.enter(&scene, "rita", "reviewer").await;
    flows!(
        walk,
        &scene,
        empty_lists_and_refusals_explain_themselves,
        a_new_draft_appears_by_itself_with_its_route_reason_and_expiry,
        a_long_list_is_paged_filtered_and_searched,
        the_next_draft_that_fits_the_filter_opens_after_a_decision,
        the_keyboard_is_enough_and_no_letter_decides,
    );
}

async fn empty_lists_and_refusals_explain_themselves(walk: &Walk, scene: &Scene) {
    for (path, english, german) in [
        ("/", "Nothing waits", "Nichts wartet"),
        ("/trouble", "No problems", "Keine Probleme"),
        ("/drafts", "No drafts yet", "Noch keine Entwürfe"),
        ("/drafts/none", "no such page", "gibt es nicht"),
        ("/admin", "Only admins", "nur Admins"),
    ] {
        walk.open(&scene.url(path)).await;
        walk.says("main", english, german).await;
        walk.audit(path).await;
    }
}

async fn a_new_draft_appears_by_itself_with_its_route_reason_and_expiry(
    walk: &Walk,
    scene: &Scene,
) {
    walk.open(&scene.url("/")).await;
    walk.evaluate("window.stayed = true").await;
    scene
        .agent
        .publish("notes", json!({"title": "Grüße", "text": EMAIL}))
        .await;
    walk.until("window.stayed && !!document.querySelector('.drafts a')")
        .await;
    assert_eq!(walk.texts(HEADLINES).await, ["Grüße"]);
    assert_eq!(walk.texts("#sections .count").await, ["1"]);
    walk.shows(".route", "bot → notes").await;
    walk.audit("the queue").await;
    walk.says(".drafts .badges", "Personal", "Person").await;
    walk.says(".due", "expires in", "verfällt in").await;
}

async fn a_long_list_is_paged_filtered_and_searched(walk: &Walk, scene: &Scene) {
    for n in 1..=26 {
        scene
            .agent
            .publish("website", json!({"text": format!("Nummer {n}")}))
            .await;
    }
    walk.open(&scene.url("/")).await;
    assert_eq!(walk.count(HEADLINES).await, 25);
    walk.follow(".paging .more").await;
    assert_eq!(walk.texts(HEADLINES).await, ["Nummer 25", "Nummer 26"]);
    walk.audit("the second page").await;

    walk.fill("[name=search]", "GRUESSE").await;
    walk.follow(".search button").await;
    assert_eq!(walk.texts(HEADLINES).await, ["Grüße"]);
    assert_eq!(walk.evaluate("/gruesse/i.test(location.href)").await, false);

    walk.click("[name=destination] [value=website]").await;
    walk.follow(".search button").await;
    walk.says(".empty", "No match", "Kein Treffer").await;
    walk.audit("no match").await;

    walk.follow(".paging a").await;
    walk.click("[name=reason] [value=personal_data]").await;
    walk.follow(".search button").await;
    assert_eq!(walk.texts(HEADLINES).await, ["Grüße"]);
}

async fn the_next_draft_that_fits_the_filter_opens_after_a_decision(walk: &Walk, scene: &Scene) {
    let other = scene.gateway.agent("other");
    let first = other
        .publish("notes", json!({"text": format!("Erst {EMAIL}")}))
        .await;
    scene
        .agent
        .publish("website", json!({"text": "Dazwischen"}))
        .await;
    let second = other
        .publish("notes", json!({"text": format!("Dann {EMAIL}")}))
        .await;
    walk.open(&scene.url("/")).await;
    walk.click("[name=agent] [value=other]").await;
    walk.follow(".search button").await;
    walk.follow(".drafts a").await;
    walk.follow("#approve").await;
    walk.is_at(&second).await;
    walk.shows("#done", "other → notes").await;
    walk.audit("the next draft").await;
    other.until(&first, "verified").await;

    walk.follow("#reject").await;
    walk.says("#done", "Rejected", "Abgelehnt").await;
    walk.says(".empty", "No match", "Kein Treffer").await;
    other.until(&second, "rejected").await;
}

async fn the_keyboard_is_enough_and_no_letter_decides(walk: &Walk, scene: &Scene) {
    let focused = async || {
        walk.evaluate("document.activeElement.id || document.activeElement.name")
            .await
    };
    let delivered = || scene.gateway.site.files_in("website");
    walk.open(&scene.url("/")).await;
    walk.press("/").await;
    assert_eq!(focused().await, "search");
    walk.press(&format!("{ESCAPE}jjjk")).await;
    walk.leave_by(walk.press(ENTER)).await;
    assert_eq!(walk.texts("h1").await, ["Nummer 1"]);

    walk.leave_by(walk.press("e")).await;
    walk.says("h1", "Edit", "bearbeiten").await;
    walk.leave_by(walk.press("u")).await;
    walk.leave_by(walk.press("n")).await;
    assert_eq!(walk.texts("h1").await, ["Nummer 2"]);
    walk.press("r").await;
    assert_eq!(focused().await, "comment");
    walk.press(&format!("{ESCAPE}a")).await;
    assert_eq!((focused().await, delivered()), (json!("approve"), 0));
    walk.leave_by(walk.press(ENTER)).await;
    assert_eq!(walk.texts("h1").await, ["Nummer 3"]);
    eventually("the delivery", async || (delivered() == 1).then_some(())).await;

    walk.open(&scene.url("/trouble")).await;
    walk.press("?").await;
    walk.says(":popover-open", "Keyboard shortcuts", "Tastenkürzel")
        .await;
    walk.audit("the shortcuts").await;
    walk.click("#use-keys").await;
    walk.open(&scene.url("/trouble")).await;
    walk.press("/").await;
    assert_eq!(focused().await, json!(null));
    walk.evaluate("localStorage.clear()").await;
}
