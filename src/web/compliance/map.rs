//! The flow map: agents, categories of data, destinations and countries in four columns, joined by lines.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};

use crate::config::Language;

const COLUMN: f64 = 222.0;
const BOX: f64 = 150.0;
const ROW: f64 = 42.0;
const TOP: f64 = 44.0;
const MOST_CHARS: usize = 21;

pub fn draw(language: Language, ways: &[([String; 4], i64)]) -> Markup {
    let titles = [
        language.pick("Agents", "Agenten"),
        language.pick("Categories", "Kategorien"),
        language.pick("Destinations", "Ziele"),
        language.pick("Countries", "Länder"),
    ];
    let columns: [Vec<_>; 4] = std::array::from_fn(|column| {
        Vec::from_iter(
            ways.iter()
                .map(|(steps, _)| &steps[column])
                .collect::<BTreeSet<_>>(),
        )
    });
    let rows = columns.iter().map(Vec::len).max().unwrap_or_default() as f64;
    let middle = |column: usize, name: &String| {
        let (place, count) = (
            columns[column].partition_point(|other| *other < name),
            columns[column].len(),
        );
        TOP + ROW * (place as f64 + (rows - count as f64) / 2.0)
    };
    let mut lines = BTreeMap::<_, i64>::new();
    for (steps, drafts) in ways {
        (0..3).for_each(|column| {
            *lines
                .entry((column, &steps[column], &steps[column + 1]))
                .or_default() += drafts
        });
    }
    let most = lines.values().max().copied().unwrap_or(1) as f64;
    let description = language.pick(
        "Flow map. The table of observed flows has the same figures.",
        "Karte der Datenflüsse. Die Tabelle der beobachteten Datenflüsse enthält dieselben Zahlen.",
    );
    html! {
        div.scroll tabindex="0" role="group" aria-label=(description) {
            svg.map role="img" aria-label=(description) viewBox={ "-1 0 " (3.0 * COLUMN + BOX + 2.0) " " (TOP + ROW * (rows - 0.5)) } {
                @for ((column, from, to), drafts) in lines {
                    @let (left, right) = (COLUMN * column as f64 + BOX, COLUMN * (column + 1) as f64);
                    @let (start, end, bend) = (middle(column, from), middle(column + 1, to), (left + right) / 2.0);
                    path d=(format!("M{left} {start}C{bend} {start} {bend} {end} {right} {end}")) stroke-width=(format!("{:.1}", 1.5 + 7.0 * (drafts as f64 / most).sqrt())) {}
                }
                @for (column, names) in columns.iter().enumerate() {
                    @let left = COLUMN * column as f64;
                    text.caption x=(left + BOX / 2.0) y="14" { (titles[column]) }
                    @for name in names {
                        g {
                            title { (name) }
                            rect x=(left) y=(middle(column, name) - 16.0) width=(BOX) height="32" rx="8" {}
                            text x=(left + BOX / 2.0) y=(middle(column, name) + 4.5) {
                                (name.chars().take(MOST_CHARS).collect::<String>()) @if name.chars().count() > MOST_CHARS { "…" }
                            }
                        }
                    }
                }
            }
        }
    }
}
