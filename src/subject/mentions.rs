//! Where a text speaks of the person, whether or not a detector noticed.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{Entry, Kind, Subject, Term, name_words};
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
            let mut taken = vec![0; term.words.len()];
            let own: Vec<_> = hits
                .filter(|(_, (word, _))| {
                    taken[*word] += 1;
                    taken[*word] <= MOST_HITS
                })
                .filter_map(|(text, (word, span))| {
                    Some((word, self.mention(term, text, span, scanner)?))
                })
                .collect();
            if (0..term.words.len()).all(|word| own.iter().any(|(found, _)| *found == word)) {
                mentions.extend(own.into_iter().map(|(_, mention)| mention));
            } else if let Some(abbreviated) = &term.abbreviated {
                for text in texts {
                    for hit in abbreviated.find_iter(text).take(MOST_HITS) {
                        mentions.extend(self.mention(term, text, hit.range(), scanner).map(
                            |mention| Mention {
                                entry: self.key.entry(Kind::Person, hit.as_str()),
                                spelling: hit.as_str().to_owned(),
                                ..mention
                            },
                        ));
                    }
                }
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
        // A detector may stop in the middle of a garbled word.
        let to_its_end = |finding: &Finding| {
            let words = term
                .words
                .iter()
                .flat_map(|word| word.find_iter(text))
                .filter(|word| finding.span().contains(&word.start()));
            &text[finding.start..words.map(|word| word.end()).fold(finding.end, usize::max)]
        };
        let (entry, spelling) = match whole.map(|(entry, finding)| (entry, to_its_end(finding))) {
            Some((entry, found)) if term.is_all_in(found) => (entry, found.to_owned()),
            Some((_, found)) if term.words.len() > 1 && term.has_other_words(found) => return None,
            _ => (term.entry.clone(), term.typed.clone()),
        };
        let is_own = |finding: &Finding| {
            finding.class == Class::Personal
                && (touches_hit(finding) || term.is_all_of(&text[finding.span()]))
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
                hits.extend(spans.map(|span| (number, span)));
            }
        }
        let [starts, ends]: [HashSet<_>; 2] = [
            hits.iter().map(|(_, span)| span.start).collect(),
            hits.iter().map(|(_, span)| span.end).collect(),
        ];
        hits.retain(|(_, span)| {
            self.stands_alone(
                text,
                span,
                [ends.contains(&span.start), starts.contains(&span.end)],
            )
        });
        hits
    }

    /// In a name, or before the `@` of an address.
    fn is_all_in(&self, found: &str) -> bool {
        let own = found.split('@').next().unwrap_or_default();
        self.words.iter().all(|word| word.is_match(own))
    }

    fn is_all_of(&self, found: &str) -> bool {
        self.words.iter().any(|word| word.is_match(found))
            && name_words(&self.cut_from(found)).next().is_none()
    }

    /// Whether a name, or a mailbox, has a word that is not one of these.
    fn has_other_words(&self, found: &str) -> bool {
        let rest = self.cut_from(found.split('@').next().unwrap_or_default());
        self.words.iter().any(|word| word.is_match(found)) && name_words(&rest).next().is_some()
    }

    fn cut_from(&self, found: &str) -> String {
        self.words.iter().fold(found.to_owned(), |rest, word| {
            word.replace_all(&rest, " ").into_owned()
        })
    }

    /// `joins` says whether another word of the name comes right before it, and right after it.
    fn stands_alone(&self, text: &str, span: &Range<usize>, joins: [bool; 2]) -> bool {
        let (before, after) = (&text[..span.start], &text[span.end..]);
        // Scripts without case mostly have no spaces either.
        let is_cased = |c: char| c.is_lowercase() || c.is_uppercase();
        let is_capitalised = |word: &str| {
            word.starts_with(char::is_uppercase)
                && word.chars().nth(1).is_some_and(char::is_lowercase)
        };
        match self.entry.kind {
            Kind::Person => {
                (joins[0] || !before.ends_with(is_cased) || is_capitalised(&text[span.start..]))
                    && (joins[1]
                        || !after
                            .strip_prefix('s')
                            .unwrap_or(after)
                            .starts_with(is_cased)
                        || is_capitalised(after))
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

/// From the hit's own sentence and line, since the next is often about another person.
fn excerpt<'a>(
    text: &str,
    hit: &Range<usize>,
    masked: impl Iterator<Item = &'a Finding>,
) -> String {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"</?[a-zA-Z][a-z0-9]*(\s[^<>]*)?(/?>|$)").expect("a valid pattern")
    });
    // A short word before a full stop is often an abbreviation.
    static END: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\n|(?:\p{Ll}{5}|[0-9]{3})[.!?] ").expect("a valid pattern"));
    static HANDLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\B@[\w.]+|\b(?:https?://)?[\w.-]+\.[a-z]{2,}/\S+").expect("a valid pattern")
    });
    let ends = || END.find_iter(text).map(|end| end.end());
    let line = ends()
        .take_while(|&end| end <= hit.start)
        .last()
        .unwrap_or(0)..ends().find(|&end| end > hit.end).unwrap_or(text.len());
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
    let words = TAG.replace_all(&words, " ");
    let words = HANDLE.replace_all(&words, |handle: &regex::Captures<'_>| {
        if handle[0].contains(&text[hit.clone()]) {
            handle[0].to_owned()
        } else {
            "[REDACTED:link]".to_owned()
        }
    });
    format!(
        "{before}{}{after}",
        htmlize::unescape(words)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    )
}

fn widened(text: &str, span: &Range<usize>, by: usize) -> Range<usize> {
    text.floor_char_boundary(span.start.saturating_sub(by))..text.ceil_char_boundary(span.end + by)
}
