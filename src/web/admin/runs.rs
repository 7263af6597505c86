//! Agents' runs, and the timeline of one.

use axum::extract::{Path, Query};
use maud::{Markup, html};
use serde_json::Value;
use uuid::Uuid;

use super::frame;
use crate::config::Language;
use crate::draft::difference::as_text;
use crate::draft::fields::leaves;
use crate::draft::step::{Objection, StepKind};
use crate::operations::runs::{STEPS_A_PAGE, Timeline};
use crate::store::{RecordedStep, Run};
use crate::web::Answer;
use crate::web::parts::{badge, empty, table};
use crate::web::session::Session;

pub const PATH: &str = "/admin/runs";
/// Longer data is folded away.
const SHORT_BYTES: usize = 400;

#[derive(serde::Deserialize)]
pub struct Page {
    #[serde(default)]
    from: u32,
}

pub async fn list(session: Session) -> Answer {
    let (language, runs) = (
        session.language,
        session.gateway.runs(&session.person, None).await?,
    );
    let content = html! {
        @if runs.is_empty() {
            (empty(language.pick("No runs yet", "Noch keine Läufe"), language.pick("They appear once an agent uses pubgate run or pubgate hook.", "Sie erscheinen, sobald ein Agent pubgate run oder pubgate hook verwendet.")))
        } @else {
            div.card { (table(language.pick("Runs", "Läufe"), html! {
                tr { th { (language.pick("Started", "Beginn")) } th { "Agent" } th { (language.pick("Tool calls", "Werkzeugaufrufe")) } th { (language.pick("The model saw", "Das Modell sah")) } th { (language.pick("End", "Ende")) } }
                @for run in &runs {
                    tr {
                        td { a href={ (PATH) "/" (run.id) } { (session.exact_time(run.started_at)) } }
                        td { (run.agent) } td { (run.tool_calls) } td { (seen(language, run)) }
                        td { (run.ending.map_or("–", |ending| language.ending(ending))) }
                    }
                }
            })) }
        }
    };
    frame(&session, PATH, content).await
}

pub async fn show(
    session: Session,
    Path(id): Path<Uuid>,
    Query(Page { from }): Query<Page>,
) -> Answer {
    let language = session.language;
    let Timeline {
        run,
        mut steps,
        drafts,
    } = session.gateway.timeline(&session.person, id, from).await?;
    let next = (steps.len() > STEPS_A_PAGE as usize)
        .then(|| steps.pop())
        .flatten()
        .map(|step| step.at);
    let start = steps.first().filter(|_| from > 0).map(|step| step.at);
    let drafts = drafts.iter().filter(|draft| Some(draft.created_at) >= start && next.is_none_or(|next| draft.created_at < next)).map(|draft| {
        (draft.created_at, html! { div data-step="draft" { a href={ "/drafts/" (draft.id) } { strong { (language.pick("Draft for ", "Entwurf für ")) (draft.destination) } } " " (badge(language, draft.state)) } })
    });
    let mut entries: Vec<_> = steps
        .iter()
        .map(|step| (step.at, one(language, step)))
        .chain(drafts)
        .collect();
    entries.sort_by_key(|(at, _)| *at);
    entries.extend(
        run.ended_at
            .zip(run.ending)
            .filter(|_| next.is_none())
            .map(|(at, ending)| (at, html! { strong #ending { (language.ending(ending)) } })),
    );
    let content = html! {
        section.card {
            h2 { (run.agent) " · " (session.exact_time(run.started_at)) }
            dl.pairs {
                dt { "Sandbox" }
                dd { @match &run.hosts {
                    None => (language.pick("none", "keine")),
                    Some(hosts) => { (language.pick("reaches only the gateway", "erreicht nur das Gateway")) @for host in hosts { ", " (host) } }
                } }
                dt { (language.pick("Tool calls", "Werkzeugaufrufe")) } dd { (run.tool_calls) }
                @if run.cost > 0.0 { dt { (language.pick("Reported cost", "Gemeldete Kosten")) } dd { (amount(language, run.cost)) } }
                dt { (language.pick("The model saw", "Das Modell sah")) } dd #seen { (seen(language, &run)) }
            }
        }
        section.card {
            h2 { (language.pick("Timeline", "Verlauf")) }
            @if steps.is_empty() && run.steps > 0 { p.muted { (language.pick("The steps’ retention period has ended.", "Die Aufbewahrungsfrist der Schritte ist abgelaufen.")) } }
            ol.timeline.steps { @for (at, entry) in entries { li { (entry) time.muted datetime=(at.to_rfc3339()) { (at.with_timezone(&session.gateway.config.time_zone).format("%H:%M:%S")) } } } }
            @if next.is_some() { a href={ "?from=" (from.saturating_add(STEPS_A_PAGE)) } { (language.pick("Later steps", "Spätere Schritte")) } }
        }
    };
    frame(&session, PATH, content).await
}

fn one(language: Language, step: &RecordedStep) -> Markup {
    let erased = (
        String::new(),
        language
            .pick("Its text was erased.", "Der Text wurde gelöscht.")
            .to_owned(),
        Value::Null,
    );
    let (tool, reason, data) = step.text.as_ref().unwrap_or(&erased);
    let kind = match step.kind {
        StepKind::Prompt => "Prompt",
        StepKind::ToolCall => language.pick("Call", "Aufruf"),
        StepKind::ToolResult => language.pick("Result", "Ergebnis"),
        StepKind::Cost => language.pick("Cost", "Kosten"),
        StepKind::Connection => language.pick("Connection", "Verbindung"),
    };
    let line = |(pointer, value): (String, &Value)| match pointer.trim_start_matches('/') {
        "" => as_text(value).to_string(),
        name => format!("{name}: {}", as_text(value)),
    };
    let lines = leaves(data)
        .into_iter()
        .filter(|(_, value)| !value.is_null() && *value != "" && *value != false)
        .map(line)
        .collect::<Vec<_>>()
        .join("\n");
    html! {
        div data-step=(step.kind) data-decision=[step.decision] {
            strong { (kind) } " " (tool) @if let Some(cost) = step.cost { " " (amount(language, cost)) }
            @match step.decision {
                Some(Objection::Deny) => { " " span.badge.bad { (language.pick("Denied", "Verweigert")) } }
                Some(Objection::Ask) => { " " span.badge.warn { (language.pick("The user was asked", "Rückfrage")) } }
                None => {}
            }
            @if lines.len() > SHORT_BYTES { details { summary { (language.pick("Show", "Anzeigen")) } pre { (lines) } } } @else if !lines.is_empty() { pre { (lines) } }
            @if !reason.is_empty() { div.muted.technical { (reason) } }
        }
    }
}

fn seen(language: Language, run: &Run) -> String {
    match run
        .categories
        .keys()
        .map(|category| language.category(category))
        .collect::<Vec<_>>()
    {
        none if none.is_empty() => language
            .pick("no personal data found", "keine Personendaten gefunden")
            .to_owned(),
        categories => categories.join(", "),
    }
}

fn amount(language: Language, cost: f64) -> String {
    format!("{cost:.4}").replace('.', language.pick(".", ","))
}
