//! The built binary against real Postgres, WordPress and Chromium, and a fake Slack, all on loopback.

mod support;

mod approvals;
mod bad_input;
mod budgets;
mod changes;
mod control;
mod delegation;
mod export;
mod first_start;
mod main_job;
mod model;
mod oidc;
mod own_secrets;
mod policy;
mod queue;
mod reload;
mod review_pages;
mod revisions;
mod revocation;
mod scan_command;
mod scopes;
mod shadow;
mod slack;
mod start_up;
mod tenants;
mod webhooks;
mod wordpress;
