//! The signed-in person, their language, and the token that binds a form to their session.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::HeaderMap;
use axum::http::header::{ACCEPT_LANGUAGE, CONTENT_LENGTH};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::cookie::{Cookie, CookieJar, SameSite};
use maud::{Markup, html};

use super::{Failure, layout};
use crate::config::Language;
use crate::crypto::Token;
use crate::operations::control::Admin;
use crate::operations::{Error, Gateway};
use crate::store::{Person, Principal, Purpose};

pub const SESSION_COOKIE: &str = "pubgate_session";
pub const LANGUAGE_COOKIE: &str = "pubgate_language";

/// Of a form from someone who is not signed in.
const MOST_KEPT_BYTES: usize = 1 << 20;

pub struct Session {
    pub gateway: Arc<Gateway>,
    pub person: Person,
    pub language: Language,
    pub token: Token,
    /// Compared in constant time.
    form_token: blake3::Hash,
}

impl Session {
    /// `None` if nobody is signed in.
    pub async fn of(gateway: &Arc<Gateway>, headers: &HeaderMap) -> Result<Option<Self>, Error> {
        let Some(token) = read_cookie(gateway, &CookieJar::from_headers(headers), SESSION_COOKIE)
        else {
            return Ok(None);
        };
        let token = Token::from(token.as_str());
        match gateway.authenticate(&token, Purpose::Session).await {
            Ok(Principal::Person(person)) => Ok(Some(Self {
                form_token: gateway
                    .store
                    .fingerprint("form", token.expose().as_bytes())
                    .into(),
                language: language_of(gateway, headers),
                gateway: Arc::clone(gateway),
                person,
                token,
            })),
            Ok(Principal::Agent(_)) | Err(Error::BadToken) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn admin(&self) -> Result<Admin<'_>, Error> {
        Admin::new(&self.gateway.store, &self.person)
    }

    pub fn principal(&self) -> Principal {
        Principal::Person(self.person.clone())
    }

    pub fn form_field(&self) -> Markup {
        html! { input type="hidden" name="csrf" value=(self.form_token); }
    }
}

impl FromRequestParts<Arc<Gateway>> for Session {
    type Rejection = Response;

    async fn from_request_parts(
        parts: &mut Parts,
        gateway: &Arc<Gateway>,
    ) -> Result<Self, Response> {
        let session = Self::of(gateway, &parts.headers)
            .await
            .map_err(|error| Failure::from(error).into_response())?;
        session.ok_or_else(|| match parts.uri.path() {
            "/" => Redirect::to("/sign-in").into_response(),
            path => Redirect::to(&format!("/sign-in?next={path}")).into_response(),
        })
    }
}

/// A form from this session's own page.
pub struct Posted(pub Session, pub Fields);

pub struct Fields(pub Vec<(String, String)>);

impl Fields {
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0
            .iter()
            .filter(move |(field, _)| field == name)
            .map(|(_, value)| value.as_str())
    }

    /// Empty if it is not there.
    pub fn text<'a>(&'a self, name: &'a str) -> &'a str {
        self.all(name).next().unwrap_or_default()
    }

    pub fn parse<T: std::str::FromStr>(&self, name: &str) -> Result<T, Failure> {
        self.text(name).parse().or(Err(Failure::BAD_REQUEST))
    }
}

impl FromRequest<Arc<Gateway>> for Posted {
    type Rejection = Response;

    async fn from_request(request: Request, gateway: &Arc<Gateway>) -> Result<Self, Response> {
        let (mut parts, body) = request.into_parts();
        let length: Option<usize> = parts
            .headers
            .get(CONTENT_LENGTH)
            .and_then(|length| length.to_str().ok()?.parse().ok());
        let session = match Session::from_request_parts(&mut parts, gateway).await {
            Err(refusal)
                if length.is_none_or(|length| length > MOST_KEPT_BYTES)
                    || !refusal.status().is_redirection() =>
            {
                return Err(refusal);
            }
            session => session,
        };
        let (language, path) = (
            language_of(gateway, &parts.headers),
            parts.uri.path().to_owned(),
        );
        let body = Bytes::from_request(Request::from_parts(parts, body), gateway)
            .await
            .map_err(IntoResponse::into_response)?;
        let fields = url::form_urlencoded::parse(&body)
            .map(|(name, value)| (name.into_owned(), value.replace("\r\n", "\n")));
        let fields = Fields(fields.collect());
        let session = session
            .map_err(|to_sign_in| kept_text(language, &path, &fields).unwrap_or(to_sign_in))?;
        match fields.parse::<blake3::Hash>("csrf") {
            Ok(given) if given == session.form_token => Ok(Self(session, fields)),
            _ => Err(Failure::STALE_FORM.into_response()),
        }
    }
}

/// For someone whose session ended while they were writing.
fn kept_text(language: Language, path: &str, fields: &Fields) -> Option<Response> {
    let texts: Vec<_> = fields
        .0
        .iter()
        .filter(|(name, text)| (name == "comment" || name.starts_with('/')) && !text.is_empty())
        .collect();
    let failure = Failure::new(
        401,
        "Your session has ended, so nothing was saved. Copy your text, and sign in again.",
        "Ihre Sitzung ist abgelaufen, daher wurde nichts gespeichert. Bitte kopieren Sie Ihren Text und melden Sie sich erneut an.",
    );
    let title = language.pick("What you typed", "Ihr Text");
    let content = html! {
        section #typed.card.medium {
            h1 { (title) }
            (failure.notice(language))
            @for (_, text) in &texts { p { textarea.growing readonly rows="4" aria-label=(title) { "\n" (text) } } }
            a.button href={ "/sign-in?next=" (path) } target="_blank" { (language.pick("Sign in, in a new tab", "In neuem Tab anmelden")) }
        }
    };
    (!texts.is_empty()).then(|| failure.with_page(layout::bare(language, title, &content)))
}

impl FromRequestParts<Arc<Gateway>> for Language {
    type Rejection = Infallible;

    async fn from_request_parts(
        parts: &mut Parts,
        gateway: &Arc<Gateway>,
    ) -> Result<Self, Infallible> {
        Ok(language_of(gateway, &parts.headers))
    }
}

/// The one that was chosen, or else the first that the browser lists.
pub fn language_of(gateway: &Gateway, headers: &HeaderMap) -> Language {
    let chosen = read_cookie(gateway, &CookieJar::from_headers(headers), LANGUAGE_COOKIE);
    let wanted = headers
        .get(ACCEPT_LANGUAGE)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default();
    let mut tags = chosen.as_deref().into_iter().chain(wanted.split(','));
    tags.find_map(|tag| {
        tag.trim()
            .split(['-', ';'])
            .next()?
            .replace("gsw", "de")
            .parse()
            .ok()
    })
    .unwrap_or_default()
}

pub fn is_over_tls(gateway: &Gateway) -> bool {
    gateway.public_url.starts_with("https:")
}

/// `Lax`, so that a link to a draft from a mail or a chat opens signed in.
pub fn cookie(gateway: &Gateway, name: &str, value: &str) -> Cookie<'static> {
    Cookie::build((cookie_name(gateway, name), value.to_owned()))
        .path("/")
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(is_over_tls(gateway))
        .build()
}

pub fn read_cookie(gateway: &Gateway, jar: &CookieJar, name: &str) -> Option<String> {
    Some(jar.get(&cookie_name(gateway, name))?.value().to_owned())
}

/// The prefix keeps a neighbouring subdomain from planting the cookie.
fn cookie_name(gateway: &Gateway, name: &str) -> String {
    format!(
        "{}{name}",
        if is_over_tls(gateway) { "__Host-" } else { "" }
    )
}
