//! Choosing a password through a link: an invitation, or one for a forgotten password.

use std::sync::Arc;

use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;
use maud::{Markup, html};

use super::sign_in::{self, Fields};
use crate::config::Language;
use crate::crypto::Token;
use crate::operations::accounts::MIN_PASSWORD_CHARS;
use crate::operations::{Error, Gateway};
use crate::web::parts::done;
use crate::web::{Answer, Failure, layout};

pub async fn forgotten(State(gateway): State<Arc<Gateway>>, language: Language) -> Response {
    let title = language.pick("Forgotten password", "Passwort vergessen");
    let form = html! {
        form.card.narrow method="post" {
            h1 { (title) }
            @if gateway.config.mail.is_some() {
                label { (language.pick("Your name or e-mail address", "Ihr Name oder Ihre E-Mail-Adresse")) input name="name" required autofocus autocomplete="username" autocapitalize="none"; }
                button.primary { (language.pick("Send me a link", "Link zusenden")) }
            } @else {
                p { (language.pick("Please ask an admin for a link to choose a new one.", "Bitte lassen Sie sich von der IT einen Link für ein neues Passwort geben.")) }
            }
            a.aside href="/sign-in" { (language.pick("Back to signing in", "Zurück zur Anmeldung")) }
        }
    };
    layout::bare(language, title, &form)
}

/// The answer is the same whether or not there is such an account.
pub async fn ask_for_link(
    State(gateway): State<Arc<Gateway>>,
    language: Language,
    Form(fields): Form<Fields>,
) -> Answer {
    gateway.config.mail.as_ref().ok_or(Failure::NOT_FOUND)?;
    gateway
        .store
        .raise_password_notice(None, &fields.name)
        .await?;
    let notice = done(language.pick(
        "If that account has an e-mail address, a link is on its way.",
        "Falls zu diesem Konto eine E-Mail-Adresse gehört, ist ein Link unterwegs.",
    ));
    Ok(sign_in::page(&gateway, language, "", "", notice))
}

pub async fn open_link(
    State(gateway): State<Arc<Gateway>>,
    language: Language,
    Path(link): Path<String>,
) -> Answer {
    page(&gateway, language, &link.as_str().into(), html! {}).await
}

pub async fn choose(
    State(gateway): State<Arc<Gateway>>,
    language: Language,
    Path(link): Path<String>,
    Form(fields): Form<Fields>,
) -> Answer {
    let link = Token::from(link.as_str());
    match gateway.set_password_by_link(&link, fields.password).await {
        Ok(Some(session)) => Ok(sign_in::welcome(&gateway, language, &session, "").await),
        Ok(None) => {
            let notice = done(language.pick(
                "Your password is set. Please sign in with it.",
                "Ihr Passwort ist gespeichert. Bitte melden Sie sich damit an.",
            ));
            Ok(sign_in::page(&gateway, language, &fields.name, "", notice))
        }
        Err(error @ Error::Invalid(_)) => {
            let failure = Failure::from(error);
            let page = page(&gateway, language, &link, failure.notice(language)).await?;
            Ok(failure.with_page(page))
        }
        Err(error) => Err(error.into()),
    }
}

pub fn new_password_field(language: Language, name: &str) -> Markup {
    html! {
        label {
            (language.pick("New password, of 8 characters or more", "Neues Passwort, mindestens 8 Zeichen"))
            input type="password" name=(name) required minlength=(MIN_PASSWORD_CHARS) autocomplete="new-password";
        }
    }
}

async fn page(gateway: &Gateway, language: Language, link: &Token, notice: Markup) -> Answer {
    let (person, title) = (
        gateway.holder_of_link(link).await?,
        language.pick("Choose your password", "Passwort wählen"),
    );
    let form = html! {
        form.card.narrow method="post" {
            h1 { (title) }
            (notice)
            label { "Name" input name="name" value=(person.name) readonly autocomplete="username"; }
            (new_password_field(language, "password"))
            button.primary { (language.pick("Save", "Speichern")) }
        }
    };
    Ok(layout::bare(language, title, &form))
}
