//! Two gateways on one Postgres, while processes die and destinations misbehave.
//!
//! `make faults` runs the long form. `PUBGATE_TEST_SEED` picks other faults.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, RwLock};
use std::time::Duration;

use nix::sys::signal::Signal;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::support::client::http;
use crate::support::postgres::Database;
use crate::support::{Fake, Site, eventually};

const WRITERS: usize = 8;
const CHANNELS: [&str; 3] = ["C1", "C2", "C3"];

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn request(n: usize) -> Value {
    match n % 8 {
        0..3 => {
            json!({"destination": "team", "content": {"channel": CHANNELS[n % 8], "text": n.to_string()}})
        }
        3..6 => json!({"destination": "crm", "content": {"text": n.to_string()}}),
        _ => json!({"destination": "once", "content": {"text": n.to_string()}}),
    }
}

fn site(fake: &Fake) -> Site {
    let url = &fake.url;
    let hook = |name: &str, more: &str| {
        format!(
            "destinations.{name} = {{ kind = 'webhook', audience = 'internal', url = '{url}/hook/{name}', secret = {{ env = 'SIGNING' }}, timeout_seconds = 1{more} }}\n"
        )
    };
    let slack = format!(
        "destinations.team = {{ kind = 'slack', audience = 'internal', url = '{url}/api', token = {{ env = 'SLACK_TOKEN' }}, channels = {CHANNELS:?}, per_second = 1000, timeout_seconds = 1 }}
         agents.bot = {{ destinations = ['team', 'crm', 'once'], budget.drafts_per_hour = 1000000 }}"
    );
    fake.site("")
        .with_config(
            &[
                hook("crm", ""),
                hook("once", ", deduplicates = true"),
                slack,
            ]
            .concat(),
        )
        .with_database(Database::on_its_own_server())
}

/// How often each draft has been published. The receiver behind `once` acts once on each `webhook-id`.
fn published(fake: &Fake, total: usize) -> Vec<usize> {
    let (records, mut counts, mut seen) = (fake.records(), vec![0; total], HashMap::new());
    let number = |content: &Value| content["text"].as_str().unwrap().parse::<usize>().unwrap();
    records
        .messages
        .iter()
        .for_each(|message| counts[number(message)] += 1);
    for (headers, body) in &records.hooks {
        let n = number(&serde_json::from_str(body).unwrap());
        counts[n] += usize::from(
            seen.insert(headers["webhook-id"].clone(), n).is_none()
                || request(n)["destination"] == "crm",
        );
    }
    counts
}

/// Submits as a careful agent would: the same request with the same key, until it is acknowledged.
async fn write(
    nodes: Arc<RwLock<[String; 2]>>,
    token: String,
    next: Arc<AtomicUsize>,
    total: usize,
    pause: Duration,
) -> Vec<(usize, String)> {
    let (client, mut acknowledged) = (http(), Vec::new());
    loop {
        let n = next.fetch_add(1, Ordering::Relaxed);
        if n >= total {
            return acknowledged;
        }
        for node in n.. {
            sleep(pause).await;
            let url = format!("{}/v1/drafts", nodes.read().unwrap()[node % 2]);
            let sent = client
                .post(url)
                .bearer_auth(&token)
                .header("idempotency-key", n)
                .json(&request(n))
                .timeout(Duration::from_millis(500))
                .send()
                .await;
            let Ok(answer) = sent else { continue };
            assert!(
                [200, 202, 503].contains(&answer.status().as_u16()),
                "{answer:?}"
            );
            if let Some(id) = answer.json::<Value>().await.unwrap_or_default()["id"].as_str() {
                acknowledged.push((n, id.to_owned()));
                break;
            }
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn no_draft_is_lost_duplicated_or_falsely_verified() {
    let (seed, total) = (
        setting("PUBGATE_TEST_SEED", 1),
        setting("PUBGATE_TEST_DRAFTS", 600) as usize,
    );
    let (mut random, fake) = (StdRng::seed_from_u64(seed), Fake::start().await);
    fake.records().chaos = Some((StdRng::seed_from_u64(seed), 0.06));
    let site = site(&fake);
    let mut nodes = [site.start().await, site.start().await];
    let (agent, reviewer) = (nodes[0].agent("bot"), nodes[0].person("rita", "reviewer"));
    let (urls, next, mut writers) = (
        Arc::new(RwLock::new([0, 1].map(|node| nodes[node].url.clone()))),
        Arc::<AtomicUsize>::default(),
        JoinSet::new(),
    );
    for _ in 0..WRITERS {
        writers.spawn(write(
            Arc::clone(&urls),
            agent.token.clone(),
            Arc::clone(&next),
            total,
            Duration::from_millis(60),
        ));
    }

    let (sql, mut disasters) = (|statement: &str| site.database().sql(statement), 0);
    while disasters < 3 || next.load(Ordering::Relaxed) < total {
        sleep(Duration::from_millis(random.random_range(200..1500))).await;
        let node = random.random_range(0..2);
        // At a moment when something is being sent, if one comes.
        let writes = fake.records().writes;
        let _ = tokio::time::timeout(
            Duration::from_secs(2),
            fake.until("a write", |records| records.writes > writes),
        )
        .await;
        match disasters % 3 {
            0 => {
                nodes[node].signal(Signal::SIGKILL);
                nodes[node] = site.start().await;
                urls.write().unwrap()[node].clone_from(&nodes[node].url);
            }
            1 => tokio::task::block_in_place(|| site.database().crash()),
            _ => {
                nodes[node].signal(Signal::SIGSTOP);
                sleep(Duration::from_secs(11)).await;
                nodes[node].signal(Signal::SIGCONT);
            }
        }
        disasters += 1;
    }
    let numbers: HashMap<_, _> = writers
        .join_all()
        .await
        .concat()
        .into_iter()
        .map(|(n, id)| (id, n))
        .collect();
    fake.records().chaos.as_mut().unwrap().1 = 0.0;
    let at_rest = async || {
        let moving = || {
            sql("SELECT count(*) FROM drafts WHERE state < 'unknown' OR state = 'unknown' AND destination = 'once'").parse::<usize>().unwrap()
        };
        while let left @ 1.. = moving() {
            eventually("progress", async || (moving() < left).then_some(())).await;
        }
        // For writes that are still dawdling.
        sleep(Duration::from_secs(2)).await;
        let row = |row: &str| {
            row.split_once('|')
                .map(|(id, state)| (id.to_owned(), state.to_owned()))
                .unwrap()
        };
        sql("SELECT id, state FROM drafts")
            .lines()
            .map(row)
            .collect::<Vec<_>>()
    };

    let (states, counts) = (at_rest().await, published(&fake, total));
    assert_eq!(
        (numbers.len(), states.len()),
        (total, total),
        "each acknowledged request is exactly one draft"
    );
    let (page, mut listed, mut path) = (
        nodes[0].pages_of("rita").await,
        String::new(),
        Some("/trouble".to_owned()),
    );
    while let Some(here) = path {
        let text = page(&here).await.text;
        path = text
            .split_once("/trouble?after=")
            .map(|(_, rest)| format!("/trouble?after={}", &rest[..36]));
        listed += &text;
    }
    let (reviewer, mut unknown) = (reviewer.at(&nodes[0]), 0);
    for (id, state) in &states {
        let (count, draft) = (counts[numbers[id]], json!({"id": id}));
        assert!(
            matches!(
                (state.as_str(), count),
                ("verified" | "accepted", 1) | ("unknown", 0 | 1)
            ),
            "{id} is {state}, and was published {count} times"
        );
        if state == "unknown" {
            // Reconciliation may have settled it since.
            let now = reviewer.read(&draft).await;
            assert!(
                listed.contains(id) || now["state"] != "unknown",
                "{id} is on no page"
            );
            reviewer
                .act(
                    "settle",
                    &draft,
                    json!({"attempt": now["attempt"], "arrived": count == 1}),
                )
                .await;
            unknown += 1;
        }
    }

    // With a person's honest word on each of those, every draft is out exactly once.
    assert!(
        at_rest()
            .await
            .iter()
            .all(|(_, state)| state == "verified" || state == "accepted")
    );
    assert_eq!(published(&fake, total), vec![1; total]);
    let cut_off = sql("SELECT count(*) FROM events WHERE detail->>'code' = 'lease_expired'");
    assert!(unknown > 0);
    println!(
        "{total} drafts, {} writes, {disasters} kills and pauses, {cut_off} leases run out, {unknown} left to a person",
        fake.records().writes
    );
}
