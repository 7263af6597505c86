//! What has become of a draft, and the facts about it.

use maud::{Markup, html};

use crate::draft::State;
use crate::operations::Dossier;
use crate::store::Draft;
use crate::web::parts::outside_link;
use crate::web::session::Session;

pub fn outcome(
    session: &Session,
    Dossier {
        draft, rejected, ..
    }: &Dossier,
) -> Markup {
    let language = session.language;
    html! {
        @for decision in &draft.decisions {
            p.notice.(if decision.approves { "good" } else { "bad" }) {
                strong { (if decision.approves { language.pick("Approved by ", "Freigegeben von ") } else { language.pick("Rejected by ", "Abgelehnt von ") }) (decision.name) }
                @if let Some(comment) = &decision.comment { span.text { (comment) } }
            }
        }
        @if let Some(problem) = &draft.report.problem {
            div.notice.warn {
                strong { (language.problem(&problem.code)) }
                @if !problem.detail.is_empty() && problem.code != "restored" { span.text.technical { (language.pick("Technical detail: ", "Technische Meldung: ")) span lang="en" { (problem.detail) } } }
            }
        }
        @if let Some(rejected) = rejected {
            p.notice.calm {
                (language.pick("This is a new version of ", "Dies ist eine neue Fassung zu "))
                a href={ "/drafts/" (rejected.id) } { (language.pick("a rejected draft", "einem abgelehnten Entwurf")) } "."
                @for decision in rejected.decisions.iter().filter(|decision| !decision.approves) {
                    @if let Some(comment) = &decision.comment { span.text { (decision.name) ": " (comment) } }
                }
            }
        }
    }
}

pub fn timeline(session: &Session, Dossier { draft, events, .. }: &Dossier) -> Markup {
    let language = session.language;
    let url = draft
        .report
        .receipt
        .as_ref()
        .and_then(|receipt| receipt.url.as_deref());
    let arrival = events.iter().rposition(|event| {
        event
            .kind
            .trim_start_matches("draft.")
            .parse()
            .is_ok_and(State::is_delivered)
    });
    html! {
        section #timeline.quiet {
            h2 { (language.pick("History", "Verlauf")) }
            ol.timeline {
                @for (index, event) in events.iter().enumerate().filter(|(_, event)| event.kind != "draft.judged_again") {
                    li {
                        @match event.by_draft {
                            Some(id) => a href={ "/drafts/" (id) } { (language.event(&event.kind)) },
                            None => (language.event(&event.kind)),
                        }
                        @if let Some(actor) = &event.actor { " · " (actor) }
                        time.muted datetime=(event.at.to_rfc3339()) { (session.exact_time(event.at)) }
                        @if let Some(url) = url.filter(|_| arrival == Some(index)) { (outside_link(url)) }
                    }
                }
            }
        }
    }
}

pub fn facts(session: &Session, Dossier { draft, action, .. }: &Dossier) -> Markup {
    let Draft {
        agent,
        destination,
        undoes,
        action_hash,
        ..
    } = draft;
    let (language, config) = (session.language, &session.gateway.config);
    let (agent, destination) = (
        config.agents.get(agent),
        config.destinations.get(destination),
    );
    let labels = Some(action.labels.join(", ")).filter(|labels| !labels.is_empty());
    let facts = [
        (
            language.pick("The agent’s labels", "Angaben des Agenten"),
            labels.as_ref(),
        ),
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
    let related = [
        (language.pick("Replies to", "Antwort auf"), action.reply_to),
        (language.pick("Takes back", "Nimmt zurück"), *undoes),
    ];
    html! {
        dl.quiet.facts {
            @for (label, fact) in facts { @if let Some(fact) = fact { dt { (label) } dd { (fact) } } }
            @for (label, other) in related {
                @if let Some(other) = other { dt { (label) } dd { a href={ "/drafts/" (other) } { (language.pick("an earlier draft", "einen früheren Entwurf")) } } }
            }
            dt { (language.pick("Version", "Fassung")) " " (draft.revision) }
            dd { @if let Some(hash) = action_hash { code title=(hash) { (hash.to_string()[..16]) } } }
        }
    }
}
