//! Runs the detectors over the views of a text.

use super::echo::{Echoes, Sightings};
use super::finding::{Class, Finding};
use super::hit::{self, Hit, Kind};
use super::rules::{self, Entry, RuleError, RuleFile};
use super::secrets::{self, Secrets};
use super::views::{self, Coverage};
use super::{personal, vocabulary};

macro_rules! built_in {
    ($($name:literal),*) => {
        [$(RuleFile { name: $name, text: include_str!(concat!("../../", $name)) }),*]
    };
}

pub(super) const BUILT_IN: &[RuleFile] = &built_in!(
    "patterns/ai.toml",
    "patterns/business.toml",
    "patterns/cloud.toml",
    "patterns/data.toml",
    "patterns/development.toml",
    "patterns/mail.toml",
    "patterns/messaging.toml",
    "patterns/monitoring.toml",
    "patterns/payments.toml",
    "patterns/security.toml",
    "patterns/syntax.toml",
    "patterns/web.toml"
);

/// Which detectors a scan runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    Secrets,
    Everything,
}

/// The rules and detectors. Build one and share it: scanning needs only `&self`.
pub struct Scanner {
    secrets: Secrets,
    fingerprint: [u8; 32],
}

impl Scanner {
    /// A scanner with the rules in `patterns/`.
    pub fn built_in() -> Self {
        Self::with_rules(&[]).expect("the built-in rules are valid")
    }

    /// A scanner with the built-in rules and those in `extra`.
    pub fn with_rules(extra: &[RuleFile]) -> Result<Self, RuleError> {
        let files = [BUILT_IN, extra].concat();
        let rules = rules::load(&files, kinds().map(|kind| kind.id))?;

        let mut hasher = blake3::Hasher::new();
        let texts = files.iter().map(|file| file.text);
        for text in texts.chain([vocabulary::SOURCE, env!("CARGO_PKG_VERSION")]) {
            hasher
                .update(&(text.len() as u64).to_le_bytes())
                .update(text.as_bytes());
        }
        Ok(Self {
            secrets: Secrets::new(rules),
            fingerprint: hasher.finalize().into(),
        })
    }

    /// Everything found in a text, by position. Findings of one class never overlap.
    pub fn scan(&self, text: &str) -> Vec<Finding> {
        self.scan_within(text, Scope::Everything)
    }

    /// Only the secrets, and any text that was too deeply encoded to be searched for them.
    pub fn scan_secrets(&self, text: &str) -> Vec<Finding> {
        self.scan_within(text, Scope::Secrets)
    }

    /// A hash of the rules and the crate version. It changes when verdicts may.
    pub fn fingerprint(&self) -> [u8; 32] {
        self.fingerprint
    }

    /// What a kind of finding is, in a few words.
    pub fn describe(&self, kind: &str) -> Option<&str> {
        let of_rule = self.entry(kind).map(|entry| entry.description.as_str());
        of_rule.or_else(|| {
            kinds()
                .find(|known| known.id == kind)
                .map(|known| known.description)
        })
    }

    /// Where to revoke or replace a secret of this kind, if a rule says so.
    pub fn where_to_rotate(&self, kind: &str) -> Option<&str> {
        self.entry(kind).map(|entry| entry.rotate.as_str())
    }

    fn entry(&self, id: &str) -> Option<&Entry> {
        self.secrets
            .rules()
            .iter()
            .map(|rule| &rule.entry)
            .find(|entry| entry.id == id)
    }

    fn scan_within(&self, text: &str, scope: Scope) -> Vec<Finding> {
        let mut sightings = Sightings::default();
        let mut hits = self.hits(text, scope, &mut sightings);
        if let Some(echoes) = sightings.into_echoes() {
            hits.extend(echoes_in(text, &echoes));
        }
        hit::settle(hits)
    }

    /// The hits in all views of a text. A new detector is called from here.
    pub(super) fn hits<'s>(
        &'s self,
        text: &str,
        scope: Scope,
        sightings: &mut Sightings<'s>,
    ) -> Vec<Hit<'s>> {
        let coverage = match scope {
            Scope::Secrets => Coverage::NearAnchors,
            Scope::Everything => Coverage::Everywhere,
        };
        views::search(text, coverage, |view, notes| {
            self.secrets.detect(view, notes);
            let hits = &mut notes.hits;
            if scope == Scope::Everything {
                secrets::detect_env_fragments(view.content, hits);
                personal::detect(view.content, hits);
            }
            hits.iter()
                .for_each(|hit| sightings.note(view.content, hit));
        })
    }
}

/// The places in all views of a text where a value recurs that was found by its context.
pub(super) fn echoes_in<'s>(text: &str, echoes: &Echoes<'s>) -> Vec<Hit<'s>> {
    let mut hits = views::search(text, Coverage::Everywhere, |view, notes| {
        echoes.detect(view.content, &mut notes.hits)
    });
    hits.retain(|hit| hit.class == Class::Secret);
    hits
}

fn kinds() -> impl Iterator<Item = &'static Kind> {
    secrets::KINDS
        .iter()
        .chain(personal::KINDS)
        .copied()
        .chain([&views::DECODING_BUDGET])
}
