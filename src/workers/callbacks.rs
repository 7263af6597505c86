//! Sends the status callbacks that are due, and tries again for about a day.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::turns::Turns;
use super::{POLL, repeat};
use crate::draft::State;
use crate::operations::Gateway;
use crate::store::Callback;

/// Longer than a wait for a turn and a request take.
const LEASE: Duration = Duration::from_secs(40);
const LONGEST_PAUSE: Duration = Duration::from_secs(10 * 60);
const MAX_TRIES: i32 = 150;

pub async fn run(gateway: Arc<Gateway>) {
    let turns = Turns::for_each(gateway.config.agents.keys());
    let send_due = || async {
        loop {
            let due = gateway.store.due_callbacks(&turns.busy(), LEASE).await?;
            if due.is_empty() {
                return Ok(());
            }
            for callback in due {
                turns
                    .spawn(
                        &callback.agent.clone(),
                        send(Arc::clone(&gateway), callback),
                    )
                    .await;
            }
        }
    };
    repeat(&gateway, "callbacks", send_due, || sleep(POLL)).await;
}

async fn send(gateway: Arc<Gateway>, callback: Callback) {
    // The config may have changed since, and an `unknown` draft may be on its way again.
    let settings = gateway
        .config
        .agents
        .get(&callback.agent)
        .and_then(|agent| agent.callback.as_ref());
    let url = callback
        .url
        .as_ref()
        .filter(|url| settings.is_some_and(|settings| settings.allows(url)));
    let is_done = match (url, &gateway.engine) {
        (Some(url), Some((engine, _)))
            if callback.state.is_final() || callback.state == State::Unknown =>
        {
            engine.notifier.call_back(url, &callback).await
        }
        _ => true,
    };
    let gives_up = !is_done && callback.tries >= MAX_TRIES;
    if gives_up {
        tracing::warn!(draft.id = %callback.draft_id, "The callback was never taken.");
    }
    let pause = (Duration::from_millis(500) * 2u32.pow(callback.tries.unsigned_abs().min(16)))
        .min(LONGEST_PAUSE);
    // If this fails, the lease brings it up again.
    let _ = gateway
        .store
        .end_callback(&callback, (!is_done && !gives_up).then_some(pause))
        .await;
}
