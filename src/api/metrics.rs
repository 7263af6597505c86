//! `/metrics`, in Prometheus's text format. It has counts and names from the config, of the admin's tenants.

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};

use super::Shared;
use super::caller::Caller;
use super::problem::Problem;
use crate::operations::Error;
use crate::operations::control::Admin;
use crate::store::Principal;

pub async fn show(State(gateway): Shared, Caller(caller): Caller) -> Result<Response, Problem> {
    let Principal::Person(person) = &caller else {
        return Err(Error::AdminsOnly.into());
    };
    let (backlog, mut text) = (
        Admin::new(&gateway.store, person)?.open_drafts().await?,
        String::new(),
    );
    let mut gauge = |name: &str, help: &str, samples: Vec<(String, f64)>| {
        text += &format!("# HELP pubgate_{name} {help}\n# TYPE pubgate_{name} gauge\n");
        text.extend(
            samples
                .iter()
                .map(|(labels, value)| format!("pubgate_{name}{labels} {value}\n")),
        );
    };
    // A destination's name has no character that would need escaping.
    let labelled = || {
        backlog.iter().map(|open| {
            (
                format!(
                    r#"{{destination="{}",state="{}"}}"#,
                    open.destination, open.state
                ),
                open,
            )
        })
    };
    gauge(
        "open_drafts",
        "Drafts that have not ended.",
        labelled()
            .map(|(labels, open)| (labels, open.count as f64))
            .collect(),
    );
    gauge(
        "oldest_open_draft_seconds",
        "The age of the oldest of those.",
        labelled()
            .map(|(labels, open)| (labels, open.oldest_seconds))
            .collect(),
    );
    let sealed_at = gateway
        .store
        .last_seal()
        .await
        .map_err(Error::from)?
        .and_then(|seal| seal.claim());
    gauge(
        "last_seal_timestamp_seconds",
        "When the audit trail was last sealed.",
        Vec::from_iter(sealed_at.map(|seal| (String::new(), seal.at.timestamp() as f64))),
    );
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4")], text).into_response())
}
