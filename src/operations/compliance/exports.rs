//! The data-flow log, and the reports that are made from it.

use anyhow::Context;
use tokio::sync::mpsc;

use super::{Export, Officer};
use crate::config::{Audience, Config, Operation};
use crate::destinations::Destination;
use crate::draft::{DraftId, Invalid, State};
use crate::operations::Error;
use crate::reports::flows::{self, Format};
use crate::reports::incident::Incident;
use crate::reports::record::{self, Capacity};
use crate::reports::{Locale, Report, editorial, retention, runs};
use crate::store::{Flow, FlowFilter, History, Portion, Store, StoreError};

const LATEST_FLOWS: u16 = 50;
const MOST_TEXTS: usize = 1000;
const MOST_RUNS: usize = 100_000;

impl Officer {
    /// Checks and records the export. What it returns then writes the rows, oldest first, and counts them.
    pub async fn export_flows(
        &self,
        filter: FlowFilter,
        format: Format,
        locale: Locale,
    ) -> Result<Export, Error> {
        let (filter, store) = (self.checked(filter).await?, self.store.clone());
        self.note("flows.exported", &filter, format).await?;
        Ok(Box::new(move |output| {
            Box::pin(async move {
                // The next page is read while the last is written.
                let (pages, mut read) = mpsc::channel::<anyhow::Result<Vec<Flow>>>(1);
                let written = tokio::task::spawn_blocking(move || {
                    let rows =
                        std::iter::from_fn(|| read.blocking_recv()).flat_map(|page| match page {
                            Ok(flows) => flows.into_iter().map(Ok).collect(),
                            Err(error) => vec![Err(error)],
                        });
                    flows::write(rows, format, locale, output)
                });
                let mut last = None;
                while let Some(page) = next_page(&store, &filter, &mut last).await.transpose() {
                    let has_failed = page.is_err();
                    if pages.send(page.map_err(Into::into)).await.is_err() || has_failed {
                        break;
                    }
                }
                drop(pages);
                written.await.context("the export was interrupted")?
            })
        }))
    }

    pub async fn latest_flows(&self, filter: FlowFilter, locale: Locale) -> Result<Report, Error> {
        let filter = self.checked(filter).await?;
        let mut report = flows::latest(
            locale,
            &filter,
            &self
                .store
                .flows(&filter, Portion::Latest(LATEST_FLOWS))
                .await?,
        );
        let latest_runs = self.store.runs(&filter, None, LATEST_FLOWS.into()).await?;
        if !latest_runs.is_empty() {
            runs::add_to(&mut report, locale, &latest_runs);
        }
        Ok(report)
    }

    pub async fn runs(&self, filter: FlowFilter, locale: Locale) -> Result<Report, Error> {
        let filter = self.checked(filter).await?;
        let found = self.store.runs(&filter, None, MOST_RUNS + 1).await?;
        if found.len() > MOST_RUNS {
            return Err(Invalid::new(
                "too_many",
                format!("there were more than {MOST_RUNS} runs; choose a shorter period"),
            )
            .into());
        }
        self.note("runs.exported", &filter, found.len()).await?;
        Ok(runs::build(locale, &filter, &found))
    }

    pub async fn record(
        &self,
        config: &Config,
        filter: FlowFilter,
        capacity: Capacity,
        locale: Locale,
    ) -> Result<Report, Error> {
        let filter = self.checked(filter).await?;
        self.note("record.exported", &filter, capacity).await?;
        Ok(record::build(
            locale,
            capacity,
            config,
            &filter,
            &self.store.observed(&filter).await?,
            &self.store.places().await?,
        ))
    }

    pub async fn incident(&self, filter: FlowFilter, locale: Locale) -> Result<Report, Error> {
        let filter = FlowFilter {
            with_index: true,
            ..self.checked(filter).await?
        };
        self.note("incident.exported", &filter, ()).await?;
        let (mut incident, mut last) = (Incident::default(), None);
        while let Some(page) = next_page(&self.store, &filter, &mut last).await? {
            page.into_iter().for_each(|flow| incident.add(flow));
        }
        Ok(incident.report(locale, &filter))
    }

    /// Of what was published. Unless a destination is named, only of those whose readers are not all internal.
    pub async fn editorial(
        &self,
        config: &Config,
        filter: FlowFilter,
        locale: Locale,
    ) -> Result<Report, Error> {
        let states = vec![
            State::Verified,
            State::Accepted,
            State::Mismatch,
            State::Retracted,
        ];
        let filter = FlowFilter {
            states,
            ..self.checked(filter).await?
        };
        let destinations = Destination::all_in(config).unwrap_or_default();
        let is_internal = |flow: &Flow| {
            let places = destinations
                .get(&flow.destination)
                .map(|destination| destination.audiences())
                .unwrap_or_default();
            places.contains(&(flow.channel.as_deref(), Audience::Internal))
        };
        let (mut published, mut last) = (Vec::new(), None);
        while let Some(mut page) = next_page(&self.store, &filter, &mut last).await? {
            page.retain(|flow| {
                matches!(flow.operation, Operation::Publish | Operation::Update)
                    && (filter.destination.is_some() || !is_internal(flow))
            });
            published.append(&mut page);
            if published.len() > MOST_TEXTS {
                return Err(Invalid::new(
                    "too_many",
                    format!("more than {MOST_TEXTS} texts were published; choose a shorter period"),
                )
                .into());
            }
        }
        self.note("editorial.exported", &filter, published.len())
            .await?;
        Ok(editorial::build(
            locale,
            Some(&filter),
            &self.with_histories(published).await?,
        ))
    }

    /// The same of one draft, in any state.
    pub async fn draft(&self, id: DraftId, locale: Locale) -> Result<Report, Error> {
        let flows = self
            .store
            .flows(
                &self.checked(FlowFilter::default()).await?,
                Portion::These(&[id]),
            )
            .await?;
        flows.first().ok_or(Error::UnknownDraft)?;
        Ok(editorial::build(
            locale,
            None,
            &self.with_histories(flows).await?,
        ))
    }

    pub async fn retention(&self, config: &Config, locale: Locale) -> Result<Report, Error> {
        Ok(retention::build(
            locale,
            &config.retention,
            &self.store.purged().await?,
        ))
    }

    async fn with_histories(&self, flows: Vec<Flow>) -> Result<Vec<(Flow, History)>, Error> {
        let mut drafts = Vec::new();
        for flow in flows {
            self.store
                .record_look(self.actor, &flow.tenant, flow.draft_id, flow.action_hash)
                .await?;
            let mut history = self.store.history(flow.draft_id).await?;
            // What blocked the last version may stand in those before it.
            history.revisions.retain(|revision| {
                flow.state != State::Blocked || revision.number == flow.revision
            });
            history
                .revisions
                .retain(|revision| revision.number <= flow.revision);
            drafts.push((flow, history));
        }
        Ok(drafts)
    }
}

async fn next_page(
    store: &Store,
    filter: &FlowFilter,
    last: &mut Option<DraftId>,
) -> Result<Option<Vec<Flow>>, StoreError> {
    let page = store.flows(filter, Portion::After(*last)).await?;
    *last = page.last().map(|flow| flow.draft_id);
    Ok(last.map(|_| page))
}
