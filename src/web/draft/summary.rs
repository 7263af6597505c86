//! A draft in a line or two, for lists and the top of its page.

use maud::{Markup, html};
use serde_json::Value;

use super::text::INVISIBLE;
use crate::config::{DEFAULT_TENANT, Language};
use crate::destinations::preview::{Piece, Preview};
use crate::draft::fields::leaves;
use crate::draft::{DraftId, State};
use crate::policy::Reason;
use crate::store::Draft;
use crate::web::session::Session;

const HEADLINE_CHARS: usize = 140;

/// The title, or else the longest text, without its markup.
pub fn headline(content: &Value) -> String {
    let named = ["title", "subject", "text"].into_iter().find_map(|field| {
        content[field]
            .as_str()
            .filter(|text| !text.trim().is_empty())
    });
    let longest = || {
        leaves(content)
            .into_iter()
            .filter_map(|(_, value)| value.as_str())
            .max_by_key(|text| text.len())
    };
    let text = named.or_else(longest).unwrap_or("…").trim();
    let start = &text[..text.floor_char_boundary(8 * HEADLINE_CHARS)];
    let words = match start.contains("</") || start.contains("&#") || start.contains("&amp;") {
        true => Preview::of_html(start)
            .pieces
            .iter()
            .map(|piece| {
                if let Piece::Text(text) = piece {
                    text
                } else {
                    " "
                }
            })
            .collect(),
        false => start.to_owned(),
    };
    let mut line = INVISIBLE
        .replace_all(&words, "")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    if let Some((end, _)) = line.char_indices().nth(HEADLINE_CHARS) {
        line.replace_range(end.., "…");
    }
    if line.is_empty() {
        "…".to_owned()
    } else {
        line
    }
}

/// From which agent, and to where.
pub fn route(draft: &Draft) -> Markup {
    html! {
        @if draft.tenant != DEFAULT_TENANT { strong { (draft.tenant) } " · " }
        (draft.agent) " → " (draft.destination)
        @if let Some(channel) = &draft.channel { " / " (channel) }
    }
}

/// What sets a draft apart from a new post that one person can send off.
pub fn marks(language: Language, draft: &Draft) -> Markup {
    html! {
        @if draft.operation.changes_a_post() { span.badge.info { (language.operation(draft.operation)) } }
        @if draft.state == State::Held && draft.approvals_needed > 1 { span.badge.info { (language.pick("Two people", "Vier Augen")) @if draft.approvals > 0 { (language.pick(": 1 of 2", ": 1 von 2")) } } }
        @if draft.shadow && !draft.state.is_final() { span.badge.calm { (language.pick("Rehearsal: nothing is sent", "Probelauf: nichts wird gesendet")) } }
    }
}

/// That a draft was held before is worth saying only if nothing else holds it.
pub fn reasons(draft: &Draft) -> impl Iterator<Item = Reason> {
    let reasons = draft.reasons.iter().copied().enumerate();
    reasons
        .filter(|(index, reason)| {
            *index == 0 || !matches!(reason, Reason::Revised | Reason::HeldEarlier)
        })
        .map(|(_, reason)| reason)
}

pub fn mood(draft: &Draft, reason: Reason) -> &'static str {
    if draft.state == State::Held && reason.tier().is_consequential() {
        "warn"
    } else {
        "calm"
    }
}

/// What has become of the draft that the person has just left.
pub async fn just_decided(session: &Session, id: Option<DraftId>) -> Markup {
    let Session {
        gateway,
        person,
        language,
        ..
    } = session;
    let Some(id) = id else { return html! {} };
    let Ok((draft, action)) = gateway.draft_with_action(person, id).await else {
        return html! {};
    };
    let what = match draft.state {
        _ if draft.dismissed => language.pick("Set aside", "Abgelegt"),
        State::Held if draft.is_approved_by(person) => language.pick(
            "Approved. A second person must, too",
            "Freigegeben, es fehlt noch eine zweite Person",
        ),
        State::Cleared | State::Sending if draft.is_approved_by(person) => {
            language.pick("Approved", "Freigegeben")
        }
        state => language.state(state),
    };
    html! {
        p #done.notice.(if draft.state.is_trouble() && !draft.dismissed { "warn" } else { "good" }) role="status" {
            strong { (what) ". " }
            a href={ "/drafts/" (id) } { (headline(action.subject())) } " · " (route(&draft))
        }
    }
}
