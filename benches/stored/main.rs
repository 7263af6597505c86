//! Times the pages and the compliance commands with a million drafts stored, 10,000 of them waiting.
//!
//! The drafts go through a real gateway to a webhook on loopback. `PUBGATE_BENCH_DRAFTS` sets another number.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};
use tokio::net::TcpListener;

const WAITING_ONE_IN: usize = 100;
const PERSONAL_ONE_IN: usize = 20;
const CONNECTIONS: usize = 64;
const REQUESTS_A_PAGE: usize = 200;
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

struct Site {
    folder: PathBuf,
    url: String,
    signing_secret: String,
    password: String,
}

#[tokio::main]
async fn main() {
    let drafts =
        std::env::var("PUBGATE_BENCH_DRAFTS").map_or(1_000_000, |count| count.parse().unwrap());
    let (folder, receiver) = (
        tempfile::tempdir().unwrap(),
        TcpListener::bind("127.0.0.1:0").await.unwrap(),
    );
    let site = Site::new(
        folder.path(),
        &format!("http://{}/", receiver.local_addr().unwrap()),
    )
    .await;
    tokio::spawn(
        axum::serve(
            receiver,
            axum::Router::new().fallback(async |_: String| "ok"),
        )
        .into_future(),
    );
    let http = reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap();
    let mut gateway = site.command(&["serve"]).spawn().unwrap();
    while http
        .get(format!("{}/readyz", site.url))
        .send()
        .await
        .is_err()
    {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    site.run(&["user", "add", "rita", "--role", "admin", "--password-stdin"]);

    let began = Instant::now();
    let held = fill(&http, &site, drafts).await;
    println!("Stored {drafts} drafts in {:.0?}.\n", began.elapsed());
    time_pages(&http, &site, &held).await;
    println!();
    for command in [
        "export flows --format csv",
        "export flows --format jsonl",
        "export flows --format xlsx",
        "export record",
        "export incident",
        "subject find Niemand",
        "subject find kontakt1000@kunde.example",
        "subject erase kontakt1000@kunde.example --yes",
        "audit verify",
        "audit export",
    ] {
        site.time(command);
    }
    kill(Pid::from_raw(gateway.id().cast_signed()), Signal::SIGTERM).unwrap();
    gateway.wait().unwrap();
}

/// Returns the ids of those that wait.
async fn fill(http: &reqwest::Client, site: &Site, drafts: usize) -> Vec<String> {
    let (token, next) = (
        site.run(&["token", "create", "--agent", "bot"]),
        Arc::new(AtomicUsize::new(0)),
    );
    let connection = |_| {
        let (http, url, token, next) = (
            http.clone(),
            format!("{}/v1/drafts", site.url),
            token.clone(),
            Arc::clone(&next),
        );
        tokio::spawn(async move {
            let mut held = Vec::new();
            while let Some(number) =
                Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&number| number < drafts)
            {
                let answer = http
                    .post(&url)
                    .bearer_auth(&token)
                    .json(&draft(number))
                    .send()
                    .await
                    .unwrap();
                let answer: Value = answer.error_for_status().unwrap().json().await.unwrap();
                held.extend(
                    answer["id"]
                        .as_str()
                        .filter(|_| answer["state"] == "held")
                        .map(str::to_owned),
                );
            }
            held
        })
    };
    let held = futures_util::future::try_join_all((0..CONNECTIONS).map(connection))
        .await
        .unwrap()
        .concat();
    let admin = site.run(&["token", "create", "--user", "rita"]);
    let metrics = async || {
        http.get(format!("{}/metrics", site.url))
            .bearer_auth(&admin)
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap()
    };
    while metrics().await.contains(r#"state="cleared""#) {
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
    held
}

/// About 1 kB. The CRM may have personal data, and the blog waits for a person.
fn draft(number: usize) -> Value {
    let mut text = format!(
        "Lauf {number}: Der nächtliche Abgleich ist durchgelaufen, alle Tabellen stimmen überein. "
    )
    .repeat(11);
    if number.is_multiple_of(PERSONAL_ONE_IN) {
        let name = [
            FIRST_NAMES[number / 20 % FIRST_NAMES.len()],
            SURNAMES[number % SURNAMES.len()],
        ]
        .join(" ");
        text += &format!("Rückfragen an {name}, kontakt{number}@kunde.example.");
    }
    json!({"destination": if number.is_multiple_of(WAITING_ONE_IN) { "blog" } else { "crm" }, "content": {"title": format!("Bericht {number}"), "text": text}})
}

async fn time_pages(http: &reqwest::Client, site: &Site, held: &[String]) {
    let form = [("name", "rita"), ("password", &site.password)];
    let signed_in = http
        .post(format!("{}/sign-in", site.url))
        .form(&form)
        .send()
        .await
        .unwrap();
    let cookie = signed_in.headers()["set-cookie"]
        .to_str()
        .unwrap()
        .split(';')
        .next()
        .unwrap();
    let open = async |path: &str| {
        let answer = http
            .get(format!("{}{path}", site.url))
            .header("cookie", cookie)
            .send()
            .await
            .unwrap();
        assert_eq!(answer.status(), 200, "{path}");
        answer.text().await.unwrap()
    };
    let queue = open("/").await;
    let form = [
        (
            "csrf",
            &queue.split_once(r#"name="csrf" value=""#).unwrap().1[..64],
        ),
        ("search", "nirgends"),
    ];
    let search = http
        .post(&site.url)
        .header("cookie", cookie)
        .form(&form)
        .send()
        .await
        .unwrap();
    let search = search.headers()["location"].to_str().unwrap();

    println!(
        "{:44} {:>9} {:>9}    ({} waiting)",
        "Page",
        "median",
        "slowest",
        held.len()
    );
    for (name, path, requests) in [
        ("The queue", "/", REQUESTS_A_PAGE),
        ("A later page of it", "/?after=DRAFT", REQUESTS_A_PAGE),
        (
            "With a filter that nothing fits",
            "/?reason=image",
            REQUESTS_A_PAGE,
        ),
        ("A draft", "/drafts/DRAFT", REQUESTS_A_PAGE),
        ("Problems", "/trouble", REQUESTS_A_PAGE),
        ("All", "/drafts", REQUESTS_A_PAGE),
        (
            "All, with a filter that nothing fits",
            "/drafts?state=rejected",
            5,
        ),
        ("A search of the queue that finds nothing", search, 5),
        ("The admins' overview", "/admin", 5),
    ] {
        let mut times = Vec::new();
        for draft in held
            .iter()
            .step_by((held.len() / requests).max(1))
            .take(requests)
        {
            let began = Instant::now();
            open(&path.replace("DRAFT", draft)).await;
            times.push(began.elapsed());
        }
        times.sort();
        println!(
            "{name:44} {:>9.1?} {:>9.1?}",
            times[times.len() / 2],
            times[times.len() - 1]
        );
    }
}

impl Site {
    async fn new(folder: &Path, hook: &str) -> Self {
        let address = TcpListener::bind("127.0.0.1:0")
            .await
            .unwrap()
            .local_addr()
            .unwrap();
        let webhook =
            format!(r#"kind = "webhook", url = "{hook}", secret = {{ env = "SIGNING" }}"#);
        let config = format!(
            r#"listen = "{address}"
               destinations.crm = {{ {webhook}, audience = "internal", policy = {{ allow = ["personal"] }} }}
               destinations.blog = {{ {webhook} }}
               agents.bot = {{ destinations = ["crm", "blog"], budget = {{ drafts_per_hour = 100000000 }} }}"#
        );
        std::fs::write(folder.join("pubgate.toml"), config).unwrap();
        let random = || BASE64_STANDARD.encode(rand::random::<[u8; 24]>());
        Self {
            folder: folder.to_owned(),
            url: format!("http://{address}"),
            signing_secret: format!("whsec_{}", random()),
            password: random(),
        }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pubgate"));
        command
            .args(arguments)
            .env_remove("PUBGATE_DATABASE_URL")
            .env("PUBGATE_CONFIG", self.folder.join("pubgate.toml"))
            .env("PUBGATE_DATA_DIR", self.folder.join("data"))
            .env("SIGNING", &self.signing_secret)
            .stderr(Stdio::null());
        command
    }

    fn run(&self, arguments: &[&str]) -> String {
        let mut child = self
            .command(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let _ = writeln!(child.stdin.take().unwrap(), "{}", self.password);
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{arguments:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn time(&self, command: &str) {
        let (began, mut peak) = (Instant::now(), 0);
        let mut child = self
            .command(&Vec::from_iter(command.split(' ')))
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        while child.try_wait().unwrap().is_none() {
            peak = peak_kilobytes(&child).unwrap_or(peak);
            std::thread::sleep(Duration::from_millis(20));
        }
        assert!(child.wait().unwrap().success(), "{command}");
        println!(
            "{command:48} {:>7.1?} {:>5} MB",
            began.elapsed(),
            peak / 1000
        );
    }
}

fn peak_kilobytes(child: &Child) -> Option<usize> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
    status
        .split_once("VmHWM:")?
        .1
        .split_whitespace()
        .next()?
        .parse()
        .ok()
}
