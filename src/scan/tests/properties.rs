use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::views::{DISGUISES, ENCODINGS};
use super::{Draw, SCANNER, quick_scan, secrets};
use crate::scan::prefilter::Prefilter;
use crate::scan::{Class, redact_json, redact_text};

/// What the decoders and detectors react to, and characters of every length to trip them up.
const FRAGMENTS: &str = "password¦Passwort ¦API_KEY¦token¦ pw¦Schlüssel¦ is ¦ lautet ¦ als ¦login ¦=¦: ¦:¦ ¦  ¦\n¦\r\n¦\t¦|¦,¦;¦.¦/¦-¦_¦\"¦'¦`¦„¦“¦(¦)¦{¦}¦$¦\\¦\\n¦\\u00¦\\ud83d¦\\x¦%¦%C3¦%A4¦=3D¦&¦&#¦&#x¦&amp;¦<¦>¦<b>¦</td>¦<td>¦<!--¦-->¦*¦**¦+¦@¦ (at) ¦ dot ¦://¦.de¦ä¦€¦😀¦\u{200b}¦\u{a0}¦\u{440}¦\u{e0041}¦–¦\0¦\x1b[¦0171¦+49¦DE89¦4111 ¦7¦0x¦6162 6364 ¦61 62 63 64 ¦00000000: ¦cGFzc3dvcmQ9¦w6TDpMOk¦Xk7pQ2vR9m¦eyJ¦MII¦pgt_¦mysql -p¦ -u ¦Bearer ¦Cookie: ¦-----BEGIN ¦-----END ¦PRIVATE KEY-----";

fn jumble() -> impl Strategy<Value = String> {
    let fragments: Vec<_> = FRAGMENTS.split('¦').collect();
    prop::collection::vec(select(fragments), 0..60).prop_map(|parts| parts.concat())
}

/// A secret with the least context that gives it away, wrapped up to three times, in a long text.
fn accident() -> impl Strategy<Value = String> {
    let layers = prop::collection::vec(select(ENCODINGS.to_vec()), 0..=3);
    (
        any::<u64>(),
        0..5,
        select(DISGUISES.to_vec()),
        layers,
        0..40usize,
    )
        .prop_map(|(seed, sort, disguise, layers, lead)| {
            let mut draw = Draw::new(seed);
            let bare = match sort {
                0 => draw.jwt(r#"{"sub":"editor"}"#),
                1 => format!("postgres://shop:{}@db.internal/shop", draw.password()),
                2 => format!("the password is {}", draw.human_password()),
                3 => draw.token(),
                _ => {
                    return format!(
                        "{}{}\n\nDone.",
                        "<p>All is well.</p>\n".repeat(lead),
                        disguise(&draw.token())
                    );
                }
            };
            let wrapped = layers.iter().fold(bare, |text, wrap| wrap(&text));
            format!("{}{wrapped}\n\nDone.", "<p>All is well.</p>\n".repeat(lead))
        })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn findings_are_sorted_and_lie_on_character_boundaries(text in jumble()) {
        for findings in [SCANNER.scan(&text), quick_scan(&text)] {
            prop_assert!(findings.is_sorted_by(|a, b| (a.start, a.end, a.class, &a.kind, &a.subkind) < (b.start, b.end, b.class, &b.kind, &b.subkind)));
            for finding in findings {
                prop_assert!(text.get(finding.span()).is_some_and(|covered| !covered.is_empty()));
            }
        }
    }

    #[test]
    fn rewritten_pointers_lead_into_the_redacted_document(key in jumble(), first in jumble(), second in jumble()) {
        let content = json!({ key: [{"text": first}, {"text": second}] });
        let (redacted, findings) = redact_json(&content, &SCANNER.scan_json(&content));
        for finding in findings {
            prop_assert!(!finding.field.is_empty() && redacted.pointer(&finding.field).is_some());
        }
    }

    #[test]
    fn wrapping_never_hides_a_secret_from_either_scan(text in accident()) {
        let mut quickly_found = quick_scan(&text);
        quickly_found.retain(|finding| finding.class == Class::Secret);
        prop_assert!(!quickly_found.is_empty());
        prop_assert_eq!(quickly_found, secrets(&text));
    }

    #[test]
    fn redacted_text_scans_clean(text in accident()) {
        prop_assert_eq!(secrets(&redact_text(&text, &SCANNER.scan(&text))), []);
    }

    #[test]
    fn the_prefilter_agrees_with_a_plain_search(literals in prop::collection::vec("[a-c_]{3,12}", 1..12), text in "[a-cA-C_ ]{0,600}") {
        let mut found = Vec::new();
        Prefilter::new(literals.iter().map(String::as_bytes).zip(0..)).find(&text, |at, index| found.push((at, index)));
        let lower = text.to_ascii_lowercase();
        let pairs = (0..text.len()).flat_map(|at| (0..literals.len()).map(move |index| (at, index)));
        let expected: Vec<_> = pairs.filter(|&(at, index)| lower[at..].starts_with(&literals[index])).collect();
        prop_assert_eq!(found, expected);
    }
}
