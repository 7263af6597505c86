//! The part of the data-flow log that is about models: which categories of data each run has shown to one.

use super::{Cell, Locale, Report, text};
use crate::store::{FlowFilter, Run};

pub fn build(locale: Locale, filter: &FlowFilter, runs: &[Run]) -> Report {
    let mut report = Report::new(
        locale.language.pick(
            "Data-flow log of agents’ runs",
            "Datenflussprotokoll der Agentenläufe",
        ),
        locale,
    )
    .scoped(locale, filter);
    add_to(&mut report, locale, runs);
    report
}

pub fn add_to(report: &mut Report, locale: Locale, runs: &[Run]) {
    let language = locale.language;
    let row = |run: &Run| {
        vec![
            (
                ("started_at", language.pick("Started", "Beginn")),
                Cell::Time(run.started_at),
            ),
            (
                ("last_at", language.pick("Last step", "Letzter Schritt")),
                Cell::Time(run.last_at),
            ),
            (("agent", "Agent"), text([&run.agent])),
            (
                ("categories", language.pick("Categories", "Kategorien")),
                locale.categories(run.categories.iter()),
            ),
            (
                (
                    "hosts",
                    language.pick("Hosts it could reach", "Erreichbare Hosts"),
                ),
                run.hosts.as_ref().map_or(
                    text([language.pick("any: no sandbox", "alle: keine Sandbox")]),
                    text,
                ),
            ),
            (("run", language.pick("Run", "Lauf")), text([run.id])),
        ]
    };
    report.table(
        (
            "runs",
            language.pick("What models saw", "Was Modelle sahen"),
        ),
        language.pick("No run fits.", "Kein Lauf passt."),
        runs.iter().map(row),
    );
}
