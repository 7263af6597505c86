//! Order, replies, split texts and `resend_after`, against the fake Slack.

use serde_json::{Value, json};

use crate::support::{EMAIL, Fake, Fault};

fn reply(to: &Value, text: &str) -> Value {
    json!({"destination": "team", "content": {"channel": "C1", "text": text}, "reply_to": to["id"]})
}

fn texts(fake: &Fake) -> Vec<String> {
    fake.records()
        .messages
        .iter()
        .map(|message| message["text"].as_str().unwrap().to_owned())
        .collect()
}

#[tokio::test]
async fn two_nodes_keep_a_channels_order_and_pace() {
    let fake = Fake::start().await;
    let site = fake.site("");
    let site = site.clone().with_config(
        &site
            .config()
            .replace("per_second = 1000", "per_second = 20"),
    );
    let (one, two) = (site.start().await, site.start().await);
    let (agent, mut last) = (one.agent("bot"), Value::Null);
    site.run(&["stop"]);
    for n in 0..20 {
        last = agent
            .at([&one, &two][n % 2])
            .submit("team", json!({"channel": "C1", "text": n.to_string()}))
            .await;
    }
    fake.fail_next(Fault::Dawdle {
        after_writing: false,
    });
    site.run(&["resume"]);
    agent.until(&last, "verified").await;
    assert_eq!(
        texts(&fake),
        (0..20).map(|n| n.to_string()).collect::<Vec<_>>()
    );
    let too_close = "SELECT count(*) FROM (SELECT started_at - lag(started_at, 10) OVER (ORDER BY started_at) AS span FROM attempts) s WHERE span < interval '0.3 s'";
    assert_eq!(site.database().sql(too_close), "0");
}

#[tokio::test]
async fn a_reply_waits_for_its_held_thread_and_delays_nothing_else() {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let (agent, reviewer) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    let (held, doomed) = (
        agent
            .publish("team", json!({"channel": "C1", "text": EMAIL}))
            .await,
        agent
            .publish(
                "team",
                json!({"channel": "C1", "text": format!("An {EMAIL}")}),
            )
            .await,
    );
    let first = agent.post("/v1/drafts", &reply(&held, "eins")).await.json;
    let second = agent.post("/v1/drafts", &reply(&first, "zwei")).await.json;
    let orphan = agent.post("/v1/drafts", &reply(&doomed, "drei")).await.json;
    agent
        .publish("team", json!({"channel": "C1", "text": "anderes"}))
        .await;
    assert_eq!(
        agent.read(&first).await["problem"]["code"],
        "waits_for_thread"
    );

    reviewer.decide("reject", &doomed).await;
    reviewer.decide("approve", &held).await;
    agent.until(&second, "verified").await;
    agent.until(&orphan, "cancelled").await;
    assert_eq!(texts(&fake), ["anderes", EMAIL, "eins", "zwei"]);
    let messages = fake.records().messages.clone();
    assert!(
        messages[2..]
            .iter()
            .all(|message| message["thread_ts"] == messages[1]["ts"])
    );

    let mut elsewhere = reply(&held, "vier");
    elsewhere["content"]["channel"] = json!("C2");
    assert_eq!(agent.ask(elsewhere).await.problem(), (400, "invalid_value"));
}

#[tokio::test]
async fn a_split_text_arrives_whole_and_once_and_is_taken_back_whole() {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let agent = gateway.agent("bot");
    let text: String = (0..500)
        .map(|n| format!("Schritt {n} ist fertig.\n"))
        .collect();
    let request = |split| json!({"destination": "team", "content": {"channel": "C1", "text": text, "split": split}});
    assert_eq!(
        agent.ask(request(false)).await.problem(),
        (400, "too_long_for_destination")
    );

    for fault in [
        Fault::WriteThen(500, ""),
        Fault::Refuse(429, ""),
        Fault::HangUp {
            after_writing: true,
        },
    ] {
        fake.fail_next(fault);
    }
    let draft = agent
        .until(&agent.ask(request(true)).await.json, "verified")
        .await;
    assert_eq!(
        (
            texts(&fake).concat(),
            draft["result"]["parts"].as_array().unwrap().len()
        ),
        (text.clone(), 2)
    );
    assert_eq!(
        agent.act("retract", &draft, json!({})).await.outcome().0,
        "verified"
    );
    assert!(texts(&fake).is_empty());
}

#[tokio::test]
async fn with_resend_after_a_message_that_is_not_found_is_sent_again_and_one_that_is_found_is_not()
{
    let fake = Fake::start().await;
    let site = fake.site("");
    let gateway = site
        .clone()
        .with_config(&format!("{}\nresend_after = '1s'", site.config()))
        .start()
        .await;
    let agent = gateway.agent("bot");
    for (after_writing, attempts) in [(false, 2), (true, 1)] {
        fake.fail_next(Fault::HangUp { after_writing });
        let draft = agent
            .submit(
                "team",
                json!({"channel": "C1", "text": attempts.to_string()}),
            )
            .await;
        assert_eq!(agent.until(&draft, "verified").await["attempt"], attempts);
    }
    assert_eq!(texts(&fake), ["2", "1"]);
}
