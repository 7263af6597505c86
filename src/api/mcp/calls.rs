//! A call to a tool: parse the arguments, call one operation, and word the answer.

use std::time::Duration;

use rmcp::model::CallToolResult;
use serde_json::Value;

use super::tools::{DELIVERY_WAIT, MAX_WAIT, Tool};
use super::{Door, answers};
use crate::api::extract::MAX_KEY_BYTES;
use crate::draft::{DraftId, Invalid, Submission, fields};
use crate::operations::{Error, Until};
use crate::store::Principal;

impl Door {
    pub(super) async fn call(&self, tool: Tool, arguments: Value) -> CallToolResult {
        match self.run(tool, Arguments(arguments)).await {
            Ok(answer) => answer,
            Err(error) => {
                // A tool error travels in a 200, where `authenticate` sees no denial.
                if error.is_denial() {
                    let caller = self.principal();
                    self.gateway.record_denial(&caller, error.code()).await;
                }
                answers::refusal(&error)
            }
        }
    }

    async fn run(&self, tool: Tool, mut arguments: Arguments) -> Result<CallToolResult, Error> {
        let Self { gateway, agent } = self;
        arguments.check_names(tool)?;
        Ok(match tool {
            Tool::ListDestinations => {
                let may = gateway.eligibility(agent).await?;
                answers::destinations(&may.destinations, &may.budget_left)
            }
            Tool::CheckDraft => {
                let submission = Submission::from_json(arguments.0)?;
                let (judgement, stopped) = gateway.dry_run(agent, submission).await?;
                answers::dry_run(&judgement, stopped)
            }
            Tool::SubmitDraft => {
                let (key, wait) = (arguments.key()?, arguments.wait(DELIVERY_WAIT)?);
                let submission = Submission::from_json(arguments.0)?;
                let submitted = gateway.submit(agent, submission, key, wait).await?;
                answers::submitted(gateway, &submitted)
            }
            Tool::GetDraft => {
                let (id, wait) = (arguments.id()?, arguments.wait(Duration::ZERO)?);
                let draft = gateway.wait_for(agent.into(), id, Until::Settled, wait);
                answers::status(gateway, &draft.await?)
            }
            Tool::ReviseDraft => {
                let (id, author) = (arguments.id()?, self.principal());
                // A revision always goes to a person, so there is no delivery to wait for.
                let revised = gateway.revise(&author, id, arguments.0, None, Duration::ZERO);
                answers::submitted(gateway, &revised.await?)
            }
            Tool::CancelDraft => {
                let draft = gateway.cancel(&self.principal(), arguments.id()?).await?;
                answers::status(gateway, &draft)
            }
        })
    }

    fn principal(&self) -> Principal {
        Principal::Agent(self.agent.clone())
    }
}

/// What the native API has in its path, query and headers is taken out. The rest is its body.
struct Arguments(Value);

impl Arguments {
    /// Here, so that the error lists the tool's own arguments.
    fn check_names(&self, tool: Tool) -> Result<(), Invalid> {
        let known = tool.arguments().map(|name| (name, fields::Shape::Any));
        fields::check(&self.0, "", &known.collect::<Vec<_>>())
    }

    fn take(&mut self, name: &str) -> Option<Value> {
        let value = self.0.as_object_mut()?.shift_remove(name)?;
        (!value.is_null()).then_some(value)
    }

    fn id(&mut self) -> Result<DraftId, Error> {
        let id = self.take("id").ok_or_else(|| Invalid::missing("id"))?;
        let id = id.as_str().and_then(|id| id.parse().ok());
        id.map(DraftId).ok_or(Error::UnknownDraft)
    }

    fn wait(&mut self, default: Duration) -> Result<Duration, Invalid> {
        let Some(given) = self.take("wait_seconds") else {
            return Ok(default);
        };
        let seconds = given.as_f64().filter(|seconds| *seconds >= 0.0);
        seconds
            .map(|seconds| Duration::from_secs_f64(seconds.min(MAX_WAIT.as_secs_f64())))
            .ok_or_else(|| {
                Invalid::new(
                    "invalid_value",
                    "`wait_seconds` must be a number, 0 or more.",
                )
            })
    }

    fn key(&mut self) -> Result<Option<String>, Invalid> {
        // A header cannot hold control characters, and Postgres cannot hold a NUL.
        let fits =
            |key: &str| (1..=MAX_KEY_BYTES).contains(&key.len()) && !key.contains(char::is_control);
        match self.take("idempotency_key") {
            None => Ok(None),
            Some(Value::String(key)) if fits(&key) => Ok(Some(key)),
            Some(_) => Err(Invalid::new(
                "invalid_idempotency_key",
                format!("`idempotency_key` takes 1 to {MAX_KEY_BYTES} bytes of text on one line."),
            )),
        }
    }
}
