//! Where one person's data went (Art. 15), and the receipt for their erasure (Art. 17 and 19).

use std::collections::{BTreeMap, BTreeSet, HashMap};

use uuid::Uuid;

use super::{Cell, Heading, Locale, Report, count, text, time};
use crate::config::{Language, Operation};
use crate::draft::{DraftId, State};
use crate::store::{Erased, Erasure, ErasureReceipt, Flow, FlowFilter, LegalHold, Purged, Stock};
use crate::subject::Entry;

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

/// With `for_choosing`, each draft has the ids by which its matches are chosen, and the hold on it.
pub fn access(locale: Locale, search: &Search, for_choosing: bool) -> Report {
    let language = locale.language;
    let title = match for_choosing {
        true => language.pick("Drafts to be erased", "Zu löschende Entwürfe"),
        false => language.pick(
            "Where a person’s data went, Art. 15 GDPR",
            "Auskunft über Empfänger, Art. 15 DSGVO",
        ),
    };
    let mut report = Report::new(title, locale).scoped(locale, &search.filter);
    let sightings = || search.matches.iter().flat_map(|found| &found.sightings);
    let spellings: BTreeMap<_, _> = sightings()
        .map(|sighting| (sighting.entry.tag(), sighting.name(language)))
        .collect();
    report.fact(
        ("found_as", language.pick("Found as", "Gefunden als")),
        text(spellings.values()),
    );
    report.facts.extend(search.reach(locale));
    report.fact(
        (
            "drafts_found",
            language.pick("Drafts found", "Gefundene Entwürfe"),
        ),
        count(search.matches.len()),
    );
    let disclosed = search
        .matches
        .iter()
        .filter(|found| found.was_disclosed())
        .map(|found| &found.flow);
    report.table(
        ("recipients", language.pick("Recipients", "Empfänger")),
        language.pick("None.", "Keine."),
        recipients(locale, disclosed),
    );
    let row = |found: &Match| {
        let excerpts: BTreeSet<_> = found
            .sightings
            .iter()
            .filter_map(|sighting| sighting.excerpt.as_deref())
            .collect();
        let excerpts = match found.flow.erasure {
            Some(Erasure::Request) => language
                .pick(
                    "(the text was erased on a request)",
                    "(der Text wurde auf Antrag gelöscht)",
                )
                .to_owned(),
            Some(Erasure::Retention) => language
                .pick(
                    "(the text’s retention period has ended)",
                    "(die Aufbewahrungsfrist des Textes ist abgelaufen)",
                )
                .to_owned(),
            _ => excerpts.into_iter().collect::<Vec<_>>().join("\n"),
        };
        let mut row = vec![
            (
                ("draft_id", language.pick("Draft", "Entwurf")),
                Cell::Draft(found.flow.draft_id),
            ),
            (
                ("received_at", language.pick("Received", "Eingegangen")),
                Cell::Time(found.flow.received_at),
            ),
            (("agent", "Agent"), text([&found.flow.agent])),
            (
                ("outcome", language.pick("Outcome", "Ausgang")),
                Cell::Text(found.outcome(language)),
            ),
            (
                ("sent_at", language.pick("Sent", "Gesendet")),
                time(found.flow.sent_at.filter(|_| found.was_disclosed())),
            ),
            (
                ("approvers", language.pick("Approved by", "Freigegeben von")),
                locale.approvers(&found.flow),
            ),
        ];
        row.extend(locale.recipient(&found.flow));
        row.push((
            ("excerpts", language.pick("Passages", "Textstellen")),
            Cell::Text(excerpts),
        ));
        if for_choosing {
            let ids = found
                .sightings
                .iter()
                .map(|sighting| format!("{}  {}", found.id_of(sighting), sighting.name(language)));
            row.push((
                ("matches", language.pick("Matches", "Treffer")),
                Cell::Text(ids.collect::<Vec<_>>().join("\n")),
            ));
            row.push((
                ("legal_hold", language.pick("Legal hold", "Löschsperre")),
                search
                    .hold_on(found)
                    .map_or(text([""]), |hold| Cell::Flag(hold.reason.clone())),
            ));
        }
        row
    };
    report
        .table(
            ("drafts", language.pick("Drafts", "Entwürfe")),
            language.pick("Nothing was found.", "Es wurde nichts gefunden."),
            search.matches.iter().map(row),
        )
        .is_records = true;
    if spellings.len() > 1 {
        report.note(language.pick("Several spellings were found. Check that all are the same person.", "Es wurden mehrere Schreibweisen gefunden. Bitte prüfen Sie, ob alle dieselbe Person meinen."));
    }
    if !search.steps.is_empty() {
        report.note(format!(
            "{} {}.",
            language.pick(
                "Steps of agents’ runs that name the person, and so went to a model:",
                "Schritte von Agentenläufen, die die Person nennen und somit an ein Modell gingen:"
            ),
            search.steps.len()
        ));
    }
    if search.unread_files > 0 {
        report.note(format!(
            "{} {}.",
            language.pick(
                "Images and other files whose content could not be searched:",
                "Bilder und andere Dateien, deren Inhalt sich nicht durchsuchen ließ:"
            ),
            search.unread_files
        ));
    }
    if !for_choosing && !search.matches.is_empty() {
        report.note(language.pick("Other people’s data is masked where the scanner recognises it. Read the passages before you pass them on.", "Daten anderer Personen sind geschwärzt, soweit der Scanner sie erkennt. Bitte lesen Sie die Textstellen, bevor Sie sie weitergeben."));
    }
    report
}

/// `flows` are those of the receipt's drafts and retractions, as they are now.
pub fn receipt(
    locale: Locale,
    receipt: &ErasureReceipt,
    flows: &[Flow],
    holds: &[LegalHold],
) -> Report {
    let language = locale.language;
    let mut report = Report::new(
        language.pick(
            "Receipt for an erasure, Art. 17 GDPR",
            "Löschbestätigung, Art. 17 DSGVO",
        ),
        locale,
    );
    let flows: HashMap<DraftId, _> = flows.iter().map(|flow| (flow.draft_id, flow)).collect();
    let drafts: Vec<_> = receipt
        .drafts
        .iter()
        .filter_map(|erased| Some((erased, *flows.get(&erased.draft)?)))
        .collect();
    let is_done = |flow: &Flow| matches!(flow.erasure, Some(Erasure::Request | Erasure::Retention));
    let left = drafts
        .iter()
        .filter(|(erased, flow)| match erased.result {
            Erased::OnHold => true,
            Erased::Comments => false,
            _ => !is_done(flow),
        })
        .count();
    report.fact(
        ("receipt", language.pick("Receipt", "Bestätigung")),
        text([receipt.id]),
    );
    report.fact(
        ("erased_at", language.pick("Carried out", "Ausgeführt")),
        Cell::Time(receipt.at),
    );
    report.fact(
        ("officer", language.pick("By", "Von")),
        text([receipt
            .officer
            .as_deref()
            .unwrap_or(language.pick("command line", "Kommandozeile"))]),
    );
    report.fact(
        (
            "drafts_erased",
            language.pick("Drafts erased", "Gelöschte Entwürfe"),
        ),
        count(receipt.drafts.len() - left),
    );
    report.fact(
        ("drafts_left", language.pick("Not erased", "Nicht gelöscht")),
        if left > 0 {
            Cell::Flag(left.to_string())
        } else {
            count(0)
        },
    );
    let disclosed = drafts
        .iter()
        .filter(|(erased, flow)| {
            erased.in_last_version && erased.result != Erased::OnHold && discloses(flow)
        })
        .map(|(_, flow)| *flow);
    report.table(
        (
            "recipients",
            language.pick("To be told (Art. 19)", "Zu informieren (Art. 19)"),
        ),
        language.pick("Nobody.", "Niemand."),
        recipients(locale, disclosed),
    );
    let post = |flow: &Flow| (flow.destination.clone(), flow.remote_id.clone());
    let removed: BTreeSet<_> = drafts
        .iter()
        .filter(|(_, flow)| flow.operation == Operation::Publish && flow.state == State::Retracted)
        .map(|(_, flow)| post(flow))
        .collect();
    let rows = drafts.iter().map(|(erased, flow)| {
        let flag = |words: &str| Cell::Flag(words.to_owned());
        let result = match erased.result {
            // Not its reason, which may name the person.
            Erased::OnHold => match holds.iter().find(|hold| Some(hold.id) == erased.hold) {
                Some(hold) => Cell::Flag(format!("{} {}", language.pick("Not erased, under the legal hold", "Nicht gelöscht wegen der Löschsperre"), hold.id)),
                None => flag(language.pick("Not erased. Its legal hold has since been lifted: erase it again", "Nicht gelöscht. Die Löschsperre ist inzwischen aufgehoben: bitte erneut löschen")),
            },
            Erased::Deferred if !is_done(flow) => flag(language.pick(
                "Is erased as soon as a reviewer has settled whether it arrived",
                "Wird gelöscht, sobald geklärt ist, ob der Entwurf ankam",
            )),
            Erased::Comments => text([language.pick("Comments erased; the text does not name the person", "Kommentare gelöscht; der Text nennt die Person nicht")]), Erased::Cancelled => {
                text([language.pick("Cancelled and erased", "Abgebrochen und gelöscht")])
            }
            Erased::Wholly | Erased::Deferred => text([language.pick("Erased", "Gelöscht")]),
        };
        let there = match erased
            .retraction
            .and_then(|id| flows.get(&id))
            .map(|retraction| retraction.state)
        {
            _ if flow.sent_at.is_none() && flow.attempts > 0 => flag(language.pick("Sending failed; the destination may have seen the text", "Senden fehlgeschlagen; das Ziel kann den Text gesehen haben")),
_ if !discloses(flow) => text([language.pick("Never sent", "Nie gesendet")]),
            _ if flow.state == State::Retracted || removed.contains(&post(flow)) => text([language.state(State::Retracted)]),
            Some(State::Verified | State::Accepted) => text([language.state(State::Retracted)]),
            Some(state) if !state.is_final() && state != State::Unknown => {
                text([language.pick("Is being taken back", "Wird zurückgenommen")])
            }
            Some(state) => Cell::Flag(format!(
                "{}: {}",
                language.pick("Taking it back", "Rücknahme"),
                language.state(state)
            )),
            None if !erased.in_last_version => text([language.pick(
                "Sent without this person’s data",
                "Ohne die Daten dieser Person gesendet",
            )]),
            None => flag(language.pick("Not taken back", "Nicht zurückgenommen")),
        };
        vec![
            (
                ("draft_id", language.pick("Draft", "Entwurf")),
                Cell::Draft(erased.draft),
            ),
            (
                ("destination", language.pick("Destination", "Ziel")),
                text([&flow.destination].into_iter().chain(&flow.channel)),
            ),
            (("result", "In pubgate"), result),
            (
                (
                    "at_destination",
                    language.pick("At the destination", "Am Ziel"),
                ),
                there,
            ),
            (
                ("remote_id", language.pick("Its id there", "Kennung dort")),
                text(&flow.remote_id),
            ),
        ]
    });
    report.table(
        ("drafts", language.pick("Drafts", "Entwürfe")),
        language.pick("None.", "Keine."),
        rows,
    );
    if drafts.iter().any(|(_, flow)| {
        discloses(flow) && flow.place.service.to_lowercase().starts_with("wordpress")
    }) {
        report.note(language.pick("WordPress keeps tags, media and an updated post’s earlier revisions. Remove there any that name the person.", "WordPress behält Schlagwörter, Medien und frühere Revisionen eines geänderten Beitrags. Bitte entfernen Sie dort, was die Person nennt."));
    }
    if drafts
        .iter()
        .any(|(erased, flow)| erased.result != Erased::Comments && is_done(flow))
    {
        report.note(language.pick("In a draft about several people, the index loses only the names, addresses and numbers that were searched for.", "In einem Entwurf über mehrere Personen verliert der Index nur die gesuchten Namen, Adressen und Nummern."));
        report.note(language.pick( "An erased draft has lost all of its versions, files, links and comments. The log of what went where stays, and does not name the person. Neither does this receipt. Backups keep the encrypted data until they expire.",
        "Von einem gelöschten Entwurf sind alle Fassungen, Dateien, Links und Kommentare entfernt. Das Protokoll der Datenflüsse bleibt und nennt die Person nicht, ebenso wenig wie diese Bestätigung. Sicherungen enthalten die verschlüsselten Daten, bis sie ablaufen.", ));
    }
    report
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
