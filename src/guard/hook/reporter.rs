//! The hook's line to the gateway. While that is away, the last rules hold and masked steps wait on disk.

use std::fs;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use reqwest::{Method, RequestBuilder, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::client::Client;
use crate::draft::step::{Answer, Objection, Rules, Step};
use crate::guard::sandbox;
use crate::policy::mask_step;
use crate::scan::Scanner;

pub const STATE_FOLDER: &str = ".local/state/pubgate";
const RULES_TIMEOUT: Duration = Duration::from_secs(2);
const STEP_TIMEOUT: Duration = Duration::from_secs(10);
/// For the steps that wait, in each call.
const CATCHING_UP: Duration = Duration::from_millis(300);

pub struct Reporter {
    client: Client,
    /// `None` in a sandbox, where nothing may happen unseen.
    folder: Option<PathBuf>,
    trouble: Option<Trouble>,
}

pub struct Outcome {
    pub decision: Option<Objection>,
    pub reason: String,
    pub masked: Option<Value>,
    pub has_ended: bool,
}

#[derive(Clone)]
enum Trouble {
    Away,
    Refused(String),
}

impl Reporter {
    pub fn from_environment() -> anyhow::Result<Self> {
        let client = Client::from_environment()?;
        let home = std::env::home_dir().unwrap_or_else(std::env::temp_dir);
        Ok(Self {
            folder: (!sandbox::is_around_us())
                .then(|| home.join(STATE_FOLDER).join(client.identity())),
            client,
            trouble: None,
        })
    }

    /// Without any from the gateway, the built-in ones still hold.
    pub async fn rules(&mut self) -> Rules {
        let file = self.folder.as_ref().map(|folder| folder.join("rules.json"));
        let kept = file
            .and_then(|file| fs::read_to_string(file).ok())
            .unwrap_or_default();
        match self
            .ask::<Rules>(
                self.client
                    .request(Method::GET, "/v1/rules")
                    .timeout(RULES_TIMEOUT),
            )
            .await
        {
            Ok(rules) => {
                let text = json!(rules).to_string();
                if text != kept {
                    let _ = self.keep("rules.json", &text);
                }
                rules
            }
            Err(trouble) => {
                self.trouble = Some(trouble);
                serde_json::from_str(&kept).unwrap_or_default()
            }
        }
    }

    pub async fn report(&self, mut step: Step) -> Outcome {
        let trouble = match self.trouble.clone() {
            Some(trouble) => trouble,
            None => match self.send_after_those_that_wait(&step).await {
                Ok(Answer {
                    decision,
                    reason,
                    masked,
                    ended,
                    ..
                }) => {
                    return Outcome {
                        decision,
                        reason,
                        masked,
                        has_ended: ended.is_some(),
                    };
                }
                Err(trouble) => trouble,
            },
        };
        let masked = mask_step(&mut step, &Scanner::built_in());
        let refusal = match trouble {
            Trouble::Refused(detail) => Some(detail),
            Trouble::Away if self.folder.is_none() => {
                Some("The gateway cannot be reached, so this cannot be recorded.".to_owned())
            }
            Trouble::Away => self
                .keep(
                    &format!("{}.step", step.id.unwrap_or_default()),
                    &json!(step).to_string(),
                )
                .err()
                .map(|error| {
                    format!(
                        "The gateway cannot be reached, and this cannot be kept for it: {error}."
                    )
                }),
        };
        Outcome {
            decision: refusal.as_ref().map(|_| Objection::Deny).or(step.decision),
            reason: refusal.unwrap_or(step.reason),
            masked,
            has_ended: false,
        }
    }

    async fn send_after_those_that_wait(&self, step: &Step) -> Result<Answer, Trouble> {
        let send = |body: Vec<u8>| {
            self.ask::<Answer>(
                self.client
                    .request(Method::POST, "/v1/steps")
                    .timeout(STEP_TIMEOUT)
                    .body(body),
            )
        };
        let files = self
            .folder
            .iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten()
            .map(|file| file.path());
        let (mut waiting, began) = (
            Vec::from_iter(
                files.filter(|file| file.extension().is_some_and(|ending| ending == "step")),
            ),
            Instant::now(),
        );
        waiting.sort();
        for file in waiting.iter().take_while(|_| began.elapsed() < CATCHING_UP) {
            match send(fs::read(file).unwrap_or_default()).await {
                Ok(_) => drop(fs::remove_file(file)),
                Err(Trouble::Refused(_)) => {}
                Err(away) => return Err(away),
            }
        }
        send(json!(step).to_string().into_bytes()).await
    }

    async fn ask<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Trouble> {
        let answer = request.send().await.or(Err(Trouble::Away))?;
        match answer.status() {
            status if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
                Err(Trouble::Away)
            }
            status if status.is_success() => answer.json().await.or(Err(Trouble::Away)),
            status => {
                let problem: Value = answer.json().await.unwrap_or_default();
                Err(Trouble::Refused(format!(
                    "The gateway refuses the hook: {}",
                    problem["detail"].as_str().unwrap_or(status.as_str())
                )))
            }
        }
    }

    fn keep(&self, name: &str, text: &str) -> std::io::Result<()> {
        let Some(folder) = &self.folder else {
            return Ok(());
        };
        fs::DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(folder)?;
        let unfinished = folder.join(format!("{}.part", std::process::id()));
        fs::write(&unfinished, text)?;
        fs::rename(unfinished, folder.join(name))
    }
}
