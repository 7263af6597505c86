//! Exports for compliance.

use std::io::Write;

use anyhow::ensure;
use serde_json::json;

use crate::reports::{self, Format};
use crate::store::Store;

/// Writes a row for each draft, oldest first, and returns their number.
pub async fn flows(
    store: &Store,
    tenant: Option<&str>,
    format: Format,
    output: Box<dyn Write + Send>,
) -> anyhow::Result<usize> {
    if let Some(tenant) = tenant {
        ensure!(
            store.has_had_tenant(tenant).await?,
            "there is no tenant named {tenant}"
        );
    }
    store
        .record(
            None,
            tenant.unwrap_or_default(),
            "flows.exported",
            json!({"format": format}),
        )
        .await?;
    let mut writer = reports::flow_writer(format, output)?;
    let (mut last, mut rows) = (None, 0);
    loop {
        let page = store.flows_after(last, tenant).await?;
        page.iter().try_for_each(|flow| writer.row(flow))?;
        rows += page.len();
        match page.last() {
            Some(flow) => last = Some(flow.draft_id),
            None => return writer.finish().map(|()| rows),
        }
    }
}
