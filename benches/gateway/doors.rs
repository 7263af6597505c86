//! One draft after another through each way in, at the usual size and at ten times that.
//!
//! Slack and WordPress are in shadow mode, so their own time is left out.

use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::rig::Rig;
use crate::support::file;
use crate::wire::Line;
use crate::{report, spread, texts};

const ROUNDS: usize = 200;

pub async fn run() {
    let rig = Rig::start().await;
    for bytes in [1000, 10_000] {
        over_http(&rig, bytes).await;
        commands(&rig, bytes).await;
        through_sql(&rig, bytes).await;
        println!();
    }
    large(&rig).await;
    rig.gateway.stop().await;
}

fn native(text: &str) -> Value {
    json!({"destination": "crm", "content": {"text": text}})
}

async fn over_http(rig: &Rig, bytes: usize) {
    let bearer = rig.authorization();
    let basic = format!(
        "authorization: Basic {}\r\n",
        BASE64_STANDARD.encode(format!("bot:{}", rig.token))
    );
    let mcp = format!("{bearer}accept: application/json, text/event-stream\r\n");
    type Request = fn(&str) -> Value;
    let doors: [(&str, &str, &str, Request, &str); 6] = [
        (
            "Native, to the verdict",
            "/v1/drafts",
            &bearer,
            native,
            "allow",
        ),
        (
            "Native, to the delivery",
            "/v1/drafts?wait=10",
            &bearer,
            native,
            "accepted",
        ),
        ("A dry run", "/v1/dry-runs", &bearer, native, "allow"),
        (
            "Slack",
            "/slack/chat/api/chat.postMessage",
            &bearer,
            |text| json!({"channel": "C1", "text": text, "split": true}),
            "shadow",
        ),
        (
            "WordPress",
            "/wordpress/press/wp-json/wp/v2/posts",
            &basic,
            |text| json!({"title": "Neu", "content": text}),
            "shadow",
        ),
        (
            "MCP, to the delivery",
            "/mcp",
            &mcp,
            |text| json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "submit_draft", "arguments": native(text)}}),
            "accepted",
        ),
    ];
    let mut line = Line::to(&rig.gateway.url).await;
    for (door, (name, path, headers, request, expected)) in doors.into_iter().enumerate() {
        let mut times = Vec::new();
        for round in 0..ROUNDS {
            let (body, began) = (
                request(&texts::of_length(bytes, door * ROUNDS + round)).to_string(),
                Instant::now(),
            );
            let answer = line.post(path, headers, &body).await;
            times.push(began.elapsed());
            let answer = String::from_utf8_lossy(answer);
            assert!(answer.contains(expected), "{answer}");
        }
        report(&format!("{name}, {} kB", bytes / 1000), spread(times));
    }
}

async fn commands(rig: &Rig, bytes: usize) {
    let site = rig
        .gateway
        .site
        .clone()
        .with("PUBGATE_URL", &rig.gateway.url)
        .with("PUBGATE_TOKEN", &rig.token);
    for (arguments, site) in [
        (&["submit", "crm", "-"][..], site.clone()),
        (&["scan"], site.without("PUBGATE_CONFIG")),
    ] {
        let time = move |round| {
            let text = texts::of_length(bytes, 10 * ROUNDS + round);
            let (input, began) = (
                if arguments == ["scan"] {
                    text
                } else {
                    json!({"text": text}).to_string()
                },
                Instant::now(),
            );
            let mut child = site
                .command(arguments)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            child
                .stdin
                .take()
                .unwrap()
                .write_all(input.as_bytes())
                .unwrap();
            assert_ne!(child.wait().unwrap().code(), Some(2), "{arguments:?}");
            began.elapsed()
        };
        // On another thread, since the receiver shares this one.
        let times = tokio::task::spawn_blocking(move || (0..50).map(time).collect())
            .await
            .unwrap();
        report(
            &format!("`pubgate {}`, {} kB", arguments[0], bytes / 1000),
            spread(times),
        );
    }
}

async fn through_sql(rig: &Rig, bytes: usize) {
    let mut database = rig.database().await;
    let become_agent = "DO $$ BEGIN IF to_regrole('bot') IS NULL THEN CREATE ROLE bot; END IF; END $$; SET ROLE bot";
    sqlx::raw_sql(become_agent)
        .execute(&mut database)
        .await
        .unwrap();
    let (count, began) = (2000, Instant::now());
    for round in 0..count {
        let submit = sqlx::query("SELECT pubgate.submit_draft('crm', $1)");
        submit
            .bind(json!({"text": texts::of_length(bytes, 20 * ROUNDS + round)}))
            .execute(&mut database)
            .await
            .unwrap();
    }
    let call = began.elapsed() / count as u32;
    rig.drain().await;
    report(
        &format!("SQL, {} kB", bytes / 1000),
        format!(
            "a call {call:.2?}, {:.0} delivered a second",
            count as f64 / began.elapsed().as_secs_f64()
        ),
    );
}

async fn large(rig: &Rig) {
    let contacts = |bytes: usize| {
        String::from_iter(
            (0..bytes / 50)
                .map(|row| format!("{row:07};Petra Gruber;kontakt{row:07}@kunde.example\n")),
        )
    };
    let attached = |name, text: String| json!({"destination": "chat", "content": {"channel": "C1", "text": "Anbei"}, "files": [file(name, text.as_bytes())]});
    let mut line = Line::to(&rig.gateway.url).await;
    for (name, request) in [
        ("200 kB of text", native(&texts::of_length(200_000, 1))),
        ("2 MB of text", native(&texts::of_length(2_000_000, 2))),
        (
            "A text file of 2.5 MB",
            attached("notes.txt", texts::of_length(2_500_000, 3)),
        ),
        (
            "A text file of 25 MB",
            attached("notes.txt", texts::of_length(25_000_000, 4)),
        ),
        (
            "A list of contacts of 2.5 MB",
            attached("list.csv", contacts(2_500_000)),
        ),
        (
            "A list of contacts of 25 MB",
            attached("list.csv", contacts(25_000_000)),
        ),
    ] {
        let (body, began) = (request.to_string(), Instant::now());
        line.post("/v1/drafts?wait=60", &rig.authorization(), &body)
            .await;
        report(
            name,
            format!("{:>8.2?}   memory {}", began.elapsed(), rig.memory()),
        );
    }
    tokio::time::sleep(Duration::from_secs(15)).await;
    report("Memory, 15 seconds later", rig.memory());
}
