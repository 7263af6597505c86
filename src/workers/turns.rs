//! Limits the background work for each destination or agent, so that a slow one delays no other.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::Semaphore;

const AT_ONCE: usize = 16;

pub struct Turns(HashMap<String, Arc<Semaphore>>);

impl Turns {
    pub fn for_each<'a>(names: impl Iterator<Item = &'a String>) -> Self {
        Self(
            names
                .map(|name| (name.clone(), Arc::new(Semaphore::new(AT_ONCE))))
                .collect(),
        )
    }

    /// Those for which no more work should be taken from the queue.
    pub fn busy(&self) -> Vec<&str> {
        self.0
            .iter()
            .filter(|(_, turns)| turns.available_permits() == 0)
            .map(|(name, _)| name.as_str())
            .collect()
    }

    /// Runs `work` once it has a turn. A name that has left the config has no limit.
    pub async fn spawn(&self, name: &str, work: impl Future<Output: Send> + Send + 'static) {
        let turns = self.0.get(name).cloned();
        tokio::spawn(async move {
            let _turn = match &turns {
                Some(turns) => turns.acquire().await.ok(),
                None => None,
            };
            work.await;
        });
        // So that the task has taken its turn when `busy` is next asked.
        tokio::task::yield_now().await;
    }
}
