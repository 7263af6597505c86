//! Which budgets a request counts against.

use super::{Error, Gateway};
use crate::store::{Account, Agent, Amounts, Measure};

impl Gateway {
    /// The agent's own, each run's that it is part of, and the destination's if that has one.
    pub(super) fn accounts(&self, agent: &Agent, destination: Option<&str>) -> Vec<Account> {
        let budget = self
            .config
            .agents
            .get(&agent.name)
            .map(|agent| agent.budget)
            .unwrap_or_default();
        let own = Account::of_agent(agent.id)
            .limit(Measure::Drafts, Some(budget.drafts_per_hour))
            .limit(Measure::Bytes, budget.bytes_per_hour)
            .limit(Measure::Held, budget.held)
            .limit(
                Measure::DryRuns,
                budget.dry_runs_per_hour.or(Some(budget.drafts_per_hour)),
            )
            .limit(Measure::Tokens, Some(budget.drafts_per_hour));
        let runs = agent.delegation.budgets.iter().map(|(token, budget)| {
            Account::of_run(*token)
                .limit(Measure::Drafts, budget.drafts)
                .limit(Measure::DryRuns, budget.drafts)
                .limit(Measure::Bytes, budget.bytes)
                .limit(Measure::Held, budget.held)
        });
        [own]
            .into_iter()
            .chain(runs)
            .chain(destination.and_then(|name| self.destination_account(name)))
            .collect()
    }

    pub(super) fn destination_account(&self, name: &str) -> Option<Account> {
        let budget = Some(self.config.destinations.get(name)?.budget)
            .filter(|budget| *budget != Default::default())?;
        Some(
            Account::of_destination(name)
                .limit(Measure::Drafts, budget.drafts_per_hour)
                .limit(Measure::Bytes, budget.bytes_per_hour)
                .limit(Measure::Held, budget.held),
        )
    }

    /// For what stores no new draft.
    pub(super) async fn charge(
        &self,
        agent: &Agent,
        destination: Option<&str>,
        cost: Amounts,
    ) -> Result<(), Error> {
        match self
            .store
            .charge(&self.accounts(agent, destination), cost)
            .await?
        {
            Some(overdrawn) => Err(Error::OverBudget(overdrawn)),
            None => Ok(()),
        }
    }
}
