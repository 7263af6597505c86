//! Findings, audience and the config's rules in, verdict out. No I/O.
//!
//! Each reason has a tier and the highest one wins, so nothing in a draft can lower its risk.

mod access;
mod allowed;
mod masking;
mod reason;
mod rules;
mod values;

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use crate::config::{Audience, Operation, Scope};
use crate::draft::{ActionHash, AgentId, State, Tier, Verdict};
use crate::scan::{BLOCK_LISTED, Class, FieldFinding, Finding, LINK, Level, MASS_MENTION};

use crate::subject::Index;
pub use access::Access;
pub use allowed::{AllowedName, AllowedNames};
pub use masking::mask_step;
pub use reason::Reason;
use rules::Effect;
pub use rules::{Rules, check};
pub use values::text_of;

/// The kind of a fact about someone, which policy treats apart from their identifiers.
pub const SENSITIVE: &str = "sensitive";

/// From this many people on, a draft is a list of them.
const MANY_PEOPLE: usize = 10;

/// Who asks for what and where, as the gateway knows it. Nothing here is taken from a draft's text.
#[derive(Clone)]
pub struct Origin {
    pub tenant: String,
    pub agent_id: AgentId,
    pub agent: String,
    /// What each step of delegation left of the agent's scopes.
    pub narrowed: Vec<Vec<Scope>>,
    /// Whether a person takes back what the agent sent, which needs no scope and no approval.
    pub by_person: bool,
    pub destination: String,
    pub channel: Option<String>,
    pub operation: Operation,
    /// Whether it changes a post that the agent did not make.
    pub foreign_post: bool,
    pub carried: Option<Reason>,
    /// Whether it has been in shadow mode, which a draft never leaves.
    pub shadow: bool,
}

#[derive(Clone)]
pub struct Case<'a> {
    pub content: &'a Value,
    pub labels: &'a [String],
    pub audience: Audience,
    /// False for what the audience cannot see yet, such as a WordPress draft.
    pub visible: bool,
    pub rules: Rules<'a>,
}

/// All that is decided about one revision under one generation of rules and config.
pub struct Judgement {
    pub generation: i32,
    pub tier: Tier,
    pub reasons: Vec<Reason>,
    pub findings: Vec<FieldFinding>,
    /// Whom the stored text is about.
    pub index: Index,
    pub action_hash: ActionHash,
    pub approvals_needed: i16,
    pub shadow: bool,
    /// What it amounts to besides its own operation.
    pub implied: Vec<Operation>,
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

/// Each reason, with the line of the config that gave it, if it was not the default.
#[derive(Debug, Default)]
pub struct Ruling(BTreeMap<Reason, Option<String>>);

impl Ruling {
    /// Marks the findings that the config allows or redacts, and drops links to listed hosts.
    pub fn on(case: &Case<'_>, findings: &mut Vec<FieldFinding>) -> Self {
        let mut ruling = Self::default();
        let mut people: HashMap<String, HashSet<String>> = HashMap::new();
        findings.retain_mut(|found| {
            let text = values::text_of(case.content, found);
            if case.rules.is_listed_link(&found.finding, &text) {
                return false;
            }
            let reason = reason_under(case, found, &text);
            // One person may appear with an address and a number, so only values of one kind add up.
            if reason == Some(Reason::PersonalData) && found.finding.kind != SENSITIVE {
                people
                    .entry(found.finding.kind.clone())
                    .or_default()
                    .insert(values::normalised(&text));
            }
            if let Some(reason) = reason {
                ruling.0.entry(reason).or_insert_with(|| found.rule.clone());
            }
            true
        });
        case.labels
            .iter()
            .filter_map(|label| reason_for_label(label))
            .for_each(|reason| ruling.add(reason));
        if case.audience == Audience::Public && case.visible {
            ruling.add(Reason::PublicAudience);
        }
        if case.audience != Audience::Internal
            && people.values().any(|values| values.len() >= MANY_PEOPLE)
        {
            ruling.add(Reason::ManyPeople);
        }
        ruling
    }

    /// For a bare text to an internal audience, under the default rules.
    pub fn on_findings(findings: &[Finding]) -> Self {
        Self(
            findings
                .iter()
                .filter_map(|finding| Some((reason_for(finding, Audience::Internal)?, None)))
                .collect(),
        )
    }

    pub fn add(&mut self, reason: Reason) {
        self.0.entry(reason).or_default();
    }

    /// Drops the reasons that only ask for a person.
    pub fn waive_review(&mut self) {
        self.0.retain(|reason, _| reason.tier() == Tier::R5);
    }

    pub fn absorb(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn tier(&self) -> Tier {
        self.0
            .keys()
            .map(|reason| reason.tier())
            .max()
            .unwrap_or(Tier::R2)
    }

    /// The gravest first.
    pub fn reasons(&self) -> Vec<Reason> {
        self.0.keys().copied().collect()
    }

    pub fn sources(&self) -> impl Iterator<Item = (Reason, Option<&str>)> {
        self.0
            .iter()
            .map(|(reason, rule)| (*reason, rule.as_deref()))
    }
}

fn reason_under(case: &Case<'_>, found: &mut FieldFinding, text: &str) -> Option<Reason> {
    if found.allowed {
        return None;
    }
    let blocks = |reason: &Reason| reason.tier() == Tier::R5;
    let by_default = reason_for(&found.finding, case.audience);
    let said = case.rules.on(&found.finding, text);
    if said
        .as_ref()
        .is_none_or(|(effect, _)| *effect != Effect::Redact)
        && let Some(rule) = case.rules.keeps_at_home(&found.finding)
    {
        found.rule = Some(rule);
        return by_default
            .filter(blocks)
            .or(Some(Reason::ForbiddenInCountry));
    }
    let Some((effect, rule)) = said else {
        return by_default;
    };
    (found.rule, found.allowed, found.redacted) = (
        Some(rule),
        effect == Effect::Allow,
        effect == Effect::Redact,
    );
    match effect {
        Effect::Allow | Effect::Redact => None,
        Effect::Review => by_default
            .filter(|reason| !blocks(reason))
            .or(Some(Reason::FlaggedByPolicy)),
        Effect::Block => by_default
            .filter(blocks)
            .or(Some(Reason::ForbiddenByPolicy)),
    }
}

/// How many findings there are of each category: the kind for personal data, else the class.
/// Data under Art. 9 and Art. 10 of the DSGVO is also counted as such.
pub fn categories(findings: &[FieldFinding]) -> BTreeMap<String, u32> {
    let mut counts = BTreeMap::new();
    for FieldFinding {
        finding,
        allowed,
        redacted,
        ..
    } in findings
    {
        let category = match finding.class {
            Class::Secret if *allowed => "allowed_value".to_owned(),
            Class::Personal | Class::Other => finding.kind.clone(),
            Class::Secret | Class::Financial | Class::Statement | Class::Code => {
                finding.class.to_string()
            }
        };
        let special = article(finding)
            .zip(finding.subkind.as_ref())
            .map(|(article, subkind)| format!("art{article}_{subkind}"));
        for category in special.into_iter().chain([category]) {
            *counts
                .entry(if *redacted {
                    format!("redacted_{category}")
                } else {
                    category
                })
                .or_default() += 1;
        }
    }
    counts
}

/// The article of the DSGVO that gives this finding special protection.
pub fn article(finding: &Finding) -> Option<u8> {
    match finding
        .subkind
        .as_deref()
        .filter(|_| finding.kind == SENSITIVE)?
    {
        "health" | "union" | "religion" | "sexuality" | "ethnicity" | "politics" => Some(9),
        "criminal" => Some(10),
        _ => None,
    }
}

/// What a finding means if the config says nothing about it.
pub fn reason_for(finding: &Finding, audience: Audience) -> Option<Reason> {
    let leaves_the_firm = audience != Audience::Internal;
    Some(match (finding.class, finding.level) {
        (Class::Other, _) if finding.kind == LINK => Reason::UnlistedLink,
        (Class::Other, _) if finding.kind == MASS_MENTION && leaves_the_firm => Reason::MassMention,
        (_, Level::Noted) => return None,
        (Class::Secret, Level::Certain) => Reason::Secret,
        (Class::Secret, Level::Doubtful) => Reason::DoubtfulSecret,
        (Class::Personal, _) if leaves_the_firm && article(finding).is_some() => {
            Reason::SpecialCategory
        }
        (Class::Personal, _) => Reason::PersonalData,
        (Class::Financial, _) => Reason::FinancialCommitment,
        (Class::Statement, _) => Reason::BrandStatement,
        (Class::Code, _) => Reason::RiskyCode,
        (Class::Other, Level::Certain) if finding.kind == BLOCK_LISTED => Reason::BlockListed,
        (Class::Other, Level::Certain) => Reason::DecodingBudget,
        (Class::Other, Level::Doubtful) => Reason::EnvFragment,
    })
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

#[cfg(test)]
mod tests;
