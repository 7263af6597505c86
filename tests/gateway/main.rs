//! The built binary against real Postgres, WordPress and Chromium, and a fake Slack, all on loopback.

mod support;

mod approvals;
mod bad_input;
mod budgets;
mod callbacks;
mod changes;
mod control;
mod delegation;
mod doctor;
mod export;
mod faults;
mod files;
mod first_start;
mod main_job;
mod mcp;
mod model;
mod oidc;
mod own_secrets;
mod policy;
mod queue;
mod recall;
mod reload;
mod review_pages;
mod revisions;
mod revocation;
mod scan_command;
mod scopes;
mod shadow;
mod slack;
mod slack_threads;
mod start_up;
mod tenants;
mod webhooks;
mod wordpress;
mod wordpress_fields;
