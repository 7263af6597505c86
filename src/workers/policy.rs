//! The policy worker: judges the drafts that were stored without a verdict, and judges open
//! drafts again after rules or config have changed.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::{TryStreamExt, stream};

use super::turns::Turns;
use super::{POLL, repeat};
use crate::config::Operation;
use crate::draft::State;
use crate::operations::{Gateway, Rulebook};
use crate::store::{Size, StoreError, Stored};

/// Their verdicts share a commit.
const AT_ONCE: usize = 64;

/// Large drafts have a line of their own, one at a time, so that they delay no small one and memory stays bounded.
pub async fn run(gateway: Arc<Gateway>) {
    let turns = Turns::for_each(gateway.destinations.keys());
    tokio::join!(
        run_for(&gateway, &turns, "policy", Size::Small, AT_ONCE),
        run_for(&gateway, &turns, "policy for large drafts", Size::Large, 1)
    );
}

async fn run_for(
    gateway: &Arc<Gateway>,
    turns: &Turns,
    job: &'static str,
    size: Size,
    at_once: usize,
) {
    let judge_all = || async {
        let mut last_page = (0, Vec::new());
        while let Some(rulebook) = gateway.refresh().await? {
            let drafts = gateway
                .store
                .unjudged(rulebook.generation, size, &turns.busy())
                .await?;
            let page = (
                rulebook.generation,
                Vec::from_iter(drafts.iter().map(|draft| draft.id)),
            );
            // A draft whose row is locked, or that cannot be judged now, comes straight back.
            if drafts.is_empty() || page == last_page {
                break;
            }
            last_page = page;
            let series = stream::iter(in_series(gateway, drafts).into_iter().map(Ok));
            series
                .try_for_each_concurrent(at_once, |drafts| judge(gateway, turns, &rulebook, drafts))
                .await?;
        }
        Ok(())
    };
    repeat(gateway, job, judge_all, || {
        tokio::time::timeout(POLL, gateway.signals.work_to_judge(size))
    })
    .await;
}

/// A paced lane sends its drafts in their order, so they are judged in it. Any other draft is a series of its own.
fn in_series(gateway: &Gateway, drafts: Vec<Stored>) -> Vec<Vec<Stored>> {
    let (mut series, mut places) = (Vec::<Vec<Stored>>::new(), HashMap::new());
    for draft in drafts {
        let keeps_order = draft.operation.changes_a_post()
            || gateway
                .adapter(&draft.destination)
                .is_some_and(|adapter| adapter.pace().is_some());
        let place = if keeps_order {
            *places.entry(draft.lane.clone()).or_insert(series.len())
        } else {
            series.len()
        };
        match series.get_mut(place) {
            Some(earlier) => earlier.push(draft),
            None => series.push(vec![draft]),
        }
    }
    series
}

async fn judge(
    gateway: &Arc<Gateway>,
    turns: &Turns,
    rulebook: &Arc<Rulebook>,
    drafts: Vec<Stored>,
) -> Result<(), StoreError> {
    for draft in drafts {
        let (gateway, rulebook) = (Arc::clone(gateway), Arc::clone(rulebook));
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
    Ok(())
}
