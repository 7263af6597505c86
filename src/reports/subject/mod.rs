//! What a search for one person has found, and the reports that are made from it.

mod access;
mod receipt;

use std::collections::{BTreeMap, BTreeSet};

use uuid::Uuid;

use super::{Cell, Heading, Locale, count, text, time};
use crate::config::{Language, Operation};
use crate::store::{Flow, FlowFilter, LegalHold, Purged, Stock};
use crate::subject::Entry;
pub use access::access;
pub use receipt::receipt;

/// A draft that speaks of the person, or of a namesake.
pub struct Match {
    pub flow: Flow,
    pub sightings: Vec<Sighting>,
    pub legal_hold: Option<Uuid>,
    pub only_in_comments: bool,
}

/// One name, address or number in a draft.
pub struct Sighting {
    pub entry: Entry,
    /// `None` if only the index has it.
    pub spelling: Option<String>,
    pub excerpt: Option<String>,
    /// Otherwise it is in an earlier version, a comment or the destination's answer.
    pub in_last_version: bool,
}

pub struct Search {
    /// Oldest first.
    pub matches: Vec<Match>,
    pub filter: FlowFilter,
    pub purged: Vec<Purged>,
    pub holds: Vec<LegalHold>,
    /// Images and other files without text.
    pub unread_files: usize,
    /// Steps of agents' runs in which the masking has missed the person: the run, and the step.
    pub steps: Vec<(Uuid, Uuid)>,
}

impl Match {
    pub fn in_last_version(&self) -> bool {
        self.sightings
            .iter()
            .any(|sighting| sighting.in_last_version)
    }

    /// Whether the person's data has left, or may have.
    pub fn was_disclosed(&self) -> bool {
        self.in_last_version() && discloses(&self.flow)
    }

    /// Names this draft and sighting in a choice.
    pub fn id_of(&self, sighting: &Sighting) -> String {
        format!("{}:{}", self.flow.draft_id, sighting.entry.tag())
    }

    pub fn outcome(&self, language: Language) -> String {
        let state = language.state(self.flow.state);
        match self.flow.sent_at {
            Some(_) if !self.in_last_version() => format!(
                "{state} ({})",
                language.pick("without this person’s data", "ohne die Daten dieser Person")
            ),
            _ => state.to_owned(),
        }
    }
}

impl Sighting {
    pub fn name(&self, language: Language) -> String {
        let kind = language.kind(self.entry.kind.into()).unwrap_or_default();
        self.spelling.clone().unwrap_or_else(|| {
            format!(
                "{kind} ({})",
                language.pick("only in the index", "nur im Index")
            )
        })
    }
}

fn discloses(flow: &Flow) -> bool {
    flow.sent_at.is_some() && flow.operation != Operation::Retract
}

impl Search {
    /// Keeps what any of `choices` names: a match, a draft, or a spelling by its tag.
    pub fn choose(&mut self, choices: &[String]) {
        let choices: BTreeSet<_> = choices.iter().collect();
        self.matches.retain_mut(|found| {
            let draft = found.flow.draft_id.to_string();
            found.sightings.retain(|sighting| {
                let tag = sighting.entry.tag();
                [&format!("{draft}:{tag}"), &draft, &tag]
                    .iter()
                    .any(|name| choices.contains(name))
            });
            !found.sightings.is_empty()
        });
    }

    pub fn hold_on(&self, found: &Match) -> Option<&LegalHold> {
        self.holds
            .iter()
            .find(|hold| Some(hold.id) == found.legal_hold)
    }

    /// How far back retention has let it look.
    pub fn reach(&self, locale: Locale) -> [(Heading, Cell); 2] {
        let language = locale.language;
        let since = |stock| match self
            .purged
            .iter()
            .filter(|purged| purged.stock == stock || purged.stock == Stock::Flows)
            .map(|purged| purged.cutoff)
            .max()
        {
            Some(cutoff) => Cell::Text(format!(
                "{} {}",
                language.pick(
                    "drafts that ended after",
                    "Entwürfe, abgeschlossen nach dem"
                ),
                locale.time(cutoff)
            )),
            None => text([language.pick(
                "from the first draft on: retention has purged none",
                "ab dem ersten Entwurf: Noch ist keine Frist abgelaufen",
            )]),
        };
        [
            (
                (
                    "texts_searched",
                    language.pick("Texts searched", "Durchsuchte Texte"),
                ),
                since(Stock::Content),
            ),
            (
                (
                    "index_searched",
                    language.pick("Index searched", "Durchsuchter Index"),
                ),
                since(Stock::Findings),
            ),
        ]
    }
}

fn recipients<'a>(
    locale: Locale,
    flows: impl Iterator<Item = &'a Flow>,
) -> Vec<Vec<(Heading, Cell)>> {
    let (language, mut by_place) = (locale.language, BTreeMap::<_, Vec<_>>::new());
    flows.for_each(|flow| {
        by_place
            .entry((&flow.destination, &flow.channel, &flow.place))
            .or_default()
            .push(flow)
    });
    let row = |flows: Vec<&Flow>| {
        let times = || flows.iter().filter_map(|flow| flow.sent_at);
        let unsure = flows.iter().filter(|flow| !flow.state.is_final()).count();
        let drafts = if unsure > 0 {
            Cell::Flag(format!(
                "{} ({unsure} {})",
                flows.len(),
                language.pick("not certain", "ungewiss")
            ))
        } else {
            count(flows.len())
        };
        let more = [
            (("drafts", language.pick("Drafts", "Entwürfe")), drafts),
            (
                ("first_at", language.pick("First", "Zuerst")),
                time(times().min()),
            ),
            (
                ("last_at", language.pick("Last", "Zuletzt")),
                time(times().max()),
            ),
        ];
        locale.recipient(flows[0]).into_iter().chain(more).collect()
    };
    by_place.into_values().map(row).collect()
}
