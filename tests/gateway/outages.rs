//! The database goes away, or its disk fills up. The gateway says 503, and heals by itself.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::gateway::FOLDERS;
use crate::support::postgres::Database;
use crate::support::{Client, Site, eventually, random_text};

fn draft(text: &str) -> Value {
    json!({"destination": "notes", "content": {"text": text}})
}

async fn await_healing(agent: &Client) {
    let delivered =
        async || (agent.ask(draft("Wieder da.")).await.json["state"] == "verified").then_some(());
    eventually("a delivery", delivered).await;
}

#[tokio::test]
async fn without_its_database_a_gateway_is_alive_and_not_ready() {
    let token = random_text(32);
    let site =
        Site::trial().with_config(&format!("metrics_token = {{ env = 'SCRAPER' }}\n{FOLDERS}"));
    let site = site
        .with_database(Database::on_its_own_server())
        .with("SCRAPER", &token);
    let gateway = site.start().await;
    let (agent, scraper) = (gateway.agent("bot"), Client::new(&gateway.url, &token));
    assert_eq!(agent.ask(draft("Vorher.")).await.outcome().0, "verified");

    site.database().shut_down();
    let (refusal, live, ready, metrics) = tokio::join!(
        agent.ask(draft("Während.")),
        agent.get("/livez"),
        agent.get("/readyz"),
        scraper.get("/metrics")
    );
    assert_eq!(refusal.problem(), (503, "unavailable"));
    assert!(refusal.headers.contains_key("retry-after"));
    assert_eq!((live.status, ready.status), (200, 503));
    assert!(metrics.text.contains("pubgate_database_up 0"));

    site.database().crash();
    await_healing(&agent).await;
    assert_eq!(
        (agent.get("/readyz").await.status, site.files_in("notes")),
        (200, 2)
    );
}

#[tokio::test]
async fn a_full_disk_loses_no_acknowledged_draft() {
    let site = Site::trial();
    let data_dir = site.path("data dir").display().to_string();
    std::fs::create_dir(&data_dir).unwrap();
    let small_disk = [
        "bwrap",
        "--die-with-parent",
        "--unshare-user",
        "--uid",
        "1000",
        "--dev-bind",
        "/",
        "/",
        "--size",
        "120000000",
        "--tmpfs",
        &data_dir,
    ];
    let gateway = site.try_start_within(&small_disk, &[]).await.unwrap();
    let printed = gateway.printed();
    let agent = Client::new(
        &gateway.url,
        printed
            .split_once("Bearer ")
            .unwrap()
            .1
            .split('\'')
            .next()
            .unwrap(),
    );
    let inside =
        std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", gateway.pid())).unwrap();
    let filler = format!("/proc/{}/root{data_dir}/filler", inside.trim());
    let mut file = std::fs::File::create(&filler).unwrap();
    while file.write_all(&[0; 4096]).is_ok() {}
    drop(file);

    // They wait, so that the destination, which is on the same disk, plays no part.
    let mut acknowledged = Vec::new();
    let refusal = eventually("a refusal", async || {
        let content = json!({"text": format!("Bericht {}: {}", acknowledged.len(), "alles in Ordnung. ".repeat(300))});
        let reply = agent.post("/v1/drafts", &json!({"destination": "website", "content": content})).await;
        if reply.status == 202 {
            acknowledged.push(reply.json);
            return None;
        }
        Some(reply)
    })
    .await;
    assert_eq!(refusal.problem(), (503, "unavailable"));

    std::fs::remove_file(filler).unwrap();
    await_healing(&agent).await;
    for draft in &acknowledged {
        assert_eq!(agent.read(draft).await["state"], "held");
    }
}
