//! The policy worker: judges the drafts that were stored without a verdict, and judges open
//! drafts again after rules or config have changed.

use std::sync::Arc;

use super::{POLL, repeat};
use crate::operations::Gateway;

pub async fn run(gateway: Arc<Gateway>, generation: i32) {
    let judge_all = async || {
        loop {
            let drafts = gateway.store.unjudged(generation).await?;
            if drafts.is_empty() {
                return Ok(());
            }
            for draft in drafts {
                gateway.judge_stored(draft).await?;
            }
        }
    };
    repeat(
        &gateway,
        "policy",
        || judge_all(),
        || tokio::time::timeout(POLL, gateway.signals.work_to_judge()),
    )
    .await;
}
