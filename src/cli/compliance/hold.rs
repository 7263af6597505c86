//! `pubgate legal-hold`.

use anyhow::ensure;

use super::Scope;
use crate::cli::Site;
use crate::config::Language;
use crate::draft::DraftId;
use crate::operations::Scanners;
use crate::operations::compliance::{Officer, Request};
use crate::reports::{Locale, retention};

#[derive(clap::Subcommand)]
pub enum Hold {
    /// Keep drafts from erasure and retention: all that fit the options, future ones too. Prints the hold's id
    Add {
        /// Why. Whoever tries to erase sees it
        #[arg(long)]
        reason: String,
        /// Only this draft. Can be repeated
        #[arg(long, value_name = "ID")]
        draft: Vec<uuid::Uuid>,
        /// Only the drafts that speak of this person now. Can be repeated
        #[arg(long, value_name = "TEXT", conflicts_with = "draft")]
        subject: Vec<String>,
        #[command(flatten)]
        scope: Scope,
    },
    /// List the holds in force
    List,
    /// Lift one
    Remove { id: uuid::Uuid },
}

impl Hold {
    pub fn run(self, site: &Site) -> anyhow::Result<()> {
        let config = site.config_or_trial()?;
        site.with_store(async |store| {
            let officer = Officer::on_command_line(store).await?;
            match self {
                Self::Add {
                    reason,
                    draft,
                    subject,
                    scope,
                } => {
                    let (filter, mut drafts) = (
                        scope.filter(config.time_zone)?,
                        draft.into_iter().map(DraftId).collect::<Vec<_>>(),
                    );
                    if !subject.is_empty() {
                        let request = Request {
                            terms: &subject,
                            filter: filter.clone(),
                            chosen: &[],
                            scanners: &Scanners::new(&config)?,
                        };
                        drafts = officer
                            .find(&request)
                            .await?
                            .matches
                            .iter()
                            .map(|found| found.flow.draft_id)
                            .collect();
                        ensure!(!drafts.is_empty(), "no draft speaks of that person");
                    }
                    let placed = officer
                        .place_hold(
                            filter,
                            Some(&drafts[..]).filter(|drafts| !drafts.is_empty()),
                            &reason,
                        )
                        .await?;
                    placed.iter().for_each(|id| println!("{id}"));
                }
                Self::List => {
                    let locale = Locale {
                        language: Language::English,
                        zone: config.time_zone,
                    };
                    for hold in officer.holds().await? {
                        println!(
                            "{}  {}: {}",
                            hold.id,
                            retention::scope(locale, &hold),
                            hold.reason.replace(char::is_control, " ")
                        );
                    }
                }
                Self::Remove { id } => officer.lift_hold(id).await?,
            }
            Ok(())
        })
    }
}
