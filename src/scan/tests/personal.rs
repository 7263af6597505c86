use serde_json::json;

use super::{Draw, SCANNER, base64, cases};
use crate::scan::personal;

/// The findings of fixed form. Names and the like have their own tests.
fn found(text: &str) -> Vec<(String, &str)> {
    let is_fixed = |kind: &str| {
        personal::KINDS
            .iter()
            .any(|known| known.id.split('.').next() == Some(kind))
    };
    let mut findings = super::found(text);
    findings.retain(|(kind, _)| is_fixed(kind));
    findings
}

fn kinds(text: &str) -> Vec<&'static str> {
    let mut hits = Vec::new();
    personal::detect(text, &mut hits);
    hits.iter().map(|hit| hit.kind).collect()
}

#[track_caller]
fn assert_all_pass(list: &str) {
    let held: Vec<_> = cases(list).filter(|case| !found(case).is_empty()).collect();
    assert!(held.is_empty(), "{held:#?}");
}

/// `«…»` marks what must be found.
#[track_caller]
fn assert_finds(kind: &str, list: &str) {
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
fn addresses_are_found_in_the_forms_of_five_countries() {
    assert_finds(
        "address",
        "
Bitte an «Gärtnerweg 14, 60322 Frankfurt am Main» schicken.
«Karl-Marx-Str. 112a⏎Hinterhaus, 2. Stock links⏎04275 Leipzig»
Sie wohnt in der «Lindenstraße 5».
{'strasse':'Birkenhain','hausnummer':'«9b»','ort':'Kiel'}
{'street': 'Elm Row', 'houseNumber': «41»}
Straße: Birkenhain⏎Haus-Nr.: «9»⏎Ort: Kiel
strasse;hausnr;ort⏎Birkenhain;«9»;Kiel
«Hauptstr.5, 01067 Dresden»
«hauptstrasse 5 b, 83646 bad» ist falsch
«Berliner Allee 12-14, D-40212 Düsseldorf»
«An der Alster 3, 20099 Hamburg»
«Am Anger 7 in 83646 Bad Tölz»
Neue Anschrift: «Im Winkel 4»
wohnhaft «Marienplatz 8»
«Goetheplatz 3 in Leipzig»
«Lindenstraße\u{a0}5,\u{a0}50674\u{a0}Köln»
«Lindenstraße 5<br>50674 Köln»
«Mariahilfer Straße 45/2/17, 1060 Wien»
«Neubaugasse 3/Top 7, A-1070 Wien»
«1010 Wien, Fleischmarkt 12»
«Oberdorf 12, 6020 Innsbruck»
«Bahnhofstrasse 21, 9000 St. Gallen»
«Chemin des Vignes 12, 1009 Pully»
«Via San Gottardo 8, 6900 Lugano»
«12 rue de la Servette, 1202 Genève»
«221B Baker Street, London NW1 6XE»
«Flat 2, 14 Mill Close⏎Leeds⏎LS6 2AB»
«7 high street, oxford ox1 4bh»
«3 The Maltings, Ely, CB7 4DA»
She lives at «48 Orchard Way» now.
send it to «19 Elm Road» please
«1420 N Maple Ave., Apt 4B, Springfield, IL 62704-1234»
«350 5th Avenue, New York, NY 10118»
«770 Heron Glen⏎Ely⏎CB7 4DA»
Flat «3B, Heron House, Ely CB7 4DA»
«Goethering 04, 49074 Osnabrück»
«Flat 7⏎Heron House⏎Ely⏎CB7 4DA»
«PO Box 412, Boise, ID 83701»
write to «P.O. Box 5521» instead
«Postfach 10 23 45, 60323 Frankfurt»
«Case postale 55, 1211 Genève»
«Straße des 17. Juni 135, 10623 Berlin»
Anschrift: «Platz der Einheit 4»
«Q7 24, 68161 Mannheim»
Neue Adresse: «Oberdorf 12»
Lieferanschrift: «Kochgasse 5312»
«Sonnenhang 7 in Passau»
«Rebgässli 4, Uster»
She lives at «14 Kingsway» now.
«92 Maple Knoll Apt. 3» is hers
«1200 Larkin Cove Suite 400»
«55 W 25th St, Apt 12C»
«Flat 3, 27 Albion Wharf»
«742 Evergreen Ter, Springfield, OR»
«8 Mill Close, Leeds»
«1600 Pennsylvania Avenue NW»
«221 Tanner Crossing⏎Portland⏎Oregon⏎97201»
«The Old Rectory⏎Church Road⏎Bath⏎BA1 5TT»
her postcode is «SW1A 2AA»
PSC «1234, Box 5678⏎APO AE 09012»
she moved to «5 rue du Lac»
«Steinweg 2/6, 8506 Mautern an der Donau»
ab Mai im «Birnbaumweg 4»
«Stationsstrasse 9, 8306 Brüttisellen»
«77 Cedar Dr, Austin, Texas 78701»
",
    );
}

#[test]
fn numbered_places_and_counted_things_are_no_addresses() {
    assert_all_pass(
        "
Hausnummer: 10 Zeichen sind erlaubt.
Parkplatz 14 und Arbeitsplatz 3 sind frei, Fertigungsstraße 2 steht.
Halle 3, 2500 Teile; Woche 3, 12000 Besucher; Monitoring 2, 1500 Alarme
Vertriebsweg 10 ist in SAP angelegt, vorweg 3 Punkte.
Das Büro in der Industriestraße 5 bleibt zu.
Wir sind auf Platz 3, 1200 Stimmen fehlen. Im Januar 12 Tickets.
Das ist der richtige Weg. 3 Teams machen mit.
See the 2027 Product Road Map and 3 Wall Street analysts.
We keep 2 Google Drive folders, 4 lanes on the road
January 5, 2027 Berlin
Die Adresse im Feld 3 wird abgeschnitten. Address: An IPv4 host
Wir sperren die Hauptstraße 3 Tage lang.
Budget 2, 5000 Euro; Posten 3, 1500 Kapital
Siehe zur Lieferadresse Ticket 12, zur Anschrift Auftrag 471.
The address is 32 bytes long. We run 3 Regression Test Suite 2 jobs.
Siehe Anhang 3, Postfach 2 ist voll, PO 4711 Box 3.
Adresse geändert in 12 Fällen, 3000 Kunden informiert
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
