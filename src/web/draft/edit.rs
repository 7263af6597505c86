//! Editing a draft's texts.

use std::collections::HashMap;

use axum::extract::{Path, Query};
use axum::response::{IntoResponse, Redirect};
use maud::{Markup, html};
use serde_json::Value;

use super::act::{Typed, refuse};
use super::source::field_name;
use super::{Page, diff, summary};
use crate::draft::fields::leaves;
use crate::draft::{DraftId, State};
use crate::operations::edit::Seen;
use crate::web::parts::icon;
use crate::web::session::{Posted, Session};
use crate::web::view::View;
use crate::web::{Answer, Failure};

/// They hold a message together, and are no words of it.
const STRUCTURAL: [&str; 11] = [
    "type",
    "channel",
    "block_id",
    "action_id",
    "thread_ts",
    "style",
    "parse",
    "format",
    "template",
    "comment_status",
    "ping_status",
];

pub async fn show(session: Session, Path(id): Path<DraftId>, Query(view): Query<View>) -> Answer {
    form(&session, id, &view, html! {}, &[]).await
}

pub async fn save(
    Path(id): Path<DraftId>,
    Query(view): Query<View>,
    Posted(session, fields): Posted,
) -> Answer {
    let seen = Seen {
        person: &session.person,
        draft: id,
        action_hash: fields.text("action_hash"),
    };
    let texts: Vec<_> = fields
        .0
        .iter()
        .filter(|(name, _)| name.starts_with('/'))
        .cloned()
        .collect();
    match session.gateway.edit(seen, &texts).await {
        Ok(_) => Ok(Redirect::to(&view.at(&format!("/drafts/{id}"), None)).into_response()),
        Err(error) => {
            let (view, failure) = (
                View {
                    seen: fields.parse("revision").ok(),
                    ..view
                },
                Failure::from(error),
            );
            let texts = session
                .gateway
                .changed_texts(&session.person, id, view.seen.unwrap_or_default(), texts)
                .await?;
            if session
                .gateway
                .draft_to_review(&session.person, id)
                .await?
                .state
                != State::Held
            {
                return refuse(
                    &session,
                    id,
                    &view,
                    failure,
                    &Typed {
                        comment: String::new(),
                        texts,
                    },
                )
                .await;
            }
            let page = form(
                &session,
                id,
                &view,
                failure.notice(session.language),
                &texts,
            )
            .await?;
            Ok(failure.with_page(page))
        }
    }
}

async fn form(
    session: &Session,
    id: DraftId,
    view: &View,
    refusal: Markup,
    typed: &[(String, String)],
) -> Answer {
    let page = Page {
        session,
        view,
        dossier: session
            .gateway
            .dossier(&session.person, id, view.seen)
            .await?,
    };
    let (language, back) = (session.language, view.at(&format!("/drafts/{id}"), None));
    if !page.may_edit() {
        return Ok(Redirect::to(&back).into_response());
    }
    let typed: HashMap<_, _> = typed
        .iter()
        .map(|(pointer, text)| (pointer, text.as_str()))
        .collect();
    let title = language.pick("Edit the draft", "Entwurf bearbeiten");
    let fields = html! {
        @for (pointer, text) in editable(&page.dossier.action.content) {
            @let text = typed.get(&pointer).unwrap_or(&text);
            label {
                (field_name(language, &pointer))
                // A browser drops the first line break here.
                textarea.growing name=(pointer) dir="auto" rows=((text.len() / 40 + text.lines().count()).clamp(1, 24)) { "\n" (text) }
            }
        }
        p.muted { (language.pick("Your version is scanned again, and then needs approving. The agent learns what you changed.", "Ihre Fassung wird erneut geprüft und braucht danach die Freigabe. Der Agent erfährt, was Sie geändert haben.")) }
        div.actions {
            button #save.primary formaction=(page.step("edit")) { (language.pick("Save and check", "Speichern und prüfen")) }
            a.button href=(back) { (language.pick("Discard", "Verwerfen")) }
        }
    };
    let content = html! {
        div.medium {
            div.paging { a href=(back) data-key="u" { (icon("back")) (language.pick("To the draft", "Zum Entwurf")) } }
            (refusal)
            h1 { (title) }
            p.meta.muted { span { (summary::route(&page.dossier.draft)) } }
            @if let Some(earlier) = page.dossier.earlier.as_ref().filter(|_| view.seen.is_some_and(|seen| seen < page.dossier.draft.revision)) {
                @let title = language.pick("Someone else’s change. Below, your own texts stand in place of theirs.", "Die Änderung einer anderen Person. Unten stehen Ihre eigenen Texte an deren Stelle.");
                (diff::render(language, title, &diff::comparable(session, earlier), &diff::comparable(session, &page.dossier.action)))
            }
            div.card { (page.form(fields)) }
        }
    };
    Ok(session.page("/", title, &content).await)
}

fn editable(content: &Value) -> impl Iterator<Item = (String, &str)> {
    leaves(content).into_iter().filter_map(|(pointer, value)| {
        let is_structural =
            STRUCTURAL.contains(&pointer.rsplit('/').next()?) || pointer == "/status";
        // A form would not send such a name back as it is.
        (!is_structural && !pointer.contains(['\r', '\n'])).then_some((pointer, value.as_str()?))
    })
}
