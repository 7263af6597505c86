//! Asks destinations what became of attempts with an unknown outcome. It never sends.

use std::sync::Arc;

use tokio::sync::Semaphore;
use tokio::time::sleep;

use super::attempt::Courier;
use super::{POLL, repeat};

const MAX_LOOKS: usize = 32;

pub async fn run(courier: Arc<Courier>) {
    let looks = Arc::new(Semaphore::new(MAX_LOOKS));
    let look = || async {
        for attempt in courier
            .gateway
            .store
            .attempts_to_reconcile(looks.available_permits())
            .await?
        {
            let (courier, turn) = (
                Arc::clone(&courier),
                Arc::clone(&looks).acquire_owned().await,
            );
            tokio::spawn(async move {
                courier.reconcile(attempt).await;
                drop(turn);
            });
        }
        Ok(())
    };
    repeat(&courier.gateway, "reconciliation", look, || sleep(POLL)).await;
}
