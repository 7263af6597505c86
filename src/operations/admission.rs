//! Storing a new draft, and waiting for what becomes of it. It is acknowledged only once it is committed.

use std::time::Duration;

use super::intake::Arrival;
use super::{Error, Gateway, Until, heavy_if};
use crate::draft::{Action, DraftId, State, Submission};
use crate::policy::Judgement;
use crate::store::{Admission, Attempt, Draft, NewDraft, RequestKey, Store, StoreError, Viewer};

/// Up to this weight a draft is judged before its first write, which saves a commit and keeps a
/// secret out of the database altogether. Heavier ones would stall others, and go to the policy worker.
const LIGHT_WEIGHT: usize = 32 << 10;
const VERDICT_WAIT: Duration = Duration::from_secs(2);

pub struct Submitted {
    pub draft: Draft,
    /// Whether the request repeated an earlier one, whose draft this is.
    pub joined: bool,
}

/// What a door asks for besides the draft.
pub(super) struct Terms {
    pub idempotency_key: Option<String>,
    /// Its id in the inbox.
    pub letter: Option<DraftId>,
    /// Whether it comes from a backup. Then the policy worker judges it, which knows what to do with those.
    pub is_restored: bool,
    pub until: Until,
    pub wait: Duration,
    /// Whether the caller takes an answer with this draft for a success, and so would not repeat the request.
    pub satisfies: fn(&Draft) -> bool,
}

impl Terms {
    pub fn waiting(wait: Duration) -> Self {
        Self {
            idempotency_key: None,
            letter: None,
            is_restored: false,
            until: Until::SettledOrHeld,
            wait,
            satisfies: |_| true,
        }
    }
}

impl Gateway {
    pub(super) async fn admit(
        &self,
        viewer: Viewer<'_>,
        mut new: NewDraft,
        Submission { action, weight, .. }: Submission,
        terms: Terms,
    ) -> Result<Submitted, Error> {
        let unanswered = !terms.wait.is_zero();
        new.unanswered = unanswered;
        let is_light = weight <= LIGHT_WEIGHT;
        let mut judges_now = self.parts.policy
            && is_light
            && !terms.is_restored
            && !self.must_look(&new.origin, &action);
        let mut caller = Caller {
            store: &self.store,
            request: None,
            draft: new.id,
        };
        let (admission, judgement, request) = loop {
            let (judgement, arrival) =
                heavy_if(!is_light, || self.prepare(&new, &action, judges_now));
            let request = arrival.0.keyless_request();
            caller.request = request.filter(|_| !unanswered);
            let admission = if is_light {
                self.intake.call(arrival).await?
            } else {
                self.store.admit_one(arrival.0).await?
            };
            match admission {
                // The rules have just changed, so the policy worker judges it under the new ones.
                Admission::Outdated => judges_now = false,
                Admission::HasRejections => {
                    new.origin.carried = self
                        .likeness_to_rejected(new.origin.agent_id, &action)
                        .await?;
                    new.assumes_no_rejections = false;
                }
                _ => break (admission, judgement, request),
            }
        };
        caller
            .request
            .take_if(|_| !matches!(admission, Admission::Stored { .. }));
        let (draft, joined) = match admission {
            Admission::Stored {
                at,
                may_wait,
                has_left,
            } => {
                let state = judgement
                    .as_ref()
                    .map_or(State::Received, |judgement| judgement.state());
                self.count_if_blocked(&new.origin, state).await;
                let chain = if let Viewer::Agent(agent) = viewer {
                    agent.chain.clone()
                } else {
                    Vec::new()
                };
                let draft = Draft::just_stored(new, chain, action.expires_at, at, judgement);
                if let Some(verdict) = draft.verdict() {
                    self.metrics.judged(&draft.destination, verdict);
                }
                if !has_left {
                    self.signals.moved(draft.id, &draft.lane(), state);
                }
                let with_obstacle = if may_wait && !has_left && state == State::Cleared {
                    self.draft(viewer, draft.id).await.ok()
                } else {
                    None
                };
                (with_obstacle.unwrap_or(draft), false)
            }
            Admission::Joined(earlier) => (self.draft(viewer, earlier).await?, true),
            Admission::KeyReused => return Err(Error::KeyReused),
            Admission::OverBudget(overdrawn) => return Err(Error::OverBudget(overdrawn)),
            Admission::Outdated | Admission::HasRejections => {
                return Err(StoreError::Overloaded.into());
            }
            Admission::TokenRevoked => return Err(Error::BadToken),
        };
        let draft = if terms.letter.is_some() {
            draft
        } else {
            self.await_verdict(viewer, draft, terms.until, terms.wait)
                .await
        };
        let is_satisfied = (terms.satisfies)(&draft);
        if let Some(request) = request.filter(|_| joined || is_satisfied == unanswered) {
            // If this fails, the next identical request within the hour is taken for a repeat.
            let _ = self
                .store
                .mark_request(request, draft.id, !is_satisfied)
                .await;
        }
        caller.request = None;
        Ok(Submitted { draft, joined })
    }

    /// Seals the draft, with its verdict if it gets one now, and a seat in its lane if nothing stands between that and sending it.
    fn prepare(
        &self,
        new: &NewDraft,
        action: &Action,
        judges_now: bool,
    ) -> (Option<Judgement>, Arrival) {
        let (judgement, redacted) = judges_now
            .then(|| self.judge(&self.rulebook(), &new.origin, action, None))
            .unzip();
        let redacted = redacted.flatten();
        let mut sealed = self.store.seal_draft(
            new.clone(),
            redacted.as_ref().unwrap_or(action),
            judgement.as_ref(),
        );
        let is_ready = judgement
            .as_ref()
            .is_some_and(|judgement| judgement.state() == State::Cleared && !judgement.shadow)
            && action.reply_to.is_none();
        let seat = is_ready
            .then(|| self.signals.seat_in(&sealed.lane))
            .flatten();
        sealed.sender = seat.as_ref().map(|seat| seat.policy);
        let departure = seat.map(|seat| {
            (
                seat,
                Attempt::first(
                    new.id,
                    &new.origin,
                    redacted.unwrap_or_else(|| action.clone()),
                ),
            )
        });
        (judgement, (sealed, departure))
    }

    /// The draft is stored by now. If the database fails here, an error would deny that.
    pub(super) async fn await_verdict(
        &self,
        viewer: Viewer<'_>,
        mut draft: Draft,
        until: Until,
        wait: Duration,
    ) -> Draft {
        for (until, limit) in [(Until::Judged, VERDICT_WAIT), (until, wait)] {
            if !until.is_reached(&draft) && !limit.is_zero() {
                draft = self
                    .wait_for(viewer, draft.id, until, limit)
                    .await
                    .unwrap_or(draft);
            }
        }
        draft
    }
}

/// Notices a caller that goes away, which drops the request's future, before it has had its answer.
struct Caller<'a> {
    store: &'a Store,
    request: Option<RequestKey>,
    draft: DraftId,
}

impl Drop for Caller<'_> {
    fn drop(&mut self) {
        let (Some(request), store, draft) = (self.request, self.store, self.draft) else {
            return;
        };
        let store = store.clone();
        tokio::spawn(async move {
            // The batch that stores the draft carries on without its caller, and may not have committed yet.
            for pause in [0, 10, 50, 200, 1000] {
                tokio::time::sleep(Duration::from_millis(pause)).await;
                if store
                    .mark_request(request, draft, true)
                    .await
                    .unwrap_or(false)
                {
                    break;
                }
            }
        });
    }
}
