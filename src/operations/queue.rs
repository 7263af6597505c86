//! The lists that reviewers work through, and what they should know beside them.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::review::check_reviews;
use super::{Error, Gateway};
use crate::draft::spelling::Words;
use crate::draft::{Action, DraftId};
use crate::store::{Draft, Listing, Person, ReviewGap, Sieve, StoreError, Switch};

const PAGE_LENGTH: u16 = 25;
/// Text is stored encrypted, so a search reads the drafts one by one: this many at a time, for this long.
const SEARCH_STEP: u16 = 500;
const SEARCH_TIME: Duration = Duration::from_secs(1);

pub struct QueuePage<Summary> {
    pub drafts: Vec<(Draft, Summary)>,
    /// The last draft that was looked at, if there are more.
    pub goes_on_after: Option<DraftId>,
}

/// What keeps drafts waiting, or lowers the bar for them.
pub struct Warnings {
    pub stopped: Vec<Switch>,
    /// Lanes, and the codes of their trouble.
    pub paused: Vec<(String, String)>,
    pub gaps: Vec<ReviewGap>,
    /// The destinations about whose drafts nobody would be told.
    pub untold: Vec<String>,
    /// Whether, in one of this person's tenants, one approver is enough for a consequential draft.
    pub single_approver: bool,
}

impl Gateway {
    pub async fn queue<Summary: Default>(
        &self,
        person: &Person,
        list: (Listing, &Sieve),
        words: &Words,
        mut after: Option<DraftId>,
        summarise: fn(&Value) -> Summary,
    ) -> Result<QueuePage<Summary>, Error> {
        check_reviews(person)?;
        let step = if words.is_empty() {
            PAGE_LENGTH + 1
        } else {
            SEARCH_STEP
        };
        let (began, mut drafts, mut has_more) = (Instant::now(), Vec::new(), false);
        loop {
            let (start, mut read) = (after, 0);
            let visit = |draft: Draft, action: Option<Action>| {
                read += 1;
                has_more |= drafts.len() == usize::from(PAGE_LENGTH);
                if !has_more {
                    after = Some(draft.id);
                    if words.is_empty() || is_found(words, &draft, action.as_ref()) {
                        drafts.push((
                            draft,
                            action
                                .map(|action| summarise(action.subject()))
                                .unwrap_or_default(),
                        ));
                    }
                }
            };
            self.store.list(person, list, start, step, visit).await?;
            has_more |= read == step && began.elapsed() > SEARCH_TIME;
            if has_more || read < step {
                return Ok(QueuePage {
                    drafts,
                    goes_on_after: after.filter(|_| has_more),
                });
            }
        }
    }

    pub async fn warnings(&self, person: &Person) -> Result<Warnings, Error> {
        let is_theirs = |tenant: &String| tenant.is_empty() || person.reviews_for.contains(tenant);
        let sees = |name: &str| {
            self.config
                .destinations
                .get(name)
                .is_some_and(|settings| is_theirs(&settings.tenant))
                && !person.hidden.iter().any(|hidden| hidden == name)
        };
        let mut warnings = Warnings {
            stopped: self.store.switches().await?,
            paused: self.store.paused_lanes().await?,
            gaps: self.store.review_gaps().await?,
            untold: self.untold_destinations().await?,
            single_approver: person
                .reviews_for
                .iter()
                .any(|tenant| self.config.r4_approvers(tenant) == 1),
        };
        warnings
            .stopped
            .retain(|switch| is_theirs(&switch.selection.tenant));
        warnings
            .paused
            .retain(|(lane, _)| lane.split('/').next().is_some_and(sees));
        warnings.gaps.retain(|gap| is_theirs(&gap.tenant));
        warnings.untold.retain(|name| sees(name));
        Ok(warnings)
    }

    pub async fn untold_destinations(&self) -> Result<Vec<String>, StoreError> {
        let mailed = match self.config.mail {
            Some(_) => self.store.destinations_with_mail().await?,
            None => Vec::new(),
        };
        let untold = self.config.destinations.iter().filter(|(name, settings)| {
            !mailed.contains(name)
                && self
                    .config
                    .notify_of(&settings.tenant)
                    .all(|notify| notify.reviewers.is_none())
        });
        Ok(untold.map(|(name, _)| name.clone()).collect())
    }
}

fn is_found(words: &Words, draft: &Draft, action: Option<&Action>) -> bool {
    let id = words.is_an_id.then(|| draft.id.to_string());
    let files = action
        .iter()
        .flat_map(|action| &action.files)
        .map(|file| file.name.as_str());
    let beside: Vec<_> = [&draft.agent, &draft.destination]
        .into_iter()
        .chain(&id)
        .map(String::as_str)
        .chain(files)
        .collect();
    words.are_in(action.map_or(&Value::Null, Action::subject), &beside)
}
