//! The signed-in person, and the token that binds a form to their session.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use maud::{Markup, html};

use super::layout::{Denial, Failure};
use super::words::Language;
use crate::crypto::Token;
use crate::operations::{Error, Gateway};
use crate::store::{Person, Principal, Purpose};

const COOKIE: &str = "pubgate_session";

pub struct Session {
    pub person: Person,
    pub language: Language,
    pub token: Token,
    /// Compared in constant time.
    form_token: blake3::Hash,
}

impl Session {
    pub fn form_field(&self) -> Markup {
        html! { input type="hidden" name="csrf" value=(self.form_token); }
    }

    pub fn check_form(&self, given: &str) -> Result<(), Failure> {
        if given
            .parse::<blake3::Hash>()
            .is_ok_and(|given| given == self.form_token)
        {
            return Ok(());
        }
        let text = self.language.pick(
            "This form is out of date. Go back and reload the page.",
            "Dieses Formular ist veraltet. Bitte gehen Sie zurück und laden Sie die Seite neu.",
        );
        Err(Failure::new(self.language, StatusCode::FORBIDDEN, text))
    }

    pub fn failure(&self, error: impl Into<Error>) -> Failure {
        let error = error.into();
        Failure::of(self.language, &error).denying(error.is_denial().then(|| {
            Denial(
                Box::new(Principal::Person(self.person.clone())),
                error.code(),
            )
        }))
    }
}

impl FromRequestParts<Arc<Gateway>> for Session {
    type Rejection = Response;

    async fn from_request_parts(
        parts: &mut Parts,
        gateway: &Arc<Gateway>,
    ) -> Result<Self, Response> {
        let language = Language::of(&parts.headers);
        let to_sign_in = || match parts.uri.path() {
            path if parts.method == Method::GET && path != "/" => {
                Redirect::to(&format!("/sign-in?next={path}")).into_response()
            }
            _ => Redirect::to("/sign-in").into_response(),
        };
        let token = Token::from(
            CookieJar::from_headers(&parts.headers)
                .get(COOKIE)
                .ok_or_else(to_sign_in)?
                .value(),
        );
        match gateway.authenticate(&token, Purpose::Session).await {
            Ok(Principal::Person(person)) => {
                let form_token = gateway
                    .store
                    .fingerprint("form", token.expose().as_bytes())
                    .into();
                Ok(Self {
                    person,
                    language,
                    token,
                    form_token,
                })
            }
            Ok(Principal::Agent(_)) | Err(Error::BadToken) => Err(to_sign_in()),
            Err(error) => Err(Failure::of(language, &error).into_response()),
        }
    }
}

/// `Lax`, so that a link to a draft from a mail or a chat opens signed in.
pub fn cookie(gateway: &Gateway, value: &str) -> Cookie<'static> {
    Cookie::build((COOKIE, value.to_owned()))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(gateway.public_url.starts_with("https:"))
        .build()
}
