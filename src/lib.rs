//! pubgate: the only way out for what AI agents write.
//!
//! A draft is stored, scanned, shown to a person where policy says so, delivered once, read back
//! and logged. `docs/architecture.md` lists the layers; [`scan`] is also useful on its own.

pub mod cli;
pub mod scan;

mod api;
mod audit;
mod auth;
mod client;
mod config;
mod crypto;
mod destinations;
mod draft;
mod guard;
mod metrics;
mod notify;
mod operations;
mod policy;
mod postgres;
mod reports;
mod signals;
mod store;
mod subject;
mod web;
mod words;
mod workers;
