//! The drafts that requests on this node wait for.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use tokio::sync::{Notify, watch};

use super::locked;
use crate::draft::{DraftId, State};

#[derive(Default)]
pub struct Watches {
    watched: Mutex<HashMap<DraftId, Watched>>,
    begun: Notify,
}

#[derive(Default)]
struct Watched {
    watchers: watch::Sender<()>,
    /// Set while someone waits for it to leave this state.
    seen: Option<State>,
}

impl Watches {
    /// Start watching before reading the draft, so that no change falls in between.
    pub fn watch(&self, draft: DraftId) -> Watch<'_> {
        let changes = locked(&self.watched)
            .entry(draft)
            .or_default()
            .watchers
            .subscribe();
        Watch {
            watches: self,
            draft,
            changes,
        }
    }

    pub fn changed(&self, draft: DraftId) {
        if let Some(watched) = locked(&self.watched).get_mut(&draft) {
            watched.seen = None;
            watched.watchers.send_replace(());
        }
    }

    /// For the one loop that looks whether another node has moved any of them.
    pub fn as_seen(&self) -> Vec<(DraftId, State)> {
        locked(&self.watched)
            .iter()
            .filter_map(|(draft, watched)| Some((*draft, watched.seen?)))
            .collect()
    }

    pub async fn new_wait(&self) {
        self.begun.notified().await;
    }
}

pub struct Watch<'a> {
    watches: &'a Watches,
    draft: DraftId,
    changes: watch::Receiver<()>,
}

impl Watch<'_> {
    pub async fn change_from(&mut self, seen: State, timeout: Duration) {
        let earlier = locked(&self.watches.watched)
            .get_mut(&self.draft)
            .and_then(|watched| watched.seen.replace(seen));
        if earlier != Some(seen) {
            self.watches.begun.notify_one();
        }
        let _ = tokio::time::timeout(timeout, self.changes.changed()).await;
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        let mut watched = locked(&self.watches.watched);
        // Leaves under the lock, so that of two last watchers one sees that nobody is left.
        self.changes = watch::channel(()).1;
        if watched
            .get(&self.draft)
            .is_some_and(|watched| watched.watchers.receiver_count() == 0)
        {
            watched.remove(&self.draft);
        }
    }
}
