//! `pubgate submit` and `pubgate status`, for shell scripts. They talk to a running gateway.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use super::{input, runtime};
use crate::client::Client;

const HELP: &str =
    "It finds the gateway through PUBGATE_URL and PUBGATE_TOKEN, and prints the draft as JSON.

Exit status:
  0  published
  2  an error; see the message
  3  held for a person
  4  blocked
  5  still on its way, or its outcome is unknown
  6  ended otherwise: failed, mismatch, rejected, expired, cancelled, retracted or shadowed";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Submit {
    destination: String,
    /// The content as a JSON object, or - for standard input
    content: Option<String>,
    /// A text field of the content, such as text=Hello. NAME=@FILE reads it from a file, and NAME=@- from standard input
    #[arg(long = "field", short, value_name = "NAME=VALUE")]
    fields: Vec<String>,
    /// A file to send with it. Can be repeated
    #[arg(long = "file", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Can be repeated
    #[arg(long = "label", value_name = "LABEL")]
    labels: Vec<String>,
    /// An RFC 3339 time before which it does not leave
    #[arg(long, value_name = "TIME")]
    publish_at: Option<String>,
    /// The same key always gives the same draft
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
    /// How long to wait for the delivery
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = clap::value_parser!(u8).range(..=60))]
    wait: u8,
}

impl Submit {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let client = Client::from_environment()?;
        let body = json!({"destination": self.destination, "content": self.content()?, "files": self.files()?, "labels": self.labels, "publish_at": self.publish_at});
        let request = client
            .request(Method::POST, &format!("/v1/drafts?wait={}", self.wait))
            .json(&body);
        // Without a key, the gateway's own rule keeps a second try from becoming a second draft.
        let request = self.idempotency_key.iter().fold(request, |request, key| {
            request.header("idempotency-key", key)
        });
        report(&client, request)
    }

    fn content(&self) -> anyhow::Result<Value> {
        let json = match self.content.as_deref() {
            None if self.fields.is_empty() => {
                bail!("give the content as JSON, or with --field text=…")
            }
            None => "{}".to_owned(),
            Some(input::STANDARD_INPUT) => text_of(input::STANDARD_INPUT)?,
            Some(json) => json.to_owned(),
        };
        let mut content: serde_json::Map<_, _> = serde_json::from_str::<Value>(&json)
            .context("the content is not valid JSON")?
            .as_object()
            .cloned()
            .context("the content must be a JSON object")?;
        for field in &self.fields {
            let (name, value) = field
                .split_once('=')
                .context("write --field as NAME=VALUE")?;
            content.insert(
                name.to_owned(),
                value
                    .strip_prefix('@')
                    .map_or_else(|| Ok(value.to_owned()), text_of)?
                    .into(),
            );
        }
        Ok(content.into())
    }

    fn files(&self) -> anyhow::Result<Value> {
        let entry = |path: &PathBuf| {
            let bytes =
                input::read(path).with_context(|| format!("cannot read {}", path.display()))?;
            Ok(
                json!({"name": path.file_name().unwrap_or_default().to_string_lossy(), "base64": BASE64_STANDARD.encode(bytes)}),
            )
        };
        self.files.iter().map(entry).collect()
    }
}

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Status {
    id: uuid::Uuid,
    /// How long to wait for a decision and the delivery
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = clap::value_parser!(u8).range(..=60))]
    wait: u8,
}

impl Status {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let client = Client::from_environment()?;
        report(
            &client,
            client.request(
                Method::GET,
                &format!("/v1/drafts/{}?wait={}", self.id, self.wait),
            ),
        )
    }
}

fn text_of(path: &str) -> anyhow::Result<String> {
    let name = input::name(path.as_ref());
    let bytes = input::read(path.as_ref()).with_context(|| format!("cannot read {name}"))?;
    match input::decode(&bytes) {
        (_, true) => bail!("{name} is not UTF-8; save it as that"),
        (text, false) => Ok(text.into_owned()),
    }
}

fn report(client: &Client, request: RequestBuilder) -> anyhow::Result<ExitCode> {
    let draft = runtime()?.block_on(client.send(request))?;
    println!("{draft}");
    eprintln!("{}", draft["message"].as_str().unwrap_or_default());
    Ok(ExitCode::from(
        match draft["state"].as_str().unwrap_or_default() {
            "verified" | "accepted" => 0,
            "held" => 3,
            "blocked" => 4,
            "received" | "cleared" | "sending" | "unknown" => 5,
            _ => 6,
        },
    ))
}
