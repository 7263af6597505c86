//! The real WordPress, with an author's account.

use serde_json::{Value, json};

use crate::support::{Client, Gateway, Site, eventually, random_text, wordpress};

async fn start(timeout_seconds: u32, password: &str) -> (Gateway, Client, Client) {
    let config = format!(
        "agents.bot.destinations = ['blog']\n{}",
        wordpress::destination(timeout_seconds)
    );
    let gateway = Site::new(&config)
        .with("BLOG_PASSWORD", password)
        .start()
        .await;
    let (agent, reviewer) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    (gateway, agent, reviewer)
}

async fn approved(agent: &Client, reviewer: &Client, content: Value) -> Value {
    let held = agent.publish("blog", content).await;
    assert_eq!(reviewer.decide("approve", &held).await.status, 200);
    held
}

#[tokio::test]
async fn a_post_is_a_private_draft_unless_it_asks_for_more() {
    let (_gateway, agent, _) = start(30, wordpress::password()).await;
    let word = random_text(12);
    let content = json!({"title": format!(" {word} "), "content": "A & B's <a href=\"/x\" target=\"_blank\">„Link“</a><br/>🎉", "categories": [1], "comment_status": "closed"});
    let draft = agent.publish("blog", content).await;
    assert_eq!(
        (&draft["verdict"], &draft["state"]),
        (&json!("allow"), &json!("verified")),
        "{draft}"
    );
    let posts = wordpress::all_posts(&word).await;
    assert_eq!(
        (posts.len(), &posts[0]["status"], &posts[0]["slug"]),
        (1, &json!("draft"), &json!(""))
    );

    for field in [
        json!({"id": 1}),
        json!({"date": "2040-01-01T00:00:00"}),
        json!({"status": "future"}),
        json!({"content": {"raw": "x"}}),
    ] {
        let mut content = json!({"title": "x"});
        content
            .as_object_mut()
            .unwrap()
            .extend(field.as_object().unwrap().clone());
        assert_eq!(
            agent
                .post(
                    "/v1/drafts",
                    &json!({"destination": "blog", "content": content})
                )
                .await
                .status,
            400
        );
    }
}

#[tokio::test]
async fn a_post_that_wordpress_damages_does_not_go_live() {
    let (_gateway, agent, reviewer) = start(30, wordpress::password()).await;
    let word = random_text(12);
    for (text, categories, lost) in [
        ("1 < 2 > 0", json!([]), "< 2 >"),
        ("<iframe src='/film'></iframe>", json!([]), "<iframe"),
        ("x", json!([1, 4711]), "4711"),
    ] {
        let draft = approved(
            &agent,
            &reviewer,
            json!({"title": word, "content": text, "categories": categories, "status": "publish"}),
        )
        .await;
        assert!(
            agent.until(&draft, "mismatch").await["problem"]["detail"]
                .as_str()
                .unwrap()
                .contains(lost)
        );
    }
    assert!(wordpress::public_posts(&word).await.is_empty());
}

#[tokio::test]
async fn a_stall_or_crash_at_any_step_ends_in_one_post() {
    let (gateway, agent, reviewer) = start(3, wordpress::password()).await;
    for fault in [
        "stall before draft",
        "crash after draft",
        "stall before publish",
        "crash before publish",
        "crash after publish",
    ] {
        let word = random_text(12);
        let draft = approved(
            &agent,
            &reviewer,
            json!({"title": format!("{word} [{fault}]"), "status": "publish"}),
        )
        .await;
        agent.until(&draft, "verified").await;
        let posts = wordpress::all_posts(&word).await;
        assert_eq!(
            (posts.len(), &posts[0]["status"]),
            (1, &json!("publish")),
            "{fault}"
        );
    }
    assert_eq!(
        gateway
            .site
            .database()
            .sql("SELECT count(DISTINCT draft_id) FROM events WHERE kind = 'draft.unknown'"),
        "5"
    );
}

#[tokio::test]
async fn a_stop_between_the_two_steps_keeps_the_post_private() {
    let (gateway, agent, reviewer) = start(30, wordpress::password()).await;
    let word = random_text(12);
    let draft = approved(
        &agent,
        &reviewer,
        json!({"title": format!("{word} [stall before draft]"), "status": "publish"}),
    )
    .await;
    agent.until(&draft, "sending").await;
    gateway.site.run(&["stop"]);
    assert_eq!(
        agent.until(&draft, "cleared").await["problem"]["code"],
        "halted"
    );
    assert!(wordpress::public_posts(&word).await.is_empty());

    gateway.site.run(&["resume"]);
    agent.until(&draft, "verified").await;
    assert_eq!(wordpress::all_posts(&word).await.len(), 1);
}

#[tokio::test]
async fn an_edit_to_the_private_draft_does_not_go_live_under_the_approval() {
    let (gateway, agent, reviewer) = start(30, wordpress::password()).await;
    let word = random_text(12);
    let draft = approved(&agent, &reviewer, json!({"title": format!("{word} [stall before draft]"), "content": "10 EUR", "status": "publish"})).await;
    agent.until(&draft, "sending").await;
    gateway.site.run(&["stop"]);
    agent.until(&draft, "cleared").await;
    wordpress::edit(
        &wordpress::all_posts(&word).await[0],
        &json!({"content": "nicht 10 EUR"}),
    )
    .await;

    gateway.site.run(&["resume"]);
    agent.until(&draft, "mismatch").await;
    assert!(wordpress::public_posts(&word).await.is_empty());
}

#[tokio::test]
async fn a_wrong_password_leaves_the_draft_waiting() {
    let (_gateway, agent, _) = start(30, &random_text(24)).await;
    let draft = agent.submit("blog", json!({"title": "x"})).await;
    let refused = |draft: &Value| draft["problem"]["code"] == "credential_refused";
    assert_eq!(
        eventually("the refusal", async || Some(agent.read(&draft).await)
            .filter(refused))
        .await["state"],
        "cleared"
    );
}

#[tokio::test]
async fn a_gateway_that_is_killed_at_any_step_makes_one_post_and_leaves_no_stray() {
    let (gateway, agent, reviewer) = start(2, wordpress::password()).await;
    let mut drafts = Vec::new();
    for fault in [
        "before draft",
        "after draft",
        "before publish",
        "after publish",
    ] {
        let word = random_text(12);
        drafts.push((
            approved(
                &agent,
                &reviewer,
                json!({"title": format!("{word} [stall {fault}]"), "status": "publish"}),
            )
            .await,
            word,
        ));
    }
    agent.until(&drafts[3].0, "sending").await;
    let gateway = gateway.crash_and_restart().await;
    for (draft, word) in &drafts {
        agent.at(&gateway).until(draft, "verified").await;
        assert_eq!(wordpress::public_posts(word).await.len(), 1);
        eventually("the sweep", async || {
            (wordpress::all_posts(word).await.len() == 1).then_some(())
        })
        .await;
    }
}

#[tokio::test]
async fn what_a_cancelled_draft_left_behind_is_swept() {
    let (gateway, agent, _) = start(2, wordpress::password()).await;
    let word = random_text(12);
    let draft = agent
        .submit(
            "blog",
            json!({"title": format!("{word} [stall after draft]")}),
        )
        .await;
    eventually("the private draft", async || {
        wordpress::all_posts(&word).await.pop()
    })
    .await;
    gateway.site.run(&["stop"]);
    agent.until(&draft, "cleared").await;
    assert_eq!(agent.act("cancel", &draft, json!({})).await.status, 200);
    gateway.site.run(&["resume"]);
    eventually("the sweep", async || {
        wordpress::all_posts(&word).await.is_empty().then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_post_that_a_person_vouched_for_is_still_found_and_can_be_taken_back() {
    let (_gateway, agent, reviewer) = start(2, wordpress::password()).await;
    let word = random_text(12);
    let content = json!({"title": format!("{word} [stall before publish]"), "status": "publish"});
    let draft = approved(&agent, &reviewer, content).await;
    agent.until(&draft, "unknown").await;
    let settled = reviewer
        .act("settle", &draft, json!({"attempt": 1, "arrived": true}))
        .await;
    assert_eq!(settled.outcome().0, "accepted");
    eventually("the post", async || {
        (agent.read(&draft).await["state"] == "verified").then_some(())
    })
    .await;
    assert_eq!(
        reviewer.act("retract", &draft, json!({})).await.outcome().0,
        "verified"
    );
    assert!(wordpress::all_posts(&word).await.is_empty());
}

#[tokio::test]
async fn a_post_with_an_unanswered_update_skips_the_trash_so_that_nothing_brings_it_back() {
    let (_gateway, agent, reviewer) = start(2, wordpress::password()).await;
    for (fault, left) in [("", json!("trash")), ("[crash after draft]", Value::Null)] {
        let word = random_text(12);
        let made = agent.publish("blog", json!({"title": word})).await;
        let id = agent.until(&made, "verified").await["result"]["remote_id"].clone();
        let update = json!({"destination": "blog", "operation": "update", "remote_id": id, "content": {"title": format!("{word} new {fault}")}});
        agent.until(&agent.ask(update).await.json, "verified").await;
        assert_eq!(
            reviewer.act("retract", &made, json!({})).await.outcome().0,
            "verified"
        );
        assert_eq!(
            wordpress::get(&format!("posts/{}", id.as_str().unwrap())).await["status"],
            left
        );
    }
}
