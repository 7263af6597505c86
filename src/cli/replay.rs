//! `pubgate policy replay`.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Context;
use chrono::Utc;

use super::Site;
use crate::config::span;
use crate::operations::replay::{Replayed, replay};

#[derive(clap::Args)]
pub struct Replay {
    /// How far back to go
    #[arg(long, value_name = "SPAN", default_value = "30d", value_parser = span::parse)]
    since: Duration,
    /// Only this tenant's drafts
    #[arg(long, value_name = "NAME")]
    tenant: Option<String>,
}

impl Replay {
    pub fn run(self, site: &Site) -> anyhow::Result<()> {
        let config = site
            .config()?
            .context("name the proposed config with --config")?;
        let (mut changes, mut unchanged, mut redacted) = (BTreeMap::<_, u64>::new(), 0, 0);
        let report = |Replayed {
                          draft,
                          origin,
                          before,
                          after,
                      }: Replayed<'_>| match after {
            None => redacted += 1,
            Some(after) if after.tier() == before => unchanged += 1,
            Some(after) => {
                let change = format!(
                    "{} ({before}) → {} ({})",
                    before.verdict(),
                    after.tier().verdict(),
                    after.tier()
                );
                println!(
                    "{}  {} → {}: {change}",
                    draft.id, origin.agent, origin.destination
                );
                after.sources().for_each(|(reason, rule)| {
                    println!("    {reason}, by {}", rule.unwrap_or("default"))
                });
                *changes.entry(change).or_default() += 1;
            }
        };
        site.with_store(async |store| {
            replay(
                store,
                &config,
                Utc::now() - self.since,
                self.tenant.as_deref(),
                report,
            )
            .await
        })?;
        changes
            .iter()
            .for_each(|(change, count)| println!("{change}: {count}"));
        println!(
            "Unchanged: {unchanged}. Not replayed, since only their redacted text is kept: {redacted}."
        );
        Ok(())
    }
}
