//! The data-flow log's formats and filters, and who may read it.

use chrono::{DateTime, Utc};
use chrono_tz::Europe::Berlin;
use serde_json::json;

use super::{approved, flows, workbook};
use crate::support::Visitor;
use crate::support::client::id;
use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Site, api_key};

#[tokio::test]
async fn spreadsheets_have_umlauts_and_dates_right_and_run_no_formula() {
    let gateway = Site::new(&format!(
        "{FOLDERS}destinations.notes.processing.recipient = ' +Büro Zürich'"
    ))
    .start()
    .await;
    let (site, agent, reviewer) = (
        &gateway.site,
        gateway.agent("bot"),
        gateway.person("=Jörg; Süß", "reviewer"),
    );
    approved(
        &agent,
        &reviewer,
        json!({"destination": "notes", "content": {"text": EMAIL}}),
    )
    .await;
    let received: DateTime<Utc> = flows(site, &[])[0]["received_at"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    let local = received
        .with_timezone(&Berlin)
        .format("%Y-%m-%d %H:%M:")
        .to_string();

    let csv = site.run(&["export", "flows", "--format", "csv"]);
    assert!(
        csv.starts_with("\u{feff}draft_id;received_at;") && csv.contains(";time_zone\r\n"),
        "{csv}"
    );
    assert!(csv.contains(&format!(";{local}")), "{csv}");
    assert!(csv.contains(";notes;;' +Büro Zürich;folder;;email: 1;review;R3;personal_data;\"'=Jörg; Süß\";verified;"), "{csv}");
    let plain = site.run(&["export", "flows", "--format", "rfc4180"]);
    assert!(
        plain.starts_with("draft_id,received_at,")
            && plain.contains(&received.format(",%Y-%m-%dT%H:%M:%SZ,").to_string()),
        "{plain}"
    );

    let sheet = &workbook(site, &["export", "flows", "--language", "de"])["Datenflüsse"];
    let cell = |heading: &str| {
        sheet[1][sheet[0]
            .as_array()
            .unwrap()
            .iter()
            .position(|cell| *cell == format!("s:{heading}"))
            .unwrap()]
        .as_str()
        .unwrap()
    };
    assert_eq!(
        ["Freigegeben von", "Empfänger", "Ausgang"].map(cell),
        [
            "s:=Jörg; Süß",
            "s: +Büro Zürich",
            "s:Zugestellt und geprüft"
        ]
    );
    assert!(
        cell("Eingegangen").starts_with(&format!("d:{local}")),
        "{sheet}"
    );
    assert_eq!(
        site.database()
            .sql("SELECT count(*) FROM events WHERE kind = 'flows.exported'"),
        "4"
    );
}

#[tokio::test]
async fn each_filter_narrows_the_log_and_a_later_config_does_not_rewrite_it() {
    let config = |country| format!("{FOLDERS}destinations.notes.country = '{country}'");
    let gateway = Site::new(&config("CH")).start().await;
    let (site, bot) = (&gateway.site, gateway.agent("bot"));
    let clean = bot.publish("notes", json!({"text": "Fertig."})).await;
    let personal = bot.publish("website", json!({"text": EMAIL})).await;
    let between = Utc::now().to_rfc3339();
    site.reload(&config("US"));
    let blocked = gateway
        .agent("other")
        .publish("notes", json!({"text": api_key()}))
        .await;

    let today = Utc::now()
        .with_timezone(&Berlin)
        .format("%d.%m.%Y")
        .to_string();
    for (options, expected) in [
        (["--agent", "other"], &[&blocked][..]),
        (["--destination", "notes"], &[&clean, &blocked]),
        (["--category", "personal"], &[&personal]),
        (["--category", "secret"], &[&blocked]),
        (["--outcome", "verified,held"], &[&clean, &personal]),
        (["--since", &between], &[&blocked]),
        (["--until", &between], &[&clean, &personal]),
        (["--until", &today], &[&clean, &personal, &blocked]),
    ] {
        let rows = flows(site, &options);
        assert!(
            rows.iter()
                .map(|row| &row["draft_id"])
                .eq(expected.iter().map(|draft| &draft["id"])),
            "{options:?}: {rows:?}"
        );
    }
    assert_eq!(
        flows(site, &[])
            .iter()
            .map(|row| row["country"].as_str())
            .collect::<Vec<_>>(),
        [Some("CH"), None, Some("US")]
    );
    for misspelt in [
        ["--agent", "bott"],
        ["--category", "mail"],
        ["--since", "gestern"],
    ] {
        site.try_run(&[&["export", "flows"], &misspelt[..]].concat())
            .unwrap_err();
    }
}

#[tokio::test]
async fn an_officer_sees_only_their_tenant_decides_nothing_and_leaves_a_trace() {
    let tenant = |name| {
        format!(
            "tenants.{name} = {{}}\ndestinations.{name}-blog = {{ kind = 'folder', path = '{name}', tenant = '{name}' }}\nagents.{name} = {{ tenant = '{name}', destinations = ['{name}-blog'] }}\n"
        )
    };
    let gateway = Site::new(&(tenant("acme") + &tenant("birke")))
        .start()
        .await;
    let officer = gateway.person_with("dora", &["--role", "compliance", "--tenant", "acme"]);
    gateway.person_with("adam", &["--role", "admin", "--tenant", "acme"]);
    let (own, other) = (
        gateway
            .agent("acme")
            .publish("acme-blog", json!({"text": EMAIL}))
            .await,
        gateway
            .agent("birke")
            .publish("birke-blog", json!({"text": EMAIL}))
            .await,
    );
    let (dora, adam) = (
        Visitor::sign_in(&gateway, "dora").await,
        Visitor::sign_in(&gateway, "adam").await,
    );

    assert_eq!(officer.decide("approve", &own).await.status, 403);
    let search = [("step", "search"), ("terms", EMAIL)];
    for page in [
        dora.get("/compliance?format=jsonl").await,
        dora.get("/compliance").await,
        dora.post("/compliance/subjects", &search).await,
    ] {
        assert!(
            page.text.contains(id(&own))
                && !page.text.contains(id(&other))
                && !page.text.contains("birke"),
            "{}",
            page.text
        );
    }
    assert!(!dora.get("/compliance/record").await.text.contains("birke"));
    assert_eq!(
        dora.get("/compliance?tenant=birke&format=csv").await.status,
        404
    );
    assert_eq!(
        dora.get(&format!("/compliance/drafts/{}", id(&other)))
            .await
            .status,
        404
    );
    assert_eq!(
        dora.post("/compliance/trail", &[("step", "bundle")])
            .await
            .status,
        403
    );
    dora.post(
        "/compliance/subjects",
        &[("step", "erase"), ("terms", EMAIL), ("match", id(&other))],
    )
    .await;
    for page in [
        "",
        "/record",
        "/incident",
        "/editorial",
        "/subjects",
        "/retention",
        "/trail",
    ] {
        assert_eq!(
            adam.get(&format!("/compliance{page}")).await.status,
            403,
            "{page}"
        );
    }

    assert!(
        dora.get(&format!("/compliance/drafts/{}", id(&own)))
            .await
            .text
            .contains(EMAIL)
    );
    adam.get(&format!("/drafts/{}", id(&own))).await;
    let trace = "SELECT string_agg(DISTINCT name || ' ' || kind, ', ') FROM events JOIN users u ON u.id = actor_id WHERE kind NOT LIKE 'request.%'";
    assert_eq!(
        gateway.site.database().sql(trace),
        "adam content.viewed, dora content.viewed, dora flows.exported, dora record.exported, dora subject.searched"
    );
    assert_eq!(
        gateway
            .site
            .database()
            .sql("SELECT count(erasure) FROM drafts"),
        "0"
    );
}
