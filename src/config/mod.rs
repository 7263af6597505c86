//! The config file. A key that pubgate does not know stops the start.

mod agent;
mod callback;
mod compliance;
mod credential;
mod data_dir;
mod destination;
mod errors;
mod language;
mod notify;
mod oidc;
mod policy;
mod role;
mod run;
pub mod span;
mod tenant;
mod text_file;

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use chrono_tz::Tz;
use secrecy::ExposeSecret;
use serde::Deserialize;
use url::Url;

use crate::crypto::{Token, TokenHash};
pub use agent::{AgentConfig, Operation, RunBudget, Scope};
pub use callback::CallbackConfig;
pub use compliance::{ComplianceConfig, PERSONAL_CATEGORIES, Processing, RecipientRole, Retention};
pub use credential::Credential;
pub use data_dir::{DataDir, give_to_folders_owner};
pub use destination::{Audience, DestinationConfig};
pub use errors::suggestion;
pub use language::Language;
pub use notify::{MailConfig, Notify};
pub use oidc::OidcConfig;
pub use policy::{Company, Country, PolicyConfig};
pub use role::Role;
pub use run::{Allowed, Checker, Host, RunConfig};
pub use tenant::{DEFAULT_TENANT, Review, ScanConfig, TenantConfig};
pub use text_file::read_text;

pub const SAMPLE_AGENT: &str = "demo";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(default = "default_listen")]
    pub listen: SocketAddr,
    /// Where people reach the review pages, if not at `listen`.
    public_url: Option<Url>,
    /// In which people read and enter times.
    #[serde(default = "default_time_zone")]
    pub time_zone: Tz,
    #[serde(default)]
    pub scan: ScanConfig,
    #[serde(default)]
    pub company: Company,
    #[serde(default)]
    pub policy: PolicyConfig,
    #[serde(default)]
    review: Review,
    #[serde(default)]
    pub notify: Notify,
    pub mail: Option<MailConfig>,
    #[serde(default)]
    pub compliance: ComplianceConfig,
    #[serde(default)]
    pub retention: Retention,
    pub oidc: Option<OidcConfig>,
    /// Reads `/metrics`, and nothing else.
    metrics_token: Option<Credential>,
    /// Once parsed, this has the default tenant too, if anything belongs to it.
    #[serde(default)]
    pub tenants: BTreeMap<String, TenantConfig>,
    #[serde(default)]
    pub destinations: BTreeMap<String, DestinationConfig>,
    #[serde(default)]
    pub agents: BTreeMap<String, AgentConfig>,
    #[serde(default)]
    pub checkers: Vec<Checker>,
    /// The folder that relative paths start from.
    #[serde(skip)]
    pub folder: PathBuf,
}

fn default_listen() -> SocketAddr {
    (Ipv4Addr::LOCALHOST, 8080).into()
}

fn default_time_zone() -> Tz {
    Tz::Europe__Berlin
}

impl Config {
    pub fn metrics_token(&self) -> anyhow::Result<Option<TokenHash>> {
        let Some(credential) = &self.metrics_token else {
            return Ok(None);
        };
        let token = credential.read(&self.folder).context("metrics_token")?;
        anyhow::ensure!(
            token.expose_secret().len() >= 20,
            "metrics_token is too short; make one with `openssl rand -hex 24`"
        );
        Ok(Some(Token::from(token.expose_secret()).hash()))
    }

    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let text = read_text(path).with_context(|| {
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
        config.add_default_tenant()?;
        config.validate()?;
        config
            .agents
            .values_mut()
            .for_each(AgentConfig::spell_out_scopes);
        let scans = config
            .tenants
            .values_mut()
            .map(|tenant| &mut tenant.scan)
            .chain([&mut config.scan]);
        for path in scans.flat_map(|scan| scan.rules.iter_mut().chain(&mut scan.block_lists)) {
            *path = folder.join(&path);
        }
        Ok(Self { folder, ..config })
    }

    /// Where people reach the review pages of a node at `address`, without a trailing slash.
    pub fn public_url(&self, address: SocketAddr) -> String {
        match &self.public_url {
            Some(url) => url.origin().ascii_serialization(),
            None if address.ip().is_unspecified() => format!("http://localhost:{}", address.port()),
            None => format!("http://{address}"),
        }
    }

    /// How many people approve a consequential draft of this tenant.
    pub fn r4_approvers(&self, tenant: &str) -> i16 {
        let own = self
            .tenants
            .get(tenant)
            .and_then(|tenant| tenant.review.r4_approvers);
        own.or(self.review.r4_approvers).map_or(2, i16::from)
    }

    /// The top level's, and then the tenant's own.
    pub fn notify_of(&self, tenant: &str) -> impl Iterator<Item = &Notify> {
        [&self.notify]
            .into_iter()
            .chain(self.tenants.get(tenant).map(|tenant| &tenant.notify))
    }

    /// Every policy table, with the section and name of its owner unless it is the top-level one.
    pub fn policies(&self) -> impl Iterator<Item = (Option<(&'static str, &str)>, &PolicyConfig)> {
        let tenants = self
            .tenants
            .iter()
            .map(|(name, tenant)| ("tenants", name, &tenant.policy));
        let agents = self
            .agents
            .iter()
            .map(|(name, agent)| ("agents", name, &agent.policy));
        let destinations = self
            .destinations
            .iter()
            .map(|(name, destination)| ("destinations", name, &destination.policy));
        let owned = tenants
            .chain(agents)
            .chain(destinations)
            .map(|(section, name, policy)| (Some((section, name.as_str())), policy));
        [(None, &self.policy)].into_iter().chain(owned)
    }

    /// Those of the destinations.
    pub fn credential_files(&self) -> Vec<PathBuf> {
        let file = |credential| match credential {
            Credential::File(path) => Some(self.folder.join(path)),
            Credential::Env(_) => None,
        };
        self.destinations
            .values()
            .flat_map(DestinationConfig::credentials)
            .filter_map(file)
            .collect()
    }

    /// Whether any policy limits where links may lead.
    pub fn limits_links(&self) -> bool {
        self.policies()
            .any(|(_, policy)| policy.link_hosts.is_some())
    }

    fn memberships(&self) -> impl Iterator<Item = (&'static str, &String, &String)> {
        let agents = self
            .agents
            .iter()
            .map(|(name, agent)| ("agents", name, &agent.tenant));
        agents.chain(
            self.destinations
                .iter()
                .map(|(name, destination)| ("destinations", name, &destination.tenant)),
        )
    }

    fn add_default_tenant(&mut self) -> anyhow::Result<()> {
        ensure!(
            !self.tenants.contains_key(DEFAULT_TENANT),
            "the tenant `{DEFAULT_TENANT}` is the top level of this file; choose another name"
        );
        if self.tenants.is_empty()
            || self
                .memberships()
                .any(|(.., tenant)| tenant == DEFAULT_TENANT)
        {
            self.tenants.insert(
                DEFAULT_TENANT.to_owned(),
                TenantConfig {
                    company: self.company.clone(),
                    ..TenantConfig::default()
                },
            );
        } else {
            ensure!(
                self.company == Company::default(),
                "[company] describes nobody, since everything belongs to a tenant; move it to [tenants.NAME.company]"
            );
        }
        Ok(())
    }

    fn validate(&self) -> anyhow::Result<()> {
        for name in self
            .destinations
            .keys()
            .chain(self.agents.keys())
            .chain(self.tenants.keys())
        {
            let plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
            ensure!(
                (1..=64).contains(&name.len()) && name.chars().all(plain),
                "the name {name:?} cannot be used; take up to 64 letters, digits, `-`, `_` or `.`"
            );
        }
        for (section, name, tenant) in self.memberships() {
            ensure!(
                self.tenants.contains_key(tenant),
                "{section}.{name}.tenant names `{tenant}`, but there is no [tenants.{tenant}]; add it{}",
                suggestion(tenant, self.tenants.keys().map(String::as_str))
            );
        }
        for (name, agent) in &self.agents {
            agent
                .validate(&self.destinations)
                .with_context(|| format!("agents.{name}"))?;
        }
        let mut roles = std::collections::BTreeSet::new();
        for role in self
            .agents
            .values()
            .filter_map(|agent| agent.database_role.as_ref())
        {
            ensure!(
                !role.is_empty() && roles.insert(role),
                "each agent's database_role must be a role of its own, and `{role}` is not"
            );
        }
        self.retention.validate()?;
        ensure!(
            self.checkers
                .iter()
                .all(|checker| !checker.command.is_empty()),
            "a checker's `command` is empty; name its program and options"
        );
        for (name, destination) in &self.destinations {
            destination.validate(name)?;
        }
        for (name, tenant) in &self.tenants {
            tenant
                .notify
                .validate_for_tenant()
                .with_context(|| format!("tenants.{name}.notify"))?;
        }
        if let Some(oidc) = &self.oidc {
            oidc.validate(&self.tenants)?;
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

#[cfg(test)]
mod tests {
    use super::*;

    fn error_of(text: &str) -> String {
        format!("{:#}", Config::parse(text, PathBuf::new()).unwrap_err())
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
    fn an_agent_cannot_be_given_another_tenants_destination() {
        let tenants =
            "tenants = { a = {}, b = {} }\ndestinations.blog = { kind = 'folder', tenant = 'a' }\n";
        for grant in [
            "destinations = ['blog']",
            "scopes = [{ destination = 'blog' }]",
        ] {
            let error = error_of(&format!("{tenants}[agents.bot]\ntenant = 'b'\n{grant}"));
            assert!(error.contains("belongs to the tenant `a`"), "{error}");
        }
    }

    #[test]
    fn a_scope_that_only_seems_to_narrow_a_grant_is_refused() {
        let error = error_of(
            "destinations.blog.kind = 'folder'\n[agents.bot]\ndestinations = ['blog']\nscopes = [{ destination = 'blog', operations = ['draft'] }]",
        );
        assert!(error.contains("both"), "{error}");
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
