use proptest::prelude::*;

use super::*;

fn found(text: &str, level: Level) -> Vec<&str> {
    let mut hits = Vec::new();
    detect(text, &mut hits);
    hits.retain(|hit| hit.level == level);
    hits.into_iter().map(|hit| &text[hit.span]).collect()
}

/// Checks that exactly the parts in brackets are found at a level.
fn check(level: Level, cases: &[&str]) {
    let wrong = cases.iter().filter_map(|case| {
        let text = case.replace(['[', ']'], "");
        let expected: Vec<_> = case.split(['[', ']']).skip(1).step_by(2).collect();
        let found = found(&text, level);
        (found != expected).then(|| format!("{case:?} gave {found:?}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn full_names_are_certain() {
    check(
        Level::Certain,
        &[
            "Die Reklamation von [Sabine Krüger] ist noch offen.",
            "[Emre Çelik] und [Agnieszka Nowak] fangen im März an.",
            "Gestern rief [Karl-Heinz Meyer-Landau] an.",
            "Unterschrieben hat [Friederike von Arnim].",
            "Freigabe durch [T. Brandstätter] erfolgt.",
            "Der Schlüssel liegt bei [Urs Zgraggen].",
            "Neu im Lager ist [Tran Van Minh].",
            "Gestern war [Teoman Arslanoğlu] zu Besuch.",
            "Im Mandat steht als Kontoinhaberin [Samira Haddad].",
            "Das Muster ging an [Petra Fuchs].",
            "Escalated by [Siobhan O'Connor] this morning.",
            "We refunded [Rajesh K. Venkataraman]'s order.",
            "Our contact is [Pieter van der Meer].",
            "A note from [Chinedu Adeyemi] and [Mary Baker]",
            "Inhaber: [THOMAS SCHNEIDER]",
            "Mit freundlichen Grüßen\n[Katrin Obermaier]\nNordlicht GmbH",
            "| [Huber, Franziska] | offen |",
            "hab eben mit stefan telefoniert, [tobias lehmann] weiß bescheid",
        ],
    );
}

#[test]
fn a_title_makes_a_surname_certain() {
    check(
        Level::Certain,
        &[
            "Frau [Schäfer] hat angerufen.",
            "Please ask Dr. [Okafor].",
            "Sehr geehrter Herr Prof. Dr. [Sommer],",
            "Frau Mag. [Zwettler] kommt später.",
            "Bitte Herrn [Koch] Bescheid geben.",
            "Termin bei Frau von [Bülow]",
            "Dear Mrs [Cook],",
            "Dr. med. [Wendland] schreibt das Gutachten.",
            "kannst du frau [hoffmann] zurückrufen",
        ],
    );
}

#[test]
fn lone_names_are_only_noted() {
    let cases = [
        "[Lukas] übernimmt, [Miriam] prüft.",
        "Sag bitte [Tobias] Bescheid.",
        "Danke, [Marlene]",
        "Zur Planung: [Kerem] verdient ab April mehr.",
        "Thanks [Emily], that works.",
        "[Merkel] sagte, sie werde nicht antreten.",
    ];
    check(Level::Noted, &cases);
    for case in cases {
        assert!(found(&case.replace(['[', ']'], ""), Level::Certain).is_empty());
    }
}

#[test]
fn things_named_like_people_hold_nothing() {
    check(
        Level::Certain,
        &[
            "Claude fasst die Logs aus Jenkins und Kafka zusammen.",
            "We moved from Travis to Jenkins X and tried Claude Code.",
            "Die Robert Bosch GmbH und die Adolf Würth GmbH & Co. KG stellen aus.",
            "Hugo Boss, Dr. Oetker und Julius Bär sind Referenzkunden.",
            "Wir ziehen in die Konrad-Adenauer-Straße, nahe der Rosa Luxemburg Straße.",
            "Das Hotel Maria Theresia liegt am Willy Brandt Platz 3.",
            "Die Vorlage beginnt mit Hallo Herr Nachname.",
            "Ab Montag macht Sven Inventur.",
            "Meet at Martin Luther King Boulevard.",
            "Abflug ab St. Gallen, weiter nach San Jose.",
            "Als Frau Karriere machen: unser Vortrag am Fr. Nachmittag.",
            "Wir sind wieder Herr der Lage.",
            "Im Formular steht Max Mustermann als Beispiel.",
            "Das kann z. B. Jenkins erledigen.",
            "Wir nehmen Variante B. Schmidt prüft das.",
            "Hallo Anna, Peter und Jonas",
            "Run MS Teams on the Mac Mini.",
            "will mark the bill as paid, max two days",
            "Heute hat Felix Spätdienst und Laura Frühdienst.",
        ],
    );
}

#[test]
fn names_in_prose_are_noted() {
    check(
        Level::Noted,
        &[
            "Auf Druck [Napoleons] trat er zurück.",
            "[Merkels] Sprecher reiste nach Ravenna.",
            "Die Krone fiel an [Heinrich] IV. und später an Burgund.",
            "Das bestätigte eine [Obama-Vertraute] am Montag.",
            "Später übernahm [Brzezinkowski] die Tiefbauabteilungsleitung.",
        ],
    );
}

#[test]
fn full_names_in_lower_case_are_certain() {
    check(
        Level::Certain,
        &[
            "hab grad mit [tobias reinholt] gesprochen",
            "danke an [lisa obernhuber] fürs einspringen",
            "[florian koch] hat abgesagt",
            "der vertrag von [ahmet karaca] läuft aus",
            "cc [anna-lena hofstetter]",
            "[kevin o'brien] says it's fine",
            "[Stefan hollerbach] meldet sich morgen",
            "lukas deployt gleich, sven rebased noch",
            "mit daniel durchgesprochen",
            "ich glaub martin weiß das",
            "hat anna spätdienst?",
        ],
    );
}

#[test]
fn surnames_in_a_list_of_people_are_certain() {
    check(
        Level::Certain,
        &[
            "Teilnehmer: [Huber], [Maier], [Özdemir]",
            "Anwesend waren [Brunner], [Vogel] und [Winter].",
            "**Teilnehmer:** [Hofmann] (Einkauf), Dr. [Berger] (IT), [Wolf]",
            "Verteiler:\n- [Aigner]\n- [Moser]\n\nKoch gesucht",
            "| Attendees | [Smith]; [Okafor] |",
            "Bereitschaft KW 12: [Nowak] / [Richter]",
            "teilnehmer: [huber], [maier]",
            "Teilnehmer: Vertrieb, Einkauf",
            "Teilnehmer: Anna, Jonas, Miriam",
            "Teilnehmer: Bosch, Siemens, Henkel",
            "Es fehlen: Schrauben, Dübel, Winkel",
        ],
    );
}

#[test]
fn a_list_goes_on_across_batches() {
    let text = format!("Teilnehmer: {}Vogel", "Huber, ".repeat(BATCH));
    assert_eq!(found(&text, Level::Certain).len(), BATCH + 1);
}

#[test]
fn everyday_words_are_a_name_where_a_person_fits() {
    check(
        Level::Certain,
        &[
            "[Will Turner] from Acme asked for a quote.",
            "[Beat Zürcher] hat unterschrieben.",
            "[Susanne Haus] übernimmt die Vertretung.",
            "I spoke to [Mark Page] this morning.",
            "Der Kunde [Peter Pfennig] wartet.",
            "Thanks,\n[Rob Banks]",
            "[Ursula von der Heide] kommt um zehn.",
            "Frag Ursula von der Buchhaltung.",
            "Bitte Anna Bescheid geben.",
            "Ich war mit Jonas Kaffee trinken.",
            "Summer Sale starts on Monday.",
            "Will Sales join the call?",
        ],
    );
}

#[test]
fn what_is_named_after_someone_holds_nothing() {
    check(
        Level::Certain,
        &[
            "Das Büro ist am Martin Luther King Day zu.",
            "Cesar Chavez Day is a holiday.",
            "Wir sind in Ada Lovelace.",
            "Daily im Meetingraum „Steve Jobs“.",
            "We booked the Margaret Hamilton room.",
            "Wir haben den Hermann Schmidt Preis gewonnen.",
            "Die Carl Orff Mittelschule besucht uns.",
            "The Robinson Patman Act applies.",
            "Die Fähre Nils Holgersson legt ab.",
            "We follow the David Allen method.",
            "Die Brötchen kommen von der Bäckerei Anton Maier.",
            "Herr Bürgermeister, wir danken Ihnen.",
            "Sehr geehrte Frau Prokuristin,",
        ],
    );
}

#[test]
fn a_person_beside_such_a_word_is_still_certain() {
    check(
        Level::Certain,
        &[
            "Raum 2: [Anna Berger]",
            "Hat [Peter Huber] Raum 3 gebucht?",
            "Herr Bürgermeister [Wiesinger] und Frau [Richter] kommen.",
            "Die Bäckerei gehört [Anton Maier].",
            "Please ship [Anna Keller] a new badge.",
            "The [Emma Collins] account is overdue.",
            "[Claude Dubois] und [Fiona McKay] haben unterschrieben.",
        ],
    );
}

#[test]
fn products_and_identifiers_are_nobody() {
    for level in [Level::Noted, Level::Certain] {
        check(
            level,
            &[
                "Okta ist wieder erreichbar, sagt PagerDuty.",
                "Der AccountKey steht neben MaxRetries.",
                "KYC record for manual review",
                "Ask Claude to summarise the thread.",
            ],
        );
    }
    check(Level::Noted, &["[Claude] ist seit Montag krank."]);
}

#[test]
fn a_name_is_found_wherever_a_batch_ends() {
    for words in BATCH - 3 * MARGIN..BATCH + MARGIN {
        let text = format!("{}Frau Dr. Anna Maria Berger kommt", "und ".repeat(words));
        assert_eq!(found(&text, Level::Certain), ["Anna Maria Berger"]);
    }
}

#[test]
fn endless_names_stay_within_the_margin() {
    for piece in [
        "Anna ",
        "A. ",
        "Dr. von ",
        "Anna A. B. Müller van der ",
        "Müller-",
        "Teilnehmer: Huber (a b c d e) , ",
        "anna huber ",
        "ß",
    ] {
        found(
            &format!("{}Müller", piece.repeat(3 * BATCH)),
            Level::Certain,
        );
    }
}

#[test]
fn the_model_is_small() {
    assert!(MODEL.len() <= 6_000_000);
}

proptest! {
    #[test]
    fn spans_are_in_order_and_on_characters(
        text in "(Frau |Dr\\. |Anna |Müller|von |A\\. |al-|TN:|anna |o|[()]|, |'|\n|\\PC){0,80}"
    ) {
        let mut hits = Vec::new();
        in_sentences(&text, &mut hits);
        prop_assert!(hits.iter().all(|hit| text.get(hit.span.clone()).is_some()));
        prop_assert!(hits.is_sorted_by(|a, b| a.span.end <= b.span.start));
    }
}
