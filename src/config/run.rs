//! `[agents.NAME.run]`, `[agents.NAME.allow]` and `[[checkers]]`: the agent's side.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::ensure;
use serde::{Deserialize, Serialize};

use super::Credential;
use super::span::Span;

/// What the sandbox lets in, and the limits of each run.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct RunConfig {
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    /// Passed on as they are.
    pub variables: Vec<String>,
    /// Passed on, and registered as secrets.
    pub secrets: BTreeMap<String, Credential>,
    pub hosts: Vec<Host>,
    pub time: Option<Span>,
    pub tool_calls: Option<u32>,
    pub cost: Option<f64>,
}

/// What the hook lets through. A list that is left out means all.
#[derive(Debug, Default, Clone, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct Allowed {
    pub tools: Option<Vec<Pattern>>,
    /// Folders and files, from the project's folder.
    pub paths: Option<Vec<PathBuf>>,
    /// Each is the first words of a command.
    pub commands: Option<Vec<String>>,
}

/// A program that is given changed files, and fails if they need review.
#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Checker {
    pub command: Vec<String>,
    pub files: Option<Vec<Pattern>>,
}

#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "String")]
pub struct Pattern(String);

#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Host {
    /// In lower case, and `localhost` for every loopback address.
    pub name: String,
    pub port: u16,
}

impl RunConfig {
    pub(super) fn validate(&self) -> anyhow::Result<()> {
        ensure!(
            self.cost.is_none_or(|cost| cost.is_finite() && cost > 0.0)
                && self.time.is_none_or(|time| !time.0.is_zero()),
            "`time` and `cost` must be above zero"
        );
        for name in self.variables.iter().chain(self.secrets.keys()) {
            let upper = name.to_uppercase();
            ensure!(
                !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'),
                "`variables` and `secrets` take the names of variables"
            );
            ensure!(
                !upper.starts_with("PUBGATE_") && !upper.ends_with("_PROXY") && name != "HOME",
                "{name} cannot be passed on; the sandbox sets its own"
            );
        }
        Ok(())
    }
}

impl Pattern {
    pub fn fits(&self, text: &str) -> bool {
        globset::Glob::new(&self.0).is_ok_and(|glob| glob.compile_matcher().is_match(text))
    }
}

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        globset::Glob::new(&text).map(|_| Self(text))
    }
}

impl Host {
    pub fn of(url: &url::Url) -> Option<Self> {
        let name = url.host_str()?.trim_end_matches('.').to_lowercase();
        let address = name
            .trim_matches(['[', ']'])
            .parse::<std::net::IpAddr>()
            .map(|address| address.to_canonical());
        let is_loopback = address
            .is_ok_and(|address| address.is_loopback() || address.is_unspecified())
            || name.ends_with(".localhost");
        Some(Self {
            name: if is_loopback {
                "localhost".to_owned()
            } else {
                name
            },
            port: url.port_or_known_default()?,
        })
    }

    /// On any port and with the hosts below it, but on loopback only its own port.
    pub fn covers(&self, other: &Self) -> bool {
        match self.name.as_str() {
            "localhost" => self == other,
            name => other.name == name || other.name.ends_with(&format!(".{name}")),
        }
    }
}

impl TryFrom<String> for Host {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = format!("https://{text}")
            .parse()
            .ok()
            .filter(|_| !text.contains(['/', '*', '@', '?', '#']));
        url.as_ref().and_then(Self::of).ok_or("write a host as api.example.com, or with a port other than 443 as api.example.com:8443")
    }
}

impl From<Host> for String {
    fn from(host: Host) -> Self {
        host.to_string()
    }
}

impl std::fmt::Display for Host {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}", self.name, self.port)
    }
}
