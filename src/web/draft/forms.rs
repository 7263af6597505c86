//! What a person can do with a draft in its present state.

use maud::{Markup, html};

use super::Page;
use super::act::Typed;
use super::source::field_name;
use crate::config::Operation;
use crate::draft::State;
use crate::store::Strength;
use crate::web::Failure;

/// The id of the one form that all of a held draft's buttons send, so that none of them loses what was typed.
pub const DECISION: &str = "decision";
/// As a `datetime-local` field has it.
pub const TIME_FORMAT: &str = "%Y-%m-%dT%H:%M";

pub(super) async fn for_draft(page: &Page<'_>, typed: &Typed) -> Result<Markup, Failure> {
    let (session, draft, language) = (page.session, &page.dossier.draft, page.session.language);
    let button = |step: &str, label: &str| html! { button id=(step) formaction=(page.step(step)) { (label) } };
    let card = |title: &str, text: &str, buttons: Markup| {
        html! { section.card.decision { h2 { (title) } p.lead { (text) } (page.form(html! { div.actions { (buttons) } })) } }
    };
    let cancel = button(
        "cancel",
        language.pick("Cancel this draft", "Entwurf abbrechen"),
    );
    let is_open = draft.state.is_trouble() && !draft.dismissed && page.decides();
    let dismiss = |label| html! { @if is_open { (button("dismiss", label)) } };
    let can_retract = draft.state.is_delivered()
        && draft.operation != Operation::Retract
        && session
            .gateway
            .destinations
            .get(&draft.destination)
            .is_some_and(|destination| destination.offers(Operation::Retract));
    Ok(html! {
        (kept(page, typed))
        @match draft.state {
            State::Held if page.decides() => (decision(page, &typed.comment).await?),
            State::Unknown if page.decides() && draft.report.problem.as_ref().is_some_and(|problem| problem.code == "restored") => (card(
                language.pick("What became of it after the backup?", "Was wurde nach der Sicherung daraus?"),
                language.pick(
                    "Please look at the destination. If the draft is not there and was rejected or withdrawn, cancel it. An earlier approval no longer counts.",
                    "Bitte sehen Sie am Ziel nach. Fehlt der Entwurf dort, weil er abgelehnt oder zurückgezogen wurde, brechen Sie ihn ab. Eine frühere Freigabe gilt nicht mehr.",
                ),
                html! {
                    input type="hidden" name="attempt" value=(draft.attempts);
                    button #arrived formaction=(page.step("settle")) name="arrived" value="true" { (language.pick("It arrived", "Ist angekommen")) }
                    button #resend formaction=(page.step("settle")) name="arrived" value="false" {
                        @if draft.approvals_needed > 0 { (language.pick("Not there: back to review", "Nicht da: erneut zur Prüfung")) } @else { (language.pick("Not there: send it", "Nicht da: senden")) }
                    }
                    (cancel)
                },
            )),
            State::Unknown if page.decides() => (card(
                language.pick("Did it arrive?", "Ist es angekommen?"),
                language.pick("pubgate cannot tell, and does not send twice on a guess. Please look at the destination.", "pubgate weiß es nicht und sendet nicht auf Verdacht doppelt. Bitte sehen Sie am Ziel nach."),
                html! {
                    input type="hidden" name="attempt" value=(draft.attempts);
                    button #arrived.primary formaction=(page.step("settle")) name="arrived" value="true" { (language.pick("It arrived", "Ist angekommen")) }
                    button #resend formaction=(page.step("settle")) name="arrived" value="false" { (language.pick("Send again", "Erneut senden")) }
                },
            )),
            State::Held | State::Unknown => (card(
                language.pick("Not yours to decide", "Nicht Ihre Entscheidung"),
                language.pick("Other people decide the drafts for this destination.", "Über Entwürfe für dieses Ziel entscheiden andere Personen."),
                html! { @if draft.state == State::Held { (cancel) } },
            )),
            State::Received | State::Cleared => (card(
                language.pick("Not sent yet", "Noch nicht gesendet"),
                &match page.dossier.action.publish_at {
                    Some(time) => format!("{} {}.", language.pick("It is scheduled for", "Geplant für"), session.exact_time(time)),
                    None => language.pick("It can be cancelled until it leaves.", "Bis zum Versand lässt sich der Entwurf abbrechen.").to_owned(),
                },
                cancel,
            )),
            State::Expired if page.decides() && !draft.is_erased() => (card(
                language.pick("Its time ran out", "Die Frist ist abgelaufen"),
                language.pick("If you reopen it, it is checked afresh, and sent if nothing calls for a review.", "Wenn Sie ihn wieder öffnen, wird er neu bewertet und gesendet, falls nichts eine Prüfung verlangt."),
                html! { (button("reopen", language.pick("Reopen", "Wieder öffnen"))) (dismiss(language.pick("Set aside", "Ablegen"))) },
            )),
            State::Failed if page.decides() && !draft.is_erased() => (card(
                language.pick("Nothing was published", "Es wurde nichts veröffentlicht"),
                language.pick("Once the cause is mended, it can be tried again. The agent may have sent a new draft by now.", "Ist die Ursache behoben, lässt sich der Versand wiederholen. Der Agent hat vielleicht schon einen neuen Entwurf geschickt."),
                html! { (button("reopen", language.pick("Try again", "Erneut versuchen"))) (dismiss(language.pick("Set aside", "Ablegen"))) },
            )),
            State::Mismatch if is_open => (card(
                language.pick("Is it all right as it is?", "Kann es so bleiben?"),
                language.pick("The destination has changed something. Please look at it there.", "Das Ziel hat etwas verändert. Bitte sehen Sie es sich dort an."),
                dismiss(language.pick("Keep it", "So belassen")),
            )),
            _ => {}
        }
        @if can_retract {
            details.card.fold {
                summary #take-back { (language.pick("Take it back", "Zurücknehmen")) }
                p { (match draft.operation {
                    Operation::Update => language.pick("The post is put back to its earlier version.", "Der Beitrag wird auf die vorige Fassung zurückgesetzt."),
                    _ => language.pick("The post is removed from the destination. Copies and notifications stay.", "Der Beitrag wird am Ziel entfernt. Kopien und Benachrichtigungen bleiben."),
                }) }
                (page.form(html! { button #retract.danger formaction=(page.step("retract")) { (language.pick("Take it back now", "Jetzt zurücknehmen")) } }))
            }
        }
    })
}

/// What was typed into a form that is no longer there.
fn kept(page: &Page<'_>, Typed { comment, texts }: &Typed) -> Markup {
    let (language, content) = (page.session.language, &page.dossier.action.content);
    let comment = Some(comment).filter(|comment| {
        !(comment.is_empty() || page.dossier.draft.state == State::Held && page.decides())
    });
    let texts: Vec<_> = texts
        .iter()
        .filter(|(pointer, text)| content.pointer(pointer).is_none_or(|now| now != text))
        .collect();
    html! {
        @if comment.is_some() || !texts.is_empty() {
            section #typed.card {
                h2 { (language.pick("What you typed", "Ihr Text")) }
                @if let Some(comment) = comment { div.text { (comment) } }
                @for (pointer, text) in texts { label { (field_name(language, pointer)) textarea readonly rows="5" { "\n" (text) } } }
            }
        }
    }
}

async fn decision(page: &Page<'_>, comment: &str) -> Result<Markup, Failure> {
    let (session, draft, language) = (page.session, &page.dossier.draft, page.session.language);
    let may_approve = !draft.is_approved_by(&session.person);
    let needs_proof = draft.is_consequential() && may_approve;
    let by_provider = session.person.strength == Strength::Oidc;
    let lacks_app = needs_proof
        && !by_provider
        && !session
            .gateway
            .store
            .profile(session.person.id)
            .await?
            .has_totp;
    let publish_at = page.dossier.action.publish_at;
    let fields = html! {
        label {
            (language.pick("Reason or comment for the agent", "Begründung oder Hinweis für den Agenten"))
            textarea name="comment" rows="2" maxlength="2000" data-key="r" { "\n" (comment) }
        }
        @if needs_proof && by_provider {
            p.muted { (language.pick("To approve, you will be asked to sign in again.", "Zum Freigeben melden Sie sich gleich noch einmal an.")) }
        } @else if lacks_app {
            p.notice.warn { (language.pick("To approve this, you need an authenticator app. ", "Für diese Freigabe brauchen Sie eine Authenticator-App. ")) a href="/account" { (language.pick("Set it up", "Jetzt einrichten")) } }
        } @else if needs_proof {
            label { (language.pick("Code from your authenticator app", "Code aus Ihrer Authenticator-App")) input name="totp" inputmode="numeric" autocomplete="one-time-code"; }
        }
        div.actions.wide {
            @if may_approve && !lacks_app {
                button #approve.primary formaction=(page.step("decide")) name="approves" value="true" data-key="a" { (language.pick("Approve", "Freigeben")) }
            }
            button #reject formaction=(page.step("decide")) name="approves" value="false" { (language.pick("Reject", "Ablehnen")) }
        }
    };
    Ok(html! {
        section.card.decision {
            h2 { (language.pick("Your decision", "Ihre Entscheidung")) }
            (approvers(page))
            @if let Some(time) = publish_at { p #scheduled.lead { (language.pick("Once approved, it is sent at ", "Nach der Freigabe wird am ")) strong { (session.exact_time(time)) } (language.pick(".", " gesendet.")) } }
            form id=(DECISION) method="post" {
                (page.version_fields())
                (fields)
                @if page.may_edit() {
                    div.tools {
                        a #edit href=(page.step("edit")) data-key="e" { (language.pick("Edit", "Bearbeiten")) }
                        details.fold { summary #later { (language.pick("Schedule", "Zeitpunkt wählen")) } (schedule(page)) }
                    }
                }
            }
            @if let Some(time) = draft.expires_at {
                p.muted.last { (language.pick("Undecided, it expires ", "Verfällt ohne Entscheidung ")) (session.time(time)) }
            }
        }
    })
}

fn approvers(page: &Page<'_>) -> Markup {
    let (draft, language) = (&page.dossier.draft, page.session.language);
    html! {
        @if draft.is_consequential() && draft.approvals_needed == 1 {
            p.lead { (language.pick("This would take two people. By the company’s choice, your approval is enough.", "Hier müssten zwei Personen freigeben. Auf Wunsch des Unternehmens genügt Ihre Freigabe.")) }
        } @else if draft.is_consequential() {
            p.lead { strong { (match draft.decisions.is_empty() {
                true => language.pick("Two people must approve this.", "Hier müssen zwei Personen freigeben."),
                false => language.pick("One more person must approve this.", "Es fehlt noch die Freigabe einer zweiten Person."),
            }) } }
            p #needed.muted {
                @if page.dossier.still_needed.is_empty() { (language.pick("Nobody else may. An admin can invite someone.", "Niemand sonst darf das. Die IT kann jemanden einladen.")) }
                @for (index, decider) in page.dossier.still_needed.iter().enumerate() {
                    (if index == 0 { language.pick("Who can: ", "Das können: ") } else { ", " }) (decider.name)
                    @if !decider.can_reauthenticate { (language.pick(" (no app yet)", " (noch ohne App)")) }
                }
            }
        }
    }
}

fn schedule(page: &Page<'_>) -> Markup {
    let (language, zone) = (page.session.language, page.session.gateway.config.time_zone);
    let chosen = page
        .dossier
        .action
        .publish_at
        .map(|time| time.with_timezone(&zone).format(TIME_FORMAT).to_string());
    html! {
        label { (language.pick("Send at", "Senden am")) " (" (zone.name()) ")" input type="datetime-local" name="publish_at" value=[&chosen];
            input type="hidden" name="was_to_publish_at" value=[&chosen]; }
        div.actions {
            button #schedule.small formaction=(page.step("schedule")) { (language.pick("Set the time", "Übernehmen")) }
            @if chosen.is_some() { button #unschedule.small formaction=(page.step("unschedule")) { (language.pick("Send at once instead", "Doch sofort senden")) } }
        }
    }
}
