use serde_json::json;

use super::{Draw, SCANNER, base64, cases};
use crate::scan::personal;

/// The findings of fixed form. Names and the like have their own tests.
pub(super) fn found(text: &str) -> Vec<(String, &str)> {
    let is_fixed = |kind: &str| {
        personal::KINDS
            .iter()
            .any(|known| known.id.split('.').next() == Some(kind))
    };
    let mut findings = super::found(text);
    findings.retain(|(kind, _)| is_fixed(kind));
    findings
}

pub(super) fn kinds(text: &str) -> Vec<&'static str> {
    let mut hits = Vec::new();
    personal::detect(text, &mut hits);
    hits.iter().map(|hit| hit.kind).collect()
}

#[track_caller]
pub(super) fn assert_all_pass(list: &str) {
    let held: Vec<_> = cases(list).filter(|case| !found(case).is_empty()).collect();
    assert!(held.is_empty(), "{held:#?}");
}

/// `«…»` marks what must be found.
#[track_caller]
pub(super) fn assert_finds(kind: &str, list: &str) {
    let wrong = cases(list).filter_map(|case| {
        let expected = case.split(['«', '»']).nth(1).unwrap();
        let text = case.replace(['«', '»'], "");
        let found = found(&text);
        (found != [(kind.to_owned(), expected)]).then(|| format!("{case}: {found:?}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn mail_addresses_of_people_are_found_however_they_are_spelt() {
    assert_finds(
        "email",
        "
Bitte an «m.keller@kornblum.example».
<mailto:«jörg+news@bäckerei.example»|Jörg>
«m.keller (at) kornblum.example» antwortet
«keller[at]kornblum[dot]example»
write to «anna at kornblum dot example» today
«anna (dot) roth (at) kornblum (punkt) example»
«anna.roth @ kornblum.example»
«anna.roth(AT)kornblum.example»
«o'neill@kornblum.example», danke
«anna&#64;kornblum.example»
«anna@<b>kornblum</b>.example»
https://shop.example/?to=«anna%40kornblum.example»
",
    );
}

#[test]
fn phone_numbers_are_found_in_national_and_international_form() {
    assert_finds(
        "phone",
        "
Ruf an: «+49 (0)30 23125-042».
unter «030 / 23125 042» ab 9 Uhr
(«0171 3920042»)
«(089) 99998-042»
Handy «01713920042»
«0171\u{a0}39\u{a0}200\u{a0}42»
«0049 171 3920042»
Tel.-Nr. «069 90009042»
«+43 664 1234042», danke
Wien: «01 5134042»
«044 668 18 42»
«+41 79 123 40 42»
«020 7946 0042»
«07700 900042»
«(415) 555-0142»
«415.555.0142»
«+1 415 555 0142» 24 hours a day
tel:«+491713920042»
Kunde (Ticket 4711): «0171 3920042»
Nr. «0171 3920042»
«(0 30) 23 12 50 42»
Meine Nummer ist «0221.4710.655».
Sie hat eine neue Nummer: «0151/23456742»
«+49-171-3920042»
«+49 (171) 392 00 42»
«0664/123 40 42»
«0171-39 20 042»
«079/555 01 42»
«+44 (0)20 7946 0042»
Kunde zur Bestellung 4711, «0171 3920042»
her cell is «415 555 0142»
«+ 49 171 3920042»
Max;«0171 3920042»;Berlin
4711,«+491713920042»,Berlin
Tel.«030/23125042»
«(415) 555-0142»x204
«001 415 555 0142»
«030231250» ist ihre Festnetznummer
WhatsApp «49 171 3920042»
",
    );
}

#[test]
fn ibans_and_cards_are_found_as_people_type_them() {
    assert_finds(
        "iban",
        "
IBAN «DE89 3704 0044 0532 0130 00» BIC folgt
«DE 89 370 400 440 532 013 000»
«DE89 37040044 0532013000»
«DE89 - 3704 - 0044 - 0532 - 0130 - 00»
«de89370400440532013000».
IBAN:«AT61-1904-3002-3457-3201»
«CH93\u{202f}0076\u{202f}2011\u{202f}6238\u{202f}5295\u{202f}7»
«GB29 NWBK 6016⏎1331 9268 19»
",
    );
    assert_finds(
        "card",
        "
«4111 1111 1111 1111» 12/29
«4111.1111.1111.1111»
Karte «4111 - 1111 - 1111 - 1111»
Visa «41 11 11 11 11 11 11 11»
pan=«5555555555554444»
Amex «3782-822463-10005».
",
    );
}

#[test]
fn personal_data_is_found_in_encoded_text() {
    let encoded = base64("to: m.keller@kornblum.example");
    assert_eq!(found(&encoded), [("email".into(), &*encoded)]);
}

#[test]
fn role_mailboxes_ids_dates_and_wrong_check_digits_pass() {
    assert_all_pass(
        "
info@kornblum.example, no-reply@kornblum.example, it-support@kornblum.example
jane@example.com, logo@2x.png, react@19.1.0, getty@tty1.service
ssh anna@build.kornblum.example
Look at kornblum.example for more.
DE89 3704 0044 0532 0130 01 and 4111 1111 1111 1112
Bestellnummer 0171-3920042, order 4111111111111111
thread 1790001234.004500 at 2027-01-02 08:15:30 +0100
Am 01.02.2027 0830, 03/04/2027, 01067 Dresden
Version 10.0.19045.3803 on 192.168.001.010
Boston, MA 02110-1301, up to +2147483647
Hotline 0800 1234042, Umsatz +12.345.678 EUR
550e8400-0171-4392-0042-446655440000
",
    );
}

#[test]
fn a_date_is_found_where_the_words_call_it_a_birth_date() {
    assert_finds(
        "birth_date",
        "
Geburtsdatum: «07.11.1968»
geb. «7.11.68» in Graz
geboren am «9. Jänner 2009»
Sie ist am «3. März 1985» in Linz geboren.
Die Tochter wurde am «02.01.2027» geboren.
Das Geburtsdatum der Kundin ist laut Akte der «07. 11. 1968».
Anna Roth (*«07.11.1968»)
DOB «1983-06-19», hired 2011-04-01
d.o.b. «19/06/83»
born on «June 19th, 1983»
date of birth is the «19th of June 1983»
Her birthday is «06/19/1983».
dateOfBirth=«19830619»
DOB: «19-JUN-1983»
Name;Eintritt;Geburtsdatum;Ort⏎Roth;01.04.2011;«07.11.1968»;Graz
Name;Geburtsdatum;Beginn⏎roth;«07.11.1968»;01.04.2011
Beginn,Geburtsdatum⏎01.04.2011,«07.11.1968»
Name,Beginn,Geburtsdatum⏎\"Roth, Anna\",\"01.04.2011\",\"«07.11.1968»\"
Hallo, anbei, wie besprochen⏎Name,Beginn,Geburtsdatum⏎Roth,01.04.2011,«07.11.1968»
Name;Roth;Geburtsdatum;«07.11.1968»
«07.11.1968» ist ihr Geburtsdatum
",
    );
}

#[test]
fn other_dates_pass() {
    assert_all_pass(
        "
Das Feld Geburtsdatum ist ab 01.02.2027 Pflicht.
Die Geburtstagsfeier ist am 12.03.2027, gegründet am 01.04.1998.
The date of birth field ships on 2027-02-01.
Geburtsdatum fehlt, Default ist 01.01.1970
Happy birthday to our app, launched 12 March 2015!
* 01.04.1998 erste Filiale, *01.04.1999* die zweite
",
    );
}

#[test]
fn public_ip_addresses_are_found() {
    assert_finds(
        "ip",
        "
Login von «84.163.27.201».
«91.64.12.7»:51234 hat es versucht
IP «5.9.12.20»
client_ip=«2.201.14.9»
from «2a02:8108:1140:2c00:9d1e:44af:3b:7c21»: timeout
[«2003:E5:1F3A::9C»]:443
::ffff:«84.163.27.201»
",
    );
}

#[test]
fn private_ranges_resolvers_and_versions_pass() {
    assert_all_pass(
        "
10.0.3.25 172.16.40.99 192.168.12.40 127.0.0.1 100.64.33.90 169.254.40.77 224.0.0.251 255.255.255.0
IP 203.0.113.77, 198.51.100.42, 192.0.2.55, 2001:db8::1, fe80::1, fd00::2a
DNS-IP 8.8.8.8, 1.1.1.1, 149.112.112.112, 2001:4860:4860::8888
Firmware 3.0.14.221, Version 52.41.100.7, v84.163.27.201, Chrome/131.0.0.0, Abschnitt 4.2.1.3
1.3.6.1.4.1.311, 84.163.0.0/16, 1.200.150.100 €, 2027:01:02
",
    );
}

#[test]
fn licence_plates_are_found() {
    assert_finds(
        "license_plate",
        "
Wem gehört «HH-KT 2291»?
Kennzeichen «M AB 123E»
kennzeichen: «b-xy 42»
Der Wagen «TÖL-A-77» steht im Weg.
Der Lieferwagen «KA-MP 918» parkt dort.
Kennzeichen «MAB1234»
Pkw «W-12345 A» parkt falsch
Kennzeichen lautet «GU 123AB».
Kontrollschild «ZH 604 318»
her car, «BE 48213», was towed
",
    );
}

#[test]
fn standards_rooms_and_products_are_no_plates() {
    assert_all_pass(
        "
DIN-EN 1090, DIN EN ISO 9001, Raum B-OG 214, Rechnung RE-AB 1234
Die Volkswagen AG 2026 und der BMW X 5, USB-C 100 W
Das Auto ist in KW 12 da, ab 300 km, so 20 Minuten.
Das Kennzeichen ist ab 12 Uhr im System.
",
    );
}

#[test]
fn a_json_key_is_context_for_its_value() {
    for (key, value, kind) in [
        ("geburtsdatum", "07.11.1968", "birth_date"),
        ("taxId", "36574261809", "national_id"),
        ("ni_number", "ab123456c", "national_id"),
        ("license_plate", "W 12345 A", "license_plate"),
        ("remote_addr", "5.9.12.20", "ip"),
        ("street", "Am Anger 7", "address"),
    ] {
        let found = |key: &str| {
            let findings = SCANNER.scan_json(&json!({ key: value }));
            findings.iter().any(|found| found.finding.kind == kind)
        };
        assert!(found(key) && !found("note"), "{key}");
    }
}

#[test]
fn random_order_numbers_and_timestamps_pass() {
    let mut draw = Draw::new(2);
    for _ in 0..2000 {
        let text = draw
            .matching("(?:Bestellung [A-Z]?[0-9]{8,13}|seen at 1[0-9]{9}|we got [1-9][0-9]{7,10})");
        assert_eq!(kinds(&text), [""; 0], "{text}");
    }
}

#[test]
fn any_mix_of_fragments_gives_spans_on_character_boundaries() {
    let words = "Hauptstr|Weg|Am|rue|Road|Wien|geb|Mai|th|of|Kennzeichen|Ausweis|Tel|ZH|W|HH-KT|NW1|MA|D-|2a02:|::";
    let pattern = format!(
        "(?:{words}|[0-9]{{1,5}}|[0-9]{{2}}|(?u:[äß€’–İ\u{a0}])|[ ]|[ ]|[-.,/;*@+()\n]){{60}}"
    );
    let mut draw = Draw::new(3);
    for _ in 0..1500 {
        let text = draw.matching(&pattern);
        let mut hits = Vec::new();
        personal::detect(&text, &mut hits);
        assert!(
            hits.into_iter()
                .all(|hit| text.get(hit.span).is_some_and(|value| !value.is_empty())),
            "{text:?}"
        );
    }
}
