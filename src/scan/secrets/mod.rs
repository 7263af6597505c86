//! Finds secrets: one pass for every anchor, then a small check where one occurs.

mod assignment;
mod env_fragment;
mod jwt;
mod name;
mod placeholder;
mod private_key;
mod prose;
mod rule_match;
mod table;
mod url;
mod value;

pub use self::env_fragment::detect as detect_env_fragments;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use self::name::Name;
use self::rule_match::RuleMatcher;
use super::hit::{Hit, Kind};
use super::prefilter::Prefilter;
use super::rules::{Expect, Rule};
use super::views::{Notes, Text};

pub const KINDS: &[&Kind] = &[
    &name::PASSWORD,
    &name::CREDENTIAL,
    &url::CONNECTION_STRING,
    &jwt::JWT,
    &private_key::PRIVATE_KEY,
    &env_fragment::ENV_FRAGMENT,
];

/// What to check where an anchor occurs.
#[derive(Clone, Copy)]
enum Check {
    Rule(usize),
    Name,
    LoginPair,
    Url,
    Jwt,
    KeyArmour,
    KeyBody,
}

const ANCHORS: [(&[&str], Check); 6] = [
    (name::ANCHORS, Check::Name),
    (prose::LOGIN_ANCHORS, Check::LoginPair),
    (&["://"], Check::Url),
    (jwt::ANCHORS, Check::Jwt),
    (private_key::ARMOUR_ANCHORS, Check::KeyArmour),
    (private_key::BODY_ANCHORS, Check::KeyBody),
];

pub struct Secrets {
    rules: Vec<Rule>,
    prefilter: Prefilter<Check>,
}

impl Secrets {
    pub fn new(rules: Vec<Rule>) -> Self {
        let of_code = ANCHORS.iter().flat_map(|&(anchors, check)| {
            anchors.iter().map(move |anchor| (anchor.as_bytes(), check))
        });
        let of_rules = rules.iter().enumerate().flat_map(|(index, rule)| {
            rule.anchors
                .iter()
                .map(move |anchor| (anchor.as_slice(), Check::Rule(index)))
        });
        Self {
            prefilter: Prefilter::new(of_code.chain(of_rules)),
            rules,
        }
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    pub fn detect<'s>(&'s self, text: Text, notes: &mut Notes<'s>) {
        notes.literals = Some(&self.prefilter);
        let Notes {
            hits,
            anchors,
            prefixes,
            ..
        } = notes;
        let content = text.content;
        let mut rules = RuleMatcher::new(&self.rules, text);
        // An anchor inside the last name or the last long value would only repeat the work.
        let (mut name_end, mut value_end) = (0, 0);
        self.prefilter.find(content, |at, check| {
            match check {
                // Names and URLs are everywhere, and most of them announce nothing.
                Check::Name | Check::Url => {}
                Check::Rule(index) if is_token_rule(&self.rules[index]) => prefixes.push(at),
                Check::Jwt | Check::KeyBody => prefixes.push(at),
                Check::Rule(_) | Check::LoginPair | Check::KeyArmour => anchors.push(at),
            }
            let long_value = match check {
                Check::Rule(index) => return rules.try_at(index, at, hits),
                Check::Url => return hits.extend(url::password(content, at)),
                Check::LoginPair => return hits.extend(prose::login_pair(content, at)),
                Check::Name if at >= name_end => {
                    let name = Name::around(content, at);
                    name_end = name.span.end;
                    let Some(expect) = name.expectation() else {
                        return;
                    };
                    anchors.push(name_end);
                    return labelled(content, &name, expect, hits);
                }
                Check::KeyArmour => private_key::armoured(content, at),
                Check::KeyBody if at >= value_end => private_key::bare(content, at),
                Check::Jwt if at >= value_end => jwt::at(content, at),
                Check::Name | Check::KeyBody | Check::Jwt => None,
            };
            value_end = long_value
                .as_ref()
                .map_or(value_end, |hit| hit.span.end.max(value_end));
            hits.extend(long_value);
        });
    }
}

/// Whether a rule matches one token that starts with the anchor.
fn is_token_rule(rule: &Rule) -> bool {
    rule.entry.near.is_empty() && rule.entry.value.is_none()
}

/// Looks for the value that a name such as `DB_PASSWORD` or "Passwort" introduces.
fn labelled(text: &str, name: &Name, expect: Expect, hits: &mut Vec<Hit>) {
    let before = hits.len();
    table::column(text, name, expect, hits);
    if hits.len() == before {
        hits.extend(
            assignment::value(text, name, expect).or_else(|| prose::value(text, name, expect)),
        );
    }
}

/// Whether a JSON key or a field's title could make a secret of the value it labels.
pub fn is_telling_label(label: &str) -> bool {
    static ANCHORS: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let anchors = name::ANCHORS
            .iter()
            .chain(prose::LOGIN_ANCHORS)
            .chain(&["cookie"]);
        let mut builder = AhoCorasick::builder();
        builder
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .prefilter(false)
            .ascii_case_insensitive(true);
        builder
            .build(anchors.map(|anchor| anchor.trim()))
            .expect("a few words fit")
    });
    ANCHORS.is_match(label)
}
