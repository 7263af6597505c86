//! The kill switch.

use std::time::Duration;

use maud::{Markup, html};
use strum::VariantArray;

use super::Section;
use crate::config::Operation;
use crate::store::{Selection, Switch};
use crate::web::Failure;
use crate::web::parts::{options, with_warning};
use crate::web::session::{Fields, Session};

const STALE: Duration = Duration::from_hours(1);

pub async fn act(session: &Session, fields: &Fields) -> Section {
    let (language, admin) = (session.language, session.admin()?);
    let [tenant, agent, destination, operation] =
        ["tenant", "agent", "destination", "operation"].map(|name| fields.text(name).to_owned());
    let selection = Selection {
        tenant,
        agent,
        destination,
        operation,
    };
    let cancelled =
        |count| html! { (language.pick("Drafts cancelled: ", "Abgebrochene Entwürfe: ")) (count) };
    let result = match fields.text("step") {
        "stop" => {
            let in_flight = admin.stop(selection).await?.in_flight;
            html! {
                (language.pick("Stopped. Sends that had already begun: ", "Angehalten. Bereits begonnene Sendungen: ")) (in_flight.len())
                @for draft in in_flight { a.text href={ "/drafts/" (draft) } { (draft) } }
            }
        }
        "resume" if admin.resume(selection.clone()).await? => {
            html! { (language.pick("Resumed.", "Fortgesetzt.")) }
        }
        "resume" => {
            html! { (language.pick("There is no such stop that you could lift.", "Es gibt keinen solchen Stopp, den Sie aufheben könnten.")) }
        }
        "cancel_stale" => cancelled(admin.cancel(selection, Some(STALE)).await?),
        "cancel_all" => cancelled(admin.cancel(selection, None).await?),
        _ => return Err(Failure::BAD_REQUEST),
    };
    Ok(html! { p.notice.calm role="status" { (result) } })
}

pub async fn page(session: &Session) -> Section {
    let (language, admin, config) = (session.language, session.admin()?, &session.gateway.config);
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
    let form = html! {
        p.lead { (language.pick(
            "Once stopped, nothing more is sent, not even what was approved. Drafts wait until you resume or cancel them.",
            "Nach dem Anhalten wird nichts mehr gesendet, auch nichts Freigegebenes. Entwürfe warten, bis Sie fortsetzen oder sie abbrechen.",
        )) }
        div.choices {
            @for (field, label, choices) in choices.into_iter().filter(|(.., choices)| !choices.is_empty()) {
                label { (label) select name=(field) { option value="" { (language.pick("All", "Alle")) } (options(choices, "")) } }
            }
        }
        div.actions { button #stop.danger name="step" value="stop" { (language.pick("Stop sending", "Versand anhalten")) } }
    };
    Ok(html! {
        @for (switch, waiting) in &admin.stops().await? { (stop(session, switch, *waiting)) }
        div.card { (session.form(&[], form)) }
    })
}

fn stop(session: &Session, switch: &Switch, waiting: i64) -> Markup {
    let language = session.language;
    let buttons = html! {
        div.actions {
            button.primary name="step" value="resume" { (language.pick("Resume", "Fortsetzen")) }
            @if waiting > 0 {
                @let warning = language.pick("They will never be sent, also those that wait for review or are approved.", "Sie werden nie gesendet, auch wenn sie auf Prüfung warten oder freigegeben sind.");
                (with_warning(language.pick("Cancel those over an hour old", "Ältere als eine Stunde abbrechen"), warning, "cancel_stale"))
                (with_warning(language.pick("Cancel all", "Alle abbrechen"), warning, "cancel_all"))
            }
        }
    };
    html! {
        section.card {
            h2 { span.badge.warn { (language.pick("Stopped", "Angehalten")) } " " (language.selection(&switch.selection)) }
            p.lead.muted {
                (session.time(switch.stopped_at)) " · "
                @if switch.cause == Switch::BY_BUDGET { (language.pick("Too many drafts were blocked", "Zu viele Entwürfe wurden blockiert")) " · " }
                (language.pick("Drafts waiting: ", "Wartende Entwürfe: ")) (waiting)
            }
            (session.form(&switch.selection.parts().collect::<Vec<_>>(), buttons))
        }
    }
}
