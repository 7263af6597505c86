//! The MCP door, driven by the official Python client and by hand.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::support::gateway::FOLDERS;
use crate::support::{Client, Reply, Site, api_key, clients};

const PUBGATE: &str = env!("CARGO_BIN_EXE_pubgate");

async fn the_python_client_works(transport: &str, revision: &str) {
    let gateway = Site::new(FOLDERS).start().await;
    let (agent, reviewer) = (gateway.agent("bot"), gateway.person("rita", "reviewer"));
    let only = |operation| json!({"scopes": [{"destination": "notes", "operations": [operation]}]});
    let (narrow, _) = agent.delegate(only("publish")).await;
    let (reader, _) = agent.delegate(only("read")).await;
    let (site, secret) = (&gateway.site, api_key());
    clients::run(
        "tests/clients/mcp_agent.py",
        &[
            ("TRANSPORT", transport),
            ("REVISION", revision),
            ("PUBGATE", PUBGATE),
            ("URL", &gateway.url),
            ("NOTES", site.path("notes").to_str().unwrap()),
            ("AGENT", &agent.token),
            ("NARROW", &narrow.token),
            ("READER", &reader.token),
            ("REVIEWER", &reviewer.token),
            ("SECRET", &secret),
        ],
    );
    assert_eq!((site.files_in("notes"), site.files_in("website")), (1, 1));
    let denials = "SELECT string_agg(DISTINCT detail->>'code', ' ') FROM events WHERE kind = 'request.denied'";
    assert_eq!(
        site.database().sql(denials),
        "agents_only unknown_destination unknown_draft"
    );
    assert!(!gateway.log().contains(&secret));
}

#[tokio::test]
async fn the_python_client_works_over_http_in_2026_07_28() {
    the_python_client_works("http", "2026-07-28").await;
}

#[tokio::test]
async fn the_python_client_works_over_http_in_2025_11_25() {
    the_python_client_works("http", "2025-11-25").await;
}

#[tokio::test]
async fn the_python_client_works_over_stdio_in_2026_07_28() {
    the_python_client_works("stdio", "2026-07-28").await;
}

#[tokio::test]
async fn the_python_client_works_over_stdio_in_2025_11_25() {
    the_python_client_works("stdio", "2025-11-25").await;
}

fn message(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

fn post(caller: &Client, message: &Value) -> RequestBuilder {
    caller
        .request(Method::POST, "/mcp")
        .header("accept", "application/json, text/event-stream")
        .header("mcp-protocol-version", "2025-11-25")
        .json(message)
}

#[tokio::test]
async fn any_node_answers_behind_a_proxy_and_follows_a_reload() {
    let config = format!("public_url = 'https://gate.example'\n{FOLDERS}");
    let site = Site::new(&config);
    let (one, two) = (site.start().await, site.start().await);
    let (agent, list) = (one.agent("other"), message("tools/list", json!({})));
    let destinations = |reply: Reply| {
        reply.json["result"]["tools"][2]["inputSchema"]["properties"]["destination"]["enum"].clone()
    };
    for host in ["gate.example", "upstream:8080"] {
        let request = post(&agent, &list)
            .header("host", host)
            .header("origin", "https://gate.example");
        assert_eq!(destinations(Reply::to(request).await), json!(["notes"]));
    }
    for origin in ["https://other.example", "https://gate.example:8443", "null"] {
        assert_eq!(
            Reply::to(post(&agent, &list).header("origin", origin))
                .await
                .status,
            403
        );
    }
    site.reload(&config.replace(r#"["notes"]"#, r#"["website"]"#));
    assert_eq!(
        destinations(Reply::to(post(&agent.at(&two), &list)).await),
        json!(["website"])
    );
}

#[tokio::test]
async fn bad_requests_are_refused_without_being_repeated() {
    let gateway = Site::new(FOLDERS).start().await;
    let (agent, secret) = (gateway.agent("bot"), api_key());
    let list = message("tools/list", json!({}));
    let stranger = Client::new(&gateway.url, &secret);
    assert_eq!(
        Reply::to(post(&stranger, &list)).await.problem(),
        (401, "bad_token")
    );
    let person = gateway.person("rita", "admin");
    assert_eq!(
        Reply::to(post(&person, &list)).await.problem(),
        (403, "agents_only")
    );
    assert_eq!(agent.get("/mcp").await.status, 405);
    let huge = post(&agent, &list).body(vec![b' '; 46 << 20]);
    assert_eq!(Reply::to(huge).await.problem(), (413, "too_large"));

    for bad in [
        message("tools/call", json!({"name": "approve_draft"})),
        message("tools/call", json!({"name": secret})),
        message(
            "tools/call",
            json!({"name": "submit_draft", "arguments": secret}),
        ),
        message("tools/call", json!(secret)),
        message(&secret, json!({})),
        message("initialize", json!({"capabilities": secret})),
        json!({"jsonrpc": secret, "id": 1, "method": "ping"}),
        json!(secret),
    ] {
        let reply = Reply::to(post(&agent, &bad)).await;
        assert!(
            reply.json["error"].is_object() && !reply.text.contains(&secret),
            "{}",
            reply.text
        );
    }
}

#[tokio::test]
async fn the_relay_outlives_bad_lines_and_says_when_the_gateway_is_away() {
    let gateway = Site::new(FOLDERS).start().await;
    let agent = gateway.agent("bot");
    let held = agent.publish("website", json!({})).await;
    let mut relay = Command::new(PUBGATE)
        .arg("mcp")
        .env_clear()
        .envs([
            ("PUBGATE_URL", &gateway.url),
            ("PUBGATE_TOKEN", &agent.token),
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut input = relay.stdin.take().unwrap();
    let mut output = BufReader::new(relay.stdout.take().unwrap()).lines();
    let mut ask = |lines: String| -> Value {
        writeln!(input, "{lines}").unwrap();
        serde_json::from_str(&output.next().unwrap().unwrap()).unwrap()
    };
    assert_eq!(ask("\n{".into())["error"]["code"], -32700);
    assert_eq!(ask("x".repeat(46 << 20))["error"]["code"], -32600);

    // A cancelled call is never answered, not even when its connection breaks below.
    let wait = json!({"jsonrpc": "2.0", "id": "w", "method": "tools/call", "params": {"name": "get_draft", "arguments": {"id": held["id"], "wait_seconds": 50}}});
    let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": "w"}});
    let call = message("tools/call", json!({"name": "list_destinations"}));
    assert_eq!(
        ask(format!("{wait}\n{cancel}\n{call}"))["result"]["isError"],
        false
    );

    drop(gateway);
    // This one may still meet the pooled connection.
    assert_eq!(ask(call.to_string())["result"]["isError"], true);
    let error = ask(message("tools/list", json!({})).to_string());
    assert!(
        error["error"]["message"]
            .to_string()
            .contains("Cannot reach the gateway"),
        "{error}"
    );
    drop(input);
    assert!(output.next().is_none() && relay.wait().unwrap().success());
}
