//! What admins watch and look after: figures, agents' tokens, allow-lists and leaked secrets.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use chrono::{DateTime, Utc};
use chrono_tz::Tz;
use uuid::Uuid;

use super::control::Admin;
use super::{Error, Gateway, secrets};
use crate::crypto::Token;
use crate::draft::{DraftId, Invalid, TokenId};
use crate::policy::AllowedName;
use crate::scan::{Class, Fingerprint, Level};
use crate::store::{Allowance, Holder, ListedName, Purpose, Statistics, Strength, TokenInfo};

const MOST_LEAKS: u16 = 1000;
const ROTATION_GRACE: Duration = Duration::from_hours(1);

/// One value that blocked drafts have held.
pub struct LeakedSecret {
    pub tenant: String,
    pub kind: String,
    /// `None` for the firm's registered secrets and pubgate's own tokens, which cannot be allowed.
    pub fingerprint: Option<Fingerprint>,
    pub agents: Vec<String>,
    /// The latest first.
    pub drafts: Vec<DraftId>,
}

impl Admin<'_> {
    pub async fn statistics(&self, since: DateTime<Utc>, zone: Tz) -> Result<Statistics, Error> {
        Ok(self
            .store
            .statistics(&self.tenants().await?, since, zone)
            .await?)
    }

    /// Those that an admin has made for agents, and those delegated from them.
    pub async fn agent_tokens(&self) -> Result<Vec<TokenInfo>, Error> {
        let mut tokens = self.store.api_tokens().await?;
        tokens.retain(|token| {
            token
                .tenant
                .as_ref()
                .is_some_and(|tenant| self.administers(tenant))
        });
        Ok(tokens)
    }

    pub async fn create_token(&self, agent: &str, lifetime: Duration) -> Result<Token, Error> {
        let agent = self
            .store
            .agent_named(agent)
            .await?
            .filter(|(_, tenant)| self.administers(tenant));
        let holder = Holder::Agent(agent.ok_or(Error::UnknownName("agent"))?.0);
        Ok(self
            .store
            .issue_token(
                self.actor(),
                holder,
                Purpose::Api,
                Strength::Token,
                Some(lifetime),
            )
            .await?)
    }

    pub async fn rotate_token(&self, old: TokenId) -> Result<Token, Error> {
        let tenant = self
            .store
            .token_origin(old)
            .await?
            .and_then(|(tenant, _)| tenant);
        if !tenant.is_some_and(|tenant| self.administers(&tenant)) {
            return Err(Error::UnknownToken);
        }
        self.store
            .rotate_token(self.actor(), old, ROTATION_GRACE, None)
            .await?
            .ok_or(Error::UnknownToken)
    }

    pub async fn allowed_names(&self) -> Result<Vec<ListedName>, Error> {
        let mut names = self.store.allowed_names().await?;
        names.retain(|listed| self.administers(&listed.name.tenant));
        Ok(names)
    }

    pub async fn allow_name(
        &self,
        gateway: &Gateway,
        destination: &str,
        channel: Option<&str>,
        kind: &str,
        value: &str,
    ) -> Result<(), Error> {
        let settings = gateway
            .config
            .destinations
            .get(destination)
            .ok_or(Error::UnknownName("destination"))?;
        if !self.administers(&settings.tenant) {
            return Err(Error::AdminsOnly);
        }
        if !AllowedName::KINDS.contains(&kind) || !value.contains(char::is_alphanumeric) {
            return Err(Invalid::new(
                "invalid_value",
                "Give a name, an e-mail address, a phone number or an address.",
            )
            .into());
        }
        let place = gateway.destinations[destination]
            .audiences()
            .into_iter()
            .find(|(listed, _)| *listed == channel);
        let name = AllowedName {
            tenant: settings.tenant.clone(),
            destination: destination.to_owned(),
            channel: channel.map(str::to_owned),
            audience: place.ok_or(Error::UnknownName("channel"))?.1,
            kind: kind.to_owned(),
            value: value.to_owned(),
        };
        Ok(self.store.allow_name(self.actor(), &name).await?)
    }

    pub async fn disallow_name(&self, id: Uuid) -> Result<(), Error> {
        let listed = self
            .allowed_names()
            .await?
            .into_iter()
            .find(|listed| listed.id == id);
        Ok(self
            .store
            .disallow_name(self.actor(), &listed.ok_or(Error::UnknownName("entry"))?)
            .await?)
    }

    /// Allowances hold in every tenant, so only an admin of all has to do with them. `None` for others.
    pub async fn allowances(&self) -> Result<Option<Vec<Allowance>>, Error> {
        Ok(match self.administers_all().await? {
            true => Some(self.store.allowances().await?),
            false => None,
        })
    }

    pub async fn allow(&self, allowance: &Allowance) -> Result<(), Error> {
        self.allowances().await?.ok_or(Error::AdminsOnly)?;
        secrets::check_allowance(self.store, allowance).await?;
        Ok(self.store.allow(self.actor(), allowance).await?)
    }

    pub async fn disallow(&self, fingerprint: Fingerprint) -> Result<(), Error> {
        self.allowances().await?.ok_or(Error::AdminsOnly)?;
        match self.store.disallow(self.actor(), fingerprint).await? {
            true => Ok(()),
            false => Err(Invalid::new(
                "invalid_value",
                "that value is not allowed; `pubgate allow list` shows those that are",
            )
            .into()),
        }
    }

    /// The latest first.
    pub async fn leaked_secrets(&self) -> Result<Vec<LeakedSecret>, Error> {
        let (mut secrets, mut places) = (Vec::new(), HashMap::new());
        for leak in self.store.leaks(&self.tenants().await?, MOST_LEAKS).await? {
            let certain = leak.findings.into_iter().filter(|found| {
                found.finding.class == Class::Secret
                    && found.finding.level == Level::Certain
                    && !found.allowed
            });
            for found in certain.filter(|found| {
                !leak
                    .rotated
                    .contains(&mark_of(&found.finding.kind, found.fingerprint))
            }) {
                let (tenant, kind, fingerprint) =
                    (leak.tenant.clone(), found.finding.kind, found.fingerprint);
                let place = *places
                    .entry((tenant.clone(), kind.clone(), fingerprint))
                    .or_insert_with(|| {
                        secrets.push(LeakedSecret {
                            tenant,
                            kind,
                            fingerprint,
                            agents: Vec::new(),
                            drafts: Vec::new(),
                        });
                        secrets.len() - 1
                    });
                let secret: &mut LeakedSecret = &mut secrets[place];
                if secret.drafts.last() != Some(&leak.draft) {
                    secret.drafts.push(leak.draft);
                }
                if !secret.agents.contains(&leak.agent) {
                    secret.agents.push(leak.agent.clone());
                }
            }
        }
        Ok(secrets)
    }

    /// Takes a secret off the list, by its [`LeakedSecret::mark`]. A later draft with it puts it back.
    pub async fn note_rotation(&self, mark: &str) -> Result<(), Error> {
        let secrets = self.leaked_secrets().await?;
        let (done, open): (Vec<_>, Vec<_>) = secrets
            .into_iter()
            .partition(|secret| secret.mark() == mark);
        let drafts: Vec<_> = done.into_iter().flat_map(|secret| secret.drafts).collect();
        self.store.note_rotation(&drafts, mark).await?;
        let with_more: HashSet<_> = open.iter().flat_map(|secret| &secret.drafts).collect();
        let settled: Vec<_> = drafts
            .into_iter()
            .filter(|draft| !with_more.contains(draft))
            .collect();
        self.store.dismiss(self.actor(), &settled).await?;
        Ok(())
    }
}

impl LeakedSecret {
    pub fn mark(&self) -> String {
        mark_of(&self.kind, self.fingerprint)
    }
}

fn mark_of(kind: &str, fingerprint: Option<Fingerprint>) -> String {
    fingerprint.map_or_else(|| kind.to_owned(), |fingerprint| fingerprint.to_string())
}
