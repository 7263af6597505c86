//! Placing and lifting legal holds.

use std::collections::HashSet;

use chrono::Utc;
use uuid::Uuid;

use super::Officer;
use crate::draft::{DraftId, Invalid};
use crate::operations::Error;
use crate::store::{FlowFilter, LegalHold, Portion};

const MOST_REASON_CHARS: usize = 500;

impl Officer {
    pub async fn holds(&self) -> Result<Vec<LegalHold>, Error> {
        Ok(self.store.legal_holds(&self.tenants).await?)
    }

    /// On all that fits the filter, or on only these drafts. Each tenant gets its own.
    pub async fn place_hold(
        &self,
        filter: FlowFilter,
        drafts: Option<&[DraftId]>,
        reason: &str,
    ) -> Result<Vec<Uuid>, Error> {
        let (filter, reason) = (self.checked(filter).await?, reason.trim());
        if !(1..=MOST_REASON_CHARS).contains(&reason.chars().count()) {
            return Err(Invalid::new(
                "no_reason",
                format!("say why, in up to {MOST_REASON_CHARS} characters"),
            )
            .into());
        }
        let flows = self
            .store
            .flows(&filter, Portion::These(drafts.unwrap_or_default()))
            .await?;
        if drafts.is_some_and(|ids| {
            ids.is_empty() || ids.iter().collect::<HashSet<_>>().len() != flows.len()
        }) {
            return Err(Error::UnknownName("draft"));
        }
        let mut placed = Vec::new();
        for tenant in &filter.tenants {
            let own: Vec<_> = flows
                .iter()
                .filter(|flow| flow.tenant == *tenant)
                .map(|flow| flow.draft_id)
                .collect();
            let (agents, destinations) =
                self.store.names_ever(std::slice::from_ref(tenant)).await?;
            let has = |known: &[String], wanted: &Option<String>| {
                wanted.as_ref().is_none_or(|name| known.contains(name))
            };
            if (drafts.is_none() || !own.is_empty())
                && has(&agents, &filter.agent)
                && has(&destinations, &filter.destination)
            {
                let FlowFilter {
                    since,
                    until,
                    agent,
                    destination,
                    ..
                } = filter.clone();
                let (id, tenant, drafts) = (Uuid::now_v7(), tenant.clone(), drafts.map(|_| own));
                let hold = LegalHold {
                    id,
                    tenant,
                    agent,
                    destination,
                    since,
                    until,
                    drafts,
                    created_at: Utc::now(),
                    reason: reason.to_owned(),
                };
                self.store.place_hold(self.actor, &hold).await?;
                placed.push(id);
            }
        }
        if placed.is_empty() {
            Err(Error::UnknownName(
                "tenant with both that agent and that destination",
            ))
        } else {
            Ok(placed)
        }
    }

    pub async fn lift_hold(&self, id: Uuid) -> Result<(), Error> {
        self.store
            .lift_hold(self.actor, &self.tenants, id)
            .await?
            .then_some(())
            .ok_or(Error::UnknownName("legal hold"))
    }
}
