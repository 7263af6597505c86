//! People, their roles, and how they sign in. There are no figures on anyone's work.

use maud::{Markup, html};
use strum::VariantArray;

use super::{Section, shown_once};
use crate::config::{DEFAULT_TENANT, Language, Role};
use crate::operations::control::{Admin, Subject};
use crate::operations::people::{NewPerson, password_url};
use crate::store::Profile;
use crate::web::Failure;
use crate::web::parts::{done, options, roles, with_warning};
use crate::web::session::{Fields, Session};

pub async fn act(session: &Session, fields: &Fields) -> Section {
    let (language, admin, name) = (session.language, session.admin()?, fields.text("name"));
    let tenants = [fields.text("tenant").to_owned()];
    match fields.text("step") {
        "invite" => {
            let new = NewPerson {
                name,
                email: Some(fields.text("email")),
                tenants: &tenants,
                roles: &[fields.parse("role")?],
                password_hash: None,
            };
            let user = admin.add_person(new).await?;
            session
                .gateway
                .store
                .set_preferences(user, language, None)
                .await?;
            return link(session, &admin, name).await;
        }
        "link" => return link(session, &admin, name).await,
        "grant" => {
            admin
                .grant(name, &tenants, &[fields.parse("role")?])
                .await?
        }
        "email" => admin.set_email(name, Some(fields.text("email"))).await?,
        "remove_app" => admin.remove_totp(name).await?,
        "sign_out" => admin.sign_out(name).await?,
        step @ ("revoke_role" | "remove") => {
            let role = (step == "revoke_role")
                .then(|| fields.parse("role"))
                .transpose()?;
            if name == session.person.name && role.is_none_or(|role| role == Role::Admin) {
                return Err(Failure::new(
                    400,
                    "Another admin must do that for you.",
                    "Das muss ein anderer Admin für Sie tun.",
                ));
            }
            let revoked = admin
                .revoke(Subject::Person {
                    name,
                    tenant: role.map(|_| tenants[0].as_str()),
                    role,
                })
                .await?;
            return Ok(done(format!(
                "{} {}",
                language.pick(
                    "Revoked. Approvals withdrawn:",
                    "Entzogen. Zurückgezogene Freigaben:"
                ),
                revoked.approvals_withdrawn
            )));
        }
        _ => return Err(Failure::BAD_REQUEST),
    }
    Ok(done(language.pick("Done.", "Erledigt.")))
}

async fn link(session: &Session, admin: &Admin<'_>, name: &str) -> Section {
    let Session {
        gateway, language, ..
    } = session;
    Ok(match admin.password_link(name, gateway.config.mail.is_some()).await? {
        None => done(language.pick("A link to choose a password is on its way by e-mail.", "Ein Link zur Wahl des Passworts ist per E-Mail unterwegs.")),
        Some(token) => shown_once(
            language.pick("Give the person this link, at which they choose a password. It works once.", "Geben Sie der Person diesen Link, über den sie ein Passwort wählt. Er gilt einmal."),
            &password_url(&gateway.public_url, &token),
            language.pick("Copy", "Kopieren"),
        ),
    })
}

pub async fn page(session: &Session) -> Section {
    let (language, admin) = (session.language, session.admin()?);
    let tenants = admin.tenants().await?;
    Ok(html! {
        ul.card.rows.people { @for profile in admin.people().await? { li data-person=(profile.name) { (person(session, &profile, &tenants)) } } }
        section #invite.card {
            h2 { (language.pick("Invite someone", "Jemanden einladen")) }
            (session.form(&[], html! {
                div.choices {
                    label { (language.pick("Name for signing in", "Anmeldename")) input name="name" required maxlength="100" autocomplete="off"; }
                    label { (language.pick("E-mail (optional)", "E-Mail (freiwillig)")) input type="email" name="email" autocomplete="off"; }
                    (role_choice(language, &tenants))
                }
                button.primary name="step" value="invite" { (language.pick("Invite", "Einladen")) }
            }))
        }
    })
}

fn role_choice(language: Language, tenants: &[String]) -> Markup {
    html! {
        label { (language.pick("Role", "Rolle")) select name="role" { (options(Role::VARIANTS.iter().map(|&role| (role, language.role(role))), "")) } }
        @if let [only] = tenants { input type="hidden" name="tenant" value=(only); } @else {
            label { (language.pick("Tenant", "Mandant")) select name="tenant" { (options(tenants.iter().map(|name| (name, name)), DEFAULT_TENANT)) } }
        }
    }
}

fn person(session: &Session, profile: &Profile, tenants: &[String]) -> Markup {
    let (language, name) = (session.language, [("name", profile.name.as_str())]);
    let signs_in = match (
        profile.is_from_provider,
        profile.has_password,
        profile.has_totp,
    ) {
        (true, ..) => language.pick("Company account", "Firmenkonto"),
        (_, true, true) => language.pick("Password and app", "Passwort und App"),
        (_, true, false) => language.pick("Password", "Passwort"),
        (_, false, _) => language.pick("No password yet", "Noch kein Passwort"),
    };
    html! {
        details {
            summary {
                span { strong { (profile.name) } span.text.muted { @if let Some(email) = &profile.email { (email) " · " } (signs_in) } }
                span.badges { (roles(language, &profile.roles)) }
            }
            (session.form(&name, html! {
                div.choices {
                    (role_choice(language, tenants))
                    div.actions {
                        button name="step" value="grant" { (language.pick("Give", "Vergeben")) }
                        button name="step" value="revoke_role" { (language.pick("Revoke", "Entziehen")) }
                    }
                }
            }))
            (session.form(&name, html! {
                div.choices {
                    label { (language.pick("E-mail address", "E-Mail-Adresse")) input type="email" name="email" value=[&profile.email] autocomplete="off"; }
                    div.actions { button name="step" value="email" { (language.pick("Save", "Speichern")) } }
                }
            }))
            (session.form(&name, html! {
                div.actions {
                    @if !profile.is_from_provider { button.small name="step" value="link" { (language.pick("Link for a new password", "Link für neues Passwort")) } }
                    button.small name="step" value="sign_out" { (language.pick("End all sessions", "Alle Sitzungen beenden")) }
                    @if profile.has_totp { (with_warning(language.pick("Remove the app", "App entfernen"), language.pick("The password is then enough to sign in and set up another. Be sure who is asking.", "Danach genügt das Passwort, um sich anzumelden und eine neue einzurichten. Vergewissern Sie sich, wer fragt."), "remove_app")) }
                    (with_warning(language.pick("Remove this person", "Person entfernen"), language.pick("They lose their roles. What they have approved, and has not left, waits for review again.", "Sie verliert ihre Rollen. Was sie freigegeben hat und noch nicht gesendet ist, wartet wieder auf Prüfung."), "remove"))
                }
            }))
        }
    }
}
