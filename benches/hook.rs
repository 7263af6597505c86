//! What `pubgate hook` adds to a tool call: the whole process, against a trial gateway and then without one.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

const ROUNDS: usize = 200;

fn main() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let pubgate = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pubgate"));
        command
            .args(arguments)
            .env("PUBGATE_DATA_DIR", folder.path().join("data"))
            .env("HOME", folder.path());
        command
    };
    let mut gateway = pubgate(&["serve", "--listen", "127.0.0.1:0"])
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()?;
    let mut log = BufReader::new(gateway.stderr.take().expect("it is piped"))
        .lines()
        .map_while(Result::ok);
    let url = log
        .find_map(|line| Some(line.split_once("Listening on ")?.1.to_owned()))
        .expect("the gateway starts");
    let token = String::from_utf8(
        pubgate(&["token", "create", "--agent", "demo"])
            .output()?
            .stdout,
    )?;

    let (source, script) = (
        include_str!("../src/guard/checkers.rs"),
        include_str!("secrets/compare.py"),
    );
    let events = [
        (
            "a shell command",
            json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "cd src && git log --oneline | head -5"}}),
        ),
        (
            "writing a Python file",
            json!({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": "a.py", "content": script}}),
        ),
        (
            "a result",
            json!({"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_response": source}),
        ),
        (
            "a long result",
            json!({"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_response": source.repeat(30)}),
        ),
    ];
    let measure = |when: &str, name: &str, mut event: Value| {
        (event["session_id"], event["cwd"]) = (json!("bench"), json!(folder.path()));
        let (input, mut times) = (event.to_string(), Vec::new());
        for _ in 0..ROUNDS {
            let began = Instant::now();
            let mut hook = pubgate(&["hook"])
                .env("PUBGATE_URL", &url)
                .env("PUBGATE_TOKEN", &token)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .spawn()?;
            hook.stdin
                .take()
                .expect("it is piped")
                .write_all(input.as_bytes())?;
            anyhow::ensure!(hook.wait()?.success(), "the hook has failed");
            times.push(began.elapsed());
        }
        times.sort();
        println!(
            "{when}, {name} ({} bytes): median {:.1?}, p99 {:.1?}",
            input.len(),
            times[ROUNDS / 2],
            times[ROUNDS * 99 / 100]
        );
        Ok(())
    };
    let measure_all = |when| {
        events
            .iter()
            .try_for_each(|(name, event)| measure(when, name, event.clone()))
    };
    let measured = measure_all("gateway up");
    kill(Pid::from_raw(gateway.id().cast_signed()), Signal::SIGTERM)?;
    gateway.wait()?;
    measured.and_then(|()| measure_all("gateway away"))
}
