//! Seals the audit trail, finishes erasures, and purges what retention no longer keeps.

use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use tokio::time::sleep;

use super::repeat;
use crate::operations::Gateway;
use crate::store::{PolicyId, Stock, StoreError};

const SEALING_PAUSE: Duration = Duration::from_millis(400);
const LONGEST_PURGE_PAUSE: Duration = Duration::from_hours(1);

/// Every node does this, so that it goes on while any is up.
pub async fn seal(gateway: Arc<Gateway>) {
    repeat(
        &gateway,
        "sealing",
        || async { gateway.notary.seal().await.map(drop) },
        || sleep(SEALING_PAUSE),
    )
    .await;
}

pub async fn run(gateway: Arc<Gateway>, policy: PolicyId) {
    let pause = gateway
        .config
        .retention
        .spans()
        .into_iter()
        .fold(LONGEST_PURGE_PAUSE, Duration::min);
    tokio::join!(
        repeat(
            &gateway,
            "erasure",
            || gateway.store.erase_what_is_due(),
            || sleep(Duration::from_millis(500))
        ),
        repeat(
            &gateway,
            "retention",
            || purge(&gateway, policy),
            || sleep(pause)
        ),
    );
}

/// Only under the config in force, since another may keep things longer.
async fn purge(gateway: &Gateway, policy: PolicyId) -> Result<(), StoreError> {
    let [content, findings, events] = gateway
        .config
        .retention
        .spans()
        .map(|span| Utc::now() - span);
    for (stock, cutoff) in [
        (Stock::Content, content),
        (Stock::Findings, findings),
        (Stock::Flows, events),
        (Stock::Events, events),
    ] {
        if gateway.store.in_force().await?.1 != Some(policy) {
            return Ok(());
        }
        let count = gateway.store.purge(stock, cutoff).await?;
        if count > 0 {
            tracing::info!(
                what = <&str>::from(stock),
                count,
                "Retention has purged what was due."
            );
            if stock == Stock::Flows {
                gateway.store.purge_leftovers(cutoff).await?;
            }
        }
    }
    gateway.store.purge_runs(content, events).await
}
