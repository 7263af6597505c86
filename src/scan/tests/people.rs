//! Names in records and in unusual order, through the whole scanner. All people are invented.

use std::time::{Duration, Instant};

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{SCANNER, cases, found};
use crate::scan::{Level, redact_json};

/// `«…»` marks all that must hold the draft.
#[track_caller]
fn check(list: &str) {
    let wrong = cases(list).filter_map(|case| {
        let expected: Vec<_> = case.split(['«', '»']).skip(1).step_by(2).collect();
        let text = case.replace(['«', '»'], "");
        let found: Vec<_> = found(&text).into_iter().map(|(_, span)| span).collect();
        (found != expected).then(|| format!("{case:?}: {found:?}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_label_gives_a_name_away() {
    check(
        r#"
{"id":7,"first_name":"«Jorid»","last_name":"«Quastenberg»"}
{"givenName": "«Ilka»", "surname": "«Sommer»"}
{"billingLastName": "«van der Zwaag»"}
{'lname': '«okonkwo»'}
{\"nachname\":\"«Rübenacker»\"}
{"full_name": "«Oluwaseun Brightwater»"}
{"name": {"first": "«Sabine»", "last": "«Krüger»"}}
Vorname: «Wiebke»⏎Nachname: «Hasenfuß»⏎Ort: Kiel
Name: «Brandstetter», Vorname: «Ilse»
**Last name:** «Featherstone»
{"Vorname":"«Ole»","Nachname":"«Kuchen»"}
<dt>Nachname</dt><dd>«Haberlander»</dd>
<input name="last_name" value="«Haberlander»">
Ihr Nachname lautet «Haberlander».
LAST_NAME=«Zgraggen»
<FamilyName>«Tschudi»</FamilyName>
https://crm.example.com/new?firstname=«Ilka»&lastname=«Roth»&src=web
| Feld | Wert |⏎|---|---|⏎| Nachname | «Obermaier» |
"#,
    );
}

#[test]
fn a_column_title_gives_names_away() {
    check(
        "
id,first_name,last_name,plan⏎1,«Jorid»,«Quastenberg»,pro⏎2,«Hope»,«Winter»,free
Name;Vorname;Ort⏎«Brandstetter»;«Ilse»;Linz
Kunde\tNachname⏎4711\t«Hasenfuß»
| Nachname | Abteilung |⏎|---|---|⏎| «Rübenacker» | Einkauf |⏎| «Vogel» | Lager |
<table><tr><th>Surname</th><th>Seat</th></tr><tr><td>«Featherstone»</td><td>4</td></tr></table>
",
    );
    let long = format!("Nr;Nachname\n{}", "1;Hasenfuß\n".repeat(2000));
    assert_eq!(found(&long).len(), 2000);
}

#[test]
fn neighbouring_cells_are_one_name() {
    check(
        r#"
<td>«Henrike»</td><td>«Wendlandt»</td>
| 17 | «Krüger» | «Sabine» | offen |
17;«Sabine»;«Krüger»;offen
["«Sabine»", "«Krüger»"]
https://crm.example.com/?name=«Henrike»+«Wendlandt»&page=2
| Sabine | Berlin |⏎| Jonas | Backend |⏎| Lukas | Jenkins |⏎| Anna | Miriam |
| Sabine | Offen |⏎| Jonas | Urlaub |⏎| Felix | Montag |⏎| Lena | Done |⏎| Tom | Grafana |
"#,
    );
}

#[test]
fn schemas_code_and_things_have_no_names() {
    check(
        r#"
{"name": "Nightly Backup", "file_name": "Report", "hostname": "Zeus", "username": "Deploy"}
{"name": "Kyriba", "full_name": "kornblum/billing", "display_name": "Billing Service"}
{"font_family_name": "Helvetica"}
Der Nachname ist Pflicht, der Vorname ist Kür.
{"full_name": "Elastic Compute Cloud"}
{"first_name": "string", "last_name": "string"}
{"first_name": "First name", "last_name": "Last name"}
{"firstName": "Vorname", "lastName": "Nachname"}
{"last_name": "Bitte ausfüllen", "surname": "{{surname}}", "lastname": null}
{"last_name": ["This field is required."]}
{"first_name": "Max", "last_name": "Mustermann"}
{"first_name": "Sabine", "plan": "trial"}
last_name = models.CharField(max_length=80)
struct User { first_name: String, last_name: Option<String> }
lastName: user.lastName, surname = row[2]
SELECT first_name, last_name, email⏎FROM users, orders, plans
Nachname: Pflichtfeld, Vorname: optional
Fehler im Feld Nachname: Eingabe zu lang
level=warn field=last_name msg="too long" name=Importer
| Feld | Typ |⏎|---|---|⏎| Vorname | Text |⏎| Nachname | Text |⏎| Postleitzahl | Zahl |
| Name | Status |⏎|---|---|⏎| Kyriba | Running |⏎| Hermes | Stopped |
Wir brauchen Vorname, Nachname, Firma⏎Danach Versand, Rechnung, Mahnung
"#,
    );
}

#[test]
fn a_name_may_be_inverted_shortened_or_a_noun() {
    check(
        "
«Krüger, Sabine» hat zurückgerufen.
Das Paket für «Wendlandt, Henrike» liegt am Empfang.
Ticket opened by «Okafor, Daniel» yesterday.
Geprüft hat im Wareneingang «R. Przybilski».
Laut Protokoll «K. Dombrowa» zugeordnet.
Am Stand war «Hannelore Sparbuch», Vertriebsleitung bei Talwerk.
Zugesagt hat auch «Gudrun Feierabend» (Einkauf).
Danke, Thomas hat es erledigt.
Moin, Sabine kommt später.
Super, Jonas übernimmt das.
Wir sind in Hamburg, Sabine kommt nach.
Das läuft über Jenkins, Thomas weiß mehr.
Im Winter, Thomas weiß das, ist weniger los.
Wir treffen uns in Halle D. Schmidt bringt den Schlüssel.
Gib Anna Bescheid, Einkauf und Lager warten.
",
    );
}

#[test]
fn keys_give_names_away_in_a_document() {
    let redacted = |content: &Value| {
        let mut findings = SCANNER.scan_json(content);
        findings.retain(|found| found.finding.level > Level::Noted);
        redact_json(content, &findings).0
    };
    let shapes: [fn(&str, &str) -> Value; 6] = [
        |given, surname| json!({"first_name": given, "id": 4, "last_name": surname}),
        |given, surname| json!({"Name": surname, "Vorname": given}),
        |given, surname| json!({"name": {"first": given, "last": surname}}),
        |given, surname| json!({"name": [{"family": surname, "given": [given]}]}),
        |given, surname| json!({"rows": [[7, given, surname]]}),
        |given, surname| json!([{"title": "Vorname", "value": given}, {"title": "Nachname", "value": surname}]),
    ];
    for shape in shapes {
        let mark = "[REDACTED:person]";
        assert_eq!(redacted(&shape("Henrike", "Wendlandt")), shape(mark, mark));
    }
    let things = json!({
        "name": "Hermes", "full_name": "kornblum/billing", "last": "Montag", "tags": ["Sabine", "Urgent"],
        "properties": {"last_name": {"type": "string", "title": "Last name"}, "surname": "Nachname"},
    });
    assert_eq!(redacted(&things), things);
}

#[test]
fn labels_and_tables_take_linear_time() {
    for unit in [
        "surname,",
        "surname,a\n",
        "Nachname: ",
        "|Vorname|\n",
        "name",
    ] {
        let start = Instant::now();
        SCANNER.scan(&unit.repeat(100_000 / unit.len()));
        assert!(start.elapsed() < Duration::from_secs(20), "{unit}");
    }
}

proptest! {
    #[test]
    fn any_record_gives_valid_spans(
        text in "(Nachname|first_name|NAME|Anna|Müller|von |Dr\\.|[ ,;|:=\"'*+\t\n]|„|\\PC){0,60}"
    ) {
        prop_assert!(SCANNER.scan(&text).iter().all(|found| text.get(found.span()).is_some()));
    }
}

#[test]
fn a_house_number_under_its_own_key_is_an_address() {
    let findings =
        SCANNER.scan_json(&json!({"street": "Birkenhain", "house_number": 9, "floors": 3}));
    let found: Vec<_> = findings
        .iter()
        .map(|found| (&*found.field, &*found.finding.kind))
        .collect();
    assert_eq!(found, [("/house_number", "address")]);
}
