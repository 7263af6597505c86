//! Every credential in these tests is drawn from a seed at run time. The labels of the harmless
//! texts are model-labelled.

mod addresses;
mod catalogue;
mod context;
mod json;
mod national_ids;
mod own;
mod people;
mod personal;
mod properties;
mod views;

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::{Class, Finding, Level, Scanner};

static SCANNER: LazyLock<Scanner> = LazyLock::new(Scanner::built_in);

/// A seeded source of made-up credentials.
struct Draw(StdRng);

impl Draw {
    fn new(seed: u64) -> Self {
        Self(StdRng::seed_from_u64(seed))
    }

    fn matching(&mut self, pattern: &str) -> String {
        let syntax = regex_syntax::ParserBuilder::new()
            .unicode(false)
            .build()
            .parse(pattern)
            .unwrap();
        self.0
            .sample(rand_regex::Regex::with_hir(syntax, 8).unwrap())
    }

    fn bytes(&mut self, count: usize) -> Vec<u8> {
        (0..count).map(|_| self.0.random()).collect()
    }

    /// Known by its shape alone.
    fn token(&mut self) -> String {
        self.matching("pgt_[[:alnum:]]{40}")
    }

    /// Known only by its context.
    fn password(&mut self) -> String {
        self.matching("(?:[A-Z][a-z]{2}[2-9]){4}")
    }

    fn human_password(&mut self) -> String {
        self.matching("(?:Linde|Harbour|Zugspitze)[2-9]0[4-9][!#]")
    }

    fn jwt(&mut self, claims: &str) -> String {
        let parts = [
            br#"{"alg":"HS256"}"#.to_vec(),
            claims.into(),
            self.bytes(32),
        ];
        parts.map(|part| URL_SAFE_NO_PAD.encode(part)).join(".")
    }
}

fn base64(bytes: impl AsRef<[u8]>) -> String {
    STANDARD.encode(bytes)
}

fn fold(text: &str, width: usize, line_break: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    characters
        .chunks(width)
        .map(String::from_iter)
        .collect::<Vec<_>>()
        .join(line_break)
}

/// The kind of each finding that would hold a draft, with the text it covers.
fn found(text: &str) -> Vec<(String, &str)> {
    SCANNER
        .scan(text)
        .iter()
        .filter(|finding| finding.level > Level::Noted)
        .map(|finding| (finding.kind.clone(), &text[finding.span()]))
        .collect()
}

fn secrets(text: &str) -> Vec<Finding> {
    SCANNER
        .scan(text)
        .into_iter()
        .filter(|finding| finding.class == Class::Secret)
        .collect()
}

/// A scan for secrets that takes the shortcut which is meant for long texts.
fn quick_scan(text: &str) -> Vec<Finding> {
    let padded = format!("{text}\n\n{}", " ".repeat(super::scanner::SHORT_TEXT));
    let mut findings = SCANNER.scan_secrets(&padded);
    findings
        .iter_mut()
        .for_each(|finding| finding.end = finding.end.min(text.len()));
    findings
}

/// The cases in a list with one on each line. `⏎` stands for a line break within a case.
fn cases(list: &str) -> impl Iterator<Item = String> {
    list.lines()
        .filter(|line| !line.is_empty())
        .map(|line| line.replace('⏎', "\n"))
}

#[track_caller]
fn assert_passes(text: &str) {
    assert_eq!(found(text), [], "in {text:?}");
}
