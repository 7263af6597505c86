use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use proptest::prelude::*;

use super::grammar::Grammar;
use super::{Claims, KINDS, SOURCES};
use crate::scan::Scanner;
use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit};

/// The kinds and texts of the hits. Names are marked `{so}`, in place of the name model.
fn found_by(claims: &Claims, marked: &str) -> Vec<(String, String)> {
    let (mut text, mut hits) = (String::new(), Vec::new());
    for (index, part) in marked.split(['{', '}']).enumerate() {
        if index % 2 == 1 {
            let name = Hit {
                class: Class::Personal,
                kind: "person",
                evidence: Evidence::Label,
                level: Level::Noted,
                span: text.len()..text.len() + part.len(),
            };
            hits.insert(0, name);
        }
        text.push_str(part);
    }
    let names = hits.len();
    claims.detect(&text, &mut hits);
    let found = hits[names..].iter();
    found
        .map(|hit| (hit.kind.to_owned(), text[hit.span.clone()].to_owned()))
        .collect()
}

fn spans(marked: &str) -> Vec<String> {
    let found = found_by(&Claims::default(), marked);
    found.into_iter().map(|(_, span)| span).collect()
}

fn examples() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("examples.txt").lines();
    lines
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split_once(' '))
}

#[test]
fn each_example_is_of_its_kind() {
    let wrong: Vec<_> = examples()
        .map(|(kind, text)| (kind, text, found_by(&Claims::default(), text)))
        .filter(|(kind, _, found)| match *kind {
            "clean" => !found.is_empty(),
            _ => !found.iter().any(|(id, _)| id == kind),
        })
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_kind_has_an_example() {
    for kind in KINDS {
        assert!(examples().any(|(id, _)| id == kind.id), "{}", kind.id);
    }
}

#[test]
fn a_commitment_is_its_sentence() {
    let text = "Danke. Wir vergüten Ihnen am 3. Mai Fr. 340.50 für den Versand. Bis bald.";
    assert_eq!(
        spans(text),
        ["Wir vergüten Ihnen am 3. Mai Fr. 340.50 für den Versand"]
    );
}

#[test]
fn a_fact_is_its_words_without_the_name() {
    assert_eq!(spans("{Anna} ist schwanger, sagt {Tom}."), ["schwanger"]);
    assert_eq!(spans("{Anna} fehlt. Sie hat Fieber."), ["Fieber"]);
    assert!(spans("Wer schwanger ist, meldet sich im Portal.").is_empty());
}

#[test]
fn a_name_is_a_fact_only_about_someone_else() {
    assert!(spans("Frau {Krebs} ruft zurück.").is_empty());
    assert_eq!(spans("{Tom} hat {Parkinson}."), ["Parkinson"]);
}

#[test]
fn a_role_identifies_someone() {
    for (text, fact) in [
        ("Unser Buchhalter ist im Alkoholentzug.", "Alkoholentzug"),
        ("Die Disponentin hat Diabetes.", "Diabetes"),
        ("Der Mann vom Empfang ist vorbestraft.", "vorbestraft"),
        ("Our payroll clerk is pregnant.", "pregnant"),
        ("Bei Xyla beginnt die Dialyse, sie fehlt oft.", "Dialyse"),
    ] {
        assert_eq!(spans(text), [fact]);
    }
    assert!(spans("Ein Alkoholentzug dauert Wochen.").is_empty());
}

#[test]
fn the_model_names_wording_that_no_rule_knows() {
    for (kind, text) in [
        (
            "discount",
            "Die Einrichtungspauschale lassen wir Ihnen nach",
        ),
        (
            "apology",
            "We handled this badly and our customers deserved better",
        ),
    ] {
        let mut hits = Vec::new();
        Claims::default().detect(text, &mut hits);
        let found: Vec<_> = hits
            .iter()
            .map(|hit| (hit.kind, hit.level, hit.span.clone()))
            .collect();
        assert_eq!(found, [(kind, Level::Doubtful, 0..text.len())]);
    }
}

#[test]
fn the_model_finds_a_fact_only_about_someone() {
    let found = found_by(&Claims::default(), "{Ole} hat eine Zyste an der Niere.");
    assert!(
        matches!(&found[..], [(kind, span)] if kind == "sensitive.health" && span.contains("Zyste")),
        "{found:?}"
    );
    assert!(spans("Das ist eine Zyste an der Niere.").is_empty());
}

/// Prints the figures in `docs/reference/detectors.md`, and fails if a change costs much of them.
#[test]
fn most_unseen_drafts_are_judged_rightly() {
    let scanner = Scanner::built_in();
    let sets = [
        include_str!("held_out/tuning.txt"),
        include_str!("held_out/test.txt"),
    ];
    for (name, set) in ["tuning", "test"].into_iter().zip(sets) {
        let mut counts = BTreeMap::<_, (usize, usize)>::new();
        for section in set.split("\n[").skip(1) {
            let (label, drafts) = section.split_once("]\n").unwrap();
            let (held, all) = counts.entry(label).or_default();
            for draft in drafts.lines() {
                let findings = scanner.scan(&draft.replace("\\n", "\n"));
                let mut reasons = findings.iter().filter(|found| found.level > Level::Noted);
                *held +=
                    usize::from(reasons.any(|found| label != "sensitive" || found.kind == label));
                *all += 1;
            }
        }
        for (label, (held, all)) in counts {
            println!("{name} {label}: {held} of {all} held");
            let allowed = if label == "clean" { 0..=6 } else { 70..=100 };
            assert!(allowed.contains(&(100 * held / all)), "{name} {label}");
        }
    }
}

#[test]
fn spelling_does_not_matter() {
    for word in ["Migräne", "MIGRÄNE", "Migraene", "Migra\u{308}ne"] {
        assert_eq!(spans(&format!("{{Tom}} hat {word}.")), [word]);
    }
}

#[test]
fn brands_speak_for_the_company_and_competitors_are_known() {
    let brands = ["Grün & Co. Tools", "", "*"].map(String::from);
    let claims = Claims::new(&brands, &["acme.io".into()]);
    for (kind, text) in [
        ("sustainability_claim", "Grün & Co. Tools ist klimaneutral."),
        ("comparison", "Acme.io is overpriced next to ours."),
    ] {
        assert_eq!(found_by(&claims, text)[0].0, kind);
        assert!(spans(text).is_empty());
    }
}

#[test]
fn mistakes_in_the_data_are_named() {
    for (source, error) in [
        ("concepts.a = 'ab*'", "`ab*` needs"),
        ("rules.refund = ['nothing']", "`nothing` is no concept"),
        ("rules.nothing = ['person']", "`nothing` is no kind"),
        ("groups.person = 'brand'", "`person` is defined twice"),
    ] {
        assert!(Grammar::load(&[source]).is_err_and(|found| found.starts_with(error)));
    }
}

#[test]
fn repetition_takes_linear_time() {
    for unit in [
        "we will refund not ",
        "{Tom} Krebs ",
        "a",
        "1.",
        ". ",
        "@a:",
    ] {
        let start = Instant::now();
        spans(&unit.repeat(200_000 / unit.len()));
        assert!(start.elapsed() < Duration::from_secs(20), "{unit}");
    }
}

proptest! {
    #[test]
    fn any_text_gives_valid_spans(
        pieces in prop::collection::vec((any::<prop::sample::Index>(), "[ .,:?@_'{}\n1ßİ€–]{0,2}|\\PC"), 0..200),
    ) {
        let words: Vec<_> = SOURCES.iter().flat_map(|source| source.split([' ', '/', ','])).collect();
        let text: String = pieces.iter().flat_map(|(word, glue)| [*word.get(&words), glue]).collect();
        prop_assert!(spans(&text).iter().all(|span| !span.is_empty()));
    }
}

#[test]
fn rows_that_repeat_a_word_add_up_to_no_claim() {
    for word in ["kunde.example", "kunden zufrieden", "refund pending"] {
        let rows: String = (0..200).map(|row| format!("k{row};{word}\n")).collect();
        assert_eq!(spans(&rows), [""; 0], "{word}");
    }
}
