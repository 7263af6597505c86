//! Creating, updating and deleting. Each makes one draft, or revises or cancels one that waits.

use std::time::Duration;

use axum::response::Response;
use serde_json::{Value, json};

use super::body::Body;
use super::provisional::{Absorbed, Target, target};
use super::{Call, answer, route};
use crate::draft::{Action, Change, State, Submission, Wish, hash_canonical};
use crate::operations::Error;
use crate::store::{Draft, Principal};

pub async fn write(
    call: &Call<'_>,
    Body {
        mut content,
        file,
        publish_at,
    }: Body,
) -> Result<Response, Error> {
    let gateway = call.gateway;
    let target = target(call).await?;
    let Absorbed {
        mut files,
        drafts: absorbed,
    } = Absorbed::from(call, &mut content).await?;
    files.extend(file);
    let mut action = Action {
        content,
        files,
        publish_at,
        hash_key: rand::random(),
        ..Action::default()
    };
    let request = hash_canonical(&action.content, (call.route.id, &action.files, publish_at));
    let earlier_call = match (&target, &call.idempotency_key) {
        (Target::New, _) | (_, None) => None,
        (_, Some(key)) => {
            gateway
                .store
                .earlier_call(call.agent.id, key, &request)
                .await?
        }
    };
    let (draft, id) = match (target, earlier_call) {
        (Target::New, _) => (relay(call, action).await?, None),
        // A revision's repeat can come after the post has been delivered, and is no update then.
        (Target::Real(id), Some((revised, true))) => {
            let revised = gateway.draft(call.agent.into(), revised).await?;
            return answer::of_draft(call, &revised, Some(id)).await;
        }
        (Target::Real(id), _) => {
            action.change = Some(Change::new(Wish::Update, id.to_string(), None));
            (relay(call, action).await?, Some(id))
        }
        (Target::Waiting(id, waiting), _) => {
            let (draft, earlier) = *waiting;
            let waiting = draft.id;
            let revised = match earlier_call {
                Some((_, false)) => return Err(Error::KeyReused),
                Some((revised, true)) => gateway.draft(call.agent.into(), revised).await?,
                None => revise(call, draft, earlier, &action, &request).await?,
            };
            // A rejected draft's revision is a new one, with an id of its own.
            let id = Some(id).filter(|_| revised.id == waiting);
            (revised, id)
        }
    };
    if draft.state != State::Blocked {
        gateway.supersede(call.agent, &absorbed, draft.id).await?;
    }
    answer::of_draft(call, &draft, id).await
}

async fn relay(call: &Call<'_>, action: Action) -> Result<Draft, Error> {
    let submission = Submission::new(call.route.destination.clone(), action)?;
    call.gateway
        .relay(call.agent, submission, call.idempotency_key.clone())
        .await
}

/// A repeat makes no further revision, which would void an approval for nothing.
async fn revise(
    call: &Call<'_>,
    draft: Draft,
    earlier: Action,
    changes: &Action,
    request: &[u8; 32],
) -> Result<Draft, Error> {
    let Call { gateway, agent, .. } = *call;
    let submission = |action| Submission::new(draft.destination.clone(), action);
    let changed = |mut revision: Action| {
        let fields = changes.content.as_object().into_iter().flatten();
        fields.for_each(|(name, value)| revision.content[name] = value.clone());
        revision
            .files
            .retain(|kept| changes.files.iter().all(|new| new.name != kept.name));
        revision.files.extend(changes.files.iter().cloned());
        revision.publish_at = changes.publish_at.or(earlier.publish_at);
        submission(revision)
    };
    let is_idle = draft.state != State::Rejected
        && changed(earlier.clone())?.request_hash() == submission(earlier.clone())?.request_hash();
    let revised = if is_idle {
        draft
    } else {
        let author = Principal::Agent(agent.clone());
        gateway
            .revise_with(&author, draft.id, changed, None, Duration::ZERO)
            .await?
            .draft
    };
    if let Some(key) = &call.idempotency_key {
        gateway
            .store
            .note_call(agent.id, key, request, revised.id)
            .await?;
    }
    Ok(revised)
}

pub async fn delete(call: &Call<'_>) -> Result<Response, Error> {
    call.route.allow_only(&["force", "context", "_locale"])?;
    match target(call).await? {
        Target::New => Err(route::unknown().into()),
        Target::Waiting(id, waiting) => {
            let draft = call
                .gateway
                .cancel(&Principal::Agent(call.agent.clone()), waiting.0.id)
                .await?;
            Ok(crate::api::json(
                &json!({"deleted": true, "previous": {"id": id, "draft_id": draft.id, "state": draft.state}}),
            ))
        }
        Target::Real(id) => {
            let content: Value = Some(("type", call.route.collection.as_str()))
                .filter(|(_, collection)| *collection != "posts")
                .into_iter()
                .collect();
            let change = Change {
                for_good: call.route.is_forced(),
                ..Change::new(Wish::Remove, id.to_string(), None)
            };
            let action = Action {
                content,
                change: Some(change),
                hash_key: rand::random(),
                ..Action::default()
            };
            answer::of_draft(call, &relay(call, action).await?, Some(id)).await
        }
    }
}
