//! Wake-ups within one process. They only shorten waits: each waiter also polls the database,
//! which is how it learns of other nodes' work and of anything left from before a crash.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{Notify, watch};

use crate::draft::{DraftId, Lane, State};

#[derive(Default)]
pub struct Signals {
    unjudged: Notify,
    lanes: Mutex<HashMap<Lane, Arc<Notify>>>,
    watched: Mutex<HashMap<DraftId, watch::Sender<()>>>,
}

impl Signals {
    /// Call this after the commit. It wakes whoever waits for the draft, and the stage that is next.
    pub fn moved(&self, draft: DraftId, lane: &Lane, state: State) {
        self.changed(draft);
        if state == State::Received {
            self.unjudged.notify_one();
        } else if state == State::Cleared {
            self.wake(lane);
        }
    }

    pub fn changed(&self, draft: DraftId) {
        if let Some(watchers) = locked(&self.watched).get(&draft) {
            watchers.send_replace(());
        }
    }

    pub fn wake(&self, lane: &Lane) {
        if let Some(lane) = locked(&self.lanes).get(lane) {
            lane.notify_one();
        }
    }

    /// For the lane's worker. One that it had before a reload hears nothing more.
    pub fn work_in(&self, lane: &Lane) -> Arc<Notify> {
        let work = Arc::<Notify>::default();
        locked(&self.lanes).insert(lane.clone(), Arc::clone(&work));
        work
    }

    pub async fn work_to_judge(&self) {
        self.unjudged.notified().await;
    }

    /// Start watching before reading the draft, so that no change falls in between.
    pub fn watch(&self, draft: DraftId) -> Watch<'_> {
        let changes = locked(&self.watched).entry(draft).or_default().subscribe();
        Watch {
            signals: self,
            draft,
            changes,
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Watch<'a> {
    signals: &'a Signals,
    draft: DraftId,
    changes: watch::Receiver<()>,
}

impl Watch<'_> {
    pub async fn change_or(&mut self, timeout: Duration) {
        let _ = tokio::time::timeout(timeout, self.changes.changed()).await;
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        let mut watched = locked(&self.signals.watched);
        // Leaves under the lock, so that of two last watchers one sees that nobody is left.
        self.changes = watch::channel(()).1;
        if watched
            .get(&self.draft)
            .is_some_and(|watchers| watchers.receiver_count() == 0)
        {
            watched.remove(&self.draft);
        }
    }
}
