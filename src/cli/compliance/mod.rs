//! The data protection officer's commands, and the options that they share.

pub mod audit;
pub mod export;
pub mod hold;
pub mod subject;

use std::fs::OpenOptions;
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use chrono_tz::Tz;

use super::{Site, one_of};
use crate::config::{Config, Language, span};
use crate::operations::compliance::Officer;
use crate::reports::{Locale, Output, Report};
use crate::store::{FlowFilter, Store};
use crate::web;

#[derive(clap::Args)]
pub struct Period {
    /// From this day on (2027-01-31), this moment (RFC 3339), or this long ago (30d)
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Up to and including this day, or up to this moment
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
    /// Only this tenant's drafts
    #[arg(long, value_name = "NAME")]
    tenant: Option<String>,
}

#[derive(clap::Args)]
pub struct Scope {
    #[command(flatten)]
    period: Period,
    /// Only this agent's drafts
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only those for this destination
    #[arg(long, value_name = "NAME")]
    destination: Option<String>,
}

#[derive(clap::Args)]
pub struct Target {
    #[arg(long, default_value = "en", value_parser = one_of::<Language>())]
    language: Language,
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Printing {
    /// [default: the ending of --output, else text]
    #[arg(long, value_enum)]
    format: Option<Style>,
    #[command(flatten)]
    target: Target,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Style {
    Text,
    Json,
    Xlsx,
    /// One page, to be printed
    Html,
}

impl Period {
    fn filter(&self, zone: Tz) -> anyhow::Result<FlowFilter> {
        let moment = |text: &Option<String>, is_end| {
            text.as_deref()
                .map(|text| span::moment(text, zone, is_end))
                .transpose()
                .map_err(anyhow::Error::msg)
        };
        let (since, until) = (
            moment(&self.since, false).context("--since")?,
            moment(&self.until, true).context("--until")?,
        );
        Ok(FlowFilter {
            tenants: Vec::from_iter(self.tenant.clone()),
            since,
            until,
            ..FlowFilter::default()
        })
    }
}

impl Scope {
    fn filter(&self, zone: Tz) -> anyhow::Result<FlowFilter> {
        Ok(FlowFilter {
            agent: self.agent.clone(),
            destination: self.destination.clone(),
            ..self.period.filter(zone)?
        })
    }
}

impl Target {
    fn ending(&self) -> Option<String> {
        Some(self.output.as_ref()?.extension()?.to_str()?.to_lowercase())
    }

    fn locale(&self, config: &Config) -> Locale {
        Locale {
            language: self.language,
            zone: config.time_zone,
        }
    }
}

impl Printing {
    fn style(&self) -> Style {
        let by_ending = || clap::ValueEnum::from_str(&self.target.ending()?, true).ok();
        self.format.or_else(by_ending).unwrap_or(Style::Text)
    }

    fn open(&self) -> anyhow::Result<Output> {
        open(self.target.output.as_ref(), self.style() == Style::Xlsx)
    }

    fn print(&self, report: &Report, locale: Locale, mut output: Output) -> anyhow::Result<()> {
        let text = match self.style() {
            Style::Xlsx => return report.write_workbook(locale, output),
            Style::Text => report.to_text(locale),
            Style::Json => format!("{:#}\n", report.to_json()),
            Style::Html => web::printable(report, locale),
        };
        output.write_all(text.as_bytes())?;
        Ok(output.flush()?)
    }

    /// Prints what `make` reports.
    fn report(
        &self,
        site: &Site,
        make: impl AsyncFnOnce(&Officer, &Config, Locale) -> anyhow::Result<Report>,
    ) -> anyhow::Result<()> {
        let config = site.config_or_trial()?;
        let locale = self.target.locale(&config);
        let report = site.with_store(async |store| {
            check_config(site, store).await?;
            make(&Officer::on_command_line(store).await?, &config, locale).await
        })?;
        self.print(&report, locale, self.open()?)
    }
}

/// A report can hold personal data, so only its owner may read a new file.
fn open(path: Option<&PathBuf>, is_binary: bool) -> anyhow::Result<Output> {
    let Some(path) = path else {
        ensure!(
            !(is_binary && io::stdout().is_terminal()),
            "a workbook is not text; name a file with --output"
        );
        return Ok(Box::new(io::stdout()));
    };
    let file = OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(path);
    Ok(Box::new(file.with_context(|| {
        format!("cannot write {}", path.display())
    })?))
}

/// The trial's config would declare nothing, and know no destination.
async fn check_config(site: &Site, store: &Store) -> anyhow::Result<()> {
    ensure!(
        site.config()?.is_some() || !store.served().await?.has_config_file,
        "this database is served with a config file; name it with --config"
    );
    Ok(())
}
