//! `pubgate allow`.

use chrono::{DateTime, NaiveDate, NaiveTime, Utc};

use super::Site;
use crate::operations::control::Admin;
use crate::scan::Fingerprint;
use crate::store::Allowance;

#[derive(clap::Subcommand)]
pub enum Allow {
    /// Allow one exact value for a while. The agent then submits its draft again
    Add {
        /// From the finding in the API's answer, or from the draft's page
        #[arg(value_parser = fingerprint)]
        fingerprint: Fingerprint,
        /// Why this value is harmless
        #[arg(long)]
        reason: String,
        /// For how long (12h, 30d), or the last day (2027-06-30, in UTC)
        #[arg(long, value_name = "WHEN", value_parser = expiry)]
        expires: DateTime<Utc>,
    },
    /// List the allowed values' fingerprints, expiries and reasons
    List,
    /// End an allowance now
    Remove {
        #[arg(value_parser = fingerprint)]
        fingerprint: Fingerprint,
    },
}

impl Allow {
    pub fn run(self, site: &Site) -> anyhow::Result<()> {
        let shown = |time: DateTime<Utc>| time.format("%Y-%m-%d %H:%M UTC");
        site.with_store(async |store| {
            match self {
                Self::Add {
                    fingerprint,
                    reason,
                    expires,
                } => {
                    Admin::on_command_line(store)
                        .allow(&Allowance {
                            fingerprint,
                            reason,
                            expires_at: expires,
                        })
                        .await?;
                    println!("Allowed {fingerprint} until {}.", shown(expires));
                }
                Self::List => {
                    for Allowance {
                        fingerprint,
                        reason,
                        expires_at,
                    } in store.allowances().await?
                    {
                        println!("{fingerprint}  until {}  {reason}", shown(expires_at));
                    }
                }
                Self::Remove { fingerprint } => {
                    Admin::on_command_line(store).disallow(fingerprint).await?;
                    println!("{fingerprint} is no longer allowed.");
                }
            }
            Ok(())
        })
    }
}

fn fingerprint(text: &str) -> Result<Fingerprint, &'static str> {
    text.parse().map_err(|_| "a fingerprint is 32 hex digits")
}

fn expiry(text: &str) -> Result<DateTime<Utc>, &'static str> {
    let end_of_day = || {
        Some(
            text.parse::<NaiveDate>()
                .ok()?
                .succ_opt()?
                .and_time(NaiveTime::MIN)
                .and_utc(),
        )
    };
    crate::config::span::parse(text)
        .ok()
        .map(|span| Utc::now() + span)
        .or_else(end_of_day)
        .ok_or("write it as 12h, 30d or 2027-06-30")
}
