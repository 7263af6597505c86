//! `pubgate mcp`: MCP on standard input and output, relayed to a running gateway's `/mcp`.
//! It knows no tool, and holds only the agent's token. Standard output carries nothing but protocol.

use std::collections::HashMap;
use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::ACCEPT;
use reqwest::{Method, RequestBuilder};
use rmcp::model::{CallToolResult, ContentBlock, ErrorCode, ErrorData, ProtocolVersion};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, JoinSet};

use super::runtime;
use crate::client::Client;
use crate::draft::MAX_REQUEST_BYTES;

/// For what the gateway answers at once, such as the handshake.
const PROMPT_TIMEOUT: Duration = Duration::from_secs(10);
/// Over a tool's longest wait, and under the minute after which clients commonly give up.
const CALL_TIMEOUT: Duration = Duration::from_secs(58);
/// Bridges a quick restart.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];

type Line = Result<Value, ErrorData>;

pub fn run() -> anyhow::Result<()> {
    let client = Arc::new(Client::from_environment()?);
    let (sender, lines) = mpsc::channel(1);
    // A read of standard input cannot be cancelled, so it gets a thread that nothing waits for.
    std::thread::spawn(move || {
        while let Some(line) = read_line(&mut io::stdin().lock()) {
            if sender.blocking_send(line).is_err() {
                break;
            }
        }
    });
    runtime()?
        .block_on(relay(client, lines))
        .context("cannot write to standard output")
}

/// The next line that is not blank, or `None` once the input has ended.
fn read_line(input: &mut impl BufRead) -> Option<Line> {
    let mut line = Vec::new();
    while line.trim_ascii().is_empty() {
        line.clear();
        let mut bounded = input.by_ref().take(MAX_REQUEST_BYTES as u64 + 1);
        let length = bounded
            .read_until(b'\n', &mut line)
            .ok()
            .filter(|&length| length > 0)?;
        if length > MAX_REQUEST_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n').ok()?;
            let message =
                "The request is too large. A draft takes up to 2 MB of text, and 25 MB of files.";
            return Some(Err(ErrorData::invalid_request(message, None)));
        }
    }
    Some(match serde_json::from_slice(&line) {
        Ok(message @ Value::Object(_)) => Ok(message),
        Ok(_) => Err(ErrorData::invalid_request(
            "Send one JSON-RPC object a line.",
            None,
        )),
        // These errors give a position, and never the text there.
        Err(error) => Err(ErrorData::parse_error(
            format!("The line is not valid JSON: {error}."),
            None,
        )),
    })
}

/// Requests run side by side, so that one that waits delays no other. All are answered before it ends.
async fn relay(client: Arc<Client>, mut lines: mpsc::Receiver<Line>) -> io::Result<()> {
    let (mut calls, mut open) = (JoinSet::new(), HashMap::<String, AbortHandle>::new());
    // Before 2026-07-28 the handshake settles it, and HTTP wants it repeated with each request.
    let mut revision = ProtocolVersion::V_2025_11_25.as_str().to_owned();
    loop {
        tokio::select! {
            Some(line) = lines.recv() => match line {
                Err(error) => print(&json!({"jsonrpc": "2.0", "id": null, "error": error}))?,
                Ok(message) if message["method"] == "notifications/cancelled" => {
                    if let Some(call) = open.remove(&message["params"]["requestId"].to_string()) {
                        call.abort();
                    }
                }
                // The gateway keeps no session, so other notifications mean nothing to it.
                Ok(message) if message.get("id").is_none() || message.get("method").is_none() => {}
                Ok(message) => {
                    let id = message["id"].to_string();
                    open.insert(id, calls.spawn(answer(Arc::clone(&client), message, revision.clone())));
                }
            },
            Some(ended) = calls.join_next() => {
                let Ok(answer) = ended else { continue };
                if let Some(agreed) = answer["result"]["protocolVersion"].as_str() {
                    agreed.clone_into(&mut revision);
                }
                open.remove(&answer["id"].to_string());
                print(&answer)?;
            }
            else => return Ok(()),
        }
    }
}

async fn answer(client: Arc<Client>, message: Value, revision: String) -> Value {
    let mut answer = exchange(&client, &message, &revision)
        .await
        .unwrap_or_else(|error| {
            let text = format!("{error:#}");
            eprintln!("pubgate: {text}");
            // A model is shown a tool's error, and often not the protocol's.
            if message["method"] == "tools/call" {
                json!({"jsonrpc": "2.0", "result": CallToolResult::error(vec![ContentBlock::text(text)])})
            } else {
                json!({"jsonrpc": "2.0", "error": ErrorData::new(ErrorCode::INTERNAL_ERROR, text, None)})
            }
        });
    // An error about a request that the gateway could not read has no id, and nobody would take it.
    answer["id"] = message["id"].clone();
    answer
}

async fn exchange(client: &Client, message: &Value, revision: &str) -> anyhow::Result<Value> {
    let mut pauses = PAUSES.into_iter();
    let response = loop {
        match request(client, message, revision).send().await {
            Ok(response) => break response,
            // Only here is it certain that nothing arrived.
            Err(error) if error.is_connect() => match pauses.next() {
                Some(pause) => tokio::time::sleep(pause).await,
                None => {
                    return Err(anyhow!(error).context(
                        "Cannot reach the gateway, so nothing was done. Check that it runs, and PUBGATE_URL",
                    ));
                }
            },
            Err(error) if error.is_builder() => {
                bail!("Cannot build the request. Check PUBGATE_TOKEN.")
            }
            Err(error) => {
                return Err(anyhow!(error).context(
                    "The gateway did not answer, and may have taken the request. Repeat it unchanged, with the same `idempotency_key` if it had one",
                ));
            }
        }
    };
    let status = response.status();
    let body: Value = response.json().await.unwrap_or_default();
    if body["jsonrpc"] == "2.0" {
        return Ok(body);
    }
    match (body["code"].as_str(), body["detail"].as_str()) {
        (Some("bad_token"), _) => bail!(
            "PUBGATE_TOKEN is unknown, expired or revoked. Set it to a token from `pubgate token create --agent NAME`. (bad_token)"
        ),
        (Some(code), Some(detail)) => bail!("{detail} ({code})"),
        _ => bail!(
            "The answer ({status}) is not pubgate's. Check that the gateway runs, and PUBGATE_URL."
        ),
    }
}

/// With the headers that 2026-07-28 wants to mirror the body. Earlier revisions ignore them.
fn request(client: &Client, message: &Value, revision: &str) -> RequestBuilder {
    let (method, params) = (
        message["method"].as_str().unwrap_or_default(),
        &message["params"],
    );
    let timeout = if method == "tools/call" {
        CALL_TIMEOUT
    } else {
        PROMPT_TIMEOUT
    };
    let own_revision = params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str();
    let headers = [
        ("mcp-method", Some(method)),
        (
            "mcp-name",
            params["name"].as_str().or(params["uri"].as_str()),
        ),
        (
            "mcp-protocol-version",
            (method != "initialize").then(|| own_revision.unwrap_or(revision)),
        ),
    ];
    let mut request = client
        .request(Method::POST, "/mcp")
        .header(ACCEPT, "application/json, text/event-stream")
        .timeout(timeout)
        .json(message);
    for (name, value) in headers {
        request = match value {
            Some(value) if value.bytes().all(|byte| byte.is_ascii_graphic()) => {
                request.header(name, value)
            }
            Some(value) => request.header(
                name,
                format!("=?base64?{}?=", BASE64_STANDARD.encode(value)),
            ),
            None => request,
        };
    }
    request
}

fn print(message: &Value) -> io::Result<()> {
    let mut output = io::stdout().lock();
    writeln!(output, "{message}")?;
    output.flush()
}
