//! The data-flow log as a file, written row by row. In English it has pubgate's own codes, and in German words.

use std::collections::BTreeMap;
use std::io::{BufWriter, Write};

use chrono::SecondsFormat;

use super::sheets::Sheets;
use super::{Cell, Locale, Output, Report, text, time};
use crate::config::Language;
use crate::store::{Flow, FlowFilter};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    serde::Serialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Format {
    /// As German Excel opens it by double click.
    Csv,
    Rfc4180,
    Xlsx,
    Jsonl,
}

/// Its name, its German heading, its width in characters, and the cell for a row.
type Column = (&'static str, &'static str, u8, fn(&Flow, Locale) -> Cell);

const COLUMNS: &[Column] = &[
    ("draft_id", "Entwurf", 38, |flow, _| {
        Cell::Draft(flow.draft_id)
    }),
    ("received_at", "Eingegangen", 20, |flow, _| {
        Cell::Time(flow.received_at)
    }),
    ("tenant", "Mandant", 12, |flow, _| text([&flow.tenant])),
    ("agent", "Agent", 18, |flow, _| text([&flow.agent])),
    ("delegation", "Delegation", 38, |flow, _| {
        text(&flow.delegation)
    }),
    ("operation", "Vorgang", 15, |flow, locale| {
        coded(locale, [flow.operation], Language::operation)
    }),
    ("destination", "Ziel", 16, |flow, _| {
        text([&flow.destination])
    }),
    ("channel", "Kanal", 14, |flow, _| text(&flow.channel)),
    ("recipient", "Empfänger", 28, |flow, _| {
        text(&flow.place.recipient)
    }),
    ("service", "Dienst", 24, |flow, _| {
        text([&flow.place.service])
    }),
    ("country", "Land", 8, |flow, _| text(&flow.place.country)),
    ("categories", "Datenkategorien", 30, |flow, locale| {
        counted(locale, &flow.categories)
    }),
    ("verdict", "Bewertung", 11, |flow, locale| {
        coded(locale, flow.verdict, Language::verdict)
    }),
    ("tier", "Stufe", 7, |flow, _| text(flow.tier)),
    ("reasons", "Gründe", 30, |flow, locale| {
        coded(locale, flow.reasons.iter().copied(), |language, reason| {
            language.reason(reason).0
        })
    }),
    ("approvers", "Freigegeben von", 22, |flow, locale| {
        locale.approvers(flow)
    }),
    ("state", "Ausgang", 22, |flow, locale| {
        coded(locale, [flow.state], Language::state)
    }),
    ("finished_at", "Abgeschlossen", 20, |flow, _| {
        time(flow.finished_at)
    }),
    ("action_hash", "Prüfsumme", 20, |flow, _| {
        text(flow.action_hash)
    }),
    ("remote_id", "Kennung am Ziel", 20, |flow, _| {
        text(&flow.remote_id)
    }),
    ("url", "Link", 60, |flow, _| text(&flow.url)),
    ("model_saw", "Dem Modell gezeigt", 30, |flow, locale| {
        counted(locale, &flow.model_saw)
    }),
    ("time_zone", "Zeitzone", 15, |_, locale| {
        text([locale.zone.name()])
    }),
];

fn counted(locale: Locale, counts: &BTreeMap<String, impl std::fmt::Display>) -> Cell {
    match locale.language {
        Language::English => text(
            counts
                .iter()
                .map(|(category, count)| format!("{category}: {count}")),
        ),
        Language::German => locale.categories(counts),
    }
}

fn coded<Code: ToString>(
    locale: Locale,
    codes: impl IntoIterator<Item = Code>,
    words: fn(Language, Code) -> &'static str,
) -> Cell {
    match locale.language {
        Language::English => text(codes),
        Language::German => text(codes.into_iter().map(|code| words(locale.language, code))),
    }
}

/// Returns the number of rows.
pub fn write(
    flows: impl Iterator<Item = anyhow::Result<Flow>>,
    format: Format,
    mut locale: Locale,
    output: Output,
) -> anyhow::Result<usize> {
    let (mut rows, mut output) = (0, BufWriter::with_capacity(1 << 16, output));
    let mut flows = flows.inspect(|_| rows += 1);
    let language = locale.language;
    let headings = COLUMNS
        .iter()
        .map(|(name, german, width, _)| (language.pick(*name, *german).to_owned(), *width));
    match format {
        Format::Jsonl => flows.try_for_each(|flow| {
            serde_json::to_writer(&mut output, &flow?)?;
            anyhow::Ok(output.write_all(b"\n")?)
        })?,
        Format::Xlsx => {
            let mut sheets = Sheets::new(locale);
            sheets.begin_table(language.pick("Flows", "Datenflüsse"), headings.collect())?;
            flows.try_for_each(|flow| flow.and_then(|flow| sheets.row(cells(&flow, locale))))?;
            return sheets.finish(Box::new(output)).map(|()| rows);
        }
        Format::Csv | Format::Rfc4180 => {
            let mut csv = csv::WriterBuilder::new();
            if format == Format::Csv {
                output.write_all("\u{feff}".as_bytes())?;
                csv.delimiter(b';');
            } else {
                locale.zone = chrono_tz::UTC;
            }
            let mut csv = csv
                .terminator(csv::Terminator::CRLF)
                .from_writer(&mut output);
            csv.write_record(headings.map(|(heading, _)| heading))?;
            flows.try_for_each(|flow| {
                anyhow::Ok(
                    csv.write_record(
                        cells(&flow?, locale).map(|cell| field(cell, format, locale)),
                    )?,
                )
            })?;
            csv.flush()?;
        }
    }
    output.flush()?;
    Ok(rows)
}

fn cells(flow: &Flow, locale: Locale) -> impl Iterator<Item = Cell> {
    COLUMNS.iter().map(move |(.., cell)| cell(flow, locale))
}

fn field(cell: Cell, format: Format, locale: Locale) -> String {
    match cell {
        Cell::Time(time) if format == Format::Rfc4180 => {
            time.to_rfc3339_opts(SecondsFormat::Secs, true)
        }
        // Excel takes this for a date in any language, and one with a `T` or a zone in none.
        Cell::Time(time) => time
            .with_timezone(&locale.zone)
            .format("%Y-%m-%d %H:%M:%S")
            .to_string(),
        // A spreadsheet would run it as a formula.
        Cell::Text(text)
            if text.starts_with(['\t', '\r'])
                || text.trim_start().starts_with(['=', '+', '-', '@']) =>
        {
            format!("'{text}")
        }
        Cell::Text(text) => text,
        other => locale.words(&other),
    }
}

/// A first look at what an export would hold.
pub fn latest(locale: Locale, filter: &FlowFilter, flows: &[Flow]) -> Report {
    let language = locale.language;
    let mut report = Report::new(
        language.pick("Data-flow log", "Datenflussprotokoll"),
        locale,
    )
    .scoped(locale, filter);
    let row = |flow: &Flow| {
        let destination = [&flow.destination]
            .into_iter()
            .chain(&flow.channel)
            .chain(&flow.place.recipient)
            .chain(&flow.place.country);
        vec![
            (
                ("received_at", language.pick("Received", "Eingegangen")),
                Cell::Time(flow.received_at),
            ),
            (("agent", "Agent"), text([&flow.agent])),
            (
                ("operation", language.pick("Operation", "Vorgang")),
                text([language.operation(flow.operation)]),
            ),
            (
                ("destination", language.pick("Destination", "Ziel")),
                text(destination),
            ),
            (
                ("categories", language.pick("Categories", "Kategorien")),
                locale.categories(flow.categories.iter()),
            ),
            (
                ("approvers", language.pick("Approved by", "Freigabe")),
                locale.approvers(flow),
            ),
            (
                ("state", language.pick("Outcome", "Ausgang")),
                text([language.state(flow.state)]),
            ),
            locale.draft(flow.draft_id),
        ]
    };
    report.table(
        ("flows", language.pick("The latest", "Die neuesten")),
        language.pick("No draft fits.", "Kein Entwurf passt."),
        flows.iter().map(row),
    );
    report
}
