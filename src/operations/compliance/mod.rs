//! What the data protection officer does. Each export and each look at content is recorded before it happens.

mod audit;
mod exports;
mod holds;
mod subjects;

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::json;

use super::Error;
use crate::config::PERSONAL_CATEGORIES;
use crate::draft::Invalid;
use crate::reports::Output;
use crate::store::{Actor, FlowFilter, Person, Store};
pub use audit::Notary;
pub use subjects::Request;

const OTHER_CATEGORIES: [&str; 10] = [
    "personal",
    "secret",
    "financial",
    "statement",
    "code",
    "allowed_value",
    "env_fragment",
    "block_listed",
    "link",
    "mass_mention",
];

/// Writes a file, and counts its rows.
pub type Export = Box<dyn FnOnce(Output) -> BoxFuture<'static, anyhow::Result<usize>> + Send>;

/// Someone with the role compliance. What lies outside their tenants does not exist for them.
pub struct Officer {
    store: Store,
    /// `None` on the command line.
    actor: Option<Actor>,
    pub tenants: Vec<String>,
    pub oversees_all: bool,
}

impl Officer {
    pub async fn on_command_line(store: &Store) -> Result<Self, Error> {
        Ok(Self {
            store: store.clone(),
            actor: None,
            tenants: store.tenants_ever().await?,
            oversees_all: true,
        })
    }

    pub async fn new(store: &Store, person: &Person) -> Result<Self, Error> {
        if person.oversees.is_empty() {
            return Err(Error::ComplianceOnly);
        }
        let oversees_all = store
            .tenants()
            .await?
            .iter()
            .all(|tenant| person.oversees.contains(tenant));
        let tenants = if oversees_all {
            store.tenants_ever().await?
        } else {
            person.oversees.clone()
        };
        Ok(Self {
            store: store.clone(),
            actor: Some(person.into()),
            tenants,
            oversees_all,
        })
    }

    pub fn categories() -> impl Iterator<Item = &'static str> {
        OTHER_CATEGORIES[..1]
            .iter()
            .chain(&PERSONAL_CATEGORIES)
            .chain(&OTHER_CATEGORIES[1..])
            .copied()
    }

    /// Within this officer's tenants. A misspelt name must not look like a log without entries.
    async fn checked(&self, mut filter: FlowFilter) -> Result<FlowFilter, Error> {
        if filter.tenants.is_empty() {
            filter.tenants.clone_from(&self.tenants);
        } else if !filter
            .tenants
            .iter()
            .all(|tenant| self.tenants.contains(tenant))
        {
            return Err(Error::UnknownName("tenant"));
        }
        let (agents, destinations) = self.store.names_ever(&filter.tenants).await?;
        for (kind, wanted, known) in [
            ("agent", &filter.agent, agents),
            ("destination", &filter.destination, destinations),
        ] {
            if wanted.as_ref().is_some_and(|name| !known.contains(name)) {
                return Err(Error::UnknownName(kind));
            }
        }
        if filter.category.as_ref().is_some_and(|wanted| {
            Self::categories().all(|known| known != wanted.trim_start_matches("redacted_"))
        }) {
            return Err(Invalid::new(
                "invalid_value",
                format!(
                    "the categories are {}",
                    Self::categories().collect::<Vec<_>>().join(", ")
                ),
            )
            .into());
        }
        if filter
            .since
            .zip(filter.until)
            .is_some_and(|(since, until)| since >= until)
        {
            return Err(Invalid::new("empty_period", "the period ends before it begins").into());
        }
        Ok(filter)
    }

    /// `detail` takes no text from a draft or a person.
    async fn note(
        &self,
        kind: &'static str,
        filter: &FlowFilter,
        detail: impl Serialize,
    ) -> Result<(), Error> {
        for tenant in &filter.tenants {
            self.store
                .record(
                    self.actor,
                    tenant,
                    kind,
                    json!({"filter": filter, "as": detail}),
                )
                .await?;
        }
        Ok(())
    }
}
