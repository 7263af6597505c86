//! Bar charts in SVG. Positions are percentages, so they fit any width while their text keeps its size.

use chrono::NaiveDate;
use maud::{Markup, html};

use crate::config::Language;
use crate::web::parts::table;

const TOP: f64 = 22.0;
const BOTTOM: f64 = 172.0;

pub struct Series {
    pub name: &'static str,
    pub mood: &'static str,
    /// One for each day.
    pub values: Vec<i64>,
}

/// Stacked bars, and the same figures as a table.
pub fn by_day(
    language: Language,
    title: &str,
    days: &[NaiveDate],
    series: &[Series],
    show: impl Fn(i64) -> String,
) -> Markup {
    let below = |day: usize, layers: usize| {
        series[..layers]
            .iter()
            .map(|series| series.values[day])
            .sum::<i64>()
    };
    let highest = (0..days.len())
        .map(|day| below(day, series.len()))
        .max()
        .unwrap_or_default()
        .max(1);
    let y = |value: i64| BOTTOM - (BOTTOM - TOP) * value as f64 / highest as f64;
    let (slot, date) = (100.0 / days.len() as f64, |day: &NaiveDate| {
        day.format(language.pick("%-d %b", "%d.%m.")).to_string()
    });
    html! {
        svg.chart role="img" aria-label=(title) width="100%" height="196" {
            @for line in [TOP, (TOP + BOTTOM) / 2.0, BOTTOM] { line x1="0" x2="100%" y1=(line) y2=(line) {} }
            text x="0" y=(TOP - 7.0) { (show(highest)) }
            @for (index, day) in days.iter().enumerate() {
                @for (layer, Series { name, mood, values }) in series.iter().enumerate().filter(|(_, series)| series.values[index] > 0) {
                    @let (top, foot) = (y(below(index, layer + 1)), y(below(index, layer)));
                    rect.(mood) x=(percent(slot * (index as f64 + 0.15))) width=(percent(slot * 0.7)) y=(format!("{:.1}", top.min(foot - 1.0))) height=(format!("{:.1}", (foot - top).max(1.0))) {
                        title { (date(day)) " · " (name) ": " (show(values[index])) }
                    }
                }
            }
            @for (day, x, anchor) in [(0, "0", "start"), (days.len() / 2, "50%", "middle"), (days.len() - 1, "100%", "end")] {
                text x=(x) y=(BOTTOM + 18.0) text-anchor=(anchor) { (date(&days[day])) }
            }
        }
        @if series.len() > 1 { (legend(series.iter().map(|series| (series.name, series.mood)))) }
        details {
            summary { (language.pick("As a table", "Als Tabelle")) }
            (table(title, html! {
                tr { th { (language.pick("Day", "Tag")) } @for series in series { th.number { (series.name) } } }
                @for (index, day) in days.iter().enumerate().filter(|(index, _)| below(*index, series.len()) > 0) {
                    tr { td { (date(day)) } @for series in series { td.number { (show(series.values[index])) } } }
                }
            }))
        }
    }
}

/// One bar of parts, each with its mood, as long as their share of `whole`.
pub fn bar(parts: &[(i64, &str)], whole: i64) -> Markup {
    let share = |count: i64| percent(100.0 * count as f64 / whole.max(1) as f64);
    html! {
        svg.chart.share aria-hidden="true" width="100%" height="10" {
            @for (index, (count, mood)) in parts.iter().enumerate() {
                rect.(mood) x=(share(parts[..index].iter().map(|(count, _)| count).sum())) width=(share(*count)) height="10" {}
            }
        }
    }
}

pub fn legend<'a>(entries: impl Iterator<Item = (&'a str, &'a str)>) -> Markup {
    html! { ul.legend { @for (name, mood) in entries { li data-mood=(mood) { (name) } } } }
}

fn percent(share: f64) -> String {
    format!("{share:.2}%")
}
