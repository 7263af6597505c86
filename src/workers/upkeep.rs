//! Deadlines and housekeeping.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::repeat;
use crate::operations::Gateway;
use crate::store::PolicyId;

/// A node with the `policy` role does this as it judges.
pub async fn follow_rules(gateway: Arc<Gateway>) {
    if !gateway.parts.policy {
        repeat(
            &gateway,
            "rules",
            || async { gateway.refresh().await.map(drop) },
            || sleep(Duration::from_secs(1)),
        )
        .await;
    }
}

pub async fn run(gateway: Arc<Gateway>, policy: PolicyId) {
    let apply_deadlines = || async {
        gateway
            .store
            .apply_deadlines()
            .await?
            .into_iter()
            .for_each(|draft| gateway.signals.changed(draft));
        Ok(())
    };
    let sweep = || async {
        if gateway.store.in_force().await?.1 != Some(policy) {
            tracing::warn!(
                "Another node has put a different config in force. This one sends nothing until it is reloaded."
            );
        }
        gateway.store.sweep().await
    };
    tokio::join!(
        repeat(&gateway, "deadlines", apply_deadlines, || sleep(
            Duration::from_millis(500)
        )),
        repeat(&gateway, "sweep", sweep, || sleep(Duration::from_secs(30))),
    );
}
