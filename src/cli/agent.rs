//! The commands that run on the agent's side, with no config and no database.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use crate::guard;

#[derive(clap::Subcommand)]
pub enum Init {
    /// Add the hook and the MCP server to a project's Claude Code settings
    ClaudeCode {
        #[arg(default_value = ".")]
        project: PathBuf,
    },
}

impl Init {
    pub fn run(self) -> anyhow::Result<()> {
        let Self::ClaudeCode { project } = self;
        let changed = guard::claude_code::install(&project)?;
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
}

pub fn hook() -> anyhow::Result<()> {
    guard::hook::answer()?
        .into_iter()
        .for_each(|output| println!("{output}"));
    Ok(())
}

pub fn inside_sandbox(command: &[OsString]) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    runtime
        .block_on(guard::sandbox::inside::run(command))
        .map(ExitCode::from)
}
