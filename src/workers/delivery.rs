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
/// How many messages a paced lane may send at once after a quiet spell.
const BURST: u32 = 3;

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
                pace.map(Pace::new),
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

async fn run_lane(courier: Arc<Courier>, lane: Lane, mut pace: Option<Pace>) {
    let gateway = &courier.gateway;
    let (work, mut sends) = (gateway.signals.work_in(&lane), JoinSet::new());
    let (mut may_have_work, mut available) = (false, true);
    loop {
        while let Some(ended) = sends.try_join_next() {
            available = ended.unwrap_or(true);
        }
        // A paced lane keeps its order, and one that is down gets a single probe at a time.
        let width = if pace.is_none() && available {
            MAX_IN_FLIGHT
        } else {
            1
        };
        let room = width.saturating_sub(sends.len());
        let turn = pace.as_ref().map(Pace::next_turn);
        tokio::select! {
            biased;
            () = gateway.retired.cancelled() => break,
            () = work.notified(), if !may_have_work => may_have_work = true,
            () = async { if let Some(turn) = turn { sleep_until(turn).await } }, if may_have_work && room > 0 => {
                let attempts = gateway.store.begin_attempts(courier.policy, &lane, room).await.unwrap_or_else(|error| {
                    tracing::error!(%error, "Cannot take drafts from the queue.");
                    Vec::new()
                });
                may_have_work = attempts.len() == room;
                for attempt in attempts {
                    pace.iter_mut().for_each(Pace::take_turn);
                    let courier = Arc::clone(&courier);
                    sends.spawn(async move { courier.deliver(attempt).await });
                }
            }
            Some(ended) = sends.join_next() => available = ended.unwrap_or(true),
        }
    }
    while sends.join_next().await.is_some() {}
}

/// A steady rate, with short bursts.
struct Pace {
    interval: Duration,
    /// When the sends so far would have ended at the steady rate.
    booked_until: Instant,
}

impl Pace {
    fn new(per_second: f64) -> Self {
        Self {
            interval: Duration::from_secs_f64(per_second.recip()),
            booked_until: Instant::now(),
        }
    }

    fn next_turn(&self) -> Instant {
        self.booked_until
            .checked_sub(self.interval * (BURST - 1))
            .unwrap_or_else(Instant::now)
    }

    fn take_turn(&mut self) {
        self.booked_until = self.booked_until.max(Instant::now()) + self.interval;
    }
}
