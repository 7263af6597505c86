//! The results as text, JSON or SARIF 2.1.0.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::files::{Located, Position, Results, Unreadable};
use crate::cli::input;
use crate::draft::Verdict;
use crate::policy::Ruling;
use crate::scan::{Finding, Scanner};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    /// A line for each finding
    #[default]
    Text,
    Json,
    /// For GitHub code scanning and editors
    Sarif,
}

pub fn write(
    format: Format,
    scanner: &Scanner,
    results: &Results,
    output: &mut impl Write,
) -> io::Result<()> {
    match format {
        Format::Text => results
            .findings
            .iter()
            .try_for_each(|found| text(scanner, found, output)),
        Format::Json => writeln!(output, "{:#}", as_json(scanner, results)),
        Format::Sarif => writeln!(output, "{:#}", as_sarif(scanner, results)),
    }
}

/// On standard error, whatever the format.
pub fn summarise(results: &Results) {
    for Unreadable { path, cause } in &results.unreadable {
        eprintln!("{}: not scanned: {cause}", input::name(path));
    }
    let blocking = results
        .findings
        .iter()
        .filter(|found| verdict(&found.finding) == Verdict::Block)
        .count();
    eprintln!(
        "Files scanned: {} ({:.1} MB). To block: {blocking}. To review: {}. Not readable: {}.",
        results.files,
        results.bytes as f64 / 1e6,
        results.findings.len() - blocking,
        results.unreadable.len()
    );
    if results.binary_files > 0 {
        eprintln!(
            "Binary files: {}. They were not searched for personal data, and archives are not opened.",
            results.binary_files
        );
    }
}

fn verdict(finding: &Finding) -> Verdict {
    Ruling::on_findings(std::slice::from_ref(finding))
        .tier()
        .verdict()
}

fn text(
    scanner: &Scanner,
    Located {
        path,
        start,
        finding,
        ..
    }: &Located,
    output: &mut impl Write,
) -> io::Result<()> {
    let (Position { line, column }, kind) = (start, &finding.kind);
    write!(
        output,
        "{}:{line}:{column}: {}: {} [{kind}]",
        input::name(path),
        verdict(finding),
        scanner.explain(finding).unwrap_or(kind)
    )?;
    match scanner.where_to_rotate(kind) {
        Some(place) => writeln!(output, " · rotate: {place}"),
        None => writeln!(output),
    }
}

fn as_json(scanner: &Scanner, results: &Results) -> Value {
    let finding = |Located {
                       path,
                       start,
                       end,
                       finding,
                   }: &Located| {
        json!({
            "path": path.to_string_lossy(),
            "line": start.line,
            "column": start.column,
            "end_line": end.line,
            "end_column": end.column,
            "verdict": verdict(finding),
            "class": finding.class,
            "kind": finding.kind,
            "subkind": finding.subkind,
            "level": finding.level,
            "description": scanner.explain(finding),
            "rotate": scanner.where_to_rotate(&finding.kind),
        })
    };
    let unreadable = |Unreadable { path, cause }: &Unreadable| json!({"path": path.to_string_lossy(), "error": cause});
    json!({
        "files": results.files,
        "binary_files": results.binary_files,
        "bytes": results.bytes,
        "findings": results.findings.iter().map(finding).collect::<Value>(),
        "unreadable": results.unreadable.iter().map(unreadable).collect::<Value>(),
    })
}

fn as_sarif(scanner: &Scanner, results: &Results) -> Value {
    let describe = |kind| scanner.describe(kind).unwrap_or(kind);
    let kinds: BTreeSet<_> = results
        .findings
        .iter()
        .map(|found| found.finding.kind.as_str())
        .collect();
    let rule = |kind| {
        let help = scanner.where_to_rotate(kind).map_or_else(
            || "Remove it.".to_owned(),
            |place| format!("Remove it, and rotate it: {place}"),
        );
        json!({"id": kind, "shortDescription": {"text": describe(kind)}, "help": {"text": help}})
    };
    let result = |Located {
                      path,
                      start,
                      end,
                      finding,
                  }: &Located| {
        let region = json!({"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column});
        json!({
            "ruleId": finding.kind,
            "level": if verdict(finding) == Verdict::Block { "error" } else { "warning" },
            "message": {"text": scanner.explain(finding).unwrap_or(&finding.kind)},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(path)}, "region": region}}],
        })
    };
    let notification = |Unreadable { path, cause }: &Unreadable| json!({"level": "error", "message": {"text": format!("Not scanned: {cause}")}, "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(path)}}}]});
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "pubgate", "version": env!("CARGO_PKG_VERSION"), "rules": kinds.into_iter().map(rule).collect::<Value>()}},
            "columnKind": "unicodeCodePoints",
            "results": results.findings.iter().map(result).collect::<Value>(),
            "invocations": [{
                "executionSuccessful": results.unreadable.is_empty(),
                "toolExecutionNotifications": results.unreadable.iter().map(notification).collect::<Value>(),
            }],
        }],
    })
}

fn uri(path: &Path) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_');
    let encoded = percent_encode(
        path.strip_prefix(".")
            .unwrap_or(path)
            .as_os_str()
            .as_encoded_bytes(),
        RESERVED,
    );
    format!(
        "{}{encoded}",
        if path.is_absolute() { "file://" } else { "" }
    )
}
