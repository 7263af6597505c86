//! Files that go with a draft.

use serde_json::{Value, json};

use crate::support::client::id;
use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Fake, Fault, Site, api_key, file, png};

fn to_slack(files: &[Value]) -> Value {
    json!({"destination": "team", "content": {"channel": "C1", "text": "Anbei"}, "files": files})
}

#[tokio::test]
async fn a_files_type_and_text_decide_its_verdict() {
    let gateway = Site::new(&format!(
        "{FOLDERS}\ndestinations.notes.unscanned_types = ['.PDF']\npolicy.redact = ['iban']"
    ))
    .start()
    .await;
    let (agent, key) = (gateway.agent("bot"), api_key());
    let utf16 = |text: &str| {
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>()
    };
    for (file, outcome) in [
        (
            json!({"name": "log.txt", "text": "Alles grün"}),
            ("verified", ""),
        ),
        (
            file(
                "export.CSV",
                &utf16(&format!("\u{feff}id;key\r\n1;{key}\r\n")),
            ),
            ("blocked", "secret"),
        ),
        (
            file("kunden.json", json!({"mail": EMAIL}).to_string().as_bytes()),
            ("held", "personal_data"),
        ),
        (
            file(&format!("{EMAIL}.txt"), b"leer"),
            ("held", "personal_data"),
        ),
        (
            file("konto.txt", b"IBAN DE89 3704 0044 0532 0130 00"),
            ("blocked", "forbidden_by_policy"),
        ),
        (
            file("no-mark.csv", &utf16(&key)),
            ("blocked", "unreadable_file"),
        ),
        (
            file("ansi.csv", b"M\xfcller"),
            ("blocked", "unreadable_file"),
        ),
        (
            file("not-a.png", key.as_bytes()),
            ("blocked", "unreadable_file"),
        ),
        (
            file("archive.zip", b"PK"),
            ("blocked", "file_type_not_allowed"),
        ),
        (file("offer.pdf", b"%PDF-1.7"), ("held", "unscanned_file")),
        (file("photo.png", &png("")), ("held", "image")),
    ] {
        let reply = agent
            .ask(json!({"destination": "notes", "content": {}, "files": [file]}))
            .await;
        assert_eq!(reply.outcome(), outcome, "{}", file["name"]);
    }
    assert_eq!(gateway.site.files_in("notes"), 2);
    assert_eq!(gateway.site.database().sql("SELECT count(sealed_files) FROM revisions JOIN drafts ON id = draft_id WHERE state = 'blocked'"), "0");

    for (files, problem) in [
        (json!([file("../up.txt", b"x")]), (400, "invalid_value")),
        (
            json!([file("a.txt", b"x"), file("a.txt", b"y")]),
            (400, "invalid_value"),
        ),
        (
            json!([{"name": "a.txt", "base64": "%%"}]),
            (400, "invalid_value"),
        ),
        (
            json!([{"name": "a.txt", "text": "x".repeat((25 << 20) + 1)}]),
            (413, "too_large"),
        ),
    ] {
        assert_eq!(
            agent
                .ask(json!({"destination": "notes", "content": {}, "files": files}))
                .await
                .problem(),
            problem
        );
    }
}

#[tokio::test]
async fn an_image_is_shown_to_the_reviewer_and_then_sent_once_without_its_metadata() {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let (agent, reviewer) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    let files = [
        file("photo.png", &png("48.2N 16.4E")),
        file("list.html", format!("<script>{EMAIL}</script>").as_bytes()),
    ];
    let held = agent.ask(to_slack(&files)).await.json;
    assert_eq!(
        (
            &held["findings"][0]["field"],
            &held["findings"][0]["in_files"]
        ),
        (&json!("/1/text"), &json!(true))
    );
    let held = agent
        .act(
            "revise",
            &held,
            json!({"content": {"channel": "C1", "text": "Zwei Dateien"}}),
        )
        .await
        .json;

    let (page, path) = (
        gateway.pages_of("rita").await,
        format!("/drafts/{}", id(&held)),
    );
    let text = page(&path).await.text;
    assert!(
        text.contains(&format!(r#"<img src="{path}/files/2/0""#))
            && text.contains(&format!("{EMAIL}</mark>"))
            && !text.contains("<script>")
    );
    assert_eq!(
        page(&format!("{path}/files/2/0")).await.headers["content-type"],
        "image/png"
    );
    assert!(
        page(&format!("{path}/files/2/1")).await.headers["content-disposition"]
            .to_str()
            .unwrap()
            .starts_with("attachment")
    );
    assert_eq!(page(&format!("{path}/files/1/0")).await.status, 404);
    assert!(fake.records().files.is_empty());

    fake.fail_next(Fault::HangUp {
        after_writing: true,
    });
    reviewer.decide("approve", &held).await;
    agent.until(&held, "verified").await;
    let image = fake
        .records()
        .files
        .values()
        .find(|bytes| bytes.starts_with(b"\x89PNG"))
        .unwrap()
        .clone();
    assert_eq!(image.len(), png("").len() - 20);
    assert_eq!(fake.records().messages.len(), 1);

    assert_eq!(
        reviewer.act("retract", &held, json!({})).await.outcome().0,
        "verified"
    );
    let records = fake.records();
    assert!(records.messages.is_empty() && records.files.is_empty());
}

#[tokio::test]
async fn a_file_is_not_uploaded_to_another_host_or_to_a_webhook() {
    let (fake, elsewhere) = (Fake::start().await, Fake::start().await);
    fake.records().upload_host = Some(elsewhere.url.clone());
    let gateway = fake.site("").start().await;
    let agent = gateway.agent("bot");
    assert_eq!(
        agent.ask(to_slack(&[file("a.txt", b"Hallo")])).await.json["problem"]["code"],
        "redirected"
    );
    assert!(elsewhere.records().files.is_empty());
    assert_eq!(
        agent
            .ask(json!({"destination": "crm", "content": {}, "files": [file("a.txt", b"Hallo")]}))
            .await
            .problem(),
        (400, "not_offered")
    );
}

#[tokio::test]
async fn a_file_inside_a_data_address_needs_a_person_too() {
    let gateway = Site::new(FOLDERS).start().await;
    let agent = gateway.agent("bot");
    let image = format!(
        "<img src='DATA:image/png;base64,{}'>",
        file("a.png", &png(""))["base64"].as_str().unwrap()
    );
    for (draft, outcome) in [
        (
            json!({"destination": "notes", "content": {"html": image.replace("DATA:image/png", "data&#58;")}}),
            ("held", "unscanned_file"),
        ),
        (
            json!({"destination": "notes", "content": {"html": [image]}}),
            ("held", "unscanned_file"),
        ),
        (
            json!({"destination": "notes", "content": {}, "files": [{"name": "a.html", "text": image}]}),
            ("held", "unscanned_file"),
        ),
        (
            json!({"destination": "notes", "content": {"text": "Use data:image/png;base64,… for icons."}}),
            ("verified", ""),
        ),
    ] {
        assert_eq!(agent.ask(draft).await.outcome(), outcome);
    }
}

#[tokio::test]
async fn a_long_contact_list_is_counted_whole_and_a_secret_at_its_end_still_blocks() {
    let gateway = Site::new(FOLDERS).start().await;
    let agent = gateway.agent("bot");
    let rows: String = (0..10_500)
        .map(|row| format!("k{row}@kunde.example\n"))
        .collect();
    let text = format!("{rows}{}", api_key());
    let draft = agent.ask(json!({"destination": "notes", "content": {}, "files": [{"name": "a.csv", "text": text}]})).await.json;
    assert_eq!(
        agent.until(&draft, "blocked").await["findings_total"],
        10_501
    );
}
