//! What detectors produce, and how the hits from all views become one list of findings.

use std::cmp::Reverse;
use std::ops::Range;

use super::finding::{Class, Finding, Level};

/// A kind of finding that is detected by code instead of by a rule file.
#[derive(Debug)]
pub struct Kind {
    /// `kind`, or `kind.subkind`.
    pub id: &'static str,
    pub class: Class,
    pub evidence: Evidence,
    pub description: &'static str,
}

impl Kind {
    pub fn at(&self, span: Range<usize>, level: Level) -> Hit<'static> {
        Hit {
            class: self.class,
            kind: self.id,
            evidence: self.evidence,
            level,
            span,
        }
    }
}

/// What gave a value away, from the least to the most telling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    /// It was found by its context somewhere else.
    Echo,
    /// The name or the words before it.
    Label,
    /// Its place in a known syntax.
    Syntax,
    /// Its own shape, wherever it stands.
    Shape,
    /// Its own shape, which is known to be worth less than its label suggests.
    Rating,
    /// The firm has said that this very value is a secret.
    Registered,
}

/// A finding in the making. Its span is in the text that is being looked at.
#[derive(Clone, Debug)]
pub struct Hit<'k> {
    pub class: Class,
    pub kind: &'k str,
    pub evidence: Evidence,
    pub level: Level,
    pub span: Range<usize>,
}

impl<'k> Hit<'k> {
    /// Hits merge only within a group. Policy tells other findings apart by kind, and one stretch
    /// of base64 can hold several.
    fn group(&self) -> (Class, &'k str) {
        (
            self.class,
            if self.class == Class::Secret {
                ""
            } else {
                self.kind
            },
        )
    }

    /// Whether the same value would go unnoticed without its surroundings.
    pub fn is_contextual_secret(&self) -> bool {
        self.class == Class::Secret && self.evidence < Evidence::Shape
    }

    fn weight(&self) -> (bool, bool, bool, Level, Evidence, usize) {
        let is_proof = self.evidence == Evidence::Shape && self.level == Level::Certain;
        (
            self.evidence == Evidence::Registered,
            is_proof,
            self.evidence == Evidence::Rating,
            self.level,
            self.evidence,
            self.span.len(),
        )
    }
}

/// Sorts hits into findings. Overlapping hits of one group are one value seen by several
/// detectors or in several views: the finding covers them all, and the weightiest names it.
pub fn settle(mut hits: Vec<Hit>) -> Vec<Finding> {
    hits.sort_by_key(|hit| (hit.group(), hit.span.start, Reverse(hit.span.end)));
    let mut merged: Vec<(Range<usize>, Hit)> = Vec::new();
    // Where the first self-evident secret in the current finding ends.
    let mut first_end = usize::MAX;
    for hit in hits {
        let is_self_evident = hit.class == Class::Secret && !hit.is_contextual_secret();
        let own_end = if is_self_evident {
            hit.span.end
        } else {
            usize::MAX
        };
        let mut span = hit.span.clone();
        if let Some((last, best)) = merged
            .last_mut()
            .filter(|(last, best)| best.group() == hit.group() && span.start < last.end)
        {
            span.end = span.end.max(last.end);
            // Two keys on neighbouring lines also match as one folded key. Each must be rotated.
            if is_self_evident && span.start >= first_end {
                last.end = span.start;
            } else {
                (last.end, first_end) = (span.end, first_end.min(own_end));
                if hit.weight() > best.weight() {
                    *best = hit;
                }
                continue;
            }
        }
        first_end = own_end;
        merged.push((span, hit));
    }

    let spans_of = |wanted: fn(&Hit) -> bool| {
        let mut spans: Vec<_> = merged
            .iter()
            .filter(|(_, hit)| wanted(hit))
            .map(|(span, _)| span)
            .collect();
        spans.sort_by_key(|span| span.start);
        spans
    };
    let secrets = spans_of(|hit| hit.class == Class::Secret);
    let certain_secrets = spans_of(|hit| hit.class == Class::Secret && hit.level == Level::Certain);
    let fixed_forms = spans_of(|hit| {
        hit.class == Class::Personal && hit.evidence == Evidence::Shape && hit.kind != "phone"
    });
    let around = |spans: &[&Range<usize>], inner: &Range<usize>| {
        let last = spans
            .partition_point(|span| span.start <= inner.start)
            .checked_sub(1)?;
        (inner.end <= spans[last].end).then(|| spans[last].len())
    };
    let is_superseded = |span: &Range<usize>, hit: &Hit| match (hit.class, hit.level) {
        // A `.env` fragment stands in for a secret that may have been missed.
        (Class::Other, Level::Doubtful) => secrets
            .get(secrets.partition_point(|secret| secret.end <= span.start))
            .is_some_and(|secret| secret.start < span.end),
        // Digits and `@` inside a secret are nobody's number or address. Nor is a street's name a
        // person, or a part of an IBAN a phone number.
        (Class::Personal, _) => {
            let is_part = matches!(hit.kind, "person" | "phone")
                && around(&fixed_forms, span) > Some(span.len());
            is_part || around(&certain_secrets, span).is_some()
        }
        _ => false,
    };

    let mut findings: Vec<_> = merged
        .iter()
        .filter(|(span, hit)| !is_superseded(span, hit))
        .map(|(span, hit)| Finding {
            class: hit.class,
            kind: hit.kind.split('.').next().unwrap_or(hit.kind).to_owned(),
            subkind: hit
                .kind
                .split_once('.')
                .map(|(_, subkind)| subkind.to_owned()),
            level: hit.level,
            start: span.start,
            end: span.end,
        })
        .collect();
    // Stable, so that findings on one span stay in the order of their kinds.
    findings.sort_by_key(|finding| (finding.start, finding.end, finding.class));
    findings
}
