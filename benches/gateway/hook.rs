//! What `pubgate hook` adds to a tool call: the whole process, with a gateway and then without one.

use std::io::Write;
use std::process::Stdio;
use std::time::Instant;

use serde_json::json;

use crate::rig::Rig;
use crate::{report, spread};

pub async fn run() {
    let rig = Rig::start().await;
    let home = rig.gateway.site.path("");
    let site = rig
        .gateway
        .site
        .clone()
        .with("PUBGATE_URL", &rig.gateway.url)
        .with("PUBGATE_TOKEN", &rig.token)
        .with("HOME", home.to_str().unwrap());
    let (source, script) = (
        include_str!("../../src/guard/checkers.rs"),
        include_str!("../secrets/compare.py"),
    );
    let before = |tool, input| json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input});
    let after = |result: String| json!({"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_response": result});
    let events = [
        (
            "Before a shell command",
            before(
                "Bash",
                json!({"command": "cd src && git log --oneline | head -5"}),
            ),
        ),
        (
            "Before writing Python",
            before("Write", json!({"file_path": "a.py", "content": script})),
        ),
        (
            "Before writing Python",
            before(
                "Write",
                json!({"file_path": "a.py", "content": script.repeat(10)}),
            ),
        ),
        ("A result", after(source.to_owned())),
        ("A result", after(source.repeat(30))),
    ];
    let measure = |when: &str| {
        for (name, mut event) in events.clone() {
            (event["session_id"], event["cwd"]) = (json!("bench"), json!(home));
            let input = event.to_string();
            let time = |_| {
                let began = Instant::now();
                let mut hook = site
                    .command(&["hook"])
                    .stdin(Stdio::piped())
                    .stdout(Stdio::null())
                    .spawn()
                    .unwrap();
                hook.stdin
                    .take()
                    .unwrap()
                    .write_all(input.as_bytes())
                    .unwrap();
                assert!(hook.wait().unwrap().success());
                began.elapsed()
            };
            report(
                &format!("{name}, {} kB{when}", input.len() / 1000),
                spread((0..200).map(time).collect()),
            );
        }
    };
    measure("");
    rig.gateway.stop().await;
    measure(", with the gateway away");
}
