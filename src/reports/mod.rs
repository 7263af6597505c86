//! What compliance reads, as facts and tables in either language, and the files that those are written to. No database.

pub mod audit;
pub mod editorial;
pub mod flows;
pub mod incident;
mod plain;
pub mod record;
pub mod retention;
pub mod runs;
mod sheets;
pub mod subject;

use std::io::Write;

use chrono::{DateTime, Utc};
use chrono_tz::Tz;

use crate::config::{DEFAULT_TENANT, Language};
use crate::draft::DraftId;
use crate::store::{Flow, FlowFilter};

pub type Output = Box<dyn Write + Send>;

#[derive(Clone, Copy)]
pub struct Locale {
    pub language: Language,
    pub zone: Tz,
}

#[derive(Clone)]
pub enum Cell {
    Text(String),
    Time(DateTime<Utc>),
    Number(i64),
    Draft(DraftId),
    /// Something that needs attention.
    Flag(String),
}

/// A name for programs, and one for people.
pub type Heading = (&'static str, &'static str);

#[derive(Clone)]
pub struct Table {
    pub heading: Heading,
    pub rows: Vec<Vec<(Heading, Cell)>>,
    /// Said in place of no rows.
    pub otherwise: &'static str,
    /// Whether each row is so long that it reads better as a list.
    pub is_records: bool,
}

#[derive(Clone)]
pub struct Report {
    pub title: &'static str,
    pub facts: Vec<(Heading, Cell)>,
    pub tables: Vec<Table>,
    pub notes: Vec<String>,
    /// Each way that data took: agent, category, destination and country, with a number of drafts.
    pub map: Vec<([String; 4], i64)>,
}

impl Report {
    fn new(title: &'static str, Locale { language, .. }: Locale) -> Self {
        let facts = vec![(
            ("created_at", language.pick("Created", "Erstellt")),
            Cell::Time(Utc::now()),
        )];
        Self {
            title,
            facts,
            tables: Vec::new(),
            notes: Vec::new(),
            map: Vec::new(),
        }
    }

    /// What its filter has left out.
    fn scoped(mut self, locale: Locale, filter: &FlowFilter) -> Self {
        let language = locale.language;
        let period = match (
            filter.since.map(|time| locale.time(time)),
            filter.until.map(|time| locale.time(time)),
        ) {
            (None, None) => language
                .pick("all that is kept", "alles Gespeicherte")
                .to_owned(),
            (since, until) => format!(
                "{} – {}",
                since.as_deref().unwrap_or("…"),
                until.as_deref().unwrap_or("…")
            ),
        };
        let tenants = Some(filter.tenants.join(", ")).filter(|names| names != DEFAULT_TENANT);
        let named = [
            (
                ("period", language.pick("Period", "Zeitraum")),
                Some(period),
            ),
            (("tenants", language.pick("Tenants", "Mandanten")), tenants),
            (("agent", "Agent"), filter.agent.clone()),
            (
                ("destination", language.pick("Destination", "Ziel")),
                filter.destination.clone(),
            ),
        ];
        self.facts.extend(
            named
                .into_iter()
                .filter_map(|(heading, value)| Some((heading, Cell::Text(value?)))),
        );
        self
    }

    fn fact(&mut self, heading: Heading, cell: Cell) {
        self.facts.push((heading, cell));
    }

    fn table(
        &mut self,
        heading: Heading,
        otherwise: &'static str,
        rows: impl IntoIterator<Item = Vec<(Heading, Cell)>>,
    ) -> &mut Table {
        self.tables.push_mut(Table {
            heading,
            rows: rows.into_iter().collect(),
            otherwise,
            is_records: false,
        })
    }

    fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }
}

impl Locale {
    pub fn time(self, time: DateTime<Utc>) -> String {
        self.language.exact_time(time, self.zone)
    }

    pub fn words(self, cell: &Cell) -> String {
        match cell {
            Cell::Text(text) | Cell::Flag(text) => text.clone(),
            Cell::Time(time) => self.time(*time),
            Cell::Number(number) => self.language.number(*number),
            Cell::Draft(id) => id.to_string(),
        }
    }

    fn draft(self, id: DraftId) -> (Heading, Cell) {
        (
            ("draft_id", self.language.pick("Draft", "Entwurf")),
            Cell::Draft(id),
        )
    }

    fn destination(self, flow: &Flow) -> (Heading, Cell) {
        (
            ("destination", self.language.pick("Destination", "Ziel")),
            text([&flow.destination].into_iter().chain(&flow.channel)),
        )
    }

    /// Where a draft went, as it was declared then.
    fn recipient(self, flow: &Flow) -> [(Heading, Cell); 3] {
        let language = self.language;
        let channel = flow
            .channel
            .as_ref()
            .map(|channel| format!(" / {channel}"))
            .unwrap_or_default();
        [
            (
                ("recipient", language.pick("Recipient", "Empfänger")),
                declared(language, flow.place.recipient.as_ref()),
            ),
            (
                ("destination", language.pick("Destination", "Ziel")),
                Cell::Text(format!(
                    "{}{channel} · {}",
                    flow.destination, flow.place.service
                )),
            ),
            (
                ("country", language.pick("Country", "Land")),
                declared(language, flow.place.country.as_ref()),
            ),
        ]
    }

    fn approvers(self, flow: &Flow) -> Cell {
        text(flow.approvers.iter().map(|name| match name.as_str() {
            "command line" => self.language.pick("command line", "Kommandozeile"),
            name => name,
        }))
    }

    fn categories<'a, Count: std::fmt::Display>(
        self,
        counts: impl IntoIterator<Item = (&'a String, Count)>,
    ) -> Cell {
        text(
            counts
                .into_iter()
                .map(|(category, count)| format!("{}: {count}", self.language.category(category))),
        )
    }
}

fn text(items: impl IntoIterator<Item: ToString>) -> Cell {
    Cell::Text(
        items
            .into_iter()
            .map(|item| item.to_string())
            .collect::<Vec<_>>()
            .join(", "),
    )
}

fn time(time: Option<DateTime<Utc>>) -> Cell {
    time.map_or(Cell::Text(String::new()), Cell::Time)
}

fn count(count: usize) -> Cell {
    Cell::Number(count as i64)
}

/// Nothing is made up for what the config leaves out.
fn declared(language: Language, entry: Option<impl ToString>) -> Cell {
    match entry
        .map(|entry| entry.to_string())
        .filter(|entry| !entry.trim().is_empty())
    {
        Some(entry) => Cell::Text(entry),
        None => Cell::Flag(language.pick("not declared", "nicht angegeben").to_owned()),
    }
}
