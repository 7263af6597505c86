//! The kill switch and revocation, for the command line, the API and the web alike.

use std::time::Duration;

use super::Error;
use crate::config::Operation;
use crate::draft::{DraftId, TokenId};
use crate::store::{Actor, Person, Profile, Revocation, Revoked, Role, Selection, Store, Switch};

/// Someone who may stop and revoke. What lies outside their tenants does not exist for them.
pub struct Admin<'a> {
    pub(super) store: &'a Store,
    /// `None` on the command line: whoever has the database and its key is an admin of everything.
    person: Option<&'a Person>,
}

pub enum Subject<'a> {
    Agent(&'a str),
    Token(TokenId),
    Person {
        name: &'a str,
        tenant: Option<&'a str>,
        role: Option<Role>,
    },
}

pub struct Stopped {
    pub selections: Vec<Selection>,
    /// The sends that had begun before, and have no outcome yet.
    pub in_flight: Vec<DraftId>,
}

impl<'a> Admin<'a> {
    pub fn on_command_line(store: &'a Store) -> Self {
        Self {
            store,
            person: None,
        }
    }

    pub fn new(store: &'a Store, person: &'a Person) -> Result<Self, Error> {
        if person.admin_of.is_empty() {
            Err(Error::AdminsOnly)
        } else {
            Ok(Self {
                store,
                person: Some(person),
            })
        }
    }

    /// Once this returns, no node begins another send that the selection covers.
    pub async fn stop(&self, wanted: Selection) -> Result<Stopped, Error> {
        let (stopped, mut in_flight) = (self.resolve(wanted).await?, Vec::new());
        let cause = if self.administers_all().await? {
            Switch::BY_OPERATOR
        } else {
            Switch::BY_ADMIN
        };
        for selection in &stopped {
            self.store.stop(self.actor(), selection, cause).await?;
            in_flight.extend(self.store.in_flight(selection).await?);
        }
        Ok(Stopped {
            selections: stopped,
            in_flight,
        })
    }

    /// Undoes the stop with exactly this selection. Returns whether there was one.
    pub async fn resume(&self, wanted: Selection) -> Result<bool, Error> {
        let mut resumed = false;
        for selection in self.resolve_or_stopped(wanted).await? {
            resumed |= self
                .store
                .resume(self.actor(), &selection, self.administers_all().await?)
                .await?;
        }
        Ok(resumed)
    }

    /// Cancels the selected drafts that a stop keeps waiting: all, or those overdue by `stale_after`.
    pub async fn cancel(
        &self,
        wanted: Selection,
        stale_after: Option<Duration>,
    ) -> Result<u64, Error> {
        let mut cancelled = 0;
        for selection in self.resolve_or_stopped(wanted).await? {
            cancelled += self
                .store
                .cancel_stopped(self.actor(), &selection, stale_after)
                .await?;
        }
        Ok(cancelled)
    }

    /// Each stop in force, and how many of this admin's drafts wait under it.
    pub async fn stops(&self) -> Result<Vec<(Switch, i64)>, Error> {
        let mut stops = Vec::new();
        for switch in self.store.switches().await? {
            let mut waiting = None;
            for selection in self.within_reach(switch.selection.clone()).await? {
                *waiting.get_or_insert(0) += self.store.count_selected(&selection).await?;
            }
            stops.extend(waiting.map(|waiting| (switch, waiting)));
        }
        Ok(stops)
    }

    pub async fn revoke(&self, subject: Subject<'_>) -> Result<Revoked, Error> {
        let mut tenants;
        let (tenant, revocation) = match subject {
            Subject::Agent(name) => {
                let (agent, tenant) = self
                    .store
                    .agent_named(name)
                    .await?
                    .filter(|(_, tenant)| self.administers(tenant))
                    .ok_or(Error::UnknownName("agent"))?;
                (tenant, Revocation::Agent(agent))
            }
            Subject::Token(token) => {
                let tenant = self
                    .store
                    .token_origin(token)
                    .await?
                    .ok_or(Error::UnknownToken)?
                    .0;
                // A person's token works in all of their tenants.
                let may = if let Some(tenant) = &tenant {
                    self.administers(tenant)
                } else {
                    self.administers_all().await?
                };
                (
                    tenant.unwrap_or_default(),
                    may.then_some(Revocation::Token(token))
                        .ok_or(Error::UnknownToken)?,
                )
            }
            Subject::Person { name, tenant, role } => {
                let Profile {
                    id: user, roles, ..
                } = self.profile_named(name).await?;
                tenants = roles.into_iter().map(|(held, _)| held).collect::<Vec<_>>();
                tenants.dedup();
                tenants.retain(|held| {
                    self.administers(held) && tenant.is_none_or(|tenant| tenant == held)
                });
                match tenants.as_slice() {
                    [] => return Err(Error::UnknownName("user")),
                    [only] => (
                        only.clone(),
                        Revocation::Person {
                            user,
                            tenants: &tenants,
                            role,
                        },
                    ),
                    _ => (
                        String::new(),
                        Revocation::Person {
                            user,
                            tenants: &tenants,
                            role,
                        },
                    ),
                }
            }
        };
        Ok(self.store.revoke(self.actor(), &tenant, revocation).await?)
    }

    pub fn administers(&self, tenant: &str) -> bool {
        self.person
            .is_none_or(|person| person.admin_of.iter().any(|own| own == tenant))
    }

    pub async fn tenants(&self) -> Result<Vec<String>, Error> {
        let mut tenants = self.store.tenants().await?;
        tenants.retain(|tenant| self.administers(tenant));
        Ok(tenants)
    }

    pub(super) async fn administers_all(&self) -> Result<bool, Error> {
        Ok(self
            .store
            .tenants()
            .await?
            .iter()
            .all(|tenant| self.administers(tenant)))
    }

    pub(super) fn actor(&self) -> Option<Actor> {
        self.person.map(Actor::from)
    }

    /// A misspelt name must not look like a stop that worked.
    async fn resolve(&self, mut wanted: Selection) -> Result<Vec<Selection>, Error> {
        if !wanted.operation.is_empty() && wanted.operation.parse::<Operation>().is_err() {
            return Err(Error::UnknownName("operation"));
        }
        let tenants = self.store.tenants().await?;
        let known = [
            (
                "tenant",
                !wanted.tenant.is_empty(),
                tenants.into_iter().find(|tenant| *tenant == wanted.tenant),
            ),
            (
                "agent",
                !wanted.agent.is_empty(),
                self.store
                    .agent_named(&wanted.agent)
                    .await?
                    .map(|(_, tenant)| tenant),
            ),
            (
                "destination",
                !wanted.destination.is_empty(),
                self.store
                    .tenant_of_destination(&wanted.destination)
                    .await?,
            ),
        ];
        for (kind, _, tenant) in known.into_iter().filter(|(_, is_named, _)| *is_named) {
            let fits = |tenant: &String| {
                self.administers(tenant) && (wanted.tenant.is_empty() || wanted.tenant == *tenant)
            };
            wanted.tenant = tenant.filter(fits).ok_or(Error::UnknownName(kind))?;
        }
        self.within_reach(wanted).await
    }

    /// A stop can be undone even if the config has dropped its name since.
    async fn resolve_or_stopped(&self, wanted: Selection) -> Result<Vec<Selection>, Error> {
        let is_meant = |stopped: &Selection| {
            stopped.parts().eq(wanted.parts())
                && !stopped.tenant.is_empty()
                && self.administers(&stopped.tenant)
        };
        let stopped: Vec<_> = self
            .store
            .switches()
            .await?
            .into_iter()
            .map(|switch| switch.selection)
            .filter(is_meant)
            .collect();
        match self.resolve(wanted).await {
            Err(Error::UnknownName(_)) if !stopped.is_empty() => Ok(stopped),
            resolved => resolved,
        }
    }

    /// For an admin of some tenants, "everything" is everything of theirs.
    async fn within_reach(&self, selection: Selection) -> Result<Vec<Selection>, Error> {
        Ok(match self.person {
            Some(person) if selection.tenant.is_empty() && !self.administers_all().await? => person
                .admin_of
                .iter()
                .map(|tenant| Selection {
                    tenant: tenant.clone(),
                    ..selection.clone()
                })
                .collect(),
            _ if selection.tenant.is_empty() || self.administers(&selection.tenant) => {
                vec![selection]
            }
            _ => Vec::new(),
        })
    }
}
