//! Takes in the drafts that came through SQL.

use std::sync::Arc;

use tokio::time::sleep;

use super::{POLL, repeat};
use crate::operations::Gateway;

pub async fn run(gateway: Arc<Gateway>) {
    let take_all = || async {
        // A node whose config is no longer in force would refuse what the new one allows.
        while let Some(letter) = gateway.store.next_letter().await?
            && gateway.refresh().await?.is_some()
        {
            gateway.take_letter(letter).await?;
        }
        Ok(())
    };
    repeat(&gateway, "inbox", take_all, || sleep(POLL)).await;
}
