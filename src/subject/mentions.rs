//! Where a text speaks of the person, whether or not a detector noticed.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{Entry, Kind, Subject, Term};
use crate::scan::{Class, Finding, Scanner, redact_text};

/// In a longer draft, a first name here and a surname there are two people.
const SHORT_DRAFT: usize = 20_000;
const MOST_HITS: usize = 500;
/// Of what is scanned around a hit, and of what is quoted.
const SURROUNDINGS: usize = 400;
const QUOTED: usize = 90;

pub struct Mention {
    pub entry: Entry,
    /// The whole name or address that the hit is part of.
    pub spelling: String,
    /// With what is found of other people, and any secret, masked.
    pub excerpt: String,
}

impl Subject {
    /// `texts` belong together, as the fields of one draft do.
    pub fn mentions(&self, texts: &[&str], scanner: &Scanner) -> Vec<Mention> {
        let is_short = texts.iter().map(|text| text.len()).sum::<usize>() <= SHORT_DRAFT;
        let mut mentions = Vec::new();
        for term in &self.terms {
            let hits = texts.iter().flat_map(|text| {
                term.hits(text, is_short)
                    .into_iter()
                    .map(move |hit| (*text, hit))
            });
            let own: Vec<_> = hits
                .take(MOST_HITS)
                .filter_map(|(text, (word, span))| {
                    Some((word, self.mention(term, text, span, scanner)?))
                })
                .collect();
            if (0..term.words.len()).all(|word| own.iter().any(|(found, _)| *found == word)) {
                mentions.extend(own.into_iter().map(|(_, mention)| mention));
            }
        }
        mentions
    }

    /// `None` if the hit is part of somebody else's name.
    fn mention(
        &self,
        term: &Term,
        text: &str,
        hit: Range<usize>,
        scanner: &Scanner,
    ) -> Option<Mention> {
        let around = widened(text, &hit, SURROUNDINGS);
        let (text, hit) = (
            &text[around.clone()],
            hit.start - around.start..hit.end - around.start,
        );
        let findings = scanner.scan(text);
        let entry_of = |finding: &Finding| {
            Some(
                self.key
                    .entry(finding.kind.parse().ok()?, &text[finding.span()]),
            )
        };
        let touches_hit = |finding: &Finding| finding.start < hit.end && hit.start < finding.end;
        let whole = findings
            .iter()
            .filter(|finding| touches_hit(finding) && term.entry.kind == Kind::Person)
            .find_map(|finding| Some((entry_of(finding)?, finding)));
        let (entry, spelling) = match whole {
            Some((entry, finding)) if entry.answers_to(&term.entry) => {
                (entry, text[finding.span()].to_owned())
            }
            // It has other words besides. For a query of one word, the hit was in a host or a genitive.
            Some((entry, _))
                if term.words.len() > 1
                    && !entry.is_within(&term.entry)
                    && !entry.is_mailbox_of(&term.entry)
                    && !text[hit.end..].starts_with('s') =>
            {
                return None;
            }
            _ => (term.entry.clone(), term.typed.clone()),
        };
        let is_own = |finding: &Finding| {
            finding.class == Class::Personal && touches_hit(finding)
                || entry_of(finding).is_some_and(|other| {
                    other.is_within(&entry)
                        || other.is_mailbox_named(&entry)
                        || self.terms.iter().any(|term| term.entry == other)
                })
        };
        let others = findings.iter().filter(|finding| {
            matches!(finding.class, Class::Personal | Class::Secret) && !is_own(finding)
        });
        Some(Mention {
            excerpt: excerpt(text, &hit, others),
            entry,
            spelling,
        })
    }
}

impl Term {
    /// Each with the number of its word.
    fn hits(&self, text: &str, is_short: bool) -> Vec<(usize, Range<usize>)> {
        let stretches: Vec<_> = match self.together.as_ref().filter(|_| !is_short) {
            Some(together) => together
                .find_iter(text)
                .map(|found| found.range())
                .take(MOST_HITS)
                .collect(),
            None => std::iter::once(0..text.len()).collect(),
        };
        let mut hits = Vec::new();
        for stretch in stretches {
            for (number, word) in self.words.iter().enumerate() {
                let spans = word
                    .find_iter(&text[stretch.clone()])
                    .map(|found| stretch.start + found.start()..stretch.start + found.end());
                hits.extend(
                    spans
                        .filter(|span| self.stands_alone(text, span))
                        .take(MOST_HITS)
                        .map(|span| (number, span)),
                );
            }
        }
        hits
    }

    fn stands_alone(&self, text: &str, span: &Range<usize>) -> bool {
        let (before, after) = (&text[..span.start], &text[span.end..]);
        match self.entry.kind {
            Kind::Person => {
                !before.ends_with(char::is_alphabetic)
                    && !after
                        .strip_prefix('s')
                        .unwrap_or(after)
                        .starts_with(char::is_alphabetic)
            }
            Kind::Email => {
                !before
                    .trim_end_matches(['.', '-', '_'])
                    .ends_with(char::is_alphanumeric)
                    && !after
                        .trim_start_matches(['.', '-'])
                        .starts_with(char::is_alphanumeric)
            }
            Kind::Phone | Kind::Iban => {
                !before.ends_with(|c: char| c.is_ascii_digit())
                    && !after.starts_with(|c: char| c.is_ascii_digit())
            }
        }
    }
}

/// From the hit's own line, since the next is often another person's row.
fn excerpt<'a>(
    text: &str,
    hit: &Range<usize>,
    masked: impl Iterator<Item = &'a Finding>,
) -> String {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"</?[a-zA-Z][a-z0-9]*(\s[^<>]*)?(/?>|$)").expect("a valid pattern")
    });
    let line = text[..hit.start].rfind('\n').map_or(0, |end| end + 1)
        ..text[hit.end..]
            .find('\n')
            .map_or(text.len(), |end| hit.end + end);
    let wide = widened(text, hit, QUOTED);
    let quoted = wide.start.max(line.start)..wide.end.min(line.end);
    let inside = masked.filter(|finding| finding.start < quoted.end && quoted.start < finding.end);
    let moved = |finding: &Finding| Finding {
        start: finding.start.saturating_sub(quoted.start),
        end: finding.end.min(quoted.end) - quoted.start,
        ..finding.clone()
    };
    let words = redact_text(
        &text[quoted.clone()],
        &inside.map(moved).collect::<Vec<_>>(),
    );
    let [before, after] = [quoted.start > line.start, quoted.end < line.end]
        .map(|is_cut| if is_cut { "…" } else { "" });
    format!(
        "{before}{}{after}",
        TAG.replace_all(&words, " ")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    )
}

fn widened(text: &str, span: &Range<usize>, by: usize) -> Range<usize> {
    text.floor_char_boundary(span.start.saturating_sub(by))..text.ceil_char_boundary(span.end + by)
}
