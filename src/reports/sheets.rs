//! Workbooks, written row by row in constant memory. Text is written as text, so no cell is a formula.

use std::io::{BufWriter, Write};

use rust_xlsxwriter::{Color, Format, FormatAlign, Workbook};

use super::{Cell, Locale, Output, Report};

/// Excel's limits.
const MOST_ROWS: u32 = 1_048_576;
const MOST_CHARS: usize = 32_000;
const MOST_NAME_CHARS: usize = 27;

pub(super) struct Sheets {
    workbook: Workbook,
    locale: Locale,
    time: Format,
    flag: Format,
    /// Only reports wrap their text, since a row of the log should stay one line.
    wrapped: Option<Format>,
    name: String,
    /// Each with its width in characters.
    columns: Vec<(String, u8)>,
    /// How many sheets there are, and how many of them the current table has.
    sheets: usize,
    parts: usize,
    next_row: u32,
    most_rows: u32,
}

impl Sheets {
    pub fn new(locale: Locale) -> Self {
        let top = || Format::new().set_align(FormatAlign::Top);
        Self {
            workbook: Workbook::new(),
            time: top().set_align(FormatAlign::Left).set_num_format(
                locale
                    .language
                    .pick("yyyy-mm-dd hh:mm:ss", "dd.mm.yyyy hh:mm:ss"),
            ),
            flag: top()
                .set_text_wrap()
                .set_font_color(Color::RGB(0x6b4500))
                .set_background_color(Color::RGB(0xfdf0cd)),
            wrapped: None,
            name: String::new(),
            columns: Vec::new(),
            sheets: 0,
            parts: 0,
            next_row: 0,
            most_rows: MOST_ROWS,
            locale,
        }
    }

    pub fn begin_table(&mut self, name: &str, columns: Vec<(String, u8)>) -> anyhow::Result<()> {
        (self.name, self.columns, self.parts) =
            (name.chars().take(MOST_NAME_CHARS).collect(), columns, 0);
        self.add_sheet()
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) -> anyhow::Result<()> {
        if self.next_row == self.most_rows {
            self.add_sheet()?;
        }
        let (sheet, row) = (
            self.workbook.worksheet_from_index(self.sheets - 1)?,
            self.next_row,
        );
        self.next_row += 1;
        for (column, cell) in (0..).zip(cells) {
            match (cell, &self.wrapped) {
                (Cell::Time(time), _) => sheet.write_datetime_with_format(
                    row,
                    column,
                    time.with_timezone(&self.locale.zone).naive_local(),
                    &self.time,
                )?,
                (Cell::Number(number), Some(format)) => {
                    sheet.write_number_with_format(row, column, number as f64, format)?
                }
                (Cell::Number(number), None) => sheet.write_number(row, column, number as f64)?,
                (Cell::Flag(text), _) => {
                    sheet.write_string_with_format(row, column, fitted(text), &self.flag)?
                }
                (Cell::Text(text), None) => sheet.write_string(row, column, fitted(text))?,
                (Cell::Draft(id), None) => sheet.write_string(row, column, id.to_string())?,
                (cell, Some(format)) => sheet.write_string_with_format(
                    row,
                    column,
                    fitted(self.locale.words(&cell)),
                    format,
                )?,
            };
        }
        Ok(())
    }

    pub fn finish(mut self, output: Output) -> anyhow::Result<()> {
        let mut output = BufWriter::with_capacity(1 << 16, output);
        self.workbook.save_to_writer(&mut output)?;
        Ok(output.flush()?)
    }

    fn add_sheet(&mut self) -> anyhow::Result<()> {
        (self.sheets, self.parts, self.next_row) = (self.sheets + 1, self.parts + 1, 1);
        let name = if self.parts == 1 {
            self.name.clone()
        } else {
            format!("{} {}", self.name, self.parts)
        };
        let (sheet, bold) = (
            self.workbook.add_worksheet_with_constant_memory()?,
            Format::new().set_bold(),
        );
        sheet.set_name(name)?.set_freeze_panes(1, 0)?;
        for (column, (heading, width)) in (0..).zip(&self.columns) {
            sheet
                .set_column_width(column, *width)?
                .write_string_with_format(0, column, heading, &bold)?;
        }
        if self.wrapped.is_none() {
            sheet.autofilter(0, 0, self.most_rows - 1, self.columns.len() as u16 - 1)?;
        }
        Ok(())
    }
}

impl Report {
    pub fn write_workbook(&self, locale: Locale, output: Output) -> anyhow::Result<()> {
        let language = locale.language;
        let wrapped = Format::new()
            .set_align(FormatAlign::Top)
            .set_align(FormatAlign::Left)
            .set_text_wrap();
        let mut sheets = Sheets {
            wrapped: Some(wrapped),
            ..Sheets::new(locale)
        };
        let label = |text: &str| Cell::Text(text.to_owned());
        sheets.begin_table(
            language.pick("Overview", "Übersicht"),
            vec![(self.title.to_owned(), 56), (String::new(), 100)],
        )?;
        for ((_, heading), cell) in &self.facts {
            sheets.row([label(heading), cell.clone()])?;
        }
        sheets.row([
            label(language.pick("Time zone", "Zeitzone")),
            label(locale.zone.name()),
        ])?;
        for note in &self.notes {
            sheets.row([label(language.pick("Note", "Hinweis")), label(note)])?;
        }
        for table in &self.tables {
            let width = |index: usize| {
                table
                    .rows
                    .iter()
                    .take(200)
                    .map(|row| locale.words(&row[index].1).chars().count())
                    .max()
                    .unwrap_or_default()
            };
            let column = |(index, ((_, heading), _)): (usize, &((_, &str), _))| {
                (
                    (*heading).to_owned(),
                    (width(index).max(heading.chars().count()).min(58) + 2) as u8,
                )
            };
            let columns = table.rows.first().map_or_else(
                || vec![(table.otherwise.to_owned(), 80)],
                |row| row.iter().enumerate().map(column).collect(),
            );
            sheets.begin_table(table.heading.1, columns)?;
            table
                .rows
                .iter()
                .try_for_each(|row| sheets.row(row.iter().map(|(_, cell)| cell.clone())))?;
        }
        sheets.finish(output)
    }
}

/// Excel counts UTF-16 units, of which a text never has more than bytes.
fn fitted(mut text: String) -> String {
    if text.len() > MOST_CHARS {
        text.replace_range(text.floor_char_boundary(MOST_CHARS).., " […]");
    }
    text
}

#[cfg(test)]
mod tests {
    use calamine::{Reader, Xlsx};

    use super::*;

    #[test]
    fn a_long_table_goes_on_in_further_sheets() {
        let (file, locale) = (
            tempfile::NamedTempFile::new().unwrap(),
            Locale {
                language: Default::default(),
                zone: chrono_tz::UTC,
            },
        );
        let mut sheets = Sheets {
            most_rows: 3,
            ..Sheets::new(locale)
        };
        sheets
            .begin_table("Flows", vec![("n".to_owned(), 5)])
            .unwrap();
        (1..=5).for_each(|number| sheets.row([Cell::Number(number)]).unwrap());
        sheets.finish(Box::new(file.reopen().unwrap())).unwrap();
        let mut workbook: Xlsx<_> = calamine::open_workbook(file.path()).unwrap();
        let cells = |(name, sheet): (String, calamine::Range<_>)| {
            format!(
                "{name}: {}",
                sheet
                    .cells()
                    .map(|(.., cell): (_, _, &calamine::Data)| cell.to_string())
                    .collect::<String>()
            )
        };
        assert_eq!(
            workbook
                .worksheets()
                .into_iter()
                .map(cells)
                .collect::<Vec<_>>(),
            ["Flows: n12", "Flows 2: n34", "Flows 3: n5"]
        );
    }
}
