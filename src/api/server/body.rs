//! A request's body under the limits that all doors share: it must arrive in time, and all large
//! ones together must fit in memory. Each door has its own limit on size.

use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::BoxError;
use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};
use hyper::body::Incoming;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, Sleep, sleep_until};

use super::crowd::Idleness;
use crate::signals::locked;

/// For two of the largest. Each takes several times its size while it is parsed, scanned and sealed.
pub const ROOM: usize = 96 << 20;
/// So much of each body is not counted, so that small drafts get through whatever else arrives.
const FREE: usize = 64 << 10;
const TIME: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy, thiserror::Error)]
pub enum Breach {
    #[error("the body did not arrive in time")]
    TooSlow,
    #[error("too many large bodies are being read")]
    NoRoom,
}

/// Outlives the body: what was read from it is in memory until the answer.
#[derive(Default)]
pub struct Account {
    taken: Mutex<Option<OwnedSemaphorePermit>>,
    pub breach: OnceLock<Breach>,
}

pub struct Metered {
    body: Incoming,
    read: usize,
    deadline: Instant,
    timer: Option<Pin<Box<Sleep>>>,
    room: Arc<Semaphore>,
    idleness: Arc<Idleness>,
    account: Arc<Account>,
}

impl Metered {
    pub fn new(
        body: Incoming,
        room: &Arc<Semaphore>,
        idleness: &Arc<Idleness>,
        account: &Arc<Account>,
    ) -> Self {
        Self {
            body,
            read: 0,
            deadline: Instant::now() + TIME,
            timer: None,
            room: Arc::clone(room),
            idleness: Arc::clone(idleness),
            account: Arc::clone(account),
        }
    }

    fn charge(&mut self, bytes: usize) -> Result<(), Breach> {
        self.read += bytes;
        if self.read > FREE {
            let permit = Arc::clone(&self.room)
                .try_acquire_many_owned(bytes.try_into().unwrap_or(u32::MAX))
                .or(Err(Breach::NoRoom))?;
            match &mut *locked(&self.account.taken) {
                Some(earlier) => earlier.merge(permit),
                none => *none = Some(permit),
            }
        }
        Ok(())
    }

    fn fail(&self, breach: Breach) -> BoxError {
        (*self.account.breach.get_or_init(|| breach)).into()
    }
}

impl Body for Metered {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        let Poll::Ready(next) = Pin::new(&mut self.body).poll_frame(context) else {
            // A trickle does not end this: only the whole body does.
            self.idleness.begin();
            let deadline = self.deadline;
            let timer = self
                .timer
                .get_or_insert_with(|| Box::pin(sleep_until(deadline)));
            return timer
                .as_mut()
                .poll(context)
                .map(|()| Some(Err(self.fail(Breach::TooSlow))));
        };
        if next.is_none() || self.body.is_end_stream() {
            self.idleness.end();
        }
        Poll::Ready(next.map(|frame| {
            let frame = frame?;
            self.charge(frame.data_ref().map_or(0, Bytes::len))
                .map_err(|breach| self.fail(breach))?;
            Ok(frame)
        }))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}
