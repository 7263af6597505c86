//! Taking a delivered draft back. That is a draft of its own, so it is checked, sent once and read back like any other.

use std::collections::BTreeMap;
use std::time::Duration;

use super::admission::Terms;
use super::{Error, Gateway, Submitted};
use crate::config::Operation;
use crate::destinations::Destination;
use crate::draft::{Action, Change, DraftId, Invalid, Submission, Wish};
use crate::policy::Origin;
use crate::store::{Actor, Admission, Draft, NewDraft, Principal, Store, StoreError};

impl Gateway {
    /// An agent's request needs its scope and, where policy says so, a person. A person's needs neither.
    pub async fn retract(
        &self,
        caller: &Principal,
        id: DraftId,
        wait: Duration,
    ) -> Result<Submitted, Error> {
        let draft = match caller {
            Principal::Agent(agent) => self.draft(agent.into(), id).await?,
            Principal::Person(person) => self.draft_to_review(person, id).await?,
        };
        let submission = undoing(&self.store, &self.destinations, &draft).await?;
        let new = match caller {
            Principal::Agent(agent) => {
                let origin = Origin {
                    operation: Operation::Retract,
                    carried: None,
                    ..self.origin(agent, &submission).await?
                };
                NewDraft {
                    undoes: Some(id),
                    ..self.new_draft(agent, origin, &submission)
                }
            }
            Principal::Person(person) => NewDraft {
                author: Some(person.into()),
                ..ordered(&self.store, &draft, &submission).await?
            },
        };
        self.admit(caller.into(), new, submission, Terms::waiting(wait))
            .await
    }
}

/// A new post is removed. An update is put back, unless someone has edited the post since.
pub(super) async fn undoing(
    store: &Store,
    destinations: &BTreeMap<String, Destination>,
    draft: &Draft,
) -> Result<Submission, Error> {
    let cannot = |why: &str| Error::from(Invalid::new("not_offered", why));
    if !draft.state.is_delivered() {
        return Err(Error::NotDelivered(draft.state));
    }
    if draft.operation == Operation::Retract {
        return Err(cannot(
            "A retraction cannot be taken back. Submit the text again.",
        ));
    }
    if draft.operation == Operation::Update && draft.is_erased() {
        return Err(cannot(
            "The version before this update has been erased. Change the post at the destination itself.",
        ));
    }
    let destination = destinations
        .get(&draft.destination)
        .ok_or_else(|| cannot("The destination is no longer in the config."))?;
    let sent = store.action(draft.id).await?;
    let address = destination.address_of(&sent.content)?;
    let receipt = draft.report.receipt.as_ref();
    let remote_id = receipt.and_then(|receipt| receipt.remote_id.clone());
    let remote_id = remote_id.ok_or_else(|| cannot("The destination never said which post this became. Remove it at the destination itself."))?;
    let (content, change) = match sent.change.as_ref().and_then(Change::live) {
        Some(before) => (
            before.content.clone(),
            Change::new(
                Wish::Update,
                remote_id,
                receipt.and_then(|receipt| receipt.version.clone()),
            ),
        ),
        None => (address, Change::new(Wish::Remove, remote_id, None)),
    };
    let action = Action {
        content,
        change: Some(change),
        hash_key: rand::random(),
        ..Action::default()
    };
    Ok(Submission::new(draft.destination.clone(), action)?)
}

/// The retraction of `draft` as the command line orders it: under no token, scope or budget.
async fn ordered(store: &Store, draft: &Draft, submission: &Submission) -> Result<NewDraft, Error> {
    let origin = Origin {
        by_person: true,
        operation: Operation::Retract,
        carried: None,
        shadow: false,
        narrowed: Vec::new(),
        ..store.stored(draft.id).await?.origin()
    };
    Ok(NewDraft {
        undoes: Some(draft.id),
        ..NewDraft::new(origin, submission)
    })
}

/// Queues it without a gateway, for the policy worker to judge.
pub(super) async fn order(
    store: &Store,
    author: Option<Actor>,
    draft: &Draft,
    submission: &Submission,
) -> Result<DraftId, Error> {
    let new = NewDraft {
        author,
        ..ordered(store, draft, submission).await?
    };
    let id = new.id;
    match store
        .admit_one(store.seal_draft(new, &submission.action, None))
        .await?
    {
        Admission::Stored { .. } => Ok(id),
        Admission::Joined(earlier) => Ok(earlier),
        Admission::TokenRevoked => Err(Error::BadToken),
        Admission::KeyReused
        | Admission::OverBudget(_)
        | Admission::Outdated
        | Admission::HasRejections => Err(StoreError::Overloaded.into()),
    }
}
