//! What an agent may do: what its scopes grant, and every step of delegation has left.

use crate::config::{Config, Operation, Scope};

#[derive(Clone, Copy)]
pub struct Access<'a> {
    granted: &'a [Scope],
    narrowed: &'a [Vec<Scope>],
}

impl<'a> Access<'a> {
    /// Nothing at all, unless the config has this agent under this tenant.
    pub fn new(config: &'a Config, tenant: &str, agent: &str, narrowed: &'a [Vec<Scope>]) -> Self {
        let settings = config
            .agents
            .get(agent)
            .filter(|settings| settings.tenant == tenant);
        Self {
            granted: settings.map_or(&[], |settings| &settings.scopes),
            narrowed,
        }
    }

    pub fn has_destination(self, destination: &str) -> bool {
        self.all_have(|scope| scope.destination == destination)
    }

    pub fn has_channel(self, destination: &str, channel: Option<&str>) -> bool {
        self.all_have(|scope| reaches(scope, destination, channel))
    }

    /// `foreign_post` is set for a post that the agent did not make.
    pub fn allows(
        self,
        destination: &str,
        channel: Option<&str>,
        operation: Operation,
        foreign_post: bool,
    ) -> bool {
        self.all_have(|scope| {
            reaches(scope, destination, channel)
                && scope
                    .operations
                    .as_ref()
                    .is_none_or(|listed| listed.contains(&operation))
                && (scope.others_posts || !foreign_post)
        })
    }

    fn all_have(self, fits: impl Fn(&Scope) -> bool) -> bool {
        self.granted.iter().any(&fits)
            && self.narrowed.iter().all(|scopes| scopes.iter().any(&fits))
    }
}

fn reaches(scope: &Scope, destination: &str, channel: Option<&str>) -> bool {
    scope.destination == destination
        && scope
            .channels
            .as_ref()
            .is_none_or(|listed| listed.iter().any(|id| Some(id.as_str()) == channel))
}
