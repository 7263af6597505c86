//! What happens in an agent's run, as the hook and other frameworks report it.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use crate::config::{Allowed, Checker, Host};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum StepKind {
    Prompt,
    ToolCall,
    ToolResult,
    Cost,
    /// Only the sandbox's proxy reports this.
    #[serde(skip_deserializing)]
    Connection,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Objection {
    Ask,
    Deny,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    /// Names the run, unless the token is a sandbox's.
    pub session_id: String,
    pub kind: StepKind,
    /// A step that is reported twice counts once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<Uuid>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<DateTime<Utc>>,
    #[serde(default)]
    pub tool: String,
    #[serde(default)]
    pub data: Value,
    /// What the agent's side has decided, and why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision: Option<Objection>,
    #[serde(default)]
    pub reason: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// Whether the model gets this result as it is, whatever the answer.
    #[serde(default)]
    pub already_shown: bool,
    /// Of what was masked before the step was reported.
    #[serde(default)]
    pub categories: BTreeMap<String, u32>,
}

/// The gateway's answer to a step.
#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub run: Uuid,
    pub decision: Option<Objection>,
    pub reason: String,
    pub ended: Option<Ending>,
    /// A result without its secrets, if it has any.
    pub masked: Option<Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Ending {
    #[strum(to_string = "its command has exited")]
    Exited,
    #[strum(to_string = "it was interrupted")]
    Interrupted,
    #[strum(to_string = "its time is up")]
    Time,
    #[strum(to_string = "its budget of tool calls is used up")]
    ToolCalls,
    #[strum(to_string = "its budget of cost is used up")]
    Cost,
    #[strum(to_string = "it has more steps than are recorded")]
    Steps,
    #[strum(to_string = "an admin has stopped the agent")]
    Stopped,
    #[strum(to_string = "its token was revoked")]
    Revoked,
}

/// What an agent's hook enforces.
#[derive(Default, Serialize, Deserialize)]
pub struct Rules {
    pub allow: Allowed,
    /// Those of the destinations.
    pub hosts: Vec<Host>,
    pub checkers: Vec<Checker>,
}

impl Step {
    pub fn new(kind: StepKind, session_id: String) -> Self {
        Self {
            session_id,
            kind,
            id: Some(Uuid::now_v7()),
            at: Some(Utc::now()),
            tool: String::new(),
            data: Value::Null,
            decision: None,
            reason: String::new(),
            cost: None,
            already_shown: false,
            categories: BTreeMap::new(),
        }
    }
}
