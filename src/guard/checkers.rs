//! Running the config's checkers, such as Semgrep or Bandit, on changed files.

use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::config::Checker;
use crate::scan::{Scanner, redact_text};

const SHOWN_BYTES: usize = 4000;

pub struct Failure {
    pub checker: String,
    /// The first of the files that it was given.
    pub path: PathBuf,
    /// With secrets masked.
    pub output: String,
}

/// Each file is a path and its new text. The checkers get copies, since that text need not be on disk.
pub fn run(checkers: &[Checker], files: &[(&Path, &str)], time: Duration) -> Vec<Failure> {
    let deadline = Instant::now() + time;
    let failure = |checker: &Checker| {
        let fits = |path: &Path| {
            checker.files.as_ref().is_none_or(|patterns| {
                patterns
                    .iter()
                    .any(|pattern| pattern.fits(&path.to_string_lossy()))
            })
        };
        let files: Vec<_> = files
            .iter()
            .copied()
            .filter(|(path, _)| fits(path))
            .collect();
        let path = files.first()?.0.to_owned();
        let output = format!("{:#}", check(checker, &files, deadline).err()?);
        let mut output = redact_text(&output, &Scanner::built_in().scan_secrets(&output))
            .replace(|c: char| c.is_control() && c != '\n', " ");
        output.truncate(output.floor_char_boundary(SHOWN_BYTES));
        Some(Failure {
            checker: checker.command.first().cloned().unwrap_or_default(),
            path,
            output,
        })
    };
    checkers.iter().filter_map(failure).collect()
}

fn check(checker: &Checker, files: &[(&Path, &str)], deadline: Instant) -> anyhow::Result<()> {
    let (program, arguments) = checker.command.split_first().context("it has no command")?;
    let (folder, mut log) = (
        tempfile::Builder::new().prefix("pubgate-").tempdir()?,
        tempfile::tempfile()?,
    );
    let mut command = Command::new(program);
    command
        .args(arguments)
        .env_remove("PUBGATE_TOKEN")
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?)
        .process_group(0);
    for (path, text) in files {
        let copy = folder.path().join(
            path.components()
                .filter(|part| matches!(part, Component::Normal(_)))
                .collect::<PathBuf>(),
        );
        std::fs::create_dir_all(copy.parent().unwrap_or(folder.path()))?;
        std::fs::write(&copy, text)?;
        command.arg(copy);
    }
    let mut child = command.spawn().context("it cannot be started")?;
    let status = loop {
        match child.try_wait()? {
            Some(status) => break status,
            None if Instant::now() > deadline => {
                killpg(Pid::from_raw(child.id().cast_signed()), Signal::SIGKILL)?;
                child.wait()?;
                anyhow::bail!("it took too long");
            }
            None => std::thread::sleep(Duration::from_millis(5)),
        }
    };
    let mut output = Vec::new();
    log.rewind()?;
    log.take(1 << 20).read_to_end(&mut output)?;
    ensure!(
        status.success(),
        "{status}\n{}",
        String::from_utf8_lossy(&output)
            .replace(&format!("{}/", folder.path().display()), "")
            .trim()
    );
    Ok(())
}
