//! What one node has counted since its start. Labels are codes and names from the config.

use std::time::Duration;

use prometheus::core::Collector;
use prometheus::proto::MetricFamily;
use prometheus::{
    HistogramOpts, HistogramVec, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry,
};

use crate::draft::{State, Verdict};

const SECONDS: [f64; 12] = [
    0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 30.0, 60.0,
];

pub struct Metrics {
    registry: Registry,
    pub connections: IntGauge,
    requests: IntCounterVec,
    request_seconds: HistogramVec,
    verdicts: IntCounterVec,
    attempts: IntCounterVec,
    attempt_seconds: HistogramVec,
    failing_jobs: IntGaugeVec,
}

impl Metrics {
    pub fn new() -> Self {
        let registry = Registry::new();
        let counter = |name, help, labels: &[&str]| {
            added(&registry, IntCounterVec::new(Opts::new(name, help), labels))
        };
        let times = |name, help, label| {
            added(
                &registry,
                HistogramVec::new(
                    HistogramOpts::new(name, help).buckets(SECONDS.into()),
                    &[label],
                ),
            )
        };
        Self {
            connections: added(
                &registry,
                IntGauge::new("pubgate_connections", "Open HTTP connections."),
            ),
            requests: counter(
                "pubgate_requests_total",
                "HTTP requests that were answered.",
                &["door", "status"],
            ),
            request_seconds: times(
                "pubgate_request_seconds",
                "From a request's head to its answer, with any wait that it asked for.",
                "door",
            ),
            verdicts: counter(
                "pubgate_verdicts_total",
                "First verdicts on drafts and their revisions.",
                &["destination", "verdict"],
            ),
            attempts: counter(
                "pubgate_attempts_total",
                "Attempts to deliver, by the state that they led to.",
                &["destination", "state"],
            ),
            attempt_seconds: times(
                "pubgate_attempt_seconds",
                "How long an attempt took, with its read-back.",
                "destination",
            ),
            failing_jobs: added(
                &registry,
                IntGaugeVec::new(
                    Opts::new(
                        "pubgate_job_failing",
                        "1 if a background job's last round failed.",
                    ),
                    &["task"],
                ),
            ),
            registry,
        }
    }

    /// Prometheus sees no increase in a series that begins at 1.
    pub fn expect_destination(&self, name: &str) {
        for verdict in [Verdict::Allow, Verdict::Review, Verdict::Block] {
            self.verdicts.with_label_values(&[name, verdict.into()]);
        }
        for state in [
            State::Verified,
            State::Accepted,
            State::Mismatch,
            State::Failed,
            State::Unknown,
            State::Cleared,
        ] {
            self.attempts.with_label_values(&[name, state.into()]);
        }
    }

    pub fn answered(&self, door: &str, status: &str, took: Duration) {
        self.requests.with_label_values(&[door, status]).inc();
        self.request_seconds
            .with_label_values(&[door])
            .observe(took.as_secs_f64());
    }

    pub fn judged(&self, destination: &str, verdict: Verdict) {
        self.verdicts
            .with_label_values(&[destination, verdict.into()])
            .inc();
    }

    pub fn attempted(&self, destination: &str, state: State, took: Duration) {
        self.attempts
            .with_label_values(&[destination, state.into()])
            .inc();
        self.attempt_seconds
            .with_label_values(&[destination])
            .observe(took.as_secs_f64());
    }

    pub fn job_ran(&self, job: &str, worked: bool) {
        self.failing_jobs
            .with_label_values(&[job])
            .set((!worked).into());
    }

    pub fn gather(&self) -> Vec<MetricFamily> {
        self.registry.gather()
    }
}

pub fn added<Metric: Collector + Clone + 'static>(
    registry: &Registry,
    metric: prometheus::Result<Metric>,
) -> Metric {
    let metric = metric.expect("names are valid");
    registry
        .register(Box::new(metric.clone()))
        .expect("names are distinct");
    metric
}
