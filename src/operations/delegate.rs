//! An agent makes a short-lived, narrower token for a sub-agent or a run, and can end it again.

use std::time::Duration;

use chrono::{DateTime, Utc};

use super::{Error, Gateway};
use crate::config::{Operation, RunBudget, Scope};
use crate::crypto::Token;
use crate::draft::{Invalid, TokenId};
use crate::store::{Agent, Delegated, NewDelegation, Revocation, Revoked};

const DEFAULT_LIFETIME: Duration = Duration::from_secs(60 * 60);
const MAX_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const MAX_DEPTH: usize = 8;
const MAX_SCOPES: usize = 64;

/// What is left out stays as the parent has it.
pub struct Narrowing {
    pub lifetime: Option<Duration>,
    pub scopes: Option<Vec<Scope>>,
    pub budget: RunBudget,
}

impl Gateway {
    pub async fn delegate(
        &self,
        parent: &Agent,
        narrowing: Narrowing,
    ) -> Result<(TokenId, Token, DateTime<Utc>), Error> {
        let lifetime = narrowing.lifetime.unwrap_or(DEFAULT_LIFETIME);
        if lifetime.is_zero() || lifetime > MAX_LIFETIME {
            return Err(Invalid::new(
                "invalid_value",
                format!(
                    "`expires_in` takes 1 to {} seconds.",
                    MAX_LIFETIME.as_secs()
                ),
            )
            .into());
        }
        if parent.chain.len() > MAX_DEPTH {
            return Err(Invalid::new(
                "too_deep",
                format!(
                    "A token can be delegated {MAX_DEPTH} times. Delegate from an earlier one."
                ),
            )
            .into());
        }
        let (id, mut delegation) = (TokenId::generate(), parent.delegation.clone());
        if let Some(mut scopes) = narrowing.scopes {
            if scopes.len() > MAX_SCOPES || scopes.iter().any(Scope::is_empty) {
                return Err(Invalid::new(
                    "invalid_value",
                    format!(
                        "`scopes` takes up to {MAX_SCOPES} scopes, and none with an empty list."
                    ),
                )
                .into());
            }
            scopes.iter_mut().for_each(Scope::drop_repeats);
            scopes
                .iter()
                .try_for_each(|scope| self.check_within(parent, scope))?;
            delegation.scopes.push(scopes);
        }
        let budget = narrowing.budget.within(
            self.config
                .agents
                .get(&parent.name)
                .map(|agent| agent.run_budget)
                .unwrap_or_default(),
        );
        if budget != RunBudget::default() {
            delegation.budgets.push((id, budget));
        }
        let new = NewDelegation {
            id,
            parent,
            delegation: &delegation,
            lifetime,
            accounts: &self.accounts(parent, None),
        };
        match self.store.delegate(new).await? {
            Delegated::Issued { token, expires_at } => Ok((id, token, expires_at)),
            Delegated::OverBudget(overdrawn) => Err(Error::OverBudget(overdrawn)),
            Delegated::ParentRevoked => Err(Error::BadToken),
        }
    }

    /// An agent can end its own token, and those delegated from it.
    pub async fn revoke_delegated(&self, agent: &Agent, token: TokenId) -> Result<Revoked, Error> {
        self.store
            .token_origin(token)
            .await?
            .filter(|(_, chain)| chain.contains(&agent.token))
            .ok_or(Error::UnknownToken)?;
        Ok(self
            .store
            .revoke(Some(agent.into()), &agent.tenant, Revocation::Token(token))
            .await?)
    }

    /// More than the parent has would have no effect, so asking for it is a mistake.
    fn check_within(&self, parent: &Agent, scope: &Scope) -> Result<(), Error> {
        let (access, name) = (self.access(parent), scope.destination.as_str());
        let audiences = self.granted(parent, name)?.audiences();
        let channels = || audiences.iter().map(|(channel, _)| *channel);
        let has = |wanted: Option<&String>, operation: Option<&Operation>| {
            channels()
                .filter(|channel| wanted.is_none_or(|wanted| *channel == Some(wanted)))
                .any(|channel| match operation {
                    Some(&operation) => access.allows(name, channel, operation, scope.others_posts),
                    None if scope.others_posts => <Operation as strum::VariantArray>::VARIANTS
                        .iter()
                        .any(|&operation| access.allows(name, channel, operation, true)),
                    None => access.has_channel(name, channel),
                })
        };
        let is_within = each_or_any(&scope.channels).into_iter().all(|channel| {
            each_or_any(&scope.operations)
                .into_iter()
                .all(|operation| has(channel, operation))
        });
        if is_within {
            Ok(())
        } else {
            Err(Error::OutOfScope)
        }
    }
}

/// Each item, or one `None` for a list that was left out.
fn each_or_any<T>(list: &Option<Vec<T>>) -> Vec<Option<&T>> {
    list.as_ref()
        .map_or(vec![None], |items| items.iter().map(Some).collect())
}
