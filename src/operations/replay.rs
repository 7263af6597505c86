//! How stored drafts would fare under a proposed config. It changes and sends nothing.

use chrono::{DateTime, Utc};

use super::{Assessor, Scanners};
use crate::config::Config;
use crate::destinations::Destination;
use crate::draft::{DraftId, Tier};
use crate::policy::{Origin, Reason, Ruling};
use crate::store::{Store, Stored};

pub struct Replayed<'a> {
    pub draft: &'a Stored,
    pub origin: Origin,
    pub before: Tier,
    /// `None` if the stored text lacks what its verdict rested on, because that was redacted.
    pub after: Option<Ruling>,
}

/// Calls `report` for each draft since that time, oldest first.
pub async fn replay(
    store: &Store,
    config: &Config,
    since: DateTime<Utc>,
    tenant: Option<&str>,
    mut report: impl FnMut(Replayed<'_>),
) -> anyhow::Result<()> {
    if let Some(tenant) = tenant {
        anyhow::ensure!(
            store
                .tenants_ever()
                .await?
                .iter()
                .any(|known| known == tenant),
            "there is no tenant named {tenant}"
        );
    }
    let (destinations, scanners) = (
        Destination::all_in(config)?,
        Scanners::new(config)?.with_registry(store).await?,
    );
    let assessor = Assessor {
        config,
        destinations: &destinations,
        scanners: &scanners,
    };
    let mut last = DraftId::earliest_at(since);
    loop {
        let mut page = store.judged_after(last).await?;
        for (draft, action, findings) in &mut page {
            let mut origin = draft.origin();
            // Only a node with the credential can tell whose a post is, so the verdict on that stands.
            origin.foreign_post = draft.reasons.contains(&Reason::NotOwnPost);
            let Some(before) = draft
                .tier
                .filter(|_| tenant.is_none_or(|tenant| tenant == origin.tenant))
            else {
                continue;
            };
            let is_whole = if before == Tier::R5 {
                findings.is_empty()
                    && !draft.operation.changes_a_post()
                    && !draft.reasons.iter().any(|reason| {
                        matches!(reason, Reason::FileTypeNotAllowed | Reason::UnreadableFile)
                    })
            } else {
                !findings.iter().any(|found| found.redacted)
            };
            let mut action = action.take();
            if let Some(action) = &mut action {
                store.load_files(draft.id, &mut action.files).await?;
            }
            let after = action
                .as_ref()
                .filter(|_| is_whole)
                .map(|action| assessor.assess(&origin, action, None).ruling);
            report(Replayed {
                draft,
                origin,
                before,
                after,
            });
        }
        match page.last() {
            Some((draft, ..)) => last = draft.id,
            None => return Ok(()),
        }
    }
}
