//! The way into a lane's worker: a bell for drafts in the queue, and seats for those that leave as they are stored.

use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::{Notify, mpsc};

use crate::store::{Attempt, PolicyId};

pub struct Entrance {
    pub bell: Notify,
    has_room: AtomicBool,
    seats: mpsc::Sender<Attempt>,
    policy: PolicyId,
}

/// The worker does not end while one is out.
pub struct Seat {
    permit: mpsc::OwnedPermit<Attempt>,
    pub policy: PolicyId,
}

impl Entrance {
    pub(super) fn new(policy: PolicyId, seats: usize) -> (Self, mpsc::Receiver<Attempt>) {
        let (seats, seated) = mpsc::channel(seats);
        (
            Self {
                bell: Notify::new(),
                has_room: AtomicBool::new(false),
                seats,
                policy,
            },
            seated,
        )
    }

    pub fn set_room(&self, has_room: bool) {
        self.has_room.store(has_room, Ordering::Relaxed);
    }

    pub(super) fn seat(&self) -> Option<Seat> {
        let permit = self
            .has_room
            .load(Ordering::Relaxed)
            .then(|| self.seats.clone().try_reserve_owned().ok())??;
        Some(Seat {
            permit,
            policy: self.policy,
        })
    }
}

impl Seat {
    pub fn take(self, attempt: Attempt) {
        self.permit.send(attempt);
    }
}
