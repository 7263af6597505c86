//! The facts for a breach notification (Art. 33): what was blocked, what got out, and what may have.

use std::collections::{BTreeMap, HashSet};

use chrono::{DateTime, TimeDelta, Utc};

use super::{Cell, Heading, Locale, Report, count, text, time};
use crate::config::{Operation, PERSONAL_CATEGORIES};
use crate::draft::State;
use crate::store::{Flow, FlowFilter};
use crate::subject::{Entry, Kind};

const MOST_LISTED: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Delivered,
    Unknown,
    Blocked,
    NotSent,
}

#[derive(Default)]
struct Tally {
    drafts: usize,
    with_personal_data: usize,
    categories: BTreeMap<String, u64>,
    identifiers: HashSet<Entry>,
    /// Of drafts without an index, where one person in two drafts counts twice.
    unindexed_people: usize,
    retracted: usize,
    first_at: Option<DateTime<Utc>>,
    last_at: Option<DateTime<Utc>>,
    longest_exposure: Option<TimeDelta>,
}

/// Takes a period's drafts one by one.
#[derive(Default)]
pub struct Incident {
    tallies: BTreeMap<Fate, Tally>,
    /// Those with findings that got out, or may have.
    listed: Vec<Flow>,
    unlisted: usize,
}

impl Incident {
    pub fn add(&mut self, mut flow: Flow) {
        let fate = match flow.state {
            _ if flow.operation == Operation::Retract => return,
            State::Verified | State::Accepted | State::Mismatch | State::Retracted => {
                Fate::Delivered
            }
            State::Sending | State::Unknown => Fate::Unknown,
            State::Blocked => Fate::Blocked,
            State::Received
            | State::Held
            | State::Cleared
            | State::Shadowed
            | State::Failed
            | State::Rejected
            | State::Expired
            | State::Cancelled => Fate::NotSent,
        };
        let (tally, index, at) = (
            self.tallies.entry(fate).or_default(),
            std::mem::take(&mut flow.index),
            flow.sent_at.unwrap_or(flow.received_at),
        );
        let most_of_a_kind = flow
            .categories
            .iter()
            .filter(|(category, _)| PERSONAL_CATEGORIES.contains(&category.as_str()))
            .map(|(_, count)| *count as usize)
            .max();
        tally.drafts += 1;
        tally.with_personal_data += usize::from(most_of_a_kind.is_some());
        tally.retracted += usize::from(flow.state == State::Retracted);
        tally.unindexed_people += most_of_a_kind
            .filter(|_| index.0.is_empty())
            .unwrap_or_default();
        tally.identifiers.extend(index.entries());
        (tally.first_at, tally.last_at) = (
            tally.first_at.into_iter().chain([at]).min(),
            tally.last_at.max(Some(at)),
        );
        tally.longest_exposure = tally.longest_exposure.max(exposure(&flow));
        for (category, count) in flow.categories.iter() {
            *tally.categories.entry(category.clone()).or_default() += u64::from(*count);
        }
        match flow.sent_at.is_some() && !flow.categories.is_empty() {
            true if self.listed.len() < MOST_LISTED => self.listed.push(flow),
            true => self.unlisted += 1,
            false => {}
        }
    }

    pub fn report(mut self, locale: Locale, filter: &FlowFilter) -> Report {
        let language = locale.language;
        let mut report = Report::new(
            language.pick(
                "Incident report, Art. 33 GDPR",
                "Bericht zu einem Vorfall, Art. 33 DSGVO",
            ),
            locale,
        )
        .scoped(locale, filter);
        let fates = [
            (Fate::Delivered, language.pick("Delivered", "Zugestellt")),
            (
                Fate::Unknown,
                language.pick("Outcome unknown", "Ausgang unklar"),
            ),
            (Fate::Blocked, language.pick("Blocked", "Blockiert")),
            (
                Fate::NotSent,
                language.pick(
                    "Not sent for other reasons, or not yet",
                    "Aus anderen Gründen oder noch nicht gesendet",
                ),
            ),
        ];
        let outcomes = fates.map(|(fate, name)| {
            self.tallies
                .remove(&fate)
                .unwrap_or_default()
                .row(locale, name, fate <= Fate::Unknown)
        });
        report
            .table(
                ("outcomes", language.pick("By outcome", "Nach Ausgang")),
                "",
                outcomes,
            )
            .is_records = true;
        let row = |flow: &Flow| {
            let mut row = vec![
                locale.draft(flow.draft_id),
                (
                    ("sent_at", language.pick("Sent", "Gesendet")),
                    time(flow.sent_at),
                ),
            ];
            row.extend(locale.recipient(flow));
            row.extend([
                (
                    ("categories", language.pick("Categories", "Kategorien")),
                    locale.categories(flow.categories.iter()),
                ),
                (
                    ("outcome", language.pick("Outcome", "Ausgang")),
                    text([language.state(flow.state)]),
                ),
                (
                    ("exposed", language.pick("Exposed for", "Sichtbar für")),
                    text(exposure(flow).map(|span| language.span(span))),
                ),
            ]);
            row
        };
        report.table(
            (
                "drafts",
                language.pick("Sent with findings", "Mit Funden gesendet"),
            ),
            language.pick("None.", "Keine."),
            self.listed.iter().map(row),
        );
        if self.unlisted > 0 {
            report.note(format!(
                "{} {}.",
                language.pick(
                    "Further such drafts, which the data-flow log lists:",
                    "Weitere solche Entwürfe, die im Datenflussprotokoll stehen:"
                ),
                self.unlisted
            ));
        }
        report.note(language.pick(
            "The number of people is that of the different names, e-mail addresses, phone numbers or IBANs, whichever is highest. In blocked, erased and old drafts, repeats cannot be told apart. A draft counts as exposed until pubgate took it back, or until now.",
            "Die Zahl der Personen ist die höchste unter den verschiedenen Namen, E-Mail-Adressen, Telefonnummern und IBANs. In blockierten, gelöschten und alten Entwürfen lassen sich Wiederholungen nicht erkennen. Als sichtbar gilt ein Entwurf, bis pubgate ihn zurücknahm, sonst bis jetzt.",
        ));
        report
    }
}

impl Tally {
    fn row(self, locale: Locale, name: &str, got_out: bool) -> Vec<(Heading, Cell)> {
        let language = locale.language;
        let of_kind = |kind| {
            self.identifiers
                .iter()
                .filter(|entry| entry.kind == kind)
                .count()
        };
        let people = [Kind::Person, Kind::Email, Kind::Phone, Kind::Iban]
            .map(of_kind)
            .into_iter()
            .max()
            .unwrap_or_default()
            + self.unindexed_people;
        let if_out = |number| if got_out { count(number) } else { text([""]) };
        vec![
            (
                ("outcome", language.pick("Outcome", "Ausgang")),
                text([name]),
            ),
            (
                ("drafts", language.pick("Drafts", "Entwürfe")),
                count(self.drafts),
            ),
            (
                (
                    "with_personal_data",
                    language.pick("With personal data", "Mit personenbezogenen Daten"),
                ),
                count(self.with_personal_data),
            ),
            (
                (
                    "people",
                    language.pick("People, roughly", "Personen, ungefähr"),
                ),
                count(people),
            ),
            (
                ("categories", language.pick("Findings", "Funde")),
                locale.categories(&self.categories),
            ),
            (
                ("first_at", language.pick("First", "Zuerst")),
                time(self.first_at),
            ),
            (
                ("last_at", language.pick("Last", "Zuletzt")),
                time(self.last_at),
            ),
            (
                (
                    "longest_exposure",
                    language.pick("Longest exposure", "Längste Sichtbarkeit"),
                ),
                text(self.longest_exposure.map(|span| language.span(span))),
            ),
            (
                ("retracted", language.pick("Taken back", "Zurückgenommen")),
                if_out(self.retracted),
            ),
            (
                (
                    "still_there",
                    language.pick("Not taken back", "Nicht zurückgenommen"),
                ),
                if_out(self.drafts - self.retracted),
            ),
        ]
    }
}

fn exposure(flow: &Flow) -> Option<TimeDelta> {
    Some((flow.retracted_at.unwrap_or_else(Utc::now) - flow.sent_at?).max(TimeDelta::zero()))
}
