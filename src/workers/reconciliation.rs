//! Asks destinations what became of attempts with an unknown outcome, and clears away what such
//! attempts left behind. It never publishes.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::attempt::Courier;
use super::turns::Turns;
use super::{POLL, repeat};

pub async fn run(courier: Arc<Courier>) {
    let (gateway, turns) = (
        &courier.gateway,
        Turns::for_each(courier.gateway.destinations.keys()),
    );
    let look = || async {
        for attempt in gateway.store.attempts_to_reconcile(&turns.busy()).await? {
            let (courier, destination) = (Arc::clone(&courier), attempt.destination.clone());
            turns
                .spawn(
                    &destination,
                    async move { courier.reconcile(attempt).await },
                )
                .await;
        }
        Ok(())
    };
    let sweep = || async {
        for (attempt, kept) in gateway.store.attempts_to_sweep(&turns.busy()).await? {
            let (courier, destination) = (Arc::clone(&courier), attempt.destination.clone());
            turns
                .spawn(
                    &destination,
                    async move { courier.sweep(attempt, kept).await },
                )
                .await;
        }
        Ok(())
    };
    tokio::join!(
        repeat(gateway, "reconciliation", look, || sleep(POLL)),
        repeat(gateway, "strays", sweep, || sleep(Duration::from_secs(1)))
    );
}
