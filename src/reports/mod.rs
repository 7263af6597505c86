//! The data-flow log as a file, written row by row.

use std::io::{BufWriter, Write};

use chrono::{DateTime, SecondsFormat, Utc};
use rust_xlsxwriter::Workbook;

use crate::store::Flow;

#[derive(Debug, Clone, Copy, serde::Serialize, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Format {
    Csv,
    Xlsx,
    Jsonl,
}

pub trait FlowWriter {
    fn row(&mut self, flow: &Flow) -> anyhow::Result<()>;
    fn finish(self: Box<Self>) -> anyhow::Result<()>;
}

pub fn flow_writer(
    format: Format,
    output: Box<dyn Write + Send>,
) -> anyhow::Result<Box<dyn FlowWriter>> {
    let mut output = BufWriter::new(output);
    Ok(match format {
        Format::Jsonl => Box::new(JsonLines(output)),
        Format::Xlsx => Box::new(Spreadsheet::new(output)?),
        Format::Csv => {
            // With a byte-order mark and semicolons, German Excel opens it by double click.
            output.write_all("\u{feff}".as_bytes())?;
            let mut csv = csv::WriterBuilder::new()
                .delimiter(b';')
                .terminator(csv::Terminator::CRLF)
                .from_writer(output);
            csv.write_record(COLUMNS.iter().map(|(name, ..)| name))?;
            Box::new(Csv(csv))
        }
    })
}

type Output = BufWriter<Box<dyn Write + Send>>;

enum Cell {
    Text(String),
    Time(DateTime<Utc>),
}

/// A heading, a width in characters, and the cell for a row.
type Column = (&'static str, u8, fn(&Flow) -> Cell);

const COLUMNS: &[Column] = &[
    ("draft_id", 38, |flow| text(Some(flow.draft_id))),
    ("received_at", 24, |flow| Cell::Time(flow.received_at)),
    ("tenant", 12, |flow| text(Some(&flow.tenant))),
    ("agent", 18, |flow| text(Some(&flow.agent))),
    ("delegation", 38, |flow| text(&flow.delegation)),
    ("operation", 11, |flow| text(Some(flow.operation))),
    ("destination", 16, |flow| text(Some(&flow.destination))),
    ("channel", 14, |flow| text(&flow.channel)),
    ("categories", 28, |flow| {
        text(
            flow.categories
                .iter()
                .map(|(category, count)| format!("{category}: {count}")),
        )
    }),
    ("verdict", 10, |flow| text(flow.verdict)),
    ("tier", 7, |flow| text(flow.tier)),
    ("reasons", 30, |flow| text(&flow.reasons)),
    ("approvers", 22, |flow| text(&flow.approvers)),
    ("state", 12, |flow| text(Some(flow.state))),
    ("finished_at", 24, |flow| {
        flow.finished_at
            .map_or(Cell::Text(String::new()), Cell::Time)
    }),
    ("action_hash", 20, |flow| text(flow.action_hash)),
    ("url", 60, |flow| text(&flow.url)),
];

fn text(items: impl IntoIterator<Item: ToString>) -> Cell {
    Cell::Text(
        items
            .into_iter()
            .map(|item| item.to_string())
            .collect::<Vec<_>>()
            .join(", "),
    )
}

struct JsonLines(Output);

impl FlowWriter for JsonLines {
    fn row(&mut self, flow: &Flow) -> anyhow::Result<()> {
        serde_json::to_writer(&mut self.0, flow)?;
        Ok(self.0.write_all(b"\n")?)
    }

    fn finish(mut self: Box<Self>) -> anyhow::Result<()> {
        Ok(self.0.flush()?)
    }
}

struct Csv(csv::Writer<Output>);

impl FlowWriter for Csv {
    fn row(&mut self, flow: &Flow) -> anyhow::Result<()> {
        Ok(self
            .0
            .write_record(COLUMNS.iter().map(|(.., cell)| match cell(flow) {
                Cell::Time(time) => time.to_rfc3339_opts(SecondsFormat::Secs, true),
                // A spreadsheet would run it as a formula.
                Cell::Text(text) if text.starts_with(['=', '+', '-', '@', '\t', '\r']) => {
                    format!("'{text}")
                }
                Cell::Text(text) => text,
            }))?)
    }

    fn finish(mut self: Box<Self>) -> anyhow::Result<()> {
        Ok(self.0.flush()?)
    }
}

struct Spreadsheet {
    workbook: Workbook,
    output: Output,
    time_format: rust_xlsxwriter::Format,
    sheets: usize,
    last_row: u32,
}

impl Spreadsheet {
    const LAST_POSSIBLE_ROW: u32 = 1_048_575;

    fn new(output: Output) -> anyhow::Result<Self> {
        let time_format =
            rust_xlsxwriter::Format::new().set_num_format(r#"yyyy-mm-dd hh:mm:ss "UTC""#);
        let mut spreadsheet = Self {
            workbook: Workbook::new(),
            output,
            time_format,
            sheets: 0,
            last_row: 0,
        };
        spreadsheet.add_sheet()?;
        Ok(spreadsheet)
    }

    fn add_sheet(&mut self) -> anyhow::Result<()> {
        (self.sheets, self.last_row) = (self.sheets + 1, 0);
        let sheet = self.workbook.add_worksheet_with_constant_memory()?;
        sheet
            .set_name(format!("Flows {}", self.sheets))?
            .set_freeze_panes(1, 0)?;
        let bold = rust_xlsxwriter::Format::new().set_bold();
        for (column, (name, width, _)) in (0..).zip(COLUMNS) {
            sheet
                .set_column_width(column, *width)?
                .write_string_with_format(0, column, *name, &bold)?;
        }
        Ok(())
    }
}

impl FlowWriter for Spreadsheet {
    fn row(&mut self, flow: &Flow) -> anyhow::Result<()> {
        if self.last_row == Self::LAST_POSSIBLE_ROW {
            self.add_sheet()?;
        }
        self.last_row += 1;
        let sheet = self.workbook.worksheet_from_index(self.sheets - 1)?;
        for (column, (.., cell)) in (0..).zip(COLUMNS) {
            match cell(flow) {
                Cell::Time(time) => sheet.write_datetime_with_format(
                    self.last_row,
                    column,
                    time.naive_utc(),
                    &self.time_format,
                )?,
                Cell::Text(text) => sheet.write_string(self.last_row, column, text)?,
            };
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> anyhow::Result<()> {
        self.workbook.save_to_writer(&mut self.output)?;
        Ok(self.output.flush()?)
    }
}
