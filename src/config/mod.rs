//! The config file. A key that pubgate does not know stops the start.

mod credential;
mod data_dir;
mod errors;
mod policy;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use url::Url;

pub use credential::Credential;
pub use data_dir::DataDir;
pub use errors::suggestion;
pub use policy::{Company, PolicyConfig};

/// Every agent, destination and role belongs to this tenant.
pub const TENANT: &str = "default";
pub const SAMPLE_AGENT: &str = "demo";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(default = "default_listen")]
    pub listen: SocketAddr,
    /// Where people reach the review pages, if not at `listen`.
    public_url: Option<Url>,
    #[serde(default)]
    pub scan: ScanConfig,
    #[serde(default)]
    pub company: Company,
    #[serde(default)]
    pub policy: PolicyConfig,
    #[serde(default)]
    pub destinations: BTreeMap<String, DestinationConfig>,
    #[serde(default)]
    pub agents: BTreeMap<String, AgentConfig>,
    /// The folder that relative paths start from.
    #[serde(skip)]
    pub folder: PathBuf,
}

/// The firm's own files for the scanner.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ScanConfig {
    pub rules: Vec<PathBuf>,
    pub block_lists: Vec<PathBuf>,
}

#[derive(Debug, Deserialize, Serialize)]
pub struct DestinationConfig {
    pub kind: String,
    #[serde(default)]
    pub audience: Audience,
    pub timeout_seconds: Option<NonZeroU32>,
    #[serde(default)]
    pub policy: PolicyConfig,
    /// The remaining keys, which only the destination's kind can judge.
    #[serde(flatten)]
    settings: toml::Table,
}

/// Who can see what a destination or channel receives, from the fewest to the most.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Deserialize,
    Serialize,
    strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Audience {
    Internal,
    External,
    #[default]
    Public,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AgentConfig {
    pub destinations: Vec<String>,
    #[serde(default)]
    pub budget: Budget,
    #[serde(default)]
    pub policy: PolicyConfig,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Budget {
    pub drafts_per_hour: u32,
    pub blocked_per_hour: u32,
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            drafts_per_hour: 600,
            blocked_per_hour: 20,
        }
    }
}

fn default_listen() -> SocketAddr {
    (Ipv4Addr::LOCALHOST, 8080).into()
}

impl Config {
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let text = std::fs::read_to_string(path).with_context(|| {
            format!(
                "cannot read the config file {}; check the path, and that it is saved as UTF-8",
                path.display()
            )
        })?;
        let folder = std::path::absolute(path)?.with_file_name("");
        Self::parse(&text, folder).with_context(|| path.display().to_string())
    }

    /// What `serve` uses without a config file: one agent, and two folders in the data directory.
    pub fn sample(data_dir: &DataDir) -> Self {
        Self::parse(
            include_str!("../../config/trial.toml"),
            data_dir.path().to_owned(),
        )
        .expect("the built-in config is valid")
    }

    pub fn parse(text: &str, folder: PathBuf) -> anyhow::Result<Self> {
        let document = toml::Deserializer::parse(text).map_err(|e| errors::syntax(text, &e))?;
        let mut config: Self =
            serde_path_to_error::deserialize(document).map_err(|e| errors::located(text, &e))?;
        config.validate()?;
        for path in config
            .scan
            .rules
            .iter_mut()
            .chain(&mut config.scan.block_lists)
        {
            *path = folder.join(&path);
        }
        Ok(Self { folder, ..config })
    }

    /// Where people reach the review pages, without a trailing slash.
    pub fn public_url(&self) -> String {
        match &self.public_url {
            Some(url) => url.origin().ascii_serialization(),
            None if self.listen.ip().is_unspecified() => {
                format!("http://localhost:{}", self.listen.port())
            }
            None => format!("http://{}", self.listen),
        }
    }

    /// Whether any policy limits where links may lead.
    pub fn limits_links(&self) -> bool {
        let particular = self.agents.values().map(|agent| &agent.policy).chain(
            self.destinations
                .values()
                .map(|destination| &destination.policy),
        );
        particular
            .chain([&self.policy])
            .any(|policy| policy.link_hosts.is_some())
    }

    fn validate(&self) -> anyhow::Result<()> {
        for name in self.destinations.keys().chain(self.agents.keys()) {
            let plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
            ensure!(
                (1..=64).contains(&name.len()) && name.chars().all(plain),
                "the name {name:?} cannot be used; take up to 64 letters, digits, `-`, `_` or `.`"
            );
        }
        for (agent, settings) in &self.agents {
            for name in &settings.destinations {
                if !self.destinations.contains_key(name) {
                    bail!(
                        "agents.{agent}.destinations names `{name}`, but there is no \
                         [destinations.{name}]; add it or remove the name{}",
                        suggestion(name, self.destinations.keys().map(String::as_str))
                    );
                }
            }
        }
        if let Some(url) = &self.public_url {
            ensure!(
                matches!(url.scheme(), "http" | "https")
                    && url.as_str() == format!("{}/", url.origin().ascii_serialization()),
                "public_url takes a scheme and a host with no path, such as https://pubgate.example.com"
            );
        }
        Ok(())
    }
}

impl DestinationConfig {
    /// The keys particular to this destination's kind.
    pub fn settings<T: DeserializeOwned>(&self) -> anyhow::Result<T> {
        serde_path_to_error::deserialize(self.settings.clone()).map_err(|e| errors::of_kind(&e))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error_of(text: &str) -> String {
        Config::parse(text, PathBuf::new()).unwrap_err().to_string()
    }

    #[test]
    fn a_misspelt_key_is_named_with_its_line_and_the_fix() {
        let error = error_of("[agents.bot]\ndestinations = []\nbudget = { draft_per_hour = 5 }");
        assert!(error.starts_with("line 3, agents.bot.budget"), "{error}");
        assert!(
            error.ends_with("Did you mean `drafts_per_hour`?"),
            "{error}"
        );
    }

    #[test]
    fn an_agent_cannot_name_a_destination_that_is_not_there() {
        let error =
            error_of("[destinations.team]\nkind = 'folder'\n[agents.a]\ndestinations = ['teem']");
        assert!(
            error.contains("no [destinations.teem]") && error.ends_with("`team`?"),
            "{error}"
        );
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let text = "\u{feff}listen = \"127.0.0.1:9\"\r\n[destinations.a]\r\nkind = \"folder\"\r\n";
        let config = Config::parse(text, PathBuf::new()).unwrap();
        assert_eq!(config.listen.port(), 9);
        assert_eq!(config.destinations["a"].audience, Audience::Public);
    }

    #[test]
    fn a_syntax_error_does_not_repeat_the_line() {
        let pasted = crate::crypto::random_text(30);
        let error = error_of(&format!("\n\ntoken = \"{pasted}"));
        assert!(
            error.starts_with("line 3") && !error.contains(&pasted),
            "{error}"
        );
    }
}
