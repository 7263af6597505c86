//! The limit on connections. At the limit, those that have kept the gateway waiting longest make
//! room, so clients that are idle or slow cannot lock the others out.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::signals::locked;

const MOST_CONNECTIONS: u64 = 4096;
/// A client that is between two requests of a burst is not idle.
const SHORTEST_IDLENESS: Duration = Duration::from_secs(1);
const BETWEEN_SWEEPS: Duration = Duration::from_millis(50);

/// Since when a connection has waited for its client. `None` while it is the gateway's turn.
pub struct Idleness(Mutex<Option<Instant>>);

impl Idleness {
    pub fn begin(&self) {
        locked(&self.0).get_or_insert_with(Instant::now);
    }

    pub fn end(&self) {
        *locked(&self.0) = None;
    }

    pub async fn lasts(&self, span: Duration) {
        while self.length() < span {
            tokio::time::sleep(span / 10).await;
        }
    }

    fn length(&self) -> Duration {
        locked(&self.0)
            .map(|since| since.elapsed())
            .unwrap_or_default()
    }
}

pub struct Presence {
    pub idleness: Arc<Idleness>,
    pub dismissal: CancellationToken,
    _place: OwnedSemaphorePermit,
}

pub struct Crowd {
    size: usize,
    places: Arc<Semaphore>,
    members: Mutex<Vec<(Weak<Idleness>, CancellationToken)>>,
    next_sweep: Mutex<Instant>,
}

impl Crowd {
    /// Leaves half of the process's descriptors to destinations, the database and files.
    pub fn new() -> Self {
        let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE).unwrap_or((1024, 1024));
        let wanted = hard.min(2 * MOST_CONNECTIONS).max(soft);
        let descriptors =
            setrlimit(Resource::RLIMIT_NOFILE, wanted, hard).map_or(soft, |()| wanted);
        let size = MOST_CONNECTIONS.min(descriptors / 2) as usize;
        Self {
            size,
            places: Arc::new(Semaphore::new(size)),
            members: Mutex::default(),
            next_sweep: Mutex::new(Instant::now()),
        }
    }

    pub async fn admit(&self) -> Option<Presence> {
        let place = match Arc::clone(&self.places).try_acquire_owned() {
            Ok(place) => place,
            Err(_) if self.dismiss_idlers() => {
                tokio::time::timeout(BETWEEN_SWEEPS, Arc::clone(&self.places).acquire_owned())
                    .await
                    .ok()?
                    .ok()?
            }
            Err(_) => return None,
        };
        let (idleness, dismissal) = (
            Arc::new(Idleness(Mutex::new(Some(Instant::now())))),
            CancellationToken::new(),
        );
        let mut members = locked(&self.members);
        if members.len() >= 2 * self.size {
            members.retain(|(idleness, _)| idleness.strong_count() > 0);
        }
        members.push((Arc::downgrade(&idleness), dismissal.clone()));
        Some(Presence {
            idleness,
            dismissal,
            _place: place,
        })
    }

    /// Up to a quarter of all. False if it has dismissed none.
    fn dismiss_idlers(&self) -> bool {
        let mut next_sweep = locked(&self.next_sweep);
        if Instant::now() < *next_sweep {
            return false;
        }
        let members = locked(&self.members);
        let mut idlers: Vec<_> = members
            .iter()
            .filter_map(|(idleness, dismissal)| Some((idleness.upgrade()?.length(), dismissal)))
            .filter(|(length, _)| *length >= SHORTEST_IDLENESS)
            .collect();
        if idlers.is_empty() {
            *next_sweep = Instant::now() + BETWEEN_SWEEPS;
        }
        idlers.sort_unstable_by_key(|(length, _)| std::cmp::Reverse(*length));
        idlers
            .iter()
            .take(self.size.div_ceil(4))
            .for_each(|(_, dismissal)| dismissal.cancel());
        !idlers.is_empty()
    }
}
