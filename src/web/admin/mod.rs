//! The admins' pages. Each form goes to its own page, which then shows what came of it.

mod agents;
mod charts;
mod control;
mod lists;
mod overview;
mod people;
mod runs;
mod secrets;

use axum::routing::get;
use maud::{Markup, html};

use super::session::{Posted, Session};
use super::{Answer, Failure, Routes};

type Section = Result<Markup, Failure>;

pub fn routes() -> Routes {
    macro_rules! with_forms {
        ($routes:expr, $($path:literal => $page:ident),*) => {
            $routes$(.route($path, get(async |session: Session| frame(&session, $path, $page::page(&session).await?).await).post(
                async |Posted(session, fields)| {
                    let result = $page::act(&session, &fields).await;
                    conclude(&session, $path, result, $page::page(&session).await?).await
                },
            )))*
        };
    }
    with_forms!(
        Routes::new().route("/admin", get(overview::show)).route(runs::PATH, get(runs::list)).route("/admin/runs/{id}", get(runs::show)),
        "/control" => control, "/admin/agents" => agents, "/admin/people" => people, "/admin/allowed" => lists, "/admin/secrets" => secrets
    )
}

async fn conclude(session: &Session, path: &str, result: Section, page: Markup) -> Answer {
    let notice = result
        .clone()
        .unwrap_or_else(|failure| failure.notice(session.language));
    let page = frame(session, path, html! { (notice) (page) }).await?;
    Ok(match result {
        Ok(_) => page,
        Err(failure) => failure.with_page(page),
    })
}

async fn frame(session: &Session, path: &str, content: Markup) -> Answer {
    let language = session.language;
    let pages = [
        ("/admin", language.pick("Overview", "Übersicht")),
        ("/control", language.pick("Kill switch", "Not-Aus")),
        (
            "/admin/secrets",
            language.pick("Secrets to replace", "Zugangsdaten erneuern"),
        ),
        ("/admin/agents", language.pick("Agents", "Agenten")),
        (runs::PATH, language.pick("Runs", "Läufe")),
        ("/admin/people", language.pick("People", "Personen")),
        ("/admin/allowed", language.pick("Allow-lists", "Ausnahmen")),
    ];
    Ok(session.page_among("/admin", &pages, path, &content).await)
}

/// For what is not stored, and so cannot be shown again.
fn shown_once(text: &str, value: &str, copy: &str) -> Markup {
    html! {
        div.notice.good role="status" {
            p.lead { (text) }
            div.actions { code #once { (value) } button.small type="button" data-copy=(value) hidden { (copy) } }
        }
    }
}
