//! `pubgate audit`.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};

use super::{Printing, open};
use crate::audit::{Checkpoint, Finding, Header, PublicKey, Verifier};
use crate::cli::Site;
use crate::operations::compliance::Officer;
use crate::reports;

#[derive(clap::Subcommand)]
pub enum Audit {
    /// Check the trail in the database, or a bundle. Exits with 1 if it was tampered with
    Verify {
        /// From `pubgate audit export`. Needs no database and no key but the public one
        #[arg(long, value_name = "FILE", requires = "public_key")]
        bundle: Option<PathBuf>,
        /// From `pubgate audit key`
        #[arg(long, value_name = "HEX")]
        public_key: Option<PublicKey>,
        /// From `pubgate audit checkpoint`, one a line. Can be repeated
        #[arg(long, value_name = "FILE")]
        checkpoint: Vec<PathBuf>,
        #[command(flatten)]
        printing: Printing,
    },
    /// Write the whole trail as a bundle, to be verified elsewhere
    Export {
        /// Write to this file instead of standard output
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Print the last seal. Kept elsewhere, it exposes a cut-off end
    Checkpoint,
    /// Print the public key
    Key,
    /// Sign with a new key from now on, and print it. The old one still verifies all
    RotateKey,
}

impl Audit {
    pub fn run(self, site: &Site) -> anyhow::Result<ExitCode> {
        let Self::Verify {
            bundle,
            public_key,
            checkpoint,
            printing,
        } = self
        else {
            return self.ask(site).map(|()| ExitCode::SUCCESS);
        };
        let mut checkpoints = checkpoint
            .iter()
            .map(|path| read_checkpoints(path))
            .collect::<anyhow::Result<Vec<_>>>()?
            .concat();
        let finding = match bundle.zip(public_key) {
            Some((path, key)) => verify_bundle(&path, key, &checkpoints)
                .with_context(|| path.display().to_string())?,
            None => site.with_notary(async |store, notary| {
                checkpoints.extend(notary.seen().await?);
                Ok(Officer::on_command_line(store)
                    .await?
                    .verify(public_key, &checkpoints)
                    .await?)
            })?,
        };
        let locale = printing.target.locale(&site.config_or_trial()?);
        printing.print(
            &reports::audit::build(locale, &finding),
            locale,
            printing.open()?,
        )?;
        Ok(ExitCode::from(u8::from(!finding.faults.is_empty())))
    }

    fn ask(self, site: &Site) -> anyhow::Result<()> {
        site.with_notary(async |store, notary| {
            let officer = Officer::on_command_line(store).await?;
            match self {
                Self::Export { output } => eprintln!(
                    "Events exported: {}.",
                    officer.export_trail(notary).await?(open(output.as_ref(), false)?).await?
                ),
                Self::Checkpoint => println!("{}", serde_json::json!(notary.seal().await?)),
                Self::Verify { .. } | Self::Key | Self::RotateKey => {
                    if matches!(self, Self::RotateKey) {
                        store.add_signing_key(None, false).await?;
                    }
                    println!(
                        "{}",
                        officer
                            .public_keys()
                            .await?
                            .last()
                            .context("there is no signing key")?
                    );
                }
            }
            Ok(())
        })
    }
}

fn read_checkpoints(path: &Path) -> anyhow::Result<Vec<Checkpoint>> {
    let read = || {
        let text = crate::config::read_text(path)?;
        let checkpoints: Vec<_> =
            serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'))
                .into_iter()
                .collect::<Result<_, _>>()?;
        ensure!(!checkpoints.is_empty(), "it is empty");
        Ok(checkpoints)
    };
    read().with_context(|| {
        format!(
            "cannot read checkpoints from {}, as `pubgate audit checkpoint` prints them, in UTF-8",
            path.display()
        )
    })
}

fn verify_bundle(
    path: &Path,
    key: PublicKey,
    checkpoints: &[Checkpoint],
) -> anyhow::Result<Finding> {
    let mut lines = BufReader::new(File::open(path)?).lines();
    let first = lines
        .next()
        .context("it is empty")?
        .context("it is not UTF-8")?;
    let header: Header = serde_json::from_str(first.trim_start_matches('\u{feff}'))
        .context("this is no bundle from `pubgate audit export`")?;
    ensure!(
        header.pubgate_audit == Header::FORMAT,
        "it is from a newer pubgate; upgrade this one"
    );
    let mut verifier = Verifier::new(&header, key, checkpoints);
    for line in lines {
        let line = line.context("it is not UTF-8")?;
        if !line.trim().is_empty() {
            verifier.line(&line);
        }
    }
    Ok(verifier.finish_bundle())
}
