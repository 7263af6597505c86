//! What the data protection officer relies on.

mod erasure;
mod flows;
mod reports;
mod retention;
mod trail;

use serde_json::Value;

use crate::support::{Client, Site, clients};

/// A report, whatever the command's exit status.
fn report(site: &Site, arguments: &[&str]) -> Value {
    let output = site
        .command(&[arguments, &["--format", "json"]].concat())
        .output()
        .unwrap();
    serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

fn column<'a>(table: &'a Value, name: &str) -> Vec<&'a Value> {
    table
        .as_array()
        .unwrap()
        .iter()
        .map(|row| &row[name])
        .collect()
}

fn found(site: &Site, text: &str) -> Vec<Value> {
    column(
        &report(site, &["subject", "find", text])["drafts"],
        "draft_id",
    )
    .into_iter()
    .cloned()
    .collect()
}

fn flows(site: &Site, options: &[&str]) -> Vec<Value> {
    let lines = site.run(&[&["export", "flows", "--format", "jsonl"], options].concat());
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// What openpyxl reads of the command's workbook: by sheet, rows of `type:value`.
fn workbook(site: &Site, arguments: &[&str]) -> Value {
    let file = site.path("report.XLSX");
    site.run(&[arguments, &["--output", file.to_str().unwrap()]].concat());
    serde_json::from_str(&clients::run(
        "tests/clients/read_workbook.py",
        &[("WORKBOOK", file.to_str().unwrap())],
    ))
    .unwrap()
}

async fn approved(agent: &Client, reviewer: &Client, request: Value) -> Value {
    let held = agent.ask(request).await.json;
    let reply = reviewer
        .act(
            "approve",
            &held,
            serde_json::json!({"action_hash": held["action_hash"]}),
        )
        .await;
    assert_eq!(reply.status, 200, "{held} {}", reply.text);
    agent
        .get(&format!(
            "/v1/drafts/{}?wait=60",
            held["id"].as_str().unwrap()
        ))
        .await
        .json
}
