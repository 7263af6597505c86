//! One draft's page.

use std::sync::Arc;

use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State as Shared};
use maud::{Markup, html};

use super::layout::{self, Failure, badge};
use super::session::Session;
use super::words::Language;
use super::{content, files, forms};
use crate::draft::{Change, DraftId, State, Wish};
use crate::operations::{Dossier, Gateway};
use crate::scan::{Class, FieldFinding};
use crate::store::Draft;

pub async fn show(
    Shared(gateway): Shared<Arc<Gateway>>,
    session: Session,
    id: Result<Path<DraftId>, PathRejection>,
) -> Result<Markup, Failure> {
    let Path(id) = id.map_err(|_| Failure::not_found(session.language))?;
    page(&gateway, &session, id, None, "").await
}

pub async fn page(
    gateway: &Gateway,
    session: &Session,
    id: DraftId,
    refusal: Option<&str>,
    typed: &str,
) -> Result<Markup, Failure> {
    let language = session.language;
    let dossier = gateway
        .dossier(&session.person, id)
        .await
        .map_err(|error| session.failure(error))?;
    let Dossier { draft, action, .. } = &dossier;
    // A blocked draft's text is redacted, so its offsets no longer fit.
    let marks = if draft.state == State::Blocked {
        &[]
    } else {
        draft.first_findings()
    };
    let live = action.change.as_ref().and_then(Change::live);
    let is_removal = action
        .change
        .as_ref()
        .is_some_and(|change| change.wish == Wish::Remove);
    let content = html! {
        a.back href="/" { "← " (language.pick("To review", "Zu prüfen")) }
        @if let Some(refusal) = refusal { p.notice.bad role="alert" { (refusal) } }
        h1.headline dir="auto" { (content::headline(action.subject())) }
        p.muted { (badge(language, draft.state)) " " (content::marks(language, draft)) (content::route(language, draft)) }
        (owners(gateway, language, draft))
        @if let Some(parent) = action.reply_to { p { a href={ "/drafts/" (parent) } { (language.pick("The draft that this replies to", "Der Entwurf, auf den dies antwortet")) } } }
        (outcome(language, draft))
        (reasons(language, &dossier))
        (secrets(gateway, language, draft))
        @if let Some(live) = live.filter(|_| !is_removal) {
            section.card #changes { h2 { (language.pick("What changes", "Was sich ändert")) } (content::changes(language, &live.content, &action.content)) }
        }
        @if action.content.is_object() && !is_removal {
            section.card {
                h2 {
                    (language.pick("Content", "Inhalt"))
                    @if let Some(audience) = dossier.audience { " " span.badge.calm { (language.pick("Readers: ", "Leserkreis: ")) (language.audience(audience)) } }
                }
                @if !marks.is_empty() && marks.len() < draft.findings_total {
                    p.notice.warn { (language.pick("Not every finding is marked. Marked: ", "Nicht alle Funde sind markiert. Markiert: ")) (marks.len()) " / " (draft.findings_total) }
                }
                (content::render(language, &action.content, marks))
            }
        }
        @if let Some(live) = live.filter(|_| is_removal) {
            section.card #live { h2 { (language.pick("The post to be removed", "Der Beitrag, der entfernt wird")) @if action.change.as_ref().is_some_and(|change| change.for_good) { " " span.badge.warn { (language.pick("For good", "Endgültig")) } } } (content::render(language, &live.content, &[])) }
        }
        (files::render(language, draft, &action.files))
        (forms::for_draft(session, draft, typed))
        (timeline(language, &dossier))
    };
    // The title goes into the browser's history, so it holds none of the draft's text.
    Ok(layout::page(
        language,
        Some(session),
        language.pick("Draft", "Entwurf"),
        &content,
    ))
}

/// Whom to ask.
fn owners(gateway: &Gateway, language: Language, draft: &Draft) -> Markup {
    let (agent, destination) = (
        gateway.config.agents.get(&draft.agent),
        gateway.config.destinations.get(&draft.destination),
    );
    let facts = [
        (
            language.pick("Agent’s version", "Version des Agenten"),
            agent.and_then(|agent| agent.version.as_ref()),
        ),
        (
            language.pick("Agent’s owner", "Verantwortlich für den Agenten"),
            agent.and_then(|agent| agent.owner.as_ref()),
        ),
        (
            language.pick("Destination’s owner", "Verantwortlich für das Ziel"),
            destination.and_then(|destination| destination.owner.as_ref()),
        ),
    ];
    let facts: Vec<_> = facts
        .into_iter()
        .filter_map(|(label, fact)| Some(format!("{label}: {}", fact?)))
        .collect();
    html! {
        @if !facts.is_empty() { p.muted { (facts.join(" · ")) } }
        @if let Some(undone) = draft.undoes { p { a href={ "/drafts/" (undone) } { (language.pick("The draft that this takes back", "Der Entwurf, den dies zurücknimmt")) } } }
    }
}

fn outcome(language: Language, draft: &Draft) -> Markup {
    let url = draft
        .report
        .receipt
        .as_ref()
        .and_then(|receipt| receipt.url.as_deref());
    html! {
        @for decision in &draft.decisions {
            p.notice.(if decision.approves { "good" } else { "bad" }) {
                strong { (if decision.approves { language.pick("Approved by ", "Freigegeben von ") } else { language.pick("Rejected by ", "Abgelehnt von ") }) (decision.name) }
                @if let Some(comment) = &decision.comment { span.text { (comment) } }
            }
        }
        @if let Some(problem) = &draft.report.problem {
            p.notice.warn { strong { (language.problem(&problem.code)) } span.text { (problem.detail) } }
        }
        @if let Some(url) = url {
            p.notice.calm {
                strong { (language.pick("At the destination", "Am Ziel")) }
                // The destination chose this address, and it could be a `javascript:` one.
                @if url.starts_with("https://") || url.starts_with("http://") { a.text href=(url) { (url) } } @else { span.text { (url) } }
            }
        }
    }
}

fn reasons(language: Language, Dossier { draft, action, .. }: &Dossier) -> Markup {
    html! {
        @if !draft.reasons.is_empty() || action.publish_at.is_some() || !action.labels.is_empty() {
            dl.card.reasons {
                @for reason in &draft.reasons {
                    @let (name, explanation) = language.reason(*reason);
                    dt { (name) } dd { (explanation) }
                }
                @if let Some(time) = action.publish_at { dt { (language.pick("Scheduled", "Geplant")) } dd { (language.time(time)) } }
                @if !action.labels.is_empty() { dt { (language.pick("The agent’s labels", "Angaben des Agenten")) } dd { (action.labels.join(", ")) } }
            }
        }
    }
}

/// What to rotate, and what an admin needs in order to allow a false alarm.
fn secrets(gateway: &Gateway, language: Language, draft: &Draft) -> Markup {
    const MOST_SHOWN: usize = 50;
    let rulebook = gateway.rulebook();
    let scanner = rulebook.scanners.of(&draft.tenant);
    let found: Vec<_> = draft
        .findings
        .iter()
        .filter(|found| found.finding.class == Class::Secret)
        .take(MOST_SHOWN)
        .collect();
    html! {
        @if !found.is_empty() {
            dl.card.reasons #secrets {
                @for FieldFinding { field, finding, fingerprint, allowed, .. } in found {
                    dt { (scanner.describe(&finding.kind).unwrap_or(&finding.kind)) " " code { (field) } }
                    @if *allowed {
                        dd { (language.pick("This value has been allowed.", "Dieser Wert wurde als unbedenklich zugelassen.")) }
                    } @else {
                        @if let Some(place) = scanner.where_to_rotate(&finding.kind) {
                            dd { (language.pick("Replace it: ", "Erneuern: ")) (place) }
                        }
                        @if let Some(fingerprint) = fingerprint {
                            dd { (language.pick("A false alarm? An admin can run ", "Fehlalarm? Die IT kann den Wert zulassen: ")) code { "pubgate allow add " (fingerprint) } }
                        }
                    }
                }
            }
        }
    }
}

fn timeline(language: Language, Dossier { draft, events, .. }: &Dossier) -> Markup {
    html! {
        section.history {
            h2 { (language.pick("History", "Verlauf")) }
            ol {
                @for event in events {
                    li {
                        span { (language.event(&event.kind)) @if let Some(actor) = &event.actor { " · " (actor) } }
                        time.muted datetime=(event.at.to_rfc3339()) { (language.exact_time(event.at)) }
                    }
                }
            }
            @if let Some(hash) = draft.action_hash { p.muted { (language.pick("Action hash ", "Prüfsumme der Aktion ")) code { (hash) } } }
        }
    }
}
