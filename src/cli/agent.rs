//! The commands that run on the agent's side, with no config and no database.

use std::ffi::OsString;
use std::process::ExitCode;

use super::runtime;
use crate::guard;

pub fn hook() -> anyhow::Result<()> {
    guard::hook::answer()?
        .into_iter()
        .for_each(|output| println!("{output}"));
    Ok(())
}

pub fn inside_sandbox(command: &[OsString]) -> anyhow::Result<ExitCode> {
    runtime()?
        .block_on(guard::sandbox::inside::run(command))
        .map(ExitCode::from)
}
