//! What the tests share. Each test has its own gateway, database and fakes.

pub mod browser;
pub mod client;
pub mod clients;
pub mod fake;
mod fake_slack;
pub mod gateway;
pub mod mail;
pub mod postgres;
pub mod provider;
mod visitor;
pub mod wordpress;

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rand::distr::{Alphanumeric, SampleString};

pub use client::{Client, Reply};
pub use fake::{Fake, Fault};
pub use gateway::{Gateway, Site};
pub use visitor::Visitor;

pub const EMAIL: &str = "eva.huber@kunde.example";

pub fn random_text(length: usize) -> String {
    Alphanumeric.sample_string(&mut rand::rng(), length)
}

/// Shaped like a provider's key, and never issued.
pub fn api_key() -> String {
    format!("sk-ant-api03-{}AA", random_text(93))
}

/// A PNG of one pixel, with `comment` in a text chunk.
pub fn png(comment: &str) -> Vec<u8> {
    let chunk = |body: &[u8]| {
        [
            &(body.len() as u32 - 4).to_be_bytes(),
            body,
            &crc32fast::hash(body).to_be_bytes(),
        ]
        .concat()
    };
    let pixels = b"IDAT\x78\x01\x01\x02\x00\xfd\xff\x00\x80\x00\x82\x00\x81";
    let chunks = [
        chunk(b"IHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0"),
        chunk(format!("tEXtComment\0{comment}").as_bytes()),
        chunk(pixels),
        chunk(b"IEND"),
    ];
    [b"\x89PNG\r\n\x1a\n", &chunks.concat()[..]].concat()
}

/// An entry of a draft's `files`.
pub fn file(name: &str, bytes: &[u8]) -> serde_json::Value {
    serde_json::json!({"name": name, "base64": base64::Engine::encode(&base64::prelude::BASE64_STANDARD, bytes)})
}

/// For programs that cannot be handed a listener.
pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
}

/// Polls until `probe` gives something. The deadline only keeps a failure from hanging.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(value) = probe().await {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

/// Starts a script that serves until its standard input closes, which it does when the tests end
/// in any way. Returns the lines that it prints once it is ready.
#[expect(clippy::zombie_processes, reason = "it is meant to outlive every test")]
fn serve_until_exit(command: &mut Command, lines: usize) -> Vec<String> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .process_group(0)
        .spawn()
        .unwrap();
    std::mem::forget(child.stdin.take());
    let printed: Vec<_> = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .take(lines)
        .map(Result::unwrap)
        .collect();
    assert_eq!(
        printed.len(),
        lines,
        "{command:?} did not start; `make test` installs what it needs"
    );
    printed
}

fn script(name: &str) -> String {
    format!(
        "{}/tests/gateway/support/{name}",
        env!("CARGO_MANIFEST_DIR")
    )
}
