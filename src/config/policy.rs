//! `[policy]`, for everything, a destination or an agent, and `[company]`.

use serde::{Deserialize, Serialize};

/// The first four name classes and kinds of findings.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct PolicyConfig {
    pub allow: Vec<String>,
    pub redact: Vec<String>,
    pub review: Vec<String>,
    pub block: Vec<String>,
    /// Names, addresses and numbers that may pass, and `*@host` for every mailbox there.
    pub allowed_values: Vec<String>,
    /// If set, a link to any other host is a finding.
    pub link_hosts: Option<Vec<String>>,
}

#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields, default)]
pub struct Company {
    pub brands: Vec<String>,
    pub competitors: Vec<String>,
    pub embargoed: Vec<String>,
}
