//! Text for drafts: lines from the repository's collection of harmless business sentences, in German and English.

use std::sync::LazyLock;

use pubgate::scan::Scanner;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

static LINES: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let scanner = Scanner::built_in();
    let lines = include_str!("../../models/claims/clean.txt").lines();
    lines
        .filter(|line| line.len() > 30 && !line.starts_with('#') && scanner.scan(line).is_empty())
        .collect()
});

/// Differs for each `number`.
pub fn of_length(bytes: usize, number: usize) -> String {
    let (mut random, mut text) = (SmallRng::seed_from_u64(number as u64), String::new());
    while text.len() < bytes {
        text.extend([LINES.choose(&mut random).unwrap(), "\n"]);
    }
    text
}
