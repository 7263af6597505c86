use super::{Draw, SCANNER, assert_passes, found, secrets};
use crate::scan::rules::{self, Checksum, Entry};
use crate::scan::scanner::BUILT_IN;
use crate::scan::{Level, RuleFile};

const SAMPLES: u64 = 5;

const CUSTOM: &str = r#"
[[rule]]
id = "acme_key"
description = "Acme key"
pattern = 'acme_[[:alnum:]]{24}'
near_miss = 'acme_corp'
rotate = "Ask the Acme team"
"#;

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
fn the_catalogue_has_at_least_200_provider_formats() {
    let providers: Vec<_> = BUILT_IN
        .iter()
        .filter(|file| !file.name.ends_with("syntax.toml"))
        .copied()
        .collect();
    assert_eq!(providers.len(), BUILT_IN.len() - 1);
    assert!(rules::load(&providers, []).unwrap().len() >= 200);
}

#[test]
fn every_rule_has_a_near_miss_and_a_place_to_rotate() {
    for rule in rules::load(BUILT_IN, []).unwrap() {
        let Entry {
            id,
            description,
            near_miss,
            rotate,
            ..
        } = &rule.entry;
        assert!(!near_miss.is_empty() && !rotate.is_empty(), "{id}");
        assert_eq!(SCANNER.describe(id), Some(description.as_str()));
        assert_eq!(SCANNER.where_to_rotate(id), Some(rotate.as_str()));
    }
}

#[test]
fn every_rule_finds_its_examples_and_passes_its_near_misses() {
    let mut failures = Vec::new();
    for rule in rules::load(BUILT_IN, []).unwrap() {
        let entry = &rule.entry;
        for seed in 0..SAMPLES {
            let mut draw = Draw::new(seed);
            let text = format!("It ran with {} today.", example(entry, &mut draw));
            let verdicts: Vec<_> = secrets(&text)
                .into_iter()
                .map(|found| (found.kind, found.level))
                .collect();
            if verdicts != [(entry.id.clone(), entry.level.unwrap_or(Level::Certain))] {
                failures.push(format!("{}: {verdicts:?} in {text:?}", entry.id));
            }
            let text = format!("It ran with {} today.", draw.matching(&entry.near_miss));
            if !found(&text).is_empty() {
                failures.push(format!(
                    "{}: {:?} in the near miss {text:?}",
                    entry.id,
                    found(&text)
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn ids_and_public_keys_pass_next_to_their_providers_name() {
    let uuid = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
    for pattern in [
        "The Pipedrive token was replaced in commit [0-9a-f]{40}",
        "sevdesk-[0-9a-f]{32}\\.js",
        &format!("DeepL glossary_id: {uuid}"),
        &format!("Personio client_id: papi-{uuid}"),
        "Mollie payment tr_[[:alnum:]]{10} of profile pfl_[[:alnum:]]{10}",
        "Stripe pk_live_[[:alnum:]]{30} and cs_live_[[:alnum:]]{40}",
        "Twilio SK[0-9a-f]{32} of account AC[0-9a-f]{32}",
        "Shopware order [0-9a-f]{32} through SWIA[A-Z0-9]{22}",
    ] {
        for seed in 0..SAMPLES {
            assert_passes(&Draw::new(seed).matching(pattern));
        }
    }
}

#[test]
fn a_wrong_checksum_leaves_a_token_in_doubt() {
    let token = Draw::new(0).matching("ghp_[[:alnum:]]{30}z{3}[a-y]{3}");
    assert_eq!(secrets(&token)[0].level, Level::Doubtful);
}

#[test]
fn checksums_give_their_published_check_values() {
    // The CRC-32 of the nine digits is 0xCBF43926. The Bech32 strings are from BIP 173.
    for (checksum, sealed) in [
        (Checksum::Crc32Base62, "x_1234567893jZRME"),
        (Checksum::Crc32Base62Whole, "123456789_3jZRME"),
        (Checksum::Crc32Base64, "xxxx123456789Jjn0yw"),
        (Checksum::Crc32Hex, "123456789_2639f4cb"),
        (Checksum::Bech32, "A12UEL5L"),
        (
            Checksum::Bech32,
            "abcdef1qpzry9x8gf2tvdw0s3jn54khce6mua7lmqqqxw",
        ),
    ] {
        assert!(checksum.holds(sealed), "{sealed}");
        assert!(!checksum.holds(&sealed.replacen('2', "3", 1)), "{sealed}");
        assert!(!checksum.holds("") && !checksum.holds("äöü_äöü1"));
    }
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
        let file = RuleFile {
            name: "own.toml",
            text: &CUSTOM.replace(right, wrong),
        };
        let error = rules::load(&[file], ["email"]).err().unwrap().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}
