//! Slow clients, many clients and huge bodies.

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::gateway::FOLDERS;
use crate::support::{EMAIL, Gateway, Reply, Site, eventually};

async fn open(gateway: &Gateway, start: &str) -> TcpStream {
    let mut stream = TcpStream::connect(gateway.url.trim_start_matches("http://"))
        .await
        .unwrap();
    let _ = stream.write_all(start.as_bytes()).await;
    stream
}

async fn status_on(stream: &mut TcpStream) -> Option<String> {
    let mut line = [0; 12];
    stream.read_exact(&mut line).await.ok()?;
    Some(String::from_utf8_lossy(&line[9..]).into_owned())
}

/// Takes 50 connections.
async fn small_gateway() -> Gateway {
    Site::new(FOLDERS)
        .try_start_within(&["sh", "-c", r#"ulimit -n 100; exec "$@""#, "sh"], &[])
        .await
        .unwrap()
}

#[tokio::test]
async fn clients_that_never_finish_their_requests_lock_nobody_out() {
    let gateway = small_gateway().await;
    let agent = gateway.agent("bot");
    let form = "POST /sign-in HTTP/1.1\r\nhost: x\r\ncontent-type: application/x-www-form-urlencoded\r\ncontent-length: 99\r\n\r\nname=";
    for start in ["", "GET /livez HTTP/1.1\r\nhost:", form] {
        let mut slow = Vec::new();
        for _ in 0..60 {
            slow.push(open(&gateway, start).await);
        }
        // Well before any of them would run into a time limit.
        let get_in = eventually("a place", async || {
            status_on(&mut open(&gateway, "GET /livez HTTP/1.1\r\nhost: x\r\n\r\n").await)
                .await
                .filter(|status| status == "200")
        });
        tokio::time::timeout(std::time::Duration::from_secs(25), get_in)
            .await
            .unwrap();
    }
    assert_eq!(
        agent.publish("notes", json!({"text": "Alles grün."})).await["state"],
        "verified"
    );
}

#[tokio::test]
async fn past_the_limit_of_connections_the_answer_is_503_and_those_that_wait_keep_their_places() {
    let gateway = small_gateway().await;
    let (agent, reviewer) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    let held = agent.publish("notes", json!({"text": EMAIL})).await;
    let wait = format!(
        "GET /v1/drafts/{}?wait=60 HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {}\r\n\r\n",
        held["id"].as_str().unwrap(),
        agent.token
    );
    let mut waiting = Vec::new();
    for _ in 0..49 {
        waiting.push(open(&gateway, &wait).await);
    }
    // One of these can take the place of the agent's idle connection.
    let (mut last, mut refused) = (open(&gateway, &wait).await, open(&gateway, &wait).await);
    assert_eq!(status_on(&mut refused).await.unwrap(), "503");

    waiting.truncate(40);
    let _ = last.shutdown().await;
    let approve = async || {
        reviewer
            .request(
                reqwest::Method::POST,
                &format!("/v1/drafts/{}/approve", held["id"].as_str().unwrap()),
            )
            .json(&json!({"action_hash": held["action_hash"]}))
            .send()
            .await
            .ok()
            .filter(|answer| answer.status() == 200)
    };
    eventually("the approval", approve).await;
    for stream in &mut waiting {
        assert_eq!(status_on(stream).await.unwrap(), "200");
    }
}

#[tokio::test]
async fn large_bodies_share_a_limit_that_small_drafts_do_not_feel() {
    let gateway = Site::new(FOLDERS).start().await;
    let agent = gateway.agent("bot");
    let head = format!(
        "POST /v1/drafts HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {}\r\ncontent-length: 40000000\r\n\r\n",
        agent.token
    );
    let (mut uploads, most) = (Vec::new(), " ".repeat(39_000_000));
    for _ in 0..3 {
        uploads.push(open(&gateway, &format!("{head}{most}")).await);
    }
    let answers = uploads.iter_mut().map(|upload| Box::pin(status_on(upload)));
    assert_eq!(
        futures_util::future::select_all(answers).await.0.unwrap(),
        "503"
    );
    assert_eq!(
        agent.publish("notes", json!({"text": "Alles grün."})).await["state"],
        "verified"
    );

    drop(uploads);
    let padded = format!(r#"{most}{{"destination": "notes", "content": {{"text": "Lang."}}}}"#);
    let send = async || {
        agent
            .request(reqwest::Method::POST, "/v1/drafts")
            .body(padded.clone())
            .send()
            .await
            .ok()
            .filter(|answer| answer.status() == 202)
    };
    eventually("room again", send).await;
}

#[tokio::test]
async fn millions_of_tiny_values_are_refused_before_they_are_parsed() {
    let gateway = Site::new(FOLDERS).start().await;
    let agent = gateway.agent("bot");
    let body = format!(
        r#"{{"destination": "notes", "content": {{"a": [{}0]}}}}"#,
        "0,".repeat(10_000_000)
    );
    assert_eq!(
        Reply::to(
            agent
                .request(reqwest::Method::POST, "/v1/drafts")
                .body(body)
        )
        .await
        .problem(),
        (413, "too_large")
    );
    let status = std::fs::read_to_string(format!("/proc/{}/status", gateway.pid())).unwrap();
    let peak_kilobytes: usize = status
        .split_once("VmHWM:")
        .unwrap()
        .1
        .split_whitespace()
        .next()
        .unwrap()
        .parse()
        .unwrap();
    assert!(peak_kilobytes < 400_000, "{peak_kilobytes}");

    // Commas in a text are no values, whatever escapes stand before them.
    let text = format!(r#"\" \\{}"#, ", ".repeat(210_000));
    assert_eq!(
        agent
            .post(
                "/v1/dry-runs",
                &json!({"destination": "notes", "content": {"a": "\\", "text": text}})
            )
            .await
            .status,
        200
    );
}
