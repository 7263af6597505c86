//! What a person can do with a draft in its present state.

use maud::{Markup, html};

use super::session::Session;
use crate::config::Operation;
use crate::draft::State;
use crate::store::{Draft, Strength};

pub fn for_draft(session: &Session, draft: &Draft, typed: &str) -> Markup {
    let (language, decides) = (
        session.language,
        session.person.decides.contains(&draft.destination),
    );
    let step = |step: &str, label: &str, explanation: &str| {
        html! {
            form.card method="post" action={ "/drafts/" (draft.id) "/" (step) } {
                (session.form_field())
                p.lead { (explanation) }
                div.actions { button id=(step) { (label) } }
            }
        }
    };
    let cancel = || {
        step(
            "cancel",
            language.pick("Cancel this draft", "Entwurf abbrechen"),
            language.pick("It has not left yet.", "Noch wurde nichts gesendet."),
        )
    };
    html! {
        @if !(typed.is_empty() || draft.state == State::Held && decides) {
            section.card { h2 { (language.pick("What you typed", "Ihr Text")) } div.text { (typed) } }
        }
        @match draft.state {
            State::Held if decides => (decision_form(session, draft, typed)),
            State::Unknown if decides => (settlement_form(session, draft)),
            State::Held | State::Unknown => {
                p.notice.calm { (language.pick("Other people decide the drafts for this destination.", "Über Entwürfe für dieses Ziel entscheiden andere Personen.")) }
                @if draft.state == State::Held { (cancel()) }
            }
            State::Received | State::Cleared => (cancel()),
            State::Expired if decides => (step("reopen", language.pick("Reopen", "Wieder öffnen"), language.pick(
                "It will be checked afresh, and is sent if nothing calls for a review.",
                "Der Entwurf wird neu bewertet und gesendet, falls nichts eine Prüfung verlangt.",
            ))),
            state if state.is_delivered() && draft.operation != Operation::Retract => (step("retract", language.pick("Take it back", "Zurücknehmen"), match draft.operation {
                Operation::Update => language.pick("The post can be put back to its earlier version.", "Der Beitrag lässt sich auf die vorige Fassung zurücksetzen."),
                _ => language.pick("Taking it back removes it from the destination.", "Die Rücknahme entfernt den Beitrag am Ziel."),
            })),
            _ => {}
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
            @if draft.is_consequential() && draft.approvals_needed == 1 {
                p { (language.pick("This would take two people. By the company’s choice, your approval is enough.", "Hier müssten zwei Personen freigeben. Auf Wunsch des Unternehmens genügt Ihre Freigabe.")) }
            } @else if draft.is_consequential() {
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
            @if draft.is_consequential() && may_approve && session.person.strength == Strength::Oidc {
                p { (language.pick("To approve, you will be asked to sign in again.", "Zum Freigeben melden Sie sich gleich noch einmal an.")) }
            } @else if draft.is_consequential() && may_approve {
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
