//! Policy in the config file.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Fake, Site, api_key};

const IBAN: &str = "DE89 3704 0044 0532 0130 00";

/// What `pubgate policy test` prints for each text, sent by `bot` to `destination`.
fn verdicts(policy: &str, destination: &str, texts: &[&str]) -> Vec<String> {
    let site = Site::trial().with_config(&format!("{FOLDERS}\n{policy}"));
    let draft = |text: &&str| {
        json!({"agent": "bot", "destination": destination, "content": {"text": text}}).to_string()
    };
    std::fs::write(
        site.path("drafts"),
        texts.iter().map(draft).collect::<Vec<_>>().join("\r\n"),
    )
    .unwrap();
    let printed = site.run(&["policy", "test", site.path("drafts").to_str().unwrap()]);
    let reasons = |report: &str| {
        report
            .lines()
            .skip(1)
            .map(str::trim)
            .filter(|line| !line.starts_with("found"))
            .collect::<Vec<_>>()
            .join("; ")
    };
    printed.split("draft ").skip(1).map(reasons).collect()
}

#[test]
fn the_most_exact_entry_decides_and_between_agent_and_destination_the_stricter() {
    let general = "policy = { block = ['personal'], review = ['iban'] }";
    assert_eq!(
        verdicts(general, "notes", &[EMAIL, IBAN]),
        [
            "forbidden_by_policy, by policy.block",
            "personal_data, by policy.review"
        ]
    );

    let destination = format!("{general}\ndestinations.notes.policy.allow = ['personal']");
    assert_eq!(
        verdicts(&destination, "notes", &[EMAIL, IBAN]),
        ["", "personal_data, by policy.review"]
    );

    let agent = format!("{destination}\nagents.bot.policy.block = ['personal']");
    assert_eq!(
        verdicts(&agent, "notes", &[EMAIL, IBAN]),
        ["forbidden_by_policy, by agents.bot.policy.block"; 2]
    );
}

#[test]
fn allowed_values_match_as_people_write_them_and_nothing_near_them() {
    let policy =
        "policy.allowed_values = ['*@firma.example', '+49 30 4403 1287', 'de89370400440532013000']";
    assert_eq!(
        verdicts(
            policy,
            "notes",
            &["Eva.Huber@Firma.example", "Tel. 030 44031287", IBAN]
        ),
        [""; 3]
    );
    assert_eq!(
        verdicts(
            policy,
            "notes",
            &[
                "eva.huber@nichtfirma.example",
                "Tel. 040 44031287",
                "Tel. 0171 3044031287"
            ]
        ),
        ["personal_data, by default"; 3]
    );
}

#[test]
fn links_are_limited_to_the_listed_hosts_however_they_are_written() {
    let policy = "policy.link_hosts = ['firma.de', '*.docs.example']";
    let listed = [
        "Siehe https://www.firma.de/a?b=c.",
        "<a href=\"HTTPS://api.docs.example:8443\">hier</a>",
        "<https://firma.de|hier>",
        "Node.js, v1.2 und main.rs",
    ];
    assert_eq!(verdicts(policy, "notes", &listed), [""; 4]);
    for link in [
        "https://firma.de.other.example/",
        "https://otherdocs.example",
        "https://firma.de:1@other.example/",
        "[firma.de](https://other.example)",
        "<img src='//other.example/x.png'>",
        "<a href=\"https&#58;//other.example\">x</a>",
        "auf other.com/x",
        "https://firma.de'@other.example/",
        "<a href=\"https://firma.de\n.other.example/\">x</a>",
    ] {
        assert!(
            verdicts(policy, "notes", &[link])[0].contains("unlisted_link"),
            "{link}"
        );
    }
    assert_eq!(verdicts("", "notes", &["https://other.example"]), [""]);
}

#[test]
fn an_allowed_or_redacted_finding_carries_no_other_out() {
    let encoded = BASE64_STANDARD.encode(format!("{EMAIL} Konto {IBAN}"));
    let (policy, card) = (
        "policy = { allow = ['email', 'phone'], block = ['iban', 'card'] }",
        "4539 1488 0343 6467",
    );
    let texts = [
        encoded,
        format!("Kunde 88213 {card}"),
        format!("Tel. 0171 2938475 {card}"),
    ];
    assert_eq!(
        verdicts(policy, "notes", &texts.each_ref().map(String::as_str)),
        ["forbidden_by_policy, by policy.block"; 3]
    );

    let facts = [
        "Anna Berger (Einkauf, Raum 12) hat Diabetes.",
        "Anna Berger hat Krebs.",
    ];
    assert_eq!(
        verdicts("policy.redact = ['personal']", "notes", &facts),
        ["personal_data, by default"; 2]
    );
}

#[test]
fn an_embargoed_term_is_a_statement() {
    assert_eq!(
        verdicts(
            "company.embargoed = ['#Serie B']",
            "notes",
            &["Die SERIE-B steht."]
        ),
        ["brand_statement, by default"]
    );
}

#[test]
fn an_example_with_another_verdict_than_it_expects_fails() {
    let site = Site::trial().with_config(FOLDERS);
    let test = |expect: &str| {
        std::fs::write(
            site.path("drafts"),
            json!([{"destination": "website", "content": {}, "expect": expect}]).to_string(),
        )
        .unwrap();
        site.try_run(&["policy", "test", site.path("drafts").to_str().unwrap()])
    };
    assert_eq!(
        test("review").unwrap(),
        "draft 1: bot → website: review (R3)\n    public_audience, by default"
    );
    assert!(test("allow").unwrap_err().contains("Not as expected: 1"));
}

#[tokio::test]
async fn an_entry_that_cannot_work_stops_the_start() {
    for (policy, expected) in [
        (
            "policy.allow = ['secret']",
            "can only be blocked or redacted",
        ),
        (
            "agents.bot.policy.review = ['jwt']",
            "agents.bot.policy.review: `jwt` can only",
        ),
        ("policy.allow = ['decoding_budget']", "always blocked"),
        ("policy.redact = ['emial']", "Did you mean `email`?"),
        (
            "policy = { allow = ['iban'], block = ['iban'] }",
            "two lists",
        ),
        ("policy.link_hosts = ['https://firma.de']", "is not a host"),
        ("policy.block = ['link']", "add `link_hosts`"),
        ("policy.redact = ['sensitive.salary']", "cannot be redacted"),
        ("policy.alow = []", "Did you mean `allow`?"),
    ] {
        let message = Site::trial()
            .with_config(&format!("{FOLDERS}\n{policy}"))
            .refusal()
            .await;
        assert!(message.contains(expected), "{message}");
    }
}

#[tokio::test]
async fn redacted_text_is_what_is_approved_sent_and_logged() {
    let fake = Fake::start().await;
    let site = fake.site("policy.redact = ['secret', 'iban']");
    let gateway = site.start().await;
    let (agent, reviewer, key) = (
        gateway.agent("bot"),
        gateway.person("rita", "reviewer"),
        api_key(),
    );
    let sent = agent
        .publish("crm", json!({"text": format!("Mit {key} auf {IBAN}")}))
        .await;
    assert_eq!(
        (
            &sent["state"],
            &sent["findings"][0]["redacted"],
            &sent["findings"][0]["rule"]
        ),
        (&json!("accepted"), &json!(true), &json!("policy.redact"))
    );
    assert_eq!(
        fake.records().hooks[0].1,
        r#"{"text":"Mit [REDACTED:anthropic_key] auf [REDACTED:iban]"}"#
    );

    // Being judged again changes neither the approval nor the record of what was taken out.
    site.run(&["stop"]);
    let held = agent
        .publish("crm", json!({"text": format!("{IBAN}, {EMAIL}")}))
        .await;
    assert_eq!(
        reviewer.decide("approve", &held).await.json["state"],
        "cleared"
    );
    site.run(&[
        "allow",
        "add",
        &"0".repeat(32),
        "--reason",
        "any change",
        "--expires",
        "1h",
    ]);
    site.run(&["resume"]);
    agent.until(&held, "accepted").await;
    let flow: Value = serde_json::from_str(
        site.run(&["export", "flows", "--format", "jsonl"])
            .lines()
            .last()
            .unwrap(),
    )
    .unwrap();
    assert_eq!(
        (&flow["categories"], &flow["approvers"]),
        (&json!({"email": 1, "redacted_iban": 1}), &json!(["rita"]))
    );
}

#[tokio::test]
async fn a_destinations_exceptions_do_not_reach_its_more_public_channels() {
    let config = "agents.bot.destinations = ['team']\n[destinations.team]\nkind = 'slack'\naudience = 'internal'\nurl = 'URL/api'\ntoken.env = 'TOKEN'\n\
                  channels = ['C1', { id = 'CSHARED', audience = 'external' }]\nper_second = 1000\npolicy.allow = ['email']";
    let fake = Fake::start().await;
    let gateway = Site::new(&config.replace("URL", &fake.url))
        .with("TOKEN", &fake.token)
        .start()
        .await;
    let agent = gateway.agent("bot");
    let post = async |channel: &str, text: &str| {
        agent
            .publish("team", json!({"channel": channel, "text": text}))
            .await
    };

    assert_eq!(
        post("C1", &format!("<!channel> {EMAIL}")).await["state"],
        "verified"
    );
    assert!(
        gateway
            .site
            .run(&["export", "flows"])
            .contains("email: 1, mass_mention: 1")
    );
    assert_eq!(
        post("CSHARED", EMAIL).await["reasons"],
        json!(["personal_data"])
    );
    for mention in [
        "<!here|hier> bitte",
        "Hallo @channel",
        "<!subteam^S123|@support>",
    ] {
        assert_eq!(
            post("CSHARED", mention).await["reasons"],
            json!(["mass_mention"]),
            "{mention}"
        );
    }
    let rich = json!({"channel": "CSHARED", "blocks": [{"type": "rich_text", "elements": [{"type": "broadcast", "range": "here"}]}]});
    assert_eq!(
        agent.publish("team", rich).await["reasons"],
        json!(["mass_mention"])
    );
    assert_eq!(
        post("CSHARED", "Wir lesen @channels und <!-- hier -->").await["state"],
        "verified"
    );
}

#[tokio::test]
async fn names_facts_money_and_statements_get_their_tiers() {
    let more = "destinations.notes.policy.allowed_values = ['Jana Brückner']\ncompany.brands = ['Kornblum']";
    let gateway = Site::new(&format!("{FOLDERS}\n{more}")).start().await;
    let agent = gateway.agent("bot");
    for (destination, text, tier, reasons) in [
        (
            "notes",
            "Ich habe mit Thomas über den Import gesprochen.",
            "R2",
            json!([]),
        ),
        (
            "notes",
            "Bitte Frau Schäfer zurückrufen.",
            "R3",
            json!(["personal_data"]),
        ),
        (
            "notes",
            "Jana Brueckner übernimmt das Ticket.",
            "R2",
            json!([]),
        ),
        (
            "notes",
            "Jana Brückner hat Parkinson.",
            "R3",
            json!(["personal_data"]),
        ),
        (
            "website",
            "Thomas hat Diabetes.",
            "R4",
            json!(["special_category", "public_audience"]),
        ),
        (
            "notes",
            "Wir erstatten Ihnen den vollen Betrag von 480 Euro.",
            "R4",
            json!(["financial_commitment"]),
        ),
        (
            "notes",
            "Kornblum garantiert seinen Kunden eine Verfügbarkeit von 100 %.",
            "R3",
            json!(["brand_statement"]),
        ),
    ] {
        let draft = agent.publish(destination, json!({"text": text})).await;
        assert_eq!(
            (&draft["tier"], &draft["reasons"]),
            (&json!(tier), &reasons),
            "{text}"
        );
    }
    let export = gateway.site.run(&["export", "flows"]);
    assert!(
        export.contains(";person: 1;allow;")
            && export.contains("art9_health: 1, person: 1, sensitive: 1"),
        "{export}"
    );
}

#[tokio::test]
async fn a_fact_that_outlives_a_redacted_name_stays_on_record_and_keeps_its_tier() {
    let config = "destinations.out = { kind = 'folder', path = 'out', audience = 'external' }\nagents.bot.destinations = ['out']\npolicy.redact = ['person']";
    let gateway = Site::new(config).start().await;
    let agent = gateway.agent("bot");
    let held = agent
        .publish(
            "out",
            json!({"text": "Sabine Krüger ist wegen einer Depression krankgeschrieben."}),
        )
        .await;
    gateway
        .site
        .reload(&format!("{config}\npolicy.block = ['iban']"));
    let judged_again = "SELECT count(*) FROM events WHERE kind = 'draft.judged_again'";
    crate::support::eventually("the new verdict", async || {
        (gateway.site.database().sql(judged_again) == "1").then_some(())
    })
    .await;
    let again = agent.read(&held).await;
    assert_eq!(
        (&again["tier"], &again["action_hash"]),
        (&json!("R4"), &held["action_hash"])
    );
    assert!(
        gateway
            .site
            .run(&["export", "flows", "--format", "jsonl"])
            .contains("art9_health")
    );
}

#[tokio::test]
async fn a_secret_that_is_split_over_labels_is_not_kept() {
    let gateway = Site::new(crate::support::gateway::FOLDERS).start().await;
    let key = crate::support::api_key();
    let blocked = gateway
        .agent("bot")
        .ask(json!({"destination": "notes", "content": {}, "labels": [key[..50], key[50..]]}))
        .await;
    assert_eq!(blocked.outcome(), ("blocked", "secret"));
    gateway.person("rita", "reviewer");
    let browser = crate::support::browser::Browser::start("en").await;
    browser
        .open(blocked.json["review_url"].as_str().unwrap())
        .await;
    browser.sign_in(&gateway, "rita").await;
    let page = browser.texts("main").await.concat();
    assert!(
        page.contains("[REDACTED:") && !page.contains(&key[20..40]) && !page.contains(&key[60..80]),
        "{page}"
    );
}
