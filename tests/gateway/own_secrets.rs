//! The firm's own secrets, block-lists, and the way out for a false alarm.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::gateway::FOLDERS;
use crate::support::{Client, Fake, Site, random_text};

async fn note(agent: &Client, text: impl AsRef<str>) -> Value {
    agent.publish("notes", json!({"text": text.as_ref()})).await
}

fn register(site: &Site, settings: &str) -> String {
    std::fs::write(site.path("settings"), settings).unwrap();
    site.run(&["secret", "add", site.path("settings").to_str().unwrap()])
}

fn allow(site: &Site, draft: &Value) -> Result<String, String> {
    site.try_run(&[
        "allow",
        "add",
        draft["findings"][0]["fingerprint"].as_str().unwrap(),
        "--reason",
        "aus dem Handbuch",
        "--expires",
        "30d",
    ])
}

#[tokio::test]
async fn destination_credentials_and_pubgates_tokens_are_always_caught() {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let agent = gateway.agent("bot");
    let signing_key = BASE64_STANDARD.encode(fake.signing_key);
    for text in [
        &fake.token[10..26],
        &BASE64_STANDARD.encode(&fake.token),
        &signing_key,
        &agent.token,
    ] {
        let draft = agent
            .publish("crm", json!({"text": format!("Siehe {text} dazu")}))
            .await;
        assert_eq!(
            (&draft["state"], &draft["findings"][0]["fingerprint"]),
            (&json!("blocked"), &Value::Null),
            "{draft}"
        );
    }
    assert_eq!(
        agent
            .publish("crm", json!({"text": format!("{}/hook/", fake.url)}))
            .await["state"],
        "accepted"
    );
}

#[tokio::test]
async fn a_registered_secret_takes_effect_at_once_also_on_approved_drafts() {
    let gateway = Site::new(FOLDERS).start().await;
    let (site, agent, reviewer) = (
        &gateway.site,
        gateway.agent("bot"),
        gateway.person("rita", "reviewer"),
    );
    let (secret, other) = (random_text(32), random_text(32));
    site.run(&["stop", "--destination", "website"]);
    let approved = agent
        .publish("website", json!({"text": format!("Lauf {secret}")}))
        .await;
    assert_eq!(
        reviewer.decide("approve", &approved).await.json["state"],
        "cleared"
    );

    let printed = register(
        site,
        &format!("\u{feff}APP_ENV=production\r\nPORT=8080\r\nERP=\"{secret}\"\r\n"),
    );
    assert_eq!(
        printed,
        "skipped     APP_ENV: a common word or a placeholder\nskipped     PORT: shorter than 6 characters\nregistered  ERP"
    );
    assert_eq!(
        note(&agent, &secret[8..24]).await["findings"][0]["kind"],
        "registered_secret"
    );
    assert_eq!(
        note(&agent, "production auf 8080").await["state"],
        "verified"
    );
    site.run(&["resume", "--destination", "website"]);
    agent.until(&approved, "blocked").await;

    assert_eq!(
        register(
            site,
            &json!({"CRM": other, "DOPPLER_CONFIG": "prd"}).to_string()
        )
        .lines()
        .next(),
        Some("registered  CRM")
    );
    assert!(site.run(&["secret", "list"]).ends_with("  CRM"));
    assert!(!site.database().contains(&secret[..16]) && !site.database().contains(&other[..16]));
    site.run(&["secret", "remove", "ERP"]);
    assert_eq!(
        (
            &note(&agent, &secret).await["state"],
            &note(&agent, &other).await["state"]
        ),
        (&json!("verified"), &json!("blocked"))
    );
}

#[tokio::test]
async fn an_admin_allows_one_value_until_it_expires_and_never_a_registered_one() {
    let gateway = Site::new(FOLDERS).start().await;
    let (site, agent) = (&gateway.site, gateway.agent("bot"));
    let url = |password: &str| format!("postgres://app:{password}@db.internal/shop");
    let (sample, real) = (random_text(20), random_text(20));

    allow(site, &note(&agent, url(&sample)).await).unwrap();
    let passed = note(&agent, url(&sample)).await;
    assert_eq!(
        (&passed["state"], &passed["findings"][0]["allowed"]),
        (&json!("verified"), &json!(true))
    );
    assert!(
        site.run(&["allow", "list"]).ends_with("aus dem Handbuch")
            && !site.database().contains("Handbuch")
    );

    let leak = note(&agent, url(&real)).await;
    assert_eq!(leak["state"], "blocked");
    register(site, &format!("DATABASE_URL={}", url(&real)));
    assert!(
        allow(site, &leak)
            .unwrap_err()
            .contains("registered secret")
    );

    site.run(&["stop"]);
    let waiting = agent.submit("notes", json!({"later": url(&sample)})).await;
    site.database()
        .sql("UPDATE allowances SET expires_at = now()");
    agent.until(&waiting, "blocked").await;
    assert_eq!(note(&agent, url(&sample)).await["state"], "blocked");
}

#[tokio::test]
async fn the_configs_rule_files_apply_to_drafts_and_a_bad_one_stops_the_start() {
    let site = Site::new(&format!(
        "{FOLDERS}\nscan = {{ rules = ['own.toml'], block_lists = ['terms.txt'] }}"
    ));
    std::fs::write(
        site.path("own.toml"),
        "[[rule]]\nid = 'door'\ndescription = 'Door code'\npattern = 'D-\\d+'\nlevel = 'doubtful'",
    )
    .unwrap();
    std::fs::write(site.path("terms.txt"), "Nordlicht\nab").unwrap();
    assert!(site.refusal().await.contains("terms.txt:2:"));

    std::fs::write(site.path("terms.txt"), "Nordlicht").unwrap();
    let gateway = site.start().await;
    let agent = gateway.agent("bot");
    assert_eq!(
        note(&agent, "Nord**licht** startet").await["reasons"],
        json!(["block_listed"])
    );
    assert_eq!(
        note(&agent, "Code D-17").await["reasons"],
        json!(["doubtful_secret"])
    );
}
