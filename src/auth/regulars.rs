//! The agents whose tokens were valid a moment ago. This is no authority: it lets a new draft be
//! prepared without a look-up, and the commit that stores the draft checks the token.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::crypto::{Token, TokenHash};
use crate::signals::locked;
use crate::store::{Agent, Principal};

/// Short enough for a token's last use to be right to the minute or so.
const MEMORY: Duration = Duration::from_secs(20);
const MOST: usize = 1024;

#[derive(Default)]
pub struct Regulars(Mutex<HashMap<TokenHash, (Instant, Agent)>>);

impl Regulars {
    pub fn recognise(&self, token: &Token) -> Option<Agent> {
        let hash = token.hash();
        let known = locked(&self.0);
        known
            .get(&hash)
            .filter(|(since, _)| since.elapsed() < MEMORY)
            .map(|(_, agent)| agent.clone())
    }

    pub(super) fn note(&self, token: TokenHash, holder: Option<&Principal>) {
        let mut known = locked(&self.0);
        if known.len() >= MOST {
            known.clear();
        }
        match holder {
            Some(Principal::Agent(agent)) => known.insert(token, (Instant::now(), agent.clone())),
            Some(Principal::Person(_)) | None => known.remove(&token),
        };
    }
}
