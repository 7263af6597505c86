//! Delivery, the pages and the commands with a million drafts stored, 10,000 of them waiting.
//!
//! `PUBGATE_BENCH_DRAFTS` sets another number.

use std::process::Stdio;
use std::time::{Duration, Instant};

use crate::load::{draft_for, flood, measure};
use crate::rig::{Rig, megabytes};
use crate::support::{Client, Site, Visitor};
use crate::{report, spread};

const WAITING_ONE_IN: usize = 100;
const PERSONAL_ONE_IN: usize = 20;
const FIRST_NAMES: [&str; 8] = [
    "Petra", "Jonas", "Aylin", "Markus", "Sabine", "Lukas", "Nadine", "Tobias",
];
const SURNAMES: [&str; 7] = [
    "Müller",
    "Gruber",
    "Keller",
    "Brandt",
    "Huber",
    "Wagner",
    "Schneider",
];

pub async fn run() {
    let drafts =
        std::env::var("PUBGATE_BENCH_DRAFTS").map_or(1_000_000, |count| count.parse().unwrap());
    let (rig, began) = (Rig::start().await, Instant::now());
    let admin = rig.gateway.person("rita", "admin");
    flood(&rig, &rig.gateway.url, |sent| sent < drafts, draft).await;
    rig.drain().await;
    report(
        &format!("Storing {drafts} drafts"),
        format!("{:.0?}, memory {}", began.elapsed(), rig.memory()),
    );

    pages(&rig, &admin).await;
    let site = &rig.gateway.site;
    let (backup, sought) = (
        site.path("backup").display().to_string(),
        rig.number("SELECT count(*) FROM pubgate.drafts").await,
    );
    assert_eq!(sought as usize, drafts);
    for command in [
        "export flows --format csv",
        "export flows --format jsonl",
        "export flows --format xlsx",
        "export record",
        "export incident",
        "subject find Zwiebelhuber",
        "subject find kontakt7@kunde.example",
        "subject erase kontakt7@kunde.example --yes",
        "audit verify",
        "audit export",
        "stop",
        "resume",
    ] {
        time(site, &Vec::from_iter(command.split(' ')));
    }
    time(site, &["backup", &backup]);
    time(&Site::trial(), &["restore", &backup]);
    report(
        "  the backup has",
        format!(
            "{} MB",
            std::fs::metadata(&backup).unwrap().len() / 1_000_000
        ),
    );
    std::fs::remove_file(backup).unwrap();

    measure(&rig, "With those stored").await;
    retention(&rig).await;
    rig.gateway.stop().await;
}

fn draft(number: usize, text: &str) -> String {
    let contact = number / PERSONAL_ONE_IN;
    let (first_name, surname) = (
        FIRST_NAMES[contact % FIRST_NAMES.len()],
        SURNAMES[contact % SURNAMES.len()],
    );
    let personal = format!(
        r#""Rückfragen an {first_name} {surname}, kontakt{}@kunde.example. {}"#,
        contact % 10_000,
        &text[1..]
    );
    let destination = if number % WAITING_ONE_IN == 1 {
        "blog"
    } else {
        "crm"
    };
    draft_for(
        destination,
        number,
        if number.is_multiple_of(PERSONAL_ONE_IN) {
            &personal
        } else {
            text
        },
    )
}

async fn pages(rig: &Rig, admin: &Client) {
    let held: Vec<String> = sqlx::query_scalar(
        "SELECT id::text FROM pubgate.drafts WHERE state = 'held' ORDER BY random() LIMIT 200",
    )
    .fetch_all(&mut rig.database().await)
    .await
    .unwrap();
    let visitor = Visitor::sign_in(&rig.gateway, "rita").await;
    let search = visitor.post("/", &[("search", "nirgends")]).await;
    for (name, path, requests) in [
        ("The queue", "/", 200),
        ("A later page of it", "/?after=DRAFT", 200),
        ("With a filter that nothing fits", "/?reason=image", 200),
        (
            "A search of it that finds nothing",
            search.headers["location"].to_str().unwrap(),
            5,
        ),
        ("A draft", "/drafts/DRAFT", 200),
        ("Problems", "/trouble", 200),
        ("All", "/drafts", 200),
        (
            "All, with a filter that nothing fits",
            "/drafts?state=rejected",
            5,
        ),
        ("The admins' overview", "/admin", 5),
        ("The API's list", "/v1/drafts", 200),
        (
            "The API's list, with a filter that nothing fits",
            "/v1/drafts?state=rejected",
            5,
        ),
        ("The metrics", "/metrics", 200),
    ] {
        let mut times = Vec::new();
        for draft in held.iter().take(requests) {
            let (path, began) = (path.replace("DRAFT", draft), Instant::now());
            let reply = if path.starts_with("/v1") || path == "/metrics" {
                admin.get(&path).await
            } else {
                visitor.get(&path).await
            };
            times.push(began.elapsed());
            assert_eq!(reply.status, 200, "{path}");
        }
        report(name, spread(times));
    }
}

fn time(site: &Site, arguments: &[&str]) {
    let (began, mut peak) = (Instant::now(), 0);
    let mut child = site
        .command(arguments)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while child.try_wait().unwrap().is_none() {
        peak = megabytes(child.id(), "VmHWM:").unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(child.wait().unwrap().success(), "{arguments:?}");
    let words = Vec::from_iter(
        arguments
            .iter()
            .copied()
            .filter(|word| !word.starts_with('/')),
    );
    report(
        &format!("`{}`", words.join(" ")),
        format!("{:>7.2?} {peak:>5} MB", began.elapsed()),
    );
}

async fn retention(rig: &Rig) {
    let (site, ended) = (
        &rig.gateway.site,
        rig.number("SELECT count(*) FROM pubgate.drafts WHERE finished_at IS NOT NULL")
            .await,
    );
    let began = Instant::now();
    site.reload(&format!("retention.content = '1s'\n{}", site.config()));
    while !rig.gateway.log().contains("Retention has purged") {
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    report(
        &format!("Retention erases the content of {ended} drafts"),
        format!("{:.1?}", began.elapsed()),
    );
}
