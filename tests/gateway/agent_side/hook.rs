//! `pubgate hook`, and the endpoint behind it.

use std::fs;

use serde_json::{Value, json};

use super::{fed, timeline};
use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Site, api_key, eventually};

/// What the hook prints for the event.
fn hook(site: &Site, name: &str, mut event: Value) -> Value {
    (event["session_id"], event["cwd"], event["hook_event_name"]) =
        (json!("one"), json!(site.path("")), json!(name));
    let (status, printed) = fed(
        site.command(&["hook"]).env("HOME", site.path("home")),
        &event.to_string(),
    );
    assert_eq!(status, 0, "{printed}");
    if printed.is_empty() {
        Value::Null
    } else {
        serde_json::from_str(&printed).unwrap()
    }
}

fn bash(site: &Site, command: &str) -> Value {
    hook(
        site,
        "PreToolUse",
        json!({"tool_name": "Bash", "tool_input": {"command": command}}),
    )["hookSpecificOutput"]["permissionDecision"]
        .clone()
}

#[tokio::test]
async fn each_step_is_recorded_masked_and_the_rules_hold_while_the_gateway_is_away() {
    let site = Site::new(&format!(
        "{FOLDERS}agents.bot.allow.commands = ['ls', 'echo']"
    ));
    let gateway = site.start().await;
    let (agent, key) = (gateway.agent("bot"), api_key());
    let near = site
        .clone()
        .with("PUBGATE_URL", &gateway.url)
        .with("PUBGATE_TOKEN", &agent.token);
    let masks_a_result = |site: &Site| {
        let output = hook(
            site,
            "PostToolUse",
            json!({"tool_name": "Bash", "tool_input": {}, "tool_response": {"stdout": format!("{key} {EMAIL}"), "interrupted": false}}),
        );
        let masked = &output["hookSpecificOutput"]["updatedToolOutput"];
        assert!(
            masked["interrupted"] == false
                && masked["stdout"]
                    .as_str()
                    .unwrap()
                    .ends_with(&format!("] {EMAIL}")),
            "{output}"
        );
    };
    let decisions = |site: &Site| {
        json!(["ls", "ls; id", &format!("echo {key}")].map(|command| bash(site, command)))
    };

    assert_eq!(
        hook(
            &near,
            "UserPromptSubmit",
            json!({"prompt": format!("Schreib an {EMAIL} <script>")})
        ),
        Value::Null
    );
    assert_eq!(decisions(&near), json!([null, "deny", "deny"]));
    masks_a_result(&near);
    let draft = agent.publish("notes", json!({"text": "Fertig."})).await;
    hook(
        &near,
        "PostToolUse",
        json!({"tool_name": "mcp__pubgate__publish", "tool_input": {}, "tool_response": [{"text": draft.to_string()}]}),
    );

    let listen = gateway.url.trim_start_matches("http://").to_owned();
    drop(gateway);
    assert_eq!(decisions(&near), json!([null, "deny", "deny"]));
    masks_a_result(&near);
    let spool = || {
        walkdir::WalkDir::new(site.path("home"))
            .into_iter()
            .flatten()
            .filter_map(|file| fs::read_to_string(file.path()).ok())
            .collect::<Vec<_>>()
    };
    assert!(
        spool().len() == 5
            && spool()
                .iter()
                .all(|text| !text.contains(&key) && !text.contains(EMAIL))
    );

    let gateway = site.try_start(&["--listen", &listen]).await.unwrap();
    eventually("the spool to empty", async || {
        bash(&near, "ls")
            .is_null()
            .then_some(())
            .filter(|()| spool().len() == 1)
    })
    .await;
    let page = timeline(&gateway).await;
    assert_eq!(
        [
            "data-decision=\"deny\"",
            "data-step=\"tool_result\"",
            "data-step=\"draft\""
        ]
        .map(|mark| page.matches(mark).count()),
        [4, 3, 1]
    );
    assert!(
        ![&key, EMAIL, "<script>"]
            .iter()
            .any(|text| page.contains(text)),
        "{page}"
    );
    let row: Value =
        serde_json::from_str(&site.run(&["export", "flows", "--format", "jsonl"])).unwrap();
    assert_eq!(row["model_saw"], json!({"email": 3, "secret": 2}));
    assert!(site.run(&["export", "runs"]).contains("E-mail address"));
    gateway.person("rita", "reviewer");
    assert_eq!(
        gateway.pages_of("rita").await("/admin/runs").await.status,
        403
    );
}

#[tokio::test]
async fn a_masked_result_keeps_its_shape_and_one_that_cannot_be_masked_counts_as_seen() {
    let slack = crate::support::Fake::start().await;
    let gateway = slack
        .site("")
        .with("SLACK_URL", "http://127.0.0.1:9/hook/only-in-a-credential")
        .start()
        .await;
    let (site, key) = (
        gateway
            .site
            .clone()
            .with("PUBGATE_URL", &gateway.url)
            .with("PUBGATE_TOKEN", &gateway.agent("bot").token),
        api_key(),
    );
    let grep = |value: &str| json!({"content": format!("export API_TOKEN={value}"), "numLines": 1, "mode": "content"});
    let masked = &hook(
        &site,
        "PostToolUse",
        json!({"tool_name": "Grep", "tool_response": grep(&key)}),
    )["hookSpecificOutput"]["updatedToolOutput"];
    let marker = masked["content"]
        .as_str()
        .unwrap()
        .split_once('=')
        .unwrap()
        .1;
    assert!(
        marker.starts_with("[REDACTED") && *masked == grep(marker),
        "{masked}"
    );
    assert_eq!(site.database().sql("SELECT categories FROM runs"), "{}");
    assert_eq!(
        hook(
            &site,
            "PostToolUseFailure",
            json!({"tool_name": "Bash", "error": key})
        ),
        Value::Null
    );
    assert!(
        timeline(&gateway)
            .await
            .contains("The model has seen a secret")
    );
    assert_eq!(
        site.database().sql("SELECT categories FROM runs"),
        r#"{"secret": 1}"#
    );
    assert_eq!(bash(&site, "curl 127.0.0.1:9/other"), "deny");
}

#[tokio::test]
async fn a_write_that_a_checker_objects_to_is_asked_about() {
    let bandit = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/target/clients/checkers/bin/bandit"
    );
    let gateway = Site::new(&format!(
        "checkers = [{{ command = ['{bandit}', '--quiet'] }}]\n{FOLDERS}"
    ))
    .start()
    .await;
    let site = gateway
        .site
        .clone()
        .with("PUBGATE_URL", &gateway.url)
        .with("PUBGATE_TOKEN", &gateway.agent("bot").token);
    let write = |code: &str| {
        let call =
            json!({"tool_name": "Write", "tool_input": {"file_path": "a.py", "content": code}});
        hook(&site, "PreToolUse", call)["hookSpecificOutput"]["permissionDecision"].clone()
    };
    assert_eq!(
        [write("import json"), write("import pickle")],
        [Value::Null, json!("ask")]
    );
}

#[tokio::test]
async fn whatever_goes_wrong_ends_in_a_denial() {
    let gateway = Site::new(FOLDERS).start().await;
    let site = gateway.site.clone().with("PUBGATE_URL", &gateway.url);
    let call = r#"{"session_id": "a", "cwd": "/", "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}"#;
    assert_eq!(fed(&mut site.command(&["hook"]), call).0, 2);
    let site = site.with("PUBGATE_TOKEN", "wrong");
    assert_eq!(bash(&site, "ls"), "deny");
    for input in [
        "",
        "[",
        "{}",
        &call.replace("tool_input", "other"),
        &call.replace("PreToolUse", "Other"),
        &"[".repeat(100_000),
    ] {
        assert_eq!(
            fed(&mut site.command(&["hook"]), input).0,
            2,
            "{input:.100}"
        );
    }
}

#[tokio::test]
async fn other_frameworks_get_the_same_budgets_and_their_steps_are_erased_and_purged() {
    let config = format!("{FOLDERS}agents.bot.run = {{ tool_calls = 1, cost = 0.5 }}");
    let gateway = Site::new(&config).start().await;
    let (site, agent) = (&gateway.site, gateway.agent("bot"));
    let report = async |step: Value| {
        let answer = agent.post("/v1/steps", &step).await.json;
        json!([answer["decision"], answer["ended"]])
    };
    let call = |session: &str| json!({"session_id": session, "kind": "tool_call", "tool": "open", "data": "/export/petra_mueller.pdf"});
    let mut repeated = call("a");
    repeated["id"] = json!(uuid::Uuid::now_v7());
    assert_eq!(
        [
            report(repeated.clone()).await,
            report(repeated).await,
            report(call("a")).await
        ],
        [
            json!([null, null]),
            json!([null, null]),
            json!(["deny", "tool_calls"])
        ]
    );
    let cost = json!({"session_id": "b", "kind": "cost", "cost": 0.3});
    assert_eq!(
        [
            report(cost.clone()).await,
            report(cost).await,
            report(call("b")).await
        ],
        [
            json!([null, null]),
            json!([null, "cost"]),
            json!(["deny", "cost"])
        ]
    );
    for bad in [
        json!({"session_id": "b", "kind": "cost", "cost": -1}),
        json!({"session_id": "b", "kind": "connection"}),
        json!({"kind": "prompt"}),
    ] {
        assert!(
            (400..500).contains(&agent.post("/v1/steps", &bad).await.status),
            "{bad}"
        );
    }

    let count = |what: &str| {
        site.database()
            .sql(&format!("SELECT count({what}) FROM steps"))
    };
    site.run(&["subject", "erase", "Petra Müller", "--yes"]);
    assert_eq!([count("*"), count("sealed_text")], ["5", "2"]);
    site.reload(&format!("retention.content = '1s'\n{config}"));
    eventually("the purge", async || (count("*") == "0").then_some(())).await;
    assert_eq!(site.database().sql("SELECT count(*) FROM runs"), "2");
}

#[test]
fn init_keeps_what_the_settings_have_and_adds_its_entries_once() {
    let site = Site::trial();
    let (settings, project) = (site.path(".claude/settings.json"), site.path(""));
    let init = || site.try_run(&["init", "claude-code", project.to_str().unwrap()]);
    let read = |path| serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap();
    let own = json!({"matcher": "Edit", "hooks": [{"type": "command", "command": "lint"}]});
    fs::create_dir(site.path(".claude")).unwrap();
    fs::write(
        &settings,
        format!(
            "\u{feff}{}\r\n",
            json!({"model": "m", "hooks": {"PreToolUse": [own]}})
        ),
    )
    .unwrap();
    fs::write(site.path(".mcp.json"), "{broken").unwrap();
    assert!(
        init().unwrap_err().contains("nothing was changed")
            && !fs::read_to_string(&settings).unwrap().contains("pubgate")
    );
    fs::write(site.path(".mcp.json"), r#"{"mcpServers": {"docs": {}}}"#).unwrap();
    init().unwrap();
    assert_eq!(init().unwrap(), "It is set up already.");
    let (merged, servers) = (read(settings), read(site.path(".mcp.json")));
    assert_eq!(
        merged["hooks"]["PreToolUse"],
        json!([own, merged["hooks"]["PostToolUse"][0]])
    );
    assert_eq!(
        (&merged["model"], &servers["mcpServers"]),
        (
            &json!("m"),
            &json!({"docs": {}, "pubgate": {"command": "pubgate", "args": ["mcp"]}})
        )
    );
}
