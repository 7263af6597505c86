//! `[notify]` and `[mail]`: how people are told that something waits for them.

use std::time::Duration;

use anyhow::ensure;
use serde::Deserialize;
use url::Url;

use super::span::Span;
use super::{Credential, Language};

/// Each credential is the URL of an incoming webhook that takes `{"text"}`, as Slack's does.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Notify {
    pub admins: Option<Credential>,
    pub reviewers: Option<Credential>,
    /// Gets only the reminders.
    pub deputies: Option<Credential>,
    /// Of the reviewers' and deputies' webhooks, and of mail to people who have never signed in.
    pub language: Option<Language>,
    pub allow_http: bool,
    every: Option<Span>,
    remind_before: Option<Span>,
}

impl Notify {
    /// The shortest time between two notices of one kind to one recipient.
    pub fn every(&self) -> Duration {
        self.every.map_or(Duration::from_mins(15), |span| span.0)
    }

    pub fn remind_before(&self) -> Duration {
        self.remind_before
            .map_or(Duration::from_hours(24), |span| span.0)
    }

    /// One mail covers all of a person's tenants.
    pub(super) fn validate_for_tenant(&self) -> anyhow::Result<()> {
        ensure!(
            self.every.is_none() && self.remind_before.is_none(),
            "`every` and `remind_before` hold for all tenants; move them to [notify]"
        );
        Ok(())
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MailConfig {
    /// `smtps://` for TLS from the start, `smtp://` for STARTTLS.
    pub url: Url,
    pub from: String,
    pub user: Option<String>,
    pub password: Option<Credential>,
    /// Does without TLS, as is always done on loopback.
    #[serde(default)]
    pub allow_plain: bool,
}
