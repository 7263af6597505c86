//! The lists of drafts.

use axum::extract::Query;
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use chrono::{TimeDelta, Utc};
use maud::{Markup, html};
use strum::VariantArray;

use super::draft::summary::{self, headline};
use super::parts::{badge, empty, icon, options};
use super::session::{Posted, Session};
use super::view::View;
use super::{Answer, Routes, compliance};
use crate::draft::spelling::Words;
use crate::draft::{State, Tier};
use crate::operations::{QueuePage, Warnings};
use crate::policy::Reason;
use crate::store::{Draft, Listing};

pub fn routes() -> Routes {
    [Listing::Waiting, Listing::InTrouble, Listing::All]
        .into_iter()
        .fold(Routes::new(), |routes, listing| {
            let show = move |session, Query(view)| show(session, listing, view);
            routes.route(
                path(listing),
                get(show).post(move |posted| narrow(posted, listing)),
            )
        })
}

pub fn path(listing: Listing) -> &'static str {
    match listing {
        Listing::Waiting => "/",
        Listing::InTrouble => "/trouble",
        Listing::All => "/drafts",
    }
}

async fn narrow(Posted(session, fields): Posted, listing: Listing) -> Answer {
    if fields.text("step") == "dismiss_expired" {
        session.gateway.dismiss_expired(&session.person).await?;
    }
    let [destination, agent, reason, state] =
        ["destination", "agent", "reason", "state"].map(|name| fields.text(name).to_owned());
    let typed: String = fields.text("search").trim().chars().take(200).collect();
    let search = if typed.is_empty() {
        typed
    } else {
        session.gateway.store.seal_for(session.person.id, &typed)
    };
    let view = View {
        destination,
        agent,
        reason,
        state,
        search,
        ..View::default()
    };
    Ok(Redirect::to(&view.at(path(listing), None)).into_response())
}

async fn show(session: Session, listing: Listing, view: View) -> Answer {
    let Session {
        gateway,
        person,
        language,
        ..
    } = &session;
    if listing == Listing::Waiting && person.reviews_for.is_empty() && !person.oversees.is_empty() {
        return Ok(Redirect::to(compliance::PATH).into_response());
    }
    let typed: String = gateway
        .store
        .open_for(person.id, &view.search)
        .unwrap_or_default();
    let page = gateway
        .queue(
            person,
            (listing, &view.sieve()),
            &Words::new(&typed),
            view.after,
            headline,
        )
        .await?;
    let title = match listing {
        Listing::Waiting => language.pick("To review", "Zu prüfen"),
        Listing::InTrouble => language.pick("Problems", "Probleme"),
        Listing::All => language.pick("All drafts", "Alle Entwürfe"),
    };
    let content = html! {
        (summary::just_decided(&session, view.done).await)
        div.heading { h1 { (title) } (filters(&session, listing, &view, &typed)) }
        div #list data-live[typed.is_empty()] {
            (warnings(&session, listing, &gateway.warnings(person).await?))
            (list(&session, listing, &view, &page))
        }
    };
    Ok(session.page(path(listing), title, &content).await)
}

fn filters(session: &Session, listing: Listing, view: &View, typed: &str) -> Markup {
    let Session {
        gateway,
        person,
        language,
        ..
    } = session;
    let named = |name: &String| (name.clone(), name.clone());
    let destinations = gateway
        .config
        .destinations
        .iter()
        .filter(|(name, settings)| {
            person.reviews_for.contains(&settings.tenant) && !person.hidden.contains(name)
        });
    let agents = gateway
        .config
        .agents
        .iter()
        .filter(|(_, settings)| person.reviews_for.contains(&settings.tenant));
    let reasons = Reason::VARIANTS
        .iter()
        .filter(|reason| reason.tier() < Tier::R5);
    let states = State::VARIANTS
        .iter()
        .filter(|state| listing == Listing::All || state.is_trouble());
    let choices: [(_, _, _, Vec<_>); 3] = [
        (
            "destination",
            language.pick("Destination", "Ziel"),
            &view.destination,
            destinations.map(|(name, _)| named(name)).collect(),
        ),
        (
            "agent",
            "Agent",
            &view.agent,
            agents.map(|(name, _)| named(name)).collect(),
        ),
        match listing {
            Listing::Waiting => (
                "reason",
                language.pick("Reason", "Grund"),
                &view.reason,
                reasons
                    .map(|&reason| (reason.to_string(), language.reason(reason).0.to_owned()))
                    .collect(),
            ),
            Listing::InTrouble | Listing::All => (
                "state",
                "Status",
                &view.state,
                states
                    .map(|&state| (state.to_string(), language.state(state).to_owned()))
                    .collect(),
            ),
        },
    ];
    let search = language.pick("Search", "Suchen");
    html! {
        form.filters method="post" action=(path(listing)) role="search" {
            (session.form_field())
            div.search {
                input type="search" name="search" value=(typed) placeholder=(search) aria-label=(search) maxlength="200" autocomplete="off" data-key="/";
                button aria-label=(language.pick("Apply", "Anwenden")) { (icon("search")) }
            }
            @for (name, label, chosen, choices) in choices {
                select.chosen[!chosen.is_empty()] name=(name) aria-label=(label) { option value="" { (label) } (options(choices, chosen)) }
            }
        }
    }
}

fn warnings(session: &Session, listing: Listing, warnings: &Warnings) -> Markup {
    let language = session.language;
    let lacking = |has_reviewer| {
        let gaps = warnings
            .gaps
            .iter()
            .filter(|gap| gap.has_reviewer == has_reviewer);
        gaps.map(|gap| gap.destination.as_str())
            .collect::<Vec<_>>()
            .join(", ")
    };
    let (unreviewed, too_few, untold) = (lacking(false), lacking(true), warnings.untold.join(", "));
    let can_mail = session.gateway.config.mail.is_some();
    html! {
        @for switch in &warnings.stopped { p.notice.warn { (language.stopped(switch)) } }
        @for (lane, code) in &warnings.paused { p.notice.warn { strong { (lane) ": " } (language.problem(code)) } }
        @if listing == Listing::Waiting {
            @if !unreviewed.is_empty() { p.notice.warn { (language.pick("Nobody can review drafts for: ", "Niemand kann Entwürfe prüfen für: ")) (unreviewed) } }
            @if !untold.is_empty() {
                p #untold.hint {
                    (language.pick("Nobody is told when a draft waits for: ", "Niemand wird benachrichtigt, wenn ein Entwurf wartet für: ")) (untold) ". "
                    @if can_mail { a href="/account" { (language.pick("Enter your e-mail address", "E-Mail-Adresse eintragen")) } }
                    @else { (language.pick("An admin can connect Slack or e-mail.", "Die IT kann Slack oder E-Mail anbinden.")) }
                }
            }
            @if !too_few.is_empty() {
                details #too-few.hint {
                    summary { (language.pick("Too few reviewers have an authenticator app", "Zu wenige Prüfende haben eine Authenticator-App")) }
                    (language.pick("Two need one to approve a payment or the like. This concerns: ", "Zahlungen und Ähnliches müssen zwei Personen damit freigeben. Betroffen: ")) (too_few) ". "
                    a href="/account" { (language.pick("Set up the app", "App einrichten")) }
                }
            }
            @if warnings.single_approver {
                p.hint { (language.pick("By the company’s choice, one person approves even consequential drafts.", "Auf Wunsch des Unternehmens genügt auch für folgenreiche Entwürfe eine Freigabe.")) }
            }
        }
    }
}

fn list(
    session: &Session,
    listing: Listing,
    view: &View,
    QueuePage {
        drafts,
        goes_on_after,
    }: &QueuePage<String>,
) -> Markup {
    let language = session.language;
    let (title, text) = match listing {
        _ if goes_on_after.is_some() => language.pick(
            ("No match so far", "There are more drafts to search."),
            (
                "Bisher kein Treffer",
                "Es gibt weitere Entwürfe zu durchsuchen.",
            ),
        ),
        _ if view.is_narrowed() || view.after.is_some() => language.pick(
            ("No match", "No draft here fits."),
            ("Kein Treffer", "Hier passt kein Entwurf."),
        ),
        Listing::Waiting => language.pick(
            (
                "Nothing waits for review",
                "New drafts appear here by themselves.",
            ),
            (
                "Nichts wartet auf Prüfung",
                "Neue Entwürfe erscheinen hier von selbst.",
            ),
        ),
        Listing::InTrouble => language.pick(
            (
                "No problems",
                "What has expired, or has not arrived as it should, appears here.",
            ),
            (
                "Keine Probleme",
                "Hier erscheint, was verfallen oder nicht richtig angekommen ist.",
            ),
        ),
        Listing::All => language.pick(
            ("No drafts yet", "No agent has written anything."),
            (
                "Noch keine Entwürfe",
                "Noch hat kein Agent etwas geschrieben.",
            ),
        ),
    };
    html! {
        @if drafts.is_empty() { (empty(title, text)) } @else {
            ul.card.drafts { @for (draft, headline) in drafts { li { (row(session, listing, view, draft, headline)) } } }
        }
        @if listing == Listing::InTrouble && drafts.iter().filter(|(draft, _)| draft.state == State::Expired).count() > 1 {
            (session.form(&[], html! { p { button #dismiss-expired.small name="step" value="dismiss_expired" { (language.pick("Set all expired drafts aside", "Alle verfallenen ablegen")) } } }))
        }
        div.paging {
            @if view.after.is_some() { a href=(view.at(path(listing), None)) { (icon("back")) (language.pick("First page", "Erste Seite")) } }
            @else if view.is_narrowed() { a href=(path(listing)) { (language.pick("Clear the filters", "Filter zurücksetzen")) } }
            @if let Some(last) = goes_on_after {
                a.more href=(view.at(path(listing), Some(("after", *last)))) { (language.pick("Next page", "Nächste Seite")) (icon("next")) }
            }
        }
    }
}

fn row(session: &Session, listing: Listing, view: &View, draft: &Draft, headline: &str) -> Markup {
    let language = session.language;
    let view = if listing == Listing::Waiting {
        view
    } else {
        &View::default()
    };
    let remedy = match draft.state {
        State::Unknown => language.pick("Say whether it arrived", "Klären, ob es ankam"),
        State::Mismatch => language.pick("Keep it or take it back", "Belassen oder zurücknehmen"),
        State::Failed => language.pick("Try again or set aside", "Erneut versuchen oder ablegen"),
        _ => language.pick("Reopen or set aside", "Wieder öffnen oder ablegen"),
    };
    html! {
        a href=(view.at(&format!("/drafts/{}", draft.id), None)) {
            span.headline dir="auto" { (if headline.is_empty() { "…" } else { headline }) }
            span.route.muted { (summary::route(draft)) " · " (session.time(draft.created_at)) }
            span.badges {
                @if listing != Listing::Waiting { (badge(language, draft.state)) }
                (summary::marks(language, draft))
                @if listing != Listing::InTrouble {
                    @for reason in summary::reasons(draft) { span.badge.(summary::mood(draft, reason)) { (language.reason(reason).0) } }
                }
            }
            @if listing == Listing::InTrouble { span.due.remedy { (remedy) (icon("next")) } }
            @else if let Some(end) = draft.expires_at.filter(|_| draft.state == State::Held) {
                span.due.muted.soon[end - Utc::now() < TimeDelta::days(1)] { (language.pick("expires ", "verfällt ")) (session.time(end)) }
            }
        }
    }
}
