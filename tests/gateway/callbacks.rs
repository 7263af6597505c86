//! Signed status callbacks.

use aws_lc_rs::hmac;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::client::id;
use crate::support::{EMAIL, Fake, Fault, Gateway, Reply, api_key};

async fn start(fake: &Fake) -> Gateway {
    fake.site(&format!("agents.bot.callback = {{ prefixes = ['{}/hook/waiting/'], secret = {{ env = 'SIGNING' }} }}", fake.url)).start().await
}

#[tokio::test]
async fn a_decision_is_reported_signed_without_content_and_until_it_is_taken() {
    let fake = Fake::start().await;
    let gateway = start(&fake).await;
    let (agent, reviewer) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    let to = |path: &str| json!({"destination": "crm", "content": {"text": EMAIL}, "callback_url": format!("{}/hook/{path}", fake.url)});
    for path in ["crm", "waiting/../crm", "waiting-room"] {
        assert_eq!(
            agent.ask(to(path)).await.problem(),
            (400, "callback_not_allowed")
        );
    }
    let held = agent
        .ask(to("waiting/17?signature=schnabeltier"))
        .await
        .json;
    assert!(!gateway.site.database().contains("schnabeltier"));

    // n8n answers 409 until its execution has reached the Wait node.
    fake.fail_next(Fault::Refuse(409, ""));
    reviewer
        .act(
            "reject",
            &held,
            json!({"action_hash": held["action_hash"], "comment": "Nein"}),
        )
        .await;
    fake.until("the callback", |records| !records.hooks.is_empty())
        .await;
    let (headers, body) = fake.records().hooks[0].clone();
    let sent: Value = serde_json::from_str(&body).unwrap();
    assert_eq!(
        sent["data"],
        json!({"id": id(&held), "state": "rejected", "verdict": "review", "tier": "R3", "reasons": ["personal_data"]})
    );
    let header = |name| headers[name].to_str().unwrap();
    let signature = hmac::sign(
        &hmac::Key::new(hmac::HMAC_SHA256, &fake.signing_key),
        format!(
            "{}.{}.{body}",
            header("webhook-id"),
            header("webhook-timestamp")
        )
        .as_bytes(),
    );
    assert_eq!(
        (header("webhook-signature"), fake.records().writes),
        (&*format!("v1,{}", BASE64_STANDARD.encode(signature)), 2)
    );
}

#[tokio::test]
async fn a_repeat_with_another_callback_is_one_draft_and_both_are_told() {
    let fake = Fake::start().await;
    let gateway = start(&fake).await;
    let (agent, key) = (gateway.agent("bot"), api_key());
    for (execution, status) in [(1, 202), (2, 200)] {
        let body = json!({"destination": "crm", "content": {"text": key}, "callback_url": format!("{}/hook/waiting/{execution}", fake.url)});
        assert_eq!(
            Reply::to(
                agent
                    .request(reqwest::Method::POST, "/v1/drafts")
                    .header("idempotency-key", "one")
                    .json(&body)
            )
            .await
            .status,
            status
        );
        fake.until("the callback", |records| records.hooks.len() == execution)
            .await;
    }
    assert!(
        fake.records()
            .hooks
            .iter()
            .all(|(_, body)| body.contains("draft.blocked"))
    );
}
