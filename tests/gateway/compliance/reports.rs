//! The record of processing, the incident report and the editorial record.

use serde_json::json;

use super::{approved, column, report, workbook};
use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Fake, Fault, Site, api_key, eventually};

#[tokio::test]
async fn the_record_flags_what_is_missing_or_undeclared_and_always_states_transfers() {
    let config = |country: &str| {
        format!(
            "compliance = {{ controller = 'Agentur Süd', officer = 'dsb@agentur.example', measures = 'Konzept 4' }}
             tenants.acme.compliance.controller = 'Acme AG'
             agents.bot = {{ tenant = 'acme', destinations = ['notes'] }}
             [destinations.notes]
             kind = 'folder'\npath = 'notes'\ntenant = 'acme'\naudience = 'internal'\n{country}
             processing = {{ purpose = 'Ablage', subjects = 'Kunden', categories = ['person', 'phone'], recipient = 'Archiv GmbH', role = 'processor' }}"
        )
    };
    let gateway = Site::new(&config("")).start().await;
    let (site, rita) = (
        &gateway.site,
        gateway.person_with("rita", &["--role", "reviewer", "--tenant", "acme"]),
    );
    let agent = gateway.agent("bot");
    approved(
        &agent,
        &rita,
        json!({"destination": "notes", "content": {"text": format!("Frau Eva Huber, {EMAIL}")}}),
    )
    .await;
    agent
        .publish("notes", json!({"text": "IBAN DE89 3704 0044 0532 0130 00"}))
        .await;

    let record = report(site, &["export", "record"]);
    let (activity, missing) = (&record["activities"][0], json!({"flag": "not declared"}));
    assert_eq!(
        [
            "purpose",
            "legal_basis",
            "observed",
            "undeclared",
            "unobserved"
        ]
        .map(|name| activity[name].clone()),
        [
            json!("Ablage"),
            missing.clone(),
            json!("E-mail address: 1, Name: 1"),
            json!({"flag": "E-mail address"}),
            json!("Phone number")
        ]
    );
    assert!(
        record["transfers"][0]["country"]["flag"]
            .as_str()
            .unwrap()
            .contains("cannot be ruled out")
    );
    let agency = report(site, &["export", "record", "--as", "processor"]);
    assert_eq!(
        (
            &agency["processor"],
            &agency["controllers"][0]["controller"]
        ),
        (&json!("Agentur Süd"), &json!("Acme AG"))
    );

    site.reload(&config("country = 'NO'"));
    assert_eq!(
        workbook(site, &["export", "record", "--language", "de"])["Drittlandübermittlungen"],
        json!([["s:Keine. Jedes Ziel in diesem Verzeichnis liegt laut Angabe im EWR."]])
    );
    site.reload(&config("country = 'US'"));
    assert_eq!(
        report(site, &["export", "record"])["transfers"],
        json!([{"destination": "notes", "recipient": "Archiv GmbH", "country": "US", "transfer": missing}])
    );
    let page = site.run(&["export", "record", "--format", "html"]);
    assert!(
        page.contains("<svg") && page.matches("<path").count() == 5,
        "{page}"
    );
}

#[tokio::test]
async fn an_incident_keeps_blocked_delivered_and_unknown_apart_and_counts_each_person_once() {
    let fake = Fake::start().await;
    let gateway = fake
        .site("agents.other.destinations = ['crm']")
        .start()
        .await;
    let (agent, rita) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    let to_team =
        |text: String| json!({"destination": "team", "content": {"channel": "C1", "text": text}});
    let first = approved(
        &agent,
        &rita,
        to_team(format!("An {EMAIL} und max.roth@kunde.example")),
    )
    .await;
    approved(&agent, &rita, to_team(format!("Noch einmal an {EMAIL}"))).await;
    fake.fail_next(Fault::WriteThen(502, ""));
    approved(
        &agent,
        &rita,
        json!({"destination": "crm", "content": {"mail": EMAIL}}),
    )
    .await;
    agent.publish("crm", json!({"text": api_key()})).await;
    gateway
        .agent("other")
        .publish("crm", json!({"text": api_key()}))
        .await;
    rita.act("retract", &first, json!({})).await;
    eventually("the retraction", async || {
        (agent.read(&first).await["state"] == "retracted").then_some(())
    })
    .await;

    let incident = report(
        &gateway.site,
        &["export", "incident", "--agent", "bot", "--since", "1h"],
    );
    assert_eq!(
        json!(
            ["outcome", "drafts", "people", "retracted"].map(|name| column(
                &incident["outcomes"],
                name
            )[..3]
                .to_vec())
        ),
        json!([
            ["Delivered", "Outcome unknown", "Blocked"],
            [2, 1, 1],
            [2, 1, 0],
            [1, 0, null]
        ])
    );
    assert!(
        column(&incident["drafts"], "exposed")
            .iter()
            .map(|span| span.is_string())
            .eq([true; 3]),
        "{incident}"
    );
}

#[tokio::test]
async fn the_editorial_record_has_the_approved_version_with_its_edits_and_its_disclosure() {
    let config = |line: &str| {
        FOLDERS.replace(
            r#"path = "website""#,
            &format!(r#"path = "website", disclosure = "{line}""#),
        )
    };
    let gateway = Site::new(&config("Mit KI erstellt.")).start().await;
    let (site, agent, rita) = (
        &gateway.site,
        gateway.agent("bot"),
        gateway.person("rita", "reviewer"),
    );
    agent.publish("notes", json!({"text": "Intern."})).await;
    let held = agent
        .publish(
            "website",
            json!({"text": "Das Fest ist am Montag geplant."}),
        )
        .await;
    let edit = json!({"action_hash": held["action_hash"], "content": {"text": "Das Fest ist am Freitag geplant."}});
    let edited = rita.act("revise", &held, edit).await.json;
    rita.decide("approve", &edited).await;
    let sent = agent.until(&edited, "verified").await;

    let file = std::fs::read_to_string(
        site.path("website")
            .join(sent["result"]["remote_id"].as_str().unwrap()),
    )
    .unwrap();
    assert!(
        file.contains(r#""Das Fest ist am Freitag geplant.\n\nMit KI erstellt.""#),
        "{file}"
    );
    let texts = report(site, &["export", "editorial"])["texts"].take();
    assert_eq!(column(&texts, "action_hash"), [&edited["action_hash"]]);
    for (name, part) in [
        ("reviews", "approved, this version"),
        ("edits", "[-Montag -]{+Freitag +}"),
        ("text", "Mit KI erstellt."),
    ] {
        assert!(texts[0][name].as_str().unwrap().contains(part), "{texts}");
    }

    // Another line is another text, which nobody has approved.
    site.run(&["stop"]);
    let waiting = agent
        .publish("website", json!({"text": "Zweiter Text."}))
        .await;
    rita.decide("approve", &waiting).await;
    site.reload(&config("Von einer KI geschrieben."));
    assert_ne!(
        agent.until(&waiting, "held").await["action_hash"],
        waiting["action_hash"]
    );
}
