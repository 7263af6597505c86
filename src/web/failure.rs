//! Why a request was refused, in both languages.

use std::sync::Arc;

use axum::Extension;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use maud::{Markup, html};

use super::layout;
use super::session::{Session, language_of};
use crate::auth::Denied;
use crate::config::Language;
use crate::draft::Invalid;
use crate::operations::{Error, Gateway};
use crate::policy::Reason;
use crate::store::StoreError;

#[derive(Clone)]
pub struct Failure {
    status: StatusCode,
    english: &'static str,
    german: &'static str,
    detail: Option<Detail>,
    /// Its code, if the person asked for more than they may.
    denial: Option<&'static str>,
    is_explained: bool,
}

#[derive(Clone)]
enum Detail {
    Reason(Reason),
    English(String),
}

impl Failure {
    pub const NOT_FOUND: Self = Self::new(
        404,
        "There is no such page, or it is not yours to see.",
        "Diese Seite gibt es nicht, oder Sie dürfen sie nicht sehen.",
    );
    pub const BAD_REQUEST: Self = Self::new(
        400,
        "pubgate cannot use this input.",
        "Mit dieser Eingabe kann pubgate nichts anfangen.",
    );
    pub const STALE_FORM: Self = Self::new(
        403,
        "This form is out of date. Go back and reload the page.",
        "Dieses Formular ist veraltet. Bitte gehen Sie zurück und laden Sie die Seite neu.",
    );
    const THROTTLED: Self = Self::new(
        429,
        "Too many wrong tries. Wait 15 minutes.",
        "Zu viele Fehlversuche. Bitte warten Sie 15 Minuten.",
    );
    const TOO_LARGE: Self = Self::new(
        413,
        "That is more text than pubgate takes.",
        "Das ist mehr Text, als pubgate annimmt.",
    );

    pub const fn new(status: u16, english: &'static str, german: &'static str) -> Self {
        let Ok(status) = StatusCode::from_u16(status) else {
            panic!("not a status")
        };
        Self {
            status,
            english,
            german,
            detail: None,
            denial: None,
            is_explained: false,
        }
    }

    pub fn denying(self, denial: Option<&'static str>) -> Self {
        Self { denial, ..self }
    }

    /// `wrong` is for a credential that does not fit.
    pub fn of_denied(denied: Denied, wrong: Self) -> Self {
        match denied {
            Denied::Wrong => wrong,
            Denied::Throttled => Self::THROTTLED,
            Denied::Store(error) => error.into(),
        }
    }

    pub fn notice(&self, language: Language) -> Markup {
        html! { p.notice.bad role="alert" { (self.words(language)) } }
    }

    /// For a page that shows its [`Self::notice`].
    pub fn with_page(self, page: impl IntoResponse) -> Response {
        (
            self.status,
            Extension(Self {
                is_explained: true,
                ..self
            }),
            page,
        )
            .into_response()
    }

    fn words(&self, language: Language) -> Markup {
        html! {
            (language.pick(self.english, self.german))
            @match &self.detail {
                Some(Detail::Reason(reason)) => { " " (language.reason(*reason).0) "." }
                Some(Detail::English(message)) => { " " span lang="en" { (message) } }
                None => {}
            }
        }
    }

    fn of_invalid(Invalid { code, message }: Invalid) -> Self {
        let (english, german) = match code {
            Invalid::TOO_LARGE => return Self::TOO_LARGE,
            "throttled" => return Self::THROTTLED,
            "unchanged" => (
                "You have not changed anything.",
                "Sie haben nichts geändert.",
            ),
            "in_the_past" => (
                "That time has passed. Choose a later one.",
                "Dieser Zeitpunkt ist vorbei. Bitte wählen Sie einen späteren.",
            ),
            "invalid_name" => (
                "A name takes up to 100 characters, and no colon.",
                "Ein Name hat bis zu 100 Zeichen und keinen Doppelpunkt.",
            ),
            "no_subject" => (
                "Enter up to ten names, e-mail addresses, phone numbers or IBANs.",
                "Bitte geben Sie bis zu zehn Namen, E-Mail-Adressen, Telefonnummern oder IBANs ein.",
            ),
            "too_many" => (
                "That is too many drafts. Choose a shorter period.",
                "Das sind zu viele Entwürfe. Bitte wählen Sie einen kürzeren Zeitraum.",
            ),
            "empty_period" => (
                "The period ends before it begins.",
                "Der Zeitraum endet, bevor er beginnt.",
            ),
            "no_reason" => ("Give a reason.", "Bitte nennen Sie einen Grund."),
            "after_expiry" => (
                "The agent has limited this draft to an earlier time. Choose a sooner one.",
                "Der Agent hat diesen Entwurf befristet. Bitte wählen Sie einen früheren Zeitpunkt.",
            ),
            "name_taken" => ("This name is taken.", "Dieser Name ist schon vergeben."),
            "invalid_email" => (
                "That is not an e-mail address.",
                "Das ist keine E-Mail-Adresse.",
            ),
            "short_password" => (
                "A password takes at least 8 characters.",
                "Ein Passwort braucht mindestens 8 Zeichen.",
            ),
            "wrong_password" => ("The password is wrong.", "Das Passwort ist falsch."),
            "from_provider" => (
                "This account signs in at the identity provider.",
                "Dieses Konto meldet sich über den Anmeldedienst an.",
            ),
            "not_offered" => {
                return Self {
                    detail: Some(Detail::English(message)),
                    ..Self::new(
                        400,
                        "pubgate cannot do this here.",
                        "Das kann pubgate hier nicht tun.",
                    )
                };
            }
            _ => {
                return Self {
                    detail: Some(Detail::English(message)),
                    ..Self::BAD_REQUEST
                };
            }
        };
        Self::new(400, english, german)
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Error::from(error).into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let denial = error.is_denial().then(|| error.code());
        let failure = match error {
            Error::Invalid(invalid) => Self::of_invalid(invalid),
            Error::UnknownDraft | Error::UnknownName(_) | Error::UnknownToken => Self::NOT_FOUND,
            Error::BadToken => Self::new(
                401,
                "This link has been used or has expired. Please ask for a new one.",
                "Dieser Link wurde schon benutzt oder ist abgelaufen. Bitte fordern Sie einen neuen an.",
            ),
            Error::ReviewersOnly => Self::new(
                403,
                "Your role does not review drafts.",
                "Ihre Rolle prüft keine Entwürfe.",
            ),
            Error::AdminsOnly => {
                Self::new(403, "Only admins can do this.", "Das können nur Admins.")
            }
            Error::ComplianceOnly => Self::new(
                403,
                "This takes the role compliance.",
                "Dafür braucht es die Rolle Datenschutz.",
            ),
            Error::SharedAccount => Self::new(
                403,
                "This person also has a role in a tenant that you do not administer.",
                "Diese Person hat auch eine Rolle bei einem Mandanten, den Sie nicht verwalten.",
            ),
            Error::OtherReviewers => Self::new(
                403,
                "Other people decide the drafts for this destination.",
                "Über Entwürfe für dieses Ziel entscheiden andere Personen.",
            ),
            Error::Revoked => Self::new(
                409,
                "The agent’s access has been revoked, so this draft cannot go on.",
                "Dem Agenten wurde der Zugang entzogen. Dieser Entwurf kann nicht fortgesetzt werden.",
            ),
            Error::NotWaiting(_) | Error::NotDelivered(_) => Self::new(
                409,
                "This was settled or changed in the meantime, so your answer was not recorded.",
                "Das wurde inzwischen entschieden oder geändert. Ihre Antwort wurde nicht gespeichert.",
            ),
            Error::StaleHash => Self::new(
                409,
                "The draft or its destination changed while you were reading. Please check it again.",
                "Der Entwurf oder sein Ziel hat sich inzwischen geändert. Bitte prüfen Sie ihn noch einmal.",
            ),
            Error::AlreadyApproved => Self::new(
                409,
                "You have approved this already. A second person must, too.",
                "Sie haben bereits freigegeben. Es fehlt eine zweite Person.",
            ),
            Error::WouldBeBlocked(reason) => Self {
                detail: Some(Detail::Reason(reason)),
                ..Self::new(
                    400,
                    "Your change was not saved, since the draft would be blocked with it:",
                    "Ihre Änderung wurde nicht gespeichert, denn der Entwurf würde damit blockiert:",
                )
            },
            Error::TotpRequired => Self::new(
                403,
                "Enter the code from your authenticator app to approve this.",
                "Für diese Freigabe brauchen Sie den Code aus Ihrer Authenticator-App.",
            ),
            Error::TotpWrong => Self::new(
                403,
                "The code is wrong or was used before. Wait for the next one.",
                "Der Code ist falsch oder wurde schon benutzt. Bitte warten Sie auf den nächsten.",
            ),
            Error::TotpThrottled => Self::THROTTLED,
            other => {
                tracing::error!(error = %other, "A page failed.");
                Self::new(
                    503,
                    "pubgate cannot show this right now. Please try again shortly.",
                    "pubgate kann das gerade nicht anzeigen. Bitte versuchen Sie es gleich noch einmal.",
                )
            }
        };
        failure.denying(denial)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.status, Extension(self)).into_response()
    }
}

/// Records a denial, and gives a failure its page. So does it for what axum refuses by itself.
pub async fn explain(
    gateway: &Arc<Gateway>,
    request: &HeaderMap,
    mut response: Response,
) -> Response {
    let is_page = response
        .headers()
        .get(CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
    let failure = match (
        response.extensions_mut().remove::<Failure>(),
        response.status(),
    ) {
        (Some(failure), _) => failure,
        (None, status) if is_page || !status.is_client_error() => return response,
        (None, StatusCode::PAYLOAD_TOO_LARGE) => Failure::TOO_LARGE,
        (None, status) => Failure {
            status,
            ..Failure::NOT_FOUND
        },
    };
    let session = match failure.status.is_server_error() {
        true => None,
        false => Session::of(gateway, request).await.ok().flatten(),
    };
    if let Some((session, code)) = session.as_ref().zip(failure.denial) {
        gateway.record_denial(&session.principal(), code).await;
    }
    if failure.is_explained {
        return response;
    }
    let language = language_of(gateway, request);
    let title = language.pick("That did not work", "Das hat nicht geklappt");
    let content = html! {
        section.card.narrow {
            h1 { (title) }
            p { (failure.words(language)) }
            a.button href="/" { (language.pick("To the start", "Zur Startseite")) }
        }
    };
    let page = match &session {
        Some(session) => session.page("", title, &content).await,
        None => layout::bare(language, title, &content),
    };
    (failure.status, page).into_response()
}
