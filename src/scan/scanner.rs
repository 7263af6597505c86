//! Runs the detectors over the views of a text.

use std::sync::Arc;

use super::claims::{self, Claims};
use super::echo::{Echoes, Sightings};
use super::finding::{Class, Finding, Fingerprint};
use super::hit::{self, Hit, Kind};
use super::own::{self, BlockList, Patterns, Registry};
use super::rules::{self, Entry, RuleError, RuleFile};
use super::secrets::{self, Secrets};
use super::views::{self, Coverage};
use super::{names, outreach, personal, vocabulary};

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

/// Up to this length, the shortcut of a scan for secrets saves too little to risk a miss.
pub(super) const SHORT_TEXT: usize = 4096;

/// The rule for pubgate's own tokens, which nobody can allow.
const OWN_TOKEN: &str = "pubgate_token";

/// Which detectors a scan runs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    Secrets,
    Everything,
}

/// What a firm tells the scanner about itself.
#[derive(Default)]
pub struct Firm<'a> {
    pub rules: &'a [RuleFile<'a>],
    pub block_lists: &'a [RuleFile<'a>],
    pub brands: &'a [String],
    pub competitors: &'a [String],
    pub embargoed: &'a [String],
    /// Whether links are findings, for a policy that limits them.
    pub reports_links: bool,
}

/// The rules and detectors. Build one and share it: scanning needs only `&self`.
#[derive(Clone)]
pub struct Scanner {
    secrets: Arc<Secrets>,
    patterns: Arc<Patterns>,
    block_list: Arc<BlockList>,
    embargoed: Arc<BlockList>,
    claims: Arc<Claims>,
    reports_links: bool,
    registry: Option<Arc<Registry>>,
    fingerprint: [u8; 32],
}

impl Scanner {
    /// A scanner with the rules in `patterns/`.
    pub fn built_in() -> Self {
        let rules = rules::load(BUILT_IN, kinds().map(|kind| kind.id))
            .expect("the built-in rules are valid");
        let texts = BUILT_IN
            .iter()
            .map(|file| file.text)
            .chain(claims::SOURCES.iter().copied());
        Self {
            secrets: Arc::new(Secrets::new(rules)),
            patterns: Arc::default(),
            block_list: Arc::default(),
            embargoed: Arc::default(),
            claims: Arc::default(),
            reports_links: false,
            registry: None,
            fingerprint: hash(
                [0; 32],
                texts.chain([
                    vocabulary::SOURCE,
                    personal::SOURCE,
                    names::NAMESAKE_LIST,
                    env!("CARGO_PKG_VERSION"),
                ]),
            ),
        }
    }

    /// This scanner with a firm's own rules and terms.
    pub fn for_firm(self, firm: &Firm) -> Result<Self, RuleError> {
        let Firm {
            rules,
            block_lists,
            brands,
            competitors,
            embargoed,
            reports_links,
        } = *firm;
        let terms = format!("{brands:?} {competitors:?} {embargoed:?} {reports_links}");

        Ok(Self {
            patterns: Arc::new(Patterns::load(rules, self.kinds().map(|(id, _)| id))?),
            block_list: Arc::new(BlockList::load(block_lists)?),
            embargoed: Arc::new(BlockList::of("company.embargoed", embargoed)?),
            claims: Arc::new(Claims::new(brands, competitors)),
            reports_links,
            fingerprint: hash(
                self.fingerprint,
                rules
                    .iter()
                    .chain(block_lists)
                    .map(|file| file.text)
                    .chain([terms.as_str()]),
            ),
            ..self
        })
    }

    /// This scanner with a firm's registered secrets and allowed values. The rules are shared.
    pub fn with_registry(&self, registry: impl Into<Arc<Registry>>) -> Self {
        Self {
            registry: Some(registry.into()),
            ..self.clone()
        }
    }

    /// Everything found in a text, by position. Secrets never overlap, nor do findings of one kind.
    pub fn scan(&self, text: &str) -> Vec<Finding> {
        self.scan_within(text, Scope::Everything)
    }

    /// Only the secrets, and any text that was too deeply encoded to be searched for them.
    pub fn scan_secrets(&self, text: &str) -> Vec<Finding> {
        self.scan_within(text, Scope::Secrets)
    }

    /// A hash of the rules and the crate version. It changes when verdicts may.
    pub fn fingerprint(&self) -> [u8; 32] {
        // The model is hashed only here, so that a scan loads no more of it than it reads.
        blake3::keyed_hash(&self.fingerprint, names::MODEL).into()
    }

    /// Every kind that this scanner can report, as `kind` or `kind.subkind`, with its class.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, Class)> {
        let of_rules = self
            .secrets
            .rules()
            .iter()
            .map(|rule| rule.entry.id.as_str());
        let secrets = of_rules
            .chain(self.patterns.ids())
            .map(|id| (id, Class::Secret));
        secrets.chain(kinds().map(|kind| -> (&str, _) { (kind.id, kind.class) }))
    }

    /// What a finding is, in a few words.
    pub fn explain(&self, finding: &Finding) -> Option<&str> {
        match &finding.subkind {
            Some(subkind) => self.describe(&format!("{}.{subkind}", finding.kind)),
            None => self.describe(&finding.kind),
        }
    }

    /// What a `kind` or `kind.subkind` is, in a few words.
    pub fn describe(&self, kind: &str) -> Option<&str> {
        let of_rule = self.entry(kind).map(|entry| entry.description.as_str());
        let of_own_rule = || Some(self.patterns.entry(kind)?.description.as_str());
        of_rule.or_else(of_own_rule).or_else(|| {
            kinds()
                .find(|known| known.id == kind)
                .map(|known| known.description)
        })
    }

    /// Where to revoke or replace a secret of this kind, if a rule says so.
    pub fn where_to_rotate(&self, kind: &str) -> Option<&str> {
        let of_rule = self.entry(kind).map(|entry| entry.rotate.as_str());
        of_rule.or_else(|| self.patterns.entry(kind)?.rotate.as_deref())
    }

    /// The fingerprint of a finding in `text` and whether it is allowed, if it ever could be.
    pub fn identify(&self, text: &str, finding: &Finding) -> Option<(Fingerprint, bool)> {
        let is_ours = finding.kind == own::REGISTERED.id || finding.kind == OWN_TOKEN;
        let registry = self
            .registry
            .as_ref()
            .filter(|_| finding.class == Class::Secret && !is_ours)?;
        Some(registry.identify(text.get(finding.span())?))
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
        // What a firm adds has no anchors.
        let has_secrets = self
            .registry
            .as_ref()
            .is_some_and(|registry| registry.has_secrets());
        let coverage = match scope {
            Scope::Secrets
                if text.len() > SHORT_TEXT && self.patterns.is_empty() && !has_secrets =>
            {
                Coverage::NearAnchors
            }
            Scope::Secrets | Scope::Everything => Coverage::Everywhere,
        };
        views::search(text, coverage, |view, notes| {
            self.secrets.detect(view, notes);
            let hits = &mut notes.hits;
            self.patterns.detect(view.content, hits);
            if let Some(registry) = &self.registry {
                registry.detect(view.content, hits);
            }
            if scope == Scope::Everything {
                self.block_list
                    .detect(&own::BLOCK_LISTED, view.content, hits);
                self.embargoed.detect(&own::EMBARGOED, view.content, hits);
                outreach::detect_mentions(view.content, hits);
                if self.reports_links {
                    outreach::detect_links(view.content, hits);
                }
                secrets::detect_env_fragments(view.content, hits);
                personal::detect(view.content, hits);
                names::detect(view.content, hits);
                // Last, since a fact is sensitive only if it is about someone.
                self.claims.detect(view.content, hits);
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
        .chain(names::KINDS)
        .chain(claims::KINDS)
        .chain(super::code::KINDS)
        .copied()
        .chain([
            &views::DECODING_BUDGET,
            &own::REGISTERED,
            &own::BLOCK_LISTED,
            &own::EMBARGOED,
            &outreach::MASS_MENTION,
            &outreach::LINK,
        ])
}

fn hash<'t>(so_far: [u8; 32], texts: impl Iterator<Item = &'t str>) -> [u8; 32] {
    texts.fold(so_far, |so_far, text| {
        blake3::keyed_hash(&so_far, text.as_bytes()).into()
    })
}
