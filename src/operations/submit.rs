//! Taking a draft in. It is acknowledged only once it is committed.

use std::time::Duration;

use super::intake::Arrival;
use super::{Error, Gateway, Until};
use crate::config::CallbackConfig;
use crate::draft::{Action, AgentId, DraftId, Invalid, Sketch, State, Submission};
use crate::policy::{Judgement, Origin, Reason};
use crate::store::{
    Admission, Agent, Attempt, Draft, NewDraft, RequestKey, Store, StoreError, Viewer,
};

/// Up to this weight a draft is judged before its first write, which saves a commit and keeps a
/// secret out of the database altogether. Heavier ones would stall others, and go to the policy worker.
const LIGHT_WEIGHT: usize = 32 << 10;
const VERDICT_WAIT: Duration = Duration::from_secs(2);
/// With the wait for the verdict, this stays under the 30 s after which Slack's clients give up.
const RELAY_WAIT: Duration = Duration::from_secs(22);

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
    /// Answers once the verdict is in or, within `wait`, once nothing more happens without a person.
    pub async fn submit(
        &self,
        agent: &Agent,
        submission: Submission,
        idempotency_key: Option<String>,
        wait: Duration,
    ) -> Result<Submitted, Error> {
        self.take_in(
            agent,
            submission,
            Terms {
                idempotency_key,
                ..Terms::waiting(wait)
            },
        )
        .await
    }

    /// The same for a client that believes it talks to the destination, and so waits for the delivery.
    pub async fn relay(
        &self,
        agent: &Agent,
        submission: Submission,
        idempotency_key: Option<String>,
    ) -> Result<Draft, Error> {
        let terms = match submission.action.publish_at {
            Some(time) if time > chrono::Utc::now() => Terms {
                satisfies: |draft| draft.state != State::Held,
                ..Terms::waiting(Duration::ZERO)
            },
            _ => Terms {
                until: Until::Stuck,
                satisfies: |draft| draft.state.is_final(),
                ..Terms::waiting(RELAY_WAIT)
            },
        };
        Ok(self
            .take_in(
                agent,
                submission,
                Terms {
                    idempotency_key,
                    ..terms
                },
            )
            .await?
            .draft)
    }

    /// Waits as [`Self::relay`] does.
    pub async fn await_outcome(&self, agent: &Agent, id: DraftId) -> Result<Draft, Error> {
        self.wait_for(agent.into(), id, Until::Stuck, RELAY_WAIT)
            .await
    }

    pub(super) async fn take_in(
        &self,
        agent: &Agent,
        mut submission: Submission,
        mut terms: Terms,
    ) -> Result<Submitted, Error> {
        let origin = self.origin(agent, &submission).await?;
        self.find_thread(agent, &origin, &mut submission.action)
            .await?;
        let mut new = NewDraft {
            idempotency_key: terms.idempotency_key.take(),
            is_letter: terms.letter.is_some(),
            assumes_no_rejections: !agent.has_rejections,
            ..self.new_draft(agent, origin, &submission)
        };
        new.id = terms.letter.unwrap_or(new.id);
        self.admit(agent.into(), new, submission, terms).await
    }

    /// Refuses what the destination cannot take. What the agent may not do there becomes a verdict later.
    pub(super) async fn origin(
        &self,
        agent: &Agent,
        Submission {
            destination,
            action,
            callback_url,
            ..
        }: &Submission,
    ) -> Result<Origin, Error> {
        if callback_url.as_ref().is_some_and(|url| {
            !self
                .callback_of(agent)
                .is_some_and(|callback| callback.allows(url))
        }) {
            return Err(Invalid::new("callback_not_allowed", "`callback_url` is not below one of the `callback.prefixes` in this agent's config.").into());
        }
        let place = self.granted(agent, destination)?.place(action)?;
        Ok(Origin {
            tenant: agent.tenant.clone(),
            agent_id: agent.id,
            agent: agent.name.clone(),
            narrowed: agent.delegation.scopes.clone(),
            by_person: false,
            destination: destination.clone(),
            channel: place.channel.map(str::to_owned),
            operation: place.operation,
            foreign_post: false,
            carried: if agent.has_rejections {
                self.likeness_to_rejected(agent.id, action).await?
            } else {
                None
            },
            shadow: self.is_in_shadow(&agent.name, destination),
        })
    }

    pub(super) fn new_draft(
        &self,
        agent: &Agent,
        origin: Origin,
        submission: &Submission,
    ) -> NewDraft {
        NewDraft {
            id: DraftId::generate(),
            accounts: self.accounts(agent, Some(&origin.destination)),
            origin,
            author: Some(agent.into()),
            undoes: None,
            callback: submission
                .callback_url
                .clone()
                .or_else(|| self.callback_of(agent)?.url.clone()),
            bytes: submission.bytes,
            idempotency_key: None,
            request: submission.request_hash(),
            is_letter: false,
            unanswered: false,
            assumes_no_rejections: false,
        }
    }

    pub(super) async fn admit(
        &self,
        viewer: Viewer<'_>,
        mut new: NewDraft,
        Submission { action, weight, .. }: Submission,
        terms: Terms,
    ) -> Result<Submitted, Error> {
        new.unanswered = !terms.wait.is_zero();
        let is_light = weight <= LIGHT_WEIGHT;
        let mut judges_now = self.parts.policy
            && is_light
            && !terms.is_restored
            && !self.must_look(&new.origin, &action);
        let unanswered = new.unanswered;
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

    fn callback_of(&self, agent: &Agent) -> Option<&CallbackConfig> {
        self.config.agents.get(&agent.name)?.callback.as_ref()
    }

    /// Threads have one level, so a reply to a reply goes where that one went.
    async fn find_thread(
        &self,
        agent: &Agent,
        origin: &Origin,
        action: &mut Action,
    ) -> Result<(), Error> {
        let Some(id) = action.reply_to else {
            return Ok(());
        };
        let parent = self.draft(agent.into(), id).await?;
        if (&parent.destination, &parent.channel) != (&origin.destination, &origin.channel)
            || parent.operation.changes_a_post()
            || !action.content["thread_ts"].is_null()
        {
            return Err(Invalid::new("invalid_value", "`reply_to` names a new message in the same channel, and goes without `content.thread_ts`.").into());
        }
        let earlier = self.store.action(id).await?;
        match earlier.content["thread_ts"]
            .as_str()
            .filter(|ts| !ts.is_empty())
        {
            Some(ts) => (action.reply_to, action.content["thread_ts"]) = (None, ts.into()),
            None => action.reply_to = earlier.reply_to.or(action.reply_to),
        }
        Ok(())
    }

    async fn likeness_to_rejected(
        &self,
        agent: AgentId,
        action: &Action,
    ) -> Result<Option<Reason>, Error> {
        let rejections = self.store.rejections(agent).await?;
        let repeats = Sketch::repeated_in(&action.content);
        Ok(rejections
            .iter()
            .filter(|(_, sketch)| repeats(sketch))
            .map(|(tier, _)| Reason::LikeRejected.after(*tier))
            .min())
    }
}

/// Lets the thread's other requests move to another while it works on megabytes.
pub fn heavy_if<T>(is_heavy: bool, work: impl FnOnce() -> T) -> T {
    if is_heavy {
        tokio::task::block_in_place(work)
    } else {
        work()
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
