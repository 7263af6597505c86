//! The policy worker: judges the drafts that were stored without a verdict, and judges open
//! drafts again after rules or config have changed.

use std::sync::Arc;

use super::turns::Turns;
use super::{POLL, repeat};
use crate::config::Operation;
use crate::draft::State;
use crate::operations::Gateway;

pub async fn run(gateway: Arc<Gateway>) {
    let turns = Turns::for_each(gateway.destinations.keys());
    let judge_all = || async {
        while let Some(rulebook) = gateway.refresh().await? {
            let drafts = gateway
                .store
                .unjudged(rulebook.generation, &turns.busy())
                .await?;
            if drafts.is_empty() {
                break;
            }
            for draft in drafts {
                let (gateway, rulebook) = (Arc::clone(&gateway), Arc::clone(&rulebook));
                // Only these can take a question to their destination, and a slow one must delay no other draft.
                if draft.state == State::Received && draft.operation != Operation::Publish {
                    // If the question fails, the draft comes up again.
                    gateway.store.defer_verdict(draft.id).await?;
                    turns
                        .spawn(&draft.destination.clone(), async move {
                            gateway.judge_stored(rulebook, draft).await
                        })
                        .await;
                } else {
                    gateway.judge_stored(rulebook, draft).await?;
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
