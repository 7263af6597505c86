//! `[oidc]`: the identity provider, and the roles that its groups give.

use std::collections::BTreeMap;

use anyhow::ensure;
use serde::Deserialize;

use super::tenant::default_tenant;
use super::{Credential, Role, TenantConfig, suggestion};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OidcConfig {
    /// Text, because it is compared letter by letter, and parsing a URL can add a slash.
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Credential,
    /// Asked for besides `openid`.
    #[serde(default = "default_scopes")]
    pub scopes: Vec<String>,
    #[serde(default = "default_groups_claim")]
    pub groups_claim: String,
    /// The text of the sign-in button, in both languages.
    pub label: Option<String>,
    roles: Vec<GroupRole>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct GroupRole {
    group: String,
    role: Role,
    #[serde(default = "default_tenant")]
    tenant: String,
}

fn default_scopes() -> Vec<String> {
    vec!["profile".to_owned(), "email".to_owned()]
}

fn default_groups_claim() -> String {
    "groups".to_owned()
}

impl OidcConfig {
    /// Each with its tenant.
    pub fn roles_of(&self, groups: &[String]) -> Vec<(String, Role)> {
        self.roles
            .iter()
            .filter(|entry| groups.contains(&entry.group))
            .map(|entry| (entry.tenant.clone(), entry.role))
            .collect()
    }

    pub(super) fn validate(&self, tenants: &BTreeMap<String, TenantConfig>) -> anyhow::Result<()> {
        for (key, value) in [
            ("client_id", Some(&self.client_id)),
            ("groups_claim", Some(&self.groups_claim)),
            ("label", self.label.as_ref()),
        ] {
            ensure!(
                value.is_none_or(|value| !value.trim().is_empty()),
                "oidc.{key} is empty"
            );
        }
        ensure!(
            !self.roles.is_empty(),
            r#"oidc.roles is empty, so nobody could sign in; add {{ group = "NAME", role = "reviewer" }}"#
        );
        for GroupRole { group, tenant, .. } in &self.roles {
            let known = || tenants.keys().map(String::as_str);
            ensure!(
                tenants.contains_key(tenant),
                "oidc.roles gives `{group}` a role in the tenant `{tenant}`; set `tenant` to one of: {}{}",
                known().collect::<Vec<_>>().join(", "),
                suggestion(tenant, known())
            );
        }
        Ok(())
    }
}
