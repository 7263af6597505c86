//! Signing in and out.

use std::sync::Arc;

use axum::Form;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use maud::{Markup, html};
use serde::Deserialize;

use super::layout::{self, Failure};
use super::oidc;
use super::session::{self, Session};
use super::words::Language;
use crate::auth::Denied;
use crate::crypto::Token;
use crate::operations::Gateway;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    name: String,
    password: String,
    next: String,
    csrf: String,
}

pub async fn form(
    State(gateway): State<Arc<Gateway>>,
    language: Language,
    Query(query): Query<Fields>,
) -> Markup {
    page(&gateway, language, "", &query.next, None)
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
    let wrong = language.pick(
        "The name or the password is wrong.",
        "Name oder Passwort ist falsch.",
    );
    conclude(
        &gateway,
        language,
        gateway.auth.sign_in(&name, password).await,
        &name,
        &next,
        wrong,
    )
}

/// Chats and mail scanners open links by themselves, so it takes a click, unless none of them can
/// reach this address.
pub async fn open_link(
    gateway: State<Arc<Gateway>>,
    language: Language,
    link: Path<String>,
) -> Response {
    if ["http://127.0.0.1:", "http://localhost:", "http://[::1]:"]
        .iter()
        .any(|local| gateway.public_url.starts_with(local))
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
    layout::page(language, None, title, &form).into_response()
}

pub async fn with_link(
    State(gateway): State<Arc<Gateway>>,
    language: Language,
    Path(link): Path<String>,
) -> Response {
    let spent = language.pick(
        "This link has been used or has expired. An admin can make a new one with “pubgate user link”.",
        "Dieser Link wurde schon benutzt oder ist abgelaufen. Einen neuen gibt es mit „pubgate user link“.",
    );
    conclude(
        &gateway,
        language,
        gateway.auth.sign_in_by_link(&link.as_str().into()).await,
        "",
        "",
        spent,
    )
}

pub async fn sign_out(
    State(gateway): State<Arc<Gateway>>,
    session: Session,
    jar: CookieJar,
    Form(fields): Form<Fields>,
) -> Result<Response, Failure> {
    session.check_form(&fields.csrf)?;
    gateway
        .auth
        .sign_out(&session.token)
        .await
        .map_err(|error| session.failure(error))?;
    Ok((
        jar.remove(session::cookie(&gateway, "")),
        Redirect::to("/sign-in"),
    )
        .into_response())
}

fn conclude(
    gateway: &Gateway,
    language: Language,
    result: Result<Token, Denied>,
    name: &str,
    next: &str,
    wrong: &str,
) -> Response {
    let (status, problem) = match result {
        Ok(token) => {
            return (
                CookieJar::new().add(session::cookie(gateway, token.expose())),
                Redirect::to(own_page(next)),
            )
                .into_response();
        }
        Err(Denied::Store(error)) => return Failure::of(language, &error.into()).into_response(),
        Err(Denied::Wrong) => (StatusCode::UNAUTHORIZED, wrong),
        Err(Denied::Throttled) => (
            StatusCode::TOO_MANY_REQUESTS,
            language.pick(
                "Too many wrong tries. Wait 15 minutes.",
                "Zu viele Fehlversuche. Bitte warten Sie 15 Minuten.",
            ),
        ),
    };
    (status, page(gateway, language, name, next, Some(problem))).into_response()
}

/// Keeps a crafted link from sending someone to another site after they sign in.
pub fn own_page(next: &str) -> &str {
    let plain = next
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"/-".contains(&byte));
    if plain && next.starts_with('/') && !next.starts_with("//") {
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
    problem: Option<&str>,
) -> Markup {
    let title = language.pick("Sign in", "Anmelden");
    let form = html! {
        form.card.narrow method="post" action="/sign-in" {
            h1 { (title) }
            @if let Some(problem) = problem { p.notice.bad role="alert" { (problem) } }
            (oidc::button(gateway, language, next))
            input type="hidden" name="next" value=(own_page(next));
            label { "Name" input name="name" value=(name) required autofocus[gateway.config.oidc.is_none()] autocomplete="username" autocapitalize="none"; }
            label { (language.pick("Password", "Passwort")) input type="password" name="password" required autocomplete="current-password"; }
            button.primary { (title) }
        }
    };
    layout::page(language, None, title, &form)
}
