//! `--diff`: secrets and dangerous sinks in the lines that a change adds, and the config's checkers on its files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, ensure};
use diffy::Line;
use diffy::patch_set::{FileOperation, ParseOptions, PatchSet};

use super::Search;
use super::files::{Located, Position, Results, locate};
use crate::cli::input;
use crate::config::Checker;
use crate::guard::checkers;
use crate::scan::{Class, code};

const CHECKERS_TIME: Duration = Duration::from_mins(10);

struct Change {
    path: PathBuf,
    /// The new file, as far as it is known. Other lines are empty.
    text: String,
    /// Numbers of lines, from 1.
    added: BTreeSet<usize>,
    /// The lines right before a removal.
    shortened: BTreeSet<usize>,
}

/// `source` is a git range, or standard input.
pub fn scan(search: &Search, source: &str, checkers: &[Checker]) -> anyhow::Result<Results> {
    let bytes = if source == input::STANDARD_INPUT {
        input::read(source.as_ref())?
    } else {
        from_git(source)?
    };
    let changes = parse(&input::decode(&bytes).0.replace("\r\n", "\n"))?;
    let (mut results, wants_code) = (
        Results {
            files: changes.len(),
            bytes: bytes.len(),
            ..Results::default()
        },
        search.only.is_none_or(|class| class == Class::Code),
    );
    for Change {
        path,
        text,
        added,
        shortened,
    } in &changes
    {
        let mut findings = if search.only.is_none() {
            search.scanner.scan_secrets(text)
        } else {
            search.findings(text, false)
        };
        findings.extend(
            code::sinks(&path.to_string_lossy(), text)
                .into_iter()
                .filter(|_| wants_code),
        );
        findings.sort_by_key(|finding| finding.start);
        // Taking a WHERE away adds no line.
        let is_new = |found: &Located| {
            let lines = found.start.line..=found.end.line;
            added.range(lines.clone()).next().is_some()
                || found.finding.kind == "sql_without_where"
                    && shortened.range(lines).next().is_some()
        };
        results
            .findings
            .extend(locate(path, text, findings).filter(is_new));
    }
    let files: Vec<_> = changes
        .iter()
        .filter(|_| wants_code)
        .map(|change| (change.path.as_path(), change.text.as_str()))
        .collect();
    for failure in checkers::run(checkers, &files, CHECKERS_TIME) {
        eprintln!("{} has failed: {}", failure.checker, failure.output);
        let first = Position { line: 1, column: 1 };
        results.findings.push(Located {
            path: failure.path,
            start: first,
            end: first,
            finding: code::checker_failed(),
        });
    }
    Ok(results)
}

/// With all of each file as context, so that it can be parsed.
fn from_git(range: &str) -> anyhow::Result<Vec<u8>> {
    let options = [
        "diff",
        "--unified=100000000",
        "--text",
        "--no-color",
        "--no-ext-diff",
        "--no-textconv",
        "--src-prefix=a/",
        "--dst-prefix=b/",
        "--end-of-options",
        range,
        "--",
    ];
    let output = Command::new("git")
        .args(options)
        .output()
        .context("cannot start git")?;
    ensure!(
        output.status.success(),
        "git cannot compare that: {}",
        String::from_utf8_lossy(&output.stderr)
            .lines()
            .next()
            .unwrap_or_default()
    );
    Ok(output.stdout)
}

fn parse(diff: &str) -> anyhow::Result<Vec<Change>> {
    let is_from_git = diff.lines().any(|line| line.starts_with("diff --git "));
    let mut changes = Vec::new();
    if diff.trim().is_empty() {
        return Ok(changes);
    }
    for file in PatchSet::parse(
        diff,
        if is_from_git {
            ParseOptions::gitdiff()
        } else {
            ParseOptions::unidiff()
        },
    ) {
        let file = file.context("this is no unified diff, as `git diff --no-color` prints it")?;
        let name = match file.operation() {
            FileOperation::Delete(_) => continue,
            FileOperation::Create(name)
            | FileOperation::Modify { modified: name, .. }
            | FileOperation::Rename { to: name, .. }
            | FileOperation::Copy { to: name, .. } => name,
        };
        let path = Path::new(name.strip_prefix("b/").unwrap_or(name).trim_end());
        let (mut lines, mut added, mut shortened) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        for hunk in file
            .patch()
            .as_text()
            .iter()
            .flat_map(|patch| patch.hunks())
        {
            ensure!(
                hunk.new_range().start() < 10_000_000,
                "a hunk starts beyond line 10,000,000"
            );
            // An empty range names the line before it.
            let before = hunk
                .new_range()
                .start()
                .saturating_sub(usize::from(!hunk.new_range().is_empty()));
            lines.resize(lines.len().max(before), None);
            for line in hunk.lines() {
                match line {
                    Line::Delete(_) => drop(shortened.insert(lines.len())),
                    Line::Context(text) | Line::Insert(text) => lines.push(Some(
                        text.trim_end_matches('\n').trim_start_matches('\u{feff}'),
                    )),
                }
                added.extend(matches!(line, Line::Insert(_)).then_some(lines.len()));
            }
        }
        if lines.is_empty() {
            continue;
        }
        // The file itself fills the gaps, if it is the one that the diff leads to.
        let on_disk = Some(path)
            .filter(|path| path.is_file())
            .and_then(|path| std::fs::read_to_string(path).ok());
        let fits = |text: &String| {
            text.lines().count() >= lines.len()
                && text
                    .trim_start_matches('\u{feff}')
                    .lines()
                    .zip(&lines)
                    .all(|(real, line)| line.is_none_or(|line| line == real))
        };
        let text = on_disk.filter(fits).unwrap_or_else(|| {
            lines
                .iter()
                .flat_map(|line| [line.unwrap_or_default(), "\n"])
                .collect()
        });
        changes.push(Change {
            path: path.to_owned(),
            text,
            added,
            shortened,
        });
    }
    Ok(changes)
}
