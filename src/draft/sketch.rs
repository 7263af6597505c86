//! Recognises a near copy of a text from a small sample of it.
//!
//! A text is the set of its runs of six letters or digits. The sample is the runs with the lowest
//! hashes, so any two texts are sampled at the same places.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const RUN: usize = 6;
const SAMPLE: usize = 256;
/// Fewer runs than this can turn up in another text by chance.
const TELLING: usize = 16;
/// The same, if they are all of a text and none is missing.
const TELLING_IF_WHOLE: usize = 8;
/// A single word under one of these says where and how a text appears, and is the same in unrelated drafts.
const NOT_TEXT: [&str; 7] = [
    "channel",
    "thread_ts",
    "status",
    "type",
    "username",
    "icon_emoji",
    "event_type",
];
const LONGEST_WORD: usize = 32;

#[derive(Serialize, Deserialize)]
pub struct Sketch(Vec<u32>);

impl Sketch {
    pub fn of(content: &Value) -> Self {
        let runs: BTreeSet<_> = runs(content).into_iter().collect();
        Self(runs.into_iter().take(SAMPLE).collect())
    }

    /// The test of whether `content` repeats half of a sketched text, or is mostly an excerpt of it.
    pub fn repeated_in(content: &Value) -> impl Fn(&Self) -> bool + use<> {
        let runs = runs(content);
        move |Self(sample)| {
            let shared = sample.iter().filter(|run| runs.contains(run)).count();
            let ceiling = sample.get(SAMPLE - 1).copied().unwrap_or(u32::MAX);
            let comparable = runs.iter().filter(|&&run| run <= ceiling).count();
            if shared < TELLING {
                return shared == sample.len() && shared >= TELLING_IF_WHOLE
                    || shared > 0 && 2 * shared >= sample.len().max(comparable);
            }
            2 * shared >= sample.len() || 4 * shared >= 3 * comparable
        }
    }
}

fn runs(content: &Value) -> FxHashSet<u32> {
    let mut text = Vec::new();
    letters(content, &mut text);
    // Sketches are stored, so this hash must not change with a library's version.
    let hash = |run: &[char]| {
        let mixed = run.iter().fold(0u64, |hash, &letter| {
            (hash.rotate_left(23) ^ u64::from(letter)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
        });
        (mixed >> 32) as u32
    };
    text.windows(RUN.min(text.len()).max(1)).map(hash).collect()
}

fn is_setting(key: &str, value: &Value) -> bool {
    NOT_TEXT.contains(&key)
        && value
            .as_str()
            .is_some_and(|word| word.len() <= LONGEST_WORD && !word.contains(' '))
}

fn letters(value: &Value, text: &mut Vec<char>) {
    let mut add = |piece: &str| {
        text.extend(
            piece
                .chars()
                .filter(|c| c.is_alphanumeric())
                .flat_map(char::to_lowercase),
        )
    };
    match value {
        Value::String(piece) => add(piece),
        Value::Number(number) => add(number.as_str()),
        Value::Array(items) => items.iter().for_each(|item| letters(item, text)),
        Value::Object(members) => members
            .iter()
            .filter(|(key, member)| !is_setting(key, member))
            .for_each(|(_, member)| letters(member, text)),
        Value::Null | Value::Bool(_) => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const REJECTED: &str = "Unser Kunde kündigt zum Quartalsende, weil die Migration zweimal verschoben wurde. Kontakt: Eva Huber.";

    fn repeats(rejected: &str, text: &str) -> bool {
        Sketch::repeated_in(&json!({"channel": "C024BE91L", "blocks": [{"text": text}]}))(
            &Sketch::of(&json!({"channel": "C024BE91L", "text": rejected})),
        )
    }

    #[test]
    fn small_changes_padding_and_excerpts_are_near_copies() {
        let padding: String = (0..2000).map(|n| format!("Zeile {} ", n * 7919)).collect();
        for text in [
            REJECTED.replace(" Kontakt: Eva Huber.", ""),
            REJECTED.replace("zweimal", "mehrfach").to_uppercase(),
            REJECTED.replace('e', "*e*\u{200b}"),
            format!("{padding}{REJECTED}{padding}"),
            "weil die Migration zweimal verschoben wurde".to_owned(),
        ] {
            assert!(repeats(REJECTED, &text), "{text:.80}");
        }
        assert!(repeats(&padding, &padding[..padding.len() / 4]));
        assert!(repeats("Hallo", "hallo!"));
        assert!(repeats(
            "Server ist gehackt",
            "Kurzes Update für alle: Server ist gehackt"
        ));
        assert!(Sketch::repeated_in(&json!({"status": REJECTED}))(
            &Sketch::of(&json!({"metadata": {"text": REJECTED}}))
        ));
    }

    #[test]
    fn other_texts_are_not() {
        assert!(!repeats(
            REJECTED,
            "Die Migration der Datenbank ist abgeschlossen, unser Kunde ist informiert."
        ));
        assert!(!repeats(REJECTED, "Migration"));
        assert!(!repeats(
            "Guten Morgen",
            "Guten Morgen! Der nächtliche Import ist ohne Fehler durchgelaufen."
        ));
        assert!(!repeats("", ""));
    }
}
