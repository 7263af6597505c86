//! The delivery worker: one loop for each lane, so that a slow or dead destination delays no other.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::task::TaskTracker;

use super::attempt::Courier;
use super::{POLL, repeat};
use crate::draft::Lane;
use crate::store::{Attempt, LEASE, Stage, within};

/// Sends in flight in a lane whose destination sets no pace. As many new drafts can be on their way to it.
const MAX_IN_FLIGHT: usize = 128;
/// With those whose outcome waits for its commit.
const MAX_UNRECORDED: usize = 512;

pub fn spawn(courier: &Arc<Courier>, tasks: &TaskTracker) {
    let mut lanes = Vec::new();
    for (name, destination) in &courier.gateway.destinations {
        let pace = courier
            .gateway
            .adapter(name)
            .and_then(|adapter| adapter.pace());
        for lane in destination.lanes(name) {
            tasks.spawn(run_lane(
                Arc::clone(courier),
                lane.clone(),
                pace.map(|per_second| Duration::from_secs_f64(per_second.recip())),
            ));
            lanes.push(lane);
        }
    }
    let gateway = Arc::clone(&courier.gateway);
    tasks.spawn(async move {
        let wake_busy_lanes = || async {
            gateway
                .store
                .busy_lanes(&lanes)
                .await?
                .into_iter()
                .for_each(|lane| _ = gateway.signals.wake(&Stage::Sending(lane)));
            Ok(())
        };
        repeat(&gateway, "delivery", wake_busy_lanes, || sleep(POLL)).await;
    });
}

async fn run_lane(courier: Arc<Courier>, lane: Lane, interval: Option<Duration>) {
    let (gateway, policy) = (&courier.gateway, courier.policy);
    let (entrance, mut seated) = gateway.signals.work_in(&lane, policy, MAX_IN_FLIGHT);
    let in_flight = Arc::new(());
    let deliver = |attempt: Attempt| {
        let (courier, in_flight) = (Arc::clone(&courier), Arc::clone(&in_flight));
        async move { courier.deliver(attempt, in_flight).await }
    };
    let mut sends = JoinSet::new();
    let (mut may_have_work, mut is_behind, mut available, mut turn) = (false, false, true, None);
    loop {
        while let Some(ended) = sends.try_join_next() {
            available = ended.unwrap_or(true);
        }
        // A paced lane keeps its order, and one that is down gets a single probe at a time.
        let is_wide = interval.is_none() && available;
        let room = match is_wide {
            true => (MAX_IN_FLIGHT + 1)
                .saturating_sub(Arc::strong_count(&in_flight))
                .min(MAX_UNRECORDED.saturating_sub(sends.len())),
            false => usize::from(sends.is_empty()),
        };
        // New drafts do not pass those that wait.
        entrance.set_room(is_wide && room > 0 && !is_behind);
        tokio::select! {
            biased;
            () = gateway.retired.cancelled() => break,
            Some(attempt) = seated.recv() => drop(sends.spawn(deliver(attempt))),
            () = entrance.bell.notified(), if !may_have_work => may_have_work = true,
            () = async { if let Some(turn) = turn { sleep_until(turn).await } }, if may_have_work && room > 0 => {
                // A claim that takes longer has lost its lease.
                let claim = match interval {
                    Some(interval) => within(LEASE, gateway.store.begin_next_attempt(policy, &lane, interval)).await,
                    None => within(LEASE, gateway.store.begin_attempts(policy, &lane, room)).await,
                };
                let claim = claim.inspect_err(|error| tracing::error!(%error, "Cannot take drafts from the queue.")).unwrap_or_default();
                turn = claim.wait.map(|wait| Instant::now() + wait);
                is_behind = claim.attempts.len() + claim.shadowed.len() == room;
                may_have_work = turn.is_some() || is_behind;
                claim.shadowed.into_iter().for_each(|draft| gateway.signals.changed(draft));
                claim.attempts.into_iter().for_each(|attempt| drop(sends.spawn(deliver(attempt))));
            }
            Some(ended) = sends.join_next() => available = ended.unwrap_or(true),
        }
    }
    seated.close();
    while let Some(attempt) = seated.recv().await {
        sends.spawn(deliver(attempt));
    }
    while sends.join_next().await.is_some() {}
}
