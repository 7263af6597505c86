//! `pubgate retract`.

use anyhow::Context;
use chrono::{SecondsFormat, TimeDelta, Utc};

use super::Site;
use crate::config::span;
use crate::destinations::Destination;
use crate::operations::control::Admin;
use crate::operations::recall::{Recall, Recalled, Step};

#[derive(clap::Args)]
pub struct Retract {
    /// The agent
    #[arg(long, value_name = "NAME")]
    agent: String,
    /// How long ago the period began (2h), or when (2030-05-01T09:00:00+02:00)
    #[arg(long, value_name = "WHEN")]
    since: String,
    /// When it ended [default: now]
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
    /// Do it. Without this, the command only shows what it would do
    #[arg(long)]
    yes: bool,
}

impl Retract {
    pub fn run(self, site: &Site) -> anyhow::Result<()> {
        let config = site.config_or_trial()?;
        let destinations = Destination::all_in(&config)?;
        let moment = |text: &str, is_end| {
            span::moment(text, config.time_zone, is_end).map_err(anyhow::Error::msg)
        };
        let since = moment(&self.since, false).context("--since")?;
        let until = self
            .until
            .as_deref()
            .map_or(Ok(Utc::now() + TimeDelta::milliseconds(1)), |text| {
                moment(text, true)
            })
            .context("--until")?;
        let recall = Recall {
            agent: &self.agent,
            since,
            until,
            confirmed: self.yes,
        };
        let steps = site.with_store(async |store| {
            Ok(Admin::on_command_line(store)
                .recall(&destinations, recall)
                .await?)
        })?;
        let (mut possible, mut impossible) = (0, 0);
        for Recalled {
            draft,
            destination,
            url,
            step,
        } in &steps
        {
            possible += usize::from(matches!(step, Step::Remove { .. } | Step::Restore { .. }));
            impossible += usize::from(matches!(step, Step::Impossible { .. }));
            let (verb, detail) = match step {
                Step::Remove { .. } => ("remove", url.as_deref()),
                Step::Restore { .. } => ("restore", url.as_deref()),
                Step::Covered => ("covered", Some("by another step for the same post")),
                Step::Impossible { why } => ("cannot", Some(why.as_str())),
            };
            println!(
                "{verb:8} {draft}  {destination}  {}",
                detail.unwrap_or_default()
            );
        }
        println!(
            "Retractions {}: {possible}. Not possible: {impossible}.",
            if self.yes { "queued" } else { "to make" }
        );
        let [since, until] =
            [since, until].map(|time| time.to_rfc3339_opts(SecondsFormat::Millis, true));
        match (self.yes, possible) {
            (_, 0) => {}
            (true, _) => println!(
                "A running gateway carries them out. Run this again without --yes to see what is left."
            ),
            (false, _) => println!(
                "Nothing was done. To do exactly this: pubgate retract --agent {} --since {since} --until {until} --yes",
                self.agent
            ),
        }
        Ok(())
    }
}
