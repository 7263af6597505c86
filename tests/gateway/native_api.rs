//! Listing, the OpenAPI document, and the commands for shell scripts.

use serde_json::{Value, json};

use crate::support::client::id;
use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Site, api_key, clients};

#[tokio::test]
async fn a_list_is_filtered_paged_and_only_of_what_the_caller_may_see() {
    let gateway = Site::new(FOLDERS).start().await;
    let (agent, reviewer) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    let mut own = Vec::new();
    for n in 0..5 {
        own.insert(
            0,
            agent
                .publish(["notes", "website"][n % 2], json!({"n": n}))
                .await["id"]
                .take(),
        );
    }
    gateway.agent("other").publish("notes", json!({})).await;
    let ids = |page: &Value| {
        page["drafts"]
            .as_array()
            .unwrap()
            .iter()
            .map(|draft| draft["id"].clone())
            .collect::<Vec<_>>()
    };

    let first = agent.get("/v1/drafts?limit=3").await.json;
    let second = agent
        .get(&format!(
            "/v1/drafts?limit=3&after={}",
            first["next"].as_str().unwrap()
        ))
        .await
        .json;
    assert_eq!(
        ([ids(&first), ids(&second)].concat(), &second["next"]),
        (own.clone(), &Value::Null)
    );
    for (query, count) in [
        ("", 6),
        ("state=held,blocked", 2),
        ("destination=notes&agent=bot", 3),
        ("since=2099-01-01T00:00:00Z", 0),
        ("until=2020-01-01T00:00:00Z", 0),
    ] {
        assert_eq!(
            ids(&reviewer.get(&format!("/v1/drafts?{query}")).await.json).len(),
            count,
            "{query}"
        );
    }
    let (narrow, _) = agent
        .delegate(json!({"scopes": [{"destination": "notes"}]}))
        .await;
    assert!(ids(&narrow.get("/v1/drafts").await.json).is_empty());
    for query in ["state=sent", "limit=0", "after=1", "sort=id"] {
        assert_eq!(agent.get(&format!("/v1/drafts?{query}")).await.status, 400);
    }
}

#[tokio::test]
async fn a_shell_script_can_tell_published_held_and_blocked_apart() {
    let gateway = Site::new(FOLDERS).start().await;
    let site = Site::trial()
        .with("PUBGATE_URL", &gateway.url)
        .with("PUBGATE_TOKEN", &gateway.agent("bot").token);
    let run = |arguments: &[&str]| {
        let output = site.command(arguments).output().unwrap();
        (
            output.status.code().unwrap(),
            serde_json::from_slice(&output.stdout).unwrap_or(Value::Null),
        )
    };
    let file = site.path("note.txt");
    std::fs::write(&file, format!("\u{feff}{}\r\n", api_key())).unwrap();
    let file = file.to_str().unwrap();
    assert_eq!(
        run(&["submit", "notes", r#"{"n": 1}"#, "-f", "text=Hallo"]).0,
        0
    );
    assert_eq!(
        [
            run(&["submit", "notes", "{}", "--file", file]).0,
            run(&["submit", "notes", "-f", &format!("text=@{file}")]).0
        ],
        [4, 4]
    );
    assert_eq!(
        run(&[
            "submit",
            "notes",
            "{}",
            "--publish-at",
            "2099-01-01T00:00:00Z",
            "--wait",
            "0"
        ])
        .0,
        5
    );
    assert_eq!(
        [
            run(&["submit", "nowhere", "{}"]).0,
            run(&["submit", "notes", "[]"]).0
        ],
        [2, 2]
    );

    let (code, held) = run(&["submit", "notes", "-f", &format!("text={EMAIL}")]);
    assert_eq!([code, run(&["status", id(&held)]).0], [3, 3]);
    gateway
        .person("rita", "reviewer")
        .decide("reject", &held)
        .await;
    assert_eq!(run(&["status", id(&held), "--wait", "10"]).0, 6);
}

#[tokio::test]
async fn generated_requests_get_no_server_error_and_answers_fit_the_openapi_document() {
    let gateway = Site::new(&format!(
        "{FOLDERS}\nagents.bot.budget = {{ drafts_per_hour = 100000, blocked_per_hour = 100000 }}"
    ))
    .start()
    .await;
    let (agent, admin) = (gateway.agent("bot"), gateway.person("ada", "admin"));
    let held = agent.publish("website", json!({"text": EMAIL})).await;
    // So that some requests get past the look-ups, and none waits.
    let known = format!(
        "[parameters]\n\"path.id\" = \"{}\"\n\"path.name\" = \"notes\"\n\"query.wait\" = 0\n",
        id(&held)
    );
    std::fs::write(gateway.site.path("schemathesis.toml"), known).unwrap();
    for caller in [&agent, &admin] {
        let mut schemathesis = clients::program("schemathesis");
        schemathesis.current_dir(gateway.site.path("")).args([
            "run",
            &format!("{}/openapi.json", gateway.url),
            "--header",
            &format!("Authorization: Bearer {}", caller.token),
        ]);
        schemathesis.args([
            "--checks",
            "not_a_server_error,response_schema_conformance,content_type_conformance",
            "--phases",
            "fuzzing",
            "--max-examples",
            "12",
            "--seed",
            "1",
        ]);
        let report =
            clients::output_of(schemathesis.args(["--suppress-health-check", "all", "--no-color"]));
        assert!(report.contains("Tested: 23"), "{report}");
    }
}
