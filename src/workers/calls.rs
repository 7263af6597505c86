//! Wake-ups between nodes. A lost one costs a poll's wait.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::{POLL, repeat};
use crate::operations::Gateway;
use crate::store::{StoreError, within};

/// Bounds the rate of notifications, which Postgres commits one at a time.
const GATHERING: Duration = Duration::from_millis(2);
const FIRST_LOOK: Duration = Duration::from_millis(3);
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

/// One query for all waiting requests. Most drafts move within moments, so it is frequent after a wait has begun.
pub async fn look_for_changes(gateway: Arc<Gateway>) {
    let watches = &gateway.signals.watches;
    let look = async {
        let mut pause = POLL;
        loop {
            pause = match tokio::time::timeout(pause, watches.new_wait()).await {
                Ok(()) => {
                    sleep(FIRST_LOOK).await;
                    FIRST_LOOK
                }
                Err(_) => POLL.min(pause * 2),
            };
            let seen = watches.as_seen();
            if !seen.is_empty() {
                let moved = within(LISTENING, gateway.store.moved_on(&seen)).await;
                moved
                    .into_iter()
                    .flatten()
                    .for_each(|draft| watches.changed(draft));
            }
        }
    };
    gateway.retired.run_until_cancelled(look).await;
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
