//! A person's own account: mail, password, authenticator app, sessions and language.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::http::header::REFERER;
use axum::response::{IntoResponse, Redirect};
use axum_extra::extract::CookieJar;
use maud::{Markup, PreEscaped, html};
use qrcode::QrCode;
use qrcode::render::svg;

use super::password::new_password_field;
use super::sign_in::own_page;
use crate::config::Language;
use crate::crypto::totp;
use crate::draft::TokenId;
use crate::operations::Gateway;
use crate::store::{Profile, Strength};
use crate::web::parts::{done, roles};
use crate::web::session::{self, Fields, LANGUAGE_COOKIE, Posted, Session};
use crate::web::{Answer, Failure};

pub async fn show(session: Session) -> Answer {
    page(&session, html! {}, None).await
}

pub async fn act(Posted(session, fields): Posted) -> Answer {
    // After a wrong code, the app that has scanned this seed should go on working.
    let seed = session
        .gateway
        .store
        .open_for(session.person.id, fields.text("seed"));
    match carry_out(&session, &fields, seed).await {
        Ok(_) if fields.text("step") == "sign_out_everywhere" => {
            Ok(Redirect::to("/sign-in").into_response())
        }
        Ok(result) => page(&session, done(result), None).await,
        Err(failure) => {
            let page = page(&session, failure.notice(session.language), seed).await?;
            Ok(failure.with_page(page))
        }
    }
}

async fn carry_out(
    session: &Session,
    fields: &Fields,
    seed: Option<totp::Seed>,
) -> Result<&'static str, Failure> {
    let Session {
        gateway,
        person,
        language,
        ..
    } = session;
    let password = fields.text("password").to_owned();
    Ok(match fields.text("step") {
        "mail" => {
            gateway
                .change_email(person, password, fields.text("email"))
                .await?;
            gateway
                .store
                .set_preferences(
                    person.id,
                    *language,
                    Some(fields.text("wants_mail") == "on"),
                )
                .await?;
            language.pick("Saved.", "Gespeichert.")
        }
        "password" => {
            gateway
                .change_password(person, password, fields.text("new_password").to_owned())
                .await?;
            language.pick(
                "Your password is set, and your other sessions have ended.",
                "Ihr Passwort ist gespeichert, und Ihre anderen Sitzungen sind beendet.",
            )
        }
        "app" => {
            gateway
                .enrol_app(
                    person,
                    password,
                    seed.ok_or(Failure::STALE_FORM)?,
                    fields.text("code"),
                )
                .await?;
            language.pick(
                "Your authenticator app is set up.",
                "Ihre Authenticator-App ist eingerichtet.",
            )
        }
        step @ ("end_session" | "sign_out_everywhere") => {
            let only = (step == "end_session")
                .then(|| fields.parse("session").map(TokenId))
                .transpose()?;
            gateway
                .store
                .end_sessions(Some(person.into()), person.id, only)
                .await?;
            language.pick("That session has ended.", "Die Sitzung ist beendet.")
        }
        _ => return Err(Failure::BAD_REQUEST),
    })
}

pub async fn choose_language(
    State(gateway): State<Arc<Gateway>>,
    headers: HeaderMap,
    Path(language): Path<String>,
) -> Answer {
    let language: Language = language.parse().or(Err(Failure::NOT_FOUND))?;
    if let Some(session) = Session::of(&gateway, &headers).await? {
        gateway
            .store
            .set_preferences(session.person.id, language, None)
            .await?;
    }
    let mut cookie = session::cookie(&gateway, LANGUAGE_COOKIE, &language.to_string());
    cookie.make_permanent();
    let from = headers
        .get(REFERER)
        .and_then(|url| url.to_str().ok()?.parse::<url::Url>().ok());
    let back = from.map(|url| {
        format!(
            "{}{}",
            own_page(url.path()),
            &url[url::Position::AfterPath..url::Position::AfterQuery]
        )
    });
    Ok((
        CookieJar::new().add(cookie),
        Redirect::to(back.as_deref().unwrap_or("/")),
    )
        .into_response())
}

async fn page(session: &Session, notice: Markup, seed: Option<totp::Seed>) -> Answer {
    let Session {
        gateway,
        person,
        language,
        ..
    } = session;
    let profile = gateway.store.profile(person.id).await?;
    let title = language.pick("Your account", "Ihr Konto");
    let content = html! {
        div.medium {
            h1 { (title) }
            p.meta { span { (person.name) } span.badges { (roles(*language, &profile.roles)) } }
            (notice)
            (mail(session, &profile))
            @if !profile.is_from_provider {
                section #password.card {
                    h2 { (language.pick("Password", "Passwort")) }
                    (session.form(&[], html! {
                        (current_password(*language, &profile, true))
                        (new_password_field(*language, "new_password"))
                        button name="step" value="password" { (language.pick("Set the password", "Passwort speichern")) }
                    }))
                }
                (app(session, &profile, seed))
            }
            (sessions(session).await?)
        }
    };
    Ok(session.page("/account", title, &content).await)
}

fn current_password(language: Language, profile: &Profile, is_required: bool) -> Markup {
    let label = match is_required {
        true => language.pick("Your current password", "Ihr aktuelles Passwort"),
        false => language.pick(
            "Your password, if you change the address",
            "Ihr Passwort, falls Sie die Adresse ändern",
        ),
    };
    html! { @if profile.has_password { label { (label) input type="password" name="password" required[is_required] autocomplete="current-password"; } } }
}

fn mail(session: &Session, profile: &Profile) -> Markup {
    let language = session.language;
    html! {
        section #mail.card {
            h2 { (language.pick("Notifications", "Benachrichtigungen")) }
            @if session.gateway.config.mail.is_none() {
                p.muted.lead.last { (language.pick("pubgate has no mail server yet. An admin can connect one.", "pubgate hat noch keinen Mailserver. Die IT kann einen anbinden.")) }
            } @else {
                (session.form(&[], html! {
                    label { (language.pick("E-mail address", "E-Mail-Adresse")) input type="email" name="email" value=[&profile.email] autocomplete="email"; }
                    (current_password(language, profile, false))
                    label.check { input type="checkbox" name="wants_mail" checked[profile.wants_mail]; (language.pick("Tell me when drafts wait", "Benachrichtigen, wenn Entwürfe warten")) }
                    button name="step" value="mail" { (language.pick("Save", "Speichern")) }
                }))
            }
        }
    }
}

fn app(session: &Session, profile: &Profile, earlier_seed: Option<totp::Seed>) -> Markup {
    let (language, seed) = (session.language, earlier_seed.unwrap_or_else(rand::random));
    let link = totp::enrolment_link(seed, &profile.name).unwrap_or_default();
    let key = link
        .split(['?', '&'])
        .find_map(|pair| pair.strip_prefix("secret="))
        .unwrap_or_default();
    let picture = || {
        QrCode::new(&link)
            .map(|code| code.render::<svg::Color<'_>>().build())
            .unwrap_or_default()
    };
    html! {
        section #app.card {
            h2 { (language.pick("Authenticator app", "Authenticator-App")) @if profile.has_totp { " " span.badge.good { (language.pick("Set up", "Eingerichtet")) } } }
            p.muted.lead { (language.pick("You need its code to sign in, and to approve consequential drafts, such as payments.", "Ihren Code brauchen Sie zum Anmelden und um Folgenreiches wie Zahlungen freizugeben.")) }
            @if profile.has_totp { p.muted.last { (language.pick("For a new phone, an admin removes it first.", "Für ein neues Telefon muss die IT sie zuerst entfernen.")) } } @else {
                details.fold open[earlier_seed.is_some()] {
                    summary { (language.pick("Set it up", "Einrichten")) }
                    div.qr role="img" aria-label=(language.pick("QR code for the app", "QR-Code für die App")) { (PreEscaped(picture().split_once("?>").map_or("", |(_, svg)| svg))) }
                    p {
                        (language.pick("Scan the code, ", "Scannen Sie den Code, ")) a href=(link) { (language.pick("open the app on this phone", "öffnen Sie die App auf diesem Telefon")) }
                        (language.pick(", or enter this key: ", " oder geben Sie diesen Schlüssel ein: ")) code { (key) }
                    }
                    (session.form(&[("seed", &session.gateway.store.seal_for(profile.id, &seed))], html! {
                        label { (language.pick("The code that the app shows", "Der Code, den die App zeigt")) input name="code" required inputmode="numeric" autocomplete="one-time-code"; }
                        (current_password(language, profile, true))
                        button.primary name="step" value="app" { (language.pick("Confirm", "Bestätigen")) }
                    }))
                }
            }
        }
    }
}

async fn sessions(session: &Session) -> Result<Markup, Failure> {
    let (language, sign_ins) = (
        session.language,
        session.gateway.store.sign_ins(session.person.id).await?,
    );
    Ok(html! {
        section #sessions.card {
            h2 { (language.pick("Sessions", "Sitzungen")) }
            ul.rows {
                @for sign_in in sign_ins {
                    li {
                        div {
                            (match sign_in.strength {
                                Strength::Oidc => language.pick("With the company account", "Mit dem Firmenkonto"),
                                Strength::Link => language.pick("With a link", "Mit einem Link"),
                                _ => language.pick("With the password", "Mit dem Passwort"),
                            })
                            p.muted { (session.exact_time(sign_in.created_at)) " · " (language.pick("ends ", "endet ")) (session.time(sign_in.expires_at)) }
                        }
                        @if sign_in.id == session.person.token { span.badge.good { (language.pick("This one", "Diese Sitzung")) } } @else {
                            (session.form(&[("session", &sign_in.id.to_string())], html! { button.small name="step" value="end_session" { (language.pick("End", "Beenden")) } }))
                        }
                    }
                }
            }
            (session.form(&[], html! { button name="step" value="sign_out_everywhere" { (language.pick("Sign out everywhere", "Überall abmelden")) } }))
        }
    })
}
