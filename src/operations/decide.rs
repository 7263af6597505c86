//! A person's decisions. An approval names one action hash, so it covers exactly what they saw.

use chrono::{DateTime, Utc};

use super::{Error, Gateway};
use crate::draft::{ActionHash, DraftId, Invalid, Sketch, State};
use crate::store::{Decided, Draft, NewDecision, Person, Strength};

const MAX_COMMENT_CHARS: usize = 2000;

pub struct Choice<'a> {
    pub approves: bool,
    pub action_hash: &'a str,
    pub comment: Option<&'a str>,
    pub totp: Option<&'a str>,
    /// If the approval is to lapse sooner than it would.
    pub expires_at: Option<DateTime<Utc>>,
}

impl Gateway {
    pub async fn decide(
        &self,
        person: &Person,
        id: DraftId,
        choice: Choice<'_>,
    ) -> Result<Draft, Error> {
        self.decide_with(person, id, choice, None).await
    }

    /// `fresh` is how the person has just proved who they are, if not by a one-time code.
    pub(super) async fn decide_with(
        &self,
        person: &Person,
        id: DraftId,
        choice: Choice<'_>,
        fresh: Option<Strength>,
    ) -> Result<Draft, Error> {
        let filled = |text: &&str| !text.is_empty();
        let (comment, totp) = (
            choice.comment.map(str::trim).filter(filled),
            choice.totp.map(str::trim).filter(filled),
        );
        if comment.is_some_and(|comment| comment.chars().count() > MAX_COMMENT_CHARS) {
            return Err(Invalid::new(
                "invalid_value",
                format!("`comment` takes up to {MAX_COMMENT_CHARS} characters."),
            )
            .into());
        }
        if choice
            .expires_at
            .is_some_and(|end| !choice.approves || end <= Utc::now())
        {
            return Err(Invalid::new(
                "invalid_value",
                "`expires_at` goes with an approval, and must lie in the future.",
            )
            .into());
        }
        let draft = self.draft_to_decide(person, id).await?;
        let action_hash = check_open(&draft, person, &choice)?;
        match totp {
            Some(code) => self
                .auth
                .check_totp(person, code)
                .await
                .map_err(Error::from_totp)?,
            None if choice.approves && draft.is_consequential() && fresh.is_none() => {
                return Err(Error::TotpRequired);
            }
            None => {}
        }

        let comment = comment.map(|comment| self.without_secrets(&draft.tenant, comment));
        let rejected = if choice.approves {
            None
        } else {
            Some(Sketch::of(&self.store.action(id).await?.content))
        };
        let decision = NewDecision {
            draft: id,
            action_hash,
            rejected,
            comment: comment.as_deref(),
            strength: if totp.is_some() {
                Strength::Totp
            } else {
                fresh.unwrap_or(person.strength)
            },
            expires_at: choice.expires_at,
        };
        let decided = self.store.decide(person, decision).await?;
        let draft = self.draft(person.into(), id).await?;
        if decided == Decided::Overtaken {
            let is_overdue = draft.expires_at.is_some_and(|end| end <= Utc::now());
            let otherwise = if is_overdue {
                Error::NotWaiting(State::Expired)
            } else {
                Error::ReviewersOnly
            };
            return Err(check_open(&draft, person, &choice)
                .err()
                .unwrap_or(otherwise));
        }
        self.signals.moved(id, &draft.lane(), draft.state);
        Ok(draft)
    }

    /// Takes a person's word on an unknown outcome: it arrived, or it is to be sent again.
    pub async fn settle(
        &self,
        person: &Person,
        id: DraftId,
        attempt: i32,
        arrived: bool,
    ) -> Result<Draft, Error> {
        self.draft_to_decide(person, id).await?;
        let settled = self.store.settle(person, id, attempt, arrived).await?;
        let draft = self.draft(person.into(), id).await?;
        if settled == Decided::Overtaken {
            return Err(Error::NotWaiting(draft.state));
        }
        self.signals.moved(id, &draft.lane(), draft.state);
        Ok(draft)
    }
}

/// Explains why a decision cannot be taken. The store checks the same again under its lock.
fn check_open(draft: &Draft, person: &Person, choice: &Choice<'_>) -> Result<ActionHash, Error> {
    if draft.state != State::Held {
        return Err(Error::NotWaiting(draft.state));
    }
    let hash = draft
        .action_hash
        .filter(|hash| hash.to_string() == choice.action_hash)
        .ok_or(Error::StaleHash)?;
    if choice.approves && draft.is_approved_by(person) {
        return Err(Error::AlreadyApproved);
    }
    Ok(hash)
}
