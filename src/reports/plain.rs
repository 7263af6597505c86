//! A report as text for a terminal, and as JSON.

use std::fmt::Write;

use serde_json::{Map, Value, json};

use super::{Cell, Heading, Locale, Report};

impl Report {
    pub fn to_text(&self, locale: Locale) -> String {
        let mut text = format!("{}\n\n{}", self.title, pairs(locale, &self.facts));
        for table in &self.tables {
            let _ = write!(
                text,
                "\n{}\n{}\n",
                table.heading.1,
                "-".repeat(table.heading.1.chars().count())
            );
            let rows: Vec<_> = table.rows.iter().map(|row| pairs(locale, row)).collect();
            text += &if rows.is_empty() {
                format!("{}\n", table.otherwise)
            } else {
                rows.join("\n")
            };
        }
        self.notes
            .iter()
            .fold(text, |text, note| format!("{text}\n{note}\n"))
    }

    pub fn to_json(&self) -> Value {
        let object = |cells: &[(Heading, Cell)]| -> Map<_, _> {
            cells
                .iter()
                .map(|((name, _), cell)| ((*name).to_owned(), value(cell)))
                .collect()
        };
        let mut report = object(&self.facts);
        report.extend(self.tables.iter().map(|table| {
            (
                table.heading.0.to_owned(),
                table.rows.iter().map(|row| object(row)).collect(),
            )
        }));
        report.insert("notes".to_owned(), json!(self.notes));
        report.into()
    }
}

fn value(cell: &Cell) -> Value {
    match cell {
        Cell::Text(text) if text.is_empty() => Value::Null,
        Cell::Text(text) => json!(text),
        Cell::Flag(text) => json!({"flag": text}),
        Cell::Time(time) => json!(time),
        Cell::Number(number) => json!(number),
        Cell::Draft(id) => json!(id),
    }
}

fn pairs(locale: Locale, cells: &[(Heading, Cell)]) -> String {
    let width = cells
        .iter()
        .map(|((_, label), _)| label.chars().count())
        .max()
        .unwrap_or_default();
    let line = |((_, label), cell): &(Heading, Cell)| {
        // A draft's text must not steer the terminal.
        let words = locale
            .words(cell)
            .replace(|c: char| c.is_control() && c != '\n', " ")
            .replace('\n', &format!("\n{:width$}  ", ""));
        let sign = if matches!(cell, Cell::Flag(_)) {
            "(!) "
        } else {
            ""
        };
        (!words.is_empty()).then(|| format!("{label:width$}  {sign}{words}\n"))
    };
    cells.iter().filter_map(line).collect()
}
