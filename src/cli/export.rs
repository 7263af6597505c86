//! `pubgate export`.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};

use super::{Site, one_of};
use crate::operations::export;
use crate::reports::Format;

#[derive(clap::Subcommand)]
pub enum Export {
    /// The data-flow log: a row for each draft, with categories of data and no values
    Flows {
        /// [default: the ending of --output, else csv]
        #[arg(long, value_parser = one_of::<Format>())]
        format: Option<Format>,
        /// Only this tenant's drafts
        #[arg(long, value_name = "NAME")]
        tenant: Option<String>,
        /// Write to this file instead of standard output
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

impl Export {
    pub fn run(self, site: &Site) -> anyhow::Result<()> {
        let Self::Flows {
            format,
            tenant,
            output,
        } = self;
        let by_ending = || {
            output
                .as_ref()?
                .extension()?
                .to_str()?
                .to_lowercase()
                .parse()
                .ok()
        };
        let format = format.or_else(by_ending).unwrap_or(Format::Csv);
        let onto_screen = output.is_none() && io::stdout().is_terminal();
        ensure!(
            !(onto_screen && matches!(format, Format::Xlsx)),
            "a workbook is not text; name a file with --output"
        );
        let rows = site.with_store(async |store| {
            let output: Box<dyn Write + Send> = match &output {
                Some(path) => Box::new(
                    File::create(path)
                        .with_context(|| format!("cannot write {}", path.display()))?,
                ),
                None => Box::new(io::stdout()),
            };
            export::flows(store, tenant.as_deref(), format, output).await
        })?;
        eprintln!("Drafts exported: {rows}.");
        Ok(())
    }
}
