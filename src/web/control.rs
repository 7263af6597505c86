//! The kill switch, for admins.

use std::sync::Arc;
use std::time::Duration;

use axum::Form;
use axum::extract::State;
use maud::{Markup, html};
use serde::Deserialize;
use strum::VariantArray;

use super::layout::{self, Failure};
use super::session::Session;
use crate::config::Operation;
use crate::operations::control::Admin;
use crate::operations::{Error, Gateway};
use crate::store::{Selection, Switch};

const STALE: Duration = Duration::from_secs(60 * 60);

#[derive(Deserialize)]
pub struct Order {
    csrf: String,
    step: Step,
    #[serde(flatten)]
    selection: Selection,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Step {
    Stop,
    Resume,
    CancelStale,
    CancelAll,
}

pub async fn show(
    State(gateway): State<Arc<Gateway>>,
    session: Session,
) -> Result<Markup, Failure> {
    page(&gateway, &session, None)
        .await
        .map_err(|error| session.failure(error))
}

pub async fn act(
    State(gateway): State<Arc<Gateway>>,
    session: Session,
    Form(order): Form<Order>,
) -> Result<Markup, Failure> {
    session.check_form(&order.csrf)?;
    let language = session.language;
    let acted = async {
        let admin = Admin::new(&gateway.store, &session.person)?;
        let cancelled = |count| html! { (language.pick("Drafts cancelled: ", "Abgebrochene Entwürfe: ")) (count) };
        let result = match order.step {
            Step::Stop => {
                let in_flight = admin.stop(order.selection).await?.in_flight;
                html! {
                    (language.pick("Stopped. Sends that had already begun: ", "Angehalten. Bereits begonnene Sendungen: ")) (in_flight.len())
                    @for draft in in_flight { a.text href={ "/drafts/" (draft) } { (draft) } }
                }
            }
            Step::Resume if admin.resume(order.selection.clone()).await? => {
                html! { (language.pick("Resumed.", "Fortgesetzt.")) }
            }
            Step::Resume => {
                html! { (language.pick("There is no such stop that you could lift.", "Es gibt keinen solchen Stopp, den Sie aufheben könnten.")) }
            }
            Step::CancelStale => cancelled(admin.cancel(order.selection, Some(STALE)).await?),
            Step::CancelAll => cancelled(admin.cancel(order.selection, None).await?),
        };
        page(&gateway, &session, Some(result)).await
    };
    acted.await.map_err(|error| session.failure(error))
}

async fn page(
    gateway: &Gateway,
    session: &Session,
    result: Option<Markup>,
) -> Result<Markup, Error> {
    let (language, admin) = (
        session.language,
        Admin::new(&gateway.store, &session.person)?,
    );
    let (stops, config) = (admin.stops().await?, &gateway.config);
    let theirs = |(name, tenant): (&String, &String)| {
        admin
            .administers(tenant)
            .then(|| (name.clone(), name.clone()))
    };
    let tenants: Vec<_> = config
        .tenants
        .keys()
        .map(|name| (name, name))
        .filter_map(theirs)
        .collect();
    let choices = [
        (
            "tenant",
            language.pick("Tenant", "Mandant"),
            if tenants.len() > 1 {
                tenants
            } else {
                Vec::new()
            },
        ),
        (
            "agent",
            "Agent",
            config
                .agents
                .iter()
                .map(|(name, agent)| (name, &agent.tenant))
                .filter_map(theirs)
                .collect(),
        ),
        (
            "destination",
            language.pick("Destination", "Ziel"),
            config
                .destinations
                .iter()
                .map(|(name, destination)| (name, &destination.tenant))
                .filter_map(theirs)
                .collect(),
        ),
        (
            "operation",
            language.pick("Operation", "Vorgang"),
            Operation::VARIANTS
                .iter()
                .map(|&operation| {
                    (
                        operation.to_string(),
                        language.operation(operation).to_owned(),
                    )
                })
                .collect(),
        ),
    ];
    let title = language.pick("Kill switch", "Not-Aus");
    let content = html! {
        a.back href="/" { "← " (language.pick("To review", "Zu prüfen")) }
        h1 { (title) }
        @if let Some(result) = result { p.notice.calm role="status" { (result) } }
        @for (switch, waiting) in &stops { (stop(session, switch, *waiting)) }
        form.card method="post" action="/control" {
            (session.form_field())
            p.lead { (language.pick(
                "Once stopped, nothing more is sent, not even what was approved. Drafts wait until you resume or cancel them.",
                "Nach dem Anhalten wird nichts mehr gesendet, auch nichts Freigegebenes. Entwürfe warten, bis Sie fortsetzen oder sie abbrechen.",
            )) }
            div.choices {
                @for (field, label, options) in choices.into_iter().filter(|(.., options)| !options.is_empty()) {
                    label {
                        (label)
                        select name=(field) {
                            option value="" { (language.pick("All", "Alle")) }
                            @for (value, name) in options { option value=(value) { (name) } }
                        }
                    }
                }
            }
            div.actions { button #stop.danger name="step" value="stop" { (language.pick("Stop sending", "Versand anhalten")) } }
        }
    };
    Ok(layout::page(language, Some(session), title, &content))
}

fn stop(session: &Session, switch: &Switch, waiting: i64) -> Markup {
    let language = session.language;
    html! {
        form.card method="post" action="/control" {
            (session.form_field())
            @for (field, name) in switch.selection.parts() { input type="hidden" name=(field) value=(name); }
            h2 { span.badge.warn { (language.pick("Stopped", "Angehalten")) } " " (language.selection(&switch.selection)) }
            p.lead.muted {
                (language.time(switch.stopped_at)) " · "
                @if switch.cause == Switch::BY_BUDGET { (language.pick("Too many drafts were blocked", "Zu viele Entwürfe wurden blockiert")) " · " }
                (language.pick("Drafts waiting: ", "Wartende Entwürfe: ")) (waiting)
            }
            div.actions {
                button.primary name="step" value="resume" { (language.pick("Resume", "Fortsetzen")) }
                @if waiting > 0 {
                    button name="step" value="cancel_stale" { (language.pick("Cancel those over an hour old", "Ältere als eine Stunde abbrechen")) }
                    button name="step" value="cancel_all" { (language.pick("Cancel all", "Alle abbrechen")) }
                }
            }
        }
    }
}
