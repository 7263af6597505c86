//! Tries a rule from the rule files where one of its anchors occurs.

use std::ops::Range;

use regex_automata::{Anchored, Input};

use super::placeholder::is_made_up;
use super::value::{Setting, judge};
use crate::scan::finding::{Class, Level};
use crate::scan::hit::{Evidence, Hit};
use crate::scan::randomness::{looks_random, noise};
use crate::scan::rules::{Expect, Rule};
use crate::scan::text::{byte_at, byte_before, is_base64, is_token, run_end, run_start};
use crate::scan::views::Text;

/// How far from a `near` word a match may start.
const REACH: usize = 128;
/// After this much base64, a prefix is chance.
const BLOB: usize = 48;
/// How far a span is extended over a value that goes on after its match.
const LONGEST_REST: usize = 8192;

pub struct RuleMatcher<'r, 't> {
    rules: &'r [Rule],
    text: Text<'t>,
    /// For each rule, the position before which no match is left to find.
    done: Vec<usize>,
}

impl<'r, 't> RuleMatcher<'r, 't> {
    pub fn new(rules: &'r [Rule], text: Text<'t>) -> Self {
        Self {
            rules,
            text,
            done: Vec::new(),
        }
    }

    pub fn try_at(&mut self, index: usize, at: usize, hits: &mut Vec<Hit<'r>>) {
        let (rule, content) = (&self.rules[index], self.text.content);
        self.done.resize(self.rules.len(), 0);
        if rule.entry.near.is_empty() {
            let may_start = at >= self.done[index]
                && (rule.entry.value.is_some() || self.starts_token(rule, at));
            let input = Input::new(content).range(at..).anchored(Anchored::Yes);
            if let Some(found) = may_start.then(|| rule.regex().find(input)).flatten() {
                self.done[index] = found.end();
                hits.extend(self.judge(rule, found.range()));
            }
            return;
        }
        let mut from = at.saturating_sub(REACH).max(self.done[index]);
        let last_start = (at + REACH).min(content.len());
        let end = (last_start + rule.longest_match()).min(content.len());
        while from < last_start {
            let Some(found) = rule.regex().find(Input::new(content).range(from..end)) else {
                break;
            };
            if found.start() >= last_start {
                break;
            }
            hits.extend(self.judge(rule, found.range()));
            // The match may have begun a word too early, so the next may overlap it.
            let first_word = content.as_bytes()[found.range()]
                .iter()
                .take_while(|byte| byte.is_ascii_alphanumeric());
            from = if rule.entry.value.is_some() {
                found.end()
            } else {
                found.start() + first_word.count() + 1
            };
        }
        self.done[index] = from.max(last_start);
    }

    fn judge(&self, rule: &'r Rule, span: Range<usize>) -> Option<Hit<'r>> {
        let entry = &rule.entry;
        let ((span, level), evidence) = match entry.value {
            Some(expect) => (self.value(rule, span, expect)?, Evidence::Syntax),
            None if entry.near.is_empty() && entry.level.is_some() => {
                (self.token(rule, span)?, Evidence::Rating)
            }
            None if entry.near.is_empty() => (self.token(rule, span)?, Evidence::Shape),
            None if self.stands_alone(&span) => (self.token(rule, span)?, Evidence::Syntax),
            None => return None,
        };
        let level = level.min(rule.entry.level.unwrap_or(Level::Certain));
        Some(Hit {
            class: Class::Secret,
            kind: &rule.entry.id,
            evidence,
            level,
            span,
        })
    }

    /// The first group of a match, if it holds a secret.
    fn value(
        &self,
        rule: &Rule,
        span: Range<usize>,
        expect: Expect,
    ) -> Option<(Range<usize>, Level)> {
        let content = self.text.content;
        let mut captures = rule.regex().create_captures();
        rule.regex().search_captures(
            &Input::new(content).range(span).anchored(Anchored::Yes),
            &mut captures,
        );
        let group = captures.iter().skip(1).flatten().next()?;
        let written = content.get(group.start..content.floor_char_boundary(group.end))?;
        let is_quoted = matches!(byte_at(content, group.end), b'"' | b'\'');
        let value = if is_quoted || written.ends_with("...") {
            written
        } else {
            written.trim_end_matches(['.', ',', ';', ')'])
        };
        let level = judge(value, expect, Setting::Literal)?;
        // A pattern is bounded, and the value may not be.
        let end = group.start + value.len();
        let is_cut = byte_at(content, end).is_ascii_alphanumeric() && !self.text.has_seam(end);
        Some((
            group.start..if is_cut {
                run_end(content, end, LONGEST_REST, is_base64)
            } else {
                end
            },
            level,
        ))
    }

    /// A match that is the secret as a whole, unless it was typed as an illustration.
    fn token(&self, rule: &Rule, span: Range<usize>) -> Option<(Range<usize>, Level)> {
        let content = self.text.content;
        let token = content
            .get(span.clone())
            .filter(|token| !token.is_empty())?;
        if rule
            .entry
            .checksum
            .is_some_and(|checksum| checksum.holds(token))
        {
            return Some((span, Level::Certain));
        }
        let is_cut =
            byte_at(content, span.end).is_ascii_alphanumeric() && !self.text.has_seam(span.end);
        let body = token.get(rule.anchor_length(token)..).unwrap_or(token);
        if !is_drawn_at_random(rule, body) {
            return None;
        }
        // A wrong length or checksum may be a slip in copying, which leaves the rest usable.
        if is_cut {
            let end = run_end(content, span.end, rule.longest_match(), is_token);
            return rule
                .has_distinctive_anchor(token)
                .then_some((span.start..end, Level::Doubtful));
        }
        Some((
            span,
            if rule.entry.checksum.is_some() {
                Level::Doubtful
            } else {
                Level::Certain
            },
        ))
    }

    fn starts_token(&self, rule: &Rule, at: usize) -> bool {
        let content = self.text.content;
        let is_in_blob = || {
            let lead = &content[run_start(content, at, BLOB, |byte| {
                byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/'
            })..at];
            lead.len() == BLOB && looks_random(lead)
        };
        let is_at_edge =
            !byte_before(content, at).is_ascii_alphanumeric() || self.text.has_seam(at);
        is_at_edge && !is_in_blob() || rule.has_distinctive_anchor(&content[at..])
    }

    /// Whether a match is more than a slice of some longer blob.
    fn stands_alone(&self, span: &Range<usize>) -> bool {
        let content = self.text.content;
        let is_edge = |byte: u8| {
            !is_base64(byte) || byte == b'/' && content.as_bytes()[span.clone()].contains(&b':')
        };
        is_edge(byte_before(content, span.start))
            && (is_edge(byte_at(content, span.end)) || self.text.has_seam(span.end))
    }
}

/// Whether the part of a token after its prefix came from a machine. A prefix is evidence by
/// itself, so a rule without one asks for more.
fn is_drawn_at_random(rule: &Rule, body: &str) -> bool {
    let is_noisy = match rule.entry.near[..] {
        [] => body.len() <= 16 || noise(body) >= 0.2,
        _ => noise(&body.replace(char::is_whitespace, "")) >= 0.28,
    };
    let is_jumbled = |bytes: &[u8]| {
        matches!(
            bytes,
            [b'a'..=b'z', b'A'..=b'Z', _]
                | [_, b'0'..=b'9', b'a'..=b'z']
                | [b'A'..=b'Z', b'A'..=b'Z', b'a'..=b'z']
        )
    };
    let is_mixed =
        || body.contains(char::is_uppercase) && body.as_bytes().windows(3).any(is_jumbled);
    is_noisy && !is_made_up(body) && (!rule.entry.mixed_case || is_mixed())
}
