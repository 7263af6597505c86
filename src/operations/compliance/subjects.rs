//! Finding a person in all that is kept, and erasing them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::{Value, json};
use uuid::Uuid;

use super::Officer;
use crate::config::Operation;
use crate::destinations::Destination;
use crate::draft::{Action, DraftId, Invalid, Nature, Submission, Wish};
use crate::operations::retract::{order, undoing};
use crate::operations::{Error, Scanners, attachments};
use crate::reports::subject::{self, Match, Search, Sighting};
use crate::reports::{Locale, Report};
use crate::scan::Scanner;
use crate::store::{
    Draft, Erased, ErasedDraft, ErasureReceipt, Flow, FlowFilter, Portion, StoreError,
};
use crate::subject::Subject;

const MOST_MATCHES: usize = 10_000;

pub struct Request<'a> {
    /// Names, e-mail addresses, phone numbers and IBANs.
    pub terms: &'a [String],
    pub filter: FlowFilter,
    /// Matches, drafts or spellings, by their ids. Empty means all.
    pub chosen: &'a [String],
    /// They find what is masked.
    pub scanners: &'a Scanners,
}

impl Officer {
    pub async fn find(&self, request: &Request<'_>) -> Result<Search, Error> {
        let (subject, filter) = (
            self.subject(request)?,
            self.checked(request.filter.clone()).await?,
        );
        let named: Option<BTreeSet<DraftId>> = request
            .chosen
            .iter()
            .map(|choice| choice.split(':').next()?.parse().ok().map(DraftId))
            .collect();
        let candidates = match named.filter(|drafts| !drafts.is_empty()) {
            Some(drafts) => drafts,
            None => self.store.candidates(&subject, &filter).await?,
        };
        let mut search = Search {
            matches: Vec::new(),
            purged: self.store.purged().await?,
            holds: self.holds().await?,
            unread_files: 0,
            steps: Vec::new(),
            filter,
        };
        for page in Vec::from_iter(candidates).chunks(1000) {
            for flow in self
                .store
                .flows(&search.filter, Portion::These(page))
                .await?
            {
                let scanner = request.scanners.of(&flow.tenant);
                let found = self
                    .look_into(flow, &subject, scanner, &mut search.unread_files)
                    .await?;
                search
                    .matches
                    .extend(Some(found).filter(|found| !found.sightings.is_empty()));
            }
            if search.matches.len() > MOST_MATCHES {
                return Err(Invalid::new(
                    "too_many",
                    format!(
                        "more than {MOST_MATCHES} drafts match; give the full name, or a period"
                    ),
                )
                .into());
            }
        }
        for (run, step, tenant, text) in self.store.steps_about(&subject, &search.filter).await? {
            let is_named = !subject
                .mentions(&texts_in(&text), request.scanners.of(&tenant))
                .is_empty();
            search.steps.extend(is_named.then_some((run, step)));
        }
        share_spellings(&mut search.matches);
        if !request.chosen.is_empty() {
            search.choose(request.chosen);
        }
        let drafts: Vec<_> = search
            .matches
            .iter()
            .take(100)
            .map(|found| found.flow.draft_id)
            .collect();
        self.note(
            "subject.searched",
            &search.filter,
            json!({"matches": search.matches.len(), "first_drafts": drafts}),
        )
        .await?;
        Ok(search)
    }

    /// With `retract_at`, also takes back what was published there. Returns the receipt's id, and whether all is erased by now.
    pub async fn erase(
        &self,
        request: &Request<'_>,
        retract_at: Option<&BTreeMap<String, Destination>>,
    ) -> Result<Option<(Uuid, bool)>, Error> {
        let (search, receipt) = (self.find(request).await?, Uuid::now_v7());
        let subject = self.subject(request)?;
        let mut sightings = search.matches.iter().flat_map(|found| &found.sightings);
        if request.chosen.is_empty()
            && sightings.any(|sighting| subject.could_be_a_namesake(&sighting.entry))
        {
            return Err(Invalid::new("namesakes", "the matches may be of several people; see them without --yes, and choose with --only").into());
        }
        let mut tenants: BTreeSet<_> = search
            .matches
            .iter()
            .map(|found| found.flow.tenant.clone())
            .collect();
        let mut undone = match retract_at {
            Some(destinations) => self.plan_retractions(&search, destinations).await?,
            None => HashMap::new(),
        };
        let mut drafts = Vec::new();
        for found in &search.matches {
            let (draft, entries) = (
                found.flow.draft_id,
                found
                    .sightings
                    .iter()
                    .map(|sighting| sighting.entry.clone())
                    .collect::<Vec<_>>(),
            );
            let (result, hold) = self
                .store
                .erase(self.actor, receipt, draft, &entries, found.only_in_comments)
                .await?;
            let retraction = match undone.remove(&draft).filter(|_| result == Erased::Wholly) {
                Some((draft, submission)) => {
                    Some(order(&self.store, self.actor, &draft, &submission).await?)
                }
                None => None,
            };
            drafts.push(ErasedDraft {
                draft,
                result,
                hold,
                in_last_version: found.in_last_version(),
                retraction,
            });
        }
        tenants.extend(self.store.erase_steps(&search.steps).await?);
        tenants.extend(self.disallow(request, &search).await?);
        if tenants.is_empty() {
            return Ok(None);
        }
        self.store
            .issue_receipt(self.actor, receipt, &Vec::from_iter(tenants), &drafts)
            .await?;
        Ok(Some((
            receipt,
            drafts
                .iter()
                .all(|draft| !matches!(draft.result, Erased::Deferred | Erased::OnHold)),
        )))
    }

    /// The latest.
    pub async fn receipts(&self) -> Result<Vec<ErasureReceipt>, Error> {
        Ok(self.store.receipts(&self.tenants, None).await?)
    }

    /// With how its drafts and their retractions stand now.
    pub async fn receipt(&self, id: Uuid, locale: Locale) -> Result<Report, Error> {
        let receipt = self
            .store
            .receipts(&self.tenants, Some(id))
            .await?
            .pop()
            .ok_or(Error::UnknownName("receipt"))?;
        let drafts: Vec<_> = receipt
            .drafts
            .iter()
            .flat_map(|erased| [erased.draft].into_iter().chain(erased.retraction))
            .collect();
        let filter = self.checked(FlowFilter::default()).await?;
        self.note("receipt.exported", &filter, id).await?;
        Ok(subject::receipt(
            locale,
            &receipt,
            &self.store.flows(&filter, Portion::These(&drafts)).await?,
            &self.holds().await?,
        ))
    }

    fn subject(&self, request: &Request<'_>) -> Result<Subject, Invalid> {
        Subject::new(
            request.terms.iter().map(String::as_str),
            self.store.subject_key(),
        )
    }

    async fn look_into(
        &self,
        flow: Flow,
        subject: &Subject,
        scanner: &Scanner,
        unread_files: &mut usize,
    ) -> Result<Match, Error> {
        let (history, mut sightings) = (self.store.history(flow.draft_id).await?, BTreeMap::new());
        let mut look = |values: &[&Value], in_last_version| -> usize {
            let texts: Vec<_> = values.iter().flat_map(|value| texts_in(value)).collect();
            for mention in subject.mentions(&texts, scanner) {
                let (spelling, excerpt) = (Some(mention.spelling), Some(mention.excerpt));
                sightings.entry(mention.entry.clone()).or_insert(Sighting {
                    entry: mention.entry,
                    spelling,
                    excerpt,
                    in_last_version,
                });
            }
            sightings.len()
        };
        let mut indexed = Vec::new();
        // The last version first, so that a sighting in it counts as that.
        for mut revision in history.revisions.into_iter().rev() {
            let (
                is_last,
                Action {
                    content,
                    labels,
                    change,
                    files,
                    ..
                },
            ) = (revision.number == flow.revision, &mut revision.action);
            match self
                .store
                .load_files_of(flow.draft_id, Some(revision.number), files)
                .await
            {
                Err(StoreError::Unreadable) => {}
                loaded => loaded?,
            }
            *unread_files += files
                .iter()
                .filter(|file| is_last && file.nature != Nature::Text)
                .count();
            look(&[content, &attachments::readable(files)], is_last);
            look(
                &[&json!([
                    labels,
                    change
                        .as_ref()
                        .and_then(|change| change.live())
                        .map(|live| (&live.content, &live.url))
                ])],
                false,
            );
            indexed.extend(
                subject
                    .in_index(&revision.index)
                    .into_iter()
                    .map(|entry| (entry, is_last)),
            );
        }
        let outside_comments =
            look(&history.answers.iter().collect::<Vec<_>>(), false) + indexed.len();
        look(
            &[&json!(
                history
                    .reviews
                    .iter()
                    .map(|review| &review.comment)
                    .collect::<Vec<_>>()
            )],
            false,
        );
        for (entry, in_last_version) in indexed {
            sightings
                .entry(entry.clone())
                .or_insert(Sighting {
                    entry,
                    spelling: None,
                    excerpt: None,
                    in_last_version,
                })
                .in_last_version |= in_last_version;
        }
        Ok(Match {
            flow,
            sightings: sightings.into_values().collect(),
            legal_hold: history.legal_hold,
            only_in_comments: outside_comments == 0,
        })
    }

    /// A post that was made with the person in it is deleted for good. Otherwise the update with them is undone.
    /// If there are several, undoing one would bring back another. A post that was since updated without them is left to a person.
    async fn plan_retractions(
        &self,
        search: &Search,
        destinations: &BTreeMap<String, Destination>,
    ) -> Result<HashMap<DraftId, (Draft, Submission)>, Error> {
        let delivered = || {
            search
                .matches
                .iter()
                .filter(|found| found.flow.state.is_delivered())
        };
        // The matches are oldest first, so each post's last one stays.
        let last_of: HashMap<_, _> = delivered()
            .map(|found| ((&found.flow.destination, &found.flow.remote_id), found))
            .collect();
        let published = delivered().filter(|found| {
            found.was_disclosed()
                && found.legal_hold.is_none()
                && last_of[&(&found.flow.destination, &found.flow.remote_id)].in_last_version()
        });
        let (updates, posts): (Vec<_>, Vec<_>) =
            published.partition(|found| found.flow.operation == Operation::Update);
        let (mut planned, mut covered) = (HashMap::new(), HashSet::new());
        let mut updates_of = HashMap::<_, usize>::new();
        updates.iter().for_each(|found| {
            *updates_of
                .entry((&found.flow.destination, &found.flow.remote_id))
                .or_default() += 1
        });
        let only_updates = updates
            .iter()
            .filter(|found| updates_of[&(&found.flow.destination, &found.flow.remote_id)] == 1);
        for found in posts.iter().chain(only_updates) {
            let Some((draft, Some(post))) = self
                .store
                .with_post(found.flow.draft_id, &self.tenants)
                .await?
            else {
                continue;
            };
            match undoing(&self.store, destinations, &draft).await {
                Ok(mut submission) if covered.insert(post) => {
                    submission
                        .action
                        .change
                        .iter_mut()
                        .for_each(|change| change.for_good = change.wish == Wish::Remove);
                    planned.insert(draft.id, (draft, submission));
                }
                Err(Error::Store(error)) => return Err(error.into()),
                // The receipt says that it is still there.
                Ok(_) | Err(_) => {}
            }
        }
        Ok(planned)
    }

    /// Takes the person off the allow-lists, and returns the tenants of those.
    async fn disallow(&self, request: &Request<'_>, search: &Search) -> Result<Vec<String>, Error> {
        let (key, mut tenants) = (self.store.subject_key(), Vec::new());
        let chosen: HashSet<_> = search
            .matches
            .iter()
            .flat_map(|found| &found.sightings)
            .map(|sighting| &sighting.entry)
            .collect();
        let subject = self.subject(request)?;
        for listed in self
            .store
            .allowed_names()
            .await?
            .into_iter()
            .filter(|listed| search.filter.tenants.contains(&listed.name.tenant))
        {
            let Ok(entry) = listed
                .name
                .kind
                .parse()
                .map(|kind| key.entry(kind, &listed.name.value))
            else {
                continue;
            };
            if chosen.contains(&entry)
                || request.chosen.is_empty()
                    && !subject.in_index(&[entry].into_iter().collect()).is_empty()
            {
                self.store.disallow_name(self.actor, &listed).await?;
                tenants.push(listed.name.tenant);
            }
        }
        Ok(tenants)
    }
}

/// Keys too, since an agent may use a name as one.
fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Number(number) => vec![number.as_str()],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(members) => members
            .iter()
            .flat_map(|(key, member)| [key.as_str()].into_iter().chain(texts_in(member)))
            .collect(),
        Value::Null | Value::Bool(_) => Vec::new(),
    }
}

/// What only the index has of one draft may be spelt out in another.
fn share_spellings(matches: &mut [Match]) {
    let sightings = matches.iter().flat_map(|found| &found.sightings);
    let known: HashMap<_, _> = sightings
        .filter_map(|sighting| Some((sighting.entry.clone(), sighting.spelling.clone()?)))
        .collect();
    for sighting in matches
        .iter_mut()
        .flat_map(|found| &mut found.sightings)
        .filter(|sighting| sighting.spelling.is_none())
    {
        sighting.spelling = known.get(&sighting.entry).cloned();
    }
}
