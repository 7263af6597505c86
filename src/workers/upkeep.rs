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

/// The allocator would otherwise keep what one large draft took, for as long as the gateway is quiet.
pub async fn return_memory(gateway: Arc<Gateway>) {
    while gateway
        .retired
        .run_until_cancelled(sleep(Duration::from_secs(4)))
        .await
        .is_some()
    {
        mimalloc::collect(true);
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
