//! How long things are kept, and what has been purged.

use super::{Cell, Locale, Report, text, time};
use crate::config::{DEFAULT_TENANT, Retention};
use crate::store::{LegalHold, Purged, Stock};

pub fn build(locale: Locale, retention: &Retention, purged: &[Purged]) -> Report {
    let language = locale.language;
    let mut report = Report::new(language.pick("Retention", "Aufbewahrung"), locale);
    let stocks = [
        (
            Stock::Content,
            language.pick(
                "Texts, files, links, comments",
                "Texte, Dateien, Links, Kommentare",
            ),
            retention.content,
        ),
        (
            Stock::Findings,
            language.pick("Findings and index", "Funde und Index"),
            retention.findings,
        ),
        (
            Stock::Flows,
            language.pick("Data-flow log", "Datenflussprotokoll"),
            retention.events,
        ),
        (
            Stock::Events,
            language.pick("Audit events", "Protokollierte Ereignisse"),
            retention.events,
        ),
    ];
    let rows = stocks.map(|(stock, name, span)| {
        let purged = purged.iter().find(|purged| purged.stock == stock);
        vec![
            (("what", language.pick("What", "Was")), text([name])),
            (
                ("kept_for", language.pick("Kept for", "Frist")),
                text([language.period(span.0)]),
            ),
            (
                ("purged", language.pick("Purged so far", "Bisher gelöscht")),
                Cell::Number(purged.map_or(0, |purged| purged.total)),
            ),
            (
                ("last_at", language.pick("Last purge", "Zuletzt")),
                time(purged.map(|purged| purged.last_at)),
            ),
        ]
    });
    report.table(("stocks", language.pick("Periods", "Fristen")), "", rows);
    report.note(language.pick(
        "Each period counts from a draft’s end. Nothing that is open or under a legal hold is purged.",
        "Jede Frist beginnt mit dem Abschluss eines Entwurfs. Was offen ist oder unter einer Löschsperre steht, wird nicht gelöscht.",
    ));
    report
}

/// What a hold covers, in words.
pub fn scope(locale: Locale, hold: &LegalHold) -> String {
    let language = locale.language;
    let parts = [
        Some(&hold.tenant)
            .filter(|tenant| *tenant != DEFAULT_TENANT)
            .map(|name| format!("{} {name}", language.pick("tenant", "Mandant"))),
        hold.drafts.as_ref().map(|drafts| {
            format!(
                "{}: {}",
                language.pick("chosen drafts", "gewählte Entwürfe"),
                drafts.len()
            )
        }),
        hold.agent
            .as_ref()
            .map(|name| format!("{} {name}", language.pick("agent", "Agent"))),
        hold.destination
            .as_ref()
            .map(|name| format!("{} {name}", language.pick("destination", "Ziel"))),
        hold.since
            .map(|time| format!("{} {}", language.pick("from", "ab"), locale.time(time))),
        hold.until
            .map(|time| format!("{} {}", language.pick("before", "vor"), locale.time(time))),
    ];
    parts
        .into_iter()
        .flatten()
        .reduce(|all, part| format!("{all} · {part}"))
        .unwrap_or_else(|| language.pick("all drafts", "alle Entwürfe").to_owned())
}
