//! `pubgate stop`, `resume`, `cancel` and `revoke`. They read no config file, so a broken one cannot keep them from working.

use std::time::Duration;

use clap::builder::NonEmptyStringValueParser as Name;

use super::{Site, one_of};
use crate::config::{Operation, span};
use crate::draft::TokenId;
use crate::operations::Error;
use crate::operations::control::{Admin, Subject};
use crate::store::{self, Revoked, Role};

/// Without an option, everything. With several, what matches all.
#[derive(clap::Args)]
pub struct Selection {
    /// Only this agent
    #[arg(long, value_name = "NAME", value_parser = Name::new())]
    agent: Option<String>,
    /// Only this destination
    #[arg(long, value_name = "NAME", value_parser = Name::new())]
    destination: Option<String>,
    /// Only this tenant
    #[arg(long, value_name = "NAME", value_parser = Name::new())]
    tenant: Option<String>,
    /// Only this operation
    #[arg(long, value_parser = one_of::<Operation>())]
    operation: Option<Operation>,
}

impl From<Selection> for store::Selection {
    fn from(
        Selection {
            agent,
            destination,
            tenant,
            operation,
        }: Selection,
    ) -> Self {
        let [tenant, agent, destination, operation] = [
            tenant,
            agent,
            destination,
            operation.map(|operation| operation.to_string()),
        ]
        .map(Option::unwrap_or_default);
        Self {
            tenant,
            agent,
            destination,
            operation,
        }
    }
}

impl Selection {
    pub fn stop(self, site: &Site) -> anyhow::Result<()> {
        let selection = store::Selection::from(self);
        let in_flight =
            as_admin(site, async |admin| admin.stop(selection.clone()).await)?.in_flight;
        println!(
            "Stopped {selection}. Sends still in flight: {}.",
            in_flight.len()
        );
        in_flight.iter().for_each(|draft| println!("  {draft}"));
        Ok(())
    }

    pub fn resume(self, site: &Site) -> anyhow::Result<()> {
        let selection = store::Selection::from(self);
        let (was_stopped, others) = as_admin(site, async |admin| {
            Ok((admin.resume(selection.clone()).await?, admin.stops().await?))
        })?;
        println!(
            "{} {selection}.",
            if was_stopped {
                "Resumed"
            } else {
                "There was no stop for"
            }
        );
        others
            .iter()
            .for_each(|(other, _)| println!("Still stopped: {}.", other.selection));
        Ok(())
    }
}

pub fn list_stops(site: &Site) -> anyhow::Result<()> {
    let stops = as_admin(site, async |admin| admin.stops().await)?;
    if stops.is_empty() {
        println!("Nothing is stopped.");
    }
    for (switch, waiting) in stops {
        println!(
            "{}: stopped by {} at {}. Drafts waiting: {waiting}.",
            switch.selection,
            switch.cause,
            switch.stopped_at.format("%Y-%m-%d %H:%M UTC")
        );
    }
    Ok(())
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub struct Cancel {
    #[command(flatten)]
    selection: Selection,
    /// All that wait, held and scheduled ones too
    #[arg(long, group = "which")]
    all: bool,
    /// Those that have been due for this long, such as 30m or 2d
    #[arg(long, group = "which", value_name = "SPAN", value_parser = span::parse)]
    older_than: Option<Duration>,
}

impl Cancel {
    pub fn run(self, site: &Site) -> anyhow::Result<()> {
        let cancelled = as_admin(site, async |admin| {
            admin.cancel(self.selection.into(), self.older_than).await
        })?;
        println!("Stopped drafts cancelled: {cancelled}.");
        Ok(())
    }
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("subject").required(true))]
pub struct Revoke {
    /// End all of this agent's tokens, and cancel its waiting drafts
    #[arg(long, value_name = "NAME", group = "subject")]
    agent: Option<String>,
    /// End this token and those delegated from it, and what waits on them
    #[arg(long, value_name = "ID", group = "subject")]
    token: Option<uuid::Uuid>,
    /// Take this person's roles away, and hold again what they approved
    #[arg(long, value_name = "NAME", group = "subject")]
    user: Option<String>,
    /// Only the person's roles in this tenant
    #[arg(long, value_name = "NAME", conflicts_with_all = ["agent", "token"])]
    tenant: Option<String>,
    /// Only this role of the person
    #[arg(long, conflicts_with_all = ["agent", "token"], value_parser = one_of::<Role>())]
    role: Option<Role>,
}

impl Revoke {
    pub fn run(self, site: &Site) -> anyhow::Result<()> {
        let subject = match (&self.agent, self.token) {
            (Some(agent), _) => Subject::Agent(agent),
            (None, Some(token)) => Subject::Token(TokenId(token)),
            (None, None) => Subject::Person {
                name: self.user.as_deref().unwrap_or_default(),
                tenant: self.tenant.as_deref(),
                role: self.role,
            },
        };
        let Revoked {
            roles,
            tokens,
            drafts_cancelled,
            approvals_withdrawn,
        } = as_admin(site, async |admin| admin.revoke(subject).await)?;
        if self.agent.is_none() {
            print!("Roles taken away: {roles}. Approvals withdrawn: {approvals_withdrawn}. ");
        }
        println!("Tokens ended: {tokens}. Drafts cancelled: {drafts_cancelled}.");
        Ok(())
    }
}

fn as_admin<T>(
    site: &Site,
    command: impl AsyncFnOnce(Admin<'_>) -> Result<T, Error>,
) -> anyhow::Result<T> {
    site.with_store(async |store| Ok(command(Admin::on_command_line(store)).await?))
}
