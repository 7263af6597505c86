use super::Draw;
use super::personal::{assert_all_pass, assert_finds, found, kinds};

#[test]
fn national_ids_are_found_as_people_type_them() {
    assert_finds(
        "national_id",
        "
Steuer-ID: «36574261809»
«36\u{a0}574\u{a0}261\u{a0}809»
tax id is «36.574.261.809»
«36574261809» ist ihre Steuer-ID
«15 070649 C 103»
rvnr «15070649c103»
Versichertennummer «a 123 456 780»
Perso «l01x00t471»
Ausweis: «L01X 00T4 71»
Ausweis-Nr. «L01X00T47»
Ausweis-Nr. «l01x 00t47»
Reisepass «C01X00T478»
passport number is «P1234567»
SVNR «1237-01 01 80»
«756.9217.0769.85»
ahv «756 9217 0769 85»
«536-90-4399»
SSN «536 90 4399»
«AB 12 34 56 C»
NI number «ab123456c»
«536 90 4399» is her SSN
«536904399» - that's the number on his social security card
She gave «536904399» over the phone. That's her social.
«P1234567» is his passport number
«L01X00T47» lautet die Ausweisnummer
«36574261809», so lautet laut Schreiben vom Amt ihre Steuer-ID
",
    );
}

#[test]
fn wrong_check_digits_and_ids_of_things_pass() {
    assert_all_pass(
        "
Steuer-ID 36574261808, RVNR 15 070649 C 104, KVNR A123456781
SVNR 1238 010180, AHV 756.9217.0769.84, Ausweis L01X00T472
SSN 666-12-3456, NINO DQ 12 34 56 C
36574261809 und 1237010180 und A123456780
Bestellung 36 574 261 809, Teil 536-90-4399, EAN 7569217076985
12345678 people renewed a passport.
We got 536904399. The SSN field is next.
Steuer-ID fehlt noch, Auftrag 36574261809
Der Ausweis ist in 2 Wochen fertig, Reisepass bis 01.02.2027 gültig.
",
    );
}

#[test]
fn each_national_id_is_told_from_the_others() {
    for (text, subkind) in [
        ("IdNr 36574261809", "steuer_id"),
        ("SV-Nummer 15070649C103", "rentenversicherung"),
        ("KVNR A123456780", "kvnr"),
        ("Ausweis L01X00T471", "personalausweis"),
        ("Reisepass C01X00T478", "reisepass"),
        ("SV-Nummer 1237010180", "svnr"),
        ("SV-Nummer 7569217076985", "ahv"),
        ("SSN 536904399", "ssn"),
        ("AB123456C", "nino"),
    ] {
        assert_eq!(kinds(text), [format!("national_id.{subkind}")]);
    }
}

#[test]
fn exactly_one_check_digit_makes_an_id() {
    let mut draw = Draw::new(1);
    for _ in 0..50 {
        for pattern in [
            r"AHV 756\.[0-9]{4}\.[0-9]{4}\.[0-9]",
            "KVNR [A-Z][0-9]{8}",
            "RVNR [1-8][2-9] [12][1-8]0[1-9][0-9]{2} [A-Z] [0-9]{2}",
            "Ausweis [LMNPRT][0-9CFGHJK]{8}",
        ] {
            let stem = draw.matching(pattern);
            let is_id = |digit: &u8| {
                kinds(&format!("{stem}{digit}"))
                    .iter()
                    .any(|kind| kind.starts_with("national_id"))
            };
            assert_eq!((0..10).filter(is_id).count(), 1, "{stem}");
        }
    }
}

#[test]
fn a_named_document_number_is_found_in_any_grouping() {
    for (cue, id) in [
        ("Personalausweis", "L01X00T471"),
        ("Reisepass", "cfgh12k345"),
    ] {
        let weighted = id[..9].chars().zip([7, 3, 1].into_iter().cycle());
        let sum: u32 = weighted
            .map(|(c, weight)| c.to_digit(36).unwrap() * weight)
            .sum();
        let id = format!("{}{}", &id[..9], sum % 10);
        for gaps in 0..1 << 9 {
            let mut written = String::new();
            for (place, character) in id.chars().enumerate() {
                written.push(character);
                written.extend((gaps >> place & 1 == 1).then_some(' '));
            }
            let text = format!("{cue}: {written} liegt vor");
            assert_eq!(found(&text), [("national_id".to_owned(), &*written)]);
        }
    }
}
