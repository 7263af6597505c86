//! Another tenant's id behaves as one that does not exist.

use serde_json::{Value, json};

use crate::support::browser::Browser;
use crate::support::client::id;
use crate::support::{EMAIL, Gateway, Site};

const AGENCY: &str = r#"
    tenants.acme.policy.allowed_values = ["*@kunde.example"]
    tenants.birke.company.embargoed = ["Serie B"]
    destinations.acme-notes = { kind = "folder", tenant = "acme", audience = "internal", path = "acme" }
    destinations.birke-notes = { kind = "folder", tenant = "birke", audience = "internal", path = "birke" }
    agents.acme-bot = { tenant = "acme", destinations = ["acme-notes"] }
    agents.birke-bot = { tenant = "birke", destinations = ["birke-notes"] }
"#;

async fn held_for(gateway: &Gateway, tenant: &str) -> Value {
    let request = json!({"destination": format!("{tenant}-notes"), "content": {"text": format!("Neues von {tenant}")}, "labels": ["statement"]});
    gateway
        .agent(&format!("{tenant}-bot"))
        .ask(request)
        .await
        .json
}

#[tokio::test]
async fn each_tenant_has_its_own_policy_terms_and_export() {
    let gateway = Site::new(AGENCY).start().await;
    for (tenant, text, state) in [
        ("acme", EMAIL, "verified"),
        ("birke", EMAIL, "held"),
        ("acme", "Serie B", "verified"),
        ("birke", "Serie B", "held"),
    ] {
        let draft = gateway
            .agent(&format!("{tenant}-bot"))
            .publish(&format!("{tenant}-notes"), json!({"text": text}))
            .await;
        assert_eq!(draft["state"], state, "{tenant}: {text}");
    }
    let flows = gateway
        .site
        .run(&["export", "flows", "--format", "jsonl", "--tenant", "acme"]);
    assert!(
        flows.lines().count() == 2 && flows.contains(r#""email":1"#) && !flows.contains("birke"),
        "{flows}"
    );
    assert!(
        gateway
            .site
            .try_run(&["user", "add", "anna", "--role", "admin"])
            .unwrap_err()
            .contains("acme, birke")
    );
}

#[tokio::test]
async fn another_tenants_ids_and_names_get_the_answer_of_ones_that_do_not_exist() {
    let gateway = Site::new(AGENCY).start().await;
    let (theirs, their_bot) = (
        held_for(&gateway, "birke").await,
        gateway.agent("birke-bot"),
    );
    let their_token = their_bot.get("/v1/me").await.json["token"]["id"].take();
    gateway.person_with("berta", &["--role", "reviewer", "--tenant", "birke"]);
    let (agent, admin) = (
        gateway.agent("acme-bot"),
        gateway.person_with("anna", &["--role", "admin", "--tenant", "acme"]),
    );
    let nothing = json!({"id": uuid::Uuid::now_v7()});

    for caller in [&agent, &admin] {
        let mut answers = Vec::new();
        for (draft, token, [tenant, agent, destination, user]) in [
            (
                &theirs,
                their_token.as_str().unwrap(),
                ["birke", "birke-bot", "birke-notes", "berta"],
            ),
            (&nothing, id(&nothing), ["x"; 4]),
        ] {
            let mut replies = vec![
                caller.get(&format!("/v1/drafts/{}", id(draft))).await,
                caller
                    .get(&format!(
                        "/v1/destinations/{destination}/posts/{}.json",
                        id(draft)
                    ))
                    .await,
                caller.delete(&format!("/v1/tokens/{token}")).await,
                caller
                    .act(
                        "revise",
                        draft,
                        json!({"action_hash": theirs["action_hash"], "content": {}}),
                    )
                    .await,
                caller
                    .act("settle", draft, json!({"attempt": 1, "arrived": true}))
                    .await,
                caller
                    .post(
                        "/v1/tokens",
                        &json!({"scopes": [{"destination": destination}]}),
                    )
                    .await,
                caller.post("/v1/revoke", &json!({"agent": agent})).await,
                caller.post("/v1/revoke", &json!({"user": user})).await,
                caller
                    .post("/v1/cancel", &json!({"tenant": tenant, "all": true}))
                    .await,
            ];
            for verb in ["approve", "reject", "reopen", "cancel", "retract"] {
                replies.push(
                    caller
                        .act(verb, draft, json!({"action_hash": theirs["action_hash"]}))
                        .await,
                );
            }
            for path in ["/v1/drafts", "/v1/dry-runs"] {
                replies.push(
                    caller
                        .post(path, &json!({"destination": destination, "content": {}}))
                        .await,
                );
            }
            for selection in [
                json!({"tenant": tenant}),
                json!({"agent": agent}),
                json!({"destination": destination}),
            ] {
                replies.extend([
                    caller.post("/v1/stop", &selection).await,
                    caller.post("/v1/resume", &selection).await,
                ]);
            }
            assert!(
                replies
                    .iter()
                    .all(|reply| [403, 404].contains(&reply.status)),
                "{replies:#?}"
            );
            answers.push(
                replies
                    .into_iter()
                    .map(|reply| reply.text)
                    .collect::<Vec<_>>(),
            );
        }
        assert_eq!(answers[0], answers[1]);
    }

    // For this admin, "everything" is acme.
    assert_eq!(
        admin.post("/v1/stop", &json!({})).await.json["stopped"],
        json!([{"tenant": "acme"}])
    );
    assert_eq!(
        their_bot.publish("birke-notes", json!({})).await["state"],
        "verified"
    );
    gateway.site.run(&["stop"]);
    gateway.site.run(&["stop", "--tenant", "acme"]);
    assert_eq!(
        admin.post("/v1/resume", &json!({})).await.json["resumed"],
        false
    );
    assert_eq!(gateway.site.run(&["stops"]).lines().count(), 2);
    assert_eq!(their_bot.read(&theirs).await["state"], "held");
}

#[tokio::test]
async fn one_login_has_one_queue_of_its_own_tenants() {
    let gateway = Site::new(AGENCY).start().await;
    let (_, theirs) = (
        held_for(&gateway, "acme").await,
        held_for(&gateway, "birke").await,
    );
    gateway.person_with("anna", &["--role", "admin", "--tenant", "acme"]);
    gateway.site.run(&["stop", "--agent", "birke-bot"]);
    let browser = Browser::start("en").await;
    browser.open(&gateway.url).await;
    browser.sign_in(&gateway, "anna").await;
    for page in [
        "/",
        "/drafts",
        "/trouble",
        "/control",
        &format!("/drafts/{}", id(&theirs)),
    ] {
        browser.open(&format!("{}{page}", gateway.url)).await;
        assert!(
            !browser
                .evaluate("document.body.innerHTML")
                .await
                .to_string()
                .contains("birke"),
            "{page}"
        );
    }
    gateway.site.run(&[
        "user", "grant", "anna", "--role", "reviewer", "--tenant", "birke",
    ]);
    browser.open(&gateway.url).await;
    assert_eq!(
        browser.texts(".drafts .headline").await,
        ["Neues von acme", "Neues von birke"]
    );
    assert!(
        browser
            .texts(".hint")
            .await
            .concat()
            .contains("Too few reviewers")
    );
}
