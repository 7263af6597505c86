//! What an operator watches: metrics, the log and the probes.

use serde_json::{Value, json};

use crate::support::client::http;
use crate::support::gateway::FOLDERS;
use crate::support::{Client, EMAIL, Reply, Site, api_key, eventually, random_text};

#[tokio::test]
async fn the_metrics_count_what_happened_and_each_alert_reads_one_of_them() {
    let token = random_text(32);
    let site = Site::new(&format!("metrics_token = {{ env = 'SCRAPER' }}\n{FOLDERS}"))
        .with("SCRAPER", &token);
    let gateway = site.start().await;
    let (agent, scraper) = (gateway.agent("bot"), Client::new(&gateway.url, &token));
    for text in ["Alles grün.", EMAIL, &api_key()] {
        agent.publish("notes", json!({"text": text})).await;
    }
    site.run(&["stop", "--destination", "website"]);

    assert_eq!(agent.get("/metrics").await.problem(), (403, "admins_only"));
    assert_eq!(
        Reply::to(http().get(format!("{}/metrics", gateway.url)))
            .await
            .status,
        401
    );
    assert_eq!(scraper.get("/v1/drafts").await.status, 401);
    let metrics = scraper.get("/metrics").await.text;
    for line in [
        r#"pubgate_verdicts_total{destination="notes",verdict="allow"} 1"#,
        r#"pubgate_verdicts_total{destination="notes",verdict="review"} 1"#,
        r#"pubgate_verdicts_total{destination="notes",verdict="block"} 1"#,
        r#"pubgate_attempts_total{destination="notes",state="verified"} 1"#,
        r#"pubgate_attempts_total{destination="website",state="failed"} 0"#,
        r#"pubgate_open_drafts{destination="notes",state="held"} 1"#,
        r#"pubgate_requests_total{door="native",status="202"} 3"#,
        "pubgate_stops 1",
        "pubgate_database_up 1",
    ] {
        assert!(
            metrics.lines().any(|shown| shown == line),
            "{line} not in {metrics}"
        );
    }
    let names = regex::Regex::new(r"pubgate_\w+").unwrap();
    for name in names.find_iter(include_str!("../../config/prometheus/alerts.yml")) {
        assert!(
            metrics.contains(&format!("# TYPE {} ", name.as_str())),
            "{}",
            name.as_str()
        );
    }
    for name in metrics
        .lines()
        .filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next())
    {
        assert!(
            include_str!("../../docs/operations.md").contains(&format!("`{name}`")),
            "{name} is not in the manual"
        );
    }
}

#[tokio::test]
async fn an_admin_sees_no_metrics_of_another_tenant() {
    let config = format!(
        "{FOLDERS}\ntenants.north = {{}}\ndestinations.theirs = {{ kind = 'folder', path = 'theirs', tenant = 'north' }}"
    );
    let gateway = Site::new(&config).start().await;
    let metrics = gateway
        .person_with("nora", &["--role", "admin", "--tenant", "north"])
        .get("/metrics")
        .await
        .text;
    assert!(metrics.contains(r#"destination="theirs""#), "{metrics}");
    assert!(
        !metrics.contains("notes") && !metrics.contains("pubgate_requests_total"),
        "{metrics}"
    );
}

#[tokio::test]
async fn each_line_of_a_json_log_is_an_object_and_names_its_request_but_no_path() {
    let site = Site::new(FOLDERS)
        .with("PUBGATE_LOG_FORMAT", "json")
        .with("PUBGATE_LOG_LEVEL", "debug");
    let gateway = site.start().await;
    let (agent, secret) = (gateway.agent("bot"), random_text(24));
    let stored = agent
        .ask(json!({"destination": "notes", "content": {"text": "Alles grün."}}))
        .await;
    let refused = Reply::to(
        agent
            .request(reqwest::Method::GET, &format!("/v1/drafts/{secret}"))
            .header("x-request-id", &secret),
    )
    .await;

    let log = gateway.log();
    let lines: Vec<Value> = log
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let line_of = |reply: &Reply| {
        let id = reply.headers["x-request-id"].to_str().unwrap();
        let line = lines
            .iter()
            .find(|line| line["span"]["request.id"] == id)
            .unwrap_or_else(|| panic!("{id} not in {log}"));
        json!([line["level"], line["method"], line["status"], line["code"]])
    };
    assert_eq!(line_of(&stored), json!(["DEBUG", "POST", 202, null]));
    assert_eq!(
        line_of(&refused),
        json!(["INFO", "GET", 404, "unknown_draft"])
    );
    assert!(!log.contains(&secret) && !log.contains(&agent.token));

    let refusal: Value =
        serde_json::from_str(&site.with_config("lisen = 1").refusal().await).unwrap();
    assert!(refusal["message"].as_str().unwrap().contains("lisen"));
}

#[tokio::test]
async fn a_node_without_the_api_still_answers_probes_and_scrapes() {
    let gateway = Site::new(FOLDERS)
        .try_start(&["--roles", "delivery"])
        .await
        .unwrap();
    let admin = gateway.person("ada", "admin");
    eventually("readiness", async || {
        (admin.get("/readyz").await.status == 200).then_some(())
    })
    .await;
    for (path, status) in [
        ("/livez", 200),
        ("/metrics", 200),
        ("/v1/drafts", 404),
        ("/", 404),
    ] {
        assert_eq!(admin.get(path).await.status, status, "{path}");
    }
}
