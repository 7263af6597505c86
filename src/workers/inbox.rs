//! Takes in the drafts that came through SQL.

use std::sync::Arc;

use tokio::time::sleep;

use super::{POLL, repeat};
use crate::operations::Gateway;

pub async fn run(gateway: Arc<Gateway>) {
    let take_all = || async {
        loop {
            let letters = gateway.store.next_letters().await?;
            // A node whose config is no longer in force would refuse what the new one allows.
            if letters.is_empty() || gateway.refresh().await?.is_none() {
                return Ok(());
            }
            gateway.take_letters(letters).await?;
        }
    };
    repeat(&gateway, "inbox", take_all, || sleep(POLL)).await;
}
