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
        text in "(Frau |Dr\\. |Anna |Müller|von |A\\. |al-|, |'|\n|\\PC){0,80}"
    ) {
        let mut hits = Vec::new();
        detect(&text, &mut hits);
        prop_assert!(hits.iter().all(|hit| text.get(hit.span.clone()).is_some()));
        prop_assert!(hits.is_sorted_by(|a, b| a.span.end <= b.span.start));
    }
}
