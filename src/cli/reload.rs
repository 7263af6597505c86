//! `pubgate reload`.

use std::time::Duration;

use anyhow::ensure;
use tokio::time::{Instant, sleep};

use super::Site;
use crate::store::ReloadAnswer;

const FIRST_ANSWER_WAIT: Duration = Duration::from_secs(10);
/// Nodes do not register, so the last answer is the one after which none follows for this long.
const QUIET: Duration = Duration::from_secs(1);

pub fn run(site: &Site) -> anyhow::Result<()> {
    let answers = site.with_store(async |store| {
        let number = store.ask_for_reload().await?;
        let (mut deadline, mut answers) = (Instant::now() + FIRST_ANSWER_WAIT, Vec::new());
        while Instant::now() < deadline {
            sleep(Duration::from_millis(50)).await;
            let so_far = store.reload_answers(number).await?;
            if so_far.len() > answers.len() {
                (deadline, answers) = (Instant::now() + QUIET, so_far);
            }
        }
        Ok(answers)
    })?;
    ensure!(
        !answers.is_empty(),
        "no node has answered; is `pubgate serve` running?"
    );
    for ReloadAnswer { node, error } in &answers {
        match error {
            None => println!("{node}: reloaded."),
            Some(error) => eprintln!("{node}: {error}"),
        }
    }
    ensure!(
        answers.iter().all(|answer| answer.error.is_none()),
        "the old config stays in force there"
    );
    Ok(())
}
