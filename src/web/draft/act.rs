//! What the forms on a draft's page lead to.

use std::time::Duration;

use axum::extract::{Path, Query};
use axum::response::{IntoResponse, Redirect};
use axum_extra::extract::CookieJar;
use chrono::{DateTime, NaiveDateTime, Utc};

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
        gateway, person, ..
    } = &session;
    let seen = Seen {
        person,
        draft: id,
        action_hash: fields.text("action_hash"),
    };
    let typed = Typed::comment(fields.text("comment"));
    let result = match step.as_str() {
        "decide" => return decide(&session, seen, &view, jar, &fields).await,
        "redact" => gateway.redact(seen, fields.parse("finding")?).await,
        "allow" => gateway.allow_name(seen, fields.parse("finding")?).await,
        "schedule" => match chosen_time(&session, fields.text("publish_at")) {
            Ok(time) => gateway.schedule(seen, time).await,
            Err(failure) => return refuse(&session, id, &view, failure, &typed).await,
        },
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
    let target = match result {
        Err(error) => return refuse(&session, id, &view, error.into(), &typed).await,
        Ok(_) if step == "dismiss" => view.at("/trouble", Some(("done", id))),
        Ok(draft) => {
            let _ = gateway
                .wait_for(person.into(), draft.id, Until::SettledOrHeld, RESULT_WAIT)
                .await;
            view.at(&format!("/drafts/{}", draft.id), None)
        }
    };
    Ok(Redirect::to(&target).into_response())
}

async fn decide(
    session: &Session,
    seen: Seen<'_>,
    view: &View,
    jar: CookieJar,
    fields: &Fields,
) -> Answer {
    let (id, comment) = (seen.draft, fields.text("comment"));
    let choice = Choice {
        approves: fields.parse("approves")?,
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
