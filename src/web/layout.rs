//! The frame around every page, and the page for a request that failed.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};

use super::session::Session;
use super::words::Language;
use crate::draft::State;
use crate::operations::Error;
use crate::store::Principal;

pub fn page(
    language: Language,
    session: Option<&Session>,
    title: &str,
    content: &Markup,
) -> Markup {
    html! {
        (DOCTYPE)
        html lang=(language.pick("en", "de")) {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · pubgate" }
                link rel="stylesheet" href="/style.css";
                link rel="icon" href="/icon.svg";
            }
            body {
                header {
                    a.brand href="/" { img src="/icon.svg" alt="" width="26" height="26"; "pubgate" }
                    @if let Some(session) = session {
                        form method="post" action="/sign-out" {
                            (session.form_field())
                            @if !session.person.admin_of.is_empty() { a.muted href="/control" { (language.pick("Control", "Steuerung")) } }
                            span.muted { (session.person.name) }
                            button.plain { (language.pick("Sign out", "Abmelden")) }
                        }
                    }
                }
                main { (content) }
            }
        }
    }
}

pub fn badge(language: Language, state: State) -> Markup {
    let mood = match state {
        State::Verified | State::Accepted => "good",
        State::Held | State::Unknown | State::Mismatch => "warn",
        State::Blocked | State::Failed | State::Rejected => "bad",
        State::Received
        | State::Cleared
        | State::Sending
        | State::Expired
        | State::Cancelled
        | State::Shadowed
        | State::Retracted => "calm",
    };
    html! { span.badge.(mood) data-state=(state) { (language.state(state)) } }
}

/// Marks the answer to a request that asked for more than this person may.
#[derive(Clone)]
pub struct Denial(pub Box<Principal>, pub &'static str);

pub struct Failure {
    language: Language,
    status: StatusCode,
    pub text: &'static str,
    denial: Option<Denial>,
}

impl Failure {
    pub fn new(language: Language, status: StatusCode, text: &'static str) -> Self {
        Self {
            language,
            status,
            text,
            denial: None,
        }
    }

    pub fn denying(self, denial: Option<Denial>) -> Self {
        Self { denial, ..self }
    }

    /// This failure's status, on another page.
    pub fn with_page(self, page: Markup) -> Response {
        (self.status, self.denial.map(axum::Extension), page).into_response()
    }

    pub fn not_found(language: Language) -> Self {
        Self::of(language, &Error::UnknownDraft)
    }

    pub fn of(language: Language, error: &Error) -> Self {
        let (status, english, german) = match error {
            Error::UnknownDraft | Error::UnknownName(_) | Error::UnknownToken => (
                StatusCode::NOT_FOUND,
                "There is no such page, or it is not yours to see.",
                "Diese Seite gibt es nicht, oder Sie dürfen sie nicht sehen.",
            ),
            Error::ReviewersOnly => (
                StatusCode::FORBIDDEN,
                "Your role does not review drafts.",
                "Ihre Rolle prüft keine Entwürfe.",
            ),
            Error::AdminsOnly => (
                StatusCode::FORBIDDEN,
                "Only admins can do this.",
                "Das können nur Admins.",
            ),
            Error::OtherReviewers => (
                StatusCode::FORBIDDEN,
                "Other people decide the drafts for this destination.",
                "Über Entwürfe für dieses Ziel entscheiden andere Personen.",
            ),
            Error::Revoked => (
                StatusCode::CONFLICT,
                "The agent’s access has been revoked, so this draft cannot go on.",
                "Dem Agenten wurde der Zugang entzogen. Dieser Entwurf kann nicht fortgesetzt werden.",
            ),
            Error::Invalid(invalid) if invalid.code == "not_offered" => (
                StatusCode::BAD_REQUEST,
                "pubgate cannot take this back. Please remove it at the destination itself.",
                "pubgate kann das nicht zurücknehmen. Bitte entfernen Sie es direkt am Ziel.",
            ),
            Error::NotWaiting(_) | Error::NotDelivered(_) => (
                StatusCode::CONFLICT,
                "This was settled in the meantime, so your answer was not recorded.",
                "Das wurde inzwischen entschieden. Ihre Antwort wurde nicht gespeichert.",
            ),
            Error::StaleHash => (
                StatusCode::CONFLICT,
                "The draft or its destination changed while you were reading. Please check it again.",
                "Der Entwurf oder sein Ziel hat sich inzwischen geändert. Bitte prüfen Sie ihn noch einmal.",
            ),
            Error::AlreadyApproved => (
                StatusCode::CONFLICT,
                "You have approved this already. A second person must, too.",
                "Sie haben bereits freigegeben. Es fehlt eine zweite Person.",
            ),
            Error::TotpRequired => (
                StatusCode::FORBIDDEN,
                "Enter the code from your authenticator app to approve this.",
                "Für diese Freigabe brauchen Sie den Code aus Ihrer Authenticator-App.",
            ),
            Error::TotpWrong => (
                StatusCode::FORBIDDEN,
                "The code is wrong or was used before. Wait for the next one.",
                "Der Code ist falsch oder wurde schon benutzt. Bitte warten Sie auf den nächsten.",
            ),
            Error::TotpThrottled => (
                StatusCode::TOO_MANY_REQUESTS,
                "Too many wrong codes. Wait 15 minutes.",
                "Zu viele falsche Codes. Bitte warten Sie 15 Minuten.",
            ),
            Error::Invalid(_) => (
                StatusCode::BAD_REQUEST,
                "The comment is too long.",
                "Der Kommentar ist zu lang.",
            ),
            other => {
                tracing::error!(error = %other, "A page failed.");
                (
                    StatusCode::SERVICE_UNAVAILABLE,
                    "pubgate cannot show this right now. Please try again shortly.",
                    "pubgate kann das gerade nicht anzeigen. Bitte versuchen Sie es gleich noch einmal.",
                )
            }
        };
        Self::new(language, status, language.pick(english, german))
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Self { language, text, .. } = self;
        let title = language.pick("That did not work", "Das hat nicht geklappt");
        let content = html! {
            section.card.narrow { h1 { (title) } p { (text) } a href="/" { (language.pick("To the queue", "Zur Warteschlange")) } }
        };
        self.with_page(page(language, None, title, &content))
    }
}
