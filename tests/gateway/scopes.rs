//! What is out of scope is not listed and cannot be called.

use serde_json::json;

use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Fake, Site, api_key};

const NARROW: &str = "agents.narrow.scopes = [{ destination = 'team', channels = ['C1'], operations = ['publish'] }]";

#[tokio::test]
async fn a_draft_outside_its_scope_is_refused_with_a_code_and_an_event() {
    let fake = Fake::start().await;
    let gateway = fake.site(NARROW).start().await;
    let agent = gateway.agent("narrow");
    let listed = agent.get("/v1/me").await.json["destinations"].take();
    assert_eq!(
        (
            listed.as_array().unwrap().len(),
            &listed[0]["channel"],
            &listed[0]["operations"]
        ),
        (1, &json!("C1"), &json!(["publish"]))
    );

    let post =
        |channel| json!({"destination": "team", "content": {"channel": channel, "text": "Hallo"}});
    let own = agent.ask(post("C1")).await.json;
    let ts = own["result"]["remote_id"].as_str().unwrap();
    assert_eq!(
        agent.ask(post("C2")).await.outcome(),
        ("blocked", "channel_not_allowed")
    );
    let update = json!({"destination": "team", "operation": "update", "remote_id": ts, "content": {"channel": "C1", "text": "Neu"}});
    assert_eq!(
        agent.ask(update).await.outcome(),
        ("blocked", "operation_not_allowed")
    );
    assert_eq!(
        agent.act("retract", &own, json!({})).await.outcome(),
        ("blocked", "operation_not_allowed")
    );
    assert_eq!(
        agent
            .get(&format!("/v1/destinations/team/posts/{ts}?channel=C1"))
            .await
            .problem(),
        (403, "out_of_scope")
    );
    assert_eq!(
        agent
            .ask(json!({"destination": "crm", "content": {}}))
            .await
            .problem(),
        (404, "unknown_destination")
    );

    assert_eq!(fake.records().writes, 1);
    let denials = "SELECT detail->>'code' FROM events WHERE kind = 'request.denied' AND cardinality(chain) = 1 ORDER BY id";
    assert_eq!(
        gateway.site.database().sql(denials),
        "out_of_scope\nunknown_destination"
    );
}

#[tokio::test]
async fn a_scope_that_is_taken_away_stops_the_draft_that_waits_on_it() {
    let fake = Fake::start().await;
    let gateway = fake.site(NARROW).start().await;
    let (site, agent) = (&gateway.site, gateway.agent("narrow"));
    site.run(&["stop"]);
    let draft = agent
        .submit("team", json!({"channel": "C1", "text": "Hallo"}))
        .await;
    let granted = site.config();
    site.reload(&granted.replace("['C1']", "['C2']"));
    site.run(&["resume"]);
    agent.until(&draft, "blocked").await;
    site.reload(&granted);
    assert_eq!(
        (&agent.read(&draft).await["state"], fake.records().writes),
        (&json!("blocked"), 0)
    );
}

#[tokio::test]
async fn a_dry_run_gives_the_verdict_and_stores_nothing_on_any_node() {
    let fake = Fake::start().await;
    let site = fake.site("");
    let (_sender, door) = (
        site.start().await,
        site.try_start(&["--roles", "api"]).await.unwrap(),
    );
    let agent = door.agent("bot");
    site.run(&["stop", "--destination", "crm"]);
    // The door has never seen the destination's credential, and still catches it.
    for (text, verdict) in [
        ("Hallo".to_owned(), "allow"),
        (EMAIL.to_owned(), "review"),
        (api_key(), "block"),
        (fake.token.clone(), "block"),
    ] {
        let answer = agent
            .post(
                "/v1/dry-runs",
                &json!({"destination": "crm", "content": {"text": text}}),
            )
            .await
            .json;
        assert_eq!(
            (&answer["verdict"], &answer["stopped"]),
            (&json!(verdict), &json!(true))
        );
    }
    assert_eq!(site.database().sql("SELECT (SELECT count(*) FROM drafts), count(*) FROM events WHERE kind = 'dry_run.judged'"), "0|4");
}

#[tokio::test]
async fn a_class_of_data_stays_within_the_countries_that_policy_names() {
    let folder = |name, country| {
        format!(
            "destinations.{name} = {{ kind = 'folder', path = '{name}', audience = 'internal', {country} policy.allow = ['email'] }}\n"
        )
    };
    let config = [
        "policy.only_within = { email = ['eea', 'CH'] }\nagents.bot.destinations = ['no', 'ch', 'us', 'unsaid']\n".to_owned(),
        folder("no", "country = 'no',"),
        folder("ch", "country = 'CH',"),
        folder("us", "country = 'US',"),
        folder("unsaid", ""),
    ];
    let gateway = Site::new(&config.concat()).start().await;
    let agent = gateway.agent("bot");
    let abroad = ("blocked", "forbidden_in_country");
    for (destination, outcome) in [
        ("no", ("verified", "")),
        ("ch", ("verified", "")),
        ("us", abroad),
        ("unsaid", abroad),
    ] {
        assert_eq!(
            agent
                .ask(json!({"destination": destination, "content": {"text": EMAIL}}))
                .await
                .outcome(),
            outcome
        );
    }
    assert_eq!(
        agent.publish("us", json!({"text": "Hallo"})).await["state"],
        "verified"
    );
}

#[tokio::test]
async fn a_scope_that_could_have_no_effect_stops_the_start() {
    for (scope, cause) in [
        ("channels = ['C1']", "has no channel"),
        ("operations = ['draft']", "does not offer"),
        ("operations = []", "grants nothing"),
    ] {
        let refusal = Site::new(&format!(
            "{FOLDERS}\nagents.x.scopes = [{{ destination = 'notes', {scope} }}]"
        ))
        .refusal()
        .await;
        assert!(refusal.contains(cause), "{refusal}");
    }
}
