//! The policy worker: judges the drafts that were stored without a verdict, and judges open
//! drafts again after rules or config have changed.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::Semaphore;

use super::{POLL, repeat};
use crate::draft::State;
use crate::operations::Gateway;

/// Posts that are looked at in one destination at a time.
const MAX_LOOKS: usize = 16;

pub async fn run(gateway: Arc<Gateway>) {
    let looks: HashMap<_, _> = gateway
        .destinations
        .keys()
        .map(|name| (name, Arc::new(Semaphore::new(MAX_LOOKS))))
        .collect();
    let judge_all = || async {
        while let Some(rulebook) = gateway.refresh().await? {
            let drafts = gateway.store.unjudged(rulebook.generation).await?;
            if drafts.is_empty() {
                break;
            }
            for draft in drafts {
                let rulebook = Arc::clone(&rulebook);
                let asks_destination =
                    draft.state == State::Received && draft.operation.changes_a_post();
                let Some(looks) = looks.get(&draft.destination).filter(|_| asks_destination) else {
                    gateway.judge_stored(rulebook, draft).await?;
                    continue;
                };
                // A slow destination must delay no other draft. If this look fails, the draft comes up again.
                gateway.store.defer_verdict(draft.id).await?;
                if let Ok(turn) = Arc::clone(looks).try_acquire_owned() {
                    let gateway = Arc::clone(&gateway);
                    tokio::spawn(async move {
                        (gateway.judge_stored(rulebook, draft).await.ok(), turn)
                    });
                }
            }
        }
        Ok(())
    };
    repeat(&gateway, "policy", judge_all, || {
        tokio::time::timeout(POLL, gateway.signals.work_to_judge())
    })
    .await;
}
