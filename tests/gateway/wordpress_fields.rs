//! Pages, post types, terms, Markdown and media, in the real WordPress.

use serde_json::{Value, json};

use crate::support::client::http;
use crate::support::{
    Client, EMAIL, Gateway, Reply, Site, api_key, eventually, file, png, random_text, wordpress,
};

async fn start(destination: String, password: &str) -> (Gateway, Client, Client) {
    let gateway = Site::new(&format!(
        "agents.bot.destinations = ['blog']\n{destination}"
    ))
    .with("BLOG_PASSWORD", password)
    .start()
    .await;
    let (agent, reviewer) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    (gateway, agent, reviewer)
}

async fn approved(reviewer: &Client, held: &Value) -> Value {
    assert_eq!(
        reviewer.decide("approve", held).await.status,
        200,
        "{held:#}"
    );
    reviewer.until(held, "verified").await
}

async fn stored(base: &str, draft: &Value) -> Value {
    wordpress::get(&format!(
        "{base}/{}?context=edit",
        draft["result"]["remote_id"].as_str().unwrap()
    ))
    .await
}

fn lower_word() -> String {
    random_text(40).replace(|c: char| !c.is_ascii_lowercase(), "")
}

#[tokio::test]
async fn a_new_tag_is_public_so_even_a_private_draft_creates_one_only_after_review() {
    let (_gateway, agent, reviewer) =
        start(wordpress::destination(30), wordpress::password()).await;
    let word = lower_word();
    let name = format!("Q&A {word}");
    let held = agent
        .publish(
            "blog",
            json!({"title": "Eins", "tags": [name], "categories": ["uncategorized"]}),
        )
        .await;
    assert_eq!(
        (
            &held["reasons"],
            wordpress::get(&format!("tags?search={word}")).await
        ),
        (&json!(["public_audience"]), json!([]))
    );
    let first = stored("posts", &approved(&reviewer, &held).await).await;

    let known = agent
        .publish(
            "blog",
            json!({"title": "Zwei", "tags": [name.to_uppercase()]}),
        )
        .await;
    assert_eq!(
        (&known["verdict"], &known["state"]),
        (&json!("allow"), &json!("verified"))
    );
    assert_eq!(
        (
            &stored("posts", &known).await["tags"],
            first["tags"].as_array().unwrap().len()
        ),
        (&first["tags"], 1)
    );

    let forbidden = agent
        .publish(
            "blog",
            json!({"title": "Drei", "categories": [word], "status": "publish"}),
        )
        .await;
    reviewer.decide("approve", &forbidden).await;
    assert!(
        agent.until(&forbidden, "failed").await["problem"]["detail"]
            .as_str()
            .unwrap()
            .contains("rest_cannot_create")
    );
}

#[tokio::test]
async fn pages_and_listed_types_and_fields_are_scanned_sent_and_read_back() {
    let destination = wordpress::editors_destination(
        "types = ['events'], extra_fields = ['meta.venue', 'meta.unregistered']",
    );
    let (_gateway, agent, _) = start(destination, wordpress::editors_password()).await;
    let page = agent.publish("blog", json!({"type": "page", "title": "Über uns", "markdown": "# Hallo\n\nEin *Wort* & [Link](/a)."})).await;
    assert_eq!(
        stored("pages", &page).await["content"]["raw"],
        "<h1>Hallo</h1>\n<p>Ein <em>Wort</em> &amp; <a href=\"/a\">Link</a>.</p>\n"
    );

    let event = |meta: Value| json!({"destination": "blog", "content": {"type": "events", "title": "Messe", "meta": meta}});
    let made = agent.ask(event(json!({"venue": "Halle 3"}))).await.json;
    let change = json!({"destination": "blog", "operation": "update", "remote_id": made["result"]["remote_id"], "content": {"type": "events", "markdown": "Kommt *alle*"}});
    assert_eq!(agent.ask(change).await.outcome().0, "verified");
    let kept = stored("events", &made).await;
    assert_eq!(
        (&kept["meta"]["venue"], &kept["content"]["raw"]),
        (&json!("Halle 3"), &json!("<p>Kommt <em>alle</em></p>\n"))
    );

    assert_eq!(
        agent.ask(event(json!({"venue": EMAIL}))).await.outcome(),
        ("held", "personal_data")
    );
    assert_eq!(
        agent
            .ask(event(json!({"unregistered": "weg"})))
            .await
            .outcome()
            .0,
        "mismatch"
    );
    assert_eq!(
        agent.ask(event(json!({"unlisted": "x"}))).await.problem(),
        (400, "unknown_field")
    );
    assert_eq!(
        agent
            .ask(json!({"destination": "blog", "content": {"type": "users", "title": "x"}}))
            .await
            .problem(),
        (400, "invalid_value")
    );
    assert_eq!(
        agent.act("retract", &page, json!({})).await.outcome().0,
        "verified"
    );
    assert_eq!(stored("pages", &page).await["status"], "trash");

    // Only the rendered text has the key in one piece.
    let key = api_key();
    let joined = format!("{}[{}][r]{}\n\n[r]: /x", &key[..5], &key[5..9], &key[9..]);
    assert_eq!(
        agent
            .ask(json!({"destination": "blog", "content": {"markdown": joined}}))
            .await
            .outcome(),
        ("blocked", "secret")
    );
}

#[tokio::test]
async fn media_are_uploaded_once_after_approval_and_go_with_their_post() {
    let (_gateway, agent, reviewer) = start(wordpress::destination(2), wordpress::password()).await;
    let word = lower_word();
    let (name, uploads) = (format!("Größe {word}.png"), async || {
        wordpress::get(&format!("media?search={word}"))
            .await
            .as_array()
            .unwrap()
            .clone()
    });
    let mut image = file(&name, &png("48.2N 16.4E"));
    image["alt"] = json!("Ein Punkt");
    let content = json!({"title": format!("{word} [crash after draft]"), "markdown": format!("![Bild](<attachment:{name}>)"), "featured_media": format!("attachment:{name}"), "status": "publish"});
    assert_eq!(
        agent
            .ask(json!({"destination": "blog", "content": content}))
            .await
            .problem(),
        (400, "invalid_value")
    );
    let held = agent
        .ask(json!({"destination": "blog", "content": content, "files": [image]}))
        .await
        .json;
    assert!(held["state"] == "held" && uploads().await.is_empty());

    let post = stored("posts", &approved(&reviewer, &held).await).await;
    let [upload] = &uploads().await[..] else {
        panic!("not one upload")
    };
    let address = upload["source_url"].as_str().unwrap();
    assert_eq!(
        (&post["featured_media"], &upload["alt_text"]),
        (&upload["id"], &json!("Ein Punkt"))
    );
    assert!(
        post["content"]["raw"].as_str().unwrap().contains(address),
        "{post:#}"
    );
    let served = Reply::to(http().get(address)).await.text;
    assert!(served.contains("IHDR") && !served.contains("48.2N"));
    eventually("the sweep", async || {
        (wordpress::all_posts(&word).await.len() == 1).then_some(())
    })
    .await;

    assert_eq!(
        reviewer.act("retract", &held, json!({})).await.outcome().0,
        "verified"
    );
    assert!(uploads().await.is_empty() && wordpress::all_posts(&word).await.is_empty());
}

#[tokio::test]
async fn uploads_are_taken_back_after_their_post_was_removed_by_hand() {
    let (_gateway, agent, reviewer) = start(wordpress::destination(5), wordpress::password()).await;
    let word = lower_word();
    let draft = json!({"destination": "blog", "content": {"title": word}, "files": [file(&format!("{word}.png"), &png(""))]});
    let held = agent.ask(draft).await.json;
    wordpress::trash(&stored("posts", &approved(&reviewer, &held).await).await).await;
    assert_eq!(
        reviewer.act("retract", &held, json!({})).await.outcome().0,
        "verified"
    );
    assert_eq!(
        wordpress::get(&format!("media?search={word}")).await,
        json!([])
    );
}
