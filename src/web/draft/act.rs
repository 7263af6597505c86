//! What the forms on a draft's page lead to.

use std::time::Duration;

use axum::extract::{Path, Query};
use axum::response::{IntoResponse, Redirect};
use axum_extra::extract::CookieJar;
use chrono::{DateTime, NaiveDateTime, Utc};
use maud::html;

use super::show;
use crate::draft::DraftId;
use crate::operations::edit::Seen;
use crate::operations::{Choice, Error, Until};
use crate::store::{PendingApproval, Strength};
use crate::web::account::oidc;
use crate::web::session::{Fields, Posted, Session};
use crate::web::view::View;
use crate::web::{Answer, Failure};

/// Most deliveries end within this, so the page that follows can show the result.
const RESULT_WAIT: Duration = Duration::from_millis(1500);

/// What someone had written into a form that was refused.
#[derive(Default)]
pub struct Typed {
    pub comment: String,
    /// By JSON Pointer.
    pub texts: Vec<(String, String)>,
}

impl Typed {
    pub fn comment(comment: &str) -> Self {
        Self {
            comment: comment.to_owned(),
            texts: Vec::new(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.comment.is_empty() && self.texts.is_empty()
    }
}

pub async fn step(
    Path((id, step)): Path<(DraftId, String)>,
    Query(view): Query<View>,
    jar: CookieJar,
    Posted(session, fields): Posted,
) -> Answer {
    let Session {
        gateway,
        person,
        language,
        ..
    } = &session;
    let seen = Seen {
        person,
        draft: id,
        action_hash: fields.text("action_hash"),
    };
    let (view, typed) = (
        View {
            seen: fields.parse("revision").ok(),
            ..view
        },
        Typed::comment(fields.text("comment")),
    );
    // Whoever has entered a time and approves does not mean "now".
    let has_new_time = fields.text("publish_at") != fields.text("was_to_publish_at");
    let sets_time_first =
        has_new_time && (step == "enter" || step == "decide" && fields.text("approves") == "true");
    let result = match step.as_str() {
        _ if sets_time_first && fields.text("publish_at").is_empty() => {
            gateway.schedule(seen, None).await
        }
        _ if sets_time_first || step == "schedule" => {
            match chosen_time(&session, fields.text("publish_at")) {
                Ok(time) => gateway.schedule(seen, time).await,
                Err(failure) => return refuse(&session, id, &view, failure, &typed).await,
            }
        }
        "decide" => {
            return decide(
                &session,
                seen,
                fields.parse("approves")?,
                &view,
                jar,
                &fields,
            )
            .await;
        }
        "enter" if !fields.text("totp").is_empty() => {
            return decide(&session, seen, true, &view, jar, &fields).await;
        }
        "enter" | "refresh" => return show(&session, id, &view, html! {}, &typed).await,
        "redact" => gateway.redact(seen, fields.parse("finding")?).await,
        "allow" => gateway.allow_name(seen, fields.parse("finding")?).await,
        "unschedule" => gateway.schedule(seen, None).await,
        "settle" => {
            gateway
                .settle(
                    person,
                    id,
                    fields.parse("attempt")?,
                    fields.parse("arrived")?,
                )
                .await
        }
        "cancel" => gateway.cancel(&session.principal(), id).await,
        "reopen" => gateway.reopen(person, id).await,
        "dismiss" => gateway.dismiss(person, id).await,
        "retract" => gateway
            .retract(&session.principal(), id, Duration::ZERO)
            .await
            .map(|submitted| submitted.draft),
        _ => return Err(Failure::NOT_FOUND),
    };
    let draft = match result {
        Err(error) => return refuse(&session, id, &view, error.into(), &typed).await,
        Ok(_) if step == "dismiss" => {
            return Ok(Redirect::to(&view.at("/trouble", Some(("done", id)))).into_response());
        }
        Ok(draft) => draft,
    };
    let _ = gateway
        .wait_for(person.into(), draft.id, Until::SettledOrHeld, RESULT_WAIT)
        .await;
    if typed.is_empty() && !sets_time_first {
        return Ok(Redirect::to(&view.at(&format!("/drafts/{}", draft.id), None)).into_response());
    }
    let notice = html! {
        @if sets_time_first { p #again.notice.warn role="alert" { (language.pick("The time is set. The draft still needs your approval.", "Der Zeitpunkt ist übernommen. Der Entwurf braucht noch Ihre Freigabe.")) } }
    };
    show(&session, id, &View { seen: None, ..view }, notice, &typed).await
}

async fn decide(
    session: &Session,
    seen: Seen<'_>,
    approves: bool,
    view: &View,
    jar: CookieJar,
    fields: &Fields,
) -> Answer {
    let (id, comment) = (seen.draft, fields.text("comment"));
    let choice = Choice {
        approves,
        action_hash: seen.action_hash,
        comment: Some(comment),
        totp: Some(fields.text("totp")),
        expires_at: None,
    };
    match session.gateway.decide(seen.person, id, choice).await {
        Ok(_) => go_on(session, id, view).await,
        // Nothing else stands against this approval, so the trip to the provider is worth making.
        Err(Error::TotpRequired) if seen.person.strength == Strength::Oidc => {
            let approval = PendingApproval {
                session: seen.person.token,
                draft: id,
                action_hash: seen.action_hash.to_owned(),
                comment: comment.to_owned(),
            };
            oidc::reauthenticate(session, jar, approval).await
        }
        Err(error) => refuse(session, id, view, error.into(), &Typed::comment(comment)).await,
    }
}

/// To the next draft, or to the list once there is none. A search's results are picked by hand.
pub async fn go_on(session: &Session, decided: DraftId, view: &View) -> Answer {
    let next = session
        .gateway
        .store
        .next_to_decide(&session.person, &view.sieve(), decided)
        .await;
    let next = next.ok().flatten().filter(|_| view.search.is_empty());
    let path = next.map_or_else(|| "/".to_owned(), |next| format!("/drafts/{next}"));
    Ok(Redirect::to(&view.at(&path, Some(("done", decided)))).into_response())
}

/// Shows the draft as it is now, with the reason and what was typed.
pub async fn refuse(
    session: &Session,
    id: DraftId,
    view: &View,
    failure: Failure,
    typed: &Typed,
) -> Answer {
    let page = show(session, id, view, failure.notice(session.language), typed).await?;
    Ok(failure.with_page(page))
}

fn chosen_time(session: &Session, typed: &str) -> Result<Option<DateTime<Utc>>, Failure> {
    let local = NaiveDateTime::parse_from_str(typed, super::forms::TIME_FORMAT).ok();
    let time = local.and_then(|time| {
        time.and_local_timezone(session.gateway.config.time_zone)
            .earliest()
    });
    time.map(|time| Some(time.to_utc())).ok_or(Failure::new(
        400,
        "Choose a day and a time that exist.",
        "Bitte wählen Sie einen Tag und eine Uhrzeit, die es gibt.",
    ))
}
