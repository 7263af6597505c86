//! The admins' pages.

use serde_json::json;

use super::{Scene, Walk, flows};
use crate::support::{Client, EMAIL, Fault, Visitor, api_key};

pub(super) async fn walk(walk: &Walk) {
    let scene = Scene::of(|fake| {
        fake.site(
            "agents.spare.destinations = ['crm']\npolicy.allowed_values = ['*@firma.example']",
        )
    })
    .await;
    walk.enter(&scene, "anna", "admin").await;
    flows!(
        walk,
        &scene,
        the_overview_counts_outcomes_and_overrulings_and_names_no_reviewer,
        a_blocked_secret_is_listed_until_it_is_replaced_or_allowed,
        the_kill_switch_holds_back_what_it_names_until_it_is_lifted,
        a_token_is_made_replaced_and_revoked,
        a_person_is_given_a_role_signed_out_and_removed,
        an_allowed_name_holds_no_draft_until_it_is_removed,
        a_runs_timeline_is_read
    );
}

async fn a_runs_timeline_is_read(walk: &Walk, scene: &Scene) {
    walk.open(&scene.url("/admin/runs")).await;
    walk.says(".empty", "No runs", "keine Läufe").await;
    for (kind, data) in [
        ("prompt", EMAIL.to_owned()),
        ("tool_call", api_key()),
        ("tool_result", "lang ".repeat(200)),
    ] {
        scene
            .agent
            .post(
                "/v1/steps",
                &json!({"session_id": "a", "kind": kind, "data": data}),
            )
            .await;
    }
    walk.open(&scene.url("/admin/runs")).await;
    walk.audit("runs").await;
    walk.follow("td a").await;
    walk.says("[data-decision=deny]", "Denied", "Verweigert")
        .await;
    walk.audit("a run").await;
}

async fn the_overview_counts_outcomes_and_overrulings_and_names_no_reviewer(
    walk: &Walk,
    scene: &Scene,
) {
    let (agent, reviewer) = (&scene.agent, scene.gateway.person("ralf", "reviewer"));
    walk.open(&scene.url("/admin")).await;
    walk.says(".empty", "No drafts", "Keine Entwürfe").await;
    walk.audit("the empty overview").await;

    let held = async |n: u8| {
        agent
            .publish("crm", json!({"n": n, "contact": EMAIL}))
            .await
    };
    let drafts = [held(0).await, held(1).await, held(2).await, held(3).await];
    for (draft, (verb, state)) in drafts.iter().zip([
        ("approve", "accepted"),
        ("approve", "accepted"),
        ("reject", "rejected"),
    ]) {
        reviewer.decide(verb, draft).await;
        agent.until(draft, state).await;
    }
    scene.fake.fail_next(Fault::Refuse(400, "invalid_payload"));
    assert_eq!(
        agent.publish("alerts", json!({"text": "Alarm"})).await["state"],
        "failed"
    );

    walk.follow(".pills a").await;
    assert_eq!(walk.texts(".figures dd").await[..3], ["2", "1", "0"]);
    walk.says("#reasons", "4 · 67% overruled", "4 · 67 % überstimmt")
        .await;
    assert_eq!(
        walk.texts("#destinations .badge").await,
        walk.pick(
            ["Needs a look", "Working", "Unused"],
            ["Bitte prüfen", "In Ordnung", "Ungenutzt"]
        )
    );
    assert_eq!(walk.count("#outcomes .chart, #waits .chart").await, 2);
    assert!(
        !walk
            .evaluate("document.body.innerHTML")
            .await
            .to_string()
            .contains("ralf")
    );
    walk.audit("the overview").await;
}

async fn a_blocked_secret_is_listed_until_it_is_replaced_or_allowed(walk: &Walk, scene: &Scene) {
    let send = async |n: u8, key: &str| {
        scene
            .agent
            .publish("crm", json!({"try": n, "text": key}))
            .await["state"]
            .take()
    };
    let (leaked, harmless) = (api_key(), api_key());
    assert_eq!(
        [send(1, &leaked).await, send(2, &leaked).await],
        ["blocked"; 2]
    );
    walk.open(&scene.url("/admin/secrets")).await;
    assert_eq!(walk.count(".secrets li").await, 1);
    walk.shows(".secrets", "bot · 2×").await;
    walk.follow("[value=rotated]").await;
    walk.says(".empty", "Nothing to replace", "Nichts zu erneuern")
        .await;
    walk.audit("no secrets").await;

    assert_eq!(send(3, &harmless).await, "blocked");
    walk.open(&scene.url("/admin/secrets")).await;
    walk.click(".secrets summary").await;
    walk.audit("the secrets").await;
    walk.fill("[name=reason]", "Beispiel").await;
    walk.follow("[value=allow]").await;
    assert_ne!(send(4, &harmless).await, "blocked");
    walk.open(&scene.url("/admin/allowed")).await;
    walk.shows("#allowances", "Beispiel").await;
}

async fn the_kill_switch_holds_back_what_it_names_until_it_is_lifted(walk: &Walk, scene: &Scene) {
    walk.open(&scene.url("/control")).await;
    walk.click("[name=destination] [value=team]").await;
    walk.follow("#stop").await;
    let stopped = scene
        .agent
        .submit("team", json!({"channel": "C1", "text": "Gleich"}))
        .await;
    assert_eq!(
        scene
            .agent
            .publish("alerts", json!({"text": "Läuft"}))
            .await["state"],
        "accepted"
    );
    walk.open(&scene.url("/control")).await;
    walk.says("main", "Drafts waiting: 1", "Wartende Entwürfe: 1")
        .await;
    walk.audit("the kill switch").await;
    assert!(scene.fake.records().messages.is_empty());
    walk.follow("[value=resume]").await;
    scene.agent.until(&stopped, "verified").await;
}

async fn a_token_is_made_replaced_and_revoked(walk: &Walk, scene: &Scene) {
    let shown = async || Client::new(&scene.gateway.url, &walk.text("#once").await);
    let status = async |client: &Client| client.get("/v1/me").await.status;
    let confirm = async |step: &str| {
        walk.click(&format!(
            "[data-agent=spare] details:has([value={step}]) summary"
        ))
        .await;
        walk.follow(&format!("[data-agent=spare] [value={step}]"))
            .await;
    };
    walk.open(&scene.url("/admin/agents")).await;
    walk.follow("[data-agent=spare] [value=create]").await;
    let first = shown().await;
    walk.click("[data-agent=bot] summary").await;
    walk.audit("a new token").await;
    confirm("rotate").await;
    let second = shown().await;
    assert_ne!(first.token, second.token);
    assert_eq!([status(&first).await, status(&second).await], [200, 200]);

    confirm("revoke_token").await;
    let mut statuses = [status(&first).await, status(&second).await];
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 401]);
    confirm("revoke_agent").await;
    assert_eq!(
        [
            status(&first).await,
            status(&second).await,
            status(&scene.agent).await
        ],
        [401, 401, 200]
    );
}

async fn a_person_is_given_a_role_signed_out_and_removed(walk: &Walk, scene: &Scene) {
    let token = scene.gateway.person("dora", "compliance");
    let dora = Visitor::sign_in(&scene.gateway, "dora").await;
    let unfold = async |name: &str| walk.click(&format!("[data-person={name}] summary")).await;
    let remove = async |name: &str| {
        unfold(name).await;
        walk.click(&format!(
            "[data-person={name}] .fold:has([value=remove]) summary"
        ))
        .await;
        walk.follow(&format!("[data-person={name}] [value=remove]"))
            .await;
    };
    assert_eq!(dora.get("/drafts").await.status, 403);
    walk.open(&scene.url("/admin/people")).await;
    unfold("dora").await;
    walk.click("[data-person=dora] [value=reviewer]").await;
    walk.follow("[data-person=dora] [value=grant]").await;
    assert_eq!(dora.get("/drafts").await.status, 200);
    unfold("dora").await;
    walk.follow("[data-person=dora] [value=sign_out]").await;
    assert_eq!(dora.get("/drafts").await.status, 303);

    remove("anna").await;
    walk.says("[role=alert]", "Another admin", "anderer Admin")
        .await;
    unfold("dora").await;
    walk.audit("the people").await;
    unfold("dora").await;
    remove("dora").await;
    assert_eq!(walk.count("[data-person=dora]").await, 0);
    assert_eq!(token.get("/v1/me").await.status, 401);
}

async fn an_allowed_name_holds_no_draft_until_it_is_removed(walk: &Walk, scene: &Scene) {
    let contact = "max.roth@kunde.example";
    let send = async |words: &str| {
        scene
            .agent
            .publish("alerts", json!({"text": format!("{words} {contact}")}))
            .await["state"]
            .take()
    };
    walk.open(&scene.url("/admin/allowed")).await;
    walk.shows("main", "*@firma.example").await;
    walk.fill("[name=value]", contact).await;
    walk.click("[name=kind] [value=email]").await;
    walk.click("[name=place] [value=alerts]").await;
    walk.follow("[value=add]").await;
    walk.shows("#names li", contact).await;
    walk.audit("the allow-lists").await;
    assert_eq!(send("Bereitschaft hat").await, "accepted");
    walk.follow("#names [value=remove]").await;
    assert_eq!(send("Morgen wieder").await, "held");
}
