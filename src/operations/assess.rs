//! Scanning a draft and ruling on it. No I/O, so a dry run or a replay gives what the gateway would.

use std::collections::{BTreeMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::{Value, json};

use super::{Scanners, attachments};
use crate::config::{Audience, Config, Operation};
use crate::destinations::{Destination, Placement};
use crate::draft::{Action, Basis, Tier, Verdict, Wish};
use crate::policy::{Access, Case, Origin, Reason, Rules, Ruling, SENSITIVE, reason_for};
use crate::scan::{Class, FieldFinding, Finding, LINK, Level, Scanner, redact_json, redact_text};

/// Taking something out can make its neighbour stand out, but not for ever.
const MOST_REDACTIONS: usize = 4;
/// Moving each to its new place takes a pass over what was redacted.
const MOST_LOST_FACTS: usize = 100;

pub struct Assessor<'a> {
    pub config: &'a Config,
    pub destinations: &'a BTreeMap<String, Destination>,
    pub scanners: &'a Scanners,
}

pub struct Assessment {
    pub ruling: Ruling,
    pub audience: Audience,
    pub implied: Vec<Operation>,
    pub findings: Vec<FieldFinding>,
    /// What to keep in place of the action, if anything in it was redacted or added.
    pub redacted: Option<Action>,
}

impl Assessment {
    fn is_blocked(&self) -> bool {
        self.ruling.tier().verdict() == Verdict::Block
    }
}

impl Assessor<'_> {
    /// `earlier` is the tier under former rules.
    pub fn assess(&self, origin: &Origin, action: &Action, earlier: Option<Tier>) -> Assessment {
        let disclosed = self.disclosed(origin, action);
        let action = disclosed.as_ref().unwrap_or(action);
        let mut assessment = self.rule(origin, action);
        let removed = self.redact(origin, action, &mut assessment);
        let ruling = &mut assessment.ruling;
        origin
            .carried
            .into_iter()
            .for_each(|reason| ruling.add(reason));
        // Looser rules do not send what a person was asked about.
        if ruling.tier().verdict() == Verdict::Allow
            && earlier.map(Tier::verdict) == Some(Verdict::Review)
        {
            ruling.add(Reason::HeldEarlier);
        }
        if origin.by_person {
            ruling.waive_review();
        }
        if assessment.is_blocked() {
            self.disarm(origin, action, &mut assessment);
        } else {
            assessment.findings.extend(removed);
        }
        assessment.redacted = assessment.redacted.or(disclosed);
        assessment
    }

    /// With its destination's disclosure line, if it lacks that. So the line is scanned, shown and approved with the rest.
    fn disclosed(&self, origin: &Origin, action: &Action) -> Option<Action> {
        let line = self
            .config
            .destinations
            .get(&origin.destination)?
            .disclosure
            .as_ref()?;
        let is_whole = action.content.is_object()
            && action
                .change
                .as_ref()
                .is_none_or(|change| change.live().is_some());
        let content = (is_whole && origin.operation != Operation::Retract)
            .then(|| self.destinations[&origin.destination].disclosed(&action.content, line))?;
        (content != action.content).then(|| Action {
            content,
            ..action.clone()
        })
    }

    /// Takes out what the policy redacts, and returns those findings.
    fn redact(
        &self,
        origin: &Origin,
        action: &Action,
        assessment: &mut Assessment,
    ) -> Vec<FieldFinding> {
        let mut removed = Vec::new();
        for round in 0.. {
            if assessment.is_blocked() || !assessment.findings.iter().any(|found| found.redacted) {
                break;
            } else if round == MOST_REDACTIONS {
                assessment.ruling.add(Reason::ForbiddenByPolicy);
                break;
            }
            let (taken, kept): (Vec<_>, Vec<_>) = assessment
                .findings
                .drain(..)
                .partition(|found| found.redacted);
            let (content, mut moved) = redact_json(
                &assessment.redacted.as_ref().unwrap_or(action).content,
                &taken,
            );
            removed.append(&mut moved);
            // What is sent is what was scanned, so the redacted text is judged in its own right.
            let redacted = assessment.redacted.insert(Action {
                content,
                ..action.clone()
            });
            let mut again = self.rule(origin, redacted);
            // What held it before still does: a fact about someone outlives their name.
            let fact = |found: &FieldFinding| (found.field.clone(), found.finding.subkind.clone());
            let still_found: HashSet<_> = again.findings.iter().map(fact).collect();
            let is_lost = |found: &FieldFinding| {
                !found.in_files
                    && found.finding.kind == SENSITIVE
                    && !found.allowed
                    && !still_found.contains(&fact(found))
            };
            let lost: Vec<_> = kept
                .into_iter()
                .filter(is_lost)
                .take(MOST_LOST_FACTS)
                .map(|found| FieldFinding {
                    outlived_name: true,
                    ..found.after_redacting(&taken)
                })
                .collect();
            again.findings.extend(lost);
            assessment.ruling.absorb(again.ruling);
            assessment.findings = again.findings;
        }
        removed
    }

    /// Leaves nothing of a blocked draft that was found in it, and none of its files.
    fn disarm(&self, origin: &Origin, action: &Action, assessment: &mut Assessment) {
        let mut harmless = Action {
            content: json!({}),
            labels: Vec::new(),
            files: Vec::new(),
            ..action.clone()
        };
        let in_files: Vec<_> = assessment
            .findings
            .extract_if(.., |found| found.in_files)
            .collect();
        if !assessment.ruling.reasons().contains(&Reason::Unreadable) {
            (harmless.content, assessment.findings) = redact_json(
                &assessment.redacted.as_ref().unwrap_or(action).content,
                &assessment.findings,
            );
            let in_labels = self
                .scanners
                .of(&origin.tenant)
                .scan_json(&json!(action.labels));
            let redact = |(index, label): (usize, &String)| {
                let here = in_labels.iter().filter(|found| {
                    found.field == format!("/{index}") && found.finding.class == Class::Secret
                });
                redact_text(label, here.map(|found| &found.finding))
            };
            harmless.labels = action.labels.iter().enumerate().map(redact).collect();
        }
        assessment.findings.extend(in_files);
        if let Some(change) = &mut harmless.change {
            change.basis = Basis::NotSeen;
        }
        assessment
            .findings
            .iter_mut()
            .for_each(|found| found.redacted = false);
        assessment.redacted = Some(harmless);
    }

    fn rule(&self, origin: &Origin, action: &Action) -> Assessment {
        // The config may have changed so far that the destination no longer takes this content.
        let destination = self
            .destinations
            .get(&origin.destination)
            .filter(|_| self.config.destinations[&origin.destination].tenant == origin.tenant);
        let placement = destination.map(|destination| destination.place(action));
        let place = placement
            .as_ref()
            .and_then(|placement| placement.as_ref().ok());
        let audience = place.map(|place| place.audience).unwrap_or_default();

        // Labels are never sent, but they are stored and shown.
        let scanner = self.scanners.of(&origin.tenant);
        let scanned = catch_unwind(AssertUnwindSafe(|| {
            (
                scan_content(scanner, destination, &action.content),
                scanner.scan_json(&json!(action.labels)),
            )
        }));
        let is_readable = scanned.is_ok() && action.content.is_object();
        let (mut findings, in_labels) = scanned.unwrap_or_default();

        let case = Case {
            content: &action.content,
            labels: &action.labels,
            audience,
            visible: place.is_some_and(|place| place.visible),
            rules: Rules::new(self.config, &self.scanners.allowed_names, origin, audience),
        };
        let mut ruling = Ruling::on(&case, &mut findings);
        if !action.files.is_empty() {
            match catch_unwind(AssertUnwindSafe(|| {
                attachments::rule(&action.files, destination, scanner, case)
            })) {
                Ok((on_files, mut in_files)) => {
                    ruling.absorb(on_files);
                    // These can be a million, so they are the ones that stay where they are.
                    in_files.splice(..0, findings);
                    findings = in_files;
                }
                Err(_) => ruling.add(Reason::UnreadableFile),
            }
        }
        if attachments::embeds_a_file(&action.content) {
            ruling.add(Reason::UnscannedFile);
        }
        let secrets = in_labels
            .iter()
            .filter(|found| found.finding.class == Class::Secret && !found.allowed);
        secrets
            .filter_map(|found| reason_for(&found.finding, audience))
            .for_each(|reason| ruling.add(reason));
        let obstacle = match &placement {
            _ if !is_readable => Some(Reason::Unreadable),
            None => Some(Reason::DestinationNotAllowed),
            Some(Err(_)) => Some(Reason::ContentNotAccepted),
            Some(Ok(place)) => self
                .beyond_scope(origin, place)
                .or_else(|| trouble_with_post(action)),
        };
        obstacle.into_iter().for_each(|reason| ruling.add(reason));
        // Putting an earlier version back is a retraction by name, and an update by deed.
        let implied = place
            .iter()
            .flat_map(|place| place.implied.iter().chain([&place.operation]))
            .copied()
            .filter(|&operation| operation != origin.operation)
            .collect();
        Assessment {
            ruling,
            audience,
            implied,
            findings,
            redacted: None,
        }
    }

    pub(super) fn beyond_scope(&self, origin: &Origin, place: &Placement<'_>) -> Option<Reason> {
        let access = Access::new(self.config, &origin.tenant, &origin.agent, &origin.narrowed);
        let (destination, channel) = (origin.destination.as_str(), place.channel);
        let allows =
            |operation, foreign_post| access.allows(destination, channel, operation, foreign_post);
        if !place.listed || channel != origin.channel.as_deref() {
            Some(Reason::ChannelNotAllowed)
        } else if origin.by_person {
            None
        } else if !access.has_destination(destination) {
            Some(Reason::DestinationNotAllowed)
        } else if !access.has_channel(destination, channel) {
            Some(Reason::ChannelNotAllowed)
        } else if !place
            .implied
            .iter()
            .chain([&origin.operation])
            .all(|&operation| allows(operation, false))
        {
            Some(Reason::OperationNotAllowed)
        } else {
            (!allows(origin.operation, origin.foreign_post)).then_some(Reason::NotOwnPost)
        }
    }
}

/// Also scans what the content is turned into. What only that shows is laid to the whole of its source.
fn scan_content(
    scanner: &Scanner,
    destination: Option<&Destination>,
    content: &Value,
) -> Vec<FieldFinding> {
    let mut findings = scanner.scan_json(content);
    if let Some(rendered) = destination.and_then(|destination| destination.rendered(content)) {
        let end = content
            .pointer(rendered.source)
            .and_then(Value::as_str)
            .map_or(0, str::len);
        let mut known: HashSet<_> = findings
            .iter()
            .map(|found| (found.finding.kind.clone(), found.finding.level))
            .collect();
        let shown = scanner
            .scan_json(&rendered.text.into())
            .into_iter()
            .filter(|found| {
                !found.allowed && (found.finding.level > Level::Noted || found.finding.kind == LINK)
            });
        for FieldFinding { finding, .. } in
            shown.filter(|found| known.insert((found.finding.kind.clone(), found.finding.level)))
        {
            findings.push(FieldFinding::new(
                rendered.source.to_owned(),
                false,
                Finding {
                    start: 0,
                    end,
                    ..finding
                },
            ));
        }
    }
    findings
}

fn trouble_with_post(action: &Action) -> Option<Reason> {
    let change = action.change.as_ref()?;
    let differs = |expected: &Option<String>| {
        change
            .live()
            .zip(expected.as_ref())
            .is_some_and(|(live, expected)| live.version() != *expected)
    };
    match &change.basis {
        // Its uploads outlive a post that someone has removed by hand.
        Basis::Missing if change.has_only_parts_left(None) => None,
        Basis::Missing => Some(Reason::PostNotFound),
        _ if differs(&change.version) => Some(Reason::PostChanged),
        _ => (change.wish == Wish::Remove && differs(&change.left_as))
            .then_some(Reason::EditedByOthers),
    }
}
