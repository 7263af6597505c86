//! The loops behind the doors. They keep no state of their own, so any number of nodes can run
//! them, and after a crash they pick up from the database.

mod alerts;
mod attempt;
mod callbacks;
mod calls;
mod delivery;
mod inbox;
mod notices;
mod policy;
mod reconciliation;
mod records;
mod turns;
mod upkeep;

use std::sync::Arc;
use std::time::Duration;

use tokio_util::task::TaskTracker;

use crate::operations::Gateway;
use crate::store::{StoreError, within};

/// How often a loop looks for work that it was not told about.
const POLL: Duration = Duration::from_millis(250);
/// Each job can be broken off, and carries on in its next round.
const LONGEST_ROUND: Duration = Duration::from_mins(10);

/// The tasks end when the gateway is retired, once their sends in flight have.
pub fn spawn(gateway: &Arc<Gateway>, tasks: &TaskTracker) {
    tasks.spawn(upkeep::follow_rules(Arc::clone(gateway)));
    tasks.spawn(upkeep::return_memory(Arc::clone(gateway)));
    tasks.spawn(records::seal(Arc::clone(gateway)));
    tasks.spawn(calls::call(Arc::clone(gateway)));
    tasks.spawn(calls::look_for_changes(Arc::clone(gateway)));
    let Some(policy) = gateway.engine.as_ref().map(|(_, policy)| *policy) else {
        return;
    };
    tasks.spawn(calls::listen(Arc::clone(gateway)));
    tasks.spawn(upkeep::run(Arc::clone(gateway), policy));
    tasks.spawn(records::run(Arc::clone(gateway), policy));
    if gateway.parts.policy {
        tasks.spawn(inbox::run(Arc::clone(gateway)));
        tasks.spawn(policy::run(Arc::clone(gateway)));
    }
    if gateway.parts.delivery {
        let courier = Arc::new(attempt::Courier::new(Arc::clone(gateway), policy));
        tasks.spawn(alerts::run(Arc::clone(gateway)));
        tasks.spawn(notices::run(Arc::clone(gateway)));
        tasks.spawn(callbacks::run(Arc::clone(gateway)));
        delivery::spawn(&courier, tasks);
        tasks.spawn(reconciliation::run(courier));
    }
}

/// Runs `step` until the gateway is retired, with `pause` in between. An outage is logged once, not on every round.
async fn repeat<Step, Pause>(
    gateway: &Gateway,
    job: &'static str,
    mut step: impl FnMut() -> Step,
    mut pause: impl FnMut() -> Pause,
) where
    Step: Future<Output = Result<(), StoreError>>,
    Pause: Future,
{
    let mut failing = false;
    let rounds = async {
        loop {
            let round = within(LONGEST_ROUND, step()).await;
            gateway.metrics.job_ran(job, round.is_ok());
            match round {
                Err(error) if !failing => {
                    tracing::error!(job, %error, "A background job failed. It keeps trying.");
                    failing = true;
                }
                Ok(()) if failing => {
                    tracing::info!(job, "The background job works again.");
                    failing = false;
                }
                _ => {}
            }
            pause().await;
        }
    };
    gateway.retired.run_until_cancelled(rounds).await;
}
