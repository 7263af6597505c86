//! The frame around every page.

use axum::response::{IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};

use super::parts::icon;
use super::session::Session;
use super::{assets, compliance};
use crate::config::Language;
use crate::store::Counts;

/// For someone who is not signed in.
pub fn bare(language: Language, title: &str, content: &Markup) -> Response {
    frame(language, title, &html! {}, content, &html! {})
}

impl Session {
    /// `section` is the path of its entry in the navigation. The title goes into the browser's history, so it holds no draft's text.
    pub async fn page(&self, section: &str, title: &str, content: &Markup) -> Response {
        let (language, person) = (self.language, &self.person);
        let reviews = !person.reviews_for.is_empty();
        let Counts {
            waiting,
            in_trouble,
        } = self.gateway.store.counts(person).await.unwrap_or_default();
        let sections = [
            (
                reviews,
                "/",
                language.pick("To review", "Zu prüfen"),
                waiting,
            ),
            (
                reviews,
                "/trouble",
                language.pick("Problems", "Probleme"),
                in_trouble,
            ),
            (reviews, "/drafts", language.pick("All", "Alle"), 0),
            (
                !person.oversees.is_empty(),
                compliance::PATH,
                language.pick("Compliance", "Datenschutz"),
                0,
            ),
            (
                !person.admin_of.is_empty(),
                "/admin",
                language.pick("Admin", "Verwaltung"),
                0,
            ),
        ];
        let bar = html! {
            nav #sections.tabs data-live aria-label=(language.pick("Sections", "Bereiche")) {
                @for (_, path, name, count) in sections.into_iter().filter(|(is_open, ..)| *is_open) {
                    a href=(path) aria-current=[(path == section).then_some("page")] {
                        (name)
                        @if count > 0 { " " span.count.alarm[path == "/trouble"] { (language.number(count)) } }
                    }
                }
            }
            a #account.me href="/account" aria-current=[(section == "/account").then_some("page")] { (icon("person")) span { (person.name) } }
            form method="post" action="/sign-out" {
                (self.form_field())
                button #sign-out.plain { (language.pick("Sign out", "Abmelden")) }
            }
        };
        frame(
            language,
            title,
            &bar,
            content,
            &html! { @if reviews { (shortcuts(language)) } },
        )
    }

    /// One of a section's `pages`, each a path and a title, with a menu of them.
    pub async fn page_among(
        &self,
        section: &str,
        pages: &[(&str, &str)],
        path: &str,
        content: &Markup,
    ) -> Response {
        let title = pages
            .iter()
            .find(|(page, _)| *page == path)
            .map_or("", |(_, title)| title);
        let content = html! {
            div.with-menu {
                nav.menu aria-label=(self.language.pick("Pages", "Seiten")) {
                    @for (page, title) in pages { a href=(page) aria-current=[(*page == path).then_some("page")] { (title) } }
                }
                div { h1 { (title) } (content) }
            }
        };
        self.page(section, title, &content).await
    }
}

fn frame(
    language: Language,
    title: &str,
    bar: &Markup,
    content: &Markup,
    foot: &Markup,
) -> Response {
    let (other, its_name) = language.pick(
        (Language::German, "Deutsch"),
        (Language::English, "English"),
    );
    let page = html! {
        (DOCTYPE)
        html lang=(language) {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · pubgate" }
                link rel="stylesheet" href=(assets::url("theme.css"));
                link rel="stylesheet" href=(assets::url("style.css"));
                link rel="icon" href=(assets::url("icon.svg"));
                script type="module" src=(assets::url("app.js")) {}
            }
            body {
                a.skip href="#main" { (language.pick("Skip to the content", "Zum Inhalt springen")) }
                header.bar { div {
                    a.brand href="/" { img src=(assets::url("icon.svg")) alt="" width="26" height="26"; "pubgate" }
                    (bar)
                } }
                main #main { (content) }
                footer {
                    a #language href={ "/language/" (other) } lang=(other) { (its_name) }
                    (foot)
                }
            }
        }
    };
    page.into_response()
}

fn shortcuts(language: Language) -> Markup {
    let keys = [
        (
            "j k",
            language.pick(
                "Down and up in a list",
                "In einer Liste nach unten und oben",
            ),
        ),
        (
            "Enter",
            language.pick(
                "Open, or press the chosen button",
                "Öffnen oder die gewählte Schaltfläche drücken",
            ),
        ),
        ("/", language.pick("Search", "Suchen")),
        ("a", language.pick("Choose “Approve”", "„Freigeben“ wählen")),
        (
            "r",
            language.pick("Write a reason to reject", "Ablehnung begründen"),
        ),
        ("e", language.pick("Edit", "Bearbeiten")),
        (
            "n",
            language.pick("Skip to the next draft", "Zum nächsten Entwurf"),
        ),
        ("u", language.pick("Back to the list", "Zurück zur Liste")),
        ("?", language.pick("This help", "Diese Hilfe")),
    ];
    let title = language.pick("Keyboard shortcuts", "Tastenkürzel");
    html! {
        button #help.plain type="button" popovertarget="shortcuts" data-key="?" { (title) }
        section #shortcuts.card popover aria-label=(title) {
            h2 { (title) }
            dl.keys { @for (keys, what) in keys { dt { @for key in keys.split(' ') { kbd { (key) } } } dd { (what) } } }
            label.check { input #use-keys type="checkbox" checked; (language.pick("Use shortcuts in this browser", "Tastenkürzel in diesem Browser verwenden")) }
        }
    }
}
