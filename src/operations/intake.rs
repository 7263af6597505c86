//! Where new drafts gather for their commit. One that leaves with it is handed to its lane from
//! here, and not by its request, whose caller may have gone by then.

use crate::signals::Seat;
use crate::store::{Admission, Attempt, Batcher, Pace, SealedDraft, Store};

/// A draft, and what it takes to send it at once.
pub type Arrival = (SealedDraft, Option<(Seat, Attempt)>);
pub type Intake = Batcher<Arrival, Admission>;

pub fn start(store: &Store) -> Intake {
    store.batcher(Pace::Prompt, |store, connection, batch: Vec<Arrival>| {
        Box::pin(async move {
            let drafts = Vec::from_iter(batch.iter().map(|(draft, _)| draft));
            let admissions = store.admit(connection, &drafts).await?;
            for ((_, departure), admission) in batch.into_iter().zip(&admissions) {
                if let (Some((seat, attempt)), Admission::Stored { has_left: true, .. }) =
                    (departure, admission)
                {
                    seat.take(attempt);
                }
            }
            Ok(admissions)
        })
    })
}
