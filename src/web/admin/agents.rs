//! Agents and their tokens.

use std::time::Duration;

use maud::{Markup, html};

use super::{Section, shown_once};
use crate::config::{AgentConfig, DEFAULT_TENANT};
use crate::draft::TokenId;
use crate::operations::control::Subject;
use crate::store::TokenInfo;
use crate::web::Failure;
use crate::web::parts::{done, empty, options, with_warning};
use crate::web::session::{Fields, Session};

const LIFETIMES_IN_DAYS: [u16; 3] = [30, 90, 365];

pub async fn act(session: &Session, fields: &Fields) -> Section {
    let (language, admin) = (session.language, session.admin()?);
    let token = match fields.text("step") {
        "create" => {
            let days = fields
                .parse("days")
                .ok()
                .filter(|days| LIFETIMES_IN_DAYS.contains(days))
                .ok_or(Failure::BAD_REQUEST)?;
            admin
                .create_token(
                    fields.text("agent"),
                    Duration::from_hours(24 * u64::from(days)),
                )
                .await?
        }
        "rotate" => admin.rotate_token(TokenId(fields.parse("token")?)).await?,
        step @ ("revoke_token" | "revoke_agent") => {
            let subject = if step == "revoke_agent" {
                Subject::Agent(fields.text("agent"))
            } else {
                Subject::Token(TokenId(fields.parse("token")?))
            };
            let cancelled = admin.revoke(subject).await?.drafts_cancelled;
            return Ok(done(format!(
                "{} {cancelled}",
                language.pick(
                    "Revoked. Drafts cancelled:",
                    "Entzogen. Abgebrochene Entwürfe:"
                )
            )));
        }
        _ => return Err(Failure::BAD_REQUEST),
    };
    let text = language.pick(
        "This is the new token. It cannot be shown again.",
        "Das ist das neue Token. Es lässt sich nicht noch einmal anzeigen.",
    );
    Ok(shown_once(
        text,
        token.expose(),
        language.pick("Copy", "Kopieren"),
    ))
}

pub async fn page(session: &Session) -> Section {
    let (language, admin) = (session.language, session.admin()?);
    let tokens = admin.agent_tokens().await?;
    let agents: Vec<_> = session
        .gateway
        .config
        .agents
        .iter()
        .filter(|(_, agent)| admin.administers(&agent.tenant))
        .collect();
    Ok(html! {
        @if agents.is_empty() { (empty(language.pick("No agents", "Keine Agenten"), language.pick("Agents are named in the config file.", "Agenten stehen in der Konfigurationsdatei."))) }
        @for (name, settings) in agents { (agent(session, name, settings, &tokens)) }
    })
}

fn agent(session: &Session, name: &str, settings: &AgentConfig, tokens: &[TokenInfo]) -> Markup {
    let language = session.language;
    let (own, delegated): (Vec<_>, Vec<_>) = tokens
        .iter()
        .filter(|token| token.holder == name && token.tenant.as_ref() == Some(&settings.tenant))
        .partition(|token| token.delegated_from.is_none());
    let destinations: Vec<_> = settings
        .scopes
        .iter()
        .map(|scope| scope.destination.as_str())
        .collect();
    let lifetimes =
        LIFETIMES_IN_DAYS.map(|days| (days, format!("{days} {}", language.pick("days", "Tage"))));
    html! {
        section.card data-agent=(name) {
            h2 {
                (name)
                @if settings.tenant != DEFAULT_TENANT { " " span.badge.calm { (settings.tenant) } }
                @if settings.shadow { " " span.badge.calm { (language.pick("Rehearsal", "Probelauf")) } }
            }
            p.muted.lead {
                (language.pick("May write to: ", "Darf schreiben an: ")) (destinations.join(", "))
                @if let Some(owner) = &settings.owner { " · " (language.pick("Owner: ", "Verantwortlich: ")) (owner) }
                @if let Some(version) = &settings.version { " · Version " (version) }
                @if !delegated.is_empty() { " · " (language.pick("Delegated tokens: ", "Delegierte Tokens: ")) (delegated.len()) }
            }
            @if !own.is_empty() { ul.rows { @for entry in &own { li { (token(session, entry)) } } } }
            (session.form(&[("agent", name)], html! {
                div.actions {
                    select.small name="days" aria-label=(language.pick("Valid for", "Gültig für")) { (options(lifetimes, "365")) }
                    button.small name="step" value="create" { (language.pick("New token", "Neues Token")) }
                    @if !own.is_empty() || settings.database_role.is_some() {
                        (with_warning(language.pick("Revoke all access", "Zugang ganz entziehen"), language.pick("All of its tokens end, and its waiting drafts are cancelled.", "Alle Tokens enden, und wartende Entwürfe werden abgebrochen."), "revoke_agent"))
                    }
                }
            }))
        }
    }
}

fn token(session: &Session, token: &TokenInfo) -> Markup {
    let (language, id) = (session.language, token.id.to_string());
    html! {
        div {
            "Token " code title=(id) { "…" (id[id.len() - 8..]) }
            p.muted {
                @match token.last_used_at {
                    Some(time) => { (language.pick("Last used ", "Zuletzt benutzt ")) (session.time(time)) }
                    None => (language.pick("Never used", "Nie benutzt")),
                }
                @if let Some(time) = token.expires_at { " · " (language.pick("ends ", "endet ")) (session.time(time)) }
            }
        }
        (session.form(&[("token", &id)], html! {
            div.actions {
                (with_warning(language.pick("Replace", "Austauschen"), language.pick("You get a new one. This one works for another hour, and its drafts carry on.", "Sie erhalten ein neues. Dieses gilt noch eine Stunde, und seine Entwürfe laufen weiter."), "rotate"))
                (with_warning(language.pick("Revoke", "Entziehen"), language.pick("It ends at once, and its waiting drafts are cancelled.", "Es endet sofort, und seine wartenden Entwürfe werden abgebrochen."), "revoke_token"))
            }
        }))
    }
}
