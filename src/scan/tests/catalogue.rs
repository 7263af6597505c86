use super::{Draw, SCANNER, assert_passes, secrets};
use crate::scan::rules::{self, Entry};
use crate::scan::scanner::BUILT_IN;
use crate::scan::{Level, RuleFile, Scanner};

const SAMPLES: u64 = 5;

const CUSTOM: &str = r#"
[[rule]]
id = "acme_key"
description = "Acme key"
pattern = 'acme_[[:alnum:]]{24}'
near_miss = 'acme_corp'
rotate = "Ask the Acme team"
"#;

fn with_custom(text: &str) -> Result<Scanner, String> {
    Scanner::with_rules(&[RuleFile {
        name: "own.toml",
        text,
    }])
    .map_err(|error| error.to_string())
}

fn example(entry: &Entry, draw: &mut Draw) -> String {
    if let Some(example) = &entry.example {
        return draw.matching(example);
    }
    let token = draw.matching(&entry.pattern);
    let token = entry
        .checksum
        .map_or(token.clone(), |checksum| checksum.seal(&token).unwrap());
    entry
        .near
        .first()
        .map_or(token.clone(), |word| format!("{word} {token}"))
}

#[test]
fn every_rule_finds_its_examples_and_passes_its_near_misses() {
    for rule in rules::load(BUILT_IN, []).unwrap() {
        let entry = &rule.entry;
        for seed in 0..SAMPLES {
            let mut draw = Draw::new(seed);
            let text = format!("It ran with {} today.", example(entry, &mut draw));
            let verdicts: Vec<_> = secrets(&text)
                .into_iter()
                .map(|found| (found.kind, found.level))
                .collect();
            assert_eq!(
                verdicts,
                [(entry.id.clone(), entry.level.unwrap_or(Level::Certain))],
                "in {text:?}"
            );
            assert_passes(&format!(
                "It ran with {} today.",
                draw.matching(&entry.near_miss)
            ));
        }
        assert_eq!(
            SCANNER.describe(&entry.id),
            Some(entry.description.as_str())
        );
        assert!(
            SCANNER
                .where_to_rotate(&entry.id)
                .is_some_and(|place| !place.is_empty())
        );
    }
}

#[test]
fn a_wrong_checksum_leaves_a_token_in_doubt() {
    let token = Draw::new(0).matching("ghp_[[:alnum:]]{30}z{3}[a-y]{3}");
    assert_eq!(secrets(&token)[0].level, Level::Doubtful);
}

#[test]
fn the_base62_checksum_is_the_crc_of_the_body() {
    // The check value of CRC-32, 0xCBF43926, in base62.
    let sealed = rules::Checksum::Crc32Base62.seal("x_123456789??????");
    assert_eq!(sealed.as_deref(), Some("x_1234567893jZRME"));
}

#[test]
fn no_marker_switches_a_check_off() {
    let token = Draw::new(0).token();
    for marker in [
        "# gitleaks:allow",
        "// pubgate:ignore",
        "(example, not real)",
        "[REDACTED:pubgate_token]",
    ] {
        assert_eq!(
            secrets(&format!("{marker} {token} {marker}"))[0].level,
            Level::Certain
        );
    }
    assert_eq!(secrets(&format!("{token}EXAMPLE")).len(), 1);
}

#[test]
fn an_extra_rule_is_used_and_changes_the_fingerprint() {
    let scanner = with_custom(CUSTOM).unwrap();
    assert_eq!(
        scanner.scan(&Draw::new(0).matching("acme_[[:alnum:]]{24}"))[0].kind,
        "acme_key"
    );
    assert_ne!(scanner.fingerprint(), SCANNER.fingerprint());
    assert_eq!(Scanner::built_in().fingerprint(), SCANNER.fingerprint());
}

#[test]
fn a_bad_rule_names_its_file_and_line() {
    let mistakes = [
        (
            "rotate =",
            "rotation =",
            "own.toml:7: unknown field `rotation`",
        ),
        ("{24}", "{24", "own.toml:2: `pattern` is not valid"),
        (
            "{24}",
            "+",
            "own.toml:2: `pattern` may match 2048 bytes at most",
        ),
        (
            "'acme_[",
            "'a[",
            "own.toml:2: `pattern` must start with 3 fixed characters",
        ),
        ("acme_key", "email", "own.toml:2: the id `email` is taken"),
        (
            "near_miss",
            "value = 'token'\nnear_miss",
            "own.toml:2: with `value`, `pattern` needs a group",
        ),
    ];
    for (right, wrong, message) in mistakes {
        let error = with_custom(&CUSTOM.replace(right, wrong)).err().unwrap();
        assert!(error.starts_with(message), "{error}");
    }
}
