//! The built binary against real Postgres, WordPress and Chromium, and a fake Slack, all on loopback.

mod support;

mod approvals;
mod bad_input;
mod control;
mod export;
mod first_start;
mod main_job;
mod own_secrets;
mod policy;
mod queue;
mod review_pages;
mod scan_command;
mod slack;
mod start_up;
mod webhooks;
mod wordpress;
