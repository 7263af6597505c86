//! Where one person's data went (Art. 15), or the drafts to choose from for an erasure.

use std::collections::{BTreeMap, BTreeSet};

use super::{Match, Search, recipients};
use crate::reports::{Cell, Locale, Report, count, text, time};
use crate::store::Erasure;

/// With `for_choosing`, each draft has the ids by which its matches are chosen, and the hold on it.
pub fn access(locale: Locale, search: &Search, for_choosing: bool) -> Report {
    let language = locale.language;
    let title = match for_choosing {
        true => language.pick("Drafts to be erased", "Zu löschende Entwürfe"),
        false => language.pick(
            "Where a person’s data went, Art. 15 GDPR",
            "Auskunft über Empfänger, Art. 15 DSGVO",
        ),
    };
    let mut report = Report::new(title, locale).scoped(locale, &search.filter);
    let sightings = || search.matches.iter().flat_map(|found| &found.sightings);
    let spellings: BTreeMap<_, _> = sightings()
        .map(|sighting| (sighting.entry.tag(), sighting.name(language)))
        .collect();
    report.fact(
        ("found_as", language.pick("Found as", "Gefunden als")),
        text(spellings.values()),
    );
    report.facts.extend(search.reach(locale));
    report.fact(
        (
            "drafts_found",
            language.pick("Drafts found", "Gefundene Entwürfe"),
        ),
        count(search.matches.len()),
    );
    let disclosed = search
        .matches
        .iter()
        .filter(|found| found.was_disclosed())
        .map(|found| &found.flow);
    report.table(
        ("recipients", language.pick("Recipients", "Empfänger")),
        language.pick("None.", "Keine."),
        recipients(locale, disclosed),
    );
    let row = |found: &Match| {
        let excerpts: BTreeSet<_> = found
            .sightings
            .iter()
            .filter_map(|sighting| sighting.excerpt.as_deref())
            .collect();
        let excerpts = match found.flow.erasure {
            Some(Erasure::Request) => language
                .pick(
                    "(the text was erased on a request)",
                    "(der Text wurde auf Antrag gelöscht)",
                )
                .to_owned(),
            Some(Erasure::Retention) => language
                .pick(
                    "(the text’s retention period has ended)",
                    "(die Aufbewahrungsfrist des Textes ist abgelaufen)",
                )
                .to_owned(),
            _ => excerpts.into_iter().collect::<Vec<_>>().join("\n"),
        };
        let mut row = vec![
            locale.draft(found.flow.draft_id),
            (
                ("received_at", language.pick("Received", "Eingegangen")),
                Cell::Time(found.flow.received_at),
            ),
            (("agent", "Agent"), text([&found.flow.agent])),
            (
                ("outcome", language.pick("Outcome", "Ausgang")),
                Cell::Text(found.outcome(language)),
            ),
            (
                ("sent_at", language.pick("Sent", "Gesendet")),
                time(found.flow.sent_at.filter(|_| found.was_disclosed())),
            ),
            (
                ("approvers", language.pick("Approved by", "Freigegeben von")),
                locale.approvers(&found.flow),
            ),
        ];
        row.extend(locale.recipient(&found.flow));
        row.push((
            ("excerpts", language.pick("Passages", "Textstellen")),
            Cell::Text(excerpts),
        ));
        if for_choosing {
            let ids = found
                .sightings
                .iter()
                .map(|sighting| format!("{}  {}", found.id_of(sighting), sighting.name(language)));
            row.push((
                ("matches", language.pick("Matches", "Treffer")),
                Cell::Text(ids.collect::<Vec<_>>().join("\n")),
            ));
            row.push((
                ("legal_hold", language.pick("Legal hold", "Löschsperre")),
                search
                    .hold_on(found)
                    .map_or(text([""]), |hold| Cell::Flag(hold.reason.clone())),
            ));
        }
        row
    };
    report
        .table(
            ("drafts", language.pick("Drafts", "Entwürfe")),
            language.pick("Nothing was found.", "Es wurde nichts gefunden."),
            search.matches.iter().map(row),
        )
        .is_records = true;
    if spellings.len() > 1 {
        report.note(language.pick("Several spellings were found. Check that all are the same person.", "Es wurden mehrere Schreibweisen gefunden. Bitte prüfen Sie, ob alle dieselbe Person meinen."));
    }
    if !search.steps.is_empty() {
        report.note(format!(
            "{} {}.",
            language.pick(
                "Steps of agents’ runs that name the person, and so went to a model:",
                "Schritte von Agentenläufen, die die Person nennen und somit an ein Modell gingen:"
            ),
            search.steps.len()
        ));
    }
    if search.unread_files > 0 {
        report.note(format!(
            "{} {}.",
            language.pick(
                "Images and other files whose content could not be searched:",
                "Bilder und andere Dateien, deren Inhalt sich nicht durchsuchen ließ:"
            ),
            search.unread_files
        ));
    }
    if !for_choosing && !search.matches.is_empty() {
        report.note(language.pick("Other people’s data is masked where the scanner recognises it. Read the passages before you pass them on.", "Daten anderer Personen sind geschwärzt, soweit der Scanner sie erkennt. Bitte lesen Sie die Textstellen, bevor Sie sie weitergeben."));
    }
    report
}
