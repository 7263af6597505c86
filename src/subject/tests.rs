use std::sync::LazyLock;

use super::*;
use crate::scan::Scanner;

static SCANNER: LazyLock<Scanner> = LazyLock::new(Scanner::built_in);
const KEY: Key = Key([3; 32]);

fn spellings(typed: &str, texts: &[&str]) -> Vec<String> {
    let subject = Subject::new([typed], KEY).unwrap();
    let mut found: Vec<_> = subject
        .mentions(texts, &SCANNER)
        .into_iter()
        .map(|mention| mention.spelling)
        .collect();
    assert!(found.is_empty() || subject.could_be_in(&serde_json::json!(texts).to_string()));
    found.dedup();
    found
}

#[test]
fn each_spelling_finds_each_other_in_text_and_in_the_index() {
    for (kind, values) in [
        (
            Kind::Person,
            &[
                "Frau Petra Müller",
                "PETRA MÜLLER",
                "Mueller, Petra",
                "Dr. Petra Mu\u{308}ller",
            ][..],
        ),
        (Kind::Person, &["Jörg Weiß", "Joerg Weiss", "JÖRG WEISS"]),
        (
            Kind::Email,
            &["P.Mueller@Kunde.example", "p.mueller@kunde.example"],
        ),
        (
            Kind::Phone,
            &[
                "+49 30 1234567",
                "030/123 45 67",
                "0049 (0)30 1234567",
                "(030) 123-4567",
                "+49301234567",
            ],
        ),
        (
            Kind::Iban,
            &["DE89 3704 0044 0532 0130 00", "de89370400440532013000"],
        ),
    ] {
        for (typed, written) in values
            .iter()
            .flat_map(|a| values.iter().map(move |b| (a, b)))
        {
            assert!(
                !spellings(typed, &[&format!("Notiz\n{written}, danke")]).is_empty(),
                "{typed} in {written}"
            );
            let index = Index::from_iter([KEY.entry(kind, written)]);
            assert!(
                !Subject::new([*typed], KEY)
                    .unwrap()
                    .in_index(&index)
                    .is_empty(),
                "{typed} for {written}"
            );
        }
    }
}

#[test]
fn namesakes_and_neighbours_are_told_apart() {
    let two = "Wir danken Hans Müller, Petra Schmidt und dem Team.";
    assert_eq!(spellings("Müller", &[two]), ["Hans Müller"]);
    assert_eq!(
        spellings("Petra Müller", &["Petra", "Müller"]),
        ["Petra Müller"]
    );
    assert_eq!(
        spellings("Petra Müller", &["<p>Petra M&uuml;llers Vertrag</p>"]).len(),
        1
    );
    for (typed, text) in [
        ("Petra Müller", two),
        ("Müller", "Die Müllerstraße"),
        ("030 1234567", "040 1234567 und 030 12345678"),
        ("mueller@kunde.example", "hans.mueller@kunde.example"),
    ] {
        assert_eq!(spellings(typed, &[text]), [""; 0], "{typed}");
    }
}

#[test]
fn a_name_is_found_as_people_and_programs_write_it() {
    for (typed, text) in [
        ("Petra Müller", "Petra Müllers Vertrag liegt vor."),
        ("Petra Müller", "Schreib an petramueller82@kunde.example."),
        ("Petra Müller", "Vertrag_PetraMueller.pdf"),
        ("Petra Müller", "https://kunde.example/?n=Petra+M%C3%BCller"),
        ("Petra Müller", "Rückfragen an P. Müller, bitte."),
        ("Petra Müller", "Frau Petra Mül\u{ad}ler kommt."),
        ("Petra Müller", "Frau Petra MÃ¼ller kommt."),
        ("Petra Müller", "Frau Petra Muller kommt."),
        ("Sean O'Brien", "Mr Sean OBrien called."),
        ("Sean OBrien", "Mr Sean O’Brien called."),
        ("Karl-Heinz Roth", "Herr Karlheinz Roth kommt."),
        ("Karlheinz Roth", "Herr Karl-Heinz Roth kommt."),
        ("Soeren Kjaer", "Herr Søren Kjær kommt."),
        ("王伟", "我们感谢王伟先生。"),
        ("a.roth@kunde.example", "an a.roth+shop@kunde.example"),
        ("Petra Müller, MBA", "Frau Petra Müller kommt."),
        ("Herrn Rechtsanwalt Jürgen Weiß", "Jürgen Weiß kommt."),
        (
            "Petra Müller <a.roth@kunde.example>",
            "Frau Petra Müller kommt.",
        ),
        (
            "Jürgen Weiß, a.roth@kunde.example",
            "an a.roth@kunde.example",
        ),
        ("Jürgen Weiß, Tel. 030 1234567", "unter +49 30 1234567"),
    ] {
        assert_ne!(spellings(typed, &[text]), [""; 0], "{typed} in {text}");
    }
    assert_ne!(
        KEY.entry(Kind::Person, "Michael Bauer"),
        KEY.entry(Kind::Person, "Michal Baur")
    );
}

#[test]
fn an_excerpt_ends_with_its_sentence_and_masks_handles() {
    let text =
        "Sein Gehalt wurde angehoben. Petra M&uuml;ller traf @twendland gestern. Er bekommt mehr.";
    let mention = Subject::new(["Petra Müller"], KEY)
        .unwrap()
        .mentions(&[text], &SCANNER)
        .remove(0);
    assert_eq!(
        mention.excerpt,
        "Petra Müller traf [REDACTED:link] gestern."
    );
}

#[test]
fn an_excerpt_masks_other_people() {
    let text = "Kundin Petra Müller bittet Herrn Hans Meier (hans.meier@kunde.example) um Rückruf.\nzweite Zeile";
    let excerpt = Subject::new(["Müller"], KEY)
        .unwrap()
        .mentions(&[text], &SCANNER)
        .remove(0)
        .excerpt;
    assert_eq!(
        excerpt,
        "Kundin Petra Müller bittet Herrn [REDACTED:person] ([REDACTED:email]) um Rückruf."
    );
}

#[test]
fn erasing_keeps_other_peoples_entries_and_none_of_a_lone_persons() {
    let [petra, first_name, hans] =
        ["Petra Müller", "Petra", "Hans Müller"].map(|name| KEY.entry(Kind::Person, name));
    let phone = KEY.entry(Kind::Phone, "030 1234567");
    let left = |entries: &[&Entry]| {
        Index::from_iter(entries.iter().copied().cloned())
            .without(std::slice::from_ref(&petra))
            .entries()
            .collect::<Vec<_>>()
    };
    let nickname = KEY.entry(Kind::Email, "pm77@kunde.example");
    assert_eq!(left(&[&petra, &first_name, &phone, &nickname]), []);
    assert_eq!(
        left(&[&petra, &first_name, &hans, &phone]),
        [hans.clone(), phone.clone()]
    );
}
