//! Findings and audience in, verdict out. No I/O.
//!
//! Each reason has a tier and the highest one wins, so nothing in a draft can lower its risk.

mod reason;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::Value;

use crate::config::Audience;
use crate::draft::{ActionHash, State, Tier, Verdict};
use crate::scan::{BLOCK_LISTED, Class, FieldFinding, Finding, Level};

pub use reason::Reason;

/// From this many people on, a draft is a list of them.
const MANY_PEOPLE: usize = 10;

pub struct Case<'a> {
    pub content: &'a Value,
    pub findings: &'a [FieldFinding],
    pub labels: &'a [String],
    pub audience: Audience,
    /// False for what the audience cannot see yet, such as a WordPress draft.
    pub visible: bool,
}

/// All that is decided about one revision under one generation of rules and config.
pub struct Judgement {
    pub generation: i32,
    pub tier: Tier,
    pub reasons: Vec<Reason>,
    pub findings: Vec<FieldFinding>,
    pub action_hash: ActionHash,
}

impl Judgement {
    /// Where it puts a draft that nobody has approved.
    pub fn state(&self) -> State {
        match self.tier.verdict() {
            Verdict::Allow => State::Cleared,
            Verdict::Review => State::Held,
            Verdict::Block => State::Blocked,
        }
    }
}

#[derive(Debug, Default)]
pub struct Ruling(BTreeSet<Reason>);

impl Ruling {
    pub fn on(case: &Case<'_>) -> Self {
        let found = case
            .findings
            .iter()
            .filter(|found| !found.allowed)
            .map(|found| reason_for(&found.finding));
        let labelled = case
            .labels
            .iter()
            .filter_map(|label| reason_for_label(label));
        let mut ruling = Self(found.chain(labelled).collect());
        if case.audience == Audience::Public && case.visible {
            ruling.add(Reason::PublicAudience);
        }
        if case.audience != Audience::Internal && people_in(case) >= MANY_PEOPLE {
            ruling.add(Reason::ManyPeople);
        }
        ruling
    }

    /// For a bare text to an internal audience.
    pub fn on_findings(findings: &[Finding]) -> Self {
        Self(findings.iter().map(reason_for).collect())
    }

    pub fn add(&mut self, reason: Reason) {
        self.0.insert(reason);
    }

    pub fn tier(&self) -> Tier {
        self.0
            .iter()
            .map(|reason| reason.tier())
            .max()
            .unwrap_or(Tier::R2)
    }

    /// The gravest first.
    pub fn reasons(&self) -> Vec<Reason> {
        self.0.iter().copied().collect()
    }
}

/// How many findings there are of each category: the kind for personal data, else the class.
pub fn categories(findings: &[FieldFinding]) -> BTreeMap<String, u32> {
    let mut counts = BTreeMap::new();
    for FieldFinding {
        finding, allowed, ..
    } in findings
    {
        let category = match finding.class {
            _ if *allowed => "allowed_value".to_owned(),
            Class::Personal | Class::Other => finding.kind.clone(),
            Class::Secret | Class::Financial | Class::Statement | Class::Code => {
                finding.class.to_string()
            }
        };
        *counts.entry(category).or_default() += 1;
    }
    counts
}

pub fn reason_for(finding: &Finding) -> Reason {
    match (finding.class, finding.level) {
        (Class::Secret, Level::Certain) => Reason::Secret,
        (Class::Secret, Level::Doubtful) => Reason::DoubtfulSecret,
        (Class::Personal, _) => Reason::PersonalData,
        (Class::Financial, _) => Reason::FinancialCommitment,
        (Class::Statement, _) => Reason::BrandStatement,
        (Class::Code, _) => Reason::RiskyCode,
        (Class::Other, Level::Certain) if finding.kind == BLOCK_LISTED => Reason::BlockListed,
        (Class::Other, Level::Certain) => Reason::DecodingBudget,
        (Class::Other, Level::Doubtful) => Reason::EnvFragment,
    }
}

/// An agent that names a class of finding as a label is taken at its word.
fn reason_for_label(label: &str) -> Option<Reason> {
    match label.trim().to_lowercase().parse().ok()? {
        Class::Secret => Some(Reason::DoubtfulSecret),
        Class::Personal => Some(Reason::PersonalData),
        Class::Financial => Some(Reason::FinancialCommitment),
        Class::Statement => Some(Reason::BrandStatement),
        Class::Code => Some(Reason::RiskyCode),
        Class::Other => None,
    }
}

/// One person may appear with an address and a number, so only values of the same kind add up.
fn people_in(case: &Case<'_>) -> usize {
    let mut values: HashMap<&str, HashSet<String>> = HashMap::new();
    for found in case
        .findings
        .iter()
        .filter(|found| found.finding.class == Class::Personal)
    {
        let Finding {
            kind, start, end, ..
        } = &found.finding;
        let text = match case.content.pointer(&found.field) {
            Some(Value::String(text)) if !found.in_key => text.get(*start..*end).unwrap_or(text),
            Some(Value::Number(number)) if !found.in_key => number.as_str(),
            _ => &found.field,
        };
        let spelling = text
            .chars()
            .filter(|c| c.is_alphanumeric())
            .flat_map(char::to_lowercase);
        values.entry(kind).or_default().insert(spelling.collect());
    }
    values.values().map(HashSet::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests;
