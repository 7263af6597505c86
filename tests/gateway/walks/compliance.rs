//! The data protection officer's pages.

use serde_json::json;

use super::{Scene, Walk, flows};

pub(super) async fn walk(walk: &Walk) {
    let scene = Scene::of(|fake| fake.site("policy.allow = ['personal']")).await;
    for name in ["Frau Petra Müller", "Herrn Hans Müller"] {
        scene
            .agent
            .publish(
                "team",
                json!({"channel": "C1", "text": format!("Termin mit {name}.")}),
            )
            .await;
    }
    walk.enter(&scene, "dora", "compliance").await;
    flows!(
        walk,
        &scene,
        each_report_shows,
        one_of_two_namesakes_is_reported_and_then_erased,
        a_hold_is_placed_and_the_trail_verifies
    );
}

async fn each_report_shows(walk: &Walk, scene: &Scene) {
    assert_eq!(walk.count("[data-table=flows] td a").await, 2);
    walk.audit("the data-flow log").await;
    walk.follow("[data-table=flows] td a").await;
    walk.shows("[data-field=text]", "Hans Müller").await;
    walk.audit("an editorial record").await;
    walk.open(&scene.url("/compliance/record")).await;
    assert_eq!(walk.count("#map path").await, 3);
    walk.audit("the record of processing").await;
    walk.open(&scene.url("/compliance/incident")).await;
    walk.follow("#show").await;
    walk.shows("[data-field=people]", "2").await;
    walk.audit("an incident").await;
}

async fn one_of_two_namesakes_is_reported_and_then_erased(walk: &Walk, scene: &Scene) {
    let search = async || {
        walk.open(&scene.url("/compliance/subjects")).await;
        walk.fill("[name=terms]", "mueller").await;
        walk.follow("#search").await;
    };
    search().await;
    walk.follow("#confirm").await;
    walk.says("[role=alert]", "at least one", "mindestens einen")
        .await;
    walk.audit("matches").await;
    walk.click("[data-spelling='Petra Müller'] [data-choose]")
        .await;
    walk.follow("#report").await;
    assert_eq!(
        walk.texts("[data-field=excerpts]").await,
        ["Termin mit Frau Petra Müller."]
    );
    walk.audit("an access report").await;

    search().await;
    walk.click("[data-spelling='Petra Müller'] [name=match]")
        .await;
    walk.follow("#confirm").await;
    walk.click("[name=retract]").await;
    walk.audit("the confirmation of an erasure").await;
    walk.follow("#erase").await;
    walk.shows("[data-table=recipients]", "team / C1").await;
    walk.audit("a receipt").await;
    scene
        .fake
        .until("the retraction", |records| records.messages.len() == 1)
        .await;
}

async fn a_hold_is_placed_and_the_trail_verifies(walk: &Walk, scene: &Scene) {
    walk.open(&scene.url("/compliance/retention")).await;
    walk.fill("[name=reason]", "Betriebsprüfung").await;
    walk.follow("[value=place]").await;
    walk.audit("retention and holds").await;
    walk.open(&scene.url("/compliance/subjects")).await;
    walk.fill("[name=terms]", "Hans Müller").await;
    walk.follow("#search").await;
    walk.follow("#confirm").await;
    walk.shows("#held", "Betriebsprüfung").await;
    assert_eq!(walk.count("#erase").await, 0);

    walk.open(&scene.url("/compliance/trail")).await;
    walk.follow("#verify").await;
    walk.says("[data-field=result]", "intact", "unversehrt")
        .await;
    walk.audit("a verification").await;
}
