//! What a draft's page shows.

use serde_json::json;

use super::{Scene, Walk, flows};
use crate::support::{EMAIL, api_key, file, png, wordpress};

pub(super) async fn walk(walk: &Walk) {
    let blog = format!(
        "agents.writer.destinations = ['blog']\n{}",
        wordpress::destination(30)
    );
    let scene = Scene::of(|fake| {
        fake.site(&blog)
            .with("BLOG_PASSWORD", wordpress::password())
    })
    .await;
    walk.enter(&scene, "rita", "reviewer").await;
    flows!(
        walk,
        &scene,
        a_slack_message_shows_its_blocks_and_what_goes_with_them,
        an_article_shows_its_image_and_what_its_html_hides,
        no_nesting_makes_text_tiny_or_pushes_it_out_of_sight,
        an_email_shows_its_envelope_and_invisible_characters,
        an_update_and_a_revision_show_what_differs,
        a_blocked_draft_shows_why_and_not_the_secret,
    );
}

async fn a_slack_message_shows_its_blocks_and_what_goes_with_them(walk: &Walk, scene: &Scene) {
    let (target, plain) = (
        format!("{}/{}", scene.fake.url, "weit".repeat(40)),
        |text| json!({"type": "plain_text", "text": text}),
    );
    let blocks = json!([
        {"type": "header", "text": plain("Wochenbericht")},
        {"type": "section", "text": {"type": "mrkdwn", "text": format!("*Fertig*, siehe <{target}|Bericht>. Fragen an {EMAIL}")}},
        {"type": "context", "elements": [{"type": "mrkdwn", "text": "<!here> `heute`"}]},
        {"type": "actions", "elements": [{"type": "button", "text": plain("Öffnen")}]},
    ]);
    let metadata = json!({"event_type": "report", "event_payload": {"note": "Beipack"}});
    let draft = scene
        .agent
        .publish(
            "team",
            json!({"channel": "C1", "text": "Ersatzzeile", "blocks": blocks, "metadata": metadata}),
        )
        .await;
    walk.open(&scene.page_of(&draft)).await;
    assert_eq!(
        walk.previewed(".chat h2, .lines strong, .link, mark, .button")
            .await,
        ["Wochenbericht", "Fertig", "Bericht", EMAIL, "Öffnen"]
    );
    for unseen in [&target, "Ersatzzeile", "Beipack"] {
        walk.shows("#unseen", unseen).await;
    }
    walk.shows("#findings", EMAIL).await;
    walk.click("#source summary").await;
    walk.shows("#source", "*Fertig*").await;
    walk.audit("a Slack message").await;
}

async fn an_article_shows_its_image_and_what_its_html_hides(walk: &Walk, scene: &Scene) {
    let html = format!(
        "<h2>Programm</h2><p title='Randnotiz'>Musik <span style='display:none'>Flüsterton</span></p><!-- Merkzettel -->\
         <img src='{}/fern.png' alt='Bühne'><table><tr>{}</tr></table><pre>{}</pre>",
        scene.fake.url,
        "<td>Nachmittagsprogramm</td>".repeat(6),
        "lang".repeat(50),
    );
    let content = json!({"title": "Sommerfest", "content": html, "excerpt": "Anreißer", "featured_media": "attachment:fest.png", "status": "publish"});
    let request =
        json!({"destination": "blog", "content": content, "files": [file("fest.png", &png(""))]});
    let draft = scene.gateway.agent("writer").ask(request).await.json;
    walk.open(&scene.page_of(&draft)).await;
    assert_eq!(
        walk.previewed(".article h1, h2, .concealed").await,
        ["Sommerfest", "Programm", "Flüsterton"]
    );
    let widths = "[...document.querySelector('#preview').contentDocument.images].map(image => image.naturalWidth)";
    assert_eq!(walk.evaluate(widths).await, json!([1]));
    assert!(walk.previewed(".absent").await[0].ends_with("/fern.png"));
    for unseen in ["Randnotiz", "Flüsterton", "Merkzettel", "Anreißer"] {
        walk.shows("#unseen", unseen).await;
    }
    walk.audit("an article").await;
}

async fn no_nesting_makes_text_tiny_or_pushes_it_out_of_sight(walk: &Walk, scene: &Scene) {
    let openers = [
        "<small>",
        "<code>",
        "<button>",
        "<ul><li>",
        "<blockquote>",
        "<table><tr><td>",
        "<pre>",
        "<span hidden>",
    ];
    let nested = openers
        .map(|tags| format!("<section>{}{EMAIL}</section>", tags.repeat(20)))
        .concat();
    let html = format!(
        "{nested}<table><tr>{}<td>{EMAIL}</td></tr></table>",
        "<td></td>".repeat(80)
    );
    let draft = scene.agent.publish("crm", json!({"html": html})).await;
    walk.open(&scene.page_of(&draft)).await;
    let legible = "(frame => [...frame.document.querySelectorAll('mark')].filter(mark => {
        const box = mark.getBoundingClientRect();
        return box.right <= frame.innerWidth && box.width > 30 && parseFloat(frame.getComputedStyle(mark).fontSize) > 12;
    }).length)(document.querySelector('#preview').contentWindow)";
    assert_eq!(walk.evaluate(legible).await, openers.len() + 1);
}

async fn an_email_shows_its_envelope_and_invisible_characters(walk: &Walk, scene: &Scene) {
    let content = json!({"to": [EMAIL], "subject": "Ihr Termin", "body": "Bis mor\u{200b}gen", "campaign": "Herbst"});
    walk.open(&scene.page_of(&scene.agent.publish("crm", content).await))
        .await;
    assert_eq!(
        walk.previewed(".mail .label").await,
        walk.pick(["To", "Subject"], ["An", "Betreff"])
    );
    assert_eq!(walk.previewed("mark, .invisible").await, [EMAIL, "U+200B"]);
    walk.shows("#unseen", "Herbst").await;
    walk.audit("an e-mail").await;
}

async fn an_update_and_a_revision_show_what_differs(walk: &Walk, scene: &Scene) {
    let message = |text: &str| json!({"channel": "C1", "text": text});
    let changed = async |selector| walk.text(selector).await.trim().to_owned();
    let live = scene
        .agent
        .publish("team", message("Start am Montag bei uns"))
        .await;
    let request = json!({"destination": "team", "operation": "update", "remote_id": live["result"]["remote_id"], "content": message(&format!("Start am Montag bei {EMAIL}"))});
    let update = scene.agent.ask(request).await.json;
    walk.open(&scene.page_of(&update)).await;
    assert_eq!(
        [changed("#changes del").await, changed("#changes ins").await],
        ["uns", EMAIL]
    );

    let revision = json!({"content": message(&format!("Start am Freitag bei {EMAIL}"))});
    assert_eq!(
        scene
            .agent
            .act("revise", &update, revision)
            .await
            .outcome()
            .0,
        "held"
    );
    walk.open(&scene.page_of(&update)).await;
    assert_eq!(
        [changed("#revised del").await, changed("#revised ins").await],
        ["Montag", "Freitag"]
    );
    walk.audit("a revised update").await;
}

async fn a_blocked_draft_shows_why_and_not_the_secret(walk: &Walk, scene: &Scene) {
    let key = api_key();
    let draft = scene
        .agent
        .publish("crm", json!({"config": {"key": key}}))
        .await;
    walk.open(&scene.page_of(&draft)).await;
    assert_eq!(walk.count("[data-state=blocked]").await, 1);
    walk.shows("#findings", "Anthropic").await;
    assert_eq!(walk.count("#approve").await, 0);
    assert!(
        !walk
            .evaluate("document.body.innerHTML")
            .await
            .to_string()
            .contains(&key[20..])
    );
    walk.audit("a blocked draft").await;

    walk.open(&scene.url("/drafts?state=blocked")).await;
    assert_eq!(walk.count(".drafts a").await, 1);
    walk.open(&scene.url("/drafts")).await;
    walk.audit("all drafts").await;
}
