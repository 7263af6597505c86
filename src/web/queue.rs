//! The lists of drafts.

use std::sync::Arc;

use axum::extract::{Query, State};
use maud::{Markup, html};
use serde::Deserialize;

use super::content;
use super::layout::{self, Failure, badge};
use super::session::Session;
use super::words::Language;
use crate::draft::DraftId;
use crate::operations::{Gateway, Overview};
use crate::store::{Draft, Listing, ReviewGap};

#[derive(Deserialize)]
pub struct Position {
    after: Option<DraftId>,
}

pub async fn waiting(
    State(gateway): State<Arc<Gateway>>,
    session: Session,
    Query(position): Query<Position>,
) -> Result<Markup, Failure> {
    list(&gateway, &session, Listing::Waiting, position).await
}

pub async fn in_trouble(
    State(gateway): State<Arc<Gateway>>,
    session: Session,
    Query(position): Query<Position>,
) -> Result<Markup, Failure> {
    list(&gateway, &session, Listing::InTrouble, position).await
}

pub async fn all(
    State(gateway): State<Arc<Gateway>>,
    session: Session,
    Query(position): Query<Position>,
) -> Result<Markup, Failure> {
    list(&gateway, &session, Listing::All, position).await
}

async fn list(
    gateway: &Gateway,
    session: &Session,
    listing: Listing,
    position: Position,
) -> Result<Markup, Failure> {
    let language = session.language;
    let overview = gateway
        .overview(&session.person, listing, position.after, content::headline)
        .await
        .map_err(|error| session.failure(error))?;
    let Overview {
        drafts,
        has_more,
        held,
        unknown,
        stopped,
        paused,
        gaps,
        single_approver,
    } = overview;
    let tabs = [
        (
            Listing::Waiting,
            "/",
            language.pick("To review", "Zu prüfen"),
            held,
        ),
        (
            Listing::InTrouble,
            "/trouble",
            language.pick("Problems", "Probleme"),
            unknown,
        ),
        (Listing::All, "/drafts", language.pick("All", "Alle"), 0),
    ];
    let (_, path, title, _) = tabs
        .into_iter()
        .find(|tab| tab.0 == listing)
        .unwrap_or(tabs[0]);
    let content = html! {
        h1.unseen { (title) }
        nav {
            @for (tab, path, name, count) in tabs {
                a href=(path) aria-current=[(tab == listing).then_some("page")] { (name) @if count > 0 { span.count { (count) } } }
            }
        }
        @for switch in &stopped { p.notice.warn { (language.stopped(switch)) } }
        @for (lane, code) in &paused { p.notice.warn { strong { (lane) ": " } (language.problem(code)) } }
        (review_gaps(language, &gaps))
        @if single_approver && listing == Listing::Waiting {
            p.notice.calm { (language.pick("By the company’s choice, one person approves even consequential drafts.", "Auf Wunsch des Unternehmens genügt auch für folgenreiche Entwürfe eine Freigabe.")) }
        }
        @if drafts.is_empty() {
            p.card.empty {
                (match listing {
                    Listing::Waiting => language.pick("Nothing waits for review.", "Nichts wartet auf Prüfung."),
                    Listing::InTrouble => language.pick("No delivery has gone wrong.", "Bei keiner Zustellung gab es Probleme."),
                    Listing::All => language.pick("No agent has written anything yet.", "Noch hat kein Agent etwas geschrieben."),
                })
            }
        } @else {
            ul.card.drafts { @for (draft, headline) in &drafts { li { (row(language, listing, draft, headline)) } } }
        }
        @if let Some((last, _)) = drafts.last().filter(|_| has_more) {
            a.more href={ (path) "?after=" (last.id) } { (language.pick("Next page", "Nächste Seite")) }
        }
    };
    Ok(layout::page(language, Some(session), title, &content))
}

fn review_gaps(language: Language, gaps: &[ReviewGap]) -> Markup {
    let notices = [
        (false, "warn", language.pick("Nobody can review drafts for: ", "Niemand kann Entwürfe prüfen für: ")),
        (true, "calm", language.pick(
            "Too few reviewers have an authenticator app to approve a consequential draft, such as a payment, for: ",
            "Zu wenige Prüfende haben eine Authenticator-App, um Folgenreiches wie eine Zahlung freizugeben, für: ",
        )),
    ];
    html! {
        @for (has_reviewer, mood, text) in notices {
            @let names: Vec<_> = gaps.iter().filter(|gap| gap.has_reviewer == has_reviewer).map(|gap| gap.destination.as_str()).collect();
            @if !names.is_empty() { p.notice.(mood) { (text) (names.join(", ")) } }
        }
    }
}

fn row(language: Language, listing: Listing, draft: &Draft, headline: &str) -> Markup {
    html! {
        a href={ "/drafts/" (draft.id) } {
            span.headline dir="auto" { (headline) }
            span.muted { (content::route(language, draft)) }
            span.badges {
                @if listing != Listing::Waiting { (badge(language, draft.state)) }
                (content::marks(language, draft))
                @for reason in &draft.reasons { span.badge.calm { (language.reason(*reason).0) } }
            }
        }
    }
}
