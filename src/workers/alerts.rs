//! Sends what admins have yet to be told.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::sleep;

use super::repeat;
use crate::operations::Gateway;

pub async fn run(gateway: Arc<Gateway>) {
    let Some((engine, _)) = &gateway.engine else {
        return;
    };
    let send = || async {
        for alert in gateway.store.due_alerts().await? {
            match engine
                .notifier
                .tell_admins(&alert, &gateway.public_url)
                .await
            {
                Ok(()) => gateway.store.alert_sent(&alert).await?,
                Err(error) => tracing::warn!(
                    subject = alert.subject,
                    error,
                    "Cannot tell the admins. The next try is in a minute."
                ),
            }
        }
        Ok(())
    };
    repeat(&gateway, "alerts", send, || sleep(Duration::from_secs(1))).await;
}
