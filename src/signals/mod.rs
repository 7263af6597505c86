//! Wake-ups, and the hand-off between stages. They only shorten waits: each waiter also polls the
//! database, which is how it learns of anything that it missed or that is left from before a crash.

mod lanes;
mod watches;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{Notify, mpsc};

use crate::draft::{DraftId, Lane, State};
use crate::store::{Attempt, PolicyId, Size, Stage};
use lanes::Entrance;
pub use lanes::Seat;
use watches::Watches;

#[derive(Default)]
pub struct Signals {
    judges: bool,
    /// One for each [`Size`].
    unjudged: [Notify; 2],
    lanes: Mutex<HashMap<Lane, Arc<Entrance>>>,
    pub watches: Watches,
    /// The stages that have work, and that only other nodes run.
    elsewhere: Mutex<HashSet<Stage>>,
    has_news: Notify,
}

impl Signals {
    pub fn new(judges: bool) -> Self {
        Self {
            judges,
            ..Self::default()
        }
    }

    /// Call this after the commit. It wakes whoever waits for the draft, and the stage that is next.
    pub fn moved(&self, draft: DraftId, lane: &Lane, state: State) {
        self.changed(draft);
        let next = match state {
            State::Received => Stage::Judging,
            State::Cleared => Stage::Sending(lane.clone()),
            _ => return,
        };
        if !self.wake(&next) {
            locked(&self.elsewhere).insert(next);
            self.has_news.notify_one();
        }
    }

    pub fn changed(&self, draft: DraftId) {
        self.watches.changed(draft);
    }

    /// False if this node does not run that stage.
    pub fn wake(&self, stage: &Stage) -> bool {
        match stage {
            Stage::Judging => self
                .judges
                .then(|| self.unjudged.iter().for_each(Notify::notify_one))
                .is_some(),
            Stage::Sending(lane) => locked(&self.lanes)
                .get(lane)
                .map(|lane| lane.bell.notify_one())
                .is_some(),
        }
    }

    /// Waits until there is some.
    pub async fn work_for_others(&self) -> Vec<Stage> {
        self.has_news.notified().await;
        locked(&self.elsewhere).drain().collect()
    }

    /// For the lane's worker. One that it had before a reload hears nothing more.
    pub fn work_in(
        &self,
        lane: &Lane,
        policy: PolicyId,
        seats: usize,
    ) -> (Arc<Entrance>, mpsc::Receiver<Attempt>) {
        let (entrance, seated) = Entrance::new(policy, seats);
        let entrance = Arc::new(entrance);
        locked(&self.lanes).insert(lane.clone(), Arc::clone(&entrance));
        (entrance, seated)
    }

    /// `None` unless this node would send a new draft in that lane right now.
    pub fn seat_in(&self, lane: &Lane) -> Option<Seat> {
        locked(&self.lanes).get(lane)?.seat()
    }

    pub async fn work_to_judge(&self, size: Size) {
        self.unjudged[size as usize].notified().await;
    }
}

/// For data that a panic cannot leave half changed.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
