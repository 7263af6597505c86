//! Drafts of 1 kB from submission to their destination: how many, how soon, and at what cost.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::json;
use tokio::time::sleep;

use crate::rig::Rig;
use crate::wire::Line;
use crate::{report, spread, texts};

const CONNECTIONS: usize = 64;

/// Numbers each draft of a run.
static NEXT: AtomicUsize = AtomicUsize::new(0);

pub async fn on_one_node() {
    let rig = Rig::start().await;
    sleep(Duration::from_secs(2)).await;
    report("Memory, idle", rig.memory());
    measure(&rig, "Empty").await;
    report("Memory, after that load", rig.memory());

    let large = |number| {
        json!({"destination": "crm", "content": {"text": texts::of_length(2_000_000, number)}})
            .to_string()
    };
    let (large, mut line) = (
        Vec::from_iter((0..10).map(large)),
        Line::to(&rig.gateway.url).await,
    );
    let send_large = async {
        for body in &large {
            line.post("/v1/drafts", &rig.authorization(), body).await;
            sleep(Duration::from_millis(800)).await;
        }
    };
    report(
        "At 40 a second, beside a 2 MB draft each second",
        tokio::join!(latency(&rig, &rig.gateway.url), send_large).0,
    );
    report("Memory, after those", rig.memory());

    flood(
        &rig,
        &rig.gateway.url,
        |sent| sent < 100_000,
        |_, text| draft_for("dead", 0, text),
    )
    .await;
    // So that what follows shows the cost of the backlog, and not that of having just written it.
    for chore in ["VACUUM ANALYZE", "CHECKPOINT"] {
        sqlx::raw_sql(chore)
            .execute(&mut rig.database().await)
            .await
            .unwrap();
    }
    measure(&rig, "100,000 waiting for a dead destination").await;

    let (mut gateway, mut starts) = (rig.gateway, Vec::new());
    for _ in 0..5 {
        let (site, address) = (gateway.site.clone(), gateway.url.replace("http://", ""));
        gateway.stop().await;
        let began = Instant::now();
        gateway = site.try_start(&["--listen", &address]).await.unwrap();
        assert!(
            crate::support::client::http()
                .get(format!("{}/readyz", gateway.url))
                .send()
                .await
                .unwrap()
                .status()
                .is_success()
        );
        starts.push(began.elapsed());
    }
    report("Start to ready, with that database", spread(starts));
    gateway.stop().await;
}

pub async fn across_nodes() {
    let rig = Rig::start().await;
    let site = rig
        .gateway
        .site
        .clone()
        .with("PUBGATE_DATABASE_URL", &rig.database_url());
    let front = site.try_start(&["--roles", "api"]).await.unwrap();
    report(
        "Through a node without credentials, at 40 a second",
        latency(&rig, &front.url).await,
    );
    report(
        "From 64 connections",
        format!(
            "{:.0} drafts a second",
            throughput(&rig, &front.url, 10).await.1
        ),
    );
    front.stop().await;
    rig.gateway.stop().await;
}

pub async fn soak() {
    let rig = Rig::start().await;
    for minute in 1..=15 {
        let per_second = throughput(&rig, &rig.gateway.url, 60).await.1;
        report(
            &format!("Minute {minute}"),
            format!("{per_second:.0} drafts a second, {}", rig.memory()),
        );
    }
    rig.gateway.stop().await;
}

pub async fn measure(rig: &Rig, when: &str) {
    report(
        &format!("{when}: at 40 a second"),
        latency(rig, &rig.gateway.url).await,
    );
    let totals = async || {
        let [gateway, postgres] = rig.cpu();
        [
            gateway * 1e6,
            postgres * 1e6,
            rig.number("pg_current_wal_lsn() - '0/0'").await,
            rig.number("pg_database_size('postgres')").await,
        ]
    };
    let (before, (count, per_second), after) = (
        totals().await,
        throughput(rig, &rig.gateway.url, 15).await,
        totals().await,
    );
    let [gateway, postgres, wal, disk] =
        std::array::from_fn(|index| (after[index] - before[index]) / count as f64);
    report(
        &format!("{when}: from 64 connections"),
        format!("{per_second:.0} drafts a second"),
    );
    report(
        "  each takes",
        format!(
            "{gateway:.0} µs in the gateway, {postgres:.0} µs in Postgres, {wal:.0} bytes of WAL, {disk:.0} of disk"
        ),
    );
}

async fn latency(rig: &Rig, url: &str) -> String {
    let (mut line, mut sent) = (Line::to(url).await, HashMap::new());
    rig.receiver.arrivals.lock().unwrap().clear();
    for round in 0..420 {
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        let (headers, body) = (
            headers(rig, number),
            draft_for(
                "crm",
                number,
                &json!(texts::of_length(1000, number)).to_string(),
            ),
        );
        // The first ones prepare statements and open connections.
        sent.extend((round >= 20).then(|| (number, Instant::now())));
        tokio::join!(
            line.post("/v1/drafts", &headers, &body),
            sleep(Duration::from_millis(25))
        );
    }
    rig.drain().await;
    let arrivals = std::mem::take(&mut *rig.receiver.arrivals.lock().unwrap());
    let times: Vec<_> = arrivals
        .iter()
        .filter_map(|(number, at)| Some(*at - *sent.get(number)?))
        .collect();
    assert_eq!(times.len(), sent.len(), "each arrives once");
    spread(times)
}

/// How many were delivered, and how many a second.
async fn throughput(rig: &Rig, url: &str, seconds: u64) -> (usize, f64) {
    rig.receiver.arrivals.lock().unwrap().clear();
    let began = Instant::now();
    let sent = flood(
        rig,
        url,
        |_| began.elapsed().as_secs() < seconds,
        |number, text| draft_for("crm", number, text),
    )
    .await;
    while rig.receiver.arrivals.lock().unwrap().len() < sent {
        assert!(began.elapsed().as_secs() < 10 * seconds, "each arrives");
        sleep(Duration::from_millis(10)).await;
    }
    let arrivals = std::mem::take(&mut *rig.receiver.arrivals.lock().unwrap());
    assert_eq!(arrivals.len(), sent, "none arrives twice");
    (
        sent,
        sent as f64 / (arrivals[sent - 1].1 - began).as_secs_f64(),
    )
}

/// Submits from 64 connections, and returns how many. `draft` gets a number, and a text as a JSON string.
pub async fn flood(
    rig: &Rig,
    url: &str,
    goes_on: impl Fn(usize) -> bool,
    draft: impl Fn(usize, &str) -> String,
) -> usize {
    let (texts, sent) = (
        Vec::from_iter((0..2000).map(|seed| json!(texts::of_length(1000, seed)).to_string())),
        AtomicUsize::new(0),
    );
    let connection = async |_| {
        let mut line = Line::to(url).await;
        while goes_on(sent.load(Ordering::Relaxed)) {
            let number = NEXT.fetch_add(1, Ordering::Relaxed);
            sent.fetch_add(1, Ordering::Relaxed);
            line.post(
                "/v1/drafts",
                &headers(rig, number),
                &draft(number, &texts[number % texts.len()]),
            )
            .await;
        }
    };
    join_all((0..CONNECTIONS).map(connection)).await;
    sent.into_inner()
}

pub fn draft_for(destination: &str, number: usize, text: &str) -> String {
    format!(r#"{{"destination":"{destination}","content":{{"n":{number},"text":{text}}}}}"#)
}

fn headers(rig: &Rig, number: usize) -> String {
    format!("{}idempotency-key: {number}\r\n", rig.authorization())
}
