//! Updating and retracting posts, in the fake Slack and the real WordPress.

use serde_json::{Value, json};

use crate::support::{Client, EMAIL, Fake, Fault, Gateway, Site, api_key, random_text, wordpress};

fn update(of: &Value, content: Value) -> Value {
    json!({"destination": of["destination"], "operation": "update", "remote_id": of["result"]["remote_id"], "content": content})
}

async fn blog() -> (Gateway, Client, Client) {
    let config = format!(
        "agents.bot.destinations = ['blog']\nagents.writer.scopes = [{{ destination = 'blog', operations = ['draft', 'update'] }}]\n{}",
        wordpress::destination(30)
    );
    let gateway = Site::new(&config)
        .with("BLOG_PASSWORD", wordpress::password())
        .start()
        .await;
    let (agent, reviewer) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    (gateway, agent, reviewer)
}

async fn approved(reviewer: &Client, held: &Value, state: &str) -> Value {
    assert_eq!(
        reviewer.decide("approve", held).await.status,
        200,
        "{held:#}"
    );
    reviewer.until(held, state).await
}

#[tokio::test]
async fn an_agent_changes_only_its_own_messages_unless_its_scope_says_more() {
    let fake = Fake::start().await;
    let gateway = fake.site("agents.other.destinations = ['team']\nagents.editor.scopes = [{ destination = 'team', others_posts = true }]").start().await;
    let [agent, other, editor] = ["bot", "other", "editor"].map(|name| gateway.agent(name));
    let parent = agent
        .publish("team", json!({"channel": "C1", "text": "Deploy"}))
        .await;
    let reply = agent
        .publish(
            "team",
            json!({"channel": "C1", "text": "1 von 3", "thread_ts": parent["result"]["remote_id"]}),
        )
        .await;
    let to = |text| update(&reply, json!({"channel": "C1", "text": text}));
    let path = format!(
        "/v1/destinations/team/posts/{}?channel=C1",
        reply["result"]["remote_id"].as_str().unwrap()
    );

    assert_eq!(
        other.ask(to("fremd")).await.outcome(),
        ("blocked", "not_own_post")
    );
    assert_eq!(other.get(&path).await.problem(), (404, "unknown_post"));
    let version = agent.get(&path).await.json["version"].take();
    assert_eq!(agent.ask(to("2 von 3")).await.outcome().0, "verified");
    let mut outdated = to("wieder 1");
    outdated["version"] = version;
    assert_eq!(
        agent.ask(outdated).await.outcome(),
        ("blocked", "post_changed")
    );
    assert_eq!(editor.ask(to("3 von 3")).await.outcome().0, "verified");
    assert_eq!(fake.records().messages[1]["text"], "3 von 3");

    assert_eq!(
        agent.act("retract", &reply, json!({})).await.outcome().0,
        "verified"
    );
    assert_eq!(
        (
            &agent.read(&reply).await["state"],
            fake.records().messages.len()
        ),
        (&json!("retracted"), 1)
    );
    assert_eq!(
        agent.ask(to("zu spät")).await.outcome(),
        ("blocked", "post_not_found")
    );
}

#[tokio::test]
async fn of_several_drafts_for_one_post_one_wins_across_nodes() {
    let fake = Fake::start().await;
    let site = fake.site("");
    let (one, _two) = (site.start().await, site.start().await);
    let (agent, reviewer) = (one.agent("bot"), one.person("rita", "reviewer"));
    let post = agent
        .publish("team", json!({"channel": "C1", "text": "Anfang"}))
        .await;
    let mut drafts = Vec::new();
    site.run(&["stop"]);
    for n in 0..6 {
        drafts.push(
            agent
                .ask(update(
                    &post,
                    json!({"channel": "C1", "text": format!("{n} {EMAIL}")}),
                ))
                .await
                .json,
        );
        reviewer.decide("approve", &drafts[n]).await;
    }
    site.run(&["resume"]);
    let mut states = Vec::new();
    for draft in &drafts {
        let ended = agent
            .get(&format!(
                "/v1/drafts/{}?wait=60",
                crate::support::client::id(draft)
            ))
            .await
            .json;
        states.push(
            ended["problem"]["code"]
                .as_str()
                .or(ended["state"].as_str())
                .unwrap()
                .to_owned(),
        );
    }
    states.sort();
    assert_eq!(
        states,
        [["post_changed"; 5].as_slice(), &["verified"]].concat()
    );
    assert_eq!(fake.records().writes, 2);
}

#[tokio::test]
async fn a_change_is_read_back_whatever_the_destination_answered() {
    let fake = Fake::start().await;
    let gateway = fake.site("").start().await;
    let agent = gateway.agent("bot");
    let post = agent
        .publish("team", json!({"channel": "C1", "text": "Anfang"}))
        .await;
    fake.fail_next(Fault::WriteThen(500, ""));
    let unclear = agent
        .ask(update(&post, json!({"channel": "C1", "text": "Mitte"})))
        .await
        .json;
    agent.until(&unclear, "verified").await;
    fake.fail_next(Fault::Forget);
    assert_eq!(
        agent
            .ask(update(&post, json!({"channel": "C1", "text": "Ende"})))
            .await
            .outcome()
            .0,
        "mismatch"
    );
    fake.fail_next(Fault::Forget);
    assert_eq!(
        agent.act("retract", &post, json!({})).await.json["problem"]["code"],
        "still_there"
    );
    assert_eq!(
        (&agent.read(&post).await["state"], fake.records().writes),
        (&json!("verified"), 4)
    );

    let hooked = agent.publish("crm", json!({})).await;
    assert_eq!(
        agent.act("retract", &hooked, json!({})).await.problem(),
        (400, "not_offered")
    );
}

#[tokio::test]
async fn publishing_by_id_judges_all_that_would_go_live() {
    let (gateway, agent, reviewer) = blog().await;
    let word = random_text(12);
    let saved = agent
        .publish("blog", json!({"title": word, "content": "Harmlos"}))
        .await;
    let stored = wordpress::all_posts(&word).await.remove(0);
    let publish = update(&saved, json!({"status": "publish"}));

    wordpress::edit(&stored, &json!({"content": api_key()})).await;
    assert_eq!(
        agent.ask(publish.clone()).await.outcome(),
        ("blocked", "secret")
    );
    wordpress::edit(&stored, &json!({"content": format!("Fragen an {EMAIL}")})).await;
    let held = agent.ask(publish.clone()).await.json;
    assert_eq!(
        (&held["reasons"], &held["findings"][0]["field"]),
        (
            &json!(["personal_data", "public_audience"]),
            &json!("/content")
        )
    );

    wordpress::edit(&stored, &json!({"excerpt": "Nach dem Lesen ergänzt"})).await;
    assert_eq!(
        approved(&reviewer, &held, "failed").await["problem"]["code"],
        "post_changed"
    );
    assert!(wordpress::public_posts(&word).await.is_empty());
    approved(&reviewer, &agent.ask(publish).await.json, "verified").await;
    assert_eq!(wordpress::public_posts(&word).await.len(), 1);

    gateway.site.run(&["stop", "--operation", "retract"]);
    let taken_down = agent
        .ask(update(&saved, json!({"status": "draft"})))
        .await
        .json;
    assert_eq!(
        reviewer.decide("approve", &taken_down).await.json["problem"]["code"],
        "stopped"
    );
    let page = gateway.pages_of("rita").await(&format!(
        "/drafts/{}",
        crate::support::client::id(&taken_down)
    ))
    .await
    .text;
    let changes = page
        .split_once("What changes")
        .unwrap()
        .1
        .split_once("</section>")
        .unwrap()
        .0;
    assert!(
        changes.contains("publish") && changes.contains("draft") && !changes.contains(&word),
        "{changes}"
    );

    let theirs = random_text(12);
    let rewritten = agent.publish("blog", json!({"title": theirs})).await;
    wordpress::edit(
        &wordpress::all_posts(&theirs).await[0],
        &json!({"content": "Ein Nachmittag Arbeit"}),
    )
    .await;
    assert_eq!(
        agent.act("retract", &rewritten, json!({})).await.outcome(),
        ("held", "edited_by_others")
    );

    let writer = gateway.agent("writer");
    let own = writer.publish("blog", json!({"title": "Entwurf"})).await;
    assert_eq!(
        writer
            .ask(update(&own, json!({"title": "Besser"})))
            .await
            .outcome()
            .0,
        "verified"
    );
    assert_eq!(
        writer
            .ask(update(&own, json!({"status": "publish"})))
            .await
            .outcome(),
        ("blocked", "operation_not_allowed")
    );
}

#[tokio::test]
async fn a_person_takes_back_an_update_and_a_post_even_of_a_revoked_agent() {
    let (gateway, agent, reviewer) = blog().await;
    let word = random_text(12);
    let post = approved(
        &reviewer,
        &agent
            .publish(
                "blog",
                json!({"title": word, "content": "Erste Fassung", "status": "publish"}),
            )
            .await,
        "verified",
    )
    .await;
    let mut updates = Vec::new();
    for text in ["Zweite Fassung", "Dritte Fassung"] {
        updates.push(
            approved(
                &reviewer,
                &agent
                    .ask(update(&post, json!({"content": text})))
                    .await
                    .json,
                "verified",
            )
            .await,
        );
    }
    assert_eq!(
        agent.act("retract", &post, json!({})).await.outcome(),
        ("held", "public_audience")
    );
    gateway.site.run(&["stop", "--agent", "bot"]);
    gateway.site.run(&["revoke", "--agent", "bot"]);

    assert_eq!(
        reviewer
            .act("retract", &updates[0], json!({}))
            .await
            .outcome(),
        ("blocked", "post_changed")
    );
    assert_eq!(
        reviewer
            .act("retract", &updates[1], json!({}))
            .await
            .outcome()
            .0,
        "verified"
    );
    assert_eq!(
        wordpress::all_posts(&word).await[0]["content"]["raw"],
        "Zweite Fassung"
    );
    assert_eq!(reviewer.read(&post).await["state"], "verified");
    assert_eq!(
        reviewer.act("retract", &post, json!({})).await.outcome().0,
        "verified"
    );
    assert!(wordpress::all_posts(&word).await.is_empty());
    assert!(
        gateway
            .site
            .run(&["export", "flows", "--format", "jsonl"])
            .lines()
            .last()
            .unwrap()
            .contains(r#""approvers":["rita"]"#)
    );
    assert_eq!(
        reviewer.act("retract", &post, json!({})).await.problem(),
        (409, "not_delivered")
    );
}
