//! The sandbox, the hook, and the checks on generated code.

mod code;
mod hook;
mod sandbox;

use std::io::Write;
use std::process::{Command, Stdio};

use crate::support::{Gateway, Visitor};

/// Its status, and all that it printed: standard output first.
fn fed(command: &mut Command, input: &str) -> (i32, String) {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

/// The page of the latest run, as a new admin sees it.
async fn timeline(gateway: &Gateway) -> String {
    gateway.person("olga", "admin");
    let run = gateway
        .site
        .database()
        .sql("SELECT id FROM runs ORDER BY id DESC LIMIT 1");
    Visitor::sign_in(gateway, "olga")
        .await
        .get(&format!("/admin/runs/{run}"))
        .await
        .text
}
