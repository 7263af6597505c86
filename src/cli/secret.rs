//! `pubgate secret`. Values come from a file or standard input, never from an argument, and are never printed.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::{Site, input, settings_file};
use crate::operations::secrets;

#[derive(clap::Subcommand)]
pub enum Secret {
    /// Register the secrets in a .env or JSON file, such as the output of `doppler secrets download --no-file`
    Add {
        /// [default: standard input]
        file: Option<PathBuf>,
        /// Take the whole input as one value, and register it however ordinary it looks
        #[arg(long)]
        name: Option<String>,
    },
    /// List the names of the registered secrets
    List,
    /// Forget every value that was registered under a name
    Remove { name: String },
}

impl Secret {
    pub fn run(self, site: &Site) -> anyhow::Result<()> {
        match self {
            Self::Add { file, name } => add(
                site,
                file.as_deref().unwrap_or(Path::new(input::STANDARD_INPUT)),
                name,
            )?,
            Self::List => {
                for secret in
                    site.with_store(async |store| Ok(store.registered_secrets().await?))?
                {
                    println!("{}  {}", secret.since.format("%Y-%m-%d"), secret.name);
                }
            }
            Self::Remove { name } => {
                site.with_store(async |store| secrets::unregister(store, &name).await)?;
                println!("Removed {name}.");
            }
        }
        Ok(())
    }
}

fn add(site: &Site, file: &Path, name: Option<String>) -> anyhow::Result<()> {
    let source = input::name(file);
    let bytes = input::read(file).with_context(|| format!("cannot read {source}"))?;
    let (text, is_damaged) = input::decode(&bytes);
    // A value that was misread would never be found.
    ensure!(!is_damaged, "{source} is not UTF-8; save it as that");
    let vouched_for = name.is_some();
    let settings = match name {
        Some(name) => vec![(name, text.replace("\r\n", "\n"))],
        None => settings_file::parse(&text).with_context(|| format!("cannot read {source}"))?,
    };
    ensure!(!settings.is_empty(), "{source} has no settings in it");

    let skipped =
        site.with_store(async |store| secrets::register(store, &settings, vouched_for).await)?;
    for ((name, _), skipped) in settings.iter().zip(&skipped) {
        match skipped {
            Some(reason) => println!("skipped     {name}: {reason}"),
            None => println!("registered  {name}"),
        }
    }
    if skipped.iter().any(Option::is_some) && !vouched_for {
        eprintln!(
            "To register a skipped value anyway, pipe it into `pubgate secret add --name NAME`."
        );
    }
    Ok(())
}
