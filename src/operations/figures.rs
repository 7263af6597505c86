//! The metrics: what this node has counted, and how things stand in the database.

use std::time::Duration;

use prometheus::proto::{Metric, MetricFamily};
use prometheus::{GaugeVec, Opts, Registry};

use super::control::Admin;
use super::{Error, Gateway};
use crate::crypto::Token;
use crate::metrics::added;
use crate::store::{Principal, Purpose, within};

/// Under Prometheus's default of ten seconds for a scrape.
const PATIENCE: Duration = Duration::from_secs(5);

impl Gateway {
    /// The config's `metrics_token` sees all, also while the database is away. An admin sees their tenants.
    pub async fn figures(&self, token: &Token) -> Result<Vec<MetricFamily>, Error> {
        if self.metrics_token == Some(token.hash()) {
            let tenants = Vec::from_iter(self.config.tenants.keys().cloned());
            return Ok([self.standing(&tenants).await, self.metrics.gather()].concat());
        }
        let caller = self.authenticate(token, Purpose::Api).await?;
        let admin = match &caller {
            Principal::Person(person) => Admin::new(&self.store, person),
            Principal::Agent(_) => Err(Error::AdminsOnly),
        };
        if let Err(refusal) = &admin {
            self.record_denial(&caller, refusal.code()).await;
        }
        let admin = admin?;
        let (tenants, sees_all) = (admin.tenants().await?, admin.administers_all().await?);
        let is_theirs = |metric: &Metric| {
            let mut destinations = metric
                .get_label()
                .iter()
                .filter(|label| label.name() == "destination")
                .map(|label| label.value());
            sees_all
                || destinations.any(|name| {
                    self.config
                        .destinations
                        .get(name)
                        .is_some_and(|settings| tenants.contains(&settings.tenant))
                })
        };
        let mut counted = self.metrics.gather();
        counted.retain_mut(|family| {
            family.mut_metric().retain(is_theirs);
            !family.get_metric().is_empty()
        });
        Ok([self.standing(&tenants).await, counted].concat())
    }

    async fn standing(&self, tenants: &[String]) -> Vec<MetricFamily> {
        let registry = Registry::new();
        let gauge = |name: &str, help: &str, labels: &[&str]| {
            added(
                &registry,
                GaugeVec::new(Opts::new(name, help).namespace("pubgate"), labels),
            )
        };
        let single = |name, help, value: f64| {
            gauge(name, help, &[])
                .with_label_values::<&str>(&[])
                .set(value)
        };

        let vitals = within(PATIENCE, self.store.vitals(tenants)).await;
        single(
            "database_up",
            "1 if the database answers.",
            f64::from(vitals.is_ok()),
        );
        gauge("build_info", "The version.", &["version"])
            .with_label_values(&[env!("CARGO_PKG_VERSION")])
            .set(1.0);
        let Ok(vitals) = vitals else {
            return registry.gather();
        };

        single(
            "config_in_force",
            "0 once another node has put a different config in force.",
            f64::from(self.agrees_with(vitals.policy)),
        );
        single("stops", "The stops in force.", vitals.stops as f64);
        single(
            "unsealed_events",
            "Audit events that the last seal does not cover.",
            vitals.unsealed_events as f64,
        );
        if let Some(at) = vitals.sealed_at {
            single(
                "last_seal_timestamp_seconds",
                "When the audit trail was last sealed.",
                at.timestamp() as f64,
            );
        }
        let counts = gauge(
            "open_drafts",
            "Drafts that have not ended.",
            &["destination", "state"],
        );
        let ages = gauge(
            "oldest_open_draft_seconds",
            "How long the first of those has been due.",
            &["destination", "state"],
        );
        for open in &vitals.open {
            let labels = [open.destination.as_str(), open.state.into()];
            counts.with_label_values(&labels).set(open.count as f64);
            ages.with_label_values(&labels).set(open.oldest_seconds);
        }
        registry.gather()
    }
}
