//! Destinations that cannot be read back.

use aws_lc_rs::hmac;
use base64::prelude::{BASE64_STANDARD, Engine};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::client::id;
use crate::support::{Fake, Fault, eventually, free_port};

#[tokio::test]
async fn a_webhook_gets_the_content_unchanged_and_signed() {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let content = r#"{"z":"Grüße","a":[123456789012345678901234567890,0.10,null]}"#;
    let draft = gateway
        .agent("bot")
        .publish("crm", serde_json::from_str(content).unwrap())
        .await;
    assert_eq!(draft["state"], "accepted");

    let (headers, body) = fake.records().hooks[0].clone();
    let header = |name: &str| headers[name].to_str().unwrap();
    assert_eq!((body.as_str(), header("webhook-id")), (content, id(&draft)));
    let signed = format!(
        "{}.{}.{body}",
        header("webhook-id"),
        header("webhook-timestamp")
    );
    let signature = BASE64_STANDARD
        .decode(header("webhook-signature").strip_prefix("v1,").unwrap())
        .unwrap();
    hmac::verify(
        &hmac::Key::new(hmac::HMAC_SHA256, &fake.signing_key),
        signed.as_bytes(),
        &signature,
    )
    .unwrap();
}

#[tokio::test]
async fn each_answer_is_sorted_and_only_a_certain_failure_is_retried() {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let agent = gateway.agent("bot");
    let cases = [
        ("crm", Fault::WriteThen(500, ""), "unknown", 1),
        ("crm", Fault::WriteThen(303, ""), "unknown", 1),
        (
            "crm",
            Fault::WriteThen(200, "x".repeat(2 << 20).leak()),
            "unknown",
            1,
        ),
        ("crm", Fault::Refuse(307, ""), "failed", 1),
        ("crm", Fault::Refuse(422, "no such customer"), "failed", 1),
        ("alerts", Fault::WriteThen(200, "ok"), "accepted", 1),
        (
            "alerts",
            Fault::WriteThen(500, "rollup_error"),
            "unknown",
            1,
        ),
        ("alerts", Fault::WriteThen(200, "<html>"), "unknown", 1),
        (
            "alerts",
            Fault::Refuse(410, "channel_is_archived"),
            "failed",
            1,
        ),
        // Last, so that the pause would give any wrong retry above the time to show.
        ("crm", Fault::Refuse(429, ""), "accepted", 2),
    ];
    let mut expected_writes = 0;
    for (index, (destination, fault, state, writes)) in cases.into_iter().enumerate() {
        fake.fail_next(fault);
        let draft = agent
            .publish(destination, json!({"text": format!("Fall {index}")}))
            .await;
        expected_writes += writes;
        assert_eq!(
            (&draft["state"], fake.records().writes),
            (&json!(state), expected_writes),
            "case {index}"
        );
    }
    assert!(
        !gateway.site.database().contains("no such customer")
            && !gateway.log().contains("no such customer")
    );
    assert_eq!(
        agent
            .publish("alerts", json!({"text": "x", "channel": "#general"}))
            .await["state"],
        "blocked"
    );
}

#[tokio::test]
async fn a_timeout_is_unknown() {
    let fake = Fake::start().await;
    let slow = format!(
        "destinations.slow = {{ kind = 'webhook', audience = 'internal', url = '{}/hook/x', secret.env = 'SIGNING', timeout_seconds = 1 }}",
        fake.url
    );
    let gateway = fake
        .site(&format!("{slow}\nagents.other.destinations = ['slow']"))
        .start()
        .await;
    fake.fail_next(Fault::Stall);
    let draft = gateway.agent("other").publish("slow", json!({})).await;
    assert_eq!(
        (&draft["state"], &draft["problem"]["code"]),
        (&json!("unknown"), &json!("timed_out"))
    );
}

#[tokio::test]
async fn drafts_wait_for_a_destination_that_is_down_and_its_url_stays_secret() {
    let (fake, port) = (Fake::start().await, free_port());
    let gateway = fake
        .site("")
        .with(
            "SLACK_URL",
            &format!("http://127.0.0.1:{port}/hook/{}", fake.token),
        )
        .start()
        .await;
    let agent = gateway.agent("bot");
    let draft = agent.submit("alerts", json!({"text": "Hallo"})).await;
    let has_failed = |draft: &Value| draft["problem"]["code"] == "unreachable";
    let waiting = eventually("a failed attempt", async || {
        Some(agent.read(&draft).await).filter(has_failed)
    })
    .await;
    assert!(!format!("{waiting}{}", gateway.log()).contains(&fake.token));
    assert_eq!(agent.publish("crm", json!({})).await["state"], "accepted");

    let revived = Fake::start_on(port).await;
    agent.until(&draft, "accepted").await;
    assert_eq!(revived.records().writes, 1);
}

#[tokio::test]
async fn sigterm_waits_for_a_send_in_flight() {
    let fake = Fake::start().await;
    let site = fake.site("");
    let gateway = site.start().await;
    fake.fail_next(Fault::Stall);
    let draft = gateway.agent("bot").submit("crm", json!({})).await;
    fake.until("the write", |records| records.writes == 1).await;
    assert!(site.run(&["stop"]).ends_with(&format!(
        "in flight: 1.\n  {}",
        crate::support::client::id(&draft)
    )));

    gateway.signal(Signal::SIGTERM);
    eventually("the drain", async || {
        gateway.log().contains("Finishing").then_some(())
    })
    .await;
    fake.release();
    assert!(gateway.exit_status().await.success());
    assert_eq!(site.database().sql("SELECT state FROM drafts"), "accepted");
}

#[tokio::test]
async fn an_error_page_that_repeats_the_credential_does_not_hand_it_to_the_agent() {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    fake.fail_next(Fault::Refuse(
        404,
        format!("Cannot POST /hook/{}", fake.token).leak(),
    ));
    let draft = gateway
        .agent("bot")
        .publish("alerts", json!({"text": "Hallo"}))
        .await;
    assert_eq!(
        draft["problem"]["detail"],
        "HTTP 404 Cannot POST /hook/[REDACTED:registered_secret]"
    );
}

#[tokio::test]
async fn a_receiver_that_deduplicates_is_tried_again_under_the_same_id() {
    let fake = Fake::start().await;
    let site = fake.site("");
    let gateway = site
        .clone()
        .with_config(&site.config().replace(
            r#"kind = "webhook","#,
            r#"kind = "webhook", deduplicates = true,"#,
        ))
        .start()
        .await;
    let agent = gateway.agent("bot");
    fake.fail_next(Fault::HangUp {
        after_writing: true,
    });
    let draft = agent.submit("crm", json!({"n": 1})).await;
    agent.until(&draft, "accepted").await;
    let ids: Vec<_> = fake
        .records()
        .hooks
        .iter()
        .map(|(headers, _)| headers["webhook-id"].clone())
        .collect();
    assert_eq!(ids, [draft["id"].as_str().unwrap(); 2]);

    // The refusal may be of the repeat, so it does not prove that nothing arrived.
    fake.fail_next(Fault::WriteThen(500, ""));
    fake.fail_next(Fault::Refuse(409, "seen before"));
    let draft = agent.submit("crm", json!({"n": 2})).await;
    let refused = eventually("the refusal", async || {
        Some(agent.read(&draft).await).filter(|draft| draft["problem"]["code"] == "refused")
    })
    .await;
    assert_eq!(refused["state"], "unknown");
}

#[tokio::test]
async fn a_refused_credential_pauses_the_destination_and_tells_the_admins_once() {
    let fake = Fake::start().await;
    let gateway = fake
        .site("notify.admins = { env = 'SLACK_URL' }")
        .with("SLACK_TOKEN", &crate::support::random_text(40))
        .start()
        .await;
    let agent = gateway.agent("bot");
    let drafts = [
        agent
            .submit("team", json!({"channel": "C1", "text": "eins"}))
            .await,
        agent
            .submit("team", json!({"channel": "C2", "text": "zwei"}))
            .await,
    ];
    fake.until("the alert", |records| !records.hooks.is_empty())
        .await;
    for draft in &drafts {
        eventually("another try", async || {
            Some(agent.read(draft).await)
                .filter(|draft| draft["state"] == "cleared" && draft["attempt"].as_u64() > Some(2))
        })
        .await;
    }
    assert!(matches!(&fake.records().hooks[..], [(_, alert)] if alert.contains("team refuses")));
}
