//! The config's say on a finding: allow, redact, review or block, and which line said so.

use strum::VariantNames;

use super::{AllowedNames, Origin, SENSITIVE, values};
use crate::config::{Audience, Config, Country, PolicyConfig, suggestion};
use crate::scan::{Class, DECODING_BUDGET, Finding, LINK, Level, Scanner};

/// Stands for the secrets that go to review. `secret` means all of them.
const DOUBTFUL_SECRET: &str = "doubtful_secret";

/// From the most lenient to the strictest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Effect {
    Allow,
    Redact,
    Review,
    Block,
}

#[derive(Clone, Copy)]
struct Table<'a> {
    /// The section and the name, unless it is the top-level table.
    owner: Option<(&'static str, &'a str)>,
    config: &'a PolicyConfig,
    /// False for a channel with more readers than its destination's exceptions were written for.
    may_allow: bool,
}

impl<'a> Table<'a> {
    fn key(&self, key: impl std::fmt::Display) -> String {
        self.owner.map_or_else(
            || format!("policy.{key}"),
            |(section, name)| format!("{section}.{name}.policy.{key}"),
        )
    }

    fn entries(&self) -> impl Iterator<Item = (Effect, &'a str)> {
        let PolicyConfig {
            allow,
            redact,
            review,
            block,
            ..
        } = self.config;
        let lists = [
            (Effect::Allow, allow),
            (Effect::Redact, redact),
            (Effect::Review, review),
            (Effect::Block, block),
        ];
        lists.into_iter().flat_map(|(effect, selectors)| {
            selectors
                .iter()
                .map(move |selector| (effect, selector.as_str()))
        })
    }

    /// The entry that names the finding most exactly, and how exactly.
    fn on(&self, finding: &Finding) -> Option<(u8, Effect)> {
        let applies = |effect: Effect| {
            (self.may_allow || effect != Effect::Allow) && may_apply(effect, finding)
        };
        self.entries()
            .filter(|(effect, _)| applies(*effect))
            .filter_map(|(effect, selector)| Some((exactness(selector, finding)?, effect)))
            .max()
    }
}

/// The tables that apply to one draft.
#[derive(Clone, Default)]
pub struct Rules<'a> {
    /// The top level's, the tenant's, and then the agent's and the destination's.
    levels: [Vec<Table<'a>>; 3],
    country: Option<&'a Country>,
    allowed: Option<(&'a AllowedNames, &'a Origin, Audience)>,
}

impl<'a> Rules<'a> {
    pub fn new(
        config: &'a Config,
        allowed: &'a AllowedNames,
        origin: &'a Origin,
        audience: Audience,
    ) -> Self {
        let table = |owner, config| Table {
            owner,
            config,
            may_allow: true,
        };
        let tenant = config
            .tenants
            .get(&origin.tenant)
            .map(|tenant| table(Some(("tenants", &*origin.tenant)), &tenant.policy));
        let agent = config
            .agents
            .get(&origin.agent)
            .map(|agent| table(Some(("agents", &*origin.agent)), &agent.policy));
        let settings = config.destinations.get(&origin.destination);
        let destination = settings.map(|settings| Table {
            may_allow: audience <= settings.audience,
            ..table(
                Some(("destinations", &*origin.destination)),
                &settings.policy,
            )
        });
        Self {
            levels: [
                vec![table(None, &config.policy)],
                tenant.into_iter().collect(),
                agent.into_iter().chain(destination).collect(),
            ],
            allowed: Some((allowed, origin, audience)),
            country: settings.and_then(|settings| settings.country.as_ref()),
        }
    }

    /// The key that forbids this finding in the destination's country. An unknown country is abroad.
    pub fn keeps_at_home(&self, finding: &Finding) -> Option<String> {
        let forbids = |table: &&Table<'_>| {
            table.config.only_within.iter().any(|(selector, regions)| {
                exactness(selector, finding).is_some()
                    && may_apply(Effect::Block, finding)
                    && !self.country.is_some_and(|country| {
                        regions.iter().any(|region| region.contains(country))
                    })
            })
        };
        self.tables()
            .find(forbids)
            .map(|table| table.key("only_within"))
    }

    /// `None` leaves the finding to the default. `text` is what it covers.
    pub fn on(&self, finding: &Finding, text: &str) -> Option<(Effect, String)> {
        let allows_value = |table: &&Table<'_>| {
            table.may_allow
                && table
                    .config
                    .allowed_values
                    .iter()
                    .any(|value| values::covers(value, finding, text))
        };
        if let Some(table) = self.tables().find(allows_value) {
            return Some((Effect::Allow, table.key("allowed_values")));
        }
        // An entry beats a more general table's if it is as exact, or stricter. Within a level the stricter wins.
        let mut winner: Option<((u8, Effect), &Table<'_>)> = None;
        for level in &self.levels {
            let beats = |((exactness, effect), _): &((u8, Effect), _)| {
                winner.is_none_or(|((least, lenient), _)| *exactness >= least || *effect > lenient)
            };
            let entries = level
                .iter()
                .filter_map(|table| Some((table.on(finding)?, table)));
            winner = entries
                .filter(beats)
                .max_by_key(|((_, effect), _)| *effect)
                .or(winner);
        }
        let said = winner.map(|((_, effect), table)| (effect, table.key(effect)));
        // What is allowed from the pages spares a review, and does not overrule the config's redactions and blocks.
        let is_spared = matches!(said, None | Some((Effect::Review, _)))
            && self.allowed.is_some_and(|(names, origin, audience)| {
                names.cover(origin, audience, finding, text)
            });
        if is_spared {
            Some((Effect::Allow, "allowed_names".to_owned()))
        } else {
            said
        }
    }

    /// Whether this is a link, and to a host that every list has.
    pub fn is_listed_link(&self, finding: &Finding, text: &str) -> bool {
        let mut lists = self
            .tables()
            .filter_map(|table| table.config.link_hosts.as_ref());
        finding.kind == LINK
            && lists.all(|hosts| hosts.iter().any(|host| values::leads_to(text, host)))
    }

    fn tables(&self) -> impl Iterator<Item = &Table<'a>> {
        self.levels.iter().flatten()
    }
}

fn exactness(selector: &str, finding: &Finding) -> Option<u8> {
    match selector.split_once('.') {
        Some((kind, subkind)) => {
            (kind == finding.kind && Some(subkind) == finding.subkind.as_deref()).then_some(3)
        }
        None if selector == finding.kind => Some(2),
        None if selector == DOUBTFUL_SECRET => {
            (finding.class == Class::Secret && finding.level < Level::Certain).then_some(1)
        }
        None => (selector.parse() == Ok(finding.class)).then_some(0),
    }
}

/// What no setting can change.
fn may_apply(effect: Effect, finding: &Finding) -> bool {
    match (finding.class, finding.level) {
        _ if finding.kind == DECODING_BUDGET => false,
        (Class::Secret, Level::Certain) => matches!(effect, Effect::Redact | Effect::Block),
        // Its span covers the telling words, and the rest of the sentence would still give it away.
        _ if finding.kind == SENSITIVE => effect != Effect::Redact,
        // A lone name holds nothing.
        (Class::Personal, Level::Noted) => effect == Effect::Redact,
        _ => true,
    }
}

/// Refuses entries that would have no effect, or not the one they seem to have.
pub fn check(config: &Config, scanners: &[&Scanner]) -> Result<(), String> {
    let limits_links = config.limits_links();
    for (owner, config) in config.policies() {
        let table = Table {
            owner,
            config,
            may_allow: true,
        };
        for (effect, selector) in table.entries() {
            if let Some(problem) = problem_with(effect, selector, &table, scanners, limits_links) {
                return Err(format!("{}: `{selector}` {problem}", table.key(effect)));
            }
        }
        let unlisted = Table {
            config: &PolicyConfig::default(),
            ..table
        };
        for selector in config.only_within.keys() {
            if let Some(problem) =
                problem_with(Effect::Block, selector, &unlisted, scanners, limits_links)
            {
                return Err(format!(
                    "{}: `{selector}` {problem}",
                    table.key("only_within")
                ));
            }
        }
        if let Some(host) = config.link_hosts.iter().flatten().find(|host| {
            host.is_empty() || host.trim_start_matches("*.").contains(['/', ':', '*', ' '])
        }) {
            return Err(format!(
                "{}: `{host}` is not a host; write example.com or *.example.com",
                table.key("link_hosts")
            ));
        }
    }
    Ok(())
}

fn problem_with(
    effect: Effect,
    selector: &str,
    table: &Table<'_>,
    scanners: &[&Scanner],
    limits_links: bool,
) -> Option<String> {
    let kinds = || {
        scanners
            .iter()
            .flat_map(|scanner| scanner.kinds())
            .flat_map(|(id, class)| [(id, class), (id.split('.').next().unwrap_or(id), class)])
    };
    let class = selector.parse().ok().or_else(|| {
        kinds()
            .find(|(id, _)| *id == selector)
            .map(|(_, class)| class)
    });
    Some(match class {
        _ if table
            .entries()
            .any(|(other, same)| same == selector && other != effect) =>
        {
            "is in two lists; keep one".into()
        }
        _ if selector == DECODING_BUDGET => {
            "is always blocked, since nobody could read it; remove it".into()
        }
        _ if effect == Effect::Redact && selector.starts_with(SENSITIVE) => {
            "cannot be redacted, since the rest of a sentence gives it away; review or block it"
                .into()
        }
        _ if selector == LINK && !limits_links => {
            "names links to unlisted hosts; add `link_hosts`, which may be empty".into()
        }
        None if selector == DOUBTFUL_SECRET => return None,
        None => format!(
            "is no class or kind of finding{}",
            suggestion(
                selector,
                kinds()
                    .map(|(id, _)| id)
                    .chain(Class::VARIANTS.iter().copied())
            )
        ),
        Some(Class::Secret) if matches!(effect, Effect::Allow | Effect::Review) => format!(
            "can only be blocked or redacted; for the uncertain ones, name `{DOUBTFUL_SECRET}`"
        ),
        Some(_) => return None,
    })
}
