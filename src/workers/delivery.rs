//! The delivery worker: one loop for each lane, so that a slow or dead destination delays no other.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::task::TaskTracker;

use super::attempt::Courier;
use super::{POLL, repeat};
use crate::draft::Lane;

/// Sends in flight in a lane whose destination sets no pace.
const MAX_IN_FLIGHT: usize = 128;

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
                .iter()
                .for_each(|lane| gateway.signals.wake(lane));
            Ok(())
        };
        repeat(&gateway, "delivery", wake_busy_lanes, || sleep(POLL)).await;
    });
}

async fn run_lane(courier: Arc<Courier>, lane: Lane, interval: Option<Duration>) {
    let (gateway, policy) = (&courier.gateway, courier.policy);
    let (work, mut sends) = (gateway.signals.work_in(&lane), JoinSet::new());
    let (mut may_have_work, mut available, mut turn) = (false, true, None);
    loop {
        while let Some(ended) = sends.try_join_next() {
            available = ended.unwrap_or(true);
        }
        // A paced lane keeps its order, and one that is down gets a single probe at a time.
        let width = if interval.is_none() && available {
            MAX_IN_FLIGHT
        } else {
            1
        };
        let room = width.saturating_sub(sends.len());
        tokio::select! {
            biased;
            () = gateway.retired.cancelled() => break,
            () = work.notified(), if !may_have_work => may_have_work = true,
            () = async { if let Some(turn) = turn { sleep_until(turn).await } }, if may_have_work && room > 0 => {
                let claim = match interval {
                    Some(interval) => gateway.store.begin_next_attempt(policy, &lane, interval).await,
                    None => gateway.store.begin_attempts(policy, &lane, room).await,
                };
                let claim = claim.inspect_err(|error| tracing::error!(%error, "Cannot take drafts from the queue.")).unwrap_or_default();
                turn = claim.wait.map(|wait| Instant::now() + wait);
                may_have_work = turn.is_some() || claim.attempts.len() + claim.shadowed.len() == room;
                claim.shadowed.into_iter().for_each(|draft| gateway.signals.changed(draft));
                for attempt in claim.attempts {
                    let courier = Arc::clone(&courier);
                    sends.spawn(async move { courier.deliver(attempt).await });
                }
            }
            Some(ended) = sends.join_next() => available = ended.unwrap_or(true),
        }
    }
    while sends.join_next().await.is_some() {}
}
