//! A draft's text on a page: with its findings marked, and its invisible characters brought out.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use maud::{Markup, html};
use regex::Regex;

use crate::config::Language;
use crate::policy::SENSITIVE;
use crate::scan::{Class, Finding};

/// Characters that show as nothing or reorder their neighbours. One selector, as after an emoji, is left alone.
pub static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"\u{FE0F}{2,}|[[\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\u{2800}]--[\t\r\n\u{FE0F}]]+",
    )
    .expect("a valid pattern")
});

type Span<'a> = (Range<usize>, &'a Finding);

/// Whether a finding covers a whole sentence, in which others may stand.
pub fn is_passage(finding: &Finding) -> bool {
    matches!(finding.class, Class::Financial | Class::Statement) || finding.kind == SENSITIVE
}

/// Findings can overlap; each character still shows exactly once.
pub fn marked(language: Language, text: &str, mut spans: Vec<Span<'_>>) -> Markup {
    spans.sort_by_key(|(span, _)| (span.start, Reverse(span.end)));
    let (mut pieces, mut shown) = (Vec::new(), 0);
    for (index, (span, finding)) in spans.iter().enumerate() {
        let start = span.start.max(shown);
        if let (Some(before), Some(found)) = (text.get(shown..start), text.get(start..span.end))
            && !found.is_empty()
        {
            let inside = spans[index + 1..]
                .iter()
                .take_while(|(other, _)| is_passage(finding) && other.start < span.end);
            let inside =
                inside.filter(|(other, finding)| !is_passage(finding) && other.start >= start);
            let inside =
                inside.map(|(other, finding)| (other.start - start..other.end - start, *finding));
            pieces.push((before, marked(language, found, inside.collect()), finding));
            shown = span.end;
        }
    }
    html! {
        @for (before, found, finding) in pieces {
            (revealed(before))
            mark.(finding.class) data-label=(language.finding(finding)) { (found) }
        }
        (revealed(&text[shown..]))
    }
}

/// The stretches of a passage that lie between its tags. It can begin or end inside one.
pub fn between_tags(passage: &str) -> impl Iterator<Item = &str> {
    static TAG: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"</?[a-zA-Z][^<>]*(>|$)|^/?[a-z][a-z0-9]*>").expect("a valid pattern")
    });
    TAG.split(passage)
        .map(str::trim)
        .filter(|stretch| !stretch.is_empty())
}

pub fn revealed(text: &str) -> Markup {
    let mut hidden = INVISIBLE.find_iter(text);
    html! {
        @for visible in INVISIBLE.split(text) {
            (visible)
            @if let Some(run) = hidden.next() { span.invisible { (spelt_out(run.as_str())) } }
        }
    }
}

/// Tag characters mirror ASCII, and can carry a whole message.
fn spelt_out(run: &str) -> String {
    let as_ascii = |tag: char| {
        char::from_u32(u32::from(tag).checked_sub(0xE0000)?).filter(|c| (' '..='~').contains(c))
    };
    let spelt = run
        .chars()
        .map(|c| as_ascii(c).map_or_else(|| format!(" U+{:04X} ", u32::from(c)), String::from));
    spelt
        .collect::<String>()
        .replace("  ", " ")
        .trim()
        .to_owned()
}

/// Marks what was found wherever it comes up, for text whose offsets no longer fit.
pub struct Highlighter<'a> {
    language: Language,
    /// The passages, and the values.
    layers: Vec<(AhoCorasick, Vec<&'a Finding>)>,
}

impl<'a> Highlighter<'a> {
    pub fn new(language: Language, found: impl Iterator<Item = (&'a str, &'a Finding)>) -> Self {
        let (passages, values): (Vec<_>, Vec<_>) = found
            .filter(|(value, _)| (1..=2000).contains(&value.len()))
            .partition(|(_, finding)| is_passage(finding));
        let stretches = passages.into_iter().flat_map(|(passage, finding)| {
            between_tags(passage).map(move |stretch| (stretch, finding))
        });
        let layer = |found: Vec<_>| {
            let (texts, findings): (Vec<&str>, _) = found.into_iter().unzip();
            Some((
                AhoCorasick::builder()
                    .match_kind(MatchKind::LeftmostLongest)
                    .build(texts)
                    .ok()?,
                findings,
            ))
        };
        Self {
            language,
            layers: [stretches.collect(), values]
                .into_iter()
                .filter_map(layer)
                .collect(),
        }
    }

    pub fn mark(&self, text: &str) -> Markup {
        let found = self.layers.iter().flat_map(|(texts, findings)| {
            texts
                .find_iter(text)
                .map(|found| (found.range(), findings[found.pattern().as_usize()]))
        });
        let stands_alone = |(span, _): &Span<'_>| {
            !text[..span.start].ends_with(char::is_alphabetic)
                && !text[span.end..].starts_with(char::is_alphabetic)
        };
        marked(self.language, text, found.filter(stands_alone).collect())
    }
}
