//! The secrets that blocked drafts held. None was sent, but an agent has seen each.

use chrono::{TimeDelta, Utc};
use maud::{Markup, html};

use super::Section;
use crate::operations::oversight::LeakedSecret;
use crate::store::Allowance;
use crate::web::Failure;
use crate::web::parts::{done, empty, outside_link};
use crate::web::session::{Fields, Session};

const ALLOWED_FOR: TimeDelta = TimeDelta::days(90);

pub async fn act(session: &Session, fields: &Fields) -> Section {
    let (language, admin) = (session.language, session.admin()?);
    let result = match fields.text("step") {
        "rotated" => language.pick("Noted.", "Vermerkt."),
        "allow" => {
            let reason = fields.text("reason").to_owned();
            admin
                .allow(&Allowance {
                    fingerprint: fields.parse("mark")?,
                    reason,
                    expires_at: Utc::now() + ALLOWED_FOR,
                })
                .await?;
            language.pick(
                "Allowed for 90 days. The agent can submit its draft again.",
                "Für 90 Tage zugelassen. Der Agent kann seinen Entwurf erneut einreichen.",
            )
        }
        _ => return Err(Failure::BAD_REQUEST),
    };
    admin.note_rotation(fields.text("mark")).await?;
    Ok(done(result))
}

pub async fn page(session: &Session) -> Section {
    let (language, admin) = (session.language, session.admin()?);
    let (secrets, may_allow) = (
        admin.leaked_secrets().await?,
        admin.allowances().await?.is_some(),
    );
    Ok(html! {
        @if secrets.is_empty() {
            (empty(language.pick("Nothing to replace", "Nichts zu erneuern"), language.pick("Keys and passwords from blocked drafts appear here.", "Hier erscheinen Schlüssel und Passwörter aus blockierten Entwürfen.")))
        } @else {
            p.muted { (language.pick("None of these was sent. But an agent has seen each, and so perhaps its model’s provider.", "Nichts davon wurde gesendet. Aber ein Agent hat es gesehen, und damit vielleicht auch der Anbieter seines Modells.")) }
            ul.card.rows.secrets { @for secret in &secrets { li { (row(session, secret, may_allow)) } } }
        }
    })
}

fn row(session: &Session, secret: &LeakedSecret, may_allow: bool) -> Markup {
    let (language, rulebook, latest) = (
        session.language,
        session.gateway.rulebook(),
        secret.drafts[0],
    );
    let (scanner, mark) = (rulebook.scanners.of(&secret.tenant), secret.mark());
    html! {
        div {
            strong lang="en" { (scanner.describe(&secret.kind).unwrap_or(&secret.kind)) }
            p.muted {
                (secret.agents.join(", ")) " · " (secret.drafts.len()) "× · "
                a href={ "/drafts/" (latest) } { (language.pick("last ", "zuletzt ")) (session.time(latest.created_at())) }
            }
            @if let Some(place) = scanner.where_to_rotate(&secret.kind) { p.muted { (language.pick("Replace it: ", "Erneuern: ")) (outside_link(place)) } }
        }
        div.actions {
            (session.form(&[("mark", &mark)], html! { button.small name="step" value="rotated" { (language.pick("It is replaced", "Ist erneuert")) } }))
            @if may_allow && secret.fingerprint.is_some() {
                details.fold {
                    summary { (language.pick("False alarm", "Fehlalarm")) }
                    (session.form(&[("mark", &mark)], html! {
                        label { (language.pick("Why it is harmless", "Warum der Wert harmlos ist")) input name="reason" required maxlength="200"; }
                        button.small name="step" value="allow" { (language.pick("Allow for 90 days", "Für 90 Tage zulassen")) }
                    }))
                }
            }
        }
    }
}
