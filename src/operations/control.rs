//! The kill switch and revocation.

use anyhow::ensure;

use super::accounts::agent_named;
use crate::config::TENANT;
use crate::store::{Scope, Store, Switch};

/// Once this returns, no node begins another send under `switch`. Returns how many are still in flight.
pub async fn stop(store: &Store, switch: &Switch) -> anyhow::Result<i64> {
    // A misspelt name must not look like a stop that worked.
    let name = &switch.name;
    match switch.scope {
        Scope::Everything => {}
        Scope::Tenant => ensure!(name == TENANT, "there is no tenant named {name}"),
        Scope::Agent => drop(agent_named(store, name).await?),
        Scope::Destination => ensure!(
            store.served().await?.destinations.contains(name),
            "there is no destination named {name}"
        ),
    }
    store.stop(switch, "command").await?;
    Ok(store.count_in_flight(switch).await?)
}

/// Returns whether it was stopped, and what else still is.
pub async fn resume(store: &Store, switch: &Switch) -> anyhow::Result<(bool, Vec<Switch>)> {
    Ok((store.resume(switch).await?, store.switches().await?))
}

/// Returns how many tokens ended and how many drafts were cancelled.
pub async fn revoke_agent(store: &Store, name: &str) -> anyhow::Result<(u64, u64)> {
    Ok(store.revoke_agent(agent_named(store, name).await?).await?)
}
