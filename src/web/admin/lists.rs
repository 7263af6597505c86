//! What passes without a review: names by place, values that only look like secrets, and the config's own lists.

use maud::{Markup, html};

use super::Section;
use crate::operations::control::Admin;
use crate::policy::AllowedName;
use crate::web::Failure;
use crate::web::parts::{done, options};
use crate::web::session::{Fields, Session};

pub async fn act(session: &Session, fields: &Fields) -> Section {
    let (language, admin) = (session.language, session.admin()?);
    match fields.text("step") {
        "add" => {
            let (place, value) = (fields.text("place"), fields.text("value").trim());
            let (destination, channel) = place
                .split_once('/')
                .map_or((place, None), |(destination, channel)| {
                    (destination, Some(channel))
                });
            admin
                .allow_name(
                    &session.gateway,
                    destination,
                    channel,
                    fields.text("kind"),
                    value,
                )
                .await?;
        }
        "remove" => admin.disallow_name(fields.parse("entry")?).await?,
        "disallow" => admin.disallow(fields.parse("fingerprint")?).await?,
        _ => return Err(Failure::BAD_REQUEST),
    }
    Ok(done(language.pick(
        "Saved. Waiting drafts are checked again.",
        "Gespeichert. Wartende Entwürfe werden neu bewertet.",
    )))
}

pub async fn page(session: &Session) -> Section {
    let (language, admin) = (session.language, session.admin()?);
    let remove = |step| html! { button.small name="step" value=(step) { (language.pick("Remove", "Entfernen")) } };
    let (names, allowances) = (admin.allowed_names().await?, admin.allowances().await?);
    Ok(html! {
        section #names.card {
            h2 { (language.pick("Names and contact details", "Namen und Kontaktdaten")) }
            p.muted.lead { (language.pick("These hold no draft in the place named, such as a press contact on the blog.", "Diese halten am genannten Ort keinen Entwurf an, etwa der Pressekontakt im Blog.")) }
            @if !names.is_empty() {
                ul.rows {
                    @for listed in names {
                        @let AllowedName { destination, channel, kind, value, .. } = &listed.name;
                        li {
                            div {
                                strong.long { (value) }
                                p.muted { (language.kind(kind).unwrap_or(kind)) " · " (destination) @if let Some(channel) = channel { " / " (channel) } " · " (session.time(listed.since)) }
                            }
                            (session.form(&[("entry", &listed.id.to_string())], remove("remove")))
                        }
                    }
                }
            }
            (new_name(session, &admin))
        }
        @if let Some(allowances) = allowances {
            section #allowances.card {
                h2 { (language.pick("False alarms", "Fehlalarme")) }
                p.muted.lead.last[allowances.is_empty()] {
                    (language.pick("Values that only look like secrets. They are added under ", "Werte, die nur wie Zugangsdaten aussehen. Hinzu kommen sie unter "))
                    a href="/admin/secrets" { (language.pick("Secrets to replace", "Zugangsdaten erneuern")) } "."
                }
                @if !allowances.is_empty() {
                    ul.rows {
                        @for allowance in allowances {
                            li {
                                div { span.long { (allowance.reason) } p.muted { code { (allowance.fingerprint) } " · " (language.pick("ends ", "endet ")) (session.time(allowance.expires_at)) } }
                                (session.form(&[("fingerprint", &allowance.fingerprint.to_string())], remove("disallow")))
                            }
                        }
                    }
                }
            }
        }
        (from_config(session, &admin))
    })
}

fn new_name(session: &Session, admin: &Admin<'_>) -> Markup {
    let Session {
        gateway, language, ..
    } = session;
    let theirs = gateway
        .destinations
        .iter()
        .filter(|(name, _)| admin.administers(&gateway.config.destinations[*name].tenant));
    let places = theirs
        .flat_map(|(name, destination)| destination.lanes(name))
        .map(|lane| (lane.to_string(), lane.to_string()));
    let kinds = AllowedName::KINDS.map(|kind| (kind, language.kind(kind).unwrap_or(kind)));
    session.form(&[], html! {
        div.choices {
            label { (language.pick("Value", "Wert")) input name="value" required maxlength="200" autocomplete="off"; }
            label { (language.pick("Kind", "Art")) select name="kind" { (options(kinds, "")) } }
            label { (language.pick("Place", "Ort")) select name="place" { (options(places, "")) } }
            div.actions { button name="step" value="add" { (language.pick("Allow", "Erlauben")) } }
        }
    })
}

fn from_config(session: &Session, admin: &Admin<'_>) -> Markup {
    let (language, config) = (session.language, &session.gateway.config);
    let is_theirs = |owner: Option<(&str, &str)>| match owner {
        None => true,
        Some(("agents", name)) => admin.administers(&config.agents[name].tenant),
        Some(("destinations", name)) => admin.administers(&config.destinations[name].tenant),
        Some((_, tenant)) => admin.administers(tenant),
    };
    let mut lists = Vec::new();
    for (owner, policy) in config.policies().filter(|(owner, _)| is_theirs(*owner)) {
        let table = owner.map_or_else(
            || "policy".to_owned(),
            |(section, name)| format!("{section}.{name}.policy"),
        );
        let entries = [
            ("allow", Some(&policy.allow)),
            ("allowed_values", Some(&policy.allowed_values)),
            ("link_hosts", policy.link_hosts.as_ref()),
        ];
        lists.extend(entries.into_iter().filter_map(|(key, list)| {
            Some((
                format!("{table}.{key}"),
                list.filter(|list| !list.is_empty())?.join(", "),
            ))
        }));
    }
    html! {
        @if !lists.is_empty() {
            section.card {
                h2 { (language.pick("From the config file", "Aus der Konfigurationsdatei")) }
                dl.pairs { @for (key, list) in lists { dt { code { (key) } } dd.text { (list) } } }
            }
        }
    }
}
