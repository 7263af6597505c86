//! One draft's page.

mod act;
mod diff;
mod edit;
mod files;
mod findings;
mod forms;
mod history;
mod preview;
mod source;
pub mod summary;
mod text;

use axum::extract::{DefaultBodyLimit, Path, Query};
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use maud::{Markup, html};

use super::parts::{badge, icon};
use super::session::Session;
use super::view::View;
use super::{Answer, Routes, queue};
use crate::config::Operation;
use crate::draft::{Change, DraftId, State, Wish};
use crate::operations::Dossier;
use crate::store::{Draft, Erasure, Listing};
pub use act::{Typed, go_on, refuse};
use text::Highlighter;

/// A draft's 2 MB of text, each byte escaped, and the names of its fields.
const MOST_EDIT_BYTES: usize = 16 << 20;

pub fn routes() -> Routes {
    let show = async |session, Path(id), Query(view)| {
        show(&session, id, &view, html! {}, &Typed::default()).await
    };
    // A refused form leaves this address in the browser.
    let back =
        async |Path((id, _)): Path<(DraftId, String)>| Redirect::to(&format!("/drafts/{id}"));
    Routes::new()
        .route("/drafts/{id}", get(show))
        .route("/drafts/{id}/version", get(current_version))
        .route(
            "/drafts/{id}/edit",
            get(edit::show)
                .post(edit::save)
                .layer(DefaultBodyLimit::max(MOST_EDIT_BYTES)),
        )
        .route("/drafts/{id}/{step}", get(back).post(act::step))
        .route(
            "/drafts/{id}/files/{revision}/{index}",
            get(files::download),
        )
}

struct Page<'a> {
    session: &'a Session,
    view: &'a View,
    dossier: Dossier,
}

impl Page<'_> {
    fn decides(&self) -> bool {
        self.session
            .person
            .decides
            .contains(&self.dossier.draft.destination)
    }

    fn may_edit(&self) -> bool {
        let draft = &self.dossier.draft;
        self.decides()
            && draft.state == State::Held
            && draft.undoes.is_none()
            && draft.operation != Operation::Retract
    }

    fn step(&self, step: &str) -> String {
        self.view
            .at(&format!("/drafts/{}/{step}", self.dossier.draft.id), None)
    }

    /// Its buttons name their steps.
    fn form(&self, content: Markup) -> Markup {
        html! { form method="post" { (self.version_fields()) (content) } }
    }

    /// They name the version on this page.
    fn version_fields(&self) -> Markup {
        let draft = &self.dossier.draft;
        html! {
            (self.session.form_field())
            input type="hidden" name="action_hash" value=[draft.action_hash];
            input type="hidden" name="revision" value=(draft.revision);
        }
    }

    fn is_to_decide(&self) -> bool {
        self.decides() && self.dossier.draft.state == State::Held
    }
}

async fn show(
    session: &Session,
    id: DraftId,
    view: &View,
    refusal: Markup,
    typed: &Typed,
) -> Answer {
    let Session {
        gateway,
        person,
        language,
        ..
    } = session;
    let page = Page {
        session,
        view,
        dossier: gateway.dossier(person, id, view.seen).await?,
    };
    let Dossier { draft, action, .. } = &page.dossier;
    let listing = listing_of(draft);
    let next = match listing {
        Listing::Waiting => {
            gateway
                .store
                .next_to_decide(person, &view.sieve(), id)
                .await?
        }
        Listing::InTrouble | Listing::All => None,
    };
    let mut stops = gateway.store.switches().await?;
    stops.retain(|switch| {
        !draft.state.is_final()
            && switch.selection.covers(
                &draft.tenant,
                &draft.agent,
                &draft.destination,
                draft.operation,
            )
    });
    let is_on_its_way = matches!(
        draft.state,
        State::Received | State::Cleared | State::Sending
    ) && typed.is_empty();
    let content = html! {
        (summary::just_decided(session, view.done).await)
        div.paging {
            a #back href=(view.at(queue::path(listing), None)) data-key="u" { (icon("back")) (language.pick("To the list", "Zur Liste")) }
            @if let Some(next) = next { a #skip href=(view.at(&format!("/drafts/{next}"), None)) data-key="n" { (language.pick("Skip", "Überspringen")) (icon("next")) } }
        }
        (refusal)
        div.sticky role="status" {
            p #changed.notice.warn hidden data-watch={ "/drafts/" (id) "/version" } data-version=(version(draft)) data-reload[is_on_its_way] {
                (language.pick("This draft has changed, or someone has decided it. ", "Dieser Entwurf hat sich geändert, oder jemand hat entschieden. "))
                @let label = language.pick("Show it as it is now", "Aktuellen Stand zeigen");
                @if page.is_to_decide() { button #refresh.small type="button" data-send=(page.step("refresh")) { (label) } }
                @else { a href=(view.at(&format!("/drafts/{id}"), None)) { (label) } }
            }
        }
        @for switch in &stops { p #stopped.notice.warn { (language.stopped(switch)) } }
        h1.headline dir="auto" { (summary::headline(action.subject())) }
        p.meta {
            span.badges { (badge(*language, draft.state)) (summary::marks(*language, draft)) }
            span.muted { (summary::route(draft)) " · " (session.time(draft.created_at)) }
        }
        // Enter in a field presses its form's first button, which would otherwise be a finding's.
        @if page.is_to_decide() { button hidden form=(forms::DECISION) formaction=(page.step("enter")) {} }
        div.columns {
            div.reading { (history::outcome(session, &page.dossier)) (reading(&page)) }
            div.side {
                (forms::for_draft(&page, typed).await?)
                (history::timeline(session, &page.dossier))
                (history::facts(session, &page.dossier))
            }
        }
    };
    Ok(session
        .page(
            queue::path(listing),
            language.pick("Draft", "Entwurf"),
            &content,
        )
        .await)
}

fn reading(page: &Page<'_>) -> Markup {
    let (session, language) = (page.session, page.session.language);
    let Dossier {
        draft,
        action,
        earlier,
        preview,
        audience,
        ..
    } = &page.dossier;
    let found = findings::group(&page.dossier);
    let standing = found
        .iter()
        .filter(|found| !found.first.allowed)
        .take(Draft::MOST_FINDINGS_SHOWN);
    let highlighter = Highlighter::new(
        language,
        standing.map(|found| (found.value.as_str(), &found.first.finding)),
    );
    // A blocked draft's text is redacted, so its offsets no longer fit.
    let marks = if draft.state == State::Blocked {
        &[]
    } else {
        draft.first_findings()
    };
    let removal = action
        .change
        .as_ref()
        .filter(|change| change.wish == Wish::Remove);
    let unseen = preview::distinct(&preview.unseen);
    let needs_source = preview.is_garbled || unseen.len() > preview::MOST_UNSEEN;
    let source = source::render(language, action.subject(), marks);
    html! {
        @if draft.is_erased() {
            p #erased.notice.calm { (match draft.erasure {
                Some(Erasure::Retention) => language.pick("Its content has been purged, since its retention period is over.", "Der Inhalt wurde nach Ablauf der Aufbewahrungsfrist gelöscht."),
                _ => language.pick("Its content has been erased on a person’s request.", "Der Inhalt wurde auf Antrag einer Person gelöscht."),
            }) }
        }
        @if !draft.reasons.is_empty() {
            dl.reasons {
                @for reason in summary::reasons(draft) {
                    @let (name, explanation) = language.reason(reason);
                    div { dt { (name) } dd { (explanation) } }
                }
            }
        }
        @if let Some(live) = action.change.as_ref().filter(|_| removal.is_none()).and_then(Change::live) {
            div #changes { (diff::render(language, language.pick("What changes at the destination", "Was sich am Ziel ändert"), std::slice::from_ref(&live.content), std::slice::from_ref(&action.content))) }
        }
        @if let Some(earlier) = earlier {
            div #revised { (diff::render(language, match page.view.seen {
                Some(seen) if seen < draft.revision => language.pick("Changed since you opened it", "Geändert, seit Sie ihn geöffnet haben"),
                _ => language.pick("Changed since the last version", "Geändert seit der letzten Fassung"),
            }, &diff::comparable(session, earlier), &diff::comparable(session, action))) }
        }
        @if action.content.is_object() {
            section #content.card {
                div.heading {
                    h2 { (match removal {
                        Some(change) if change.for_good => language.pick("To be deleted for good", "Wird endgültig gelöscht"),
                        Some(_) => language.pick("The post to be removed", "Der Beitrag, der entfernt wird"),
                        None if preview.look.is_some() => language.pick("Preview", "Vorschau"),
                        None => language.pick("Content", "Inhalt"),
                    }) }
                    @if let Some(audience) = audience { span.badge.calm { (language.pick("Readers: ", "Leserkreis: ")) (language.audience(*audience)) } }
                }
                @if let Some(look) = preview.look {
                    (preview::frame(language, &page.dossier, look, &highlighter))
                    @if needs_source {
                        p.notice.warn { (language.pick("The preview cannot show all of this. Please read the source.", "Die Vorschau kann nicht alles zeigen. Bitte lesen Sie den Quelltext.")) }
                    }
                    details #source open[needs_source] { summary { (language.pick("Source", "Quelltext")) } (source) }
                } @else { div #source { (source) } }
            }
        }
        @if source.0.contains(r#"<span class="invisible">"#) {
            p #invisible.hint { (language.pick("The red codes, such as U+200B, stand for invisible characters. They are sent too, and can hide a message.", "Die roten Codes wie U+200B stehen für unsichtbare Zeichen. Sie werden mitgesendet und können eine Botschaft verbergen.")) }
        }
        (findings::render(page, &found))
        @if removal.is_none() { (preview::unseen(language, &unseen, &highlighter)) }
        (files::render(language, draft, &action.files))
    }
}

fn listing_of(draft: &Draft) -> Listing {
    match draft.state {
        State::Held => Listing::Waiting,
        state if state.is_trouble() && !draft.dismissed => Listing::InTrouble,
        _ => Listing::All,
    }
}

/// Changes whenever the page would.
fn version(draft: &Draft) -> String {
    let (hash, problem) = (
        draft.action_hash.map(|hash| hash.to_string()),
        draft.report.problem.as_ref(),
    );
    format!(
        "{} {} {} {}",
        draft.state,
        draft.decisions.len(),
        hash.unwrap_or_default(),
        problem.map_or("", |problem| &problem.code)
    )
}

async fn current_version(session: Session, Path(id): Path<DraftId>) -> Answer {
    Ok(version(&session.gateway.draft_to_review(&session.person, id).await?).into_response())
}
