//! `[tenants.NAME]`, and the tables that the top level has too.

use std::path::PathBuf;

use serde::Deserialize;

use super::{Company, ComplianceConfig, Notify, PolicyConfig};

/// The tenant of whatever names none.
pub const DEFAULT_TENANT: &str = "default";

pub(super) fn default_tenant() -> String {
    DEFAULT_TENANT.to_owned()
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct TenantConfig {
    pub scan: ScanConfig,
    pub company: Company,
    pub policy: PolicyConfig,
    pub review: Review,
    pub notify: Notify,
    pub compliance: ComplianceConfig,
}

/// The firm's own files for the scanner.
#[derive(Debug, Default, Clone, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct ScanConfig {
    pub rules: Vec<PathBuf>,
    pub block_lists: Vec<PathBuf>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Review {
    pub(super) r4_approvers: Option<Approvers>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "i64")]
pub(super) struct Approvers(i16);

impl TryFrom<i64> for Approvers {
    type Error = &'static str;

    fn try_from(count: i64) -> Result<Self, Self::Error> {
        match count {
            1 => Ok(Self(1)),
            2 => Ok(Self(2)),
            _ => Err("this is 2, or 1 for a firm with one reviewer"),
        }
    }
}

impl From<Approvers> for i16 {
    fn from(approvers: Approvers) -> Self {
        approvers.0
    }
}
