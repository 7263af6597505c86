//! Wake-ups between nodes that run different stages. A lost one costs a poll's wait.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::{POLL, repeat};
use crate::operations::Gateway;
use crate::store::StoreError;

/// Bounds the rate of notifications, which Postgres commits one at a time.
const GATHERING: Duration = Duration::from_millis(2);
/// A connection that has died in silence is replaced after this long.
const LISTENING: Duration = Duration::from_mins(1);

pub async fn call(gateway: Arc<Gateway>) {
    let tell = async {
        loop {
            let _ = gateway
                .store
                .call_for(&gateway.signals.work_for_others().await)
                .await;
            sleep(GATHERING).await;
        }
    };
    gateway.retired.run_until_cancelled(tell).await;
}

pub async fn listen(gateway: Arc<Gateway>) {
    let listen = || async {
        let mut calls = gateway.store.calls().await?;
        let end = tokio::time::Instant::now() + LISTENING;
        while let Ok(stage) = tokio::time::timeout_at(end, calls.next()).await {
            gateway.signals.wake(&stage?);
        }
        Ok::<_, StoreError>(())
    };
    repeat(&gateway, "listening", listen, || sleep(POLL)).await;
}
