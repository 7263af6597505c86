//! `pubgate init`.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use super::site::Site;
use crate::guard;

const CONFIG: &str = include_str!("../../config/pubgate.toml");

#[derive(clap::Args)]
pub struct Init {
    #[command(subcommand)]
    what: Option<What>,
}

#[derive(clap::Subcommand)]
enum What {
    /// Add the hook and the MCP server to a project's Claude Code settings
    ClaudeCode {
        #[arg(default_value = ".")]
        project: PathBuf,
    },
}

impl Init {
    pub fn run(self, site: &Site) -> anyhow::Result<()> {
        match self.what {
            None => config(site.config_file().unwrap_or("pubgate.toml".as_ref())),
            Some(What::ClaudeCode { project }) => claude_code(&project),
        }
    }
}

fn config(path: &Path) -> anyhow::Result<()> {
    let shown = path.display();
    let failed = || format!("cannot write {shown}");
    path.parent()
        .map(std::fs::create_dir_all)
        .transpose()
        .with_context(failed)?;
    let mut file = match std::fs::File::create_new(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{shown} exists, and was left as it is; name another file with --config")
        }
        file => file.with_context(failed)?,
    };
    // A container mounts the file alone, and a service may not write to /etc.
    let text = if std::path::absolute(path)?.starts_with("/etc") {
        CONFIG.to_owned()
    } else {
        CONFIG.replace("/var/lib/pubgate/", "")
    };
    file.write_all(text.as_bytes()).with_context(failed)?;
    println!(
        "Wrote {shown}. It works as it is, with a folder as its one destination. Add yours, and then:\n\n  \
         export PUBGATE_CONFIG='{}'\n  pubgate doctor\n  pubgate serve",
        std::path::absolute(path)?.display()
    );
    Ok(())
}

fn claude_code(project: &Path) -> anyhow::Result<()> {
    let changed = guard::claude_code::install(project)?;
    changed
        .iter()
        .for_each(|path| println!("Updated {}.", path.display()));
    if changed.is_empty() {
        println!("It is set up already.");
    }
    eprintln!(
        "Start Claude Code with `pubgate run`, or with PUBGATE_URL and PUBGATE_TOKEN set and pubgate on the PATH. Otherwise the hook denies each call."
    );
    Ok(())
}
