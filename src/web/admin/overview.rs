//! How the gateway has fared of late.

use axum::extract::Query;
use chrono::{Days, NaiveDate, NaiveTime, TimeDelta, Utc};
use maud::{Markup, html};
use serde::Deserialize;

use super::charts::{self, Series};
use crate::config::Language;
use crate::draft::State;
use crate::operations::Warnings;
use crate::store::{Statistics, Tally};
use crate::web::Answer;
use crate::web::parts::{empty, table};
use crate::web::session::Session;

const PERIODS: [u64; 3] = [7, 30, 90];

#[derive(Deserialize)]
pub struct Period {
    days: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Delivered,
    Open,
    Refused,
    Blocked,
    Trouble,
}

impl Fate {
    const ALL: [Self; 5] = [
        Self::Delivered,
        Self::Open,
        Self::Refused,
        Self::Trouble,
        Self::Blocked,
    ];

    fn of(state: State) -> Self {
        match state {
            State::Verified | State::Accepted | State::Retracted => Self::Delivered,
            State::Received | State::Held | State::Cleared | State::Sending => Self::Open,
            State::Rejected | State::Expired | State::Cancelled | State::Shadowed => Self::Refused,
            State::Blocked => Self::Blocked,
            State::Unknown | State::Mismatch | State::Failed => Self::Trouble,
        }
    }

    /// Its name and its mood.
    fn look(self, language: Language) -> (&'static str, &'static str) {
        match self {
            Self::Delivered => (language.pick("Delivered", "Zugestellt"), "good"),
            Self::Open => (language.pick("Waiting", "Wartend"), "info"),
            Self::Refused => (language.pick("Not sent", "Nicht gesendet"), "calm"),
            Self::Trouble => (language.pick("Problems", "Probleme"), "warn"),
            Self::Blocked => (language.pick("Blocked", "Blockiert"), "bad"),
        }
    }

    fn count<'a>(self, tallies: impl Iterator<Item = &'a Tally>) -> i64 {
        tallies
            .filter(|tally| Self::of(tally.state) == self)
            .map(|tally| tally.count)
            .sum()
    }
}

pub async fn show(session: Session, Query(period): Query<Period>) -> Answer {
    let (language, zone) = (session.language, session.gateway.config.time_zone);
    let length = period
        .days
        .filter(|days| PERIODS.contains(days))
        .unwrap_or(PERIODS[1]);
    let today = Utc::now().with_timezone(&zone).date_naive();
    let days: Vec<_> = (0..length)
        .rev()
        .map(|ago| today - Days::new(ago))
        .collect();
    let midnight = days[0].and_time(NaiveTime::MIN);
    let since = midnight
        .and_local_timezone(zone)
        .earliest()
        .map_or(midnight.and_utc(), |time| time.to_utc());
    let statistics = session.admin()?.statistics(since, zone).await?;
    let content = html! {
        nav.pills aria-label=(language.pick("Period", "Zeitraum")) {
            @for days in PERIODS { a href={ "?days=" (days) } aria-current=[(days == length).then_some("true")] { (days) (language.pick(" days", " Tage")) } }
        }
        @if statistics.tallies.is_empty() {
            (empty(language.pick("No drafts in this period", "Keine Entwürfe in diesem Zeitraum"), language.pick("The charts appear with the first one.", "Die Diagramme erscheinen mit dem ersten.")))
        } @else {
            (totals(language, &statistics))
            div.halves { (outcomes(language, &days, &statistics)) (waiting(language, &days, &statistics)) }
            (reasons(language, &statistics))
        }
        (destinations(&session, &statistics, &session.gateway.warnings(&session.person).await?))
    };
    super::frame(&session, "/admin", content).await
}

fn totals(language: Language, Statistics { tallies, waits, .. }: &Statistics) -> Markup {
    let median = waits
        .iter()
        .find(|wait| wait.day.is_none())
        .and_then(|wait| wait.median_seconds);
    html! {
        dl.figures {
            @for fate in [Fate::Delivered, Fate::Open, Fate::Blocked] {
                div.card { dt { (fate.look(language).0) } dd { (language.number(fate.count(tallies.iter()))) } }
            }
            div.card {
                dt { (language.pick("Typical wait", "Typische Wartezeit")) }
                dd { (median.map_or("–".to_owned(), |seconds| language.span(TimeDelta::seconds(seconds as i64)))) }
            }
        }
    }
}

fn outcomes(language: Language, days: &[NaiveDate], statistics: &Statistics) -> Markup {
    let series = Fate::ALL.map(|fate| {
        let (name, mood) = fate.look(language);
        let of_day = |day| fate.count(statistics.tallies.iter().filter(|tally| tally.day == day));
        Series {
            name,
            mood,
            values: days.iter().copied().map(of_day).collect(),
        }
    });
    let title = language.pick("Drafts by outcome", "Entwürfe nach Ausgang");
    html! { section #outcomes.card { h2 { (title) } (charts::by_day(language, title, days, &series, |count| language.number(count))) } }
}

fn waiting(language: Language, days: &[NaiveDate], statistics: &Statistics) -> Markup {
    let of_day = |day: &NaiveDate| {
        statistics
            .waits
            .iter()
            .find(|wait| wait.day == Some(*day))
            .and_then(|wait| wait.median_seconds)
    };
    let values = days
        .iter()
        .map(|day| of_day(day).unwrap_or_default().ceil() as i64)
        .collect();
    let (title, series) = (
        language.pick(
            "Wait for a decision (median)",
            "Wartezeit bis zur Entscheidung (Median)",
        ),
        [Series {
            name: "Median",
            mood: "info",
            values,
        }],
    );
    html! { section #waits.card { h2 { (title) } (charts::by_day(language, title, days, &series, |seconds| language.span(TimeDelta::seconds(seconds)))) } }
}

fn reasons(language: Language, Statistics { reasons, .. }: &Statistics) -> Markup {
    let names = [
        (
            language.pick("Approved as it was", "Unverändert freigegeben"),
            "good",
        ),
        (
            language.pick("Approved after an edit", "Nach Änderung freigegeben"),
            "info",
        ),
        (language.pick("Rejected", "Abgelehnt"), "bad"),
        (
            language.pick("Undecided or blocked", "Offen oder blockiert"),
            "calm",
        ),
    ];
    html! {
        @if let Some(commonest) = reasons.first() {
            section #reasons.card {
                h2 { (language.pick("Commonest reasons", "Häufigste Gründe")) }
                p.muted.lead { (language.pick("Overruled is the share of decided drafts that was approved as it was. A reason that nearly always is may call for an exception.", "Überstimmt ist der Anteil der entschiedenen Entwürfe, der unverändert freigegeben wurde. Geschieht das fast immer, lohnt vielleicht eine Ausnahme.")) }
                ul.bars {
                    @for tally in reasons {
                        @let decided = tally.overruled + tally.edited + tally.rejected;
                        @let counts = [tally.overruled, tally.edited, tally.rejected, tally.count - decided];
                        li {
                            span { (language.reason(tally.reason).0) }
                            (charts::bar(&counts.into_iter().zip(names.map(|(_, mood)| mood)).collect::<Vec<_>>(), commonest.count))
                            span.muted {
                                (language.number(tally.count))
                                @if decided > 0 { " · " ((200 * tally.overruled + decided) / (2 * decided)) (language.pick("% overruled", " % überstimmt")) }
                            }
                        }
                    }
                }
                (charts::legend(names.into_iter()))
            }
        }
    }
}

fn destinations(session: &Session, statistics: &Statistics, warnings: &Warnings) -> Markup {
    let Session {
        gateway,
        person,
        language,
        ..
    } = session;
    let title = language.pick("Destinations", "Ziele");
    let rows = html! {
        tr {
            th { (language.pick("Destination", "Ziel")) } th { (language.pick("Health", "Zustand")) }
            @for fate in [Fate::Delivered, Fate::Trouble] { th.number { (fate.look(*language).0) } }
            th.number { (language.pick("To be sent", "Zu senden")) } th { (language.pick("Last delivery", "Letzte Zustellung")) }
        }
        @for (name, settings) in gateway.config.destinations.iter().filter(|(_, settings)| person.admin_of.contains(&settings.tenant)) {
            @let own = || statistics.tallies.iter().filter(|tally| tally.destination == *name);
            @let last = |fate| own().filter(|tally| Fate::of(tally.state) == fate).filter_map(|tally| tally.last_finished).max();
            @let paused = warnings.paused.iter().find(|(lane, _)| lane.split('/').next() == Some(name));
            @let is_stopped = warnings.stopped.iter().any(|switch| switch.selection.covers_all_of(&settings.tenant, name));
            tr {
                th scope="row" { (name) " " span.muted { (settings.kind) } }
                td {
                    @if is_stopped { span.badge.warn { (language.pick("Stopped", "Angehalten")) } }
                    @else if let Some((_, code)) = paused { span.badge.bad { (language.pick("Not available", "Gestört")) } span.text.muted { (language.problem(code)) } }
                    @else if last(Fate::Trouble) > last(Fate::Delivered) || own().any(|tally| tally.state == State::Unknown) { span.badge.warn { (language.pick("Needs a look", "Bitte prüfen")) } }
                    @else if last(Fate::Delivered).is_some() { span.badge.good { (language.pick("Working", "In Ordnung")) } }
                    @else { span.badge.calm { (language.pick("Unused", "Ungenutzt")) } }
                }
                @for fate in [Fate::Delivered, Fate::Trouble] { td.number { (language.number(fate.count(own()))) } }
                td.number { (language.number(own().filter(|tally| tally.state == State::Cleared).map(|tally| tally.count).sum())) }
                td { @match last(Fate::Delivered) { Some(time) => (session.time(time)), None => "–" } }
            }
        }
    };
    html! { section #destinations.card { h2 { (title) } (table(title, rows)) } }
}
