//! `/v1/destinations/{name}/posts/{remote_id}`.

use axum::extract::rejection::PathRejection;
use axum::extract::{Path, RawQuery, State};
use axum::response::Response;
use serde_json::json;

use super::caller::CallingAgent;
use super::{Problem, Shared};
use crate::operations::Error;

/// The query holds what else it takes to find the post, such as Slack's `channel`.
pub async fn read(
    State(gateway): Shared,
    CallingAgent(agent): CallingAgent,
    path: Result<Path<(String, String)>, PathRejection>,
    RawQuery(query): RawQuery,
) -> Result<Response, Problem> {
    let Path((destination, remote_id)) = path.map_err(|_| Error::UnknownPost)?;
    let address = url::form_urlencoded::parse(query.unwrap_or_default().as_bytes()).collect();
    let (live, version) = gateway
        .read_post(&agent, &destination, &remote_id, &address)
        .await?;
    Ok(super::json(
        &json!({"remote_id": remote_id, "version": version, "url": live.url, "content": live.content}),
    ))
}
