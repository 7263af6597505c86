//! What the forms on a draft's page lead to.

use std::sync::Arc;
use std::time::Duration;

use axum::Form;
use axum::extract::{Path, State as Shared};
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use serde::Deserialize;

use super::draft::page;
use super::layout::Failure;
use super::oidc;
use super::session::Session;
use crate::draft::DraftId;
use crate::operations::{Choice, Error, Gateway, Until};
use crate::store::{Draft, PendingApproval, Principal, Strength};

/// Most deliveries end within this, so the page after a decision can show the result.
const RESULT_WAIT: Duration = Duration::from_millis(1500);

#[derive(Deserialize)]
pub struct Decision {
    csrf: String,
    action_hash: String,
    approves: bool,
    #[serde(default)]
    comment: String,
    totp: Option<String>,
}

#[derive(Deserialize)]
pub struct Settlement {
    csrf: String,
    attempt: i32,
    arrived: bool,
}

#[derive(Deserialize)]
pub struct Confirmation {
    csrf: String,
}

pub async fn step(
    Shared(gateway): Shared<Arc<Gateway>>,
    session: Session,
    Path((id, step)): Path<(DraftId, String)>,
    Form(form): Form<Confirmation>,
) -> Result<Response, Failure> {
    session.check_form(&form.csrf)?;
    let caller = Principal::Person(session.person.clone());
    let result = match step.as_str() {
        "cancel" => gateway.cancel(&caller, id).await,
        "reopen" => gateway.reopen(&session.person, id).await,
        "retract" => gateway
            .retract(&caller, id, Duration::ZERO)
            .await
            .map(|submitted| submitted.draft),
        _ => return Err(Failure::not_found(session.language)),
    };
    conclude(&gateway, &session, id, result, "").await
}

pub async fn decide(
    Shared(gateway): Shared<Arc<Gateway>>,
    session: Session,
    Path(id): Path<DraftId>,
    jar: CookieJar,
    Form(form): Form<Decision>,
) -> Result<Response, Failure> {
    session.check_form(&form.csrf)?;
    let choice = Choice {
        approves: form.approves,
        action_hash: &form.action_hash,
        comment: Some(&form.comment),
        totp: form.totp.as_deref(),
        expires_at: None,
    };
    let decided = gateway.decide(&session.person, id, choice).await;
    // Nothing else stands against this approval, so the trip to the provider is worth making.
    if matches!(decided, Err(Error::TotpRequired)) && session.person.strength == Strength::Oidc {
        let approval = PendingApproval {
            session: session.person.token,
            draft: id,
            action_hash: form.action_hash,
            comment: form.comment,
        };
        return oidc::reauthenticate(&gateway, &session, jar, approval).await;
    }
    conclude(&gateway, &session, id, decided, &form.comment).await
}

pub async fn settle(
    Shared(gateway): Shared<Arc<Gateway>>,
    session: Session,
    Path(id): Path<DraftId>,
    Form(form): Form<Settlement>,
) -> Result<Response, Failure> {
    session.check_form(&form.csrf)?;
    let settled = gateway
        .settle(&session.person, id, form.attempt, form.arrived)
        .await;
    conclude(&gateway, &session, id, settled, "").await
}

/// A refused decision shows the draft as it is now, with the reason and what was typed.
pub async fn refuse(
    gateway: &Gateway,
    session: &Session,
    id: DraftId,
    failure: Failure,
    typed: &str,
) -> Result<Response, Failure> {
    let page = page(gateway, session, id, Some(failure.text), typed).await?;
    Ok(failure.with_page(page))
}

pub async fn conclude(
    gateway: &Gateway,
    session: &Session,
    id: DraftId,
    result: Result<Draft, Error>,
    typed: &str,
) -> Result<Response, Failure> {
    let id = match result {
        Ok(draft) => draft.id,
        Err(error) => return refuse(gateway, session, id, session.failure(error), typed).await,
    };
    let _ = gateway
        .wait_for(
            (&session.person).into(),
            id,
            Until::SettledOrHeld,
            RESULT_WAIT,
        )
        .await;
    Ok(Redirect::to(&format!("/drafts/{id}")).into_response())
}
