//! The way to the identity provider and back.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::http::header::REFRESH;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use maud::{Markup, html};
use serde::Deserialize;

use super::decide;
use super::layout::{self, Denial, Failure};
use super::session::{self, Session};
use super::sign_in::{self, own_page};
use super::words::Language;
use crate::crypto::random_text;
use crate::operations::Gateway;
use crate::operations::oidc::{Callback, Refusal};
use crate::store::{Errand, PendingApproval, Principal};

pub const START_PATH: &str = "/oidc/start";
const BROWSER_KEY_LENGTH: usize = 40;

#[derive(Deserialize)]
pub struct Start {
    #[serde(default)]
    next: String,
}

/// A link, since `form-action` would stop a form's redirect to the provider. It names the public
/// address, since the cookie must be set where the provider sends the browser back to.
pub fn button(gateway: &Gateway, language: Language, next: &str) -> Markup {
    html! {
        @if let Some(oidc) = &gateway.config.oidc {
            a #oidc.button href={ (gateway.public_url) (START_PATH) "?next=" (own_page(next)) } {
                (oidc.label.as_deref().unwrap_or(language.pick("Sign in with your company account", "Mit Firmenkonto anmelden")))
            }
        }
    }
}

pub async fn start(
    State(gateway): State<Arc<Gateway>>,
    language: Language,
    jar: CookieJar,
    Query(Start { next }): Query<Start>,
) -> Response {
    let (jar, browser) = mark_browser(&gateway, jar);
    let errand = Errand::SignIn {
        next: own_page(&next).to_owned(),
    };
    match gateway.begin_visit(&browser, errand).await {
        Ok(url) => (jar, Redirect::to(url.as_str())).into_response(),
        Err(refusal) => refuse_sign_in(&gateway, language, &next, refusal),
    }
}

/// Answers the decision form with a page that moves on by itself. A redirect would fall under
/// `form-action`, as would each further one at the provider, whose hosts pubgate cannot know.
pub async fn reauthenticate(
    gateway: &Gateway,
    session: &Session,
    jar: CookieJar,
    approval: PendingApproval,
) -> Result<Response, Failure> {
    let (language, draft, typed) = (session.language, approval.draft, approval.comment.clone());
    let (jar, browser) = mark_browser(gateway, jar);
    let url = match gateway
        .begin_visit(&browser, Errand::Approve(approval))
        .await
    {
        Ok(url) => url,
        Err(refusal) => {
            let failure = approval_failure(session, refusal);
            return decide::refuse(gateway, session, draft, failure, &typed).await;
        }
    };
    let title = language.pick("Sign in again to approve", "Zum Freigeben erneut anmelden");
    let content = html! {
        section.card.narrow { h1 { (title) } a #onward.button href=(url) { (language.pick("Continue", "Weiter")) } }
    };
    let page = layout::page(language, Some(session), title, &content);
    Ok((jar, [(REFRESH, format!("0; url={url}"))], page).into_response())
}

pub async fn callback(
    State(gateway): State<Arc<Gateway>>,
    language: Language,
    session: Result<Session, Response>,
    jar: CookieJar,
    Query(callback): Query<Callback>,
) -> Result<Response, Failure> {
    let browser = browser_key(&gateway, &jar).unwrap_or_default();
    let back = match gateway.end_visit(&browser, callback).await {
        Ok(back) => back,
        Err(refusal) if session.is_ok() => return Err(failure(language, refusal)),
        Err(refusal) => return Ok(refuse_sign_in(&gateway, language, "", refusal)),
    };
    match &back.visit.errand {
        Errand::SignIn { next } => Ok(match gateway.sign_in_by_provider(&back).await {
            Ok(token) => {
                let jar = jar.add(session::cookie(&gateway, token.expose()));
                (jar, Redirect::to(next)).into_response()
            }
            Err(refusal) => refuse_sign_in(&gateway, language, next, refusal),
        }),
        Errand::Approve(approval) => {
            let session = match session {
                Ok(session) => session,
                Err(to_sign_in) => return Ok(to_sign_in),
            };
            let (person, id) = (&session.person, approval.draft);
            match gateway.approve_by_provider(person, &back, approval).await {
                Ok(draft) => decide::conclude(&gateway, &session, id, Ok(draft), "").await,
                Err(refusal) => {
                    let is_own = person.token == approval.session;
                    let typed = if is_own { &approval.comment } else { "" };
                    let failure = approval_failure(&session, refusal);
                    decide::refuse(&gateway, &session, id, failure, typed).await
                }
            }
        }
    }
}

/// The prefix keeps a neighbouring subdomain from planting the cookie.
fn cookie_name(gateway: &Gateway) -> &'static str {
    if gateway.public_url.starts_with("https:") {
        "__Host-pubgate_browser"
    } else {
        "pubgate_browser"
    }
}

fn browser_key(gateway: &Gateway, jar: &CookieJar) -> Option<String> {
    let key = jar.get(cookie_name(gateway))?.value();
    (key.len() == BROWSER_KEY_LENGTH).then(|| key.to_owned())
}

/// A browser keeps its key, so that several tabs can be at the provider at once.
fn mark_browser(gateway: &Gateway, jar: CookieJar) -> (CookieJar, String) {
    if let Some(key) = browser_key(gateway, &jar) {
        return (jar, key);
    }
    let key = random_text(BROWSER_KEY_LENGTH);
    let mut cookie = session::cookie(gateway, &key);
    cookie.set_name(cookie_name(gateway));
    (jar.add(cookie), key)
}

fn refuse_sign_in(gateway: &Gateway, language: Language, next: &str, refusal: Refusal) -> Response {
    let failure = failure(language, refusal);
    let page = sign_in::page(gateway, language, "", next, Some(failure.text));
    failure.with_page(page)
}

fn approval_failure(session: &Session, refusal: Refusal) -> Failure {
    let code = match refusal {
        Refusal::Operation(error) => return session.failure(error),
        Refusal::OtherPerson => Some("oidc_other_person"),
        Refusal::NotFresh => Some("oidc_not_fresh"),
        _ => None,
    };
    let caller = || Box::new(Principal::Person(session.person.clone()));
    failure(session.language, refusal).denying(code.map(|code| Denial(caller(), code)))
}

fn failure(language: Language, refusal: Refusal) -> Failure {
    let (status, english, german) = match &refusal {
        Refusal::Operation(error) => return Failure::of(language, error),
        Refusal::NoProvider => return Failure::not_found(language),
        Refusal::Provider(_) => (
            StatusCode::BAD_GATEWAY,
            "The identity provider cannot be reached, or its answer cannot be used. Try again; pubgate’s log tells an admin more.",
            "Der Anmeldedienst ist nicht erreichbar, oder seine Antwort ist unbrauchbar. Bitte versuchen Sie es erneut. Admins finden Näheres im Log von pubgate.",
        ),
        Refusal::UnknownVisit => (
            StatusCode::BAD_REQUEST,
            "This sign-in has expired, has been used, or began in another browser. Please start again.",
            "Diese Anmeldung ist abgelaufen, wurde schon benutzt oder in einem anderen Browser begonnen. Bitte beginnen Sie von vorn.",
        ),
        Refusal::Declined(_) => (
            StatusCode::FORBIDDEN,
            "The sign-in was cancelled or refused at the identity provider.",
            "Die Anmeldung wurde beim Anmeldedienst abgebrochen oder abgelehnt.",
        ),
        Refusal::NoGroup => (
            StatusCode::FORBIDDEN,
            "Your account is in no group that may use pubgate. Ask an admin to add you to one.",
            "Ihr Konto gehört zu keiner Gruppe, die pubgate nutzen darf. Bitte wenden Sie sich an einen Admin.",
        ),
        Refusal::Withheld => (
            StatusCode::FORBIDDEN,
            "An admin has revoked your access to pubgate.",
            "Ein Admin hat Ihnen den Zugang zu pubgate entzogen.",
        ),
        Refusal::NameTaken => (
            StatusCode::CONFLICT,
            "Someone else has your name in pubgate. Change your user name at the identity provider.",
            "Ihr Name ist in pubgate schon vergeben. Bitte ändern Sie Ihren Benutzernamen beim Anmeldedienst.",
        ),
        Refusal::OtherPerson => (
            StatusCode::FORBIDDEN,
            "Nothing was approved. Sign in again with the account that began the approval.",
            "Es wurde nichts freigegeben. Bitte melden Sie sich mit dem Konto an, mit dem Sie die Freigabe begonnen haben.",
        ),
        Refusal::NotFresh => (
            StatusCode::FORBIDDEN,
            "Nothing was approved. The identity provider did not confirm that you signed in just now.",
            "Es wurde nichts freigegeben. Der Anmeldedienst hat nicht bestätigt, dass Sie sich soeben angemeldet haben.",
        ),
    };
    let error = format!("{:#}", anyhow::Error::new(refusal));
    tracing::warn!(%error, "A sign-in at the identity provider did not count.");
    Failure::new(language, status, language.pick(english, german))
}
