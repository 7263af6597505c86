//! `pubgate export`.

use super::{Period, Printing, Scope, Target, open};
use crate::cli::{Site, one_of};
use crate::draft::{DraftId, State};
use crate::operations::compliance::Officer;
use crate::reports::flows::Format;
use crate::reports::record::Capacity;
use crate::store::FlowFilter;

#[derive(clap::Subcommand)]
pub enum Export {
    /// The data-flow log: a row for each draft, with categories of data and no values
    Flows {
        /// `csv` is for German Excel, and `rfc4180` for programs [default: the ending of --output, else csv]
        #[arg(long, value_parser = one_of::<Format>())]
        format: Option<Format>,
        #[command(flatten)]
        scope: Scope,
        /// Only drafts with this category, such as `email`, or with any that is `personal`
        #[arg(long, value_name = "NAME")]
        category: Option<String>,
        /// Only drafts in this state. Can be repeated
        #[arg(long, alias = "state", value_name = "STATE", value_delimiter = ',', value_parser = one_of::<State>())]
        outcome: Vec<State>,
        #[command(flatten)]
        target: Target,
    },
    /// The data-flow log of agents' runs: which categories of data each has shown to its model
    Runs {
        /// Only this agent's
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        #[command(flatten)]
        period: Period,
        #[command(flatten)]
        printing: Printing,
    },
    /// The record of processing (Art. 30): what the config declares, beside what was seen
    Record {
        /// `processor` is an agency's record for its tenants
        #[arg(long = "as", default_value = "controller", value_name = "CAPACITY", value_parser = one_of::<Capacity>())]
        capacity: Capacity,
        #[command(flatten)]
        period: Period,
        #[command(flatten)]
        printing: Printing,
    },
    /// The facts for a breach notification (Art. 33), of an agent or a period
    Incident {
        #[command(flatten)]
        scope: Scope,
        #[command(flatten)]
        printing: Printing,
    },
    /// Who reviewed which version of each published text, and their edits (AI Act, Art. 50(4))
    Editorial {
        /// Only this draft, in any state
        #[arg(long, value_name = "ID", conflicts_with_all = ["since", "until", "tenant", "agent", "destination"])]
        draft: Option<uuid::Uuid>,
        #[command(flatten)]
        scope: Scope,
        #[command(flatten)]
        printing: Printing,
    },
    /// How long things are kept, and what has been purged
    Retention(Printing),
}

impl Export {
    pub fn run(self, site: &Site) -> anyhow::Result<()> {
        match self {
            Self::Flows {
                format,
                scope,
                category,
                outcome,
                target,
            } => {
                let (format, locale) = (
                    format
                        .or_else(|| target.ending()?.parse().ok())
                        .unwrap_or(Format::Csv),
                    target.locale(&site.config_or_trial()?),
                );
                let filter = FlowFilter {
                    category,
                    states: outcome,
                    ..scope.filter(locale.zone)?
                };
                let rows = site.with_store(async |store| {
                    let write = Officer::on_command_line(store)
                        .await?
                        .export_flows(filter, format, locale)
                        .await?;
                    write(open(target.output.as_ref(), format == Format::Xlsx)?).await
                })?;
                eprintln!("Drafts exported: {rows}.");
                Ok(())
            }
            Self::Record {
                capacity,
                period,
                printing,
            } => printing.report(site, async |officer, config, locale| {
                Ok(officer
                    .record(config, period.filter(locale.zone)?, capacity, locale)
                    .await?)
            }),
            Self::Runs {
                agent,
                period,
                printing,
            } => printing.report(site, async |officer, _, locale| {
                Ok(officer
                    .runs(
                        FlowFilter {
                            agent,
                            ..period.filter(locale.zone)?
                        },
                        locale,
                    )
                    .await?)
            }),
            Self::Incident { scope, printing } => {
                printing.report(site, async |officer, _, locale| {
                    Ok(officer.incident(scope.filter(locale.zone)?, locale).await?)
                })
            }
            Self::Editorial {
                draft: Some(id),
                printing,
                ..
            } => printing.report(site, async |officer, _, locale| {
                Ok(officer.draft(DraftId(id), locale).await?)
            }),
            Self::Editorial {
                scope, printing, ..
            } => printing.report(site, async |officer, config, locale| {
                Ok(officer
                    .editorial(config, scope.filter(locale.zone)?, locale)
                    .await?)
            }),
            Self::Retention(printing) => printing.report(site, async |officer, config, locale| {
                Ok(officer.retention(config, locale).await?)
            }),
        }
    }
}
