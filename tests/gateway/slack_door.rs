//! The Slack-compatible door, with Slack's own clients.

use reqwest::Method;
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};

use crate::support::client::http;
use crate::support::{EMAIL, Fake, Fault, Reply, api_key, clients, eventually};

/// The messages and webhook posts that reach Slack when the script runs.
async fn published_by(script: &str) -> (Vec<String>, usize) {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let (token, key) = (gateway.agent("bot").token, api_key());
    clients::run(
        script,
        &[
            ("PUBGATE_URL", &gateway.url),
            ("PUBGATE_TOKEN", &token),
            ("HELD_TEXT", EMAIL),
            ("BLOCKED_TEXT", &key),
        ],
    );
    assert_eq!(
        gateway
            .site
            .database()
            .sql("SELECT count(sealed_bytes) FROM uploads"),
        "0"
    );
    let records = fake.records();
    assert!(!format!("{:?}", records.messages).contains(&token));
    (
        records
            .messages
            .iter()
            .map(|message| message["text"].as_str().unwrap().to_owned())
            .collect(),
        records.hooks.len(),
    )
}

#[tokio::test]
async fn pythons_clients_work_with_only_a_new_url_and_token() {
    let expected = ["python, updated", "python file", "async", "async file"];
    assert_eq!(
        published_by("tests/clients/slack_client.py").await,
        (expected.map(String::from).to_vec(), 1)
    );
}

#[tokio::test]
async fn nodes_clients_work_with_only_a_new_url_and_token() {
    assert_eq!(
        published_by("tests/clients/slack_client.js").await,
        (vec!["node, updated".into(), "node file".into()], 1)
    );
}

#[tokio::test]
async fn a_client_that_is_cut_off_and_sends_again_much_later_causes_one_post() {
    let fake = Fake::start().await;
    let site = fake.site("");
    let (one, two) = (site.start().await, site.start().await);
    let agent = one.agent("bot");
    let post = async |text| {
        agent
            .at(&two)
            .post(
                "/slack/team/api/chat.postMessage",
                &json!({"channel": "C1", "text": text}),
            )
            .await
            .json
    };

    fake.fail_next(Fault::Stall);
    let (mut connection, body) = (
        TcpStream::connect(&one.url["http://".len()..])
            .await
            .unwrap(),
        format!("channel=C1&text=rot&token={}", agent.token),
    );
    let head = format!(
        "POST /slack/team/api/chat.postMessage HTTP/1.1\r\nhost: x\r\ncontent-type: application/x-www-form-urlencoded\r\ncontent-length: {}",
        body.len()
    );
    connection
        .write_all(format!("{head}\r\n\r\n{body}").as_bytes())
        .await
        .unwrap();
    fake.until("the write", |records| records.writes == 1).await;
    drop(connection);
    fake.release();
    post("grün").await;
    site.database()
        .sql("UPDATE drafts SET created_at = created_at - interval '20 minutes'");
    assert_eq!(post("rot").await["ts"], fake.records().messages[0]["ts"]);
    assert_eq!(fake.records().messages.len(), 2);

    // That caller has its answer now, so the same words are a new message.
    post("rot").await;
    assert_eq!(fake.records().messages.len(), 3);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_real_client_whose_answer_is_lost_resends_by_itself_and_causes_one_post() {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let (relay, behind) = (
        TcpListener::bind("127.0.0.1:0").await.unwrap(),
        gateway.url["http://".len()..].to_owned(),
    );
    let url = format!("http://{}", relay.local_addr().unwrap());
    tokio::spawn(async move {
        for is_first in [true].into_iter().chain(std::iter::repeat(false)) {
            let (mut client, mut server) = (
                relay.accept().await.unwrap().0,
                TcpStream::connect(&behind).await.unwrap(),
            );
            tokio::spawn(async move {
                if is_first {
                    let ((from_server, mut to_server), first_byte) = (server.split(), &mut [0]);
                    let mut from_server = from_server;
                    tokio::select! { _ = tokio::io::copy(&mut client, &mut to_server) => {}, _ = from_server.peek(first_byte) => {} }
                } else {
                    let _ = tokio::io::copy_bidirectional(&mut client, &mut server).await;
                }
            });
        }
    });
    let token = gateway.agent("bot").token;
    tokio::task::block_in_place(|| {
        clients::run(
            "examples/slack.py",
            &[
                ("PUBGATE_URL", &url),
                ("PUBGATE_TOKEN", &token),
                ("CHANNEL", "C1"),
            ],
        )
    });
    assert_eq!(
        (
            fake.records().messages.len(),
            gateway
                .site
                .database()
                .sql("SELECT count(*) FROM events WHERE kind = 'draft.joined'")
        ),
        (1, "1".into())
    );
    tokio::task::block_in_place(|| {
        clients::run(
            "examples/slack.js",
            &[
                ("PUBGATE_URL", &gateway.url),
                ("PUBGATE_TOKEN", &token),
                ("CHANNEL", "C2"),
            ],
        )
    });
    assert_eq!(fake.records().messages.len(), 2);
}

#[tokio::test]
async fn a_held_message_that_is_sent_again_after_its_approval_gets_its_ts() {
    let fake = Fake::start().await;
    let gateway = fake
        .site("agents.bot.budget.drafts_per_hour = 3")
        .start()
        .await;
    let (agent, reviewer) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    let post = async |text: &str| {
        Reply::to(
            agent
                .request(Method::GET, "/slack/team/api/chat.postMessage")
                .query(&[("channel", "C1"), ("text", text)]),
        )
        .await
    };
    let held = reviewer
        .read(&json!({"id": post(EMAIL).await.json["draft_id"]}))
        .await;
    reviewer.decide("approve", &held).await;
    eventually("the message", async || {
        fake.records().messages.first().cloned()
    })
    .await;
    post("anderes").await;
    assert_eq!(
        post(EMAIL).await.json["ts"],
        fake.records().messages[0]["ts"]
    );

    fake.fail_next(Fault::Refuse(
        200,
        r#"{"ok": false, "error": "is_archived"}"#,
    ));
    assert_eq!(post("drei").await.json["error"], "is_archived");
    let over = post("vier").await;
    assert!(
        over.status == 429
            && over.json["error"] == "ratelimited"
            && over.headers.contains_key("retry-after")
    );
    let stranger = Reply::to(
        http()
            .post(format!("{}/slack/alerts/webhook/wrong", gateway.url))
            .json(&json!({"text": "x"})),
    )
    .await;
    assert_eq!((stranger.status, fake.records().messages.len()), (401, 2));
}

#[tokio::test]
async fn what_is_not_sent_as_asked_is_never_answered_with_ok() {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let token = gateway.agent("bot").token;
    let call = async |method: &str, arguments: serde_json::Value| {
        let url = format!("{}/slack/team/api/{method}", gateway.url);
        Reply::to(http().post(url).bearer_auth(&token).json(&arguments))
            .await
            .json
    };
    let upload = call(
        "files.getUploadURLExternal",
        json!({"filename": "a.txt", "length": 5}),
    )
    .await;
    Reply::to(
        http()
            .post(upload["upload_url"].as_str().unwrap())
            .body("Hallo"),
    )
    .await;
    let complete = async |comment: &str| {
        call("files.completeUploadExternal", json!({"files": [{"id": upload["file_id"]}], "channel_id": "C1", "initial_comment": comment})).await
    };
    let first = complete("Anbei").await;
    assert!(first["ok"] == true && complete("Anbei").await == first);
    assert_eq!(complete("Anders").await["error"], "file_already_completed");
    assert_eq!(
        call(
            "chat.scheduleMessage",
            json!({"channel": "C1", "text": "Gestern", "post_at": 1})
        )
        .await["error"],
        "time_in_past"
    );
    assert_eq!(fake.records().messages.len(), 1);
}
