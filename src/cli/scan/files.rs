//! Walks folders and scans their files on every core.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::thread;

use serde::Serialize;
use walkdir::os::unix::MetadataExt;
use walkdir::{DirEntry, WalkDir};

use super::Search;
use super::progress::Progress;
use crate::cli::input;
use crate::scan::{Class, Finding, Level, code};

/// Both count from 1. A column is a character, not a byte.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

pub struct Located {
    pub path: PathBuf,
    pub start: Position,
    /// Just past the last character.
    pub end: Position,
    pub finding: Finding,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Unreadable {
    pub path: PathBuf,
    pub cause: String,
}

#[derive(Default)]
pub struct Results {
    pub findings: Vec<Located>,
    pub unreadable: Vec<Unreadable>,
    pub files: usize,
    /// Of `files`. What they hold in compressed form is not seen.
    pub binary_files: usize,
    pub bytes: usize,
}

pub fn scan(search: &Search, roots: &[PathBuf]) -> Results {
    let queue = Mutex::new(
        roots
            .iter()
            .flat_map(|root| walk(root, !search.is_for_sandbox)),
    );
    let (results, progress) = (Mutex::new(Results::default()), Progress::start());
    let work = || {
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        while let Some(entry) = next() {
            let scanned = entry.and_then(|path| scan_file(search, path));
            let mut results = results.lock().unwrap_or_else(PoisonError::into_inner);
            match scanned {
                Ok((mut findings, bytes, is_binary)) => {
                    results.findings.append(&mut findings);
                    results.files += 1;
                    results.binary_files += usize::from(is_binary);
                    results.bytes += bytes;
                }
                Err(unreadable) => results.unreadable.push(unreadable),
            }
            progress.show(results.files, results.bytes, results.findings.len());
        }
    };
    thread::scope(|scope| {
        for _ in 1..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
        work();
    });
    let mut results = results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results
        .findings
        .sort_by(|a, b| (&a.path, a.start).cmp(&(&b.path, b.start)));
    results.unreadable.sort();
    results
}

/// Follows links where a program in the folder could, and enters each folder once. Sockets and
/// pipes inside a folder hold nothing, and reading one would hang.
fn walk(
    root: &Path,
    follows_links: bool,
) -> Box<dyn Iterator<Item = Result<PathBuf, Unreadable>> + Send + '_> {
    if root == input::STANDARD_INPUT {
        return Box::new(std::iter::once(Ok(root.to_owned())));
    }
    let mut entered = HashSet::new();
    let is_new = move |entry: &DirEntry| {
        !entry.file_type().is_dir()
            || entry
                .metadata()
                .map_or(true, |about| entered.insert((about.dev(), about.ino())))
    };
    Box::new(
        WalkDir::new(root)
            .follow_links(follows_links)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_new)
            .filter_map(move |entry| match entry {
                Ok(entry) => (entry.file_type().is_file()
                    || entry.depth() == 0 && !entry.file_type().is_dir())
                .then(|| Ok(entry.into_path())),
                // An error with no cause from the system is a link back to a folder that is being walked.
                Err(error) => Some(Err(Unreadable {
                    cause: error.io_error()?.to_string(),
                    path: error.path().unwrap_or(root).to_owned(),
                })),
            }),
    )
}

/// The findings, the size, and whether the file is binary.
fn scan_file(search: &Search, path: PathBuf) -> Result<(Vec<Located>, usize, bool), Unreadable> {
    let bytes = input::read(&path).map_err(|error| Unreadable {
        path: path.clone(),
        cause: error.to_string(),
    })?;
    let (mut text, is_damaged) = input::decode(&bytes);
    let has_nul = memchr::memchr(0, text.as_bytes()).is_some();
    let is_binary = has_nul && is_damaged;
    if has_nul {
        // Wide strings, as Windows programs keep them, have a NUL after every letter.
        text = narrow(&text).into();
    }
    let mut findings = search.findings(&text, is_binary);
    if search.only == Some(Class::Code) {
        findings.extend(code::sinks(&path.to_string_lossy(), &text));
        findings.sort_by_key(|finding| finding.start);
    }
    Ok((
        locate(&path, &text, findings).collect(),
        bytes.len(),
        is_binary,
    ))
}

/// `findings` are in the text's order.
pub fn locate(path: &Path, text: &str, findings: Vec<Finding>) -> impl Iterator<Item = Located> {
    let mut cursor = Cursor {
        text,
        offset: 0,
        position: Position { line: 1, column: 1 },
    };
    let locate = move |finding: Finding| {
        let start = cursor.advance(finding.start);
        Located {
            path: path.to_owned(),
            start,
            end: { cursor }.advance(finding.end),
            finding,
        }
    };
    findings
        .into_iter()
        .filter(|finding| finding.level != Level::Noted)
        .map(locate)
}

/// Drops a NUL that follows a lone letter, and turns the others into spaces.
fn narrow(text: &str) -> String {
    let mut narrowed = String::with_capacity(text.len());
    for piece in text.split('\0') {
        if piece.len() == 1 {
            narrowed.push_str(piece);
        } else if !piece.is_empty() || !narrowed.ends_with(' ') {
            narrowed.extend([piece, " "]);
        }
    }
    narrowed
}

/// Turns rising byte offsets into lines and columns, in one pass over the text.
#[derive(Clone, Copy)]
struct Cursor<'t> {
    text: &'t str,
    offset: usize,
    position: Position,
}

impl Cursor<'_> {
    fn advance(&mut self, offset: usize) -> Position {
        let passed = &self.text[self.offset..offset];
        let Position { line, column } = &mut self.position;
        *line += memchr::memchr_iter(b'\n', passed.as_bytes()).count();
        *column = match passed.rsplit_once('\n') {
            Some((_, last_line)) => 1 + last_line.chars().count(),
            None => *column + passed.chars().count(),
        };
        self.offset = offset;
        self.position
    }
}
