//! `pubgate subject`.

use std::process::ExitCode;

use super::{Printing, Scope, check_config};
use crate::cli::Site;
use crate::destinations::Destination;
use crate::operations::Scanners;
use crate::operations::compliance::{Officer, Request};
use crate::reports::subject::access;

#[derive(clap::Subcommand)]
pub enum Subject {
    /// Report where a person's data went (Art. 15)
    Find(Query),
    /// Erase the drafts that speak of a person (Art. 17). Exits with 1 if any has to stay for now
    Erase {
        #[command(flatten)]
        query: Query,
        /// Also take back what was published. A WordPress post is deleted for good
        #[arg(long)]
        retract: bool,
        /// Do it. Without this, the command only shows the matches
        #[arg(long)]
        yes: bool,
    },
    /// Print an erasure's receipt again, with how its retractions stand
    Receipt {
        id: uuid::Uuid,
        #[command(flatten)]
        printing: Printing,
    },
}

#[derive(clap::Args)]
pub struct Query {
    /// A name, an e-mail address, a phone number or an IBAN, in quotes. Give as many as the person has
    #[arg(required = true, value_name = "TEXT")]
    terms: Vec<String>,
    /// Only this match (DRAFT:TAG), this draft, or this spelling in every draft (TAG). Can be repeated
    #[arg(long, value_name = "ID")]
    only: Vec<String>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    printing: Printing,
}

impl Subject {
    pub fn run(self, site: &Site) -> anyhow::Result<ExitCode> {
        let (query, is_erasure, retract, yes) = match self {
            Self::Find(query) => (query, false, false, false),
            Self::Erase {
                query,
                retract,
                yes,
            } => (query, true, retract, yes),
            Self::Receipt { id, printing } => {
                return printing
                    .report(site, async |officer, _, locale| {
                        Ok(officer.receipt(id, locale).await?)
                    })
                    .map(|()| ExitCode::SUCCESS);
            }
        };
        let config = site.config_or_trial()?;
        let (locale, destinations) = (
            query.printing.target.locale(&config),
            Destination::all_in(&config)?,
        );
        // A receipt that cannot be written should stop the erasure, and not follow it.
        let (filter, output) = (query.scope.filter(locale.zone)?, query.printing.open()?);
        let (report, is_complete) = site.with_store(async |store| {
            let (officer, scanners) = (Officer::on_command_line(store).await?, Scanners::new(&config)?.with_registry(store).await?);
            let request = Request { terms: &query.terms, filter, chosen: &query.only, scanners: &scanners };
            if retract {
                check_config(site, store).await?;
            }
            if yes && let Some((receipt, is_complete)) = officer.erase(&request, retract.then_some(&destinations)).await? {
                return Ok((officer.receipt(receipt, locale).await?, is_complete));
            }
            let search = officer.find(&request).await?;
            if is_erasure && !search.matches.is_empty() {
                eprintln!("Nothing was erased. Each draft below would lose all of its text, or only its comments if nothing else names the person. Choose with --only, and confirm with --yes.");
            }
            Ok((access(locale, &search, is_erasure), true))
        })?;
        query.printing.print(&report, locale, output)?;
        Ok(ExitCode::from(u8::from(!is_complete)))
    }
}
