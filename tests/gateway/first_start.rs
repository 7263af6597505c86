//! The newcomer's path: no config file, and the private Postgres.

use std::process::Command;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::support::client::http;
use crate::support::gateway::FOLDERS;
use crate::support::{Reply, Site, eventually};

#[tokio::test]
async fn the_printed_link_and_curl_lines_do_what_they_say() {
    let site = Site::trial();
    let gateway = site.start().await;
    let printed = gateway.printed();

    let paste = |line: &str| {
        let output = Command::new("sh")
            .args(["-c", line])
            .env("no_proxy", "*")
            .output()
            .unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["state"].take()
    };
    let states: Vec<_> = printed
        .lines()
        .filter(|line| line.starts_with("curl "))
        .map(paste)
        .collect();
    assert_eq!(states, ["verified", "blocked", "held"]);
    assert_eq!(
        (
            site.files_in("data dir/outbox/notes"),
            site.files_in("data dir/outbox/website")
        ),
        (1, 0)
    );

    let link = printed
        .split_whitespace()
        .find(|word| word.contains("/sign-in/"))
        .unwrap();
    assert_eq!(Reply::to(http().head(link)).await.status, 200);
    let signed_in = Reply::to(http().get(link)).await;
    let cookie = signed_in.headers["set-cookie"]
        .to_str()
        .unwrap()
        .split(';')
        .next()
        .unwrap();
    assert!(
        Reply::to(http().get(&gateway.url).header("cookie", cookie))
            .await
            .text
            .contains("We are hiring")
    );
    assert_eq!(Reply::to(http().get(link)).await.status, 401);
    assert!(!gateway.log().contains("pgt_"));

    let gateway = gateway.crash_and_restart().await;
    assert!(!gateway.printed().contains("pgt_") && gateway.printed().contains("user link admin"));
}

#[tokio::test]
async fn a_held_draft_survives_kill_9_of_the_gateway_and_of_the_database() {
    let site = Site::trial().with_config(FOLDERS);
    let gateway = site.start().await;
    let (agent, reviewer) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    let held = agent.publish("website", json!({"text": "Hallo"})).await;

    let gateway = gateway.crash_and_restart().await;
    let server = || {
        std::fs::read_to_string(site.path("data dir/postgres/data/postmaster.pid"))
            .ok()?
            .lines()
            .next()?
            .parse()
            .ok()
    };
    let killed = server().unwrap();
    kill(Pid::from_raw(killed), Signal::SIGKILL).unwrap();
    eventually("a new server", async || {
        server().filter(|&new| new != killed)
    })
    .await;
    let reviewer = reviewer.at(&gateway);
    eventually("the approval", async || {
        (reviewer.decide("approve", &held).await.status == 200).then_some(())
    })
    .await;

    agent.at(&gateway).until(&held, "verified").await;
    assert_eq!(site.files_in("website"), 1);
}

#[tokio::test]
async fn commands_work_without_serve_but_never_create_a_database() {
    let site = Site::trial();
    assert!(
        site.try_run(&["stop"])
            .unwrap_err()
            .contains("has never set up")
    );
    assert!(!site.path("data dir").exists());

    let gateway = site.start().await;
    assert!(site.refusal().await.contains("another `pubgate serve`"));
    gateway.signal(Signal::SIGTERM);
    assert!(gateway.exit_status().await.success());

    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                assert!(
                    site.run(&["token", "create", "--agent", "demo"])
                        .starts_with("pgt_")
                )
            });
        }
    });
    assert!(!site.path("data dir/postgres/data/postmaster.pid").exists());
}
