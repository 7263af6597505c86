//! The policy worker: judges the drafts that were stored without a verdict, and judges open
//! drafts again after rules or config have changed.

use std::sync::Arc;

use super::{POLL, repeat};
use crate::operations::Gateway;

pub async fn run(gateway: Arc<Gateway>) {
    let Some(engine) = &gateway.engine else {
        return;
    };
    let judge_all = || async {
        while let Some(rulebook) = engine.refresh(&gateway.store).await? {
            let drafts = gateway.store.unjudged(rulebook.generation).await?;
            if drafts.is_empty() {
                break;
            }
            for draft in drafts {
                gateway.judge_stored(Arc::clone(&rulebook), draft).await?;
            }
        }
        Ok(())
    };
    repeat(&gateway, "policy", judge_all, || {
        tokio::time::timeout(POLL, gateway.signals.work_to_judge())
    })
    .await;
}
