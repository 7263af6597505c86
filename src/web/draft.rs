//! One draft, and the decisions about it.

use std::sync::Arc;
use std::time::Duration;

use axum::Form;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State as Shared};
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use serde::Deserialize;

use super::content;
use super::layout::{self, Failure, badge};
use super::session::Session;
use super::words::Language;
use crate::draft::{DraftId, State};
use crate::operations::{Choice, Dossier, Engine, Error, Gateway, Until};
use crate::scan::{Class, FieldFinding};
use crate::store::Draft;

/// Most deliveries end within this, so the page after a decision can show the result.
const RESULT_WAIT: Duration = Duration::from_millis(1500);

#[derive(Deserialize)]
pub struct Decision {
    csrf: String,
    action_hash: String,
    approves: bool,
    #[serde(default)]
    comment: String,
    totp: Option<String>,
}

#[derive(Deserialize)]
pub struct Settlement {
    csrf: String,
    attempt: i32,
    arrived: bool,
}

pub async fn show(
    Shared(gateway): Shared<Arc<Gateway>>,
    session: Session,
    id: Result<Path<DraftId>, PathRejection>,
) -> Result<Markup, Failure> {
    let Path(id) = id.map_err(|_| Failure::not_found(session.language))?;
    page(&gateway, &session, id, None, "").await
}

pub async fn decide(
    Shared(gateway): Shared<Arc<Gateway>>,
    session: Session,
    Path(id): Path<DraftId>,
    Form(form): Form<Decision>,
) -> Result<Response, Failure> {
    session.check_form(&form.csrf)?;
    let choice = Choice {
        approves: form.approves,
        action_hash: &form.action_hash,
        comment: Some(&form.comment),
        totp: form.totp.as_deref(),
    };
    let decided = gateway.decide(&session.person, id, choice).await;
    conclude(&gateway, &session, id, decided, &form.comment).await
}

pub async fn settle(
    Shared(gateway): Shared<Arc<Gateway>>,
    session: Session,
    Path(id): Path<DraftId>,
    Form(form): Form<Settlement>,
) -> Result<Response, Failure> {
    session.check_form(&form.csrf)?;
    let settled = gateway
        .settle(&session.person, id, form.attempt, form.arrived)
        .await;
    conclude(&gateway, &session, id, settled, "").await
}

/// A refused decision shows the draft as it is now, with the reason and what was typed.
async fn conclude(
    gateway: &Gateway,
    session: &Session,
    id: DraftId,
    result: Result<Draft, Error>,
    typed: &str,
) -> Result<Response, Failure> {
    if let Err(error) = result {
        let failure = session.failure(error);
        return Ok((
            failure.status,
            page(gateway, session, id, Some(failure.text), typed).await?,
        )
            .into_response());
    }
    let _ = gateway
        .wait_for(
            (&session.person).into(),
            id,
            Until::SettledOrHeld,
            RESULT_WAIT,
        )
        .await;
    Ok(Redirect::to(&format!("/drafts/{id}")).into_response())
}

async fn page(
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
    let content = html! {
        a.back href="/" { "← " (language.pick("To review", "Zu prüfen")) }
        @if let Some(refusal) = refusal { p.notice.bad role="alert" { (refusal) } }
        h1.headline dir="auto" { (content::headline(&action.content)) }
        p.muted { (badge(language, draft.state)) " " (content::route(language, draft)) }
        (outcome(language, draft))
        (reasons(language, &dossier))
        (secrets(gateway, language, draft))
        @if action.content.is_object() {
            section.card {
                h2 {
                    (language.pick("Content", "Inhalt"))
                    @if let Some(audience) = dossier.audience { " " span.badge.calm { (language.pick("Readers: ", "Leserkreis: ")) (language.audience(audience)) } }
                }
                @if !marks.is_empty() && marks.len() < draft.findings.len() {
                    p.notice.warn { (language.pick("Not every finding is marked. Marked: ", "Nicht alle Funde sind markiert. Markiert: ")) (marks.len()) " / " (draft.findings.len()) }
                }
                (content::render(language, &action.content, marks))
            }
        }
        @match draft.state {
            State::Held => (decision_form(session, draft, typed)),
            State::Unknown => (settlement_form(session, draft)),
            _ => @if !typed.is_empty() { section.card { h2 { (language.pick("What you typed", "Ihr Text")) } div.text { (typed) } } },
        }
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
    let rulebook = gateway.engine.as_ref().map(Engine::rulebook);
    let scanner = rulebook.as_ref().map(|rulebook| &rulebook.scanner);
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
                    dt { (scanner.and_then(|scanner| scanner.describe(&finding.kind)).unwrap_or(&finding.kind)) " " code { (field) } }
                    @if *allowed {
                        dd { (language.pick("This value has been allowed.", "Dieser Wert wurde als unbedenklich zugelassen.")) }
                    } @else {
                        @if let Some(place) = scanner.and_then(|scanner| scanner.where_to_rotate(&finding.kind)) {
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

fn decision_form(session: &Session, draft: &Draft, typed: &str) -> Markup {
    let language = session.language;
    let may_approve = !draft.is_approved_by(&session.person);
    html! {
        form.card method="post" action={ "/drafts/" (draft.id) "/decide" } {
            h2 { (language.pick("Your decision", "Ihre Entscheidung")) }
            (session.form_field())
            input type="hidden" name="action_hash" value=[draft.action_hash];
            @if draft.needs_two_people() {
                p { (if draft.decisions.is_empty() {
                    language.pick("Two people must approve this.", "Hier müssen zwei Personen freigeben.")
                } else {
                    language.pick("One more person must approve this.", "Es fehlt noch die Freigabe einer zweiten Person.")
                }) }
            }
            label {
                (language.pick("Comment for the agent (optional)", "Kommentar für den Agenten (optional)"))
                textarea name="comment" rows="2" maxlength="2000" { (typed) }
            }
            @if draft.needs_two_people() && may_approve {
                label {
                    (language.pick("Code from your authenticator app", "Code aus Ihrer Authenticator-App"))
                    input name="totp" inputmode="numeric" autocomplete="one-time-code";
                }
            }
            div.actions {
                @if may_approve { button #approve.primary name="approves" value="true" { (language.pick("Approve", "Freigeben")) } }
                button #reject name="approves" value="false" { (language.pick("Reject", "Ablehnen")) }
            }
            @if let Some(time) = draft.expires_at { p.muted { (language.pick("Undecided, it expires ", "Ohne Entscheidung verfällt er ")) (language.time(time)) "." } }
        }
    }
}

fn settlement_form(session: &Session, draft: &Draft) -> Markup {
    let language = session.language;
    html! {
        form.card method="post" action={ "/drafts/" (draft.id) "/settle" } {
            h2 { (language.pick("Did it arrive?", "Ist es angekommen?")) }
            p { (language.pick(
                "pubgate cannot tell, and does not send twice on a guess. Please look at the destination.",
                "pubgate weiß es nicht und sendet nicht auf Verdacht doppelt. Bitte sehen Sie am Ziel nach.",
            )) }
            (session.form_field())
            input type="hidden" name="attempt" value=(draft.attempts);
            div.actions {
                button #arrived.primary name="arrived" value="true" { (language.pick("It arrived", "Ist angekommen")) }
                button #resend name="arrived" value="false" { (language.pick("Send again", "Erneut senden")) }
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
