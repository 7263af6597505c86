//! The way to the identity provider and back.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::header::REFRESH;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use maud::{Markup, html};
use serde::Deserialize;

use super::sign_in::{self, own_page};
use crate::config::Language;
use crate::crypto::random_text;
use crate::operations::Gateway;
use crate::operations::oidc::{Callback, Refusal};
use crate::store::{Errand, PendingApproval};
use crate::web::draft::{self, Typed};
use crate::web::session::{self, Session};
use crate::web::view::View;
use crate::web::{Answer, Failure};

const BROWSER_COOKIE: &str = "pubgate_browser";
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
        Err(refusal) => sign_in::refuse(&gateway, language, "", &next, refusal.into()),
    }
}

/// Answers the decision form with a page that moves on by itself. A redirect would fall under
/// `form-action`, as would each further one at the provider, whose hosts pubgate cannot know.
pub async fn reauthenticate(
    session: &Session,
    jar: CookieJar,
    approval: PendingApproval,
) -> Answer {
    let (language, id, typed) = (
        session.language,
        approval.draft,
        Typed::comment(&approval.comment),
    );
    let (jar, browser) = mark_browser(&session.gateway, jar);
    let url = match session
        .gateway
        .begin_visit(&browser, Errand::Approve(approval))
        .await
    {
        Ok(url) => url,
        Err(refusal) => {
            return draft::refuse(session, id, &View::default(), refusal.into(), &typed).await;
        }
    };
    let title = language.pick("Sign in again to approve", "Zum Freigeben erneut anmelden");
    let content = html! {
        section.card.narrow {
            h1 { (title) }
            a #onward.button href=(url) { (language.pick("Continue", "Weiter")) }
        }
    };
    Ok((
        jar,
        [(REFRESH, format!("0; url={url}"))],
        session.page("/", title, &content).await,
    )
        .into_response())
}

pub async fn callback(
    State(gateway): State<Arc<Gateway>>,
    language: Language,
    session: Result<Session, Response>,
    jar: CookieJar,
    Query(callback): Query<Callback>,
) -> Answer {
    let browser = browser_key(&gateway, &jar).unwrap_or_default();
    let back = match gateway.end_visit(&browser, callback).await {
        Ok(back) => back,
        Err(refusal) if session.is_ok() => return Err(refusal.into()),
        Err(refusal) => return Ok(sign_in::refuse(&gateway, language, "", "", refusal.into())),
    };
    match (&back.visit.errand, session) {
        (Errand::SignIn { next }, _) => Ok(match gateway.sign_in_by_provider(&back).await {
            Ok(token) => sign_in::welcome(&gateway, language, &token, next).await,
            Err(refusal) => sign_in::refuse(&gateway, language, "", next, refusal.into()),
        }),
        (Errand::Approve(_), Err(to_sign_in)) => Ok(to_sign_in),
        (Errand::Approve(approval), Ok(session)) => {
            let (id, view) = (approval.draft, View::default());
            match gateway
                .approve_by_provider(&session.person, &back, approval)
                .await
            {
                Ok(_) => draft::go_on(&session, id, &view).await,
                Err(refusal) => {
                    let typed = if session.person.token == approval.session {
                        &approval.comment
                    } else {
                        ""
                    };
                    draft::refuse(&session, id, &view, refusal.into(), &Typed::comment(typed)).await
                }
            }
        }
    }
}

fn browser_key(gateway: &Gateway, jar: &CookieJar) -> Option<String> {
    session::read_cookie(gateway, jar, BROWSER_COOKIE).filter(|key| key.len() == BROWSER_KEY_LENGTH)
}

/// A browser keeps its key, so that several tabs can be at the provider at once.
fn mark_browser(gateway: &Gateway, jar: CookieJar) -> (CookieJar, String) {
    if let Some(key) = browser_key(gateway, &jar) {
        return (jar, key);
    }
    let key = random_text(BROWSER_KEY_LENGTH);
    (jar.add(session::cookie(gateway, BROWSER_COOKIE, &key)), key)
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        let denial = match refusal {
            Refusal::OtherPerson => Some("oidc_other_person"),
            Refusal::NotFresh => Some("oidc_not_fresh"),
            _ => None,
        };
        let (status, english, german) = match refusal {
            Refusal::Operation(error) => return error.into(),
            Refusal::NoProvider => return Self::NOT_FOUND,
            Refusal::Provider(_) => (
                502,
                "The identity provider cannot be reached, or its answer cannot be used. Try again; pubgate’s log tells an admin more.",
                "Der Anmeldedienst ist nicht erreichbar, oder seine Antwort ist unbrauchbar. Bitte versuchen Sie es erneut. Admins finden Näheres im Log von pubgate.",
            ),
            Refusal::UnknownVisit => (
                400,
                "This sign-in has expired, has been used, or began in another browser. Please start again.",
                "Diese Anmeldung ist abgelaufen, wurde schon benutzt oder in einem anderen Browser begonnen. Bitte beginnen Sie von vorn.",
            ),
            Refusal::Declined(_) => (
                403,
                "The sign-in was cancelled or refused at the identity provider.",
                "Die Anmeldung wurde beim Anmeldedienst abgebrochen oder abgelehnt.",
            ),
            Refusal::NoGroup => (
                403,
                "Your account is in no group that may use pubgate. Ask an admin to add you to one.",
                "Ihr Konto gehört zu keiner Gruppe, die pubgate nutzen darf. Bitte wenden Sie sich an einen Admin.",
            ),
            Refusal::Withheld => (
                403,
                "An admin has revoked your access to pubgate.",
                "Ein Admin hat Ihnen den Zugang zu pubgate entzogen.",
            ),
            Refusal::NameTaken => (
                409,
                "Someone else has your name in pubgate. Change your user name at the identity provider.",
                "Ihr Name ist in pubgate schon vergeben. Bitte ändern Sie Ihren Benutzernamen beim Anmeldedienst.",
            ),
            Refusal::OtherPerson => (
                403,
                "Nothing was approved. Sign in again with the account that began the approval.",
                "Es wurde nichts freigegeben. Bitte melden Sie sich mit dem Konto an, mit dem Sie die Freigabe begonnen haben.",
            ),
            Refusal::NotFresh => (
                403,
                "Nothing was approved. The identity provider did not confirm that you signed in just now.",
                "Es wurde nichts freigegeben. Der Anmeldedienst hat nicht bestätigt, dass Sie sich soeben angemeldet haben.",
            ),
        };
        let error = format!("{:#}", anyhow::Error::new(refusal));
        tracing::warn!(%error, "A sign-in at the identity provider did not count.");
        Self::new(status, english, german).denying(denial)
    }
}
