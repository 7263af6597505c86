//! Group commit. Calls that arrive while a statement runs share the next one; a lone call waits for nothing.

use std::time::Duration;

use futures_util::future::BoxFuture;
use sqlx::pool::PoolConnection;
use sqlx::{PgConnection, Postgres};
use tokio::sync::{mpsc, oneshot};

use super::connect::FRESH;
use super::{Result, Store, StoreError, within};

const MAX_BATCH: usize = 256;
const MAX_WAITING: usize = 4096;
/// So many in one batch show that the gateway is busy.
const CROWD: usize = 4;
const PAUSE: Duration = Duration::from_millis(4);
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    Prompt,
    /// Under load, pauses for a moment between batches. Larger ones cost less a row.
    Thrifty,
}

pub struct Batcher<Input, Output> {
    queue: mpsc::Sender<(Input, oneshot::Sender<Result<Output>>)>,
}

impl Store {
    /// `run` answers each input, in order. It runs to its end even if a caller goes away.
    pub fn batcher<Input, Output, Run>(&self, pace: Pace, run: Run) -> Batcher<Input, Output>
    where
        Input: Send + 'static,
        Output: Send + 'static,
        Run: for<'a> Fn(
                &'a Store,
                &'a mut PgConnection,
                Vec<Input>,
            ) -> BoxFuture<'a, Result<Vec<Output>>>
            + Send
            + Sync
            + 'static,
    {
        let (queue, mut waiting) = mpsc::channel::<(Input, oneshot::Sender<_>)>(MAX_WAITING);
        let store = self.clone();
        tokio::spawn(async move {
            // Kept while work keeps coming, since the pool checks each connection that it gets back with a round trip.
            let (mut batch, mut kept) = (Vec::new(), None::<PoolConnection<Postgres>>);
            loop {
                tokio::select! {
                    biased;
                    count = waiting.recv_many(&mut batch, MAX_BATCH) => if count == 0 { return },
                    () = tokio::time::sleep(FRESH), if kept.is_some() => { kept = None; continue }
                }
                let (inputs, callers): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
                let is_busy = (CROWD..MAX_BATCH).contains(&inputs.len());
                let outputs = within(PATIENCE, async {
                    let connection = match &mut kept {
                        Some(connection) => connection,
                        none => none.insert(store.pool.acquire().await?),
                    };
                    run(&store, connection, inputs).await
                });
                match outputs.await {
                    Ok(outputs) => callers
                        .into_iter()
                        .zip(outputs)
                        .for_each(|(caller, output)| drop(caller.send(Ok(output)))),
                    Err(error) => {
                        drop(kept.take().map(PoolConnection::detach));
                        callers
                            .into_iter()
                            .for_each(|caller| drop(caller.send(Err(error.clone()))));
                    }
                }
                if is_busy && pace == Pace::Thrifty {
                    tokio::time::sleep(PAUSE).await;
                }
            }
        });
        Batcher { queue }
    }
}

impl<Input, Output> Batcher<Input, Output> {
    pub async fn call(&self, input: Input) -> Result<Output> {
        let (caller, answer) = oneshot::channel();
        self.queue
            .try_send((input, caller))
            .map_err(|_| StoreError::Overloaded)?;
        answer.await.map_err(|_| StoreError::Overloaded)?
    }
}
