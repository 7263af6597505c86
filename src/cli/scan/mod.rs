//! `pubgate scan`. It says where something is and what it is, and never prints the value.

mod diff;
mod files;
mod lines;
mod progress;
mod report;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::ensure;

use super::{Site, input, one_of};
use crate::operations::scanner_with;
use crate::scan::{Class, DECODING_BUDGET, Finding, Level, Scanner};

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 1 if something would hold or block a draft, and with 2 if something could not be read."
)]
pub struct Scan {
    /// Files and folders, hidden and git-ignored ones included. `-` is standard input
    /// [default: standard input if that is a pipe or a file, else the current folder]
    paths: Vec<PathBuf>,
    /// Look for secrets and dangerous code in the lines that a git range adds, or a diff on standard input, and run the config's checkers
    #[arg(long, value_name = "RANGE", num_args = 0..=1, default_missing_value = "-", conflicts_with_all = ["paths", "jsonl"])]
    diff: Option<String>,
    /// Report only this class of finding
    #[arg(long, value_name = "CLASS", value_parser = one_of::<Class>())]
    only: Option<Class>,
    #[arg(long, value_enum, default_value_t)]
    format: report::Format,
    /// Read lines of {"text": …} and print a line of {"verdict", "findings"} for each
    #[arg(long, conflicts_with = "format")]
    jsonl: bool,
    /// A file with rules of your own, on top of the config's. Can be repeated
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
    /// A file with terms to block, one on each line, on top of the config's. Can be repeated
    #[arg(long, value_name = "FILE")]
    block_list: Vec<PathBuf>,
}

/// A scanner, narrowed to what was asked for.
struct Search {
    scanner: Scanner,
    only: Option<Class>,
    is_for_sandbox: bool,
}

impl Search {
    /// Text that could not be searched counts under every class.
    fn findings(&self, text: &str, is_binary: bool) -> Vec<Finding> {
        let mut findings = if self.only == Some(Class::Secret) {
            self.scanner.scan_secrets(text)
        } else {
            self.scanner.scan(text)
        };
        findings.retain(|finding| {
            self.only.is_none_or(|class| finding.class == class) || finding.kind == DECODING_BUDGET
        });
        // In a binary file, digits and `@` signs fall together by chance.
        findings.retain(|finding| !(is_binary && finding.class == Class::Personal));
        findings.retain(|finding| {
            !self.is_for_sandbox
                || finding.level == Level::Certain
                    && finding.class == Class::Secret
                    && !self
                        .scanner
                        .identify(text, finding)
                        .is_some_and(|(_, is_allowed)| is_allowed)
        });
        findings
    }
}

/// For a sandbox's workspace. A link out of it leads nowhere there, and is not followed.
pub fn refuse_secrets(scanner: &Scanner, workspace: &Path) -> anyhow::Result<()> {
    let results = files::scan(
        &Search {
            scanner: scanner.clone(),
            only: Some(Class::Secret),
            is_for_sandbox: true,
        },
        &[workspace.to_owned()],
    );
    if results.findings.is_empty() && results.unreadable.is_empty() {
        return Ok(());
    }
    report::write(report::Format::Text, scanner, &results, &mut io::stderr())?;
    report::summarise(&results);
    anyhow::bail!(
        "nothing was run: the workspace holds a secret, or a file that cannot be scanned. Move it out, or let a false alarm pass with `pubgate allow`"
    )
}

impl Scan {
    pub fn run(mut self, site: &Site) -> anyhow::Result<ExitCode> {
        let (mut own, company, checkers) = site
            .config()?
            .map(|config| (config.scan, config.company, config.checkers))
            .unwrap_or_default();
        own.rules.append(&mut self.rules);
        own.block_lists.append(&mut self.block_list);
        let search = Search {
            scanner: scanner_with(Scanner::built_in(), &own, &company, false)?,
            only: self.only,
            is_for_sandbox: false,
        };
        let guesses_input = self.paths.is_empty() && self.diff.is_none();
        if guesses_input {
            self.paths.push(
                if self.jsonl || has_piped_input() {
                    input::STANDARD_INPUT
                } else {
                    "."
                }
                .into(),
            );
        }
        let mut output = BufWriter::new(io::stdout().lock());

        if self.jsonl {
            let bad_lines = self.paths.iter().try_fold(0, |bad, path| {
                anyhow::Ok(bad + lines::judge(&search, path, &mut output)?)
            })?;
            ensure!(
                bad_lines == 0,
                "lines that could not be judged: {bad_lines}"
            );
            return Ok(ExitCode::SUCCESS);
        }
        let results = match self.diff.as_deref() {
            Some(input::STANDARD_INPUT) if !has_piped_input() => anyhow::bail!(
                "--diff takes a git range, such as HEAD or main...HEAD, or a diff on standard input"
            ),
            Some(source) => diff::scan(&search, source, &checkers)?,
            None => files::scan(&search, &self.paths),
        };
        report::write(self.format, &search.scanner, &results, &mut output)?;
        output.flush()?;
        report::summarise(&results);
        if guesses_input && results.bytes == 0 && self.paths[0] == Path::new(input::STANDARD_INPUT)
        {
            eprintln!("Standard input was empty. To scan this folder, run `pubgate scan .`");
        }
        Ok(
            match (results.unreadable.is_empty(), results.findings.is_empty()) {
                (false, _) => ExitCode::from(2),
                (true, false) => ExitCode::from(1),
                (true, true) => ExitCode::SUCCESS,
            },
        )
    }
}

/// Not so in a terminal, nor in CI or cron, where it is `/dev/null` and would always look clean.
fn has_piped_input() -> bool {
    use nix::sys::stat::{SFlag, fstat};
    let is_device = fstat(io::stdin())
        .is_ok_and(|about| about.st_mode & SFlag::S_IFMT.bits() == SFlag::S_IFCHR.bits());
    !is_device
}
