//! Retention, and the legal holds that suspend it.

use maud::{Markup, html};

use super::filter::{Choice, Filter};
use super::{frame, report};
use crate::operations::compliance::Officer;
use crate::reports::retention::scope;
use crate::web::parts::{done, with_warning};
use crate::web::session::{Posted, Session};
use crate::web::{Answer, Failure};

pub async fn show(session: Session) -> Answer {
    page(&session, &session.officer().await?, html! {}).await
}

pub async fn act(Posted(session, fields): Posted) -> Answer {
    let (language, officer) = (session.language, session.officer().await?);
    let result = match fields.text("step") {
        "place" => officer
            .place_hold(
                Filter::of(&fields).parsed(&session)?,
                None,
                fields.text("reason"),
            )
            .await
            .map(drop),
        "lift" => officer.lift_hold(fields.parse("hold")?).await,
        _ => return Err(Failure::BAD_REQUEST),
    };
    match result.map_err(Failure::from) {
        Ok(()) => {
            page(
                &session,
                &officer,
                done(language.pick("Saved.", "Gespeichert.")),
            )
            .await
        }
        Err(failure) => {
            let page = page(&session, &officer, failure.notice(language)).await?;
            Ok(failure.with_page(page))
        }
    }
}

async fn page(session: &Session, officer: &Officer, notice: Markup) -> Answer {
    let (language, locale, holds) = (session.language, session.locale(), officer.holds().await?);
    let content = html! {
        (notice)
        (report::tables(locale, &officer.retention(&session.gateway.config, locale).await?, false))
        section #holds.card {
            h2 { (language.pick("Legal holds", "Löschsperren")) }
            p.muted.lead { (language.pick("A hold covers all drafts that fit it, future ones too. For one person’s, search for them first.", "Eine Sperre gilt für alle passenden Entwürfe, auch künftige. Für die einer Person suchen Sie zuerst nach ihr.")) }
            @if !holds.is_empty() {
                ul.rows {
                    @for hold in &holds {
                        li {
                            div { strong { (hold.reason) } p.muted { (scope(locale, hold)) " · " (session.time(hold.created_at)) } }
                            (session.form(&[("hold", &hold.id.to_string())], html! {
                                div.actions { (with_warning(language.pick("Lift", "Aufheben"), language.pick("What is past its period is then purged.", "Was seine Frist überschritten hat, wird dann gelöscht."), "lift")) }
                            }))
                        }
                    }
                }
            }
            (session.form(&[], html! {
                label { (language.pick("Reason", "Grund")) input name="reason" required maxlength="500" autocomplete="off"; }
                (Filter::default().fields(session, officer, &[Choice::Agent, Choice::Destination]).await?)
                button name="step" value="place" { (language.pick("Place a hold", "Sperre setzen")) }
            }))
        }
    };
    Ok(frame(session, "/compliance/retention", content).await)
}
