//! The scanners in force: one for each tenant.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Context;

use crate::config::{Company, Config, ScanConfig, read_text};
use crate::policy::{self, AllowedNames};
use crate::scan::{Firm, Registry, RuleFile, Scanner};
use crate::store::{Store, StoreError};

pub struct Scanners {
    by_tenant: BTreeMap<String, Scanner>,
    pub(super) allowed_names: AllowedNames,
}

impl Scanners {
    /// Also checks that the config's policy names only what they can find.
    pub fn new(config: &Config) -> anyhow::Result<Self> {
        let (built_in, mut scanners) = (Scanner::built_in(), BTreeMap::new());
        for (name, tenant) in &config.tenants {
            let files = ScanConfig {
                rules: [&config.scan.rules[..], &tenant.scan.rules].concat(),
                block_lists: [&config.scan.block_lists[..], &tenant.scan.block_lists].concat(),
            };
            scanners.insert(
                name.clone(),
                scanner_with(
                    built_in.clone(),
                    &files,
                    &tenant.company,
                    config.limits_links(),
                )?,
            );
        }
        policy::check(config, &scanners.values().collect::<Vec<_>>())
            .map_err(anyhow::Error::msg)?;
        Ok(Self {
            by_tenant: scanners,
            allowed_names: AllowedNames::default(),
        })
    }

    /// A draft of a tenant that is gone can only be blocked, and any scanner will redact it.
    pub fn of(&self, tenant: &str) -> &Scanner {
        self.by_tenant
            .get(tenant)
            .or(self.by_tenant.values().next())
            .expect("a config has a tenant")
    }

    pub fn fingerprints(&self) -> BTreeMap<&str, [u8; 32]> {
        self.by_tenant
            .iter()
            .map(|(tenant, scanner)| (tenant.as_str(), scanner.fingerprint()))
            .collect()
    }

    /// These rules, with the registered secrets and allowances as they are now.
    pub async fn with_registry(&self, store: &Store) -> Result<Self, StoreError> {
        let (prints, allowances) = (store.secret_prints().await?, store.allowances().await?);
        let registry = Registry::new(
            store.fingerprinter(),
            &prints,
            allowances.iter().map(|allowance| allowance.fingerprint),
        );
        let registry = std::sync::Arc::new(registry);
        Ok(Self {
            by_tenant: self
                .by_tenant
                .iter()
                .map(|(tenant, scanner)| (tenant.clone(), scanner.with_registry(registry.clone())))
                .collect(),
            allowed_names: store
                .allowed_names()
                .await?
                .into_iter()
                .map(|listed| listed.name)
                .collect(),
        })
    }
}

/// The scanners of one generation.
pub struct Rulebook {
    pub scanners: Scanners,
    pub generation: i32,
}

/// `built_in`, with the firm's own files and terms.
pub fn scanner_with(
    built_in: Scanner,
    config: &ScanConfig,
    company: &Company,
    reports_links: bool,
) -> anyhow::Result<Scanner> {
    let read = |path: &PathBuf| {
        let text = read_text(path).with_context(|| {
            format!(
                "cannot read {}; check the path, and that it is saved as UTF-8",
                path.display()
            )
        })?;
        anyhow::Ok((path.display().to_string(), text))
    };
    let texts: Vec<_> = config
        .rules
        .iter()
        .chain(&config.block_lists)
        .map(read)
        .collect::<Result<_, _>>()?;
    let files: Vec<_> = texts
        .iter()
        .map(|(name, text)| RuleFile { name, text })
        .collect();
    let (rules, block_lists) = files.split_at(config.rules.len());
    let Company {
        brands,
        competitors,
        embargoed,
    } = company;
    Ok(built_in.for_firm(&Firm {
        rules,
        block_lists,
        brands,
        competitors,
        embargoed,
        reports_links,
    })?)
}
