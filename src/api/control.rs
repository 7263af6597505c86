//! The kill switch and revocation, for admins.

use std::time::Duration;

use axum::extract::State;
use axum::response::Response;
use serde_json::{Value, json};

use super::caller::CallingAdmin;
use super::extract::Body;
use super::{Problem, Shared, json};

use crate::draft::Invalid;
use crate::draft::fields::{self, Field, Shape};
use crate::operations::control::{Admin, Subject};
use crate::operations::recall::Recall;
use crate::store::Selection;

pub const SELECTION: &[Field] = &[
    ("tenant", Shape::Text),
    ("agent", Shape::Text),
    ("destination", Shape::Text),
    ("operation", Shape::Text),
];
pub const WHICH: &[Field] = &[("all", Shape::Flag), ("older_than_seconds", Shape::Count)];
pub const RECALL: &[Field] = &[
    ("agent", Shape::Text),
    ("since", Shape::Time),
    ("until", Shape::Time),
    ("confirm", Shape::Flag),
];
pub const SUBJECT: &[Field] = &[
    ("agent", Shape::Text),
    ("user", Shape::Text),
    ("tenant", Shape::Text),
];

pub async fn stops(
    State(gateway): Shared,
    CallingAdmin(person): CallingAdmin,
) -> Result<Response, Problem> {
    let stops = Admin::new(&gateway.store, &person)?
        .stops()
        .await?
        .into_iter()
        .map(|(switch, waiting)| {
            let mut stop = shown(&switch.selection);
            (stop["cause"], stop["stopped_at"], stop["waiting"]) = (
                json!(switch.cause),
                json!(switch.stopped_at),
                json!(waiting),
            );
            stop
        });
    Ok(json(&json!({"stops": stops.collect::<Value>()})))
}

pub async fn stop(
    State(gateway): Shared,
    CallingAdmin(person): CallingAdmin,
    Body(body): Body,
) -> Result<Response, Problem> {
    let stopped = Admin::new(&gateway.store, &person)?
        .stop(selection(&body, &[])?)
        .await?;
    Ok(json(
        &json!({"stopped": stopped.selections.iter().map(shown).collect::<Value>(), "in_flight": stopped.in_flight}),
    ))
}

pub async fn resume(
    State(gateway): Shared,
    CallingAdmin(person): CallingAdmin,
    Body(body): Body,
) -> Result<Response, Problem> {
    Ok(json(
        &json!({"resumed": Admin::new(&gateway.store, &person)?.resume(selection(&body, &[])?).await?}),
    ))
}

pub async fn cancel(
    State(gateway): Shared,
    CallingAdmin(person): CallingAdmin,
    Body(body): Body,
) -> Result<Response, Problem> {
    let selection = selection(&body, WHICH)?;
    let stale_after = body["older_than_seconds"]
        .as_u64()
        .map(|seconds| Duration::from_secs(seconds.min(u32::MAX.into())));
    if (body["all"] == true) == stale_after.is_some() {
        return Err(Invalid::new(
            "missing_field",
            "Say which drafts, with either `\"all\": true` or `older_than_seconds`.",
        )
        .into());
    }
    Ok(json(
        &json!({"cancelled": Admin::new(&gateway.store, &person)?.cancel(selection, stale_after).await?}),
    ))
}

pub async fn revoke(
    State(gateway): Shared,
    CallingAdmin(person): CallingAdmin,
    Body(body): Body,
) -> Result<Response, Problem> {
    fields::check(&body, "", SUBJECT)?;
    let subject = match [&body["agent"], &body["user"], &body["tenant"]].map(Value::as_str) {
        [Some(agent), None, None] => Subject::Agent(agent),
        [None, Some(name), tenant] => Subject::Person {
            name,
            tenant,
            role: None,
        },
        _ => {
            return Err(Invalid::new(
                "invalid_value",
                "Name an `agent`, or else a `user` and, if you like, a `tenant`.",
            )
            .into());
        }
    };
    Ok(json(
        &Admin::new(&gateway.store, &person)?.revoke(subject).await?,
    ))
}

pub async fn recall(
    State(gateway): Shared,
    CallingAdmin(person): CallingAdmin,
    Body(body): Body,
) -> Result<Response, Problem> {
    fields::check(&body, "", RECALL)?;
    let time = |name| fields::time(&body, name)?.ok_or_else(|| Invalid::missing(name));
    let recall = Recall {
        agent: body["agent"]
            .as_str()
            .ok_or_else(|| Invalid::missing("agent"))?,
        since: time("since")?,
        until: time("until")?,
        confirmed: body["confirm"] == true,
    };
    Ok(json(
        &json!({"confirmed": recall.confirmed, "drafts": Admin::new(&gateway.store, &person)?.recall(&gateway.destinations, recall).await?}),
    ))
}

fn selection(body: &Value, more: &[Field]) -> Result<Selection, Invalid> {
    fields::check(body, "", &[SELECTION, more].concat())?;
    // An unset variable in a script must not select everything.
    if SELECTION.iter().any(|(name, _)| body[name] == "") {
        return Err(Invalid::new(
            "invalid_value",
            "A name is empty. To mean all, leave its field out.",
        ));
    }
    let name = |field: &str| body[field].as_str().unwrap_or_default().to_owned();
    Ok(Selection {
        tenant: name("tenant"),
        agent: name("agent"),
        destination: name("destination"),
        operation: name("operation"),
    })
}

fn shown(selection: &Selection) -> Value {
    selection.parts().collect()
}
