//! The drafts that did not arrive as they should, and what resolves each.

use serde_json::{Value, json};

use super::{Scene, Walk, flows};
use crate::support::{EMAIL, Fault};

pub(super) async fn walk(walk: &Walk) {
    let scene = Scene::of(|fake| fake.site("")).await;
    walk.enter(&scene, "rita", "reviewer").await;
    flows!(
        walk,
        &scene,
        an_unknown_outcome_is_settled_either_way,
        a_mismatch_is_kept_or_taken_back,
        a_failed_draft_is_tried_again_or_set_aside,
        an_expired_draft_is_reopened_for_review,
    );
}

/// The draft is the only problem, and its row names the remedy.
async fn open_from_list(walk: &Walk, scene: &Scene, draft: &Value, state: &str, remedy: &str) {
    scene.agent.until(draft, state).await;
    walk.open(&scene.url("/trouble")).await;
    assert_eq!(walk.texts(".remedy").await, [remedy]);
    walk.follow(".drafts a").await;
    walk.is_at(draft).await;
}

async fn is_set_aside(walk: &Walk) {
    walk.says("#done", "Set aside", "Abgelegt").await;
    walk.says(".empty", "No problems", "Keine Probleme").await;
}

async fn an_unknown_outcome_is_settled_either_way(walk: &Walk, scene: &Scene) {
    let remedy = walk.pick("Say whether it arrived", "Klären, ob es ankam");
    for (fault, button, hooks) in [
        (Fault::WriteThen(502, ""), "#arrived", 1),
        (Fault::Refuse(502, ""), "#resend", 2),
    ] {
        scene.fake.fail_next(fault);
        let draft = scene.agent.publish("crm", json!({"text": button})).await;
        if hooks == 1 {
            walk.open(&scene.url("/trouble")).await;
            walk.audit("the problems").await;
        }
        open_from_list(walk, scene, &draft, "unknown", remedy).await;
        if hooks == 1 {
            walk.audit("an unknown outcome").await;
        }
        walk.follow(button).await;
        scene.agent.until(&draft, "accepted").await;
        assert_eq!(scene.fake.records().hooks.len(), hooks);
    }
}

async fn a_mismatch_is_kept_or_taken_back(walk: &Walk, scene: &Scene) {
    let truncated = async |text: &str| {
        scene.fake.fail_next(Fault::Truncate);
        let draft = scene
            .agent
            .publish("team", json!({"channel": "C1", "text": text}))
            .await;
        open_from_list(
            walk,
            scene,
            &draft,
            "mismatch",
            walk.pick("Keep it or take it back", "Belassen oder zurücknehmen"),
        )
        .await;
        draft
    };
    truncated("Bleibt stehen").await;
    walk.audit("a mismatch").await;
    walk.follow("#dismiss").await;
    is_set_aside(walk).await;

    let unwanted = truncated("Kommt wieder weg").await;
    walk.click("#take-back").await;
    walk.follow("#retract").await;
    scene.until_retracted(&unwanted).await;
    let left: Vec<_> = scene
        .fake
        .records()
        .messages
        .iter()
        .map(|message| message["text"].clone())
        .collect();
    assert_eq!(left, ["Bleib"]);
}

async fn a_failed_draft_is_tried_again_or_set_aside(walk: &Walk, scene: &Scene) {
    let refused = async |text: &str| {
        scene.fake.fail_next(Fault::Refuse(400, "no"));
        let draft = scene.agent.publish("crm", json!({"text": text})).await;
        open_from_list(
            walk,
            scene,
            &draft,
            "failed",
            walk.pick("Try again or set aside", "Erneut versuchen oder ablegen"),
        )
        .await;
        draft
    };
    let wanted = refused("Noch einmal").await;
    walk.audit("a failed draft").await;
    walk.follow("#reopen").await;
    scene.agent.until(&wanted, "accepted").await;

    let unwanted = refused("Lassen wir").await;
    walk.follow("#dismiss").await;
    is_set_aside(walk).await;
    assert_eq!(scene.agent.read(&unwanted).await["state"], "failed");
}

async fn an_expired_draft_is_reopened_for_review(walk: &Walk, scene: &Scene) {
    let draft = scene.agent.publish("crm", json!({"text": EMAIL})).await;
    scene
        .gateway
        .site
        .database()
        .sql("UPDATE drafts SET expires_at = now() WHERE state = 'held'");
    open_from_list(
        walk,
        scene,
        &draft,
        "expired",
        walk.pick("Reopen or set aside", "Wieder öffnen oder ablegen"),
    )
    .await;
    walk.audit("an expired draft").await;
    walk.follow("#reopen").await;
    walk.follow("#approve").await;
    scene.agent.until(&draft, "accepted").await;
}
