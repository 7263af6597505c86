//! What a reviewer reads. These are the only operations that give out a draft's text.

use serde_json::Value;

use super::{Error, Gateway};
use crate::config::Audience;
use crate::draft::{Action, DraftId};
use crate::store::{Draft, Event, Listing, Person, ReviewGap, Switch};

const PAGE_LENGTH: u16 = 25;

pub struct Overview<Summary> {
    pub drafts: Vec<(Draft, Summary)>,
    pub has_more: bool,
    pub held: i64,
    pub unknown: i64,
    pub stopped: Vec<Switch>,
    /// Lanes, and the codes of their trouble.
    pub paused: Vec<(String, String)>,
    pub gaps: Vec<ReviewGap>,
    /// Whether, in one of this person's tenants, one approver is enough for a consequential draft.
    pub single_approver: bool,
}

pub struct Dossier {
    pub draft: Draft,
    pub action: Action,
    /// `None` if the config no longer has the destination.
    pub audience: Option<Audience>,
    pub events: Vec<Event>,
}

impl Gateway {
    /// One page of drafts. Each body is summarised as it is read, so that only one is in memory at a time.
    pub async fn overview<Summary: Default>(
        &self,
        person: &Person,
        listing: Listing,
        after: Option<DraftId>,
        summarise: fn(&Value) -> Summary,
    ) -> Result<Overview<Summary>, Error> {
        check_reviews(person)?;
        let page = self
            .store
            .list(person, listing, after, PAGE_LENGTH + 1)
            .await?;
        let has_more = page.len() > PAGE_LENGTH.into();
        let mut drafts = Vec::new();
        for draft in page.into_iter().take(PAGE_LENGTH.into()) {
            // Text that has not been scanned yet could hold a secret, and one damaged body must not hide the list.
            let action = if draft.tier.is_some() {
                self.store.action(draft.id).await.ok()
            } else {
                None
            };
            drafts.push((
                draft,
                action
                    .map(|action| summarise(action.subject()))
                    .unwrap_or_default(),
            ));
        }
        let (held, unknown) = self.store.count_waiting(person).await?;
        let is_theirs = |tenant: &String| tenant.is_empty() || person.reviews_for.contains(tenant);
        let (mut stopped, mut paused, mut gaps) = (
            self.store.switches().await?,
            self.store.paused_lanes().await?,
            self.store.review_gaps().await?,
        );
        stopped.retain(|switch| is_theirs(&switch.selection.tenant));
        paused.retain(|(lane, _)| {
            lane.split('/')
                .next()
                .and_then(|name| self.config.destinations.get(name))
                .is_some_and(|settings| is_theirs(&settings.tenant))
        });
        gaps.retain(|gap| is_theirs(&gap.tenant));
        let single_approver = person
            .reviews_for
            .iter()
            .any(|tenant| self.config.r4_approvers(tenant) == 1);
        Ok(Overview {
            drafts,
            has_more,
            held,
            unknown,
            stopped,
            paused,
            gaps,
            single_approver,
        })
    }

    pub async fn dossier(&self, person: &Person, id: DraftId) -> Result<Dossier, Error> {
        let draft = self.draft_to_review(person, id).await?;
        let mut action = self.store.whole_action(id).await?;
        if draft.tier.is_none() {
            action = Action::default();
        }
        let audience = self
            .destinations
            .get(&draft.destination)
            .and_then(|destination| Some(destination.place(&action).ok()?.audience));
        Ok(Dossier {
            audience,
            draft,
            action,
            events: self.store.events_of(id).await?,
        })
    }

    /// An admin sees every draft of their tenant, and decides only where the destination lets them.
    pub(super) async fn draft_to_decide(
        &self,
        person: &Person,
        id: DraftId,
    ) -> Result<Draft, Error> {
        let draft = self.draft_to_review(person, id).await?;
        if person.decides.contains(&draft.destination) {
            Ok(draft)
        } else {
            Err(Error::OtherReviewers)
        }
    }

    pub(super) async fn draft_to_review(
        &self,
        person: &Person,
        id: DraftId,
    ) -> Result<Draft, Error> {
        check_reviews(person)?;
        self.draft(person.into(), id).await
    }
}

fn check_reviews(person: &Person) -> Result<(), Error> {
    if person.reviews_for.is_empty() {
        Err(Error::ReviewersOnly)
    } else {
        Ok(())
    }
}
