//! Finding a person, and erasing them.

use serde_json::{Value, json};

use super::{approved, column, flows, found, report};
use crate::support::Visitor;
use crate::support::client::id;
use crate::support::gateway::FOLDERS;
use crate::support::{Fake, Fault, Site, eventually, random_text, wordpress};

fn ids(drafts: &[&Value]) -> Vec<Value> {
    drafts.iter().map(|draft| draft["id"].clone()).collect()
}

fn note(text: &str) -> Value {
    json!({"destination": "notes", "content": {"text": text}})
}

#[tokio::test]
async fn a_person_is_found_wherever_they_are_kept_and_nowhere_after_their_erasure() {
    let gateway = Site::new(&format!(
        "{FOLDERS}destinations.notes.processing.recipient = 'Archiv GmbH'"
    ))
    .start()
    .await;
    let (site, agent, rita) = (
        &gateway.site,
        gateway.agent("bot"),
        gateway.person("rita", "reviewer"),
    );
    let alone = approved(
        &agent,
        &rita,
        note("Frau Petra Müller ist unter 030 2345678 zu erreichen."),
    )
    .await;
    let shared = approved(
        &agent,
        &rita,
        note("Petra Mueller und Herr Klaus Brandt (klaus.brandt@kunde.example) kommen."),
    )
    .await;
    let namesake = approved(&agent, &rita, note("Herr Hans Müller hat abgesagt.")).await;
    let undetected = agent
        .publish("notes", json!({"path": "/export/petra_mueller.pdf"}))
        .await;
    let list = json!([{"name": "liste.csv", "text": "Name;Vorname\r\nMÜLLER;PETRA\r\n"}]);
    let in_file = agent
        .ask(json!({"destination": "website", "content": {"text": "Anbei."}, "files": list}))
        .await
        .json;
    let edited_out = agent
        .publish("website", json!({"text": "Danke an Petra Müller."}))
        .await;
    let edit =
        json!({"action_hash": edited_out["action_hash"], "content": {"text": "Danke an alle."}});
    let edited = rita.act("revise", &edited_out, edit).await.json;
    rita.decide("approve", &edited).await;
    agent.until(&edited, "verified").await;
    let commented = agent
        .publish("website", json!({"text": "Neu im Team."}))
        .await;
    rita.act(
        "reject",
        &commented,
        json!({"action_hash": commented["action_hash"], "comment": "Erst Petra Müller fragen."}),
    )
    .await;

    let hers = [
        &alone,
        &shared,
        &undetected,
        &in_file,
        &edited_out,
        &commented,
    ];
    assert_eq!(undetected["findings"], json!([]));
    assert_eq!(found(site, "PETRA MÜLLER"), ids(&hers));
    assert_eq!(found(site, "+49 30 234 56 78"), ids(&[&alone]));
    let access = report(site, &["subject", "find", "Petra Müller"]);
    assert_eq!(
        (
            &access["recipients"][0]["recipient"],
            column(&access["recipients"], "drafts")
        ),
        (&json!("Archiv GmbH"), vec![&json!(3)])
    );
    assert!(
        !access.to_string().to_lowercase().contains("brandt"),
        "{access}"
    );

    // A preview erases nothing, and among the Müllers only those that are chosen go.
    let preview = report(site, &["subject", "erase", "Müller"]);
    assert_eq!(preview["drafts_found"], 7);
    assert!(
        site.try_run(&["subject", "erase", "Müller", "--yes"])
            .unwrap_err()
            .contains("several people")
    );
    let tag = &preview["drafts"][0]["matches"].as_str().unwrap()[37..45];
    let first = report(
        site,
        &[
            "subject",
            "erase",
            "Müller",
            "--only",
            &format!("{}:{tag}", id(&alone)),
            "--yes",
        ],
    );
    assert_eq!(column(&first["drafts"], "draft_id"), [&alone["id"]]);
    let receipt = report(site, &["subject", "erase", "Petra Müller", "--yes"]);
    assert_eq!(
        (
            &receipt["drafts_erased"],
            &receipt["recipients"][0]["drafts"]
        ),
        (&json!(5), &json!(2))
    );
    assert!(!receipt.to_string().contains("Petra"));

    for text in ["Petra Müller", "Petra", "030 2345678"] {
        assert_eq!(found(site, text), ids(&[]), "{text}");
    }
    assert_eq!(found(site, "Müller"), ids(&[&namesake]));
    assert_eq!(
        [
            found(site, "Klaus Brandt"),
            found(site, "klaus.brandt@kunde.example")
        ],
        [ids(&[&shared]), ids(&[&shared])]
    );
    assert_eq!(agent.read(&in_file).await["state"], "cancelled");
    let pages = Visitor::sign_in(&gateway, "rita").await;
    assert!(
        pages
            .get(&format!("/drafts/{}", id(&commented)))
            .await
            .text
            .contains("Neu im Team.")
    );
    for draft in hers {
        let seen = [
            pages.get(&format!("/drafts/{}", id(draft))).await.text,
            agent.read(draft).await.to_string(),
        ]
        .concat();
        assert!(
            seen.contains(r#"id="erased""#) == (draft != &commented)
                && !seen.to_lowercase().contains("petra"),
            "{seen}"
        );
    }
    let rows = flows(site, &[]);
    assert_eq!(
        (rows.len(), &rows[1]["categories"], &rows[1]["approvers"]),
        (7, &json!({"email": 1, "person": 2}), &json!(["rita"]))
    );
    assert_eq!(
        site.database()
            .sql("SELECT count(sealed_files) FROM revisions"),
        "0"
    );
    site.run(&["audit", "verify"]);
}

#[tokio::test]
async fn an_erasure_takes_posts_and_files_back_and_then_erases_what_that_has_read() {
    let config = format!(
        "{}\n{}",
        FOLDERS.replace(r#"["notes", "website"]"#, r#"["notes", "blog"]"#),
        wordpress::destination(30)
    );
    let gateway = Site::new(&config)
        .with("BLOG_PASSWORD", wordpress::password())
        .start()
        .await;
    let (site, agent, rita) = (
        &gateway.site,
        gateway.agent("bot"),
        gateway.person("rita", "reviewer"),
    );
    gateway.person("dora", "compliance");
    let word = random_text(12).to_lowercase();
    let content = json!({"title": format!("Petra Müller {word}"), "content": "Wir begrüßen Frau Petra Müller.", "status": "publish"});
    let post = approved(
        &agent,
        &rita,
        json!({"destination": "blog", "content": content}),
    )
    .await;
    let files = json!([{"name": "Petra Müller.txt", "text": "Lebenslauf von Frau Petra Müller"}]);
    let filed = approved(
        &agent,
        &rita,
        json!({"destination": "notes", "content": {"text": "Anbei."}, "files": files}),
    )
    .await;
    assert_eq!(site.files_in("notes"), 2);

    let form = [
        ("step", "erase"),
        ("terms", "Petra Müller"),
        ("match", id(&post)),
        ("match", id(&filed)),
        ("retract", "on"),
    ];
    let dora = Visitor::sign_in(&gateway, "dora").await;
    let receipt = dora.post("/compliance/subjects", &form).await.headers["location"]
        .to_str()
        .unwrap()
        .to_owned();
    let all_erased = "SELECT count(*) FROM drafts WHERE erasure = 'request'";
    eventually("both retractions to be erased", async || {
        (site.database().sql(all_erased) == "4").then_some(())
    })
    .await;
    assert_eq!(
        (
            wordpress::all_posts(&word).await.len(),
            site.files_in("notes")
        ),
        (0, 0)
    );
    assert_eq!(found(site, "Müller"), ids(&[]));
    assert!(flows(site, &[]).iter().all(|row| row["url"].is_null()));
    assert_eq!(
        dora.get(&receipt).await.text.matches("Taken back").count(),
        2
    );
}

#[tokio::test]
async fn a_legal_hold_prevents_an_erasure_and_an_open_outcome_only_delays_it() {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let (site, agent, rita) = (
        &gateway.site,
        gateway.agent("bot"),
        gateway.person("rita", "reviewer"),
    );
    let request = |text| json!({"destination": "crm", "content": {"text": text}});
    let kept = approved(&agent, &rita, request("Frau Petra Müller klagt.")).await;
    let waiting = agent.ask(request("Frau Petra Müller wartet.")).await.json;
    let hold = site.run(&[
        "legal-hold",
        "add",
        "--subject",
        "Petra Müller",
        "--reason",
        "Verfahren 12 C 345",
    ]);
    fake.fail_next(Fault::Refuse(502, ""));
    let unknown = approved(&agent, &rita, request("Frau Petra Müller zieht um.")).await;

    let refusal = site
        .try_run(&["subject", "erase", "Petra Müller", "--yes"])
        .unwrap_err();
    assert!(
        refusal.contains(&format!("legal hold {hold}")) && refusal.contains("as soon as"),
        "{refusal}"
    );
    assert_eq!(
        found(site, "Petra Müller"),
        ids(&[&kept, &waiting, &unknown])
    );
    assert_eq!(agent.read(&waiting).await["state"], "cancelled");
    rita.act("settle", &unknown, json!({"attempt": 1, "arrived": false}))
        .await;
    eventually("the delayed erasure", async || {
        (found(site, "Petra Müller") == ids(&[&kept, &waiting])).then_some(())
    })
    .await;
    assert_eq!(
        (
            rita.act("reopen", &unknown, json!({})).await.status,
            fake.records().writes
        ),
        (409, 2)
    );

    site.run(&["legal-hold", "remove", &hold]);
    site.run(&["subject", "erase", "Petra Müller", "--yes"]);
    assert_eq!(found(site, "Petra Müller"), ids(&[]));
}
