//! A report on a page, and as a page of its own.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::map;
use crate::reports::{Cell, Heading, Locale, Report, Table};
use crate::web::assets;
use crate::web::parts::table;

/// One file, with its styles in it.
pub fn printable(report: &Report, locale: Locale) -> String {
    let page = html! {
        (DOCTYPE)
        html lang=(locale.language) {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (report.title) }
                style { (PreEscaped(assets::page_styles())) }
            }
            body { main { (render(locale, report, false)) } }
        }
    };
    page.into_string()
}

/// `with_links` leads from each draft to its page.
pub fn render(locale: Locale, report: &Report, with_links: bool) -> Markup {
    let language = locale.language;
    html! {
        article.report {
            section.card { h2.title { (report.title) } (pairs(locale, &report.facts, with_links)) }
            @if !report.map.is_empty() { section #map.card { h2 { (language.pick("Flow map", "Karte der Datenflüsse")) } (map::draw(language, &report.map)) } }
            (tables(locale, report, with_links))
        }
    }
}

pub fn tables(locale: Locale, report: &Report, with_links: bool) -> Markup {
    html! {
        @for Table { heading: (name, title), rows, otherwise, is_records } in &report.tables {
            section.card data-table=(name) {
                h2 { (title) }
                @if rows.is_empty() { p.lead.last { (otherwise) } }
                @else if *is_records { div.records { @for row in rows { (pairs(locale, row, with_links)) } } }
                @else {
                    (table(title, html! {
                        tr { @for ((_, heading), _) in &rows[0] { th { (heading) } } }
                        @for row in rows { tr { @for (_, value) in row { td { (cell(locale, value, with_links)) } } } }
                    }))
                }
            }
        }
        @for note in &report.notes { p.muted { (note) } }
    }
}

pub fn pairs(locale: Locale, cells: &[(Heading, Cell)], with_links: bool) -> Markup {
    let filled = cells
        .iter()
        .filter(|(_, value)| !matches!(value, Cell::Text(text) if text.is_empty()));
    html! { dl.pairs { @for ((name, heading), value) in filled { dt { (heading) } dd.text data-field=(name) { (cell(locale, value, with_links)) } } } }
}

fn cell(locale: Locale, cell: &Cell, with_links: bool) -> Markup {
    html! {
        @match cell {
            Cell::Flag(text) => span.flag { (text) },
            Cell::Draft(id) if with_links => a href={ "/compliance/drafts/" (id) } { code title=(id) { "…" (id.to_string()[28..]) } },
            Cell::Draft(id) => code { (id) },
            other => (locale.words(other)),
        }
    }
}
