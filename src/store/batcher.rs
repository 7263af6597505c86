//! Group commit. Calls that arrive while a statement runs share the next one; a lone call waits for nothing.

use tokio::sync::{mpsc, oneshot};

use super::{Result, Store, StoreError};

const MAX_BATCH: usize = 256;
const MAX_WAITING: usize = 4096;

pub struct Batcher<Input, Output> {
    queue: mpsc::Sender<(Input, oneshot::Sender<Result<Output>>)>,
}

impl Store {
    /// `run` answers each input, in order. It runs to its end even if a caller goes away.
    pub fn batcher<Input, Output, Run, Answers>(&self, run: Run) -> Batcher<Input, Output>
    where
        Input: Send + 'static,
        Output: Send + 'static,
        Run: Fn(Store, Vec<Input>) -> Answers + Send + 'static,
        Answers: Future<Output = Result<Vec<Output>>> + Send,
    {
        let (queue, mut waiting) = mpsc::channel::<(Input, oneshot::Sender<_>)>(MAX_WAITING);
        let store = self.clone();
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while waiting.recv_many(&mut batch, MAX_BATCH).await > 0 {
                let (inputs, callers): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
                match run(store.clone(), inputs).await {
                    Ok(outputs) => callers
                        .into_iter()
                        .zip(outputs)
                        .for_each(|(caller, output)| drop(caller.send(Ok(output)))),
                    Err(error) => callers
                        .into_iter()
                        .for_each(|caller| drop(caller.send(Err(error.clone())))),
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
