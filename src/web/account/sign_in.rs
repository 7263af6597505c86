//! Signing in and out.

use std::sync::Arc;

use axum::Form;
use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use maud::{Markup, html};
use serde::Deserialize;

use super::oidc;
use crate::auth::SignedIn;
use crate::config::Language;
use crate::crypto::Token;
use crate::destinations::http::is_loopback;
use crate::operations::{Error, Gateway};
use crate::store::{Principal, Purpose};
use crate::web::session::{self, Posted, SESSION_COOKIE};
use crate::web::{Answer, Failure, layout};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    pub name: String,
    pub password: String,
    next: String,
    step: String,
    code: String,
}

pub async fn form(
    State(gateway): State<Arc<Gateway>>,
    language: Language,
    Query(query): Query<Fields>,
) -> Response {
    page(&gateway, language, "", &query.next, html! {})
}

pub async fn with_password(
    State(gateway): State<Arc<Gateway>>,
    language: Language,
    Form(fields): Form<Fields>,
) -> Response {
    let Fields {
        name,
        password,
        next,
        ..
    } = fields;
    match gateway.auth.sign_in(&name, password).await {
        Ok(SignedIn::Session(token)) => welcome(&gateway, language, &token, &next).await,
        Ok(SignedIn::NeedsCode(step)) => code_page(language, step.expose(), &next, html! {}),
        Err(denied) => {
            let wrong = Failure::new(
                401,
                "The name or the password is wrong.",
                "Name oder Passwort ist falsch.",
            );
            refuse(
                &gateway,
                language,
                &name,
                &next,
                Failure::of_denied(denied, wrong),
            )
        }
    }
}

pub async fn with_code(
    State(gateway): State<Arc<Gateway>>,
    language: Language,
    Form(Fields {
        step, code, next, ..
    }): Form<Fields>,
) -> Response {
    match gateway
        .auth
        .finish_sign_in(&step.as_str().into(), &code)
        .await
    {
        Ok(Some(token)) => welcome(&gateway, language, &token, &next).await,
        Ok(None) => refuse(
            &gateway,
            language,
            "",
            &next,
            Failure::new(
                401,
                "That took too long. Please sign in again.",
                "Das hat zu lange gedauert. Bitte melden Sie sich erneut an.",
            ),
        ),
        Err(denied) => {
            let failure = Failure::of_denied(denied, Error::TotpWrong.into());
            let page = code_page(language, &step, &next, failure.notice(language));
            failure.with_page(page)
        }
    }
}

/// Chats and mail scanners open links by themselves, so it takes a click, unless none of them can reach this address.
pub async fn open_link(
    gateway: State<Arc<Gateway>>,
    language: Language,
    link: Path<String>,
) -> Response {
    if gateway
        .public_url
        .parse()
        .is_ok_and(|url| is_loopback(&url))
    {
        return with_link(gateway, language, link).await;
    }
    let title = language.pick("Sign in", "Anmelden");
    let form = html! {
        form.card.narrow method="post" {
            h1 { (title) }
            p { (language.pick("This link works once.", "Dieser Link gilt nur einmal.")) }
            button.primary { (title) }
        }
    };
    layout::bare(language, title, &form)
}

pub async fn with_link(
    State(gateway): State<Arc<Gateway>>,
    language: Language,
    Path(link): Path<String>,
) -> Response {
    match gateway.auth.sign_in_by_link(&link.as_str().into()).await {
        Ok(token) => welcome(&gateway, language, &token, "").await,
        Err(denied) => refuse(
            &gateway,
            language,
            "",
            "",
            Failure::of_denied(denied, Error::BadToken.into()),
        ),
    }
}

pub async fn sign_out(jar: CookieJar, Posted(session, _): Posted) -> Answer {
    session.gateway.auth.sign_out(&session.token).await?;
    Ok((
        jar.remove(session::cookie(&session.gateway, SESSION_COOKIE, "")),
        Redirect::to("/sign-in"),
    )
        .into_response())
}

/// Gives the browser its session, and notes the language for the person's mail.
pub async fn welcome(
    gateway: &Gateway,
    language: Language,
    session: &Token,
    next: &str,
) -> Response {
    if let Ok(Principal::Person(person)) = gateway.authenticate(session, Purpose::Session).await {
        let _ = gateway
            .store
            .set_preferences(person.id, language, None)
            .await;
    }
    let jar = CookieJar::new().add(session::cookie(gateway, SESSION_COOKIE, session.expose()));
    (jar, Redirect::to(own_page(next))).into_response()
}

pub fn refuse(
    gateway: &Gateway,
    language: Language,
    name: &str,
    next: &str,
    failure: Failure,
) -> Response {
    let page = page(gateway, language, name, next, failure.notice(language));
    failure.with_page(page)
}

/// Keeps a crafted link from sending someone to another site after they sign in.
pub fn own_page(next: &str) -> &str {
    let plain = next
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"/-_".contains(&byte));
    if plain && next.starts_with('/') && !next.starts_with("//") && !next.starts_with("/sign-out") {
        next
    } else {
        "/"
    }
}

pub fn page(
    gateway: &Gateway,
    language: Language,
    name: &str,
    next: &str,
    notice: Markup,
) -> Response {
    let title = language.pick("Sign in", "Anmelden");
    let form = html! {
        form.card.narrow method="post" action="/sign-in" {
            h1 { (title) }
            (notice)
            (oidc::button(gateway, language, next))
            input type="hidden" name="next" value=(own_page(next));
            label { "Name" input name="name" value=(name) required autofocus[gateway.config.oidc.is_none()] autocomplete="username" autocapitalize="none"; }
            label { (language.pick("Password", "Passwort")) input type="password" name="password" required autocomplete="current-password"; }
            button.primary { (title) }
            a #forgotten.aside href="/password" { (language.pick("Forgotten your password?", "Passwort vergessen?")) }
        }
    };
    layout::bare(language, title, &form)
}

fn code_page(language: Language, step: &str, next: &str, notice: Markup) -> Response {
    let title = language.pick("One more step", "Noch ein Schritt");
    let form = html! {
        form.card.narrow method="post" action="/sign-in/code" {
            h1 { (title) }
            (notice)
            input type="hidden" name="step" value=(step);
            input type="hidden" name="next" value=(own_page(next));
            label {
                (language.pick("Code from your authenticator app", "Code aus Ihrer Authenticator-App"))
                input name="code" required autofocus inputmode="numeric" autocomplete="one-time-code";
            }
            button.primary { (language.pick("Sign in", "Anmelden")) }
            p.muted.last { (language.pick("Lost your phone? An admin can remove the app from your account.", "Telefon verloren? Die IT kann die App von Ihrem Konto lösen.")) }
        }
    };
    layout::bare(language, title, &form)
}
