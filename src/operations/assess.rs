//! Scanning a draft and ruling on it. No I/O, so `pubgate policy test` gives what the gateway would.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::json;

use crate::config::{Audience, Config};
use crate::destinations::Destination;
use crate::draft::{Action, Tier, Verdict};
use crate::policy::{Case, Reason, Rules, Ruling, reason_for};
use crate::scan::{Class, FieldFinding, Scanner, redact_json, redact_text};

/// Taking something out can make its neighbour stand out, but not for ever.
const MOST_REDACTIONS: usize = 4;

pub struct Assessor<'a> {
    pub config: &'a Config,
    pub destinations: &'a BTreeMap<String, Destination>,
    pub scanner: &'a Scanner,
}

pub struct Route<'a> {
    pub agent: &'a str,
    pub destination: &'a str,
    pub channel: Option<&'a str>,
}

pub struct Assessment {
    pub ruling: Ruling,
    pub audience: Audience,
    pub findings: Vec<FieldFinding>,
    /// What to keep in place of the action, if anything in it was redacted.
    pub redacted: Option<Action>,
}

impl Assessor<'_> {
    /// `earlier` is the tier under former rules.
    pub fn assess(&self, route: &Route<'_>, action: &Action, earlier: Option<Tier>) -> Assessment {
        let (mut ruling, audience, mut findings) = self.rule(route, action);
        let (mut redacted, mut removed) = (None::<Action>, Vec::new());
        for round in 0.. {
            if ruling.tier().verdict() == Verdict::Block
                || !findings.iter().any(|found| found.redacted)
            {
                break;
            } else if round == MOST_REDACTIONS {
                ruling.add(Reason::ForbiddenByPolicy);
                break;
            }
            findings.retain(|found| found.redacted);
            let (content, mut taken) =
                redact_json(&redacted.as_ref().unwrap_or(action).content, &findings);
            removed.append(&mut taken);
            // What is sent is what was scanned, so the redacted text is judged in its own right. What
            // held it before still does: a fact about someone outlives their name.
            let (again, _, found) = self.rule(
                route,
                redacted.insert(Action {
                    content,
                    ..action.clone()
                }),
            );
            ruling.absorb(again);
            findings = found;
        }
        if ruling.tier().verdict() != Verdict::Block {
            findings.extend(removed);
        }
        // Looser rules do not send what a person was asked about.
        if ruling.tier().verdict() == Verdict::Allow
            && earlier.map(Tier::verdict) == Some(Verdict::Review)
        {
            ruling.add(Reason::HeldEarlier);
        }
        if ruling.tier().verdict() == Verdict::Block {
            let (mut content, mut labels) = (json!({}), Vec::new());
            if !ruling.reasons().contains(&Reason::Unreadable) {
                (content, findings) =
                    redact_json(&redacted.as_ref().unwrap_or(action).content, &findings);
                labels.extend(
                    action
                        .labels
                        .iter()
                        .map(|label| redact_text(label, &self.scanner.scan_secrets(label))),
                );
            }
            findings.iter_mut().for_each(|found| found.redacted = false);
            redacted = Some(Action {
                content,
                labels,
                ..*action
            });
        }
        Assessment {
            ruling,
            audience,
            findings,
            redacted,
        }
    }

    fn rule(&self, route: &Route<'_>, action: &Action) -> (Ruling, Audience, Vec<FieldFinding>) {
        let granted = self.config.agents.get(route.agent).is_some_and(|agent| {
            agent
                .destinations
                .iter()
                .any(|name| name == route.destination)
        });
        // The config may have changed so far that the destination no longer takes this content.
        let placement = self
            .destinations
            .get(route.destination)
            .filter(|_| granted)
            .and_then(|destination| destination.place(&action.content).ok());
        let audience = placement
            .as_ref()
            .map(|placement| placement.audience)
            .unwrap_or_default();
        let visible = placement
            .as_ref()
            .is_some_and(|placement| placement.visible);

        // Labels are never sent, but they are stored and shown.
        let scan = || {
            (
                self.scanner.scan_json(&action.content),
                self.scanner.scan_json(&json!(action.labels)),
            )
        };
        let scanned = catch_unwind(AssertUnwindSafe(scan));
        let is_readable = scanned.is_ok() && action.content.is_object();
        let (mut findings, in_labels) = scanned.unwrap_or_default();

        let rules = Rules::new(self.config, route.agent, route.destination, audience);
        let mut ruling = Ruling::on(
            &Case {
                content: &action.content,
                labels: &action.labels,
                audience,
                visible,
                rules,
            },
            &mut findings,
        );
        let secrets = in_labels
            .iter()
            .filter(|found| found.finding.class == Class::Secret && !found.allowed);
        secrets
            .filter_map(|found| reason_for(&found.finding, audience))
            .for_each(|reason| ruling.add(reason));
        match placement {
            _ if !is_readable => ruling.add(Reason::Unreadable),
            None => ruling.add(Reason::DestinationNotAllowed),
            Some(place) if !place.listed || place.channel != route.channel => {
                ruling.add(Reason::ChannelNotAllowed)
            }
            Some(_) => {}
        }
        (ruling, audience, findings)
    }
}
