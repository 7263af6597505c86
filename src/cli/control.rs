//! `pubgate stop`, `resume` and `revoke`. They read no config file, so a broken one cannot keep them from working.

use super::Site;
use crate::operations::control;
use crate::store::{Scope, Switch};

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Selection {
    /// Only this agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only this destination
    #[arg(long, value_name = "NAME")]
    destination: Option<String>,
    /// Only this tenant
    #[arg(long, value_name = "NAME")]
    tenant: Option<String>,
}

impl Selection {
    pub fn stop(self, site: &Site) -> anyhow::Result<()> {
        let switch = self.switch();
        let in_flight = site.with_store(async |store| control::stop(store, &switch).await)?;
        println!("Stopped {switch}. Sends still in flight: {in_flight}.");
        Ok(())
    }

    pub fn resume(self, site: &Site) -> anyhow::Result<()> {
        let switch = self.switch();
        let (was_stopped, others) =
            site.with_store(async |store| control::resume(store, &switch).await)?;
        println!(
            "{} {switch}.",
            if was_stopped {
                "Resumed"
            } else {
                "There was no stop for"
            }
        );
        others
            .iter()
            .for_each(|other| println!("Still stopped: {other}."));
        Ok(())
    }

    fn switch(self) -> Switch {
        let named = [
            (Scope::Agent, self.agent),
            (Scope::Destination, self.destination),
            (Scope::Tenant, self.tenant),
        ];
        let chosen = named
            .into_iter()
            .find_map(|(scope, name)| Some(Switch { scope, name: name? }));
        chosen.unwrap_or(Switch {
            scope: Scope::Everything,
            name: String::new(),
        })
    }
}

#[derive(clap::Args)]
pub struct Revoke {
    /// The agent
    #[arg(long, value_name = "NAME")]
    agent: String,
}

impl Revoke {
    pub fn run(self, site: &Site) -> anyhow::Result<()> {
        let (tokens, drafts) =
            site.with_store(async |store| control::revoke_agent(store, &self.agent).await)?;
        println!(
            "Revoked agent {}. Tokens ended: {tokens}. Drafts cancelled: {drafts}.",
            self.agent
        );
        Ok(())
    }
}
